//! What a meter's reports hold, and that they are read back.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;
use vmaf_twin::meter::{InputInfo, Outcome, Settings, Side, Timing};
use vmaf_twin::{
    ColorRange, Description, ErrorKind, Frame, Matrix, Meter, Ratio, ReportFormat, StoredReport,
    Transfer,
};

use crate::rig::{bits, features_only, read_one, results, run_one, small, with_output};

crate::tests![
    a_json_report_stands_alone,
    every_format_gives_back_what_was_written,
    a_window_has_the_percentiles_of_the_report,
    an_interrupted_run_is_not_complete,
    a_damaged_report_is_refused_with_the_cause,
];

fn a_json_report_stands_alone() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("out.json");
    let (reference, distorted) = small(8);
    let mut description = Description::default();
    description.rate = Ratio::new(60_000, 2002);
    description.color.range = Some(ColorRange::Full);
    (description.color.matrix, description.color.transfer) =
        (Matrix::from_h273(9), Transfer::from_h273(16));
    let tagged = Vec::from_iter(
        reference
            .into_iter()
            .map(|frame: Frame| frame.with_description(description)),
    );
    run_one(
        with_output(Settings::default(), &path, ReportFormat::Json),
        &tagged,
        &distorted[..7],
    );

    let report: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    assert_eq!(
        (&report["format_version"], &report["complete"]),
        (&json!(2), &json!(true))
    );
    assert_eq!(
        report["inputs"]["reference"],
        json!({
            "name": "source", "size": {"width": 96, "height": 72}, "format": {"chroma": "4:2:0", "depth": 8},
            "rate": "30000/1001", "pixel_aspect": null, "field_order": null, "orientation": null, "codec": null, "decoder": null,
            "bit_rate": null, "frames": 8, "prepared_on": null,
            "color": {"range": "full", "matrix": "bt2020nc", "transfer": "smpte2084", "primaries": null, "chroma_siting": null},
        })
    );
    let checksums = include_str!("../../../models/SHA256SUMS");
    let checksum = checksums
        .lines()
        .find(|line| line.ends_with("/vmaf_v0.6.1.json"))
        .unwrap();
    assert_eq!(
        report["models"],
        json!({"vmaf": {"model": "vmaf_v0.6.1", "sha256": checksum[..64], "options": []}})
    );
    let kinds = report["warnings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|warning| warning["kind"].as_str().unwrap());
    assert_eq!(
        Vec::from_iter(kinds),
        ["hdr", "color-range", "frame-counts", "unmatched-frames"]
    );
    assert_eq!(
        report["counts"],
        json!({
            "pairs": 7, "frames_scored": 7, "frames_skipped": 0,
            "frames_unmatched": 1, "reference_unmatched": 1, "distorted_unmatched": 0,
        })
    );
    let frames = report["frames"].as_array().unwrap();
    assert_eq!(
        ["time", "reference_frame", "distorted_frame"].map(|name| frames[5][name].as_f64()),
        [0.2, 5.0, 5.0].map(Some)
    );
    let mut scores = Vec::from_iter(
        frames
            .iter()
            .map(|frame| frame["metrics"]["vmaf"].as_f64().unwrap()),
    );
    scores.sort_by(f64::total_cmp);
    let percentiles = ["p1", "p5", "p25", "median"]
        .map(|name| report["pooled_metrics"]["vmaf"][name].as_f64().unwrap());
    assert_eq!(percentiles, [0, 0, 1, 3].map(|rank| scores[rank]));
}

