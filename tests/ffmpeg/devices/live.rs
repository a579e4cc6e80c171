//! What live streams need of a device.

use vmaf_twin_testkit::Fault;

use crate::rig::{Memory, Pixels, RECORD, Rig, Work};
use crate::scene::{Run, graph_arguments};

/// The references start with four frames that have no partner. A pool of a fixed size makes the
/// frames that wait take a copy.
pub fn content_is_paired_where_it_lies(memory: Memory) {
    for (pool, import) in [("", "direct"), ("=extra_hw_frames=12", "device-copy")] {
        let rig = Rig::new(memory, Pixels::NV12);
        let lead = "split[a][b];[a]trim=end_frame=4,vflip[l];[l][b]concat";
        let filter = Work::LIGHT.filter();
        let graph = format!(
            "[0]UP{pool}[d];[1]{lead},UP{pool}[r];[d][r]{filter}:pairing=content,DOWN[out]"
        );
        rig.check(
            &rig.run(&graph, RECORD),
            Work::LIGHT,
            memory.backend,
            import,
        );
    }
}

pub fn scoring_goes_on_when_the_device_is_lost(memory: Memory) {
    let rig = Rig::new(memory, Pixels::YUV420P);
    let options = format!(
        "backend={}:overload=skip:log_fmt=jsonl:log_path=out.jsonl",
        memory.backend
    );
    let run = |more| {
        rig.watch.fail(Fault::Submit(2), "");
        let mut command = rig.scene.command(&graph_arguments(&format!(
            "{}:{options}{more}",
            Work::LIGHT.filter()
        )));
        Run::of(rig.watch.apply(&mut command))
    };
    let (receipt, expected) = (run("").receipt(), rig.expected(Work::LIGHT));
    assert_eq!(
        receipt["feature_backends"][0]["fallback"],
        format!("the {} device was lost", memory.backend)
    );
    let frames = rig.scene.lines("out.jsonl", "frame");
    assert_eq!(
        rig.scene.lines("out.jsonl", "pooled")[0]["frames_skipped"],
        Rig::FRAMES - frames.len()
    );
    assert_eq!(frames.last().unwrap()["frameNum"], Rig::FRAMES - 1);
    for frame in frames {
        let (_, values) = &expected.frames[frame["frameNum"].as_u64().unwrap() as usize];
        assert!(
            values
                .iter()
                .all(|(key, value)| frame["metrics"][key] == *value)
        );
    }
    run(":fallback=0").fails_naming(&["\"event\":\"device-lost\""]);
}
