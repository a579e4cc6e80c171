//! Pairing by content, on sources that wait to be read.

use gst::prelude::*;

use crate::{
    clip::REFERENCE,
    common::request,
    movie::{Movie, on_time},
    rig::{Outcome, Rig, meta},
};

/// Scores these pictures, each input's timestamps running on from a start of its own.
fn score(movie: &Movie, properties: &str, reference: &[usize], distorted: &[usize]) -> Outcome {
    let rig = Rig::fed(&format!("pairing=content {properties}"));
    movie.send(&rig, "ref", (0..).zip(reference.iter().copied()));
    movie.send(&rig, "dist", (1000..).zip(distorted.iter().copied()));
    rig.finish()
}

#[test]
fn a_delay_drops_and_repeats_cost_only_their_own_frames() {
    let movie = Movie::new(100);
    let reference = Vec::from_iter((0..100).filter(|&picture| picture != 80));
    let distorted = Vec::from_iter((12..30).chain(31..50).chain(49..60).chain(70..100));
    let paired = Vec::from_iter((12..30).chain(31..60).chain(70..80).chain(81..100));
    for (output, passed) in [("reference", &reference), ("distorted", &distorted)] {
        let outcome = score(&movie, &format!("output={output}"), &reference, &distorted);
        assert_eq!(
            outcome.metrics(),
            movie.expected(&request(&[]), paired.clone())
        );
        let count = |name| outcome.pooled[0].get::<u64>(name).unwrap();
        assert_eq!(
            ["reference-unmatched", "distorted-unmatched"].map(count),
            [23, 2]
        );
        assert_eq!(outcome.buffers.len(), passed.len());
        let metas = outcome
            .buffers
            .iter()
            .filter_map(|(buffer, _)| meta(buffer));
        assert_eq!(Vec::from_iter(metas), outcome.frames);
        assert_eq!(outcome.events[0].get("offset"), Ok(988.0 * 0.04));
        assert!(outcome.event_names().iter().all(|&name| name == "locked"));
    }
}

#[test]
fn a_freeze_is_scored_and_the_lock_is_found_again() {
    let movie = Movie::new(90);
    let frozen = Vec::from_iter((0..90).map(|picture| {
        if (30..70).contains(&picture) {
            29
        } else {
            picture
        }
    }));
    let outcome = score(&movie, "", &Vec::from_iter(0..90), &frozen);
    assert_eq!(
        outcome.event_names(),
        ["locked", "frozen", "lost", "locked"]
    );
    assert_eq!(outcome.events[1].get("input"), Ok("distorted"));
    assert_eq!(
        outcome.metrics(),
        score(&movie, "pairing=order", &Vec::from_iter(0..90), &frozen).metrics()
    );
    assert_eq!(outcome.counts(), (90, 0));
    outcome.assert_warned("40 distorted frames were black, frozen");
}

#[test]
fn unrelated_videos_get_no_score() {
    let outcome = score(
        &Movie::new(200),
        "",
        &Vec::from_iter(0..70),
        &Vec::from_iter(130..200),
    );
    assert!(outcome.metrics().is_empty() && outcome.events.is_empty());
    assert_eq!(outcome.buffers.len(), 70);
    outcome.assert_warned("70 reference and 70 distorted frames had no partner");
}

#[test]
fn max_offset_bounds_the_search() {
    let movie = Movie::new(120);
    let (reference, late) = (Vec::from_iter(0..120), Vec::from_iter(90..120));
    assert_eq!(
        score(&movie, "max-offset=1", &reference, &late)
            .frames
            .len(),
        0
    );
    assert_eq!(
        score(&movie, "max-offset=4", &reference, &late).counts(),
        (30, 90)
    );
}

#[test]
fn twice_the_frame_rate_pairs_every_other_frame() {
    let (fast, slow) = (Movie::of(REFERENCE.lasting(20), 80), Movie::new(80));
    let halved = || (11..80).step_by(2);
    for [fast_input, slow_input] in [["ref", "dist"], ["dist", "ref"]] {
        let rig = Rig::fed("pairing=content");
        fast.send(&rig, fast_input, on_time(0..80));
        slow.send(&rig, slow_input, (500..).zip(halved()));
        let outcome = rig.finish();
        assert_eq!(outcome.metrics(), fast.expected(&request(&[]), halved()));
        assert_eq!(
            (outcome.counts(), outcome.event_names()),
            ((35, 45), vec!["locked"])
        );
    }
}

#[test]
fn timestamps_may_jump_and_wrap() {
    let (movie, rig) = (Movie::new(75), Rig::fed("pairing=content window=1"));
    movie.send(&rig, "ref", (0..30).chain(90_000..).zip(0..75));
    movie.send(&rig, "dist", (5000..5050).chain(0..).zip(0..75));
    let outcome = rig.finish();
    assert_eq!(outcome.metrics(), movie.expected(&request(&[]), 0..75));
    let scored = outcome
        .windows
        .iter()
        .map(|window| window.get::<u64>("frames-scored").unwrap());
    assert_eq!(Vec::from_iter(scored), [25; 3]);
}

#[test]
fn the_size_may_change_in_mid_stream() {
    let (large, small) = (Movie::new(30), Movie::of(REFERENCE.sized(64, 48), 60));
    let rig = Rig::fed("pairing=content");
    for (source, start, first) in [("ref", 0, 0), ("dist", 700, 8)] {
        large.send(&rig, source, (start + first as u64..).zip(first..30));
        small.send(&rig, source, (start + 30..).zip(30..60));
    }
    let outcome = rig.finish();
    let parts = [
        large.expected(&request(&[]), 8..30),
        small.expected(&request(&[]), 30..60),
    ];
    assert_eq!(
        (outcome.metrics(), outcome.pooled.len()),
        (parts.concat(), 2)
    );
    assert_eq!(
        (outcome.event_names(), outcome.buffers.len()),
        (vec!["locked"], 60)
    );
}

#[test]
fn frames_of_a_small_pool_are_copied_while_they_wait() {
    let (movie, mut rig) = (
        Movie::new(70),
        Rig::fed_through(
            "pairing=content",
            "videoconvert name=c ! video/x-raw,format=NV12 !",
            "",
        ),
    );
    let answered = gst::PadProbeType::QUERY_DOWNSTREAM | gst::PadProbeType::PULL;
    rig.element("c")
        .static_pad("src")
        .unwrap()
        .add_probe(answered, |_, probed| {
            if let gst::QueryViewMut::Allocation(query) = probed.query_mut().unwrap().view_mut() {
                let (pool, size, min, _) = query.allocation_pools().next().unwrap();
                query.set_nth_allocation_pool(0, pool.as_ref(), size, min, min);
            }
            gst::PadProbeReturn::Ok
        });
    rig.stop_recording();
    movie.send(&rig, "ref", on_time(30..70));
    movie.send(&rig, "dist", on_time(0..70));
    let outcome = rig.finish();
    assert_eq!(outcome.metrics(), movie.expected(&request(&[]), 30..70));
    assert_eq!(outcome.pooled[0].get("frame-import"), Ok("host-copy"));
}
