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
    /// An input repeats one picture while the other moves.
    Frozen { input: Side },
    /// An input sends no frames.
    Stalled { input: Side },
    /// A window's mean has fallen below the threshold.
    BelowThreshold { mean: f64, threshold: f64 },
    /// A window's mean has come back to the threshold.
    Recovered { mean: f64, threshold: f64 },
    /// The device that scores has failed.
    DeviceLost { reason: String },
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
            Self::Lost | Self::Stalled { .. } | Self::Frozen { .. } | Self::DeviceLost { .. }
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
        }
    }
}
