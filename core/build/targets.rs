//! The compiler of each device back end whose kernels are embedded, from the table of back ends.

use std::env;
use std::path::Path;
use std::process::Command;

use crate::table::with_device_backends;

#[derive(Hash)]
pub struct Target {
    pub name: &'static str,
    compiler: &'static str,
    flags: &'static str,
    /// What is added for an entry that needs matrix units, if the back end has those.
    pub matrix_flags: Option<&'static str>,
    prelude: &'static str,
}

macro_rules! define_targets {
    ($($(#[$doc:meta])* $variant:ident, $name:ident $({ $($fields:tt)* })?)*) => {
        pub const TARGETS: &[Target] = &[$($(Target { name: stringify!($name), $($fields)* },)?)*];
    };
}
with_device_backends!(define_targets);

/// Leaves back ends out without a change of Cargo features, which would rebuild every dependent.
const WITHOUT_BACKENDS: &str = "VMAF_WITHOUT_BACKENDS";

/// Tells cargo what the compilers depend on, and the crate which back ends have kernels.
pub fn announce() {
    println!("cargo::rerun-if-env-changed={WITHOUT_BACKENDS}");
    for target in TARGETS {
        println!("cargo::rerun-if-changed={}", target.prelude_path());
        println!("cargo::rerun-if-env-changed={}", target.compiler_variable());
    }
    let built = TARGETS.iter().filter(|target| target.is_built());
    let names = Vec::from_iter(built.map(|target| target.name)).join(",");
    println!("cargo::rustc-env=VMAF_BUILT_BACKENDS={names}");
}

impl Target {
    pub fn is_built(&self) -> bool {
        env::var_os(format!("CARGO_FEATURE_{}", self.name.to_uppercase())).is_some()
            && !env::var(WITHOUT_BACKENDS).is_ok_and(|names| names.contains(self.name))
    }

    pub fn prelude_path(&self) -> String {
        format!("src/backend/{}/{}", self.name, self.prelude)
    }

    /// The environment variable that can name another compiler.
    fn compiler_variable(&self) -> String {
        self.compiler.to_uppercase()
    }

    pub fn program(&self) -> std::ffi::OsString {
        env::var_os(self.compiler_variable()).unwrap_or(self.compiler.into())
    }

    /// Compiles the prelude, which includes the kernel.
    pub fn compile(&self, flags: &[String], output: &Path) {
        let mut command = Command::new(self.program());
        command.args(self.flags.split_whitespace()).args(flags);
        command.args([&self.prelude_path(), "-o"]).arg(output);
        let status = command.status().unwrap_or_else(|cause| {
            let (compiler, variable) = (self.compiler, self.compiler_variable());
            panic!("cannot run {compiler}, which compiles the GPU kernels ({cause}): install it, or set {variable}")
        });
        assert!(status.success(), "{command:?} failed");
    }
}
