//! A folder with a pair of clips, and runs of the staged ffmpeg in it.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde_json::Value;
use tempfile::TempDir;
use vmaf_twin::{Chroma, Format, Request};
use vmaf_twin_testkit::{Clip, Content, Scores, provide_models, score};

/// What `metadata=print` shows for one frame.
pub type Metadata = BTreeMap<String, String>;

pub fn format(width: u32, height: u32, chroma: Chroma, depth: u32) -> Format {
    Format::new(width, height, chroma, depth).unwrap()
}

pub fn six_decimals(value: f64) -> String {
    format!("{value:.6}")
}

fn staged(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../target/stage")
        .join(path)
}

/// Holds `ref.y4m` and `dis.y4m`, at 30 frames a second.
pub struct Scene {
    pub clip: Clip,
    folder: TempDir,
}

impl Scene {
    pub fn new(frames: usize) -> Self {
        Self::of(format(96, 72, Chroma::Yuv420, 8), frames)
    }

    pub fn of(format: Format, frames: usize) -> Self {
        provide_models();
        let scene = Self {
            clip: Clip::new(format, Content::Natural, frames),
            folder: TempDir::new().unwrap(),
        };
        scene.clip.write_y4m(scene.folder.path());
        scene
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// The lines of this type in a file of JSON Lines.
    pub fn lines(&self, name: &str, kind: &str) -> Vec<Value> {
        let text = self.read(name);
        let lines = text
            .lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap());
        lines.filter(|line| line["type"] == kind).collect()
    }

    /// The JSON of each frame's side data, from a stream that libx264 wrote with `-udu_sei 1`.
    pub fn side_data(&self, name: &str) -> Vec<Value> {
        let stream = fs::read(self.path(name)).unwrap();
        let uuid = 0x93d12141_4b7b_4d75_83dc_d43c42d3c1bb_u128.to_be_bytes();
        let payloads = (0..stream.len()).filter_map(|start| stream[start..].strip_prefix(&uuid));
        let first_value = |bytes| {
            serde_json::Deserializer::from_slice(bytes)
                .into_iter()
                .next()
        };
        payloads
            .map(|bytes| first_value(bytes).unwrap().unwrap())
            .collect()
    }

    /// Joins `first.h264`, the distorted clip, and `second.h264`, the same at another size.
    pub fn write_stream_that_changes_size(&self, name: &str) {
        self.ffmpeg(
            "-i dis.y4m -c:v libx264 -qp 0 first.h264 -s 64x48 -c:v libx264 -qp 0 second.h264",
        )
        .succeeds();
        let parts = ["first.h264", "second.h264"].map(|name| fs::read(self.path(name)).unwrap());
        fs::write(self.path(name), parts.concat()).unwrap();
    }

    /// The core's scores for the first `frames` pairs.
    pub fn expected_for(&self, request: &Request, frames: usize) -> Scores {
        let pairs = self
            .clip
            .pairs()
            .take(frames)
            .map(|(reference, distorted)| (reference.frame(), distorted.frame()));
        score(request, self.clip.format, pairs).unwrap().0
    }

    pub fn expected(&self) -> Scores {
        self.expected_for(&Request::default(), self.clip.frames)
    }

    /// A run that hangs is killed.
    fn limited(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new("timeout");
        command
            .args(["-s", "KILL", "120"])
            .arg(program)
            .current_dir(self.folder.path());
        command
    }

    /// The arguments are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let ffmpeg = env::var_os("VMAF_TEST_FFMPEG").map_or(staged("bin/ffmpeg"), PathBuf::from);
        assert!(ffmpeg.exists(), "run scripts/setup first");
        let mut command = self.limited(ffmpeg);
        command
            .args(["-nostdin", "-hide_banner", "-nostats", "-y"])
            .args(arguments.split_whitespace());
        command
    }

    /// With the staged plugin.
    pub fn gst_launch(&self, pipeline: &str) -> Run {
        let mut command = self.with_staged("gst-launch-1.0");
        Run::of(command.arg("-q").args(pipeline.split_whitespace()))
    }

    /// Runs a script that finds the staged programs by their names.
    pub fn shell(&self, script: &str) -> Run {
        Run::of(self.with_staged("bash").args(["-c", script]))
    }

    fn with_staged(&self, program: &str) -> Command {
        let mut command = self.limited(program);
        let path = format!("{}:{}", staged("bin").display(), env::var("PATH").unwrap());
        command
            .env("PATH", path)
            .env("GST_PLUGIN_PATH", staged("lib/gstreamer-1.0"));
        command
    }

    pub fn ffmpeg(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments))
    }

    /// Runs a graph on the pair, the distorted clip first.
    pub fn graph(&self, graph: &str) -> Run {
        self.ffmpeg(&graph_arguments(graph))
    }
}

