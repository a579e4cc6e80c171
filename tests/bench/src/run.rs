//! One timed run of one program, in a process of its own.

use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;

use crate::content::{Clip, ffmpeg, gst_launch};
use crate::{Options, runner};

pub const VMAF: &str = "vmaf_v0.6.1";
pub const WITH_NEG: &str = "vmaf_v0.6.1+vmaf_v0.6.1neg";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Program {
    Core,
    Libvmaf,
    /// Its tools `ssimulacra2` and `butteraugli_main`.
    Libjxl,
    /// FFmpeg's filter that has the name of the work.
    Libavfilter,
    /// Its authors' Python package.
    ColorVideoVdp,
    Element,
    Filter,
}

/// Where the work runs, and where its frames are.
#[derive(Clone, Copy, PartialEq, Eq, Hash, ValueEnum)]
pub enum Place {
    Cpu,
    CudaHost,
    CudaDevice,
    VulkanDevice,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Run {
    pub program: Program,
    pub place: Place,
    pub clip: Clip,
    pub threads: usize,
    /// How many distorted videos share the reference. Each counts in the rate.
    pub renditions: usize,
    /// Models and extractors by name, joined by `+`.
    pub work: &'static str,
}

pub struct Measurement {
    pub frames_per_second: f64,
    /// The process's peak memory, less that with only the clip in it.
    pub peak_kib: Option<f64>,
    /// Of the first model, or zero if there is none.
    pub first_score: f64,
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.program {
            Program::Core
            | Program::Libvmaf
            | Program::Libjxl
            | Program::Libavfilter
            | Program::ColorVideoVdp => "",
            Program::Element => "element, ",
            Program::Filter => "filter, ",
        })?;
        match (self.place, self.threads) {
            (Place::Cpu, 1) => f.write_str("CPU, 1 thread"),
            (Place::Cpu, threads) => write!(f, "CPU, {threads} threads"),
            (Place::CudaHost, _) => f.write_str("CUDA, host frames"),
            (Place::CudaDevice, _) => f.write_str("CUDA, device frames"),
            (Place::VulkanDevice, _) => f.write_str("Vulkan, device frames"),
        }?;
        write!(f, ", {}p", self.clip.height)?;
        if self.clip.depth > 8 {
            write!(f, ", {} bits", self.clip.depth)?;
        }
        if self.renditions > 1 {
            write!(f, ", {} renditions", self.renditions)?;
        }
        match self.work {
            VMAF => Ok(()),
            WITH_NEG => f.write_str(", with NEG"),
            work => write!(f, ": {work}"),
        }
    }
}

impl Run {
    /// Nothing, if the machine lacks the device.
    pub fn measure(self, options: &Options, files: &[PathBuf; 2]) -> Result<Option<Measurement>> {
        match self.program {
            Program::Core => self.of_runner(
                Command::new(std::env::current_exe()?).arg(runner::COMMAND),
                options,
                files,
            ),
            Program::Libvmaf => self.of_runner(&mut Command::new(&options.peer), options, files),
            Program::Libjxl => self.of_libjxl(options, files),
            Program::Libavfilter => self.of_libavfilter(options, files).map(Some),
            Program::ColorVideoVdp => self.of_runner(
                Command::new("python3").args(["-c", include_str!("../peer/time_cvvdp.py")]),
                options,
                files,
            ),
            Program::Element | Program::Filter => {
                // A host must be told the number of frames, and the core's rate gives one that takes as long.
                let Some(core) = Self {
                    program: Program::Core,
                    ..self
                }
                .measure(options, files)?
                else {
                    return Ok(None);
                };
                let frames = (2.0 * core.frames_per_second * options.seconds).ceil() as u64;
                let report = options.folder.join("report.json");
                let make = if self.program == Program::Element {
                    Self::gst_launch
                } else {
                    Self::ffmpeg
                };
                succeed(&mut make(self, options, files, frames, &report))?;
                let report: serde_json::Value = serde_json::from_slice(&std::fs::read(report)?)?;
                let number = |pointer| {
                    report
                        .pointer(pointer)
                        .and_then(serde_json::Value::as_f64)
                        .with_context(|| format!("the report has no {pointer}"))
                };
                Ok(Some(Measurement {
                    frames_per_second: number("/fps")?,
                    peak_kib: None,
                    first_score: number("/frames/0/metrics/vmaf")?,
                }))
            }
        }
    }

    fn of_runner(
        self,
        command: &mut Command,
        options: &Options,
        files: &[PathBuf; 2],
    ) -> Result<Option<Measurement>> {
        // libvmaf gives each thread a whole frame, so in a short run many of them would idle at the end.
        let is_wide = self.place == Place::Cpu && self.threads > 2;
        let seconds = options.seconds * if is_wide { 3.0 } else { 1.0 };
        let Clip {
            height,
            depth,
            frames,
        } = self.clip;
        command
            .arg(
                self.place
                    .to_possible_value()
                    .context("a place has a name")?
                    .get_name(),
            )
            .args([
                self.threads.to_string(),
                options.cpumask.to_string(),
                seconds.to_string(),
            ])
            .args(files)
            .args([self.clip.width(), height, depth, frames].map(|number| number.to_string()))
            .args(self.work.split('+'))
            .args((self.renditions > 1).then(|| format!("--renditions={}", self.renditions)));
        let output = command.output()?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        if output.status.code() == Some(runner::UNAVAILABLE) {
            eprint!("{complaint}");
            return Ok(None);
        }
        let numbers: Vec<f64> = String::from_utf8_lossy(&output.stdout)
            .split_whitespace()
            .flat_map(str::parse)
            .collect();
        let [frames_per_second, kib, first_score] = numbers
            .try_into()
            .ok()
            .with_context(|| format!("{command:?} failed ({}): {complaint}", output.status))?;
        Ok(Some(Measurement {
            frames_per_second,
            peak_kib: Some(kib),
            first_score,
        }))
    }

