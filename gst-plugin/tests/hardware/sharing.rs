//! Vulkan images that other elements work on too, from other threads.

use std::sync::Mutex;

use gst::{glib, prelude::*, subclass::prelude::*};
use gst_video::VideoFormat::Nv12;

use crate::{
    common::{self, metrics},
    run::Run,
    scenes::{SINK, Setup, assert_kept},
    video::{Device, Video, work_on},
};

const FRAMES: usize = 40;
const DOWNLOAD: &str = "vulkandownload name=download ! video/x-raw ! fakesink name=kept sync=false";

/// Has a pad's thread work on each frame that passes, and on this many before it.
fn add_user(run: &Run, pad: gst::Pad, references: usize) {
    let (frames, uploader) = (Mutex::new(Vec::new()), run.pad("v", "ref_sink"));
    pad.add_probe(gst::PadProbeType::BUFFER, move |_, probed| {
        let mut query = gst::query::Context::new("gst.vulkan.queue");
        assert!(uploader.peer_query(&mut query));
        let queue = query
            .context()
            .unwrap()
            .structure()
            .get("gst.vulkan.queue")
            .unwrap();
        let mut frames = frames.lock().unwrap();
        frames.insert(0, probed.buffer().unwrap().clone());
        work_on(&queue, &frames);
        frames.truncate(references);
        gst::PadProbeReturn::Ok
    });
}

pub fn a_decoders_references_are_copied_on_its_thread(setup: &Setup) {
    let (video, (properties, request)) = (Video::new(Nv12, FRAMES), setup.work(false));
    for between in ["", "queue ! identity !"] {
        let before = ["a", "b"].map(|name| format!("vulkanupload name={name} ! {between}"));
        let run = Run::around(&properties, [&before[0], &before[1]], SINK);
        for name in ["a", "b"] {
            add_user(&run, run.pad(name, "src"), 8);
        }
        let outcome = run.feed(&video.in_system_memory());
        outcome.assert_scored(
            "v",
            &video.cpu_scores(&request),
            setup.receipt("device-copy"),
        );
    }
}

pub fn frames_for_another_branch_are_copied(setup: &Setup) {
    let (video, (properties, request)) = (Video::new(Nv12, FRAMES), setup.work(false));
    let branches = format!("vulkanupload name=up ! tee name=t ! queue ! {DOWNLOAD} t. ! queue !");
    let run = Run::around(&properties, [&branches, "vulkanupload !"], SINK);
    run.0.set_context(&Device::new(setup.memory).context());
    // If the downloader started first, it would make a device of its own.
    run.0
        .by_name("up")
        .unwrap()
        .set_state(gst::State::Paused)
        .unwrap();
    add_user(&run, run.pad("download", "sink"), 0);
    let outcome = run.feed(&video.in_system_memory());
    outcome.assert_scored(
        "v",
        &video.cpu_scores(&request),
        setup.receipt("device-copy"),
    );
    assert_kept(&outcome, video);
}

/// With five frames of motion, and when pairs are skipped, frames leave while they are still needed.
pub fn frames_that_go_on_to_another_thread_are_taken_back(setup: &Setup) {
    const FIVE: &str = "motion=motion_five_frame_window=true";
    let (video, upload) = (Video::new(Nv12, FRAMES), setup.upload());
    for (feature, overload, after, import) in [
        ("motion", "block", "queue !", Some("direct")),
        (FIVE, "block", "", Some("direct")),
        (FIVE, "block", "queue !", Some("device-copy")),
        ("motion", "skip", "queue !", None),
    ] {
        let mut request = common::request(&[feature]);
        request.models.clear();
        let properties = format!("models=none features=\"{feature}\" overload={overload}");
        let run = Run::around(
            &properties,
            [&upload, &upload],
            &format!("{after} {DOWNLOAD}"),
        );
        add_user(&run, run.pad("download", "sink"), 0);
        let (outcome, expected) = (
            run.feed(&video.in_system_memory()),
            video.cpu_scores(&request),
        );
        assert_kept(&outcome, video);
        if let Some(import) = import {
            outcome.assert_scored("v", &expected, setup.receipt(import));
        }
        let frames = outcome.of("v", "frame");
        assert!(!frames.is_empty());
        for frame in frames {
            assert_eq!(
                metrics(frame),
                expected[frame.get::<i32>("index").unwrap() as usize]
            );
        }
    }
}

/// A `vulkanupload` that calls itself a decoder.
#[derive(Default)]
pub struct Decoder;

glib::wrapper! {
    pub struct DecoderBin(ObjectSubclass<Decoder>) @extends gst::Bin, gst::Element, gst::Object;
}

#[glib::object_subclass]
impl ObjectSubclass for Decoder {
    const NAME: &str = "StandInDecoder";
    type Type = DecoderBin;
    type ParentType = gst::Bin;
}

impl ObjectImpl for Decoder {
    fn constructed(&self) {
        self.parent_constructed();
        let uploader = gst::ElementFactory::make("vulkanupload").build().unwrap();
        self.obj().add(&uploader).unwrap();
        for pad in uploader.pads() {
            self.obj()
                .add_pad(&gst::GhostPad::with_target(&pad).unwrap())
                .unwrap();
        }
    }
}

impl GstObjectImpl for Decoder {}
impl BinImpl for Decoder {}

impl ElementImpl for Decoder {
    fn metadata() -> Option<&'static gst::subclass::ElementMetadata> {
        let metadata = gst::subclass::ElementMetadata::new(
            "Stand-in",
            "Codec/Decoder/Video/Hardware",
            "Decodes nothing",
            "vmaf-twin",
        );
        Some(Box::leak(Box::new(metadata)))
    }

    fn pad_templates() -> &'static [gst::PadTemplate] {
        let uploader = gst::ElementFactory::make("vulkanupload").build().unwrap();
        Vec::from_iter(uploader.pad_template_list()).leak()
    }
}

pub fn two_decoders_get_a_device_each(setup: &Setup) {
    gst::Element::register(None, "decoder", gst::Rank::NONE, DecoderBin::static_type()).unwrap();
    let (video, (properties, request)) = (Video::new(Nv12, 6), setup.work(false));
    for (other, import) in [("decoder !", "host-copy"), ("vulkanupload !", "direct")] {
        let outcome =
            Run::around(&properties, ["decoder !", other], SINK).feed(&video.in_system_memory());
        outcome.assert_scored("v", &video.cpu_scores(&request), setup.receipt(import));
    }
}
