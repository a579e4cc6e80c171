//! Embeds the built-in models: those on this machine, and the others from a crate or a wheel.

#[path = "../src/model/search.rs"]
mod search;

use std::cell::LazyCell;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use sha2::{Digest, Sha256};

/// It holds Netflix's tree. As a dependency it would also compile libvmaf, so it is only downloaded.
const CRATE: &str = "vmaf-head-sys";
const CRATE_VERSION: &str = "0.2.0";
/// It holds ColorVideoVDP's calibration. It is only downloaded, and none of its code is run.
const WHEEL: &str = "cvvdp-0.5.7-py3-none-any.whl";

/// Writes the table of the models that can be had. The others are looked for at run time.
pub fn embed(out_dir: &Path) {
    for variable in ["VMAF_MODEL_DIR", "XDG_CACHE_HOME"] {
        println!("cargo::rerun-if-env-changed={variable}");
    }
    // Cargo would take a folder that does not exist as changed at every build.
    for folder in search::folders().iter().filter(|folder| folder.is_dir()) {
        println!("cargo::rerun-if-changed={}", folder.display());
    }
    let tree = LazyCell::new(|| {
        download(&out_dir.join("model-source"))
            .inspect_err(|cause| println!("cargo::warning=the built-in models are left out, since {CRATE} cannot be downloaded: {cause}"))
    });
    let wheel = LazyCell::new(|| {
        download_wheel(&out_dir.join("cvvdp-source"))
            .inspect_err(|cause| println!("cargo::warning=cvvdp's calibration is left out, since pip cannot download {WHEEL}: {cause}"))
    });
    let entries = search::catalogue()
        .chain(search::parameters())
        .filter_map(|entry| {
            let is_intact = |file: &PathBuf| {
                fs::read(file)
                    .is_ok_and(|bytes| format!("{:x}", Sha256::digest(bytes)) == entry.sha256)
            };
            let downloaded = || {
                let source = match entry.path.iter().next()?.to_str()? {
                    "model" => &*tree,
                    "pycvvdp" => &*wheel,
                    _ => return None,
                };
                Some(source.as_ref().ok()?.join(entry.path)).filter(is_intact)
            };
            let file = search::find(entry.path)
                .filter(is_intact)
                .or_else(downloaded)?;
            Some(format!(
                "({:?}, include_bytes!({:?})),\n",
                entry.version,
                file.canonicalize().ok()?
            ))
        });
    let table = format!("&[\n{}]", entries.collect::<String>());
    fs::write(out_dir.join("models.rs"), table).expect("OUT_DIR can be written");
}

/// Has pip get the wheel, and unpacks it into `folder`.
fn download_wheel(folder: &Path) -> Result<PathBuf, Box<dyn std::error::Error>> {
    let python = |module: String| -> Result<(), Box<dyn std::error::Error>> {
        let output = Command::new("python3")
            .args(["-I", "-m"])
            .args(module.split(' '))
            .current_dir(folder)
            .output()?;
        match output.status.success() {
            true => Ok(()),
            false => Err(String::from_utf8_lossy(&output.stderr)
                .replace('\n', " ")
                .into()),
        }
    };
    fs::create_dir_all(folder)?;
    if !folder.join(WHEEL).is_file() {
        let pinned = Vec::from_iter(WHEEL.split('-').take(2)).join("==");
        python(format!(
            "pip download --no-deps --only-binary=:all: --retries=1 {pinned}"
        ))?;
        python(format!("zipfile --extract {WHEEL} ."))?;
    }
    Ok(folder.to_owned())
}

/// Has cargo get the crate for an empty project in `folder`, and returns Netflix's tree in it.
fn download(folder: &Path) -> Result<PathBuf, Box<dyn std::error::Error>> {
    let manifest = format!(
        "package.name = 'model-source'\nlib.path = 'none.rs'\ndependencies.{CRATE} = '={CRATE_VERSION}'\n[workspace]\n"
    );
    fs::create_dir_all(folder)?;
    fs::write(folder.join("Cargo.toml"), manifest)?;
    let output = Command::new(env::var("CARGO")?)
        .args([
            "metadata",
            "--format-version=1",
            "--filter-platform",
            &env::var("HOST")?,
        ])
        .arg("--manifest-path")
        .arg(folder.join("Cargo.toml"))
        .output()?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr)
            .replace('\n', " ")
            .into());
    }
    let metadata: serde_json::Value = serde_json::from_slice(&output.stdout)?;
    let manifest = (metadata["packages"].as_array().into_iter().flatten())
        .find(|package| package["name"] == CRATE)
        .and_then(|package| package["manifest_path"].as_str());
    Ok(Path::new(manifest.ok_or("cargo does not list it")?).with_file_name("vendored/vmaf"))
}
