//! The command on real devices. Those that the machine lacks are skipped by name.

mod common;

use std::process::ExitCode;

use serde_json::{Value, json};
use vmaf_twin::Backend;
use vmaf_twin_testkit::libtest_mimic::{self, Arguments};
use vmaf_twin_testkit::{device_trial, provide_models};

use common::{Folder, PAIR};

fn main() -> ExitCode {
    provide_models();
    let trial = |name, backend, test: fn(Backend)| {
        device_trial(format!("{name}::{backend}"), backend, move || {
            test(backend);
            Ok(())
        })
    };
    let mut trials = vec![trial(
        "missing_feature_falls_back",
        Backend::Vulkan,
        missing_feature,
    )];
    for backend in [Backend::Vulkan, Backend::Cuda] {
        trials.push(trial(
            "scores_as_the_cpu_does",
            backend,
            scores_as_the_cpu_does,
        ));
        trials.push(trial(
            "a_twins_name_starts_its_back_end",
            backend,
            twin_by_name,
        ));
        trials.push(trial("gpumask_falls_back", backend, gpumask));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn scores_as_the_cpu_does(backend: Backend) {
    let folder = Folder::new();
    let report = folder.report(&format!(
        "{PAIR} --feature psnr --backend {backend} --no_fallback"
    ));
    assert_eq!(
        report["frames"],
        folder.report(&format!("{PAIR} --feature psnr"))["frames"]
    );
    assert_eq!(report["backend_used"], backend.to_string());
    assert_eq!(report["frame_import"], "host-copy");
    let twins = ["adm", "motion", "vif", "psnr"].map(|name| twin(name, backend));
    assert_eq!(report["feature_backends"], json!(twins));
}

fn twin_by_name(backend: Backend) {
    let report = Folder::new().report(&format!("{PAIR} -n --feature psnr_{backend}"));
    assert_eq!(report["feature_backends"], json!([twin("psnr", backend)]));
}

fn twin(extractor: &str, backend: Backend) -> Value {
    json!({"extractor": format!("{extractor}_{backend}"), "backend": backend.to_string()})
}

fn gpumask(backend: Backend) {
    let reason = format!("{backend} feature extraction is disabled (non-zero --gpumask)");
    falls_back(&format!("vmaf --backend {backend} --gpumask 1"), &reason);
}

fn missing_feature(_: Backend) {
    let command = "VMAF_VULKAN_DISABLE_FEATURES=shaderFloat64 vmaf --backend vulkan";
    falls_back(
        command,
        "ciede_vulkan needs shaderFloat64, which this device lacks",
    );
}

/// ciede goes to the CPU with exactly one line, or the run fails under `--no_fallback`.
fn falls_back(command: &str, reason: &str) {
    let folder = Folder::new();
    let command = format!("{command} {PAIR} -q -n --feature ciede --json -o out.json");
    let warning = format!("vmaf: warning: --feature ciede: {reason}; computing it on the CPU\n");
    assert_eq!(folder.shell(&command).succeeds().stderr, warning);
    let report = folder.json("out.json");
    assert_eq!(report["backend_used"], "cpu");
    let entry = json!({"extractor": "ciede", "backend": "cpu", "fallback": reason});
    assert_eq!(report["feature_backends"], json!([entry]));

    folder
        .shell(&format!("{command} --no_fallback"))
        .exits(100, &[reason]);
    assert!(
        folder.json("out.json")["error"]
            .as_str()
            .unwrap()
            .contains(reason)
    );
}
