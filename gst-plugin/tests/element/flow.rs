//! Pairing, ends, seeks, flushes and restarts.

use std::sync::{Arc, Mutex};

use gst::prelude::*;

use crate::{
    clip::{DISTORTED, FRAME, REFERENCE},
    common::{Metrics, request},
    rig::{Outcome, Rig, meta},
};

fn expected(frames: impl IntoIterator<Item = u64>) -> Vec<Metrics> {
    REFERENCE.expected(&request(&[]), frames)
}

fn frame_numbers(outcome: &Outcome) -> Vec<u64> {
    outcome
        .buffers
        .iter()
        .map(|(buffer, _)| buffer.pts().unwrap() / FRAME)
        .collect()
}

/// Two seekable sources that differ, around the element.
fn test_sources(limit: &str, sink: &str) -> Rig {
    let caps = "video/x-raw,format=I420,width=96,height=80,framerate=25/1";
    Rig::launch(&format!(
        "videotestsrc {limit} pattern=ball ! {caps} ! vmaf name=v ! {sink} \
         videotestsrc {limit} pattern=ball foreground-color=0xffc0c0c0 ! {caps} ! v.dist_sink"
    ))
}

#[test]
fn a_single_frame_is_scored() {
    let outcome = Rig::score("", 0..1, 0..1);
    assert_eq!(
        (outcome.metrics(), outcome.counts()),
        (expected(0..1), (1, 0))
    );
}

#[test]
fn no_frames_give_a_warning_and_no_score() {
    for (reference, distorted) in [(0, 0), (3, 0), (0, 3)] {
        let outcome = Rig::score("", 0..reference, 0..distorted);
        assert!(outcome.metrics().is_empty() && outcome.pooled.is_empty());
        assert_eq!(outcome.buffers.len() as u64, reference);
        outcome.assert_warned("no frames to score");
    }
}

#[test]
fn either_input_may_end_early() {
    for (output, reference, distorted, ended, passed, unmatched) in [
        ("reference", 30, 4, "distorted", 30, 26),
        ("reference", 4, 30, "reference", 4, 0),
        ("distorted", 30, 4, "distorted", 4, 0),
        ("distorted", 4, 30, "reference", 30, 26),
    ] {
        let outcome = Rig::score(&format!("output={output}"), 0..reference, 0..distorted);
        assert_eq!(
            (outcome.metrics(), outcome.counts()),
            (expected(0..4), (4, unmatched))
        );
        assert_eq!(frame_numbers(&outcome), Vec::from_iter(0..passed));
        outcome.assert_warned(&format!("the {ended} video ended before"));
        outcome.assert_warned("pairs scored: 4.");
        outcome.assert_warned("pairing=content");
    }
}

#[test]
fn frames_without_a_partner_pass_unscored() {
    let outcome = Rig::score("", [0, 1, 2, 3, 5, 6], [0, 1, 3, 4, 5, 6]);
    assert_eq!(
        (outcome.metrics(), outcome.counts()),
        (expected([0, 1, 3, 5, 6]), (5, 2))
    );
    assert_eq!(frame_numbers(&outcome), [0, 1, 2, 3, 5, 6]);
    let scored = outcome
        .buffers
        .iter()
        .map(|(buffer, _)| meta(buffer).is_some());
    assert_eq!(
        Vec::from_iter(scored),
        [true, true, false, true, true, true]
    );
    outcome.assert_warned("pairing=order");
    outcome.assert_warned("1 reference and 1 distorted frames had no partner");
}

#[test]
fn order_pairs_unrelated_timestamps() {
    let rig = Rig::fed("pairing=order");
    rig.element("dist")
        .static_pad("src")
        .unwrap()
        .set_offset(7_000_000_000);
    rig.feed("ref", REFERENCE, 0..4);
    rig.feed("dist", DISTORTED, 0..4);
    assert_eq!(rig.finish().metrics(), expected(0..4));
}

#[test]
fn a_long_hole_holds_no_more_frames_than_the_latency_says() {
    let rig = Rig::fed("threads=1");
    rig.feed("ref", REFERENCE, 0..60);
    rig.feed("dist", DISTORTED, [0, 1, 60]);
    rig.await_buffers(60);
    rig.feed("ref", REFERENCE, 60..90);
    rig.feed("dist", DISTORTED, 61..90);
    let mut latency = gst::query::Latency::new();
    assert!(rig.pad("src").query(&mut latency));
    let held = latency.result().1 / FRAME;
    assert!((1..30).contains(&held), "{held}");
    rig.await_buffers(90 - held as usize);
    let outcome = rig.finish();
    assert_eq!(outcome.metrics(), expected((0..2).chain(60..90)));
    assert_eq!(
        (outcome.counts(), frame_numbers(&outcome)),
        ((32, 58), Vec::from_iter(0..90))
    );
}

