//! What happens to a live measurement, besides scores.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Side;
use crate::{Error, ErrorKind};

/// Its serialised names and fields are those of the log and of the element's messages.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
#[allow(missing_docs)]
pub enum Event {
    /// Partners were found, or found anew. `offset` is the distorted frame's time less the
    /// reference's, in seconds.
    Locked {
        offset: f64,
    },
    /// Both inputs go on, but no longer show the same pictures.
    Lost,
    /// An input repeats one picture while the other moves.
    Frozen {
        input: Side,
    },
    /// An input sends no frames.
    Stalled {
        input: Side,
    },
    BelowThreshold {
        mean: f64,
        threshold: f64,
    },
    Recovered {
        mean: f64,
        threshold: f64,
    },
    DeviceLost {
        reason: String,
    },
}

impl Event {
    /// Whether no pair follows soon, so that motion is not measured across the hole.
    pub fn breaks_stream(&self) -> bool {
        matches!(self, Self::Lost | Self::Stalled { .. })
    }

    /// The event that a failure stands for, if any.
    pub fn of_failure(failure: &Error) -> Option<Self> {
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
