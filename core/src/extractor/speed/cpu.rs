//! The definition from the details on, in loops that the compiler vectorises.

use std::f64::consts::LOG2_E;

use super::matrix::{Factors, Matrix, ORDER, ZERO};
use super::params::{self, MAX_VARIANCE, UNIT};
use super::plan::{Plan, Weighting};
use super::reduce;
use crate::backend::cpu::Work;

const SIDE: usize = params::SIDE as usize;
/// Sums are kept in this many parts, and this many blocks are solved together.
const LANES: usize = 8;

/// A block's variance, and the logarithm of how far it raises the noise's determinant.
type Block = [f32; 2];

/// For each plane: whether its matrix is singular, its blocks, the reduced plane and its details.
pub(super) fn scratch_words(plan: &Plan) -> usize {
    plan.planes() * (1 + 2 * plan.blocks() + plan.reduced_area() + plan.area())
}

pub(super) fn run(plan: &Plan, work: &Work, scratch: &mut [f32], first_sum: usize) {
    let (words, block_words) = (scratch_words(plan) / plan.planes(), 2 * plan.blocks());
    let scratch = &mut scratch[..scratch_words(plan)];
    work.cpu.each_chunk(scratch, words, |plane, scratch| {
        let (results, planes) = scratch.split_at_mut(1 + block_words);
        let (reduced, details) = planes.split_at_mut(plan.reduced_area());
        reduce::run(plan, work, plane, reduced, details);
        work.cpu.isa.compile(
            #[inline(always)]
            || {
                let factors = Factors::of(&covariance(details, plan.size));
                results[0] = factors.is_none().into();
                if let Some(factors) = &factors {
                    measure(plan, details, factors, results[1..].as_chunks_mut().0);
                }
            },
        );
    });
    for (channel, both) in scratch.chunks(2 * words).enumerate() {
        let singular = (both[0] + both[words]) as i64;
        let blocks = |start: usize| both[start + 1..][..block_words].as_chunks().0;
        let pairs = blocks(0).iter().zip(blocks(words));
        let sum = (pairs.filter(|_| singular == 0))
            .map(|(&one, &two)| (difference(&plan.weighting, [one, two]) * f64::from(UNIT)) as i64)
            .sum();
        work.add(first_sum + 2 * channel, &[sum, singular]);
    }
}

/// Between the samples of a block, over every position that a block can take.
#[inline(always)]
fn covariance(details: &[f32], (width, height): (usize, usize)) -> Matrix {
    let (across, down) = (width - SIDE + 1, height - SIDE + 1);
    let count = (across * down) as f64;
    let line =
        |sample: usize, y: usize| &details[(sample / SIDE + y) * width + sample % SIDE..][..across];
    let (mut means, mut matrix) = ([0.0; ORDER], ZERO);
    for i in 0..ORDER {
        let mut parts = [0.0; LANES];
        for y in 0..down {
            accumulate(&mut parts, line(i, y), line(i, y), |a, _| a);
        }
        means[i] = parts.iter().sum::<f64>() / count;
        for j in 0..=i {
            let (mut parts, mean_a, mean_b) = ([0.0; LANES], means[i], means[j]);
            for y in 0..down {
                accumulate(&mut parts, line(i, y), line(j, y), |a, b| {
                    (a - mean_a) * (b - mean_b)
                });
            }
            matrix[i][j] = (parts.iter().sum::<f64>() / count) as f32;
            matrix[j][i] = matrix[i][j];
        }
    }
    matrix
}

#[inline(always)]
fn accumulate(parts: &mut [f64; LANES], a: &[f32], b: &[f32], term: impl Fn(f64, f64) -> f64) {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    for (a, b) in a.iter().zip(b) {
        for n in 0..LANES {
            parts[n] += term(a[n].into(), b[n].into());
        }
    }
    let rest = a_rest.iter().zip(b_rest);
    parts[0] += rest.map(|(&a, &b)| term(a.into(), b.into())).sum::<f64>();
}

#[inline(always)]
fn measure(plan: &Plan, details: &[f32], factors: &Factors, blocks: &mut [Block]) {
    let (width, across) = (plan.size.0, plan.size.0 / SIDE);
    for (first, run) in (0..).step_by(LANES).zip(blocks.chunks_mut(LANES)) {
        let mut samples = [[0.0; LANES]; ORDER];
        for n in 0..run.len() {
            let corner = ((first + n) / across * width + (first + n) % across) * SIDE;
            for (i, sample) in samples.iter_mut().enumerate() {
                sample[n] = details[corner + i / SIDE * width + i % SIDE];
            }
        }
        let bounded = |v: f32| if v > 0.0 { v.min(MAX_VARIANCE) } else { 0.0 };
        let variances = factors.variances(&samples).map(bounded);
        let gains = variances.map(|variance| f64::from(variance * plan.weighting.per_noise));
        let determinants = factors.determinants(gains);
        for (n, block) in run.iter_mut().enumerate() {
            *block = [variances[n], determinants[n].log2() as f32];
        }
    }
}

/// Between the weighted entropies of a reference block and a distorted one.
fn difference(weighting: &Weighting, blocks: [Block; 2]) -> f64 {
    let [[reference, _], [distorted, _]] = blocks;
    if blocks
        .iter()
        .all(|block| block[1] < weighting.least_information)
    {
        return 0.0;
    }
    let [(one, _), (two, rounding)] = [0, 1].map(|side| {
        let variance = reference + weighting.shares[side] * (distorted - reference);
        let raised = 1.0 + variance;
        let entropy = f64::from(blocks[side][1] + weighting.noise_entropy);
        let lost = f64::from((variance - (raised - 1.0)) / raised);
        (entropy * f64::from(raised).log2(), entropy * LOG2_E * lost)
    });
    (one - two - f64::from(weighting.kept_rounding) * rounding).abs()
}
