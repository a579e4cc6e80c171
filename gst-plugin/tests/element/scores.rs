//! Scores, messages, metas and results files.

use gst::prelude::*;
use gst_video::VideoFormat;
use vmaf_twin::{Chroma, ModelSpec};

use crate::{
    clip::{Clip, DISTORTED, FRAME, REFERENCE},
    common::{Metrics, metrics, request},
    rig::{self, Rig, meta},
};

fn value(metrics: &Metrics, key: &str) -> f64 {
    metrics.iter().find(|(name, _)| name == key).expect(key).1
}

#[test]
fn each_frame_has_its_own_scores_in_a_message_and_a_meta() {
    let outcome = Rig::score("psnr=true", 0..12, 0..12);
    let expected = REFERENCE.expected(&request(&["psnr=enable_chroma=false"]), 0..12);
    assert_eq!(outcome.metrics(), expected);
    assert_eq!((outcome.counts(), outcome.buffers.len()), ((12, 0), 12));
    assert_eq!(outcome.warnings, [""; 0]);
    for (n, (message, (buffer, _))) in outcome.frames.iter().zip(&outcome.buffers).enumerate() {
        let time = FRAME * n as u64;
        assert_eq!(message.get("index"), Ok(n as i32));
        for field in ["timestamp", "stream-time", "running-time"] {
            assert_eq!(message.get(field), Ok(time.nseconds()));
        }
        assert_eq!(message.get("duration"), Ok(FRAME.nseconds()));
        assert_eq!(message.get("score"), Ok(value(&expected[n], "vmaf")));
        assert_eq!(message.get("psnr-y"), Ok(value(&expected[n], "psnr_y")));
        assert_eq!(message.get("backend-used"), Ok("cpu"));
        assert_eq!(message.get("frame-import"), Ok("direct"));
        assert_eq!(
            message.get::<gst::Array>("feature-backends").unwrap().len(),
            4
        );
        assert_eq!(
            (buffer.pts(), meta(buffer).as_ref()),
            (Some(time), Some(message))
        );
    }
    assert_eq!(outcome.pooled[0].get("duration"), Ok(12 * FRAME.nseconds()));
}

#[test]
fn every_format_gives_the_cores_scores_at_an_odd_size_with_and_without_padding() {
    use {Chroma::*, VideoFormat::*};
    rig::init();
    let groups: [(Chroma, u32, &[VideoFormat]); 13] = [
        (Yuv420, 8, &[I420, Yv12, Nv12]),
        (Yuv422, 8, &[Y42b, Nv16]),
        (Yuv444, 8, &[Y444, Nv24]),
        (Yuv400, 8, &[Gray8]),
        (Yuv420, 10, &[I42010le, P01010le]),
        (Yuv422, 10, &[I42210le]),
        (Yuv444, 10, &[Y44410le]),
        (Yuv420, 12, &[I42012le, P012Le]),
        (Yuv422, 12, &[I42212le]),
        (Yuv444, 12, &[Y44412le]),
        (Yuv420, 16, &[P016Le]),
        (Yuv444, 16, &[Y44416le]),
        (Yuv400, 16, &[Gray16Le]),
    ];
    for (chroma, depth, formats) in groups {
        for &pixels in formats {
            let clip = Clip {
                pixels,
                chroma,
                depth,
                ..REFERENCE.sized(97, 75)
            };
            let rig = Rig::fed("features=psnr");
            rig.feed("ref", clip, 0..2);
            rig.feed(
                "dist",
                Clip {
                    padding: 22,
                    ..clip.distort()
                },
                0..2,
            );
            assert_eq!(
                rig.finish().metrics(),
                clip.expected(&request(&["psnr"]), 0..2),
                "{pixels}"
            );
        }
    }
}

