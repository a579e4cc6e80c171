//! Everything that a user can set. Each front end maps its flags, properties or options onto this.

use std::ops::Range;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Gate, Log, Preparation, Survey, Threshold};
use crate::comparison::Group;
use crate::error::bail;
use crate::{Precision, ReportFormat, Request, Result, Threads};

/// How a distorted frame finds its reference.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Pairing {
    /// The n-th frame of each input.
    #[default]
    Order,
    /// Frames that start less than half a frame apart.
    Timestamp,
    /// Frames that show the same picture, whatever their timestamps say.
    Content,
    /// As [`Settings::surveys`] say. This needs no setting to be right, but the videos must be read
    /// more than once.
    Survey,
    /// By a rule of the host's own. It pushes the two frames of each pair one after the other.
    Host,
}

impl Pairing {
    pub(super) fn goes_by_pictures(self) -> bool {
        matches!(self, Self::Content | Self::Survey)
    }
}

/// What happens when pairs come faster than they are scored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Overload {
    /// Skip if the host has said that the stream [is live](super::Meter::set_live), and otherwise block.
    #[default]
    Auto,
    /// The caller waits.
    Block,
    /// The caller never waits, and pairs that have waited too long are skipped.
    Skip,
}

/// A file that the meter writes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Output {
    /// Where it goes. If the pictures' format changes, the reports that follow `a.json` are
    /// `a.2.json`, `a.3.json` and so on. A log goes on in the same file.
    pub path: PathBuf,
    /// With several distorted inputs it must be JSON, JSON Lines or CSV, which is then their table.
    pub format: ReportFormat,
    /// The digits of a report's numbers. A log, and the report of a range, always have all of them.
    pub precision: Precision,
    /// Whether a log is added to the file, instead of replacing it.
    pub append: bool,
}

impl Output {
    /// With libvmaf's precision.
    pub fn new(path: impl Into<PathBuf>, format: ReportFormat) -> Self {
        Self {
            path: path.into(),
            format,
            precision: Precision::default(),
            append: false,
        }
    }
}

/// What a [`Meter`](super::Meter) does. Start from the default: vmaf_v0.6.1 of frames paired in
/// their order, with no file written.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// What to compute, and where.
    pub request: Request,
    /// How a distorted frame finds its reference.
    pub pairing: Pairing,
    /// For [`Pairing::Survey`]: one for each distorted input. Another pairing takes only their crops.
    pub surveys: Vec<Survey>,
    /// Makes pictures of different sizes, formats and colours comparable. Without it they are scored
    /// as they are, and must have one format. It runs where the scorer does.
    pub preparation: Option<Preparation>,
    /// Rules that the results pass or fail.
    pub gates: Vec<Gate>,
    /// With a gate: how many reference frames the distorted video may lack, apart from those that a
    /// survey puts down to a lower frame rate.
    pub allow_missing: u64,
    /// The largest delay that pairing by content searches, in seconds.
    pub max_offset: f64,
    /// How much video each [`Window`](super::Window) covers, in seconds. With zero there are none.
    pub window: f64,
    /// Raises an event when a window's mean falls below this, and when it recovers. Without a
    /// `window` it implies one of a second.
    pub threshold: Option<f64>,
    /// The same for any metric and statistic, with hysteresis.
    pub thresholds: Vec<Threshold>,
    /// Whether each threshold is also among the results' [gates](super::Results::gates), where it
    /// fails if any window did.
    pub fail_on_threshold: bool,
    /// What happens when scoring cannot keep up.
    pub overload: Overload,
    /// Scores only these pairs of a stream, with the same values as the whole run would give them.
    /// Start pushing at [`Meter::first_frame_needed`](super::Meter::first_frame_needed).
    pub range: Option<Range<u64>>,
    /// How many pairs each distorted input has in flight, from 1 to 64. More keep a fast device
    /// busier, but hold more frames. The default is 4 on a device, and follows the threads on the CPU.
    pub pairs_in_flight: Option<usize>,
    /// For a host that reads files, and so has frames to spare and minds no delay. Unless
    /// `pairs_in_flight` is set, as many pairs are then in flight as make the meter faster.
    pub may_hold_many_frames: bool,
    /// For a host whose pools of CUDA frames can grow. Unless `pairs_in_flight` is set, such frames then get
    /// eight pairs in flight if only models are asked for, and the stream is neither live nor paired by content.
    pub may_hold_more_cuda_frames: bool,
    /// Threads to share with other meters, in place of the request's own.
    pub threads: Option<Threads>,
    /// Whether frames of different formats are counted as unmatched. Otherwise they are an error.
    pub allow_format_mismatch: bool,
    /// Whether the results have percentiles even if no JSON report needs them. They take a temporary
    /// file that grows by 8 bytes for each value.
    pub percentiles: bool,
    /// How the reports of several distorted inputs group them for BD-rates. The default is by codec.
    pub groups: Vec<Group>,
    /// Whether a distorted input whose pictures cannot be scored is [given up](super::Meter::give_up), so
    /// that the others go on. Otherwise that is an error.
    pub isolates_failures: bool,
    /// Whether each pair comes back as it is scored, in [`Outcome::Prepared`](super::Outcome::Prepared).
    pub returns_pictures: bool,
    /// The reports and logs to write.
    pub outputs: Vec<Output>,
    /// Further logs, which other meters may write to as well.
    pub logs: Vec<Log>,
    /// How the user sets the pairing, up to its value, for advice in warnings: `--pairing ` for a
    /// command, or the default `pairing=`.
    pub pairing_option: &'static str,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            request: Request::default(),
            pairing: Pairing::default(),
            surveys: Vec::new(),
            preparation: None,
            gates: Vec::new(),
            allow_missing: 0,
            max_offset: Self::DEFAULT_MAX_OFFSET,
            window: 0.0,
            threshold: None,
            thresholds: Vec::new(),
            fail_on_threshold: false,
            overload: Overload::default(),
            range: None,
            pairs_in_flight: None,
            may_hold_many_frames: false,
            may_hold_more_cuda_frames: false,
            threads: None,
            allow_format_mismatch: false,
            percentiles: false,
            groups: Vec::new(),
            isolates_failures: false,
            returns_pictures: false,
            outputs: Vec::new(),
            logs: Vec::new(),
            pairing_option: "pairing=",
        }
    }
}

