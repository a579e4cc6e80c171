//! What the front ends share around the scorer, for live streams above all. It is no part of the public API.
//!
//! ```text
//! frames -> Matcher (or the host's own pairing) -> Pacer -> Tracker -> windows, events, the log
//! ```

mod aligner;
mod event;
mod fingerprint;
mod fingerprinter;
mod freeze;
mod gaps;
mod inspector;
mod journal;
mod matcher;
mod pacer;
mod ring;
mod search;
mod silence;
#[cfg(test)]
mod tests;
mod time;
mod tracker;
mod window;

use std::fmt;
use std::time::Duration;

pub use event::Event;
pub use inspector::Inspector;
pub use journal::Journal;
pub use matcher::{Matched, Matcher};
pub use pacer::{Overload, Pacer};
pub use silence::Silence;
pub use time::{Decision, Moment, by_timestamp};
pub use tracker::{Notice, Tracker};
pub use window::{Counts, Statistics, Window};

use crate::error::bail;
use crate::{Request, Result};

/// One of the two inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Side {
    Reference,
    Distorted,
}

impl Side {
    /// In the order in which they index arrays.
    pub const BOTH: [Side; 2] = [Side::Reference, Side::Distorted];

    /// The opposite one.
    pub fn other(self) -> Side {
        match self {
            Side::Reference => Side::Distorted,
            Side::Distorted => Side::Reference,
        }
    }
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Side::Reference => "reference",
            Side::Distorted => "distorted",
        })
    }
}

/// What users set, checked.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// The largest delay that pairing by content searches.
    pub max_offset: Duration,
    window: Option<Duration>,
    threshold: Option<f64>,
}

impl Options {
    /// In seconds.
    pub const DEFAULT_MAX_OFFSET: f64 = 2.0;
    /// Whole frames wait this long, so more would not fit in memory.
    pub const LARGEST_MAX_OFFSET: f64 = 60.0;
    /// A window keeps its scores, for the percentiles.
    pub const LONGEST_WINDOW: f64 = 3600.0;

    /// Times are in seconds. Zero is no window or no threshold; a threshold alone implies a window
    /// of one second.
    pub fn new(request: &Request, max_offset: f64, window: f64, threshold: f64) -> Result<Self> {
        let seconds = |name, value: f64, limit: f64| {
            if !(0.0..=limit).contains(&value) {
                bail!(
                    Request,
                    "the {name} must be 0 to {limit} seconds, not {value}"
                );
            }
            Ok(Duration::from_secs_f64(value))
        };
        let threshold = Some(threshold).filter(|&threshold| threshold != 0.0);
        if threshold.is_some_and(|threshold| !threshold.is_finite()) {
            bail!(Request, "the threshold must be a number");
        }
        if threshold.is_some() && request.models.is_empty() {
            bail!(
                Request,
                "a threshold is for a model's score, but there is no model"
            );
        }
        let window = Some(seconds("window", window, Self::LONGEST_WINDOW)?);
        Ok(Self {
            max_offset: seconds("largest offset", max_offset, Self::LARGEST_MAX_OFFSET)?,
            window: window
                .filter(|window| !window.is_zero())
                .or(threshold.map(|_| Duration::from_secs(1))),
            threshold,
        })
    }
}
