//! What happens to a live measurement, besides scores.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Side;
use crate::{Error, ErrorKind};

/// Something that happens to a stream. Its serialised names and fields are those of the log and of the element's messages.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Event {
    /// Partners were found, or found anew. `offset` is the distorted frame's time less the
    /// reference's, in seconds.
    Locked { offset: f64 },
    /// Both inputs go on, but no longer show the same pictures.
    Lost,
    /// An input repeats one picture while the other moves, or for as long as [`Alarm::Frozen`] allows.
    Frozen { input: Side },
    /// An input sends no frames.
    Stalled { input: Side },
    /// A window's mean has fallen below the threshold.
    BelowThreshold { mean: f64, threshold: f64 },
    /// A window's mean has come back to the threshold.
    Recovered { mean: f64, threshold: f64 },
    /// The device that scores has failed.
    DeviceLost { reason: String },
    /// See [`Alarm::Black`].
    Black { input: Side },
    /// See [`Alarm::Blocky`].
    Blocky { input: Side },
    /// See [`Alarm::Banding`].
    Banding { input: Side },
    /// The picture is back.
    BlackEnded { input: Side },
    /// The picture moves again.
    FrozenEnded { input: Side },
    /// The blocks are gone.
    BlockyEnded { input: Side },
    /// The bands are gone.
    BandingEnded { input: Side },
    /// A window's `value` has crossed a [threshold](super::Threshold) that is more than a number. `rule`
    /// is what should hold, such as `psnr_y.min >= 30`.
    #[serde(untagged)]
    #[non_exhaustive]
    Crossed {
        event: Crossing,
        rule: String,
        value: f64,
        threshold: f64,
    },
}

/// Which way a window has crossed a threshold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Crossing {
    BelowThreshold,
    AboveThreshold,
    Recovered,
}

/// A lasting fault that shows without a reference. A host that finds one [announces](super::Meter::announce) it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Alarm {
    /// There is no picture.
    Black,
    /// The picture has stopped.
    Frozen,
    /// The encoder's blocks show.
    Blocky,
    /// Gradients have turned into steps.
    Banding,
}

impl Alarm {
    /// In the order in which they index arrays.
    pub const ALL: [Self; 4] = [Self::Black, Self::Frozen, Self::Blocky, Self::Banding];

    /// The event of its start in the distorted input, or of its end.
    pub fn event(self, is_raised: bool) -> Event {
        let input = Side::Distorted;
        match (self, is_raised) {
            (Self::Black, true) => Event::Black { input },
            (Self::Frozen, true) => Event::Frozen { input },
            (Self::Blocky, true) => Event::Blocky { input },
            (Self::Banding, true) => Event::Banding { input },
            (Self::Black, false) => Event::BlackEnded { input },
            (Self::Frozen, false) => Event::FrozenEnded { input },
            (Self::Blocky, false) => Event::BlockyEnded { input },
            (Self::Banding, false) => Event::BandingEnded { input },
        }
    }
}

impl fmt::Display for Alarm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["black", "frozen", "blocky", "banding"][*self as usize])
    }
}

/// An event, and where in the stream it happened. It serialises as its line in the log.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TimedEvent {
    /// What happened.
    pub event: Event,
    /// The time of the latest reference that was paired or given up, in seconds.
    pub reference_time: Option<f64>,
    /// The same for the distorted input.
    pub distorted_time: Option<f64>,
}

impl Event {
    /// Whether it means that something is wrong with the stream, or that some of it goes without scores.
    pub fn is_disruption(&self) -> bool {
        matches!(
            self,
            Self::Lost
                | Self::Stalled { .. }
                | Self::Frozen { .. }
                | Self::DeviceLost { .. }
                | Self::Black { .. }
                | Self::Blocky { .. }
                | Self::Banding { .. }
        )
    }

    /// The event that a failure stands for, if any.
    pub(super) fn of_failure(failure: &Error) -> Option<Self> {
        let reason = failure.to_string();
        (failure.kind() == ErrorKind::Device).then_some(Self::DeviceLost { reason })
    }
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Locked { offset } => write!(f, "locked: the offset is {offset:.3} s"),
            Self::Lost => write!(f, "lost: the inputs no longer show the same pictures"),
            Self::Frozen { input } => write!(f, "frozen: the {input} video repeats one picture"),
            Self::Stalled { input } => write!(f, "stalled: the {input} video sends no frames"),
            Self::BelowThreshold { mean, threshold } => {
                write!(
                    f,
                    "below-threshold: the mean is {mean:.2}, under {threshold}"
                )
            }
            Self::Recovered { mean, .. } => write!(f, "recovered: the mean is {mean:.2}"),
            Self::DeviceLost { reason } => write!(f, "device-lost: {reason}"),
            Self::Black { input } => write!(f, "black: the {input} video shows no picture"),
            Self::Blocky { input } => write!(f, "blocky: the {input} video shows blocks"),
            Self::Banding { input } => write!(f, "banding: the {input} video shows bands"),
            Self::BlackEnded { .. } => write!(f, "black-ended: the picture is back"),
            Self::FrozenEnded { .. } => write!(f, "frozen-ended: the picture moves again"),
            Self::BlockyEnded { .. } => write!(f, "blocky-ended: the blocks are gone"),
            Self::BandingEnded { .. } => write!(f, "banding-ended: the bands are gone"),
            Self::Crossed {
                event, rule, value, ..
            } => match event {
                Crossing::BelowThreshold => {
                    write!(f, "below-threshold: {rule} fails, with {value:.4}")
                }
                Crossing::AboveThreshold => {
                    write!(f, "above-threshold: {rule} fails, with {value:.4}")
                }
                Crossing::Recovered => write!(f, "recovered: {rule} holds, with {value:.4}"),
            },
        }
    }
}