impl Settings {
    /// In seconds.
    pub const DEFAULT_MAX_OFFSET: f64 = 2.0;
    /// In seconds. Whole frames wait this long, so more would not fit in memory.
    pub const LARGEST_MAX_OFFSET: f64 = 60.0;
    /// In seconds. A window keeps its scores in memory, for the percentiles.
    pub const LONGEST_WINDOW: f64 = 3600.0;
    const MOST_PAIRS_IN_FLIGHT: usize = 64;

    /// Finds the faults that need no picture, no device and no output file.
    pub fn check(&self) -> Result<()> {
        self.request.check()?;
        self.check_limits()
    }

    pub(super) fn check_limits(&self) -> Result<()> {
        for (name, value, limit) in [
            ("window", self.window, Self::LONGEST_WINDOW),
            ("largest offset", self.max_offset, Self::LARGEST_MAX_OFFSET),
        ] {
            if !(0.0..=limit).contains(&value) {
                bail!(
                    Request,
                    "the {name} must be 0 to {limit} seconds, not {value}"
                );
            }
        }
        if self
            .threshold
            .is_some_and(|threshold| !threshold.is_finite())
        {
            bail!(Request, "the threshold must be a number");
        }
        if self.threshold.is_some() && self.request.models.is_empty() {
            bail!(
                Request,
                "a threshold is for a model's score, but there is no model"
            );
        }
        if self.fail_on_threshold && !self.has_threshold() {
            bail!(
                Request,
                "a failed threshold is to fail the run, but there is no threshold"
            );
        }
        let most = Self::MOST_PAIRS_IN_FLIGHT;
        if let Some(pairs) = self
            .pairs_in_flight
            .filter(|pairs| !(1..=most).contains(pairs))
        {
            bail!(
                Request,
                "there must be 1 to {most} pairs in flight, not {pairs}"
            );
        }
        match &self.range {
            Some(range) if range.is_empty() => bail!(Request, "the range {range:?} holds no pair"),
            Some(_) if !matches!(self.pairing, Pairing::Order | Pairing::Survey) => {
                bail!(
                    Request,
                    "a range needs pairing by order or by a survey, since its numbers count pairs"
                )
            }
            Some(_) if self.overload == Overload::Skip => {
                bail!(Request, "a range cannot skip pairs under overload")
            }
            _ => Ok(()),
        }
    }

    pub(super) fn window_length(&self) -> Option<Duration> {
        let given = Some(Duration::from_secs_f64(self.window)).filter(|length| !length.is_zero());
        given.or(self.has_threshold().then_some(Duration::from_secs(1)))
    }

    fn has_threshold(&self) -> bool {
        self.threshold.is_some() || !self.thresholds.is_empty()
    }

    /// The range, or all of the stream.
    pub(super) fn scored_range(&self) -> Range<u64> {
        self.range.clone().unwrap_or(0..u64::MAX)
    }
}
