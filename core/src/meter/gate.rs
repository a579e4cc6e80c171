//! Gates: rules that a measurement passes or fails.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::survey::Missing;
use super::{ModelInfo, Results};
use crate::error::{bail, error, listed};
use crate::{FrameRecord, Pooled, Result};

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
    pub(super) key: Option<String>,
    /// `None` for the metric's own pooling, or else the mean.
    pub(super) statistic: Option<&'static str>,
    pub(super) limit: f64,
    pub(super) is_upper: bool,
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

    /// Its key, if that is among those of a measurement. `noun` is what the user calls it.
    pub(super) fn key_among(
        &self,
        models: &[ModelInfo],
        keys: &[String],
        noun: &str,
    ) -> Result<String> {
        let Some(key) = self.key.as_ref().or(models.first().map(|model| &model.key)) else {
            bail!(
                Request,
                "a {noun} without a key is for a model's score, but there is no model"
            );
        };
        if !keys.contains(key) {
            bail!(
                Request,
                "a {noun} names '{key}', which is neither a key nor a statistic; the keys are {}, and the statistics are {}",
                listed(keys),
                listed(STATISTICS)
            );
        }
        Ok(key.clone())
    }

    pub(super) fn statistic(&self) -> &'static str {
        self.statistic.unwrap_or("mean")
    }

    pub(super) fn value_in(&self, pooled: &Pooled) -> Option<f64> {
        let mut named = pooled.named().into_iter();
        named.find_map(|(name, value)| (name == self.statistic()).then_some(value))
    }

    pub(super) fn is_worse(&self, value: f64, other: f64) -> bool {
        if self.is_upper {
            value > other
        } else {
            value < other
        }
    }

    pub(super) fn admits(&self, value: f64) -> bool {
        !(value.is_nan() || self.is_worse(value, self.limit))
    }

    pub(super) fn rule(&self, subject: &str) -> String {
        format!(
            "{subject} {} {}",
            if self.is_upper { "<=" } else { ">=" },
            self.limit
        )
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
        Ok(Self {
            gate: gate.clone(),
            key: gate.key_among(models, keys, "gate")?,
            worst: None,
        })
    }

    pub fn add(&mut self, frame: &FrameRecord) {
        let Some(value) = frame.scores.get(&self.key) else {
            return;
        };
        if self
            .worst
            .is_none_or(|(worst, ..)| self.gate.is_worse(value, worst))
        {
            self.worst = Some((
                value,
                frame.reference_frame.or(frame.distorted_frame),
                frame.time(),
            ));
        }
    }

    pub fn judge(&self, results: &Results) -> GateResult {
        let gate = &self.gate;
        let own = results
            .own_pooling(&self.key)
            .filter(|_| gate.statistic.is_none());
        let subject = match own {
            Some(_) => self.key.clone(),
            None => format!("{}.{}", self.key, gate.statistic()),
        };
        let value = own.or_else(|| gate.value_in(results.get(&self.key)?));
        let (_, worst_frame, worst_time) = self.worst.unwrap_or_default();
        GateResult {
            rule: gate.rule(&subject),
            passed: value.is_some_and(|value| gate.admits(value)),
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