#[test]
fn the_chosen_input_goes_on_in_its_own_memory() {
    for (output, pad) in [("reference", "ref_sink"), ("distorted", "dist_sink")] {
        let rig = Rig::fed(&format!("output={output}"));
        // The worst case: someone else holds the buffer, and a plain copy of it would copy pixels.
        let (keep, kept) = std::sync::mpsc::channel();
        rig.pad(pad)
            .add_probe(gst::PadProbeType::BUFFER, move |_, probed| {
                let buffer = probed.buffer_mut().unwrap();
                let params = gst::AllocationParams::new(gst::MemoryFlags::NO_SHARE, 0, 0, 0);
                let allocator = gst::Allocator::find(None::<&str>).unwrap();
                let memory = allocator.alloc(buffer.size(), Some(&params)).unwrap();
                buffer.make_mut().replace_all_memory(memory);
                buffer.make_mut().map_writable().unwrap().fill(100);
                keep.send(buffer.clone()).unwrap();
                gst::PadProbeReturn::Ok
            });
        rig.feed(
            "ref",
            Clip {
                padding: 8,
                ..REFERENCE
            },
            0..1,
        );
        rig.feed(
            "dist",
            Clip {
                padding: 8,
                ..DISTORTED
            },
            0..1,
        );
        let outcome = rig.finish();
        let (out, _) = &outcome.buffers[0];
        assert_eq!(
            out.peek_memory(0).as_ptr(),
            kept.recv().unwrap().peek_memory(0).as_ptr()
        );
        assert_eq!(out.meta::<gst_video::VideoMeta>().unwrap().stride()[0], 104);
        assert_eq!(meta(out).as_ref(), Some(&outcome.frames[0]));
    }
}

#[test]
fn model_properties_reach_the_core() {
    rig::init();
    for (properties, models) in [
        ("model-filename=vmaf_v0.6.1neg", "version=vmaf_v0.6.1neg"),
        (
            "phone-model=true disable-clip=true",
            "version=vmaf_v0.6.1:enable_transform:disable_clip",
        ),
        (
            "enable-transform=true threads=1",
            "version=vmaf_v0.6.1:enable_transform",
        ),
        (
            "models=version=vmaf_4k_v0.6.1:name=big|version=vmaf_v0.6.1neg",
            "version=vmaf_4k_v0.6.1:name=big|version=vmaf_v0.6.1neg",
        ),
    ] {
        let mut request = request(&[]);
        request.models = ModelSpec::parse_list(models).unwrap();
        let outcome = Rig::score(properties, 0..3, 0..3);
        assert_eq!(
            outcome.metrics(),
            REFERENCE.expected(&request, 0..3),
            "{properties}"
        );
        let first = request.models[0].name();
        for message in [&outcome.frames[1], &outcome.pooled[0]] {
            assert_eq!(message.get("score"), Ok(value(&metrics(message), first)));
        }
    }
}

#[test]
fn ssim_and_ms_ssim_have_fields_of_their_own() {
    rig::init();
    let clip = REFERENCE.sized(192, 176);
    let expected = clip.expected(&request(&["float_ssim", "float_ms_ssim"]), 0..3);
    for (properties, has_ssim) in [
        ("ssim=true ms-ssim=true", true),
        ("features=float_ssim ms-ssim=true", false),
    ] {
        let rig = Rig::fed(properties);
        rig.feed("ref", clip, 0..3);
        rig.feed("dist", clip.distort(), 0..3);
        let outcome = rig.finish();
        assert_eq!(outcome.metrics(), expected);
        for message in [&outcome.frames[1], &outcome.pooled[0]] {
            let [ssim, ms_ssim] =
                ["float_ssim", "float_ms_ssim"].map(|key| value(&metrics(message), key));
            assert_eq!(message.get("ssim").ok(), has_ssim.then_some(ssim));
            assert_eq!(message.get("ms-ssim"), Ok(ms_ssim));
        }
    }
}

