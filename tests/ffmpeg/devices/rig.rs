//! Runs graphs on hardware frames, under watch, and gets their scores at full precision.

use std::process::Command;

use vmaf_twin::{Backend, Chroma, Request};
use vmaf_twin_testkit::{Call, CallKind, Scores, Watch};

use crate::scene::{Run, Scene, format};

/// A kind of hardware frame, and the options that make `hwupload` produce it.
#[derive(Clone, Copy, PartialEq)]
pub struct Memory {
    pub name: &'static str,
    pub backend: Backend,
    pub options: &'static str,
}

impl Memory {
    pub const CUDA: Self = Self {
        name: "pitched",
        backend: Backend::Cuda,
        options: "-init_hw_device cuda=gpu -filter_hw_device gpu",
    };
    /// Multi-planar where the device has such images.
    pub const VULKAN: Self = Self {
        name: "multi_planar",
        backend: Backend::Vulkan,
        options: "-init_hw_device vulkan=gpu -filter_hw_device gpu",
    };
    pub const VULKAN_PLANES: Self = Self {
        name: "image_per_plane",
        backend: Backend::Vulkan,
        options: "-init_hw_device vulkan=gpu,disable_multiplane=1 -filter_hw_device gpu",
    };
}

/// FFmpeg's name for a format, its subsampling and its depth.
#[derive(Clone, Copy)]
pub struct Pixels(pub &'static str, pub Chroma, pub u32);

impl Pixels {
    pub const NV12: Self = Self("nv12", Chroma::Yuv420, 8);
    pub const P010: Self = Self("p010le", Chroma::Yuv420, 10);
    pub const YUV420P: Self = Self("yuv420p", Chroma::Yuv420, 8);
}

/// The filter's options, and the same as the core's request.
#[derive(Clone, Copy)]
pub struct Work {
    pub has_model: bool,
    pub features: &'static [&'static str],
}

impl Work {
    /// Reads every plane and earlier frames, with kernels that a software device compiles quickly.
    pub const LIGHT: Self = Self {
        has_model: false,
        features: &["psnr", "motion"],
    };
    pub const MODEL: Self = Self {
        has_model: true,
        features: &["psnr"],
    };

    pub fn filter(self) -> String {
        let model = if self.has_model { "" } else { ":model=" };
        format!(
            "libvmaf=side_data=1{model}:feature=name={}",
            self.features.join("|name=")
        )
    }

    fn request(self) -> Request {
        let mut request = Request::default();
        request.models.truncate(self.has_model.into());
        request.features = self
            .features
            .iter()
            .map(|name| name.parse().unwrap())
            .collect();
        request
    }
}

/// Writes the side data of the software frames labelled `out` into a file. It has the scores to the last bit.
pub const RECORD: &str = "-map [out] -fps_mode passthrough -s 32x32 -pix_fmt yuv420p -c:v libx264 -preset ultrafast -udu_sei 1 out.h264";

/// The copies of at least this size since the last call, but for the kernels' tables, which CUDA
/// uploads before the first launch.
pub fn take_copies(watch: &Watch, least_size: u64) -> Vec<Call> {
    let mut trace = watch.take_trace();
    let mut has_launched = false;
    trace.calls.retain(|call| {
        has_launched |= call.kind == CallKind::Submit;
        has_launched || !call.function.starts_with("cuMemcpyHtoD")
    });
    trace.copies(least_size).into_iter().cloned().collect()
}

pub struct Rig {
    pub scene: Scene,
    pub watch: Watch,
    pub memory: Memory,
    pub pixels: Pixels,
}

impl Rig {
    /// More than a device has in flight, so that its slots and FFmpeg's surfaces are used again.
    pub const FRAMES: usize = 12;
    /// The samples in the smallest plane. The sums that are read back take fewer bytes.
    pub const FRAME_SIZED: u64 = 50 * 38;

    pub fn new(memory: Memory, pixels: Pixels) -> Self {
        Self {
            scene: Scene::of(format(100, 76, pixels.1, pixels.2), Self::FRAMES),
            watch: Watch::new(),
            memory,
            pixels,
        }
    }

    /// In the graph, `UP` puts frames on the device and `DOWN` takes them off it.
    pub fn command(&self, graph: &str, outputs: &str) -> Command {
        let (options, format) = (self.memory.options, self.pixels.0);
        let graph = graph
            .replace("UP", &format!("format={format},hwupload"))
            .replace("DOWN", &format!("hwdownload,format={format}"));
        let mut command = self.scene.command(&format!(
            "{options} -i dis.y4m -i ref.y4m -filter_complex {graph} {outputs}"
        ));
        self.watch.apply(&mut command);
        command
    }

    pub fn run(&self, graph: &str, outputs: &str) -> Run {
        Run::of(&mut self.command(graph, outputs))
    }

    /// The copies of a frame's size since the last call.
    pub fn take_copies(&self) -> usize {
        take_copies(&self.watch, Self::FRAME_SIZED).len()
    }

    pub fn expected(&self, work: Work) -> Scores {
        self.scene.expected_for(&work.request(), Self::FRAMES)
    }

    /// A run with the output [`RECORD`] gave the CPU's scores, and has this receipt.
    #[track_caller]
    pub fn check(&self, run: &Run, work: Work, backend: Backend, import: &str) {
        let receipt = run.receipt();
        assert_eq!(receipt["backend_used"], backend.to_string(), "{}", run.log);
        assert_eq!(receipt["frame_import"], import, "{}", run.log);
        let (records, expected) = (self.scene.side_data("out.h264"), self.expected(work));
        assert_eq!(records.len(), Self::FRAMES, "{}", run.log);
        for (record, (index, values)) in records.iter().zip(&expected.frames) {
            assert_eq!(record["frame_import"], import);
            for (key, value) in values {
                assert_eq!(
                    record["metrics"][key].as_f64(),
                    Some(*value),
                    "{key} of frame {index}"
                );
            }
        }
    }
}
