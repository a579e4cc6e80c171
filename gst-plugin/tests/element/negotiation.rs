//! Caps and allocation.

use gst::prelude::*;
use gst_video::{VideoFormat, VideoInfo, VideoMeta};

use crate::{
    clip::{Clip, DISTORTED, REFERENCE},
    common::request,
    rig::{Outcome, Rig},
};

fn output_sizes(outcome: &Outcome) -> Vec<(u32, u32)> {
    let info = |(_, caps): &(_, gst::Caps)| VideoInfo::from_caps(caps).unwrap();
    outcome
        .buffers
        .iter()
        .map(info)
        .map(|info| (info.width(), info.height()))
        .collect()
}

#[test]
fn a_scaler_follows_the_other_input_whichever_starts_first() {
    let scale = "videoconvertscale !";
    let small = Clip {
        pixels: VideoFormat::Nv12,
        ..DISTORTED.sized(64, 48)
    };
    for (before_reference, before_distorted, size) in [
        ("", scale, REFERENCE.size),
        ("", "videoconvertscale ! queue !", REFERENCE.size),
        (scale, scale, REFERENCE.size),
        ("videoconvert !", scale, REFERENCE.size),
        (scale, "", small.size),
        (scale, "videoconvert !", small.size),
    ] {
        for order in [
            [("ref", REFERENCE), ("dist", small)],
            [("dist", small), ("ref", REFERENCE)],
        ] {
            let rig = Rig::fed_through("", before_reference, before_distorted);
            for (source, clip) in order {
                rig.feed(source, clip, 0..3);
                std::thread::sleep(std::time::Duration::from_millis(50));
            }
            let outcome = rig.finish();
            assert_eq!(
                outcome.error, None,
                "{before_reference} / {before_distorted}"
            );
            assert_eq!(
                (outcome.counts(), output_sizes(&outcome)),
                ((3, 0), vec![size; 3])
            );
        }
    }
}

#[test]
fn one_source_may_feed_both_inputs() {
    let rig = Rig::launch(
        "videotestsrc num-buffers=20 ! video/x-raw,width=96,height=80 ! tee name=t \
         t. ! vmaf name=v ! fakesink t. ! videoconvertscale ! v.dist_sink",
    );
    rig.play();
    assert_eq!(rig.outcome().counts(), (20, 0));
}

#[test]
fn a_new_size_starts_a_new_measurement_and_file() {
    let folder = tempfile::tempdir().unwrap();
    let rig = Rig::fed(&format!(
        "results-filename={}/a.json",
        folder.path().display()
    ));
    let nv12 = Clip {
        pixels: VideoFormat::Nv12,
        ..REFERENCE
    };
    let large = REFERENCE.sized(128, 96);
    for (clip, frames) in [(REFERENCE, 0..2), (nv12, 2..4), (large, 4..7)] {
        rig.feed("ref", clip, frames.clone());
        rig.feed("dist", clip.distort(), frames);
    }
    let outcome = rig.finish();
    let expected = [
        REFERENCE.expected(&request(&[]), 0..4),
        large.expected(&request(&[]), 4..7),
    ];
    assert_eq!(
        (outcome.metrics(), outcome.pooled.len()),
        (expected.concat(), 2)
    );
    let caps = outcome
        .buffers
        .iter()
        .map(|(_, caps)| VideoInfo::from_caps(caps).unwrap());
    assert!(caps.eq([REFERENCE, REFERENCE, nv12, nv12, large, large, large].map(Clip::info)));
    outcome.assert_warned("a.2.json");
    for (name, frames) in [("a.json", 4), ("a.2.json", 3)] {
        let file = std::fs::read(folder.path().join(name)).unwrap();
        let report: serde_json::Value = serde_json::from_slice(&file).unwrap();
        assert_eq!(report["frames"].as_array().unwrap().len(), frames);
    }
}

#[test]
fn a_scaler_follows_the_reference_in_mid_stream() {
    let rig = Rig::fed_through("", "", "videoconvertscale !");
    rig.feed("ref", REFERENCE, 0..3);
    rig.feed("ref", REFERENCE.sized(128, 96), 3..12);
    rig.feed("dist", DISTORTED, 0..12);
    let outcome = rig.finish();
    assert_eq!(
        (&outcome.error, outcome.pooled.len(), outcome.buffers.len()),
        (&None, 2, 12)
    );
    assert!(outcome.frames.len() >= 9, "{outcome:?}");
}

#[test]
fn allocation_counts_held_buffers_and_offers_strides_only_where_they_are_read() {
    for (sink, downstream_reads_strides) in [("fakesink", false), ("fakevideosink", true)] {
        let mut rig = Rig::launch(&format!(
            "appsrc name=ref format=time ! vmaf name=v ! {sink} async=false \
             appsrc name=dist format=time ! v.dist_sink"
        ));
        rig.stop_recording();
        rig.play();
        let caps = REFERENCE.info().to_caps().unwrap();
        let answers = ["ref_sink", "dist_sink"].map(|name| {
            let (pad, mut query) = (
                rig.pad(name),
                gst::query::Allocation::new(Some(&caps), true),
            );
            assert!(pad.send_event(gst::event::StreamStart::new(name)));
            assert!(pad.send_event(gst::event::Caps::new(&caps)) && pad.query(&mut query));
            let (_, _, min_buffers, _) = query.allocation_pools().next().unwrap();
            (
                min_buffers,
                query.find_allocation_meta::<VideoMeta>().is_some(),
            )
        });
        assert_eq!(
            answers.map(|(_, strides)| strides),
            [downstream_reads_strides, true]
        );

        // A pool of just the size that we asked for never runs dry for good.
        let feeders = std::iter::zip(["ref", "dist"], answers).map(|(source, (buffers, _))| {
            let (source, pool, caps) = (rig.element(source), gst::BufferPool::new(), caps.clone());
            let mut config = pool.config();
            config.set_params(
                Some(&caps),
                REFERENCE.info().size() as u32,
                buffers,
                buffers,
            );
            pool.set_config(config).unwrap();
            pool.set_active(true).unwrap();
            source.set_property("caps", caps);
            std::thread::spawn(move || {
                for n in 0..100 {
                    let mut buffer = pool.acquire_buffer(None).unwrap();
                    buffer
                        .make_mut()
                        .set_pts(gst::ClockTime::from_mseconds(40 * n));
                    let _: gst::FlowReturn = source.emit_by_name("push-buffer", &[&buffer]);
                }
                let _: gst::FlowReturn = source.emit_by_name("end-of-stream", &[]);
            })
        });
        let _feeders: Vec<_> = feeders.collect();
        assert_eq!(rig.outcome().counts(), (100, 0));
    }
}
