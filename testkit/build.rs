//! Builds the spies as shared libraries, which the test kit carries inside it.

use std::env;
use std::path::PathBuf;

fn main() {
    println!("cargo::rerun-if-changed=spies");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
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
