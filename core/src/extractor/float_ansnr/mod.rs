//! The anti-noise signal-to-noise ratio: of the lightly blurred reference, against its difference
//! to the more strongly blurred distorted picture. `float_anpsnr` takes the peak as the signal.
//!
//! It runs on the CPU alone.

mod cpu;

use std::collections::VecDeque;

use super::float::sample_unit;
use super::{Extraction, ExtractorInfo, Feature, Finisher, Kernel, Options, append, keys_of, psnr};
use crate::backend::cpu::Work;
use crate::{Format, Result};

pub(super) const INFO: ExtractorInfo = ExtractorInfo {
    about: "Signal to noise between differently blurred pictures, in decibels: higher is better.",
    min_size: 3,
    tolerance: 1e-4,
    features: &[
        Feature::plain("float_ansnr"),
        Feature::plain("float_anpsnr"),
    ],
    ..ExtractorInfo::new("float_ansnr", prepare)
};

fn prepare(variants: &[&Options], format: Format) -> Result<Extraction> {
    let finisher = |_| Box::new(Ansnr(format)) as _;
    Ok(Extraction {
        kernel: Box::new(Ansnr(format)),
        finishers: variants.iter().map(finisher).collect(),
    })
}

/// Its statistics are the bits of two floats: the signal's energy and the noise's. On a flat
/// picture the noise is all rounding, far below any fixed point's last place.
struct Ansnr(Format);

impl Kernel for Ansnr {
    fn sums(&self) -> usize {
        2
    }

    fn scratch_words(&self) -> usize {
        2 * self.0.height() as usize
    }

    fn run_on_cpu(&self, work: &Work, scratch: &mut [u32]) {
        let energies = cpu::energies(work, bytemuck::cast_slice_mut(scratch));
        work.add(0, &energies.map(|energy| energy.to_bits().into()));
    }
}

impl Finisher for Ansnr {
    fn keys(&self) -> Vec<String> {
        keys_of(INFO.features)
    }

    fn push(&mut self, sums: &[i64], queues: &mut [VecDeque<f64>]) {
        let [signal, noise] = [0, 1].map(|index| f64::from(f32::from_bits(sums[index] as u32)));
        let ceiling = psnr::default_ceiling(self.0);
        let decibels = |ratio: f64| 10.0 * ratio.log10();
        let ansnr = if noise == 0.0 {
            ceiling
        } else {
            decibels(signal / noise)
        };
        let peak = f64::from(self.0.max_sample() as f32 * sample_unit(self.0));
        let anpsnr = decibels(peak * peak * self.0.pixels() as f64 / noise).min(ceiling);
        append(queues, [ansnr, anpsnr]);
    }
}
