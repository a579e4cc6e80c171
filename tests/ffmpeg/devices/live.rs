//! What live streams need of a device.

use vmaf_twin_testkit::Fault;

use crate::rig::{Memory, Pixels, Rig, Work};
use crate::scene::{Run, graph_arguments};

fn logging_filter() -> String {
    Work::LIGHT.filter() + ":log_fmt=jsonl:log_path=out.jsonl"
}

/// The numbers of the frames in the log, each of which has the CPU's values.
fn logged_frames(rig: &Rig) -> Vec<usize> {
    let (lines, expected) = (
        rig.scene.lines("out.jsonl", "frame"),
        rig.expected(Work::LIGHT),
    );
    let number = |line: &serde_json::Value| {
        let number = line["frameNum"].as_u64().unwrap() as usize;
        let mut values = expected.frames[number].1.iter();
        assert!(
            values.all(|(key, value)| line["metrics"][key] == *value),
            "{line}"
        );
        number
    };
    lines.iter().map(number).collect()
}

/// The references start with four frames that have no partner. A pool of a fixed size makes the
/// frames that wait take a copy.
pub fn content_is_paired_where_it_lies(memory: Memory) {
    for (pool, import) in [("", "direct"), ("=extra_hw_frames=14", "device-copy")] {
        let rig = Rig::new(memory, Pixels::NV12);
        let lead = "split[a][b];[a]trim=end_frame=4,hflip[l];[l][b]concat";
        let inputs = format!("[0]UP{pool}[d];[1]{lead},UP{pool}[r]");
        let graph = format!("{inputs};[d][r]{}:pairing=content", logging_filter());
        let receipt = rig.run(&graph, "-f null -").receipt();
        assert_eq!(receipt["backend_used"], memory.backend.to_string());
        assert_eq!(receipt["frame_import"], import);
        assert_eq!(logged_frames(&rig), Vec::from_iter(0..Rig::FRAMES));
    }
}

pub fn scoring_goes_on_when_the_device_is_lost(memory: Memory) {
    let (rig, backend) = (Rig::new(memory, Pixels::YUV420P), memory.backend);
    let run = |more| {
        // The first four set up the scorer on Vulkan.
        rig.watch.fail(Fault::Submit(6), "");
        let graph = format!("{}:backend={backend}:overload=skip{more}", logging_filter());
        Run::of(
            rig.watch
                .apply(&mut rig.scene.command(&graph_arguments(&graph))),
        )
    };
    let reason = format!("the {backend} device was lost");
    assert_eq!(run("").receipt()["feature_backends"][0]["fallback"], reason);
    let (scored, pooled) = (logged_frames(&rig), rig.scene.lines("out.jsonl", "pooled"));
    assert_eq!(pooled[0]["frames_skipped"], Rig::FRAMES - scored.len());
    assert_eq!(scored.last(), Some(&(Rig::FRAMES - 1)));
    run(":fallback=0").fails_naming(&["\"event\":\"device-lost\""]);
}