#[test]
fn gaps_and_other_events_keep_their_place_among_the_frames() {
    let rig = Rig::fed("");
    let seen = Arc::new(Mutex::new(Vec::new()));
    let record = seen.clone();
    rig.pad("src")
        .add_probe(gst::PadProbeType::DATA_DOWNSTREAM, move |_, probed| {
            let name = probed.event().map_or("frame", |event| event.type_().name());
            record.lock().unwrap().push(name);
            gst::PadProbeReturn::Ok
        });
    rig.feed("ref", REFERENCE, 0..1);
    let gap = gst::event::Gap::new(FRAME, FRAME);
    let source = rig.element("ref").static_pad("src").unwrap();
    source.add_probe(gst::PadProbeType::BUFFER, move |pad, probed| {
        if probed.buffer().unwrap().pts() == Some(2 * FRAME) {
            pad.push_event(gap.clone());
            pad.push_event(gst::event::Tag::new(gst::TagList::new()));
        }
        gst::PadProbeReturn::Ok
    });
    rig.feed("ref", REFERENCE, 2..3);
    rig.feed("dist", DISTORTED, 0..3);
    assert_eq!(rig.finish().metrics(), expected([0, 2]));
    let order = [
        "stream-start",
        "caps",
        "segment",
        "frame",
        "gap",
        "tag",
        "frame",
        "eos",
    ];
    assert_eq!(*seen.lock().unwrap(), order);
}

#[test]
fn a_seek_starts_a_new_measurement_in_any_state() {
    let rig = test_sources("", "fakesink");
    let seek = |from: u64, to: u64| {
        let (flags, set) = (
            gst::SeekFlags::FLUSH | gst::SeekFlags::ACCURATE,
            gst::SeekType::Set,
        );
        rig.pipeline
            .seek(1.0, flags, set, FRAME * from, set, FRAME * to)
            .unwrap();
    };
    // What follows the last flush: its messages start again at index 0.
    let measure = || {
        let mut outcome = rig.outcome();
        let start = outcome
            .frames
            .iter()
            .rposition(|frame| frame.get("index") == Ok(0));
        outcome.frames.drain(..start.unwrap());
        let frames = outcome.buffers.len();
        assert_eq!(
            (outcome.counts(), outcome.frames.len()),
            ((frames as u64, 0), frames)
        );
        assert_eq!(outcome.frames[0].get("stream-time"), Ok(FRAME * 10));
        assert_eq!(outcome.frames[0].get("running-time"), Ok(0u64));
        assert_eq!(frame_numbers(&outcome)[..6], [10, 11, 12, 13, 14, 15]);
        outcome.metrics()
    };
    rig.await_state(gst::State::Paused);
    seek(10, 16);
    rig.play();
    let from_paused = measure();
    seek(10, 16);
    assert_eq!(measure(), from_paused, "after the end");
    for round in 1..10 {
        seek(100 * round, 1_000_000);
        rig.await_buffers(round as usize % 3);
    }
    seek(10, 16);
    assert_eq!(measure(), from_paused, "while playing");
}

#[test]
fn a_flush_drops_what_was_held() {
    let rig = Rig::fed("threads=1");
    rig.feed("ref", REFERENCE, 0..30);
    rig.feed("dist", DISTORTED, 0..30);
    rig.await_buffers(2);
    let seqnum = gst::Seqnum::next();
    let start = gst::event::FlushStart::builder().seqnum(seqnum).build();
    let stop = gst::event::FlushStop::builder(true).seqnum(seqnum).build();
    for event in [start, stop] {
        for source in ["ref", "dist"] {
            assert!(rig.element(source).send_event(event.clone()));
        }
    }
    rig.feed("ref", REFERENCE, 50..54);
    rig.feed("dist", DISTORTED, 50..54);
    let outcome = rig.finish();
    assert!(outcome.metrics().ends_with(&expected(50..54)));
    assert_eq!(
        (outcome.counts(), frame_numbers(&outcome)),
        ((4, 0), vec![50, 51, 52, 53])
    );
}

#[test]
fn a_restart_gives_the_same_result() {
    let rig = test_sources("num-buffers=6", "fakesink");
    let run = || {
        rig.play();
        let outcome = rig.outcome();
        rig.await_state(gst::State::Null);
        assert_eq!(outcome.counts(), (6, 0));
        (outcome.frames, outcome.pooled)
    };
    let first = run();
    assert_eq!(run(), first);
    rig.await_state(gst::State::Paused);
    rig.await_state(gst::State::Null);
    assert_eq!(run(), first, "after a stop in mid-stream");
}

#[test]
fn an_end_from_downstream_still_gives_the_pooled_score() {
    let rig = test_sources("", "identity eos-after=5 ! fakesink");
    rig.play();
    let outcome = rig.outcome();
    assert_eq!(outcome.counts(), (outcome.frames.len() as u64, 0));
    assert!(outcome.frames.len() >= 4);
}

#[test]
fn live_sources_are_scored() {
    let rig = test_sources("is-live=true num-buffers=12", "fakesink sync=true qos=true");
    rig.play();
    let outcome = rig.outcome();
    assert_eq!((outcome.buffers.len(), &outcome.error), (12, &None));
    assert!(outcome.counts().0 > 0);
}

#[test]
fn a_rewind_after_the_end_keeps_the_results() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("scores.json");
    let rig = test_sources("", "fakesink");
    rig.element("v")
        .set_property("results-filename", path.to_str());
    let (flush, set) = (gst::SeekFlags::FLUSH, gst::SeekType::Set);
    let rewind = || {
        rig.pipeline
            .seek(1.0, flush, set, FRAME, set, FRAME * 90)
            .unwrap()
    };
    rig.await_state(gst::State::Paused);
    rewind();
    rig.play();
    assert_eq!(rig.outcome().error, None);
    let whole = std::fs::read(&path).unwrap();
    rig.await_state(gst::State::Paused);
    rewind();
    rig.await_state(gst::State::Paused);
    drop(rig);
    assert!(std::fs::read(&path).unwrap() == whole);
}
