//! The flags that say how decoded files are prepared, and which part of them is scored.

use std::ops::Range;
use std::path::PathBuf;
use std::str::FromStr;

use vmaf_twin::meter::{Crop, Preparation};

use crate::failure::{Failure, Status};

#[derive(clap::Args, Default, PartialEq)]
#[command(rename_all = "snake_case")]
pub struct FileFlags {
    /// Score only these frames of the reference, END excluded; either may be left out
    #[arg(long, value_name = "FIRST:END", value_parser = frame_range, conflicts_with_all = ["start", "duration"])]
    pub frames: Option<Range<u64>>,
    /// Score from this time of the reference on: seconds, or H:MM:SS.mmm
    #[arg(long, value_name = "TIME", value_parser = seconds)]
    pub start: Option<f64>,
    /// Score this much of it
    #[arg(long, value_name = "TIME", value_parser = seconds)]
    pub duration: Option<f64>,
    /// auto cuts off bars that only one video has; none; or the part of the reference to keep, as
    /// W:H:X:Y [default: auto]
    #[arg(long, value_name = "HOW", value_parser = Crop::from_str)]
    crop: Option<Crop>,
    /// Scale both videos to this size, such as that of a model's display [default: the reference's]
    #[arg(long, value_name = "WxH", value_parser = size)]
    pub scale: Option<(u32, u32)>,
    /// Convert between the matrices and ranges that the tags state, or ignore the tags [default: auto]
    #[arg(long, value_name = "HOW", ignore_case = true)]
    color: Option<Color>,
    /// Which video stream to read, from 0: N for every file, or N:M for the reference and the others
    #[arg(long, value_name = "N", value_parser = streams)]
    pub stream: Option<[usize; 2]>,
    /// Decode without the film grain that AV1 and other codecs add
    #[arg(long)]
    pub no_film_grain: bool,
    /// Deinterlace each interlaced video with this filter of FFmpeg's, or undo its telecine
    #[arg(long, value_name = "FILTER", num_args = 0..=1, require_equals = true, default_missing_value = "yadif", ignore_case = true)]
    pub deinterlace: Option<Deinterlacer>,
    /// What decodes: auto takes NVDEC when the scores are computed with CUDA [default: auto]
    #[arg(long, value_name = "NAME", ignore_case = true)]
    pub decoder: Option<DecoderChoice>,
    /// How many decoders work on each file at once [default: enough to keep the card's busy; 1 in
    /// software]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=64))]
    pub decoders: Option<u8>,
    /// Write the worst frames to this folder as PNG: the reference, the distorted frame, and a map of the damage
    #[arg(long, value_name = "DIR")]
    pub worst_frames: Option<PathBuf>,
}

#[derive(clap::ValueEnum, Clone, Copy, PartialEq)]
pub enum Deinterlacer {
    Yadif,
    Bwdif,
}

#[derive(clap::ValueEnum, Clone, Copy, PartialEq)]
pub enum DecoderChoice {
    Auto,
    Software,
    Cuda,
}

#[derive(clap::ValueEnum, Clone, Copy, PartialEq)]
enum Color {
    Auto,
    Ignore,
}

impl FileFlags {
    pub fn preparation(&self) -> Preparation {
        let mut preparation = Preparation::default();
        (preparation.crop, preparation.scale) = (self.crop.unwrap_or_default(), self.scale);
        preparation.convert_color = self.color != Some(Color::Ignore);
        preparation
    }

    pub fn asks_for_a_part(&self) -> bool {
        self.frames.is_some() || self.start.is_some() || self.duration.is_some()
    }

    /// For libvmaf's form of the command, which prepares nothing.
    pub fn refuse(&self) -> Result<(), Failure> {
        if *self == Self::default() {
            return Ok(());
        }
        Err(Status::Failed.because(
            "with -r and -d, Y4M and raw video are scored as they are; to prepare them, to score a part or to see frames, \
             leave those two flags out: vmaf REFERENCE DISTORTED",
        ))
    }
}

fn frame_range(text: &str) -> Result<Range<u64>, &'static str> {
    let number = |text: &str, default| {
        if text.trim().is_empty() {
            Some(default)
        } else {
            text.trim().parse().ok()
        }
    };
    let range = text
        .split_once(':')
        .and_then(|(first, end)| Some(number(first, 0)?..number(end, u64::MAX)?));
    range
        .filter(|range| !range.is_empty())
        .ok_or("expected FIRST:END with END after FIRST, such as 0:500 or 500:")
}

fn seconds(text: &str) -> Result<f64, &'static str> {
    let part = |text: &str| {
        text.trim()
            .parse::<f64>()
            .ok()
            .filter(|number| (0.0..1e9).contains(number))
    };
    let seconds = text
        .split(':')
        .try_fold(0.0, |whole, text| Some(60.0 * whole + part(text)?));
    seconds
        .filter(|_| text.matches(':').count() <= 2)
        .ok_or("expected seconds, MM:SS or H:MM:SS, such as 90.5 or 1:30.5")
}

fn size(text: &str) -> Result<(u32, u32), &'static str> {
    let size = text
        .split_once(['x', 'X', ':'])
        .and_then(|(width, height)| {
            Some((width.trim().parse().ok()?, height.trim().parse().ok()?))
        });
    size.ok_or("expected a width and a height, such as 1920x1080")
}

fn streams(text: &str) -> Result<[usize; 2], &'static str> {
    let (reference, distorted) = text.split_once(':').unwrap_or((text, text));
    let numbers = reference.parse().ok().zip(distorted.parse().ok());
    numbers
        .map(Into::into)
        .ok_or("expected a number, or two such as 0:1")
}
