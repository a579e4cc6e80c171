//! What follows from one set of options and the pictures' format, for every back end.

use std::f64::consts::{E, TAU};

use super::options;
use super::params::{ORDER, SIDE, STEP};
use crate::Format;
use crate::extractor::Options;
use crate::extractor::float::{
    Border, Filter, Method, Rescaler, gaussian, least_side, prescaled_size, scored_size,
    vif_filter_size, vif_taps,
};

/// What is compared.
#[derive(Clone, Copy, PartialEq)]
pub enum Subject {
    /// U and V, as two channels.
    Chroma,
    /// The earlier luma less the current one, which for both inputs may be the reference's.
    Change { to_reference: bool },
}

/// Each channel has two planes: the reference's, then the distorted picture's.
pub struct Plan {
    pub format: Format,
    pub subject: Subject,
    pub rescaler: Option<Rescaler>,
    pub reduction: Filter,
    pub local_mean: Filter,
    pub reduced_size: (usize, usize),
    /// That of the details: the reduced size, cut to whole blocks.
    pub size: (usize, usize),
    pub weighting: Weighting,
}

/// How two blocks' variances and entropies become their difference.
pub struct Weighting {
    /// One over the noise's variance.
    pub per_noise: f32,
    /// The entropy of a block of noise alone. What a block has beyond it is its information.
    pub noise_entropy: f32,
    pub least_information: f32,
    /// The distorted block's share in the variance that weights each block's entropy.
    pub shares: [f32; 2],
    /// One where libvmaf rounds `1 + variance` for the reference only, else zero. Equal pictures
    /// then score about 1e-6, and the v1 models tell that from the zero of a singular matrix.
    pub kept_rounding: f32,
}

/// As in libvmaf, a factor close to one is one.
fn prescale(options: &Options) -> f64 {
    let factor = options.number(&options::PRESCALE);
    if (factor - 1.0).abs() < 1e-3 {
        1.0
    } else {
        factor
    }
}

/// The side of the smallest plane that is reduced to a whole block.
pub fn least_plane(options: &Options) -> u32 {
    least_side((STEP * SIDE) as usize, prescale(options))
}

impl Plan {
    pub fn new(subject: Subject, options: &Options, format: Format) -> Self {
        let original = scored_size(format, usize::from(subject == Subject::Chroma));
        let factor = prescale(options);
        let scaled = prescaled_size(original, factor);
        let (step, side) = (STEP as usize, SIDE as usize);
        let method = Method::ALL[options.number(&options::PRESCALE_METHOD) as usize];
        let kernel_scale = options.number(&options::KERNELSCALE);
        // One window stands for those of four halvings, so its deviation is twice theirs.
        let window = vif_filter_size(1, kernel_scale);
        let filter = |taps, step| Filter {
            taps,
            border: Border::Mirror,
            step,
        };
        let reduced_size = (scaled.0 / step, scaled.1 / step);
        Self {
            format,
            subject,
            rescaler: (factor != 1.0).then(|| Rescaler::new(method, original, scaled)),
            reduction: filter(gaussian(window, 2.0 * window as f32 / 5.0), step),
            local_mean: filter(vif_taps(4, kernel_scale), 1),
            reduced_size,
            size: (reduced_size.0 / side * side, reduced_size.1 / side * side),
            weighting: Weighting::new(options),
        }
    }

    pub fn channels(&self) -> usize {
        1 + usize::from(self.subject == Subject::Chroma)
    }

    pub fn planes(&self) -> usize {
        2 * self.channels()
    }

    /// For each channel, the sum of the blocks' differences and the number of singular matrices.
    pub fn sums(&self) -> usize {
        2 * self.channels()
    }

    pub fn reduced_area(&self) -> usize {
        self.reduced_size.0 * self.reduced_size.1
    }

    pub fn area(&self) -> usize {
        self.size.0 * self.size.1
    }

    pub fn blocks(&self) -> usize {
        self.area() / ORDER as usize
    }

    /// Whether a block has only just enough positions for a covariance matrix that is not singular.
    pub fn is_barely_regular(&self) -> bool {
        let positions = |length: usize| (length + 1).saturating_sub(SIDE as usize);
        positions(self.size.0) * positions(self.size.1) == ORDER as usize + 1
    }
}

impl Weighting {
    fn new(options: &Options) -> Self {
        const SHARES: [[f32; 2]; 7] = [
            [0.0, 1.0],
            [0.0, 0.0],
            [1.0, 1.0],
            [0.5, 0.5],
            [0.0, 0.5],
            [0.0, 0.25],
            [0.0, 0.75],
        ];
        let noise = options.number(&options::SIGMA_NN);
        let mode = options.number(&options::WEIGHT_VAR_MODE) as usize;
        let per_block = |ratio: f64| (f64::from(ORDER) * ratio.log2()) as f32;
        Self {
            per_noise: noise.recip() as f32,
            noise_entropy: per_block(TAU * E * noise),
            least_information: per_block(1.0 + options.number(&options::NN_FLOOR)),
            shares: SHARES[mode],
            kept_rounding: (mode >= 4).into(),
        }
    }
}
