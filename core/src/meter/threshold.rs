//! Thresholds: gates that each window is held to, and that raise an event when they fail or recover.

use std::str::FromStr;

use super::event::Crossing;
use super::{Event, Gate, GateResult, ModelInfo, Settings, percentiles};
use crate::error::{bail, error};
use crate::{Better, Error, FrameScores, Pooled, Result};

/// A limit for every window. It parses from `[KEY.][STATISTIC=]VALUE[..RECOVERY]`, such as `80..85`,
/// `psnr_y.min=30` or `cambi.max=5`. It fails on the metric's worse side, or on the side that `>=` or `<=` in
/// place of `=` rules out. It recovers at `RECOVERY`, which by default is a little inside the limit.
#[derive(Clone, Debug, PartialEq)]
pub struct Threshold {
    gate: Gate,
    recovery: f64,
    /// A number alone has no hysteresis, and raises [`Event::BelowThreshold`].
    is_plain: bool,
}

impl Threshold {
    fn plain(limit: f64) -> Self {
        let gate = Gate {
            key: None,
            statistic: None,
            limit,
            is_upper: false,
        };
        Self {
            gate,
            recovery: limit,
            is_plain: true,
        }
    }

    /// Parses thresholds that are joined by `|`.
    pub fn parse_list(text: &str) -> Result<Vec<Self>> {
        let each = text.split('|').filter(|one| !one.trim().is_empty());
        each.map(str::parse).collect()
    }

    pub(super) fn all_of(settings: &Settings) -> Vec<Self> {
        let plain = settings.threshold.map(Self::plain);
        Vec::from_iter(plain.into_iter().chain(settings.thresholds.iter().cloned()))
    }
}

impl FromStr for Threshold {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let number = |text: &str| {
            text.trim()
                .parse()
                .ok()
                .filter(|number: &f64| number.is_finite())
        };
        if let Some(limit) = number(text) {
            return Ok(Self::plain(limit));
        }
        let (rule, recovery) = match text.split_once("..") {
            None => (text, None),
            Some((rule, recovery)) => (
                rule,
                Some(number(recovery).ok_or_else(|| {
                    error!(
                        Request,
                        "the threshold '{text}' must have a number after '..', as in 80..85"
                    )
                })?),
            ),
        };
        let mut gate = Gate::at_least(&rule.replace("<=", "=").replace(">=", "="))?;
        let lower_is_better = gate.key.as_deref().and_then(Better::of_key) == Some(Better::Lower);
        gate.is_upper = rule.contains("<=") || (lower_is_better && !rule.contains(">="));
        let size = gate.limit.abs();
        let recovery = recovery.unwrap_or(match gate.is_upper {
            true => gate.limit - size / 20.0,
            // The bounded scales end at 1, 10 or 100, and the recovery must be within reach.
            false => gate.limit + size.min(10f64.powf(size.log10().ceil()) - size) / 20.0,
        });
        if !gate.admits(recovery) {
            let side = if gate.is_upper { "over" } else { "under" };
            bail!(
                Request,
                "the threshold '{text}' fails {side} {}, so it cannot recover at {recovery}",
                gate.limit
            );
        }
        Ok(Self {
            gate,
            recovery,
            is_plain: false,
        })
    }
}

/// A threshold in a stream.
pub(super) struct Sentry {
    threshold: Threshold,
    key: String,
    /// Those of the open window.
    values: Vec<f64>,
    has_failed: bool,
    /// The worst window's value and time, in this measurement.
    worst: Option<(f64, Option<f64>)>,
}

impl Sentry {
    pub fn new(threshold: Threshold) -> Self {
        Self {
            threshold,
            key: String::new(),
            values: Vec::new(),
            has_failed: false,
            worst: None,
        }
    }

    /// Fails if the measurement, whose keys these are, does not have the threshold's.
    pub fn start(&mut self, models: &[ModelInfo], keys: &[String]) -> Result<()> {
        self.key = self.threshold.gate.key_among(models, keys, "threshold")?;
        Ok(())
    }

    pub fn add(&mut self, scores: &FrameScores) {
        self.values
            .extend(scores.get(&self.key).filter(|value| !value.is_nan()));
    }

    fn rule(&self) -> String {
        let gate = &self.threshold.gate;
        gate.rule(&format!("{}.{}", self.key, gate.statistic()))
    }

    /// Judges the window that began at `time`. One without values changes nothing.
    pub fn close_window(&mut self, time: Option<f64>) -> Option<Event> {
        let (
            values,
            Threshold {
                gate,
                recovery,
                is_plain,
            },
        ) = (std::mem::take(&mut self.values), &self.threshold);
        let mut pooled = Pooled::of(values.iter().copied())?;
        pooled.percentiles = percentiles::of(values);
        let value = gate.value_in(&pooled)?;
        if self
            .worst
            .is_none_or(|(worst, _)| gate.is_worse(value, worst))
        {
            self.worst = Some((value, time));
        }
        let has_failed = gate.is_worse(
            value,
            if self.has_failed {
                *recovery
            } else {
                gate.limit
            },
        );
        if std::mem::replace(&mut self.has_failed, has_failed) == has_failed {
            return None;
        }
        let (threshold, rule) = (gate.limit, self.rule());
        let crossed = |event| Event::Crossed {
            event,
            rule,
            value,
            threshold,
        };
        Some(match has_failed {
            true if *is_plain => Event::BelowThreshold {
                mean: value,
                threshold,
            },
            false if *is_plain => Event::Recovered {
                mean: value,
                threshold,
            },
            true if gate.is_upper => crossed(Crossing::AboveThreshold),
            true => crossed(Crossing::BelowThreshold),
            false => crossed(Crossing::Recovered),
        })
    }

    /// How the worst window of the measurement did.
    pub fn conclude(&mut self) -> GateResult {
        let (value, time) = self.worst.take().unzip();
        GateResult {
            rule: format!("{} in every window", self.rule()),
            passed: value.is_some_and(|value| self.threshold.gate.admits(value)),
            value,
            worst_frame: None,
            worst_time: time.flatten(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_fails_on_its_metrics_worse_side_and_recovers_within_its_scale() {
        for (text, is_upper, recovery) in [
            (" 80 ", false, 80.0),
            ("mean=80", false, 81.0),
            ("80 .. 85", false, 85.0),
            ("psnr_y.MIN=30", false, 31.5),
            ("float_ssim=0.99", false, 0.9905),
            ("p1=100", false, 100.0),
            ("cambi.max=5", true, 4.75),
            ("cambi>=0", false, 0.0),
            ("psnr_y <= 50.5..40.5", true, 40.5),
        ] {
            let threshold: Threshold = text.parse().unwrap();
            assert_eq!(threshold.gate.is_upper, is_upper, "{text}");
            assert!((threshold.recovery - recovery).abs() < 1e-12, "{text}");
        }
        for text in [
            "",
            "80..",
            "80..70",
            "cambi=5..6",
            "psnr_y<30",
            "80,5",
            "nan",
        ] {
            assert!(text.parse::<Threshold>().is_err(), "{text}");
        }
    }
}
