//! Windows, thresholds, overload, and a log that is written as it happens.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::Value;

use crate::scene::Scene;

const LOG: &str = "log_fmt=jsonl:log_path=out.jsonl";

#[test]
fn windows_and_threshold_events_are_logged() {
    let scene = Scene::new(90);
    let run = scene.graph(&format!(
        "[0]gblur=sigma=4:enable='between(n,30,59)'[d];[d][1]libvmaf=threshold=50:{LOG}"
    ));
    let (windows, events) = (
        scene.lines("out.jsonl", "window"),
        scene.lines("out.jsonl", "event"),
    );
    let scores = Vec::from_iter(
        scene
            .lines("out.jsonl", "frame")
            .iter()
            .map(|line| line["score"].as_f64().unwrap()),
    );
    let means = scores
        .chunks(30)
        .map(|second| second.iter().sum::<f64>() / 30.0);
    assert!(
        means.eq(windows
            .iter()
            .map(|window| window["mean"].as_f64().unwrap()))
    );
    assert_eq!(
        Vec::from_iter(events.iter().map(|event| &event["event"])),
        ["below-threshold", "recovered"]
    );
    assert_eq!(events[0]["mean"], windows[1]["mean"]);
    assert_eq!(
        ["VMAF window: ", "VMAF event: "].map(|start| run.log.matches(start).count()),
        [3, 2]
    );
    let pooled = &scene.lines("out.jsonl", "pooled")[0]["pooled_metrics"]["vmaf"]["mean"];
    assert_eq!(pooled.as_f64(), Some(scores.iter().sum::<f64>() / 90.0));
}

#[test]
fn thresholds_take_any_metric_and_fail_the_run_if_asked() {
    let scene = Scene::new(90);
    let graph = |options| {
        format!(
            "[0]gblur=sigma=4:enable='between(n,30,59)'[d];[d][1]libvmaf=feature=name=artifacts:{options}:{LOG}"
        )
    };
    scene.graph(&graph("thresholds='p5=50..55|blur.max=1000'"));
    let events = scene.lines("out.jsonl", "event");
    assert_eq!(
        Vec::from_iter(events.iter().map(|event| [&event["event"], &event["rule"]])),
        [
            ["below-threshold", "vmaf.p5 >= 50"],
            ["recovered", "vmaf.p5 >= 50"]
        ]
    );
    assert_eq!(
        events[0]["value"],
        scene.lines("out.jsonl", "window")[1]["percentile_5"]
    );
    let stored = vmaf_twin::StoredReport::read(&scene.path("out.jsonl")).unwrap();
    assert_eq!(
        stored[0].events[1].line.event.to_string().split(',').next(),
        Some("recovered: vmaf.p5 >= 50 holds")
    );

    scene.graph(&graph("thresholds='blur.max=1000':fail_on_threshold=1"));
    let arguments = crate::scene::graph_arguments(&graph("thresholds='p5=50':fail_on_threshold=1"));
    let run = crate::scene::Run::of(&mut scene.command(&arguments));
    assert!(
        run.has_failed() && run.log.contains("vmaf.p5 >= 50 in every window fails"),
        "{}",
        run.log
    );
    assert_eq!(run.log.matches("VMAF score: ").count(), 1);
    assert_eq!(
        scene.lines("out.jsonl", "pooled")[0]["gates"][0]["passed"],
        false
    );
}

