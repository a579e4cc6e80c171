//! The pictures: a mosaic of real video at its own size, and an x264 encode of that.
//!
//! Scaled-up video would be smooth, and would skip VIF's costly branch.

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::{Child, Command};

use anyhow::Result;

use crate::Options;
use crate::run::succeed;

/// The cell of a 1080p mosaic. Larger pictures repeat that mosaic, with an encode of their own.
const CELL: (u32, u32) = (640, 360);
const CELLS: u32 = 9;
const SECONDS_APART: f64 = 0.5;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Clip {
    pub height: u32,
    pub depth: u32,
    pub frames: u32,
}

impl Clip {
    pub fn width(self) -> u32 {
        self.height * 16 / 9
    }

    pub fn pixel_format(self) -> &'static str {
        if self.depth == 8 {
            "yuv420p"
        } else {
            "yuv420p10le"
        }
    }

    /// FFmpeg's options before a raw file of this clip.
    pub fn raw_input(self) -> String {
        format!(
            "-f rawvideo -pixel_format {} -video_size {}x{} -i",
            self.pixel_format(),
            self.width(),
            self.height
        )
    }
}

/// Makes each clip at its first use.
pub struct Clips<'a> {
    options: &'a Options,
    made: HashMap<Clip, [PathBuf; 2]>,
}

impl<'a> Clips<'a> {
    pub fn new(options: &'a Options) -> Self {
        Self {
            options,
            made: HashMap::new(),
        }
    }

    /// The raw reference and distorted files.
    pub fn files(&mut self, clip: Clip) -> Result<[PathBuf; 2]> {
        if !self.made.contains_key(&clip) {
            self.made.insert(clip, self.make(clip)?);
        }
        Ok(self.made[&clip].clone())
    }

    fn make(&self, clip: Clip) -> Result<[PathBuf; 2]> {
        let Clip {
            height,
            depth,
            frames,
        } = clip;
        let [reference, encoded, distorted] = ["ref.yuv", "dis.mkv", "dis.yuv"].map(|end| {
            self.options
                .folder
                .join(format!("{height}p{depth}-{frames}-{end}"))
        });
        let mut command = ffmpeg(self.options);
        let mut graph = String::new();
        for cell in 0..CELLS {
            command.args(["-ss", &(f64::from(cell) * SECONDS_APART).to_string()]);
            match &self.options.clip {
                Some(path) => command.arg("-i").arg(path),
                None => command.args(["-f", "lavfi", "-i", "testsrc2=size=640x360,noise=alls=12"]),
            };
            graph += &format!("[{cell}:v]crop={}:{},setpts=N[c{cell}];", CELL.0, CELL.1);
        }
        graph.extend((0..CELLS).map(|cell| format!("[c{cell}]")));
        graph += "xstack=grid=3x3";
        for _ in 0..(height / 1080).ilog2() {
            graph += ",split=4,xstack=grid=2x2";
        }
        let raw = [
            "-fps_mode",
            "passthrough",
            "-pix_fmt",
            clip.pixel_format(),
            "-f",
            "rawvideo",
        ];
        succeed(
            command
                .args([
                    "-filter_complex",
                    &graph,
                    "-an",
                    "-frames:v",
                    &frames.to_string(),
                ])
                .args(raw)
                .arg(&reference),
        )?;
        let encoder = ["-c:v", "libx264", "-preset", "veryfast", "-crf", "28"];
        succeed(
            ffmpeg(self.options)
                .args(clip.raw_input().split(' '))
                .arg(&reference)
                .args(encoder)
                .arg(&encoded),
        )?;
        succeed(
            ffmpeg(self.options)
                .arg("-i")
                .arg(&encoded)
                .args(raw)
                .arg(&distorted),
        )?;
        Ok([reference, distorted])
    }
}

/// A program that never ends by itself.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        // It fails only if the program has ended already.
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

pub fn gst_launch(options: &Options) -> Command {
    let mut command = Command::new("gst-launch-1.0");
    command.env("GST_PLUGIN_PATH", options.stage.join("lib/gstreamer-1.0"));
    command.arg("-q");
    command
}

pub fn ffmpeg(options: &Options) -> Command {
    let mut command = Command::new(options.stage.join("bin/ffmpeg"));
    command.args(["-nostdin", "-y", "-v", "error"]);
    command
}
