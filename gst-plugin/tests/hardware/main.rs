//! CUDA and Vulkan frames through real pipelines, with the built plugin file.
//!
//! Each test runs in a process of its own, under the spies and Vulkan's validation layer.

#[path = "../common/mod.rs"]
mod common;
mod layouts;
mod live;
mod native;
mod run;
mod scenes;
mod sharing;
mod stress;
mod video;

use std::{
    env,
    process::{Command, ExitCode},
};

use scenes::Setup;
use vmaf_twin::{Backend, BackendChoice, Chroma, Format, Frame, Layout, Scorer};
use vmaf_twin_testkit::{
    Watch, device_trial,
    libtest_mimic::{self, Arguments, Failed, Trial},
    missing_validation,
};

const CHILD: &str = "VMAF_TEST_SCENE";

/// Where a scene runs.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Cuda,
    /// CUDA memory with no kernels, which any machine can have.
    PretendCuda,
    Vulkan,
    NoDevice,
}

type Scene = (&'static str, fn(&Setup), &'static [Place]);

const SCENES: &[Scene] = {
    use Place::*;
    use {live::*, scenes::*, sharing::*, stress::*};
    const ALL: &[Place] = &[Cuda, PretendCuda, Vulkan];
    const REAL: &[Place] = &[Cuda, Vulkan];
    &[
        (
            "uploaded",
            uploaded_frames_are_read_in_place_and_stay_good,
            ALL,
        ),
        ("cropped", cropped_surfaces_are_read_in_every_format, ALL),
        ("multi_planar", multi_planar_images_are_read, &[Vulkan]),
        ("mixed", unlike_inputs_take_a_copy, ALL),
        (
            "wrong_buffers",
            buffers_that_belie_their_caps_are_errors,
            ALL,
        ),
        ("converter", a_converter_gets_system_memory, &[PretendCuda]),
        (
            "allocation",
            upstream_learns_how_many_buffers_are_held,
            REAL,
        ),
        ("small_pool", a_pool_of_the_size_asked_for_is_enough, ALL),
        ("repeated", every_run_gives_the_same_scores, REAL),
        ("four_instances", four_elements_share_the_frames, ALL),
        (
            "decoder",
            a_decoders_references_are_copied_on_its_thread,
            &[Vulkan],
        ),
        ("branch", frames_for_another_branch_are_copied, &[Vulkan]),
        (
            "downstream",
            frames_that_go_on_to_another_thread_are_taken_back,
            &[Vulkan],
        ),
        ("two_decoders", two_decoders_get_a_device_each, &[Vulkan]),
        ("restarts", restarts_leave_nothing_on_the_device, ALL),
        ("faults", a_device_that_fails_is_a_pipeline_error, REAL),
        ("content", frames_are_paired_by_content_where_they_lie, REAL),
        ("lost_device", scoring_goes_on_when_the_device_is_lost, REAL),
        (
            "nvdec_repeated",
            nvdec_gives_the_same_scores_in_every_run,
            &[Cuda],
        ),
        (
            "nvdec_small_pool",
            nvdec_surfaces_can_be_reused_at_once,
            &[Cuda],
        ),
        (
            "nvdec_four_instances",
            nvdec_feeds_four_pipelines_at_once,
            &[Cuda],
        ),
        ("scores", the_plugin_needs_no_device_library, &[NoDevice]),
    ]
};

impl Place {
    fn name(self) -> &'static str {
        match self {
            Place::Cuda => "cuda",
            Place::PretendCuda => "pretend_cuda",
            Place::Vulkan => "vulkan",
            Place::NoDevice => "no_device",
        }
    }
}

fn scenes() -> impl Iterator<Item = (String, fn(&Setup), Place)> {
    SCENES.iter().flat_map(|&(name, scene, places)| {
        let in_place = move |&place: &Place| (format!("{}::{name}", place.name()), scene, place);
        places.iter().map(in_place)
    })
}

