//! What cannot be scored on a device is an error that names its cause: no score, abort or hang.

use vmaf_twin_testkit::{CallKind, Fault};

use crate::rig::{Memory, Pixels, Rig, Work};
use crate::scene::Run;

/// FFmpeg's own calls all come before the filter's first, since it uploads one frame and repeats it.
const ONE_UPLOAD: &str = "[0]trim=end_frame=1,UP,loop=60:1";

fn run_with(rig: &Rig, fault: Option<Fault>) -> Run {
    if let Some(fault) = fault {
        rig.watch.fail(fault, "");
    }
    rig.run(
        &format!("{ONE_UPLOAD},split,{}", Work::LIGHT.filter()),
        "-f null -",
    )
}

pub fn a_lost_device(memory: Memory) {
    let rig = Rig::new(memory, Pixels::NV12);
    for fault in [Fault::Submit(40), Fault::Wait(40)] {
        let device = if memory == Memory::CUDA {
            "CUDA on"
        } else {
            "ERROR_DEVICE_LOST"
        };
        run_with(&rig, Some(fault)).fails_naming(&[device]);
    }
}

pub fn each_allocation(memory: Memory) {
    let rig = Rig::new(memory, Pixels::NV12);
    let allocations = || rig.watch.take_trace().count(CallKind::Allocation) as u32;
    rig.run(ONE_UPLOAD, "-f null -").succeeds();
    let hosts = allocations();
    run_with(&rig, None).succeeds();
    let all = allocations();
    assert!(all > hosts);
    for nth in hosts + 1..=all {
        run_with(&rig, Some(Fault::Allocation(nth))).fails_naming(&["memory"]);
        assert_eq!(rig.watch.take_trace().live_allocations(), 0);
    }
}

pub fn unlike_inputs(memory: Memory) {
    let rig = Rig::new(memory, Pixels::NV12);
    for (reference, cause) in [
        ("format=p010le,hwupload", "100x76 p010le"),
        ("UP,crop=96:72:0:0", "96x72 nv12"),
        ("format=yuv444p", "100x76 yuv444p"),
        ("format=rgb0,hwupload", "cannot score 100x76 rgb0"),
    ] {
        let graph = format!("[0]UP[d];[1]{reference}[r];[d][r]libvmaf");
        rig.run(&graph, "-f null -").fails_naming(&[cause]);
    }
}

pub fn a_crop_at_the_top_left(memory: Memory) {
    let rig = Rig::new(memory, Pixels::NV12);
    let graph = format!("[0]UP,crop=96:72:4:2,split,{}", Work::LIGHT.filter());
    rig.run(&graph, "-f null -")
        .fails_naming(&["cropped at 4,2"]);
}
