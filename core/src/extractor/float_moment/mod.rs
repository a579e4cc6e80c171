//! The mean and the mean square of each picture's luma, on the scale of 8 bits.

mod cpu;
mod gpu;
mod params;

use std::collections::VecDeque;

use super::float::sample_unit;
use super::{Extraction, ExtractorInfo, Feature, Finisher, Kernel, Options, Twins, append};
use crate::backend::DeviceFeature;
use crate::backend::cpu::Work;
use crate::backend::gpu::Passes;
use crate::{Format, Result};

pub(super) const INFO: ExtractorInfo = ExtractorInfo {
    name: "float_moment",
    options: &[],
    min_size: 1,
    needs_chroma: false,
    tolerance: 1e-6,
    twin_tolerance: 0.0,
    relative_tolerance: true,
    features: &[
        Feature::plain("float_moment_ref1st"),
        Feature::plain("float_moment_dis1st"),
        Feature::plain("float_moment_ref2nd"),
        Feature::plain("float_moment_dis2nd"),
    ],
    twins: Some(Twins {
        cuda: "float_moment_cuda",
        vulkan: "float_moment_vulkan",
        needs: &[DeviceFeature::Int64],
        cpu_only_options: &[],
    }),
    every_frame: false,
    check: |_| Ok(()),
    prepare,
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
        let features = INFO.features.iter();
        features.map(|feature| feature.key.to_owned()).collect()
    }

    fn push(&mut self, sums: &[i64], queues: &mut [VecDeque<f64>]) {
        let (unit, pixels) = (f64::from(sample_unit(self.0)), self.0.pixels() as f64);
        let mean = |(index, power)| sums[index] as f64 * unit.powi(power) / pixels;
        append(queues, [(0usize, 1), (2, 1), (1, 2), (3, 2)].map(mean));
    }
}
