//! Contrast sensitivity: how much each scale and direction of detail counts.
//!
//! The mix of single and double precision is libvmaf's. It decides the weights' last bits.

use std::f64::consts::PI;

use super::options::{CSF_DIAG_SCALE, CSF_MODE, CSF_SCALE, DISPLAY_HEIGHT, VIEW_DISTANCE};
use super::params::SCALES;
use crate::Result;
use crate::error::bail;
use crate::extractor::Options;

/// Viewing distance times display height for the default set-up, 1080 lines at three heights.
const STANDARD_VIEW: f64 = 3.0 * 1080.0;

/// The weights of the horizontal, vertical and diagonal bands at one scale.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Weights {
    pub real: [f32; 3],
    /// With [`fraction_bits`].
    pub fixed: [i32; 3],
}

pub fn fraction_bits(scale: usize) -> [i32; 3] {
    if scale == 0 { [21, 21, 23] } else { [32; 3] }
}

pub fn weights(options: &Options) -> Result<[Weights; SCALES]> {
    let (distance, height) = (
        options.number(&VIEW_DISTANCE),
        options.number(&DISPLAY_HEIGHT),
    );
    let (view, mode) = (distance * height, options.number(&CSF_MODE) as usize);
    if view < STANDARD_VIEW {
        bail!(
            Request,
            "adm_norm_view_dist times adm_ref_display_height must be at least {STANDARD_VIEW} \
             for adm's 16-bit arithmetic, not {view}"
        );
    }
    let real = match mode {
        0 => of_watson(options),
        1 => of_barten(options),
        _ => blend(height, distance)?[mode - 2],
    };
    let mut weights = std::array::from_fn(|scale| {
        let real = [real[0][scale], real[0][scale], real[1][scale]];
        let fixed = |band: usize| f64::from(real[band]) * 2f64.powi(fraction_bits(scale)[band]);
        Weights {
            real,
            fixed: [0, 1, 2].map(|band| fixed(band) as i32),
        }
    });
    let [finest, coarser @ ..]: &mut [Weights; SCALES] = &mut weights;
    if mode == 0 && (view - STANDARD_VIEW).abs() < 1e-8 {
        finest.fixed = [36453, 36453, 49417];
    }
    if finest.fixed.iter().any(|&weight| weight > 0xffff)
        || coarser
            .iter()
            .any(|weights| weights.fixed.contains(&i32::MAX))
    {
        bail!(
            Request,
            "these contrast weights overflow adm's fixed-point arithmetic; with adm_csf_mode=1, \
             set adm_csf_scale and adm_csf_diag_scale to about 0.003"
        );
    }
    Ok(weights)
}

/// The sensitivity to the straight and to the diagonal bands, at each scale.
type Sensitivities = [[f32; SCALES]; 2];

fn pixels_per_degree(options: &Options) -> f32 {
    (options.number(&VIEW_DISTANCE) * options.number(&DISPLAY_HEIGHT) * PI / 180.0) as f32
}

pub fn of_watson(options: &Options) -> Sensitivities {
    [0, 1].map(|band| std::array::from_fn(|scale| watson(scale, band, pixels_per_degree(options))))
}

pub fn of_barten(options: &Options) -> Sensitivities {
    [CSF_SCALE, CSF_DIAG_SCALE].map(|factor| {
        let unscaled = |scale| f64::from(barten(scale, pixels_per_degree(options)));
        std::array::from_fn(|scale| (unscaled(scale) * options.number(&factor)) as f32)
    })
}

/// The function of the ADM paper, for which diagonal detail is finer than it is.
pub fn of_li(options: &Options) -> Sensitivities {
    [1.0, 0.7].map(|obliqueness| {
        std::array::from_fn(|scale| {
            let frequency = f64::from(pixels_per_degree(options)) / f64::from(2 << scale);
            let frequency = f64::from((frequency / obliqueness) as f32);
            ((0.31 + 0.69 * frequency) * (-0.29 * frequency).exp()) as f32
        })
    })
}

/// Watson, Yang, Solomon and Villasenor, "Visibility of wavelet quantization noise" (1997):
/// one over the largest invisible quantisation step, for a straight (0) or diagonal (1) band.
fn watson(scale: usize, band: usize, pixels_per_degree: f32) -> f32 {
    const A: f32 = 0.495;
    const K: f32 = 0.466;
    const F0: f32 = 0.401;
    const ORIENTATION: [f32; 2] = [1.0, 0.534];
    const AMPLITUDE: [[f32; SCALES]; 2] = [
        [0.67234, 0.41317, 0.22727, 0.11792],
        [0.72709, 0.49428, 0.28688, 0.15214],
    ];

    let peak = f64::from(2 << scale) * f64::from(F0) * f64::from(ORIENTATION[band]);
    let decades = (peak / f64::from(pixels_per_degree)).log10() as f32;
    let threshold = 2.0 * f64::from(A) * 10f64.powf((K * decades * decades).into());
    1.0 / (threshold / f64::from(AMPLITUDE[band][scale])) as f32
}

