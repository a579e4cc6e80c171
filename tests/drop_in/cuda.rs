//! `libvmaf_cuda.h`, on a card and on a pretend driver. That one's kernels do nothing, so there
//! only the CPU's extractors give true values.

use std::collections::BTreeSet;
use std::env;
use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use vmaf_twin::Backend;

use crate::field::{mean, scoring};
use crate::rig::{EINVAL, Tree, extractors, model_twins, source};
use crate::scene::{Run, Scene, graph_arguments};

#[derive(Clone, Copy, PartialEq)]
pub enum Driver {
    Real,
    Pretend,
}

impl Driver {
    fn scene(self, width: u32, height: u32) -> Scene {
        let scene = scoring(width, height, 8);
        if self == Self::Pretend {
            build_pretend_driver(&scene);
        }
        scene
    }

    fn run(self, scene: &Scene, mut command: Command) -> Run {
        let libraries = env::join_paths([scene.path(""), Tree::Ours.path("lib")]).unwrap();
        if self == Self::Pretend {
            command
                .env("LD_LIBRARY_PATH", libraries)
                .env("VMAF_DEVICE_CHECK", "off");
        }
        Run::of(&mut command)
    }

    /// Runs score.c. Valgrind sees the pretend card's memory, and cannot run NVIDIA's driver.
    fn score(self, scene: &Scene, arguments: &str) -> Run {
        let command = match self {
            Self::Real => scene.program(arguments),
            Self::Pretend => scene.under_valgrind(arguments),
        };
        self.run(scene, command)
    }
}

fn build_pretend_driver(scene: &Scene) {
    let ffmpeg = fs::read(Tree::Original.path("bin/ffmpeg")).unwrap();
    let texts = ffmpeg
        .split(|&byte| byte == 0)
        .filter_map(|text| str::from_utf8(text).ok());
    let is_function = |text: &&str| {
        let rest = text
            .strip_prefix("cu")
            .filter(|rest| rest.starts_with(char::is_uppercase));
        rest.is_some_and(|rest| rest.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'))
    };
    let stubs: BTreeSet<_> = (texts.filter(is_function))
        .map(|name| format!("__attribute__((weak)) int {name}(void) {{ return 801; }}\n"))
        .collect();
    // FFmpeg loads many more functions than it calls. These say "not supported".
    fs::write(scene.path("stubs.c"), stubs.into_iter().collect::<String>()).unwrap();
    let mut compiler = scene.on(Tree::Ours, "cc");
    compiler.args(["-shared", "-fPIC", "-o", "libcuda.so.1", "stubs.c"]);
    Run::of(compiler.arg(source("pretend_cuda.c"))).succeeds();
    symlink("libcuda.so.1", scene.path("libcuda.so")).unwrap();
}

pub fn pictures_arrive_whole(driver: Driver) {
    let scene = driver.scene(64, 48);
    scene.run("feature=psnr log=cpu.json").succeeds();
    for kind in ["device", "host", "pinned"] {
        let arguments = format!("cuda={kind} gpumask=1 threads=2 feature=psnr log=out.json");
        assert_eq!(driver.score(&scene, &arguments).last_line(), mean(&scene));
        assert_eq!(
            scene.json("out.json")["frames"],
            scene.json("cpu.json")["frames"]
        );
    }
}

pub fn models_move_to_the_twins(driver: Driver) {
    let scene = driver.scene(64, 48);
    for (arguments, feature, import) in [
        ("cuda=device feature=psnr_cuda", "psnr_cuda", "direct"),
        ("cuda=luma feature=float_psnr", "float_psnr", "host-copy"),
        ("cuda=host feature=psnr", "psnr", "host-copy"),
    ] {
        let run = driver.score(&scene, &format!("{arguments} log=out.json"));
        assert!(run.last_line() == mean(&scene) || driver == Driver::Pretend);
        let report = scene.json("out.json");
        assert_eq!(
            extractors(&report),
            [model_twins(Backend::Cuda), vec![feature.into()]].concat()
        );
        assert_eq!(report["frame_import"], import);
    }
}

pub fn unfilled_chroma_is_refused(driver: Driver) {
    let scene = driver.scene(320, 240);
    for (arguments, reader) in [
        ("feature=psnr", "feature psnr"),
        ("feature=ciede_cuda", "feature ciede_cuda"),
        ("model=vmaf_v1.0.16_3d0h", "extractor speed_chroma"),
    ] {
        let run = driver.run(&scene, scene.program(&format!("cuda=luma {arguments}")));
        run.stops_at(
            "vmaf_read_pictures",
            EINVAL,
            &format!("{reader} reads chroma, but only the luma"),
        );
    }
    let odd = driver.scene(65, 48);
    driver
        .run(&odd, odd.program("cuda=device feature=psnr"))
        .stops_at("vmaf_read_pictures", EINVAL, "odd size");
}

pub fn the_stock_filter_scores_luma_and_refuses_chroma(driver: Driver) {
    let scene = driver.scene(96, 72);
    let with = |feature: &str| {
        let filter =
            format!("libvmaf_cuda=feature='name={feature}':log_fmt=json:log_path=out.json");
        let graph = graph_arguments(&format!("[0]hwupload[d];[1]hwupload[r];[d][r]{filter}"));
        let arguments = format!("-init_hw_device cuda=card -filter_hw_device card {graph}");
        driver.run(&scene, scene.stock_ffmpeg(Tree::Ours, &arguments))
    };
    let refused = with("psnr").log;
    assert!(
        refused.contains("libvmaf ERROR feature psnr reads chroma"),
        "{refused}"
    );
    assert!(
        refused.contains("Conversion failed") && !scene.path("out.json").exists(),
        "{refused}"
    );

    let luma = with(r"psnr\:enable_chroma=false");
    assert!(luma.scores() == [mean(&scene)] || driver == Driver::Pretend);
    scene.run("feature=psnr log=cpu.json").succeeds();
    let [report, on_cpu] = ["out.json", "cpu.json"].map(|name| scene.json(name));
    assert_eq!(
        report["pooled_metrics"]["psnr_y"],
        on_cpu["pooled_metrics"]["psnr_y"]
    );
    assert_eq!(extractors(&report)[..3], model_twins(Backend::Cuda));
}

pub fn an_old_pretend_driver_starts_the_twins() {
    let scene = Driver::Pretend.scene(64, 48);
    let mut command = scene.program("cuda=device log=out.json");
    command.env("PRETEND_CUDA_IS_OLD", "1");
    Driver::Pretend.run(&scene, command).succeeds();
    let report = scene.json("out.json");
    assert_eq!(extractors(&report), model_twins(Backend::Cuda));
}

pub fn a_full_pretend_card_is_an_error() {
    let scene = Driver::Pretend.scene(64, 48);
    let mut command = scene.program("cuda=device");
    command.env("PRETEND_CUDA_IS_FULL", "1");
    Driver::Pretend.run(&scene, command).stops_at(
        "vmaf_cuda_preallocate_pictures",
        -12,
        "out of memory",
    );
}
