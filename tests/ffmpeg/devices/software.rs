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

pub fn the_environment_sets_the_default(backend: Backend) {
    let scene = Scene::new(2);
    let run = |variable: &str, option: &str| {
        let mut command = scene.command(&crate::scene::graph_arguments(&format!(
            "libvmaf=model=:feature=name=psnr{option}"
        )));
        crate::scene::Run::of(command.env("VMAF_BACKEND", variable))
    };
    assert_eq!(
        run(backend.name(), "").receipt()["backend_used"],
        backend.name()
    );
    assert_eq!(
        run(backend.name(), ":backend=auto").receipt()["backend_used"],
        "cpu"
    );
    run("abacus", "").fails_naming(&["VMAF_BACKEND", "abacus"]);
    for (property, used) in [("", backend.name()), ("backend=auto", "cpu")] {
        let pipeline = format!(
            "filesrc location=ref.y4m ! y4mdec ! vmaf name=v models=none psnr=true results-filename=out.json {property} \
             ! fakesink filesrc location=dis.y4m ! y4mdec ! v.dist_sink"
        );
        scene
            .shell(&format!("VMAF_BACKEND={backend} gst-launch-1.0 {pipeline}"))
            .succeeds();
        assert_eq!(scene.json("out.json")["backend_used"], used);
    }
}
