//! How far two values may lie apart.

use vmaf_twin::{ExtractorInfo, extractors};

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

    /// A SpEED score is a mean of differences between products of some hundreds, which libvmaf
    /// holds in single precision, in steps of 3e-5. So the bound of a score below one is that of one.
    pub fn of_speed() -> Self {
        let extractor = extractors().find(|extractor| extractor.name == "speed_chroma");
        Self {
            least_unit: 1.0,
            ..Self::on_cpu(extractor.expect("it is registered"))
        }
    }

    /// The bound of a key, where it is not the extractor's own.
    pub fn exceptional(extractor: &str, key: &str) -> Option<Self> {
        if extractor.starts_with("speed_") {
            return Some(Self::of_speed());
        }
        // The sums that `debug` adds reach millions, and twins make their terms in single precision,
        // with the device's own logarithm.
        let sums = ["vif_num", "vif_den", "adm_num", "adm_den"];
        sums.iter().any(|sum| key.starts_with(sum)).then_some(Self {
            limit: 1e-5,
            relative: true,
            ..Self::EXACT
        })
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