pub fn graph_arguments(graph: &str) -> String {
    format!("-i dis.y4m -i ref.y4m -lavfi {graph} -fps_mode passthrough -f null -")
}

/// What `timeout` exits with when it has killed the program.
const KILLED: i32 = 137;

pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub log: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            log: text(&output.stderr),
        }
    }

    #[track_caller]
    pub fn succeeds(&self) -> &Self {
        assert_eq!(self.code, Some(0), "{}", self.log);
        self
    }

    pub fn has_failed(&self) -> bool {
        self.code.is_some_and(|code| code != 0 && code != KILLED)
    }

    /// An orderly failure, with no score, whose log has each of `causes`.
    #[track_caller]
    pub fn fails_naming(&self, causes: &[&str]) {
        assert!(self.has_failed(), "exit {:?}\n{}", self.code, self.log);
        assert!(
            !self.log.contains("VMAF score") && !self.log.contains("panicked"),
            "{}",
            self.log
        );
        let said = self.filter_lines().join("\n");
        assert!(
            causes.iter().all(|cause| said.contains(cause)),
            "{causes:?} not all in\n{}",
            self.log
        );
    }

    /// What the filter logged, without FFmpeg's prefix.
    fn filter_lines(&self) -> Vec<&str> {
        let lines = self
            .log
            .lines()
            .filter(|line| line.starts_with("[Parsed_libvmaf"));
        lines
            .filter_map(|line| Some(line.split_once("] ")?.1))
            .collect()
    }

    #[track_caller]
    pub fn warnings(&self) -> Vec<&str> {
        let is_pooled_value = |line: &str| {
            line.split_once(": ")
                .is_some_and(|(key, value)| !key.contains(' ') && value.parse::<f64>().is_ok())
        };
        self.succeeds()
            .filter_lines()
            .into_iter()
            .filter(|line| !line.starts_with("VMAF ") && !is_pooled_value(line))
            .collect()
    }

    #[track_caller]
    pub fn warns_once(&self, part: &str) {
        assert!(
            matches!(self.warnings()[..], [warning] if warning.contains(part)),
            "{}",
            self.log
        );
    }

    /// All that follows `VMAF score: ` on each such line.
    #[track_caller]
    pub fn scores(&self) -> Vec<&str> {
        self.succeeds()
            .filter_lines()
            .into_iter()
            .filter_map(|line| line.strip_prefix("VMAF score: "))
            .collect()
    }

    #[track_caller]
    pub fn receipt(&self) -> Value {
        let lines = self.succeeds().filter_lines();
        serde_json::from_str(
            lines
                .iter()
                .find_map(|line| line.strip_prefix("VMAF receipt: "))
                .unwrap(),
        )
        .unwrap()
    }

    /// Each frame's metadata and its `pts_time`, for a graph that ends in [`PRINT`].
    #[track_caller]
    pub fn frames(&self) -> Vec<Metadata> {
        let mut frames: Vec<Metadata> = Vec::new();
        for line in self.succeeds().stdout.lines() {
            if let Some((_, time)) = line.split_once("pts_time:") {
                frames.push([("pts_time".into(), time.trim().into())].into());
            } else if let Some((key, value)) = line.split_once('=') {
                frames.last_mut().unwrap().insert(key.into(), value.into());
            }
        }
        frames
    }

    /// The printed mean and every value on every frame are the expected ones.
    #[track_caller]
    pub fn gives(&self, expected: &Scores) {
        assert_eq!(
            self.scores(),
            [six_decimals(expected.mean("vmaf").unwrap())],
            "{}",
            self.log
        );
        let frames = self.frames();
        let scored = (0..)
            .zip(&frames)
            .filter(|(_, frame)| frame.contains_key("lavfi.vmaf.vmaf"));
        assert!(
            scored
                .map(|(index, _)| index)
                .eq(expected.frames.iter().map(|(index, _)| *index)),
            "{}",
            self.stdout
        );
        for (index, values) in &expected.frames {
            for (key, value) in values {
                assert_eq!(
                    frames[*index as usize][&format!("lavfi.vmaf.{key}")],
                    six_decimals(*value),
                    "{key} of frame {index}"
                );
            }
        }
    }
}

/// Prints every frame's metadata. The first filter makes frames that have none show too.
pub const PRINT: &str = "metadata=add:seen:1,metadata=print:file=-";
