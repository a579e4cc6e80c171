//! Live sources: overload, stalls and latency. No test depends on how fast the machine is.

use gst::prelude::*;

use crate::{
    clip::REFERENCE,
    common::{metrics, request},
    movie::{Movie, on_time},
    rig::{Outcome, Rig},
};

/// The element between live appsrcs, in a pipeline that has been running for a long time. It is
/// paused, so that the first frames can be there when it plays: without them a second is a stall.
fn live(properties: &str) -> Rig {
    live_with(properties, "")
}

/// `more` is added to the pipeline's description.
pub fn live_with(properties: &str, more: &str) -> Rig {
    let rig = Rig::launch(&format!(
        "twinvmaf name=v {properties} ! fakesink async=false \
         appsrc name=ref format=time is-live=true ! v.ref_sink \
         appsrc name=dist format=time is-live=true ! v.dist_sink {more}"
    ));
    let clock = gst::glib::Object::builder::<gst::SystemClock>();
    rig.pipeline.use_clock(Some(
        &clock
            .property("clock-type", gst::ClockType::Realtime)
            .build(),
    ));
    rig.pipeline.set_start_time(gst::ClockTime::NONE);
    rig.pipeline.set_base_time(gst::ClockTime::ZERO);
    rig.pipeline.set_state(gst::State::Paused).unwrap();
    rig
}

/// Frames of ten seconds, so that no pause of the machine's passes for a stall.
fn slow_movie(frames: usize) -> Movie {
    Movie::of(REFERENCE.lasting(10_000), frames)
}

fn index(frame: &gst::Structure) -> usize {
    frame.get::<i32>("index").unwrap() as usize
}

fn has_stalled(input: &'static str) -> impl Fn(&Outcome) -> bool {
    move |seen| {
        let mut events = seen.events.iter();
        events.any(|event| event.get("event") == Ok("stalled") && event.get("input") == Ok(input))
    }
}

#[test]
fn overload_skips_pairs_and_keeps_the_others_right() {
    const FRAMES: usize = 400;
    // The element's frames have colour tags, and those that it is held against have none.
    let features = [
        "ssimulacra2=matrix=bt709:transfer=bt1886:primaries=bt709",
        "ciede",
        "float_vif",
    ];
    let (movie, rig) = (
        slow_movie(FRAMES),
        live(&format!(
            "threads=1 window=1000 features={}",
            features.join("|")
        )),
    );
    for frame in 0..FRAMES {
        movie.send_both(&rig, frame..frame + 1);
    }
    rig.play();
    let outcome = rig.finish();
    let skipped = outcome.pooled[0].get::<u64>("frames-skipped").unwrap();
    assert!(skipped > 0 && outcome.buffers.len() == FRAMES);
    assert_eq!(outcome.counts(), (FRAMES as u64 - skipped, 0));
    let in_windows = outcome
        .windows
        .iter()
        .map(|window| window.get::<u64>("frames-skipped").unwrap());
    assert_eq!(in_windows.sum::<u64>(), skipped);
    outcome.assert_warned("scoring could not keep up");
    let expected = movie.expected(&request(&features), 0..FRAMES);
    assert!(
        outcome
            .frames
            .iter()
            .all(|frame| metrics(frame) == expected[index(frame)])
    );
}

#[test]
fn once_locked_a_score_leaves_within_two_frames_and_a_frame_within_the_latency() {
    const DELAY: usize = 3;
    let movie = slow_movie(40);
    for (overload, later, earlier) in [
        ("auto", "dist", "ref"),
        ("auto", "ref", "dist"),
        ("block", "dist", "ref"),
    ] {
        let rig = live(&format!(
            "pairing=content max-offset=60 threads=8 overload={overload}"
        ));
        for frame in 0..30 {
            movie.send(&rig, earlier, on_time([frame]));
            movie.send(
                &rig,
                later,
                frame.checked_sub(DELAY).map(|late| (frame as u64, late)),
            );
            if frame == DELAY {
                rig.play();
            }
            if let Some(due) = frame.checked_sub(DELAY + 2).filter(|&due| due > 5) {
                rig.watch_until(|seen| seen.frames.last().is_some_and(|last| index(last) >= due));
                let mut latency = gst::query::Latency::new();
                assert!(rig.pad("src").query(&mut latency));
                let sent = frame + 1 - if later == "ref" { DELAY } else { 0 };
                rig.await_buffers(
                    sent.saturating_sub((latency.result().1 / movie.clip.frame) as usize),
                );
            }
        }
        let outcome = rig.finish();
        assert_eq!(outcome.event_names(), ["locked"]);
        let expected = movie.expected(&request(&[]), 0..27);
        assert!(
            outcome
                .frames
                .iter()
                .all(|frame| metrics(frame) == expected[index(frame)])
        );
    }
}

