//! BRISQUE, after Mittal, Moorthy and Bovik, "No-reference image quality assessment in the spatial
//! domain" (2012), in the form that OpenCV's quality module has.

mod cpu;
mod model;

use std::collections::VecDeque;

use super::natural::{self, Moments};
use super::{Extraction, ExtractorInfo, Feature, Finisher, Kernel, Options, append, keys_of};
use crate::backend::cpu::Work;
use crate::{Format, OptionInfo, Result};
use model::{FEATURES, Model};

const MODEL_PATH: OptionInfo = OptionInfo::path("model_path").read_only().about(
    "Another model in OpenCV's format. Its ranges lie beside it, with range for model in the name.",
    "model_path=brisque_model_live.yml",
);

pub(super) const INFO: ExtractorInfo = ExtractorInfo {
    about: "How unnatural a picture looks, with no reference: from 0, which is best, to 100.",
    options: &[MODEL_PATH],
    min_size: 16,
    tolerance: 0.1,
    features: &[Feature::plain("brisque")],
    reads: |_| natural::READS,
    is_for_sdr: |_| true,
    better: Some(super::Better::Lower),
    ..ExtractorInfo::new("brisque", prepare)
};

/// The values themselves, and four kinds of product.
const KINDS: usize = 5;
const SUM_UNIT: f64 = (1 << 28) as f64;

fn prepare(variants: &[&Options], format: Format) -> Result<Extraction> {
    Ok(Extraction {
        finishers: vec![Box::new(Regression(
            Model::load(variants[0].path())?,
            format,
        ))],
        kernel: Box::new(Statistics(format)),
    })
}

/// Its sums are [`Moments`] in fixed point, for each of two scales and each kind.
struct Statistics(Format);

impl Kernel for Statistics {
    fn sums(&self) -> usize {
        2 * KINDS * Moments::COUNT
    }

    fn scratch_words(&self) -> usize {
        2 * self.0.pixels() + self.0.pixels() / 4
    }

    fn run_on_cpu(&self, work: &Work, scratch: &mut [u32]) {
        cpu::run(work, self.0, bytemuck::cast_slice_mut(scratch));
    }
}

struct Regression(Model, Format);

impl Finisher for Regression {
    fn keys(&self) -> Vec<String> {
        keys_of(INFO.features)
    }

    fn push(&mut self, sums: &[i64], queues: &mut [VecDeque<f64>]) {
        let ((width, height), mut features) = (
            self.1.component_size(0),
            arrayvec::ArrayVec::<_, FEATURES>::new(),
        );
        for (index, sums) in sums.as_chunks::<{ Moments::COUNT }>().0.iter().enumerate() {
            let (moments, scale): (Moments, _) = (
                bytemuck::cast(sums.map(|sum| sum as f64 / SUM_UNIT)),
                index / KINDS,
            );
            let fit = moments.fit(((width >> scale) * (height >> scale)) as f64);
            let [left, right] = fit.deviations.map(|deviation| deviation * deviation);
            match index % KINDS {
                0 => features.extend([fit.shape, (left + right) / 2.0]),
                _ => features.extend([fit.shape, fit.mean, left, right]),
            }
        }
        append(queues, [self.0.predict(&features).clamp(0.0, 100.0)]);
    }
}
