//! Describes the SYCL library, which `scripts/setup --sycl` builds by itself.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use crate::kernels::{KernelFile, children, watch};

const FOLDER: &str = "src/backend/sycl";

/// Writes the flags of each build, a line for each, and the version of the library that goes with this crate.
pub fn describe_library(kernels: &[KernelFile], out_dir: &Path) {
    let mut hasher = DefaultHasher::new();
    let is_cpp = |path: &Path| path.extension().is_some_and(|ending| ending != "rs");
    for file in children(FOLDER).filter(|path| is_cpp(path)) {
        watch(&file);
        fs::read(file).ok().hash(&mut hasher);
    }
    let mut lines = String::new();
    for kernel in kernels {
        kernel.source_digest.hash(&mut hasher);
        for build in kernel.builds().filter(|build| !build.needs_matrices()) {
            lines += &(build.flags.join("\t") + "\n");
        }
    }
    let version = format!("{:016x}", hasher.finish());
    println!("cargo::rustc-env=VMAF_SYCL_VERSION={version}");
    fs::write(out_dir.join("sycl-builds.tsv"), lines).expect("OUT_DIR can be written");
    fs::write(out_dir.join("sycl-version"), version).expect("OUT_DIR can be written");
}
