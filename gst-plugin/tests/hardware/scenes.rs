//! What is read, where, and at what cost.

use ash::vk::{self, Format as Vk};
use gst::prelude::*;
use gst_video::VideoFormat::{self, *};
use vmaf_twin::{Backend, Request};
use vmaf_twin_testkit::{CallKind, Watch};

use crate::{
    common, native,
    run::{Outcome, Run},
    video::{Device, Images, SIZE, Video},
};

pub const PLUGIN: &str = "libgstvmaf";

pub struct Setup {
    /// Whose memory the frames are in.
    pub memory: Backend,
    /// False if the device runs no kernel, so that its frames are scored on the CPU.
    pub computes: bool,
    /// A software device takes seconds to compile a model, so most scenes give it less to do.
    pub is_card: bool,
}

impl Setup {
    /// The element's properties and the same as a request. Motion reads frames again, and PSNR
    /// reads chroma.
    pub fn work(&self, with_model: bool) -> (String, Request) {
        let mut request = common::request(&["psnr"]);
        let mut properties = "features=psnr".to_owned();
        if !with_model {
            request = common::request(&["psnr", "motion"]);
            request.models.clear();
            properties += "|motion models=none";
        }
        if !self.computes {
            properties += " backend=cpu";
        }
        (properties, request)
    }

    /// The back end and the import, if the device takes the frames by `import`.
    pub fn receipt<'a>(&self, import: &'a str) -> [&'a str; 2] {
        match (self.computes, self.memory) {
            (false, _) => ["cpu", "host-copy"],
            (_, Backend::Cuda) => ["cuda", import],
            _ => ["vulkan", import],
        }
    }

    /// For frames that the test still holds, which the element copies if they are Vulkan's.
    pub fn receipt_of_held(&self) -> [&'static str; 2] {
        self.receipt(if self.memory == Backend::Vulkan {
            "device-copy"
        } else {
            "direct"
        })
    }

    pub fn upload(&self) -> String {
        format!("{}upload !", self.memory)
    }

    fn download(&self) -> String {
        format!(
            "{}download ! video/x-raw ! fakesink name=kept sync=false",
            self.memory
        )
    }

    /// Checks the kinds of the plugin's copies of a chroma plane's size or more.
    pub fn assert_copies(&self, (width, height): (u32, u32), expected: &[CallKind]) {
        let mut trace = Watch::inherited().unwrap().take_trace();
        trace.calls.retain(|call| call.library.contains(PLUGIN));
        assert_eq!(trace.count(CallKind::Submit) > 0, self.computes);
        // Look-up tables are uploaded once, before any work.
        let mut has_begun = false;
        trace.calls.retain(|call| {
            has_begun |= call.kind == CallKind::Submit;
            has_begun || call.kind != CallKind::Upload
        });
        let copies = trace.copies(u64::from(width * height / 4));
        let expected = if self.computes {
            expected
        } else {
            &[CallKind::Download]
        };
        let kinds: Vec<_> = copies.iter().map(|call| call.kind).collect();
        let is_same = kinds.iter().all(|kind| expected.contains(kind))
            && expected.iter().all(|kind| kinds.contains(kind));
        assert!(
            is_same,
            "not {expected:?}: {:?}",
            &copies[..copies.len().min(8)]
        );
    }
}

pub const SINK: &str = "fakesink sync=false";

pub fn assert_kept(outcome: &Outcome, video: Video) {
    let [reference, _] = video.bytes(SIZE);
    assert!(outcome.kept == reference, "the frames have changed");
}

pub fn uploaded_frames_are_read_in_place_and_stay_good(setup: &Setup) {
    let formats: &[_] = match setup.memory {
        Backend::Cuda => &[Nv12, P01010le, I420],
        _ => &[Nv12],
    };
    let (properties, request) = setup.work(true);
    let upload = setup.upload();
    for &pixels in formats {
        let video = Video::new(pixels, 12);
        let run = Run::around(&properties, [&upload, &upload], &setup.download());
        let outcome = run.feed(&video.in_system_memory());
        outcome.assert_scored("v", &video.cpu_scores(&request), setup.receipt("direct"));
        setup.assert_copies(SIZE, &[]);
        assert_kept(&outcome, video);
    }
}

pub fn cropped_surfaces_are_read_in_every_format(setup: &Setup) {
    let formats: [(VideoFormat, &[Vk]); 8] = [
        (Nv12, &[Vk::R8_UNORM, Vk::R8G8_UNORM]),
        (P01010le, &[Vk::R16_UNORM, Vk::R16G16_UNORM]),
        (P016Le, &[Vk::R16_UNORM, Vk::R16G16_UNORM]),
        (I420, &[Vk::R8_UNORM; 3]),
        (Yv12, &[Vk::R8_UNORM; 3]),
        (I42010le, &[Vk::R16_UNORM; 3]),
        (Y42b, &[Vk::R8_UNORM; 3]),
        (Y44416le, &[Vk::R16_UNORM; 3]),
    ];
    let (device, (properties, request)) = (Device::new(setup.memory), setup.work(setup.is_card));
    for (pixels, formats) in formats {
        eprintln!("{pixels}");
        let (video, images) = (
            Video::new(pixels, 3),
            Images {
                formats,
                ..Images::NV12
            },
        );
        let outcome = Run::around(&properties, ["", ""], SINK).give(device.frames(video, images));
        outcome.assert_scored("v", &video.cpu_scores(&request), setup.receipt("direct"));
        setup.assert_copies(SIZE, &[]);
    }
}