/// Barten's model as simplified in Mantiuk et al., "HDR-VDP-2" (2011), at 100 cd/m².
fn barten(scale: usize, pixels_per_degree: f32) -> f32 {
    const LUMINANCE: f64 = 100.0;
    /// The neural sensitivity's parameters at 20 and at 150 cd/m².
    const DIM: [f32; 4] = [0.334278, 3.79542, 1.07327, 6.4635];
    const BRIGHT: [f32; 4] = [0.394533, 2.7755, 1.16577, 7.45665];
    /// The eye's optics, as weights and decay rates.
    const OPTICS: [(f32, f32); 4] = [
        (0.424_838_6, 0.028),
        (0.572_435_1, 0.37),
        (0.000_167_576_23, 37.0),
        (0.002_558_723_5, 360.0),
    ];
    const RECEPTORS: [f32; 4] = [30.162, 4.0627, 1.6596, 0.2712];

    let frequency = pixels_per_degree / (2 << scale) as f32;
    let [dim, bright, here] = [20.0, 150.0, LUMINANCE].map(|level| level.log10() as f32);
    let p: [f32; 4] =
        std::array::from_fn(|i| DIM[i] + (BRIGHT[i] - DIM[i]) / (bright - dim) * (here - dim));
    let high = (1.0 + f64::from(p[0] * frequency).powf(p[1].into())) as f32;
    let low = (1.0 / (1.0 - (-f64::from(frequency / 7.0).powi(2)).exp()).powf(p[2].into())) as f32;
    let neural = (f64::from(p[3]) / f64::from(high * low).sqrt()) as f32;

    let optics = OPTICS.iter().fold(0.0f32, |sum, &(weight, rate)| {
        (f64::from(sum) + f64::from(weight) * f64::from(-rate * frequency).exp()) as f32
    });
    let [peak, drop, transition, slope] = RECEPTORS;
    let darkness = f64::from(drop / LUMINANCE as f32).powf(transition.into());
    neural * optics * (f64::from(peak) * (darkness + 1.0).powf((-slope).into())) as f32
}

/// Netflix's measured blends for modes 2 and 3, each for the straight and the diagonal bands.
fn blend(height: f64, distance: f64) -> Result<[Sensitivities; 2]> {
    Ok(match (height, distance) {
        (1080.0, 3.0) | (2160.0, 1.5) => [
            [
                [0.01183, 0.025026, 0.04295, 0.058621],
                [0.004302, 0.011778, 0.023918, 0.035901],
            ],
            [
                [0.011249, 0.022606, 0.035930, 0.045673],
                [0.004097, 0.010921, 0.021430, 0.031313],
            ],
        ],
        (1080.0, 5.0) => [
            [
                [0.004212, 0.014809, 0.029642, 0.047464],
                [0.000984, 0.005852, 0.0146, 0.027574],
            ],
            [
                [0.004052, 0.013939, 0.026298, 0.038833],
                [0.000927, 0.005544, 0.013415, 0.024515],
            ],
        ],
        (2160.0, 3.0) => [
            [
                [0.00226, 0.01183, 0.025026, 0.04295],
                [0.000479, 0.004302, 0.011778, 0.023918],
            ],
            [
                [0.002166, 0.011249, 0.022606, 0.035930],
                [0.000447, 0.004097, 0.010921, 0.021430],
            ],
        ],
        (2160.0, 5.0) => [
            [
                [0.000092, 0.004212, 0.014809, 0.029642],
                [0.000050, 0.000984, 0.005852, 0.0146],
            ],
            [
                [0.000077, 0.004052, 0.013939, 0.026298],
                [0.000045, 0.000927, 0.005544, 0.013415],
            ],
        ],
        (720.0, 5.0) => [
            [
                [0.010144, 0.022561, 0.040309, 0.05672],
                [0.003463, 0.010282, 0.021839, 0.034641],
            ],
            [
                [0.009689, 0.020577, 0.034162, 0.044523],
                [0.003302, 0.009579, 0.019661, 0.030318],
            ],
        ],
        _ => bail!(
            Request,
            "adm_csf_mode 2 and 3 have no weights for {height} lines at {distance} heights; they \
             have 720 at 5, 1080 at 3 or 5, and 2160 at 1.5, 3 or 5"
        ),
    })
}