#[test]
fn a_collection_gives_a_confidence_interval() {
    let outcome = Rig::score(
        "model-filename=vmaf_b_v0.6.3 conf-interval=true",
        0..3,
        0..3,
    );
    let mut request = request(&[]);
    request.models = ModelSpec::parse_list("vmaf_b_v0.6.3").unwrap();
    assert_eq!(outcome.metrics(), REFERENCE.expected(&request, 0..3));
    let pooled = metrics(&outcome.pooled[0]);
    assert_eq!(outcome.pooled[0].get("score"), Ok(value(&pooled, "vmaf")));
    assert!(value(&pooled, "vmaf_ci_p95_lo") < value(&pooled, "vmaf_ci_p95_hi"));
}

#[test]
fn features_run_without_a_model() {
    let outcome = Rig::score(
        "models=none psnr=true features=ciede|psnr=enable_mse=true",
        0..2,
        0..2,
    );
    let mut request = request(&["ciede", "psnr=enable_mse=true"]);
    request.models.clear();
    assert_eq!(outcome.metrics(), REFERENCE.expected(&request, 0..2));
    assert!(!outcome.pooled[0].has_field("score") && outcome.pooled[0].has_field("psnr-y"));
}

#[test]
fn subsampling_scores_some_frames_and_passes_all() {
    let outcome = Rig::score("subsample=3", 0..7, 0..7);
    let mut request = request(&[]);
    request.subsample = 3;
    assert_eq!(outcome.metrics(), REFERENCE.expected(&request, 0..7));
    let indices = outcome
        .buffers
        .iter()
        .map(|(buffer, _)| meta(buffer)?.get::<i32>("index").ok());
    assert_eq!(
        indices.collect::<Vec<_>>(),
        [Some(0), None, None, Some(3), None, None, Some(6)]
    );
}

#[test]
fn the_pooled_score_follows_the_pool_method() {
    rig::init();
    let expected = REFERENCE.expected(&request(&[]), 0..5);
    let scores = || expected.iter().map(|frame| value(frame, "vmaf"));
    for (method, pooled) in [
        ("min", scores().fold(f64::MAX, f64::min)),
        ("max", scores().fold(f64::MIN, f64::max)),
        ("mean", scores().sum::<f64>() / 5.0),
        (
            "harmonic_mean",
            5.0 / scores().map(|s| 1.0 / (s + 1.0)).sum::<f64>() - 1.0,
        ),
    ] {
        let outcome = Rig::score(
            &format!("pool-method={method} frame-message=false"),
            0..5,
            0..5,
        );
        assert!(outcome.frames.is_empty());
        assert!(
            (outcome.pooled[0].get::<f64>("score").unwrap() - pooled).abs() < 1e-9,
            "{method}"
        );
    }
}

#[test]
fn results_files_hold_every_score() {
    let folder = tempfile::tempdir().unwrap();
    rig::init();
    let expected = REFERENCE.expected(&request(&[]), 0..3);
    for (format, start) in [
        ("none", "{"),
        ("json", "{"),
        ("xml", "<"),
        ("csv", "Frame,"),
        ("sub", "{0}{1}"),
    ] {
        let path = folder.path().join(format);
        Rig::score(
            &format!(
                "results-format={format} results-filename={}",
                path.display()
            ),
            0..3,
            0..3,
        );
        let text = std::fs::read_to_string(path).unwrap();
        assert!(text.starts_with(start), "{text}");
        for frame in &expected {
            assert!(
                text.contains(&format!("{:.6}", value(frame, "vmaf"))),
                "{text}"
            );
        }
    }
}

#[test]
fn stopping_early_still_writes_the_frames_so_far() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("scores.json");
    let rig = Rig::fed(&format!("threads=1 results-filename={}", path.display()));
    rig.feed("ref", REFERENCE, 0..40);
    rig.feed("dist", DISTORTED, 0..40);
    rig.await_buffers(3);
    rig.pipeline.set_state(gst::State::Null).unwrap();
    let report: serde_json::Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    assert!(report["frames"].as_array().unwrap().len() >= 3);
}
