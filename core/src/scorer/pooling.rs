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
            .find(|method| method.to_string().eq_ignore_ascii_case(text.trim()))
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
    /// Only a [`Meter`](crate::Meter) computes these, since they take every frame's value.
    pub percentiles: Option<Percentiles>,
}

/// Percentiles by the nearest rank: each is the lowest value that this share of the frames does not
/// exceed, so it is a value that some frame had. Values that are not a number are left out.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Percentiles {
    pub p1: f64,
    pub p5: f64,
    pub p25: f64,
    pub median: f64,
}

impl Percentiles {
    /// Each one's name in reports, and its share in percent.
    pub(crate) const NAMED: [(&str, u64); 4] = [("p1", 1), ("p5", 5), ("p25", 25), ("median", 50)];

    /// The position of each among `count` sorted values, of which there is at least one.
    pub(crate) fn positions(count: u64) -> [u64; 4] {
        Self::NAMED.map(|(_, percent)| (count * percent).div_ceil(100) - 1)
    }

    pub(crate) fn from_array([p1, p5, p25, median]: [f64; 4]) -> Self {
        Self {
            p1,
            p5,
            p25,
            median,
        }
    }

    pub(crate) fn to_array(self) -> [f64; 4] {
        [self.p1, self.p5, self.p25, self.median]
    }
}

impl Pooled {
    /// Pools these values, if there are any.
    pub fn of(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        let mut pool = Pool::default();
        values.into_iter().for_each(|value| pool.add(value));
        pool.pooled()
    }

    /// Each value under its name in JSON. The percentiles go before the last value, so that the lines
    /// shared with libvmaf's reports stay identical: at the end, they would add a comma to one.
    pub(crate) fn named(&self) -> Vec<(String, f64)> {
        let mut all = Vec::from_iter(
            PoolMethod::ALL
                .iter()
                .map(|&method| (method.to_string(), self.get(method))),
        );
        if let Some(percentiles) = self.percentiles {
            let (names, last) = (
                Percentiles::NAMED.map(|(name, _)| name.to_owned()),
                all.len() - 1,
            );
            all.splice(last..last, names.into_iter().zip(percentiles.to_array()));
        }
        all
    }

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
    /// Values for the whole stream, as in [`Results::aggregates`](crate::meter::Results::aggregates).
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
pub(super) struct Pool {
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
            percentiles: None,
        })
    }
}
