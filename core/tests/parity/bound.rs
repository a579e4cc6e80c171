//! How far two values may lie apart.

use vmaf_twin::ExtractorInfo;

#[derive(Clone, Copy)]
pub struct Bound {
    pub limit: f64,
    /// Whether the limit is a fraction of the larger value.
    pub relative: bool,
    /// For that fraction, smaller values count as this.
    pub least_unit: f64,
}

impl Bound {
    pub const EXACT: Self = Self::absolute(0.0);

    pub const fn absolute(limit: f64) -> Self {
        Self {
            limit,
            relative: false,
            least_unit: 0.0,
        }
    }

    /// For the CPU against the oracle.
    pub fn on_cpu(extractor: &ExtractorInfo) -> Self {
        Self {
            limit: extractor.tolerance,
            relative: extractor.relative_tolerance,
            least_unit: 0.0,
        }
    }

    /// For a twin against the CPU.
    pub fn of_twin(extractor: &ExtractorInfo) -> Self {
        Self {
            limit: extractor.twin_tolerance,
            ..Self::on_cpu(extractor)
        }
    }

    /// How far an option must move a value, so that no path can ignore it and pass.
    pub fn of_bite(extractor: &ExtractorInfo) -> Self {
        let limit = 10.0 * extractor.tolerance.max(extractor.twin_tolerance);
        Self {
            limit,
            ..Self::on_cpu(extractor)
        }
    }

    /// In the limit's unit. Zero for equal infinities and for two NaNs; infinite if only one is.
    pub fn distance(self, a: f64, b: f64) -> f64 {
        let unit = if self.relative {
            a.abs().max(b.abs()).max(self.least_unit)
        } else {
            1.0
        };
        match (a - b).abs() / unit {
            _ if a == b || (a.is_nan() && b.is_nan()) => 0.0,
            distance if distance.is_nan() => f64::INFINITY,
            distance => distance,
        }
    }
}
