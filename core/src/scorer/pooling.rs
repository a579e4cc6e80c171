//! Running statistics of each key over the stream.

use std::fmt;
use std::str::FromStr;

use crate::error::{error, listed};
use crate::{Error, Format, Receipt, Result};

/// A way to reduce the frames' values to one.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum PoolMethod {
    /// The smallest.
    Min,
    /// The largest.
    Max,
    /// The arithmetic mean.
    #[default]
    Mean,
    /// The harmonic mean of the values plus one, less one, so that a zero does not decide it.
    HarmonicMean,
}

impl PoolMethod {
    /// The methods that reports hold, in their order there.
    pub const ALL: &[Self] = &[Self::Min, Self::Max, Self::Mean, Self::HarmonicMean];
}

impl fmt::Display for PoolMethod {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Min => "min",
            Self::Max => "max",
            Self::Mean => "mean",
            Self::HarmonicMean => "harmonic_mean",
        })
    }
}

impl FromStr for PoolMethod {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::ALL
            .iter()
            .copied()
            .find(|method| method.to_string() == text)
            .ok_or_else(|| {
                error!(
                    Request,
                    "unknown pooling method '{text}'; the methods are {}",
                    listed(Self::ALL)
                )
            })
    }
}

/// One key's values, pooled by each [`PoolMethod`].
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Pooled {
    pub min: f64,
    pub max: f64,
    pub mean: f64,
    pub harmonic_mean: f64,
}

impl Pooled {
    /// The value by one method.
    pub fn get(&self, method: PoolMethod) -> f64 {
        match method {
            PoolMethod::Min => self.min,
            PoolMethod::Max => self.max,
            PoolMethod::Mean => self.mean,
            PoolMethod::HarmonicMean => self.harmonic_mean,
        }
    }
}

/// The result for the frames pulled so far.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Summary {
    /// The pictures' format.
    pub format: Format,
    /// The pairs, with those that subsampling left out.
    pub frames: u64,
    /// Pairs per second of wall time.
    pub fps: f64,
    /// Each key with its pooled values, in the order of the frames' scores. Empty with no frame.
    pub metrics: Vec<(String, Pooled)>,
    /// Values that exist only for the whole stream, such as `apsnr_y`.
    pub aggregates: Vec<(String, f64)>,
    /// What ran where.
    pub receipt: Receipt,
}

impl Summary {
    /// The pooled values of one key of [`Self::metrics`].
    pub fn get(&self, key: &str) -> Option<&Pooled> {
        self.metrics
            .iter()
            .find(|(name, _)| name == key)
            .map(|(_, pooled)| pooled)
    }
}

#[derive(Clone, Default)]
pub(crate) struct Pool {
    count: u64,
    min: f64,
    max: f64,
    sum: f64,
    reciprocal_sum: f64,
}

impl Pool {
    pub fn add(&mut self, value: f64) {
        if self.count == 0 || value < self.min {
            self.min = value;
        }
        if self.count == 0 || value > self.max {
            self.max = value;
        }
        self.count += 1;
        self.sum += value;
        self.reciprocal_sum += 1.0 / (value + 1.0);
    }

    pub fn pooled(&self) -> Option<Pooled> {
        let count = self.count as f64;
        (self.count > 0).then(|| Pooled {
            min: self.min,
            max: self.max,
            mean: self.sum / count,
            harmonic_mean: count / self.reciprocal_sum - 1.0,
        })
    }
}
