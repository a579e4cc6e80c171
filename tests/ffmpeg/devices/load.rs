//! Many runs, many instances and many restarts.

use std::{fs, thread};

use vmaf_twin_testkit::{Call, CallKind};

use crate::frames::scored;
use crate::rig::{Memory, Pixels, RECORD, Rig, Work};
use crate::scene::Run;

pub fn the_same_scores_in_20_runs(memory: Memory) {
    let five_runs = || {
        let rig = Rig::new(memory, Pixels::NV12);
        let graph = scored("UP", "UP", &Work::LIGHT.filter()) + ",DOWN[out]";
        for _ in 0..5 {
            rig.check(
                &rig.run(&graph, RECORD),
                Work::LIGHT,
                memory.backend,
                "direct",
            );
        }
    };
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(five_runs);
        }
    });
}

/// Four graphs, each on a thread of its own, share the device and its queue.
pub fn four_instances_and_small_pools(memory: Memory) {
    let rig = Rig::new(memory, Pixels::NV12);
    let graph = |instance, upload| {
        scored(upload, upload, &Work::LIGHT.filter()) + &format!(",DOWN[out{instance}]")
    };
    let outputs = (0..4).map(|instance| RECORD.replace("out", &format!("out{instance}")));
    let small = "UP=extra_hw_frames=0";
    let graphs = [
        graph(0, small),
        graph(1, small),
        graph(2, "UP"),
        graph(3, "UP"),
    ];
    let run = rig.run(
        &graphs.join(" -filter_complex "),
        &outputs.collect::<Vec<_>>().join(" "),
    );
    for instance in 0..4 {
        fs::rename(
            rig.scene.path(&format!("out{instance}.h264")),
            rig.scene.path("out.h264"),
        )
        .unwrap();
        rig.check(&run, Work::LIGHT, memory.backend, "direct");
    }
}

/// ffmpeg builds its graph again whenever the size changes, which here is at every frame.
pub fn memory_is_flat_over_500_starts(memory: Memory) {
    let Rig { scene, watch, .. } = Rig::new(memory, Pixels::NV12);
    let one = "-frames:v 1 -c:v libx264";
    scene
        .ffmpeg(&format!("-i dis.y4m {one} a.h264 {one} -s 64x48 b.h264"))
        .succeeds();
    let two = ["a.h264", "b.h264"].map(|name| fs::read(scene.path(name)).unwrap());
    fs::write(scene.path("all.h264"), two.concat().repeat(250)).unwrap();

    // The download keeps a frame from outliving its graph in the output's queue.
    let graph =
        "hwupload,split,libvmaf=model=:feature=name=psnr:n_threads=1,hwdownload,format=yuv420p";
    let arguments = format!(
        "{} -i all.h264 -lavfi {graph} -noautoscale -f null -",
        memory.options
    );
    let run = Run::of(watch.apply(&mut scene.command(&arguments)));
    assert_eq!(
        run.succeeds()
            .log
            .matches(r#""frame_import":"direct""#)
            .count(),
        500
    );

    let peak = |calls: &[Call]| {
        let live = calls.iter().scan(0, |live, call| {
            *live += i32::from(call.kind == CallKind::Allocation)
                - i32::from(call.kind == CallKind::Free);
            Some(*live)
        });
        live.max()
    };
    let trace = watch.take_trace();
    assert_eq!(trace.live_allocations(), 0);
    assert_eq!(
        peak(&trace.calls),
        peak(&trace.calls[..trace.calls.len() / 5])
    );
}
