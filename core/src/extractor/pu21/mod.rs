//! PSNR and SSIM of luminance in a perceptually uniform encoding, which makes them fit for HDR.
//!
//! After Mantiuk and Azimi, "PU21: A novel perceptually uniform encoding for adapting existing quality
//! metrics for HDR" (2021), which has the coefficients.

mod cpu;
mod params;

use std::collections::VecDeque;

use super::float::WideSum;
use super::light::options::{MATRIX, PRIMARIES, RANGE, TRANSFER};
use super::light::{Curve, Display, Light};
use super::{
    Extraction, ExtractorInfo, Feature, Finisher, Kernel, Options, Reads, Twins, append, keys_of,
};
use crate::backend::cpu::Work;
use crate::backend::gpu::Passes;
use crate::{Format, OptionInfo, Result};
use params::{TAPS, TILE_HEIGHT, TILE_WIDTH};

include!(concat!(env!("OUT_DIR"), "/pu21_errors.rs"));

const VARIANT: OptionInfo = OptionInfo::choice(
    "variant",
    &["banding_glare", "banding", "peaks", "peaks_glare"],
)
.about(
    "Which thresholds of the eye the encoding is fitted to, and whether it allows for glare.",
    "variant=peaks",
);

#[rustfmt::skip]
const COEFFICIENTS: [[f64; 7]; 4] = [
    [0.353487901, 0.3734658629, 8.277049286e-5, 0.9062562627, 0.09150303166, 0.9099517204, 596.3148142],
    [1.070275272, 0.4088273932, 0.153224308, 0.2520326168, 1.063512885, 1.14115047, 521.4527484],
    [1.043882782, 0.6459495343, 0.3194584211, 0.374025247, 1.114783422, 1.095360363, 384.9217577],
    [816.885024, 1479.463946, 0.001253215609, 0.9329636822, 0.06746643971, 1.573435413, 419.6006374],
];
/// The luminances that the encoding covers, and the one whose code is the peak signal, in cd/m².
const DARKEST: f64 = 0.005;
const BRIGHTEST: f64 = 10_000.0;
const WHITE: f64 = 100.0;
/// In dB. Equal pictures get this.
const HIGHEST_PSNR: f64 = 120.0;

pub(super) const INFO: ExtractorInfo = ExtractorInfo {
    about: "PSNR in dB and SSIM of the luminance of HDR or SDR pictures, as the eye spaces it. Higher is better.",
    options: &[VARIANT, RANGE, MATRIX, TRANSFER, PRIMARIES],
    min_size: TAPS as u32,
    tolerance: 1e-3,
    twin_tolerance: 1e-4,
    features: &[Feature::plain("pu21_psnr"), Feature::plain("pu21_ssim")],
    reads: |_| Reads::LUMA.with_chroma(true),
    twins: Some(Twins::COMPLETE),
    follows_tags: true,
    ..ExtractorInfo::new("pu21", prepare)
};

/// No option renames the keys, so there is only ever one variant.
fn prepare(variants: &[&Options], format: Format) -> Result<Extraction> {
    let [a, b, c, power, outer_power, origin, scale] =
        COEFFICIENTS[variants[0].number(&VARIANT) as usize];
    let encoded = |luminance: f64| {
        let raised = luminance.powf(power);
        scale * (((a + b * raised) / (1.0 + c * raised)).powf(outer_power) - origin)
    };
    // Light is counted in multiples of the darkest, so that the curve starts with an octave.
    let mut display = Display::REFERENCE;
    display.from_xyz[1][1] /= DARKEST;
    let (size, peak) = (format.component_size(0), encoded(WHITE));
    Ok(Extraction {
        kernel: Box::new(Errors {
            size,
            lights: Light::pair(variants[0], format, display)?,
            encoding: Curve::new(0, (BRIGHTEST / DARKEST) as f32, |light| {
                encoded(light * DARKEST)
            }),
            stabilisers: [0.01, 0.03].map(|share: f64| (share * peak).powi(2) as f32),
        }),
        finishers: vec![Box::new(Scores { size, peak })],
    })
}

/// Its sums are two [`WideSum`]s: of the squared errors, and of what each window's SSIM lacks of one.
struct Errors {
    size: (usize, usize),
    lights: [Light; 2],
    encoding: Curve,
    /// For the means and for the variances.
    stabilisers: [f32; 2],
}

impl Kernel for Errors {
    fn sums(&self) -> usize {
        4
    }

    fn run_on_cpu(&self, work: &Work, _: &mut [u32]) {
        cpu::run(self, work);
    }

    fn add_passes(&self, passes: &mut Passes) {
        let params = Params {
            width: self.size.0 as i32,
            height: self.size.1 as i32,
            lights: self.lights.each_ref().map(|light| light.table(passes)),
            encoding: passes.table(self.encoding.table()),
            stabilisers: self.stabilisers,
            sums: passes.sum(0),
        };
        passes.add(&ERRORS, self.size, (TILE_WIDTH, TILE_HEIGHT), params);
    }
}

struct Scores {
    size: (usize, usize),
    peak: f64,
}

impl Finisher for Scores {
    fn keys(&self) -> Vec<String> {
        keys_of(INFO.features)
    }

    fn push(&mut self, sums: &[i64], queues: &mut [VecDeque<f64>]) {
        let ((width, height), reach) = (self.size, TAPS as usize - 1);
        let error = WideSum::value(sums) / (width * height) as f64;
        let loss = WideSum::value(&sums[2..]) / ((width - reach) * (height - reach)) as f64;
        let psnr = 10.0 * (self.peak * self.peak / error).log10();
        append(queues, [psnr.min(HIGHEST_PSNR), 1.0 - loss]);
    }
}