/// GStreamer's decoders make images that allow no view of one plane.
pub fn multi_planar_images_are_read(setup: &Setup) {
    let (device, (properties, request)) = (Device::new(setup.memory), setup.work(setup.is_card));
    let formats: [(VideoFormat, &[Vk]); 3] = [
        (Nv12, &[Vk::G8_B8R8_2PLANE_420_UNORM]),
        (P01010le, &[Vk::G10X6_B10X6R10X6_2PLANE_420_UNORM_3PACK16]),
        (I420, &[Vk::G8_B8_R8_3PLANE_420_UNORM]),
    ];
    let ways: [(_, _, &[_]); 2] = [
        (vk::ImageCreateFlags::MUTABLE_FORMAT, "direct", &[]),
        (
            vk::ImageCreateFlags::empty(),
            "device-copy",
            &[CallKind::Copy],
        ),
    ];
    for (pixels, formats) in formats {
        for (flags, import, copies) in ways {
            let layout = vk::ImageLayout::GENERAL;
            let images = Images {
                formats,
                flags,
                layout,
                ..Images::NV12
            };
            let video = Video::new(pixels, 3);
            let after = if pixels == Nv12 {
                &setup.download()
            } else {
                SINK
            };
            eprintln!("{images:?}");
            let run = Run::around(&properties, ["", ""], after);
            run.0.set_context(&device.context());
            let outcome = run.give(device.frames(video, images));
            outcome.assert_scored("v", &video.cpu_scores(&request), setup.receipt(import));
            setup.assert_copies(SIZE, copies);
            if pixels == Nv12 {
                assert_kept(&outcome, video);
            }
        }
    }
}

pub fn unlike_inputs_take_a_copy(setup: &Setup) {
    use CallKind::{Download, Upload};
    let (video, (properties, request)) = (Video::new(Nv12, 6), setup.work(setup.is_card));
    let expected = video.cpu_scores(&request);
    let on_new_device = || Device::new(setup.memory).frames(video, Images::NV12);
    let system = || video.in_system_memory();
    let pairs: [(_, _, &[_]); 3] = [
        (on_new_device(), system(), &[Upload]),
        (system(), on_new_device(), &[Upload]),
        (on_new_device(), on_new_device(), &[Download, Upload]),
    ];
    for ([reference, _], [_, distorted], copies) in pairs {
        let outcome = Run::around(&properties, ["", ""], SINK).give([reference, distorted]);
        outcome.assert_scored("v", &expected, setup.receipt("host-copy"));
        setup.assert_copies(SIZE, copies);
    }
    let outcome =
        Run::around(&format!("{properties} backend=cpu"), ["", ""], SINK).give(on_new_device());
    outcome.assert_scored("v", &expected, ["cpu", "host-copy"]);
}

pub fn buffers_that_belie_their_caps_are_errors(setup: &Setup) {
    let (video, (properties, _)) = (Video::new(Nv12, 2), setup.work(false));
    let good = Device::new(setup.memory).frames(video, Images::NV12);
    let changed = |field, value: gst::glib::SendValue| {
        good.clone().map(|mut feed| {
            feed.caps.make_mut().set_value(field, value.clone());
            feed
        })
    };
    let mut misplaced = good.clone();
    misplaced[1].buffers = video.in_system_memory()[1].buffers.clone();
    for (feeds, cause) in [
        (misplaced, "is not in the memory:"),
        (
            changed("height", 400.to_send_value()),
            "does not hold the 176x400 NV12",
        ),
        (
            changed("format", "P010_10LE".to_send_value()),
            "does not hold the 176x136 P010",
        ),
    ] {
        let errors = Run::around(&properties, ["", ""], SINK).feed(&feeds).errors;
        let is_ours = |(source, text): &(String, String)| source == "v" && text.contains(cause);
        assert!(errors.iter().any(is_ours), "{cause}: {errors:?}");
    }
}

/// A decoder takes device memory whenever it is offered, and then nothing could be scaled.
pub fn a_converter_gets_system_memory(_: &Setup) {
    for (before, is_offered) in [
        ("queue !", true),
        ("videoconvertscale ! queue !", false),
        ("videoconvertscale ! cudaupload ! queue !", true),
    ] {
        let run = Run::around("", ["", before], SINK);
        let answer = run.pad("v", "dist_sink").query_caps(None).to_string();
        assert_eq!(answer.contains("memory:CUDAMemory"), is_offered, "{answer}");
    }
}

pub fn the_plugin_needs_no_device_library(_: &Setup) {
    let video = Video::new(Nv12, 3);
    let run = Run::around("", ["", ""], SINK);
    let offer = run.pad("v", "ref_sink").pad_template_caps().to_string();
    let has_images = matches!(gst::version(), (1, 24..=28, ..));
    assert_eq!(offer.contains("memory:VulkanImage"), has_images);
    assert_eq!(
        offer.contains("GRAY10_LE16"),
        gst::version() >= (1, 26, 0, 0)
    );
    let outcome = run.feed(&video.in_system_memory());
    outcome.assert_scored(
        "v",
        &video.cpu_scores(&common::request(&[])),
        ["cpu", "direct"],
    );
    for file in native::mapped_files() {
        let name = file.file_name().unwrap().to_string_lossy();
        assert!(
            !name.contains("cuda") && !name.contains("vulkan"),
            "{name} was loaded"
        );
    }
}
