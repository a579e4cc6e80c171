//! Which end of a metric's scale is the good one.

use serde::Serialize;

use super::{ExtractorInfo, extractors};

/// Which end of a metric's scale is the good one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Better {
    /// As with VMAF.
    Higher,
    /// As with butteraugli.
    Lower,
}

impl Better {
    /// For a feature's key. `None` if it is unknown, or if neither end is better.
    pub fn of_key(key: &str) -> Option<Self> {
        source_of(key)?.better
    }

    /// A score, turned so that higher is better.
    pub fn as_quality(self, score: f64) -> f64 {
        match self {
            Self::Higher => score,
            Self::Lower => -score,
        }
    }
}

/// The extractor that gives a key. Options add endings to keys.
pub(crate) fn source_of(key: &str) -> Option<&'static ExtractorInfo> {
    extractors().find(|extractor| {
        let mut endings = extractor
            .features
            .iter()
            .filter_map(|feature| key.strip_prefix(feature.key));
        endings.any(|ending| ending.is_empty() || ending.starts_with('_'))
    })
}
