//! Warnings: what the user should know about scores that were given all the same.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A part of the request that is met in another way than it asked, such as a fallback, or a reason
/// why the scores may not be the ones that the user wants. It displays as a sentence for the user.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Warning {
    kind: WarningKind,
    message: String,
}

/// What a [`Warning`] is about, for programs. Reports hold these names in `kebab-case`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum WarningKind {
    /// An extractor runs on the CPU, although a device was asked for.
    Fallback,
    /// An option has no effect.
    IgnoredOption,
    /// The step of subsampling is even, which can miss the bad frames.
    EvenSubsample,
    /// A metric is unreliable for such pictures.
    UnsuitableMetric,
    /// One input has full range, and the other limited range.
    ColorRange,
    /// The inputs' colour matrices differ.
    ColorMatrix,
    /// The inputs' transfer curves or primaries differ.
    ColorTransfer,
    /// The pictures are HDR, and a metric is made for SDR.
    Hdr,
    /// One input is interlaced, and the other is not.
    Interlacing,
    /// The pictures are shown in different shapes, or different ways up.
    Shape,
    /// A video has film grain that its decoder adds.
    FilmGrain,
    /// An input does not seem to have the format that it states.
    WrongFormat,
    /// The pictures' format changed in mid-stream.
    FormatChange,
    /// Distorted frames seem to have been paired with the wrong references.
    OutOfStep,
    /// The inputs seem to show different videos.
    UnrelatedInputs,
    /// The inputs' timestamps differ.
    Timestamps,
    /// One input ended before the other.
    FrameCounts,
    /// Some frames had no partner.
    UnmatchedFrames,
    /// Some distorted frames were black, frozen or ruined. They are scored.
    Damage,
    /// Some pairs were skipped, because scoring could not keep up.
    SkippedFrames,
    /// The lock was lost, an input froze or stalled, or the device failed.
    Disruption,
    /// The run did not reach the end of its inputs.
    Incomplete,
    /// Anything else, also a kind that a later version has written to a report.
    #[serde(other)]
    Other,
}

impl Warning {
    /// A host's own warning, for [`Meter::warn`](crate::Meter::warn).
    pub fn new(kind: WarningKind, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { kind, message }
    }

    /// What it is about.
    pub fn kind(&self) -> WarningKind {
        self.kind
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// Builds a [`Warning`] of the given kind from a format string.
macro_rules! warning {
    ($kind:ident, $($message:tt)+) => {
        $crate::Warning::new($crate::WarningKind::$kind, format!($($message)+))
    };
}

pub(crate) use warning;
