//! Frames that `hwupload` has put on a device.

use vmaf_twin::Backend;
use vmaf_twin_testkit::CallKind;

use crate::rig::{Memory, Pixels, RECORD, Rig, Work};
use crate::scene::Run;

pub fn scored(distorted: &str, reference: &str, filter: &str) -> String {
    format!("[0]{distorted}[d];[1]{reference}[r];[d][r]{filter}")
}

/// What FFmpeg's own uploads and downloads come to, for frames that leave by `DOWN`.
fn hosts_copies(rig: &Rig) -> usize {
    let graph = "[0]UP,DOWN[out];[1]UP[other]";
    rig.run(graph, "-map [out] -f null - -map [other] -f null -")
        .succeeds();
    rig.take_copies()
}

fn check_in_place(memory: Memory, pixels: Pixels, work: Work, filter: &str) {
    let rig = Rig::new(memory, pixels);
    let graph = scored("UP", "UP", filter) + ",DOWN,split[out][bytes]";
    let run = rig.run(&graph, &format!("{RECORD} -map [bytes] -f framemd5 -"));
    rig.check(&run, work, memory.backend, "direct");
    assert_eq!(rig.take_copies(), hosts_copies(&rig));

    let input = rig
        .scene
        .ffmpeg(&format!("-i dis.y4m -vf format={} -f framemd5 -", pixels.0));
    assert_eq!(run.stdout, input.succeeds().stdout);
}

pub fn are_read_in_place(memory: Memory, pixels: Pixels) {
    check_in_place(memory, pixels, Work::LIGHT, &Work::LIGHT.filter());
}

pub fn give_the_models_scores_at_8_bits(memory: Memory) {
    check_in_place(memory, Pixels::NV12, Work::MODEL, &Work::MODEL.filter());
}

pub fn give_the_models_scores_at_10_bits(memory: Memory) {
    let under_its_other_name = Work::MODEL.filter().replace("libvmaf", "libvmaf_cuda");
    check_in_place(memory, Pixels::P010, Work::MODEL, &under_its_other_name);
}

/// Why FFmpeg makes no multi-planar images here, if it makes none: they would take fewer allocations.
pub fn missing_multi_planar_images() -> Option<String> {
    let allocations = |memory| {
        let rig = Rig::new(memory, Pixels::NV12);
        rig.run("[0]trim=end_frame=1,UP", "-f null -").succeeds();
        rig.watch.take_trace().count(CallKind::Allocation)
    };
    (allocations(Memory::VULKAN) >= allocations(Memory::VULKAN_PLANES))
        .then(|| "the Vulkan device has no multi-planar images".into())
}

pub fn pass_validation(memory: Memory) {
    for pixels in [Pixels::NV12, Pixels::P010, Pixels::YUV420P] {
        let mut rig = Rig::new(memory, pixels);
        rig.watch = rig.watch.validated();
        for (backend, import) in [(Backend::Vulkan, "direct"), (Backend::Cpu, "host-copy")] {
            let filter = format!("{}:backend={backend},DOWN[out]", Work::LIGHT.filter());
            let run = rig.run(&scored("UP", "UP", &filter), RECORD);
            rig.check(&run, Work::LIGHT, backend, import);
            assert_eq!(rig.watch.take_findings(), [""; 0]);
        }
    }
}

fn check_cropped(memory: Memory, left: u32, top: u32) {
    for pixels in [Pixels::NV12, Pixels::P010, Pixels::YUV420P] {
        let rig = Rig::new(memory, pixels);
        let within = |size: &str, colour: &str| {
            format!("pad={size}:{left}:{top}:{colour},UP,crop=100:76:{left}:{top}")
        };
        let filter = Work::LIGHT.filter() + ",DOWN[out]";
        let run = rig.run(
            &scored(&within("112:80", "red"), &within("128:96", "blue"), &filter),
            RECORD,
        );
        rig.check(&run, Work::LIGHT, memory.backend, "direct");
    }
}

pub fn may_be_cropped(memory: Memory) {
    check_cropped(memory, 0, 0);
}

pub fn may_be_cropped_at_the_top_left(memory: Memory) {
    check_cropped(memory, 6, 2);
}

/// Both pictures of each pair, a copy for each of NV12's planes.
const DOWNLOADS: usize = 2 * 2 * Rig::FRAMES;

pub fn are_downloaded_once_for_the_cpu(memory: Memory) {
    let rig = Rig::new(memory, Pixels::NV12);
    let run = rig.run(
        &scored(
            "UP",
            "UP",
            &(Work::MODEL.filter() + ":backend=cpu,DOWN[out]"),
        ),
        RECORD,
    );
    rig.check(&run, Work::MODEL, Backend::Cpu, "host-copy");
    assert_eq!(rig.take_copies(), hosts_copies(&rig) + DOWNLOADS);
}

pub fn serve_a_twin_and_a_fallback_together(memory: Memory) {
    let rig = Rig::new(memory, Pixels::NV12);
    let work = Work {
        has_model: false,
        features: &["psnr", "ciede"],
    };
    let mut command = rig.command(&scored("UP", "UP", &(work.filter() + ",DOWN[out]")), RECORD);
    let run = Run::of(command.env("VMAF_VULKAN_DISABLE_FEATURES", "shaderFloat64"));
    run.warns_once("needs shaderFloat64");
    rig.check(&run, work, memory.backend, "host-copy");
    assert_eq!(rig.take_copies(), hosts_copies(&rig) + DOWNLOADS);
}

pub fn pair_with_software_frames(memory: Memory) {
    let rig = Rig::new(memory, Pixels::P010);
    let filter = Work::LIGHT.filter();
    // FFmpeg learns what follows a filter such as setpts only in a later round of negotiation.
    for graph in [
        scored("UP,setpts=PTS", "null", &filter) + ",DOWN[out]",
        scored("null", "UP,setpts=PTS", &filter) + "[out]",
    ] {
        rig.check(
            &rig.run(&graph, RECORD),
            Work::LIGHT,
            memory.backend,
            "host-copy",
        );
    }
}

pub fn pair_with_those_of_another_cuda_context(memory: Memory) {
    let rig = Rig::new(memory, Pixels::NV12);
    let graph = scored("UP", "format=nv12,hwupload_cuda", &Work::LIGHT.filter()) + ",DOWN[out]";
    rig.check(
        &rig.run(&graph, RECORD),
        Work::LIGHT,
        Backend::Cuda,
        "host-copy",
    );
}

pub fn may_differ_in_colour_range(memory: Memory) {
    let rig = Rig::new(memory, Pixels::NV12);
    let reference = "format=nv12,setparams=range=pc:colorspace=bt709,hwupload";
    let graph = scored(
        "format=nv12,setparams=range=tv:colorspace=bt709,hwupload",
        reference,
        &Work::LIGHT.filter(),
    );
    let run = rig.run(&(graph + ",DOWN[out]"), RECORD);
    run.warns_once("colour range");
    rig.check(&run, Work::LIGHT, memory.backend, "direct");
}