#[test]
fn overload_passes_every_frame_on_and_counts_those_that_it_skips() {
    let scene = Scene::new(20);
    let graph = |overload| {
        let work = format!(
            "libvmaf=n_threads=1:feature=name=ssimulacra2|name=ciede:overload={overload}:{LOG}"
        );
        scene.ffmpeg(&format!("-i dis.y4m -i ref.y4m -lavfi [0]loop=19:20[d];[1]loop=19:20[r];[d][r]{work} -f framemd5 -"))
    };
    let (whole, offline) = (graph("block"), scene.lines("out.jsonl", "frame"));
    let (paced, scored) = (graph("skip"), scene.lines("out.jsonl", "frame"));
    paced.warns_once("scoring could not keep up");
    assert_eq!(paced.stdout, whole.stdout);
    assert_eq!(
        scene.lines("out.jsonl", "pooled")[0]["frames_skipped"],
        400 - scored.len()
    );
    graph("skip:n_subsample=5").succeeds();
    let pooled = &scene.lines("out.jsonl", "pooled")[0];
    assert_eq!(
        pooled["frames_skipped"],
        80 - scene.lines("out.jsonl", "frame").len()
    );
    for line in scored {
        assert_eq!(
            line["metrics"],
            offline[line["frameNum"].as_u64().unwrap() as usize]["metrics"]
        );
    }
}

#[test]
fn a_kill_loses_no_score_that_had_left_the_filter() {
    let scene = Scene::new(1);
    let graph = format!(
        "testsrc2=s=64x64,split,libvmaf=window=1:{LOG},metadata=print:key=lavfi.vmaf.vmaf:file=-:direct=1"
    );
    let mut command = scene.command(&format!("-v error -lavfi {graph} -f null -"));
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    let mut printed = BufReader::new(child.stdout.take().unwrap()).lines();
    let seen = printed.by_ref().take(400).count() / 2;
    // The child is `timeout`, which answers its alarm with a kill.
    let mut kill = std::process::Command::new("sh");
    assert!(
        kill.args(["-c", &format!("kill -ALRM {}", child.id())])
            .status()
            .unwrap()
            .success()
    );
    let seen = seen + printed.count() / 2;
    child.wait().unwrap();
    let text = scene.read("out.jsonl");
    let whole_lines = text[..text.rfind('\n').unwrap()].lines();
    let lines =
        Vec::from_iter(whole_lines.map(|line| serde_json::from_str::<Value>(line).unwrap()));
    assert!(seen >= 200 && lines.iter().filter(|line| line["type"] == "frame").count() >= seen);
    assert!(lines.iter().all(|line| line["type"] != "pooled"));
}

#[test]
fn the_log_goes_on_through_a_change_of_size_and_is_emptied_by_a_new_run() {
    let scene = Scene::new(12);
    scene.write_stream_that_changes_size("both.h264");
    fs::write(scene.path("out.jsonl"), "from an earlier run\n").unwrap();
    let graph = format!("split[a][r];[a]gblur[d];[d][r]libvmaf=pairing=content:{LOG}");
    scene
        .ffmpeg(&format!("-i both.h264 -lavfi {graph} -f null -"))
        .succeeds();
    assert_eq!(
        ["frame", "pooled"].map(|kind| scene.lines("out.jsonl", kind).len()),
        [24, 2]
    );
}

#[test]
fn a_run_that_cannot_start_leaves_the_earlier_log() {
    let (scene, earlier) = (Scene::new(2), "from an earlier run\n");
    fs::write(scene.path("out.jsonl"), earlier).unwrap();
    for (graph, cause) in [
        (format!("libvmaf=model=version=absent:{LOG}"), "absent"),
        (format!("[0]scale=40:40[d];[d][1]libvmaf={LOG}"), "40x40"),
    ] {
        scene.graph(&graph).fails_naming(&[cause]);
        assert_eq!(scene.read("out.jsonl"), earlier);
    }
}

#[test]
fn bad_live_options_are_named() {
    let scene = Scene::new(2);
    for (options, cause) in [
        ("max_offset=61", "out of range [0 - 60]"),
        ("window=9999", "out of range [0 - 3600]"),
        ("threshold=80:model=:feature=name=psnr", "no model"),
        (
            "log_fmt=jsonl:log_path=missing/out.jsonl",
            "missing/out.jsonl",
        ),
        ("log_fmt=jsonl:log_path=/dev/full", "No space left"),
    ] {
        scene
            .graph(&format!("libvmaf={options}"))
            .fails_naming(&[cause]);
    }
}