fn every_format_gives_back_what_was_written() {
    use ReportFormat::*;
    let folder = TempDir::new().unwrap();
    let path = |format| folder.path().join(format!("{format:?}"));
    let (reference, mut distorted) = small(5);
    distorted[1] = reference[1].clone();
    let mut settings = features_only(&["psnr=enable_apsnr=true"]);
    settings.request.models = vec![r#"vmaf_v0.6.1:name=-a_x0041_ <b>, "𝄞"\: c"#.parse().unwrap()];
    let formats = [Json, JsonLines, Xml, Csv, Sub];
    let settings = formats.iter().fold(settings, |settings, &format| {
        with_output(settings, &path(format), format)
    });
    let outcomes = run_one(settings, &reference, &distorted);
    let written = Vec::from_iter(outcomes.iter().filter_map(|outcome| match outcome {
        Outcome::Scored(pair) => Some((pair.scores.index(), Vec::from_iter(pair.scores.iter()))),
        _ => None,
    }));
    for format in formats {
        let mut stored = read_one(&path(format));
        let frames = stored
            .frames
            .iter()
            .map(|frame| (frame.scores.index(), Vec::from_iter(frame.scores.iter())));
        assert_eq!(Vec::from_iter(frames), written, "{format:?}");
        assert_eq!(
            stored.results.metrics,
            results(&outcomes).metrics,
            "{format:?}"
        );
        if matches!(format, Json | JsonLines) {
            stored.results.fps = results(&outcomes).fps;
            stored
                .results
                .aggregates
                .sort_by_key(|(key, _)| !key.ends_with("_y"));
            assert_eq!(&stored.results, results(&outcomes), "{format:?}");
            assert_eq!(
                stored.frames[2].scores.score(),
                written[2].1.last().map(|entry| entry.1)
            );
        }
    }
}

fn a_window_has_the_percentiles_of_the_report() {
    let (reference, distorted) = small(45);
    let mut settings = Settings::default();
    (settings.window, settings.percentiles) = (60.0, true);
    let outcomes = run_one(settings, &reference, &distorted);
    let window = outcomes.iter().find_map(|outcome| match outcome {
        Outcome::Window(window) => window.statistics,
        _ => None,
    });
    let (window, whole) = (
        window.unwrap(),
        results(&outcomes).score().unwrap().percentiles.unwrap(),
    );
    assert_eq!(
        bits([window.percentile_1, window.percentile_5]),
        bits([whole.p1, whole.p5])
    );
    assert!(whole.p1 < whole.p5);
}

fn an_interrupted_run_is_not_complete() {
    let folder = TempDir::new().unwrap();
    let [report, log] = ["out.json", "out.jsonl"].map(|name| folder.path().join(name));
    let settings = with_output(features_only(&["psnr"]), &report, ReportFormat::Json);
    let settings = with_output(settings, &log, ReportFormat::JsonLines);
    let mut meter = Meter::new(
        settings,
        Some(InputInfo::default()),
        vec![InputInfo::default()],
    )
    .unwrap();
    let frame = small(1).0.remove(0);
    Side::BOTH.into_iter().for_each(|side| {
        meter
            .push(side, frame.clone(), Timing::default(), ())
            .unwrap()
    });
    meter.flush().unwrap();
    while meter.poll().unwrap().is_some() {}
    // This is what a kill would leave.
    assert_eq!(
        (report.exists(), read_one(&log).results.complete),
        (false, Some(false))
    );

    meter.mark_incomplete("the disk was pulled");
    meter.finish().unwrap();
    for stored in [report, log].map(|path| read_one(&path)) {
        assert_eq!(
            (stored.results.complete, stored.frames.len()),
            (Some(false), 1)
        );
        assert!(
            stored.results.warnings[0]
                .to_string()
                .ends_with("the disk was pulled")
        );
    }
}

fn a_damaged_report_is_refused_with_the_cause() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("report");
    for (text, cause) in [
        ("", "it is empty"),
        ("RIFF", "it is not XML, JSON"),
        (r#"{"frames": [{"frameNum": 0,"#, "not a whole JSON report"),
        (
            r#"{"error": "no CUDA"}"#,
            "only the error of a run: no CUDA",
        ),
        (r#"{"format_version": 3, "frames": []}"#, "format version 3"),
        (
            r#"{"format_version": 2, "frames": []}"#,
            "missing or damaged",
        ),
        ("<VMAF><frames>", "not a whole XML report"),
        ("<html/>", "not <VMAF>"),
        ("Frame,vmaf,\n0,97,5,\n", "line 2: it has more values"),
        ("Frame,vmaf,psnr,\n0,97.5\n", "line 2: '' is not a number"),
        ("{0}{1}frame: 0|vmaf: 9", "line 1: it is not of the form"),
    ] {
        fs::write(&path, text).unwrap();
        let error = StoredReport::read(&path).unwrap_err();
        assert!(
            error.kind() == ErrorKind::Report && error.to_string().contains(cause),
            "{error}"
        );
    }
}
