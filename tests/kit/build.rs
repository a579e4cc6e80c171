//! Builds the spies as shared libraries, which the test kit carries inside it, and the
//! extractors that the oracle crate lacks.

#[path = "src/vendored.rs"]
mod vendored;

use std::env;
use std::path::{Path, PathBuf};

fn main() {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    build_spies(&out);
    if env::var_os("CARGO_FEATURE_ORACLE").is_some() {
        // Cargo puts this folder on the tests' library path, where no spy may stand in for a driver.
        build_extractors(&out.join("rebuilt"));
    }
}

fn build_extractors(out: &Path) {
    println!("cargo::rerun-if-changed=rebuilt");
    let libvmaf = vendored::folder().join("libvmaf");
    for (entry, name, source) in [
        ("ssim", "ssim", "integer_ssim.c"),
        ("wide_ssim", "ssim", "integer_ssim.c"),
        ("wide_psnr_hvs", "psnr_hvs", "third_party/xiph/psnr_hvs.c"),
    ] {
        let extractor = format!("{entry}_extractor");
        cc::Build::new()
            .file("rebuilt/extractor.c")
            .includes(["include", "src", "src/feature"].map(|folder| libvmaf.join(folder)))
            .define("ENTRY", entry)
            .define("SOURCE", &*format!("\"{source}\""))
            .define("WIDE", if entry == name { "0" } else { "1" })
            .define("EXTRACTOR", &*extractor)
            .define(&format!("vmaf_fex_{name}"), &*extractor)
            // The wide functions no longer fit the table of callbacks, which nothing calls through.
            .flag("-Wno-incompatible-pointer-types")
            .flag("-w")
            .opt_level(2)
            .out_dir(out)
            .compile(entry);
    }
}

fn build_spies(out: &Path) {
    println!("cargo::rerun-if-changed=spies");
    let build = |name: &str, inputs: &[&str]| {
        let mut compiler = cc::Build::new().debug(false).get_compiler().to_command();
        compiler
            .args([
                "-shared",
                "-fvisibility=hidden",
                "-Werror",
                "-Wl,-z,nodelete",
            ])
            .args([
                format!("-Wl,-soname,{name}"),
                format!("-L{}", out.display()),
            ])
            .args(inputs)
            .args(["-ldl", "-pthread", "-o"])
            .arg(out.join(name));
        let status = compiler.status().expect("the C compiler starts");
        assert!(status.success(), "cannot build {name}");
    };
    build("libVkLayer_spy.so", &["spies/vulkan.c"]);
    // Empty: it only gives the next one a name to depend on.
    build("libcuda-real.so", &["-xc", "/dev/null"]);
    let spy = ["spies/cuda.c", "-Wl,--no-as-needed", "-lcuda-real"];
    build("libcuda.so.1", &spy);
}
