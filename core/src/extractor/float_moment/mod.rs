//! The mean and the mean square of each picture's luma, on the scale of 8 bits.

mod cpu;
mod gpu;
mod params;

use std::collections::VecDeque;

use super::float::sample_unit;
use super::{
    Extraction, ExtractorInfo, Feature, Finisher, Kernel, Options, Twins, append, keys_of,
};
use crate::backend::cpu::Work;
use crate::backend::gpu::Passes;
use crate::{Format, Result};

pub(super) const INFO: ExtractorInfo = ExtractorInfo {
    about: "The mean of each picture's luma, and of its square.",
    tolerance: 1e-6,
    relative_tolerance: true,
    features: &[
        Feature::plain("float_moment_ref1st"),
        Feature::plain("float_moment_dis1st"),
        Feature::plain("float_moment_ref2nd"),
        Feature::plain("float_moment_dis2nd"),
    ],
    twins: Some(Twins::COMPLETE),
    better: None,
    ..ExtractorInfo::new("float_moment", prepare)
};

fn prepare(variants: &[&Options], format: Format) -> Result<Extraction> {
    let finisher = |_| Box::new(Moments(format)) as _;
    Ok(Extraction {
        kernel: Box::new(Moments(format)),
        finishers: variants.iter().map(finisher).collect(),
    })
}

/// Its sums are those of the reference's samples and of their squares, then the same for the other.
struct Moments(Format);

impl Kernel for Moments {
    fn sums(&self) -> usize {
        4
    }

    fn add_passes(&self, passes: &mut Passes) {
        gpu::add_pass(passes, self.0.component_size(0));
    }

    fn run_on_cpu(&self, work: &Work, _: &mut [u32]) {
        cpu::run(work);
    }
}

impl Finisher for Moments {
    fn keys(&self) -> Vec<String> {
        keys_of(INFO.features)
    }

    fn push(&mut self, sums: &[i64], queues: &mut [VecDeque<f64>]) {
        let (unit, pixels) = (f64::from(sample_unit(self.0)), self.0.pixels() as f64);
        let mean = |(index, power)| sums[index] as f64 * unit.powi(power) / pixels;
        append(queues, [(0usize, 1), (2, 1), (1, 2), (3, 2)].map(mean));
    }
}
