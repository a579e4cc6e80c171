//! Structural similarity of luma at full size, from integer moments.
//!
//! From Wang, Bovik, Sheikh and Simoncelli, "Image quality assessment: from error visibility to
//! structural similarity" (2004). As in Daala's version, windows are cut off at the picture's
//! edges, and each counts by the weight that it has left.

mod cpu;
mod gpu;
mod params;

use std::collections::VecDeque;

use super::{Extraction, ExtractorInfo, Feature, Finisher, Kernel, Options, Twins, append};
use crate::backend::cpu::Work;
use crate::backend::gpu::Passes;
use crate::{Format, Result};

const FEATURE: Feature = Feature::plain("ssim");

pub(super) const INFO: ExtractorInfo = ExtractorInfo {
    about: "Structural similarity of luma at full size, from integer sums: 1 is the same.",
    tolerance: 1e-6,
    twin_tolerance: 1e-6,
    features: &[FEATURE],
    twins: Some(Twins {
        stem: Some("integer_ssim"),
        ..Twins::COMPLETE
    }),
    ..ExtractorInfo::new("ssim", prepare)
};

fn prepare(variants: &[&Options], format: Format) -> Result<Extraction> {
    let along = |size| (0..size).map(|at| params::weight(at, size)).sum::<i32>();
    let (width, height) = format.component_size(0);
    let weight = f64::from(along(width)) * f64::from(along(height));
    Ok(Extraction {
        kernel: Box::new(Losses(format)),
        finishers: (variants.iter())
            .map(|_| Box::new(Similarity { weight }) as _)
            .collect(),
    })
}

/// Its sum is that of one less each pixel's similarity, so that equal pictures score exactly one.
struct Losses(Format);

impl Kernel for Losses {
    fn sums(&self) -> usize {
        1
    }

    fn add_passes(&self, passes: &mut Passes) {
        gpu::add_pass(passes, self.0);
    }

    fn run_on_cpu(&self, work: &Work, _: &mut [u32]) {
        cpu::run(work, params::stabilisers(self.0));
    }
}

struct Similarity {
    /// Of all windows together.
    weight: f64,
}

impl Finisher for Similarity {
    fn keys(&self) -> Vec<String> {
        vec![FEATURE.key.to_owned()]
    }

    fn push(&mut self, sums: &[i64], queues: &mut [VecDeque<f64>]) {
        let loss = sums[0] as f64 / f64::from(params::UNIT) / self.weight;
        append(queues, [1.0 - loss]);
    }
}
