//! The filter beside a stand-in for FFmpeg's Vulkan decoder, which `scripts/originals` builds.

use std::path::Path;
use std::process::Command;

use vmaf_twin_testkit::{Watch, missing_validation};

use crate::rig::Memory;
use crate::scene::Run;

pub fn may_lock_in_any_order(memory: Memory) {
    let program =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../target/originals/bin/decoder-stand-in");
    assert!(program.exists(), "run scripts/originals first");
    let is_validated = missing_validation().is_none();
    let watch = if is_validated {
        Watch::new().validated()
    } else {
        Watch::new()
    };
    let [on_device, on_cpu] = ["auto", "cpu"].map(|backend| {
        let mut command = Command::new("timeout");
        command.args(["-s", "KILL", "120"]).arg(&program);
        command.args([backend, if memory == Memory::VULKAN { "0" } else { "1" }]);
        Run::of(watch.apply(&mut command))
    });
    assert_eq!(on_device.receipt()["backend_used"], "vulkan");
    assert_eq!(on_device.receipt()["frame_import"], "direct");
    // Newer validation layers say there where they log.
    let [found, expected] = [on_device.succeeds(), on_cpu.succeeds()].map(|run| {
        Vec::from_iter(
            run.stdout
                .lines()
                .filter(|line| !line.starts_with("Validation Layer Info")),
        )
    });
    assert_eq!((found.len(), &found), (150, &expected));
    if is_validated {
        assert_eq!(watch.take_findings(), [""; 0]);
    }
}