#[test]
fn the_video_flows_on_while_the_other_input_stalls_and_is_scored_when_that_returns() {
    for pairing in ["timestamp", "content"] {
        let (movie, rig) = (
            Movie::new(160),
            live(&format!(
                "pairing={pairing} overload=block threads=1 models=none features=psnr window=1"
            )),
        );
        movie.send(&rig, "ref", on_time(0..100));
        rig.play();
        rig.watch_until(has_stalled("distorted"));
        rig.await_buffers(90);
        rig.watch_until(|seen| !seen.windows.is_empty());
        for frame in 100..160 {
            movie.send_both(&rig, frame..frame + 1);
            rig.await_buffers(frame - 4);
        }
        let outcome = rig.finish();
        let (scored, unmatched) = outcome.counts();
        assert_eq!((2 * scored + unmatched, outcome.buffers.len()), (220, 160));
        let mut psnr = request(&["psnr"]);
        psnr.models.clear();
        let expected = movie.expected(&psnr, 0..160);
        let picture = |frame: &gst::Structure| {
            (frame.get::<gst::ClockTime>("timestamp").unwrap() / movie.clip.frame) as usize
        };
        assert!(
            scored > 0
                && outcome
                    .frames
                    .iter()
                    .all(|frame| metrics(frame) == expected[picture(frame)])
        );
    }
}

#[test]
fn the_last_scores_before_a_stall_do_not_wait_for_its_end() {
    let (movie, rig) = (Movie::new(20), live("pairing=content overload=block"));
    movie.send_both(&rig, 0..20);
    rig.play();
    rig.watch_until(|seen| seen.frames.len() >= 19);
    rig.await_buffers(19);
}

#[test]
fn an_input_that_has_fallen_behind_may_catch_up() {
    let (movie, rig) = (slow_movie(16), live("overload=block max-offset=60"));
    let now = rig.pipeline.pipeline_clock().time() / movie.clip.frame;
    movie.send(&rig, "ref", (now + 1..).zip(12..16));
    movie.send(&rig, "dist", (now - 11..).zip(0..16));
    rig.play();
    let outcome = rig.finish();
    assert_eq!(outcome.metrics(), movie.expected(&request(&[]), 12..16));
    assert_eq!(outcome.counts(), (4, 12));
}

#[test]
fn an_input_whose_demuxer_never_gets_data_is_a_stall() {
    let rig = Rig::launch(
        "videotestsrc is-live=true ! video/x-raw,width=96,height=80 ! twinvmaf name=v ! fakesink async=false \
         appsrc is-live=true ! tsdemux ! h264parse ! avdec_h264 ! v.dist_sink",
    );
    rig.play();
    rig.watch_until(has_stalled("distorted"));
    rig.await_buffers(10);
}

#[test]
fn an_input_that_can_buffer_less_than_the_other_lags_is_still_live() {
    let (movie, rig) = (Movie::new(20), live(""));
    for (source, latency) in [("ref", 0_i64), ("dist", 900_000_000)] {
        let source = rig.pipeline.by_name(source).unwrap();
        source.set_property("min-latency", latency);
        source.set_property("max-latency", latency);
    }
    movie.send(&rig, "ref", on_time(0..20));
    rig.play();
    rig.watch_until(has_stalled("distorted"));
    rig.await_buffers(20);
}

#[test]
fn a_jump_in_one_inputs_timestamps_does_not_hold_up_the_video() {
    let (movie, rig) = (slow_movie(20), live("overload=block"));
    movie.send(&rig, "ref", (0..10).chain(9000..).zip(0..20));
    movie.send(&rig, "dist", on_time(0..20));
    rig.play();
    rig.await_buffers(20);
    let outcome = rig.finish();
    outcome.assert_warned("pairing=content");
    assert_eq!(2 * outcome.counts().0 + outcome.counts().1, 40);
}
