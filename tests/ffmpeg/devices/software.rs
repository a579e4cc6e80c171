//! A device back end, with frames from system memory.

use vmaf_twin::Backend;

use crate::scene::{PRINT, Run, Scene, graph_arguments};

pub fn gives_the_cpus_scores(backend: Backend) {
    let scene = Scene::new(12);
    let run = scene.graph(&format!("libvmaf=backend={backend},{PRINT}"));
    run.gives(&scene.expected());
    assert_eq!(run.receipt()["backend_used"], backend.to_string());
    assert_eq!(run.frames()[0]["lavfi.vmaf.frame_import"], "host-copy");
}

pub fn a_fallback_is_a_warning_or_an_error(backend: Backend) {
    let scene = Scene::new(2);
    let run = |fallback| {
        let graph =
            format!("libvmaf=backend={backend}:model=:feature=name=ciede:fallback={fallback}");
        Run::of(
            scene
                .command(&graph_arguments(&graph))
                .env("VMAF_VULKAN_DISABLE_FEATURES", "shaderFloat64"),
        )
    };
    let reason = "ciede_vulkan needs shaderFloat64, which this device lacks";
    let allowed = run(true);
    allowed.warns_once(reason);
    assert!(
        allowed.receipt()["feature_backends"]
            .to_string()
            .contains(reason)
    );
    run(false).fails_naming(&[reason]);
}
