//! Runs the real `vmaf` program in a folder of its own.

// Each test program uses a part of this.
#![allow(dead_code)]

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;
use vmaf_twin::{Chroma, Format};
use vmaf_twin_testkit::{Clip, Content, Scores, provide_models};

pub const PAIR: &str = "-r ref.y4m -d dis.y4m";

pub fn clip(width: u32, height: u32, chroma: Chroma, depth: u32) -> Clip {
    Clip::new(
        Format::new(width, height, chroma, depth).unwrap(),
        Content::Natural,
        5,
    )
}

/// A folder that holds a clip as `ref.y4m` and `dis.y4m`.
pub struct Folder {
    directory: TempDir,
    pub clip: Clip,
}

pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    /// Five frames of 64x48, 4:2:0, 8-bit.
    pub fn new() -> Self {
        Self::with(clip(64, 48, Chroma::Yuv420, 8))
    }

    pub fn with(clip: Clip) -> Self {
        provide_models();
        let directory = TempDir::new().unwrap();
        clip.write_y4m(directory.path());
        Self { directory, clip }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.bytes(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.text(name)).unwrap()
    }

    pub fn json_lines(&self, name: &str) -> Vec<Value> {
        let parse = |line| serde_json::from_str(line).unwrap();
        self.text(name).lines().map(parse).collect()
    }

    /// Runs a shell command, in which `vmaf` is the program under test.
    pub fn shell(&self, script: &str) -> Outcome {
        self.run(Command::new("bash"), script)
    }

    /// The same, with a shell whose environment has been set.
    pub fn run(&self, mut bash: Command, script: &str) -> Outcome {
        let output = bash
            .args([
                "-c",
                &format!("vmaf() {{ timeout 120 \"$VMAF\" \"$@\"; }}; {script}"),
            ])
            .env("VMAF", env!("CARGO_BIN_EXE_vmaf"))
            .current_dir(&self.directory)
            .stdin(Stdio::null())
            .output()
            .unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        let (stdout, stderr) = (text(&output.stdout), text(&output.stderr));
        assert!(!stderr.contains("panicked"), "{script}: {stderr}");
        Outcome {
            code: output.status.code(),
            stdout,
            stderr,
        }
    }

    pub fn vmaf(&self, arguments: &str) -> Outcome {
        self.shell(&format!("vmaf {arguments}"))
    }

    /// The unrounded JSON report of a run that must succeed.
    #[track_caller]
    pub fn report(&self, arguments: &str) -> Value {
        self.vmaf(&format!(
            "{arguments} --json --precision max -o report.json"
        ))
        .succeeds();
        self.json("report.json")
    }
}

impl Outcome {
    #[track_caller]
    pub fn succeeds(self) -> Self {
        self.exits(0, &[])
    }

    /// Checks the exit code, and that the standard error has each phrase.
    #[track_caller]
    pub fn exits(self, code: i32, phrases: &[&str]) -> Self {
        assert_eq!(self.code, Some(code), "{}", self.stderr);
        for phrase in phrases {
            assert!(
                self.stderr.contains(phrase),
                "no '{phrase}' in: {}",
                self.stderr
            );
        }
        self
    }
}

/// One key's value in each frame of a JSON report.
pub fn series(report: &Value, key: &str) -> Vec<f64> {
    let frames = report["frames"].as_array().unwrap();
    frames
        .iter()
        .map(|frame| frame["metrics"][key].as_f64().unwrap())
        .collect()
}

/// Holds every value of every frame of a JSON report against the oracle's.
#[track_caller]
pub fn assert_near(report: &Value, expected: &Scores, bound: impl Fn(&str) -> f64) {
    let frames = report["frames"].as_array().unwrap();
    assert_eq!(frames.len(), expected.frames.len());
    for (frame, (index, values)) in frames.iter().zip(&expected.frames) {
        assert_eq!(frame["frameNum"], *index);
        assert_eq!(
            frame["metrics"].as_object().unwrap().len(),
            values.len(),
            "{frame}"
        );
        for (key, value) in values {
            let ours = frame["metrics"][key].as_f64().expect(key);
            assert!(
                (ours - value).abs() <= bound(key),
                "frame {index}, {key}: {ours}, not {value}"
            );
        }
    }
}
