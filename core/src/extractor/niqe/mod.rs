//! NIQE, after Mittal, Soundararajan and Bovik, "Making a 'completely blind' image quality analyzer"
//! (2013), with the features and the model of Netflix's niqe_v0.1.

mod cpu;

use std::collections::VecDeque;

use super::natural::{self, Moments};
use super::{Extraction, ExtractorInfo, Feature, Finisher, Kernel, Options, append, keys_of};
use crate::backend::cpu::Work;
use crate::{Format, Result, model};

pub(super) const INFO: ExtractorInfo = ExtractorInfo {
    about: "How far a picture's statistics are from those of clean ones, with no reference. Lower is better.",
    // A covariance needs more than one patch.
    min_size: 2 * PATCH as u32,
    tolerance: 1e-2,
    features: &[Feature::plain("niqe")],
    reads: |_| natural::READS,
    is_for_sdr: |_| true,
    better: Some(super::Better::Lower),
    ..ExtractorInfo::new("niqe", prepare)
};

const PATCH: usize = 96;
/// The values themselves, and four kinds of product.
const KINDS: usize = 5;
const FEATURES: usize = 36;
/// Where the mean and the covariance lie in the model's file, which is known by its checksum.
const OFFSETS: [usize; 2] = [1726, 2065];

type Vector = [f64; FEATURES];

fn prepare(_: &[&Options], format: Format) -> Result<Extraction> {
    let file = model::parameters(
        "niqe_v0.1",
        "set VMAF_MODEL_DIR to the model folder of Netflix/vmaf at v3.2.0",
    )?;
    let vector = |start: usize| bytemuck::pod_read_unaligned(&file[start..][..size_of::<Vector>()]);
    Ok(Extraction {
        kernel: Box::new(Patches(format)),
        finishers: vec![Box::new(Clean {
            mean: vector(OFFSETS[0]),
            covariance: std::array::from_fn(|row| vector(OFFSETS[1] + row * size_of::<Vector>())),
        })],
    })
}

/// Its sums are the bits of [`Moments`], for each patch, each of two scales and each kind.
struct Patches(Format);

impl Kernel for Patches {
    fn sums(&self) -> usize {
        let (width, height) = self.0.component_size(0);
        (width / PATCH) * (height / PATCH) * 2 * KINDS * Moments::COUNT
    }

    fn scratch_words(&self) -> usize {
        2 * self.0.pixels()
    }

    fn run_on_cpu(&self, work: &Work, scratch: &mut [u32]) {
        cpu::run(work, self.0, bytemuck::cast_slice_mut(scratch));
    }
}

/// In the model's order: the products' means and shapes, the values' shapes and scales, and the
/// products' deviations to the left and to the right.
fn features(patch: &[Moments]) -> Vector {
    let mut features = [0.0; FEATURES];
    for (index, mut moments) in patch.iter().copied().enumerate() {
        let (scale, values) = (index / KINDS, (PATCH >> (index / KINDS)).pow(2) as f64);
        // Netflix counts zeros as positive, and has the width in the mean twice.
        moments.counts[1] = values - moments.counts[0];
        let fit = moments.fit(values);
        let [left, right] = fit.deviations;
        match (index % KINDS)
            .checked_sub(1)
            .map(|product| 4 * scale + product)
        {
            None => {
                [features[16 + scale], features[18 + scale]] =
                    [fit.shape, fit.width * (left + right) / 2.0]
            }
            Some(at) => {
                [
                    features[at],
                    features[8 + at],
                    features[20 + at],
                    features[28 + at],
                ] = [fit.mean * fit.width, fit.shape, left, right]
            }
        }
    }
    features
}

/// The distribution of the features of clean pictures.
struct Clean {
    mean: Vector,
    covariance: [Vector; FEATURES],
}

impl Finisher for Clean {
    fn keys(&self) -> Vec<String> {
        keys_of(INFO.features)
    }

    fn push(&mut self, sums: &[i64], queues: &mut [VecDeque<f64>]) {
        let patches = Vec::from_iter(bytemuck::cast_slice(sums).chunks(2 * KINDS).map(features));
        let count = patches.len() as f64;
        let mean: Vector =
            std::array::from_fn(|at| patches.iter().map(|patch| patch[at]).sum::<f64>() / count);
        let mut pooled = self.covariance.map(|row| row.map(|term| term / 2.0));
        for patch in &patches {
            let offsets: Vector = std::array::from_fn(|at| patch[at] - mean[at]);
            for (row, own) in pooled.iter_mut().zip(offsets) {
                let weight = own / (2.0 * (count - 1.0));
                row.iter_mut()
                    .zip(offsets)
                    .for_each(|(term, other)| *term += weight * other);
            }
        }
        // The Mahalanobis distance. The matrix is positive definite, so elimination needs no pivoting.
        let (mut gap, mut distance): (Vector, _) =
            (std::array::from_fn(|at| mean[at] - self.mean[at]), 0.0);
        for step in 0..FEATURES {
            let pivot = pooled[step];
            distance += gap[step] * gap[step] / pivot[step];
            for row in step + 1..FEATURES {
                let factor = pooled[row][step] / pivot[step];
                gap[row] -= factor * gap[step];
                pooled[row]
                    .iter_mut()
                    .zip(pivot)
                    .for_each(|(term, above)| *term -= factor * above);
            }
        }
        append(queues, [distance.sqrt()]);
    }
}
