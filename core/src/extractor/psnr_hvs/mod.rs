//! PSNR of DCT coefficients, weighted by the eye's sensitivity and less what texture masks.
//!
//! From Ponomarenko and others, "On between-coefficient contrast masking of DCT basis functions"
//! (2007), with the integer transform and the sensitivities of the Daala codec's version.

mod cpu;
mod gpu;
mod options;
mod params;
mod transform;

use std::collections::VecDeque;

use super::float::scored_size;
use super::{
    Extraction, ExtractorInfo, Feature, Finisher, Kernel, Options, Reads, Twins, append, keys_of,
};
use crate::backend::cpu::Work;
use crate::backend::gpu::Passes;
use crate::{Format, Result};

/// The three components, then the total.
const FEATURES: [Feature; 4] = [
    Feature::plain("psnr_hvs_y"),
    Feature::plain("psnr_hvs_cb"),
    Feature::plain("psnr_hvs_cr"),
    Feature::plain("psnr_hvs"),
];

pub(super) const INFO: ExtractorInfo = ExtractorInfo {
    about: "PSNR weighted by the eye's sensitivity and by masking, in decibels: higher is better.",
    options: options::ALL,
    min_size: 16,
    tolerance: 5e-4,
    twin_tolerance: 5e-4,
    features: &FEATURES,
    reads: |options| Reads::LUMA.with_chroma(options.flag(&options::ENABLE_CHROMA)),
    twins: Some(Twins::COMPLETE),
    ..ExtractorInfo::new("psnr_hvs", prepare)
};

fn prepare(variants: &[&Options], format: Format) -> Result<Extraction> {
    let errors = |with_chroma: bool| {
        let components = if with_chroma && format.has_chroma() {
            3
        } else {
            1
        };
        Box::new(VisibleErrors { format, components })
    };
    let with_chroma = |options: &&Options| options.flag(&options::ENABLE_CHROMA);
    Ok(Extraction {
        kernel: errors(variants.iter().any(with_chroma)),
        finishers: (variants.iter())
            .map(|options| errors(with_chroma(options)) as _)
            .collect(),
    })
}

/// Its sums are the whole parts and the fractions of the blocks' errors, in each component.
struct VisibleErrors {
    format: Format,
    components: usize,
}

impl VisibleErrors {
    fn blocks(&self, component: usize) -> (usize, usize) {
        params::blocks(scored_size(self.format, component))
    }

    /// As a fraction of the squared peak.
    fn mean_error(&self, component: usize, sums: &[i64]) -> f64 {
        // The largest 16-bit pictures may need the sign bit too.
        let whole = sums[2 * component] as u64 as f64;
        let total = whole + sums[2 * component + 1] as f64 / f64::from(params::UNIT);
        let (across, down) = self.blocks(component);
        total / (64 * across * down) as f64 / f64::from(self.format.max_sample()).powi(2)
    }
}

impl Kernel for VisibleErrors {
    fn sums(&self) -> usize {
        2 * self.components
    }

    fn add_passes(&self, passes: &mut Passes) {
        for component in 0..self.components {
            gpu::add_pass(passes, component, self.blocks(component));
        }
    }

    fn run_on_cpu(&self, work: &Work, _: &mut [u32]) {
        for component in 0..self.components {
            cpu::run(work, component, self.blocks(component), self.format.depth());
        }
    }
}

impl Finisher for VisibleErrors {
    fn keys(&self) -> Vec<String> {
        keys_of(FEATURES[..self.components].iter().chain(FEATURES.last()))
    }

    fn push(&mut self, sums: &[i64], queues: &mut [VecDeque<f64>]) {
        let error = |component| self.mean_error(component, sums);
        let total = match self.components {
            1 => error(0),
            _ => 0.8 * error(0) + 0.1 * (error(1) + error(2)),
        };
        let errors = (0..self.components).map(error).chain([total]);
        append(queues, errors.map(|error| -10.0 * error.log10()));
    }
}
