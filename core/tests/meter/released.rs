//! What earlier releases have written opens whole. tests/released has their files.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tempfile::TempDir;
use vmaf_twin::{Precision, ReportFormat, StoredReport};

use crate::rig::{bits, read_one};

crate::tests![
    reports_of_version_1_are_written_again_unchanged,
    logs_of_version_1_lose_no_member,
    a_log_of_several_runs_with_a_cut_line_keeps_them_all,
    a_report_that_an_editor_has_saved_is_the_same,
];

fn released(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../tests/released/1")
        .join(name)
}

fn text_of(path: &Path) -> String {
    fs::read_to_string(path).unwrap()
}

fn reports_of_version_1_are_written_again_unchanged() {
    let folder = TempDir::new().unwrap();
    let again = folder.path().join("again");
    for name in [
        "command.xml",
        "command.json",
        "command.csv",
        "command.sub",
        "fallback.xml",
        "fallback.json",
    ] {
        let format: ReportFormat = name.rsplit('.').next().unwrap().parse().unwrap();
        let precision = if name.starts_with("fallback") {
            Precision::Max
        } else {
            Precision::Legacy
        };
        let stored = read_one(&released(name));
        assert_eq!(
            (
                stored.format_version,
                stored.results.complete,
                stored.frames.len()
            ),
            (1, None, 4)
        );
        stored.write(&again, format, precision).unwrap();
        let today = concat!("vmaf-twin ", env!("CARGO_PKG_VERSION"));
        let original =
            text_of(&released(name)).replace(stored.program.as_deref().unwrap_or(today), today);
        assert_eq!(text_of(&again), original, "{name}");
        if name.starts_with("command") {
            assert!(
                stored
                    .results
                    .get(r#"=4k <a&b>, "é""#)
                    .is_some_and(|pooled| pooled.percentiles.is_some())
            );
        }
    }
}

/// The lines of a log, made again from what was read.
fn lines_of(stored: &StoredReport) -> [Vec<Value>; 4] {
    let joined = |mut object: Value, more: Value| {
        object
            .as_object_mut()
            .unwrap()
            .extend(more.as_object().unwrap().clone());
        object
    };
    let (results, receipt) = (&stored.results, json!(stored.results.receipt));
    let frames = stored.frames.iter().map(|frame| {
        let line = json!({
            "type": "frame", "frameNum": frame.scores.index(), "unix_time": frame.unix_time,
            "reference_time": frame.reference_time, "distorted_time": frame.distorted_time,
            "score": frame.scores.score(), "metrics": Value::from_iter(frame.scores.iter()),
        });
        joined(line, receipt.clone())
    });
    let pooled = results.metrics.iter().map(|(key, pooled)| {
        (key, json!({"min": pooled.min, "max": pooled.max, "mean": pooled.mean, "harmonic_mean": pooled.harmonic_mean}))
    });
    let pooled = json!({
        "type": "pooled", "pooled_metrics": Value::from_iter(pooled),
        "aggregate_metrics": Value::from_iter(results.aggregates.clone()),
    });
    [
        frames.collect(),
        stored
            .windows
            .iter()
            .map(|window| joined(json!(window.line), json!({"unix_time": window.unix_time})))
            .collect(),
        stored
            .events
            .iter()
            .map(|event| joined(json!(event.line), json!({"unix_time": event.unix_time})))
            .collect(),
        vec![joined(
            joined(pooled, json!(results.counts)),
            receipt.clone(),
        )],
    ]
}

fn logs_of_version_1_lose_no_member() {
    for name in ["command.jsonl", "filter.jsonl"] {
        let text = text_of(&released(name));
        let mut lines = Vec::from_iter(
            text.lines()
                .map(|line| serde_json::from_str::<Value>(line).unwrap()),
        );
        let stored = read_one(&released(name));
        let ended = lines
            .last_mut()
            .unwrap()
            .as_object_mut()
            .unwrap()
            .remove("unix_time");
        assert_eq!(json!(stored.unix_time), ended.unwrap());
        let by_type = ["frame", "window", "event", "pooled"]
            .map(|kind| Vec::from_iter(lines.iter().filter(|line| line["type"] == kind).cloned()));
        assert_eq!(lines_of(&stored), by_type, "{name}");
    }
}

fn a_log_of_several_runs_with_a_cut_line_keeps_them_all() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("log");
    let [first, second] = ["command.jsonl", "filter.jsonl"].map(|name| text_of(&released(name)));
    let killed = Vec::from_iter(first.lines().take(2)).join("\n");
    fs::write(
        &path,
        format!("{first}{}\n{second}{killed}\n{first}", &second[..40]),
    )
    .unwrap();
    let runs = StoredReport::read(&path).unwrap();
    let seen = runs.iter().map(|run| {
        (
            run.frames.len(),
            run.results.complete,
            run.results.warnings.len(),
        )
    });
    assert_eq!(
        Vec::from_iter(seen),
        [
            (4, None, 0),
            (10, None, 1),
            (2, Some(false), 0),
            (4, None, 0)
        ]
    );
}

fn a_report_that_an_editor_has_saved_is_the_same() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("saved");
    for name in [
        "command.xml",
        "command.json",
        "command.csv",
        "command.sub",
        "filter.jsonl",
    ] {
        let text = format!(
            "\u{feff}{}\r\n",
            text_of(&released(name)).replace('\n', "\r\n")
        );
        let in_utf16 = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [text.into_bytes(), in_utf16] {
            fs::write(&path, bytes).unwrap();
            assert_eq!(
                bits(read_one(&path)),
                bits(read_one(&released(name))),
                "{name}"
            );
        }
    }
}
