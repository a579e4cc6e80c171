//! Gates: rules that a measurement passes or fails.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::survey::Missing;
use super::{ModelInfo, Results};
use crate::error::{bail, error, listed};
use crate::{FrameRecord, Result};

const STATISTICS: [&str; 8] = [
    "min",
    "max",
    "mean",
    "harmonic_mean",
    "p1",
    "p5",
    "p25",
    "median",
];

/// A limit on one pooled value.
#[derive(Clone, Debug, PartialEq)]
pub struct Gate {
    /// `None` for the first model's score.
    key: Option<String>,
    /// `None` for the metric's own pooling, or else the mean.
    statistic: Option<&'static str>,
    limit: f64,
    is_upper: bool,
}

/// How a measurement did against one rule.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct GateResult {
    /// What must hold, such as `vmaf.mean >= 90`.
    pub rule: String,
    /// Whether it held.
    pub passed: bool,
    /// What was measured. `None` if there is no such value, which fails.
    pub value: Option<f64>,
    /// The number of the reference frame that was furthest on the wrong side.
    pub worst_frame: Option<u64>,
    /// That frame's time, in seconds.
    pub worst_time: Option<f64>,
}

impl Gate {
    /// Fails under a value, given as `[KEY.][STATISTIC=]VALUE`: `90`, `p1=70` or `psnr_y.min=30`. The key
    /// defaults to the first model's, and the statistic to the metric's [own pooling](Results::own_pooling), or
    /// else to `mean`.
    pub fn at_least(text: &str) -> Result<Self> {
        let number = |text: &str| {
            text.trim()
                .parse::<f64>()
                .ok()
                .filter(|limit| limit.is_finite())
        };
        let (subject, limit) = match (number(text), text.rsplit_once('=').or(text.split_once('.')))
        {
            (Some(limit), _) => ("", Some(limit)),
            (None, Some((subject, limit))) => (subject.trim(), number(limit)),
            (None, None) => (text, None),
        };
        let limit = limit.ok_or_else(|| {
            error!(Request, "'{text}' is not of the form [KEY.][STATISTIC=]VALUE, such as 90, p1=70 or psnr_y.min=30.5")
        })?;
        // A key may have dots of its own.
        let (key, last) = subject.rsplit_once('.').unwrap_or(("", subject));
        let statistic = STATISTICS
            .into_iter()
            .find(|name| name.eq_ignore_ascii_case(last));
        let key = if statistic.is_some() { key } else { subject };
        Ok(Self {
            key: (!key.is_empty()).then(|| key.to_owned()),
            statistic,
            limit,
            is_upper: false,
        })
    }

    /// Fails over a value, which is given as for [`Self::at_least`].
    pub fn at_most(text: &str) -> Result<Self> {
        Ok(Self {
            is_upper: true,
            ..Self::at_least(text)?
        })
    }
}

/// A gate in a measurement.
pub(super) struct Watch {
    gate: Gate,
    key: String,
    /// The worst value so far, with its frame's number and time.
    worst: Option<(f64, Option<u64>, Option<f64>)>,
}

impl Watch {
    /// Fails if the measurement, whose keys these are, does not have the gate's.
    pub fn new(gate: &Gate, models: &[ModelInfo], keys: &[String]) -> Result<Self> {
        let Some(key) = gate.key.as_ref().or(models.first().map(|model| &model.key)) else {
            bail!(
                Request,
                "a gate without a key is for a model's score, but there is no model"
            );
        };
        if !keys.contains(key) {
            bail!(
                Request,
                "a gate names '{key}', which is neither a key nor a statistic; the keys are {}, and the statistics are {}",
                listed(keys),
                listed(STATISTICS)
            );
        }
        Ok(Self {
            gate: gate.clone(),
            key: key.clone(),
            worst: None,
        })
    }

    pub fn add(&mut self, frame: &FrameRecord) {
        let Some(value) = frame.scores.get(&self.key) else {
            return;
        };
        let is_worse = |(worst, ..): (f64, _, _)| {
            if self.gate.is_upper {
                value > worst
            } else {
                value < worst
            }
        };
        if self.worst.is_none_or(is_worse) {
            self.worst = Some((
                value,
                frame.reference_frame.or(frame.distorted_frame),
                frame.time(),
            ));
        }
    }

    pub fn judge(&self, results: &Results) -> GateResult {
        let Gate {
            statistic,
            limit,
            is_upper,
            ..
        } = self.gate;
        let own = results
            .own_pooling(&self.key)
            .filter(|_| statistic.is_none());
        let statistic = statistic.unwrap_or("mean");
        let subject = match own {
            Some(_) => self.key.clone(),
            None => format!("{}.{statistic}", self.key),
        };
        let named = results
            .get(&self.key)
            .map(|pooled| pooled.named())
            .unwrap_or_default();
        let pooled = named.into_iter().find(|(name, _)| name == statistic);
        let value = own.or(pooled.map(|(_, value)| value));
        let (_, worst_frame, worst_time) = self.worst.unwrap_or_default();
        GateResult {
            rule: format!("{subject} {} {limit}", if is_upper { "<=" } else { ">=" }),
            passed: value.is_some_and(|value| {
                if is_upper {
                    value <= limit
                } else {
                    value >= limit
                }
            }),
            value,
            worst_frame,
            worst_time,
        }
    }
}

impl GateResult {
    /// The rules that come with any gate, since frames without a partner cannot lower a score.
    pub(super) fn of_unscored_frames(
        [references, distorted]: [u64; 2],
        missing: Option<Missing>,
        allowed: u64,
    ) -> impl Iterator<Item = Self> {
        let lost = missing.map_or(references, |missing| references.min(missing.lost() as u64));
        let inserted = missing.map_or(0, |missing| distorted.min(missing.inserted as u64));
        let rule = |kind, count: u64| Self {
            rule: format!("{kind} frames <= {allowed}"),
            passed: count <= allowed,
            value: Some(count as f64),
            worst_frame: None,
            worst_time: None,
        };
        [rule("missing reference", lost)]
            .into_iter()
            .chain((inserted > 0).then(|| rule("inserted", inserted)))
    }
}

impl fmt::Display for GateResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} {}",
            self.rule,
            if self.passed { "holds" } else { "fails" }
        )?;
        match self.value {
            Some(value) => write!(f, ", with {}", (value * 1e4).round() / 1e4),
            None => write!(f, ", with no value"),
        }
    }
}
