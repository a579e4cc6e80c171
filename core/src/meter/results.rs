//! What a measurement comes to: all that a report says, apart from its frames.

use std::ops::Range;

use super::{Counts, GateResult, InputInfo, Pairing};
use crate::extractor::{Aggregate, Better, source_of};
use crate::{Pooled, Receipt, Summary, Warning};

/// The result for one distorted input. In a [`StoredReport`](crate::StoredReport), whatever its
/// format or version does not hold is `None`, empty or zero.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Results {
    /// False if the run was interrupted, or an input was damaged. A meter always sets it; only a stored
    /// report of version 1 leaves it `None`.
    pub complete: Option<bool>,
    /// Each key with its pooled values, in the order of the frames' scores.
    pub metrics: Vec<(String, Pooled)>,
    /// Values that exist only for the whole stream, such as `apsnr_y`, and the results of metrics
    /// that have [their own pooling](Self::own_pooling).
    pub aggregates: Vec<(String, f64)>,
    /// The pairs, with those that subsampling left out.
    pub pairs: u64,
    /// What became of the frames.
    pub counts: Counts,
    /// Every warning that bears on these scores.
    pub warnings: Vec<Warning>,
    /// How it did against each of the [gates](super::Settings::gates).
    pub gates: Vec<GateResult>,
    /// `None` in a meter without a reference.
    pub reference: Option<InputInfo>,
    /// The distorted input.
    pub distorted: Option<InputInfo>,
    /// The width and height at which the pictures were scored.
    pub size: Option<(u32, u32)>,
    /// The models, in the order of the request.
    pub models: Vec<ModelInfo>,
    /// The features that were asked for by name, with their options, such as `cvvdp=display=standard_fhd`.
    /// `None` if a stored report does not say.
    pub features: Option<Vec<String>>,
    /// How frames found their partners.
    pub pairing: Option<Pairing>,
    /// The first pair's distorted time less its reference time, in seconds.
    pub offset: Option<f64>,
    /// One pair in this many was scored.
    pub subsample: Option<u32>,
    /// The pairs that were asked for, if that was not the whole stream.
    pub range: Option<Range<u64>>,
    /// Pairs per second of wall time.
    pub fps: Option<f64>,
    /// What ran where. `None` if there was no pair.
    pub receipt: Option<Receipt>,
    /// The keys of the features that were asked for by name. Older reports do not say.
    pub(crate) feature_keys: Option<Vec<String>>,
    /// What [`Self::aggregates`] are computed from.
    pub(crate) aggregate_sums: Vec<(String, Aggregate)>,
}

/// Which model gave a score.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ModelInfo {
    /// The key of its score.
    pub key: String,
    /// The built-in model's version, or the file's path.
    pub source: String,
    /// The checksum of its file, in hexadecimal.
    pub sha256: String,
    /// The options that change its score, such as `enable_transform`.
    pub options: Vec<String>,
}

impl Results {
    /// The pooled values of one key of [`Self::metrics`].
    pub fn get(&self, key: &str) -> Option<&Pooled> {
        let found = self.metrics.iter().find(|(name, _)| name == key);
        found.map(|(_, pooled)| pooled)
    }

    /// The result for a key of [`Self::metrics`] whose metric has its own way of pooling, such as
    /// `xpsnr_y`. It takes the place of the mean.
    pub fn own_pooling(&self, key: &str) -> Option<f64> {
        self.get(key)?;
        let found = self.aggregates.iter().find(|(name, _)| name == key);
        found.map(|(_, value)| *value)
    }

    /// The gates that failed, in words, if any did.
    pub fn failed_gates(&self) -> Option<String> {
        let failed = self.gates.iter().filter(|gate| !gate.passed);
        failed
            .map(GateResult::to_string)
            .reduce(|all, next| format!("{all}; {next}"))
    }

    /// The pooled values of the first model's score.
    pub fn score(&self) -> Option<&Pooled> {
        self.get(&self.models.first()?.key)
    }

    /// The keys of the models, then those of the features that were asked for, each with its better end.
    /// For a stored report that does not say which those are, it leaves out the features of VMAF's models.
    pub fn main_metrics(&self) -> Vec<(&str, Option<Better>)> {
        let models = self
            .models
            .iter()
            .map(|model| model.key.as_str())
            .filter(|key| self.get(key).is_some());
        let mut metrics = Vec::from_iter(models.map(|key| (key, Some(Better::Higher))));
        let keys = self.metrics.iter().map(|(key, _)| key.as_str());
        let others = keys.filter(|key| self.models.iter().all(|model| model.key != *key));
        if let Some(named) = &self.feature_keys {
            metrics.extend(
                others
                    .filter(|key| named.iter().any(|own| own == key))
                    .map(|key| (key, Better::of_key(key))),
            );
            return metrics;
        }
        // A key that no extractor gives is a model's.
        let (features, models): (Vec<_>, Vec<_>) = others
            .filter(|key| !is_part_of_a_model(key))
            .partition(|key| source_of(key).is_some());
        metrics.extend(models.into_iter().map(|key| (key, Some(Better::Higher))));
        metrics.extend(features.into_iter().map(|key| (key, Better::of_key(key))));
        if metrics.is_empty() {
            metrics.extend(
                self.metrics
                    .iter()
                    .map(|(key, _)| (key.as_str(), Better::of_key(key))),
            );
        }
        metrics
    }

    /// Those of [`Self::features`] that have options, in the order of the alphabet.
    pub(crate) fn feature_options(&self) -> Option<Vec<&str>> {
        let mut all = Vec::from_iter(
            self.features
                .as_ref()?
                .iter()
                .map(String::as_str)
                .filter(|feature| feature.contains('=')),
        );
        all.sort_unstable();
        Some(all)
    }

    /// The part that a scorer knows.
    pub(crate) fn of_summary(summary: Summary) -> Self {
        Self {
            metrics: summary.metrics,
            aggregates: summary.aggregates,
            pairs: summary.frames,
            size: Some((summary.format.width(), summary.format.height())),
            fps: Some(summary.fps),
            receipt: Some(summary.receipt),
            ..Self::default()
        }
    }
}

/// A model's own feature, or one of the further scores of a collection of models.
fn is_part_of_a_model(key: &str) -> bool {
    const WORDS: [&str; 10] = [
        "adm", "aim", "vif", "motion", "speed", "mse", "hrs", "bagging", "stddev", "p95",
    ];
    let is_member_number = |word: &str| word.len() == 4 && word.starts_with("00");
    key.to_ascii_lowercase().split('_').any(|word| {
        WORDS.contains(&word.trim_end_matches(char::is_numeric))
            || WORDS.contains(&word)
            || is_member_number(word)
    })
}