    /// The tool takes one pair of RGB pictures, so reading them is in its time, and converting them is not.
    fn of_libjxl(self, options: &Options, files: &[PathBuf; 2]) -> Result<Option<Measurement>> {
        let pictures = files.each_ref().map(|file| file.with_extension("ppm"));
        for (file, picture) in files.iter().zip(&pictures) {
            let one = ["-frames:v", "1", "-pix_fmt", "rgb24", "-f", "rawvideo"];
            succeed(
                ffmpeg(options)
                    .args(self.clip.raw_input().split(' '))
                    .arg(file)
                    .args(one)
                    .arg(picture),
            )?;
            let header = format!("P6 {} {} 255\n", self.clip.width(), self.clip.height);
            std::fs::write(
                picture,
                [header.into_bytes(), std::fs::read(picture)?].concat(),
            )?;
        }
        let tool = match self.work {
            "butteraugli" => "butteraugli_main",
            other => other,
        };
        let start = Instant::now();
        if let Err(cause) = succeed(Command::new(tool).args(pictures)) {
            eprintln!("{cause:#}; Debian 13 has the tool in libjxl-devtools");
            return Ok(None);
        }
        Ok(Some(Measurement {
            frames_per_second: start.elapsed().as_secs_f64().recip(),
            peak_kib: None,
            first_score: 0.0,
        }))
    }

    /// The clip is repeated from memory. The time of a run with no repeat is taken off, which leaves
    /// out FFmpeg's start and its reading of the files.
    fn of_libavfilter(self, options: &Options, files: &[PathBuf; 2]) -> Result<Measurement> {
        let seconds = |repeats: usize| -> Result<f64> {
            let mut command = ffmpeg(options);
            command.args(["-filter_complex_threads", &self.threads.to_string()]);
            for file in files {
                command.args(self.clip.raw_input().split(' ')).arg(file);
            }
            let repeat = format!("loop=loop={repeats}:size={}", self.clip.frames);
            let graph = format!("[0]{repeat}[r];[1]{repeat}[d];[r][d]{}", self.work);
            let start = Instant::now();
            succeed(command.args(["-lavfi", &graph, "-f", "null", "-"]))?;
            Ok(start.elapsed().as_secs_f64())
        };
        let once = seconds(0)?;
        let repeats = (4.0 * options.seconds / once).ceil().max(8.0) as usize;
        let frames = repeats as f64 * self.clip.frames as f64;
        Ok(Measurement {
            frames_per_second: frames / (seconds(repeats)? - once),
            peak_kib: None,
            first_score: 0.0,
        })
    }

    fn gst_launch(
        self,
        options: &Options,
        files: &[PathBuf; 2],
        frames: u64,
        report: &Path,
    ) -> Command {
        let mut command = gst_launch(options);
        command.args([
            "twinvmaf",
            "name=v",
            "results-format=json",
            &format!("threads={}", self.threads),
        ]);
        command
            .arg(format!("results-filename={}", report.display()))
            .args(["!", "fakesink"]);
        let upload = if self.place == Place::Cpu {
            ""
        } else {
            "! cudaupload"
        };
        for (file, pad) in files.iter().zip(["ref_sink", "dist_sink"]) {
            let (width, height) = (self.clip.width(), self.clip.height);
            let rest = format!(
                "! rawvideoparse width={width} height={height} {upload} ! imagefreeze num-buffers={frames} ! v.{pad}"
            );
            command
                .arg("filesrc")
                .arg(format!("location={}", file.display()))
                .args(rest.split_whitespace());
        }
        command
    }

    fn ffmpeg(
        self,
        options: &Options,
        files: &[PathBuf; 2],
        frames: u64,
        report: &Path,
    ) -> Command {
        let mut command = ffmpeg(options);
        let mut repeat = format!("loop=loop={}:size=1", frames - 1);
        if self.place != Place::Cpu {
            command.args(["-init_hw_device", "cuda"]);
            repeat.insert_str(0, "hwupload,");
        }
        for file in files {
            command.args(self.clip.raw_input().split(' ')).arg(file);
        }
        let filter = format!(
            "libvmaf=n_threads={}:log_fmt=json:log_path='{}'",
            self.threads,
            report.display()
        );
        command.args([
            "-lavfi",
            &format!("[0]{repeat}[r];[1]{repeat}[d];[d][r]{filter}"),
            "-f",
            "null",
            "-",
        ]);
        command
    }
}

pub fn succeed(command: &mut Command) -> Result<()> {
    let output = command
        .output()
        .with_context(|| format!("cannot start {command:?}"))?;
    ensure!(
        output.status.success(),
        "{command:?} failed: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(())
}
