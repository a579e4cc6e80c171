//! Makes encodes of one source, and scores them in each front end.

use std::ops::Deref;

use serde_json::Value;
use vmaf_twin::Chroma;

use crate::scene::{Run, Scene, format};

/// `master OUT ARGUMENTS...` and `encode IN OUT ARGUMENTS...` for the scripts.
const TOOLS: &str = r#"
    set -e
    ff() { ffmpeg -nostdin -v error -y "$@"; }
    x264() { ff -i "$2" -c:v libx264 -preset veryfast -threads 1 -crf "$1" "${@:4}" "$3"; }
    master() { x264 10 ref.mp4 "$@"; }
    encode() { x264 30 "$@"; }
"#;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FrontEnd {
    Command,
    Monitor,
    Element,
    Filter,
}

impl FrontEnd {
    pub const ALL: [Self; 4] = [Self::Command, Self::Monitor, Self::Element, Self::Filter];
}

/// A folder with `ref.mp4`, a moving picture at 25 frames a second, and `dis.mp4`, an encode of it.
pub struct Studio(Scene);

impl Studio {
    pub fn new(frames: usize) -> Self {
        Self::of_size(256, 144, frames)
    }

    pub fn of_size(width: u32, height: u32, frames: usize) -> Self {
        let studio = Self(Scene::of(format(96, 72, Chroma::Yuv420, 8), 1));
        // A pan across soft noise, which never repeats, under a test pattern's edges and colours.
        let (wide, high) = (width as usize + 3 * frames, height as usize + frames);
        studio.make(&format!(
            "ff -f lavfi -i 'testsrc2=s={}x{}:d=0.04,noise=alls=90:all_seed=1,scale={wide}:{high},noise=alls=6:all_seed=2,\
             loop=-1:1,setpts=N/25/TB,crop={width}:{height}:3*n:n:exact=1,setsar=1' \
             -frames:v {frames} -r 25 -pix_fmt yuv420p -c:v libx264 -preset veryfast -threads 1 -crf 10 ref.mp4
             encode ref.mp4 dis.mp4",
            wide / 12 * 2,
            high / 12 * 2
        ));
        studio
    }

    #[track_caller]
    pub fn make(&self, script: &str) {
        self.shell(&format!("{TOOLS}\n{script}")).succeeds();
    }

    /// The mean score after a careful engineer's filters, with frames paired in their order.
    #[track_caller]
    pub fn by_hand(&self, files: [&str; 2], filters: [&str; 2]) -> f64 {
        let [reference, distorted] =
            filters.map(|filters| if filters.is_empty() { "null" } else { filters });
        let graph =
            format!("[0:v:0]{distorted}[d];[1:v:0]{reference}[r];[d][r]libvmaf=pairing=order");
        let run = self.ffmpeg(&format!(
            "-reinit_filter 0 -i {} -i {} -lavfi {graph} -an -f null -",
            files[1], files[0]
        ));
        run.scores()[0].parse().unwrap()
    }

    /// Runs the command with these arguments, and returns its report with every digit.
    #[track_caller]
    pub fn report(&self, arguments: &str) -> Value {
        self.shell(&format!(
            "vmaf --backend cpu {arguments} --precision max -o report.json"
        ))
        .succeeds();
        self.json("report.json")
    }

    /// The run, and the mean score if there is one.
    pub fn score(
        &self,
        front_end: FrontEnd,
        [reference, distorted]: [&str; 2],
    ) -> (Run, Option<f64>) {
        let line = match front_end {
            FrontEnd::Command => format!("vmaf {reference} {distorted} -o out.json"),
            FrontEnd::Monitor => {
                format!("vmaf-monitor {reference} {distorted} --log log; tail -n 1 log >out.json")
            }
            FrontEnd::Element => format!(
                "gst-launch-1.0 -q filesrc location={reference} ! decodebin ! video/x-raw \
                 ! vmaf name=v prepare=true pairing=content log-level=warning results-filename=out.json ! fakesink \
                 filesrc location={distorted} ! decodebin ! video/x-raw ! v.dist_sink"
            ),
            FrontEnd::Filter => format!(
                "ffmpeg -nostdin -v warning -reinit_filter 0 -i {distorted} -i {reference} -an \
                 -lavfi [0:v:0][1:v:0]libvmaf=prepare=1:pairing=content:log_fmt=json:log_path=out.json -f null -"
            ),
        };
        let run = self.shell(&format!("set -e; rm -f out.json log; {line}"));
        let score = (run.code == Some(0)).then(|| mean(&self.json("out.json")));
        (run, score)
    }
}

pub fn mean(report: &Value) -> f64 {
    report["pooled_metrics"]["vmaf"]["mean"].as_f64().unwrap()
}

#[track_caller]
pub fn assert_near(found: f64, expected: f64, context: impl std::fmt::Debug) {
    assert!(
        (found - expected).abs() <= 0.15,
        "{found} for {expected}: {context:?}"
    );
}

/// The run has this exit code, and has said each of these things.
#[track_caller]
pub fn assert_says(run: &Run, code: i32, parts: &[&str]) {
    let said = format!("{}{}", run.stdout, run.log);
    assert_eq!(run.code, Some(code), "{said}");
    assert!(
        parts.iter().all(|part| said.contains(part)),
        "{parts:?} not all in\n{said}"
    );
}

impl Deref for Studio {
    type Target = Scene;

    fn deref(&self) -> &Scene {
        &self.0
    }
}
