//! Finds Netflix's tree inside the oracle crate. The build script uses this file too.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

pub fn folder() -> PathBuf {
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
    Path::new(manifest).with_file_name("vendored/vmaf")
}
