//! The oracle crate's copy of the built-in models, for machines that never ran the set-up script.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{LazyLock, Once};

use serde_json::Value;
use vmaf_twin::Request;

/// Lets this process and its children find the built-in models. Where the core has them already
/// it does nothing, and needs neither cargo nor the checkout.
///
/// It may change the environment, so every test of a program calls it before anything else.
pub fn provide_models() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        if Request::default().check().is_err() {
            // SAFETY: the other tests wait on `ONCE`, so no C code is reading the environment.
            unsafe { env::set_var("VMAF_MODEL_DIR", &*FOLDER) };
        }
    });
}

/// The file of a classic model, such as `vmaf_v0.6.1`.
pub fn model_file(name: &str) -> PathBuf {
    FOLDER.join(format!("{name}.json"))
}

static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
    let output = Command::new(env!("CARGO"))
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .args(["metadata", "--format-version=1", "--features=oracle"])
        .arg(format!(
            "--filter-platform={}-unknown-linux-gnu",
            env::consts::ARCH
        ))
        .output()
        .expect("cargo runs");
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    let metadata: Value = serde_json::from_slice(&output.stdout).expect("cargo prints JSON");
    let manifest = (metadata["packages"].as_array().into_iter().flatten())
        .find(|package| package["name"] == "vmaf-head-sys")
        .and_then(|package| package["manifest_path"].as_str())
        .expect("the oracle crate is a dependency");
    Path::new(manifest).with_file_name("vendored/vmaf/model")
});
