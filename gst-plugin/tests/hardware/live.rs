//! What live streams need of a device.

use gst_video::VideoFormat::Nv12;
use vmaf_twin_testkit::{CallKind, Fault, Watch};

use crate::{
    common::metrics,
    run::Run,
    scenes::{PLUGIN, SINK, Setup},
    stress::limit_pools,
    video::{SIZE, Video},
};

/// The references wait for far longer than their pool allows.
pub fn frames_are_paired_by_content_where_they_lie(setup: &Setup) {
    const LEAD: usize = 30;
    let (video, (properties, request)) = (Video::new(Nv12, 70), setup.work(false));
    let mut feeds = video.in_system_memory();
    feeds[0].buffers.drain(..LEAD);
    let upload = setup.upload();
    let run = Run::around(
        &format!("{properties} pairing=content"),
        [&upload, &upload],
        SINK,
    );
    limit_pools(&run);
    let expected = video.cpu_scores_from(&request, LEAD);
    run.feed(&feeds)
        .assert_scored("v", &expected, setup.receipt("device-copy"));
    // A fingerprint is read back as 1024 sums.
    let mut trace = Watch::inherited().unwrap().take_trace();
    trace
        .calls
        .retain(|call| call.library.contains(PLUGIN) && call.size != 8192);
    let copies = trace.copies(u64::from(SIZE.0 * SIZE.1 / 4));
    assert!(!copies.is_empty() && copies.iter().all(|call| call.kind == CallKind::Copy));
}

pub fn scoring_goes_on_when_the_device_is_lost(setup: &Setup) {
    let (video, (properties, request)) = (Video::new(Nv12, 60), setup.work(false));
    let (watch, expected) = (Watch::inherited().unwrap(), video.cpu_scores(&request));
    watch.fail(Fault::Submit(6), PLUGIN);
    let properties = format!("{properties} backend={} overload=skip", setup.memory);
    let outcome = Run::around(&properties, ["", ""], SINK).feed(&video.in_system_memory());
    let [event] = outcome.of("v", "event")[..] else {
        panic!("not one event");
    };
    assert_eq!(event.get("event"), Ok("device-lost"));
    let (frames, pooled) = (outcome.of("v", "frame"), outcome.of("v", "pooled")[0]);
    assert_eq!(pooled.get("frames-skipped"), Ok(60 - frames.len() as u64));
    assert_eq!(frames.last().unwrap().get("backend-used"), Ok("cpu"));
    for frame in frames {
        assert_eq!(
            metrics(frame),
            expected[frame.get::<i32>("index").unwrap() as usize]
        );
    }
}