fn main() -> ExitCode {
    if let Ok(wanted) = env::var(CHILD) {
        let (_, scene, place) = scenes().find(|(name, ..)| *name == wanted).unwrap();
        scene(&start_child(place));
        return ExitCode::SUCCESS;
    }
    // For a machine with a card but no encoder, to which this program is then copied.
    if env::args().any(|argument| argument == "--make-encodes") {
        std::sync::LazyLock::force(&stress::ENCODES);
        return ExitCode::SUCCESS;
    }
    vmaf_twin_testkit::provide_models();
    let has_no_images = gst::version() < (1, 24, 0, 0);
    let layout = |name, check: fn()| {
        Trial::test(name, move || {
            check();
            Ok(())
        })
    };
    let mut trials = vec![
        layout("layouts::cuda", layouts::cuda),
        layout("layouts::vulkan", layouts::vulkan).with_ignored_flag(has_no_images),
    ];
    trials.extend(scenes().map(|(name, _, place)| {
        let child = name.clone();
        let test = move || run_child(&child, place);
        match place {
            Place::Cuda => device_trial(name, Backend::Cuda, test),
            Place::Vulkan if has_no_images => Trial::test(name, test).with_ignored_flag(true),
            Place::Vulkan => device_trial(name, Backend::Vulkan, test),
            Place::PretendCuda | Place::NoDevice => Trial::test(name, test),
        }
    }));
    if has_no_images {
        eprintln!("Vulkan frames need GStreamer 1.24; scripts/test runs their tests in Debian 13");
    } else if let Some(reason) = missing_validation() {
        eprintln!("Vulkan calls are not validated: {reason}");
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn run_child(name: &str, place: Place) -> Result<(), Failed> {
    let mut command = Command::new("timeout");
    let limit = env::var("VMAF_TEST_SECONDS").unwrap_or("300".into());
    command
        .args(["-s", "KILL", &limit])
        .arg(env::current_exe()?)
        .env(CHILD, name)
        .env("GST_REGISTRY_DISABLE", "yes")
        .env("RUST_BACKTRACE", "0")
        .env("G_DEBUG", "fatal-criticals");
    let pretend = (place == Place::PretendCuda).then(native::pretend_cuda);
    let is_validated = place == Place::Vulkan && missing_validation().is_none();
    let watch = match &pretend {
        Some(folder) => {
            command.env("LD_LIBRARY_PATH", folder.path());
            Watch::with_cuda_driver(Some(&folder.path().join("libcuda.so.1")))
        }
        None if is_validated => Watch::new().validated(),
        None => Watch::new(),
    };
    let output = watch.apply(&mut command).output()?;
    if !output.status.success() {
        let text = String::from_utf8_lossy(&output.stderr);
        let lines: Vec<_> = text.lines().collect();
        let last = lines[lines.len().saturating_sub(12)..].join("\n");
        return Err(format!("{}\n{last}", output.status).into());
    }
    let findings = is_validated.then(|| watch.take_findings());
    match findings.unwrap_or_default() {
        findings if findings.is_empty() => Ok(()),
        findings => Err(findings.join("\n\n").into()),
    }
}

/// Loads only the plugins that the scenes use, which is much faster than a scan of them all.
fn start_child(place: Place) -> Setup {
    gst::init().unwrap();
    let (memory, plugins): (_, &[_]) = match place {
        Place::Cuda | Place::PretendCuda => (Backend::Cuda, &["nvcodec", "videoparsersbad"]),
        Place::Vulkan => (Backend::Vulkan, &["vulkan"]),
        Place::NoDevice => (Backend::Cpu, &[]),
    };
    let plugins = ["coreelements", "app", "videoconvertscale"]
        .iter()
        .chain(plugins);
    let files = plugins.map(|name| native::plugin_file(name));
    for file in files.chain([native::beside_program("libgstvmaf.so")]) {
        gst::Plugin::load_file(file).unwrap();
    }
    Setup {
        memory,
        computes: matches!(place, Place::Cuda | Place::Vulkan),
        is_card: place == Place::Cuda || (place == Place::Vulkan && !vulkan_is_software()),
    }
}

fn vulkan_is_software() -> bool {
    let mut request = common::request(&["psnr"]);
    request.models.clear();
    request.backend = BackendChoice::Named(Backend::Vulkan);
    let format = Format::new(64, 64, Chroma::Yuv400, 8).unwrap();
    let frame = Frame::packed(format, Layout::Planar, [0; 64 * 64]).unwrap();
    let mut scorer = Scorer::new(&request, format).unwrap();
    scorer.push(frame.clone(), frame).unwrap();
    scorer.receipt().device.contains("llvmpipe")
}
