//! The filter on each device back end, with frames from system memory.

pub mod scene;

use std::process::ExitCode;

use vmaf_twin::Backend;
use vmaf_twin_testkit::libtest_mimic::{self, Arguments};
use vmaf_twin_testkit::{device_trial, provide_models};

use scene::{PRINT, Run, Scene, graph_arguments};

fn gives_the_cpus_scores(backend: Backend) {
    let scene = Scene::new(12);
    let run = scene.graph(&format!("libvmaf=backend={backend},{PRINT}"));
    run.gives(&scene.expected());
    assert_eq!(run.receipt()["backend_used"], backend.to_string());
    assert_eq!(run.frames()[0]["lavfi.vmaf.frame_import"], "host-copy");
}

fn a_fallback_is_a_warning_or_an_error() {
    let scene = Scene::new(2);
    let run = |fallback| {
        let graph = format!("libvmaf=backend=vulkan:feature=name=ciede:fallback={fallback}");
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

fn main() -> ExitCode {
    provide_models();
    let trial = |name, backend: Backend, test: fn(Backend)| {
        device_trial(format!("{backend}::{name}"), backend, move || {
            test(backend);
            Ok(())
        })
    };
    let trials = vec![
        trial(
            "gives_the_cpus_scores",
            Backend::Cuda,
            gives_the_cpus_scores,
        ),
        trial(
            "gives_the_cpus_scores",
            Backend::Vulkan,
            gives_the_cpus_scores,
        ),
        trial(
            "a_fallback_is_a_warning_or_an_error",
            Backend::Vulkan,
            |_| a_fallback_is_a_warning_or_an_error(),
        ),
    ];
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
