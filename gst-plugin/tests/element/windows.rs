//! Windows, thresholds and JSON Lines.

use gst::prelude::*;
use serde_json::Value;

use crate::{
    clip::{DISTORTED, REFERENCE},
    rig::{Outcome, Rig},
};

/// Three seconds and a bit, of which only the second is distorted, with one frame dropped.
fn a_bad_second(properties: &str) -> Outcome {
    let rig = Rig::fed(properties);
    rig.feed("ref", REFERENCE, 0..80);
    rig.feed("dist", REFERENCE, (0..25).filter(|&frame| frame != 10));
    rig.feed("dist", DISTORTED, 25..50);
    rig.feed("dist", REFERENCE, 50..80);
    rig.finish()
}

#[test]
fn windows_sum_up_their_own_frames() {
    let outcome = a_bad_second("window=1");
    let scores = Vec::from_iter(
        outcome
            .frames
            .iter()
            .map(|frame| frame.get::<f64>("score").unwrap()),
    );
    assert_eq!(outcome.windows.len(), 4);
    for (second, (window, frames)) in
        (0..).zip(outcome.windows.iter().zip([0..24, 24..49, 49..74, 74..79]))
    {
        let mut own = scores[frames].to_vec();
        let count = own.len() as f64;
        let mean = own.iter().sum::<f64>() / count;
        let harmonic = count / own.iter().map(|score| 1.0 / (score + 1.0)).sum::<f64>() - 1.0;
        own.sort_by(f64::total_cmp);
        let fifth = own[usize::from(own.len() > 20)];
        let fields = [
            "min",
            "mean",
            "harmonic-mean",
            "percentile-1",
            "percentile-5",
        ];
        assert_eq!(
            fields.map(|name| window.get::<f64>(name).unwrap()),
            [own[0], mean, harmonic, own[0], fifth]
        );
        let fields = [
            "frames-scored",
            "frames-skipped",
            "frames-unmatched",
            "running-time",
        ];
        let expected = [
            own.len() as u64,
            0,
            u64::from(second == 0),
            second * 1_000_000_000,
        ];
        assert_eq!(
            fields.map(|name| window.get::<u64>(name).unwrap()),
            expected
        );
    }
}

#[test]
fn a_threshold_gives_one_event_each_way_and_the_log_has_it_all() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("live.jsonl");
    std::fs::write(&path, "{\"type\":\"earlier\"}").unwrap();
    let mean_of = |window: &gst::Structure| window.get::<f64>("mean").unwrap();
    let means = Vec::from_iter(a_bad_second("window=1").windows.iter().map(mean_of));
    let threshold = (means[1] + means[0].min(means[2]).min(means[3])) / 2.0;
    let outcome = a_bad_second(&format!(
        "threshold={threshold} results-format=jsonl results-append=true results-filename={}",
        path.display()
    ));
    assert_eq!(outcome.event_names(), ["below-threshold", "recovered"]);
    assert_eq!(
        Vec::from_iter(outcome.events.iter().map(mean_of)),
        means[1..3]
    );

    let text = std::fs::read_to_string(path).unwrap();
    let lines: Vec<Value> = text
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let mut kinds = Vec::from_iter(lines.iter().map(|line| line["type"].as_str().unwrap()));
    kinds.dedup();
    let order = "earlier frame window frame window event frame window event frame window pooled";
    assert_eq!(kinds.join(" "), order);
    let logged = lines.iter().filter(|line| line["type"] == "frame");
    let posted = outcome
        .frames
        .iter()
        .map(|frame| frame.get::<f64>("score").ok());
    assert!(
        logged
            .map(|line| line["metrics"]["vmaf"].as_f64())
            .eq(posted)
    );
}

#[test]
fn thresholds_take_any_metric_recover_late_and_fail_the_run_if_asked() {
    let windows = a_bad_second("window=1").windows;
    let means = Vec::from_iter(
        windows
            .iter()
            .map(|window| window.get::<f64>("mean").unwrap()),
    );
    let (limit, best) = (
        (means[1] + means[0].min(means[2]).min(means[3])) / 2.0,
        means[2].max(means[3]),
    );
    let late = format!("thresholds={limit}..{}", best + 0.001);
    assert_eq!(a_bad_second(&late).event_names(), ["below-threshold"]);
    let outcome = a_bad_second(&format!(
        "thresholds={limit}..{best}|psnr_y.max<=1 features=psnr"
    ));
    assert_eq!(
        outcome.event_names(),
        ["above-threshold", "below-threshold", "recovered"]
    );
    assert_eq!(outcome.events[0].get("rule"), Ok("psnr_y.max <= 1"));
    assert_eq!(outcome.events[1].get("value"), Ok(means[1]));
    a_bad_second(&format!("threshold={limit} fail-on-threshold=true"))
        .assert_failed(&["in every window fails"]);
}

#[test]
fn a_threshold_needs_a_model() {
    Rig::fed("threshold=80 models=none features=psnr")
        .outcome()
        .assert_failed(&["threshold", "no model"]);
}

#[test]
fn an_application_can_say_that_it_ends_the_stream_early() {
    let rig = Rig::fed("");
    rig.feed("ref", REFERENCE, 0..3);
    rig.feed("dist", DISTORTED, 0..3);
    let name = gst::Structure::new_empty("GstTwinVmafInterrupt");
    assert!(
        rig.pad("ref_sink")
            .send_event(gst::event::CustomDownstreamOob::new(name))
    );
    assert_eq!(rig.finish().pooled[0].get("complete"), Ok(false));
}
