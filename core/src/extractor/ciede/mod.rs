//! The mean CIEDE2000 colour difference, as `45 - 20 log10(mean)`.
//!
//! The formula follows Sharma, Wu and Dalal, "The CIEDE2000 color-difference formula" (2005).
//! Pictures are taken as limited-range BT.709 with the sRGB curve, and chroma by nearest neighbour.

mod cpu;
mod gpu;
mod math;
mod params;

use std::collections::VecDeque;

use super::{Extraction, ExtractorInfo, Feature, Finisher, Kernel, Options, Reads, Twins, append};
use crate::backend::DeviceFeature;
use crate::backend::cpu::Work;
use crate::backend::gpu::Passes;
use crate::{Format, Result};

const FEATURE: Feature = Feature::plain("ciede2000");

pub(super) const INFO: ExtractorInfo = ExtractorInfo {
    about: "The CIEDE2000 colour difference, in decibels: higher is better.",
    needs_chroma: true,
    tolerance: 1e-4,
    twin_tolerance: 1e-4,
    features: &[FEATURE],
    reads: |_| Reads::LUMA.with_chroma(true),
    twins: Some(Twins {
        needs: &[DeviceFeature::Int64, DeviceFeature::Float64],
        ..Twins::COMPLETE
    }),
    is_for_sdr: |_| true,
    ..ExtractorInfo::new("ciede", prepare)
};

fn prepare(variants: &[&Options], format: Format) -> Result<Extraction> {
    Ok(Extraction {
        kernel: Box::new(Ciede(format)),
        finishers: variants
            .iter()
            .map(|_| Box::new(Ciede(format)) as _)
            .collect(),
    })
}

struct Ciede(Format);

impl Kernel for Ciede {
    fn sums(&self) -> usize {
        1
    }

    fn add_passes(&self, passes: &mut Passes) {
        gpu::add_pass(passes, self.0);
    }

    fn run_on_cpu(&self, work: &Work, _: &mut [u32]) {
        cpu::run(work, self.0);
    }
}

impl Finisher for Ciede {
    fn keys(&self) -> Vec<String> {
        vec![FEATURE.key.to_owned()]
    }

    fn push(&mut self, sums: &[i64], queues: &mut [VecDeque<f64>]) {
        let mean = sums[0] as f64 / f64::from(params::UNIT) / self.0.pixels() as f64;
        append(queues, [45.0 - 20.0 * mean.log10()]);
    }
}
