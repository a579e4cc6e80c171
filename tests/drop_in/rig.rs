//! The two libraries, C programs built against them, and runs on either.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::scene::{Run, Scene};

/// A folder with `bin/ffmpeg`, `lib/libvmaf.so.3` and `include/libvmaf`.
#[derive(Clone, Copy, PartialEq)]
pub enum Tree {
    Ours,
    Original,
}

impl Tree {
    pub fn path(self, name: &str) -> PathBuf {
        let (folder, script) = match self {
            Self::Ours => ("stage", "setup"),
            Self::Original => ("originals", "originals"),
        };
        let target = Path::new(env!("CARGO_MANIFEST_DIR")).join("../target");
        let path = target.join(folder).join(name);
        assert!(path.exists(), "no {}: run scripts/{script}", path.display());
        path
    }
}

pub fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("drop_in/c")
        .join(name)
}

impl Scene {
    /// A program in the scene's folder that gets this `libvmaf.so.3`. A run that hangs is killed.
    pub fn on(&self, library: Tree, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new("timeout");
        command.args(["-s", "KILL", "900"]).arg(program);
        command.current_dir(self.path("")).env("LC_ALL", "C");
        command
            .env("LD_LIBRARY_PATH", library.path("lib"))
            .env_remove("VMAF_BACKEND");
        command
    }

    /// The compiler, set to make `program` from a file of `c/` with these headers.
    pub fn compiler(&self, headers: Tree, file: &str) -> Command {
        let mut command = self.on(headers, if file.ends_with(".cc") { "c++" } else { "cc" });
        command.args(["-g", "-Wall", "-Wextra", "-Werror", "-I.", "-o", "program"]);
        command
            .arg("-I")
            .arg(headers.path("include"))
            .arg("-I")
            .arg(headers.path("include/libvmaf"));
        command.arg(source(file));
        command
    }

    /// Makes `program`, which runs on either library: the CUDA functions are bound at their first call.
    pub fn build(self, headers: Tree, file: &str) -> Self {
        let mut compiler = self.compiler(headers, file);
        compiler
            .arg("-L")
            .arg(Tree::Ours.path("lib"))
            .args(["-lvmaf", "-ldl", "-Wl,-z,lazy"]);
        Run::of(&mut compiler).succeeds();
        self
    }

    /// `program` on our library. The arguments are split at spaces.
    pub fn program(&self, arguments: &str) -> Command {
        let mut command = self.on(Tree::Ours, "./program");
        command.args(arguments.split_whitespace());
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        Run::of(&mut self.program(arguments))
    }

    /// As [`Self::program`], failing on any bad access or lost memory.
    pub fn under_valgrind(&self, arguments: &str) -> Command {
        let mut command = self.on(Tree::Ours, "valgrind");
        command.args(["--quiet", "--error-exitcode=99", "--leak-check=full"]);
        command.args([
            "--errors-for-leak-kinds=definite",
            "--show-leak-kinds=definite",
        ]);
        command.arg("./program").args(arguments.split_whitespace());
        command
    }

    /// The unpatched ffmpeg on this library. The arguments are split at spaces.
    pub fn stock_ffmpeg(&self, library: Tree, arguments: &str) -> Command {
        let mut command = self.on(library, Tree::Original.path("bin/ffmpeg"));
        command
            .args(["-nostdin", "-hide_banner", "-nostats"])
            .args(arguments.split_whitespace());
        command
    }
}

impl Run {
    /// What a successful run printed last.
    #[track_caller]
    pub fn last_line(&self) -> &str {
        self.succeeds().stdout.lines().last().unwrap()
    }

    /// Checks that a C program stopped at this call and code, and that the library gave this cause.
    #[track_caller]
    pub fn stops_at(&self, call: &str, code: i32, cause: &str) {
        let has_line = |start, parts: [&str; 2]| {
            let mut lines = self.log.lines().filter(|line| line.starts_with(start));
            lines.any(|line| parts.iter().all(|part| line.contains(part)))
        };
        assert!(
            has_line("line ", [call, &format!("gave {code},")]),
            "{}",
            self.log
        );
        assert!(has_line("libvmaf ERROR ", [cause, ""]), "{}", self.log);
    }
}

pub const EINVAL: i32 = -22;

/// The v1 models have float features, so they are not libvmaf's to the bit.
pub const V1_BOUND: f64 = 0.002;

/// The names in a JSON report's receipt.
pub fn extractors(report: &Value) -> Vec<&str> {
    let lines = report["feature_backends"].as_array().unwrap().iter();
    lines
        .map(|line| line["extractor"].as_str().unwrap())
        .collect()
}

/// The twins that vmaf_v0.6.1 needs.
pub fn model_twins(backend: vmaf_twin::Backend) -> Vec<String> {
    ["adm", "motion", "vif"]
        .map(|name| format!("{name}_{backend}"))
        .into()
}
