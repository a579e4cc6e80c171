//! The definition, in loops that the compiler vectorises for each instruction set. Each lane of a
//! vector works on a block of its own.

use std::array::from_fn;

use super::params::{MASK_GAIN, STRIDE, UNIT, Weights, weights};
use super::transform::{NARROW_DEPTH, dct};
use crate::backend::cpu::{Samples, Work};

/// Rows of blocks.
const STRIP: usize = 8;
const LANES: usize = 32;
const STEP: usize = STRIDE as usize;

type Lanes<T> = [T; LANES];
type Blocks = [Lanes<i32>; 64];

pub(super) fn run(work: &Work, component: usize, (across, down): (usize, usize), depth: u32) {
    let (pair, weights) = (work.pair(component), weights(component));
    work.cpu.each_strip(0..down, STRIP, |rows| {
        let sums = work.cpu.isa.compile(
            #[inline(always)]
            || {
                let ([mut whole, mut fraction], mut blocks) = ([0; 2], [[[0; LANES]; 64]; 2]);
                for row in rows {
                    for first in (0..across).step_by(LANES) {
                        let (count, mut masks) = (LANES.min(across - first), [[0.0; LANES]; 2]);
                        for side in 0..2 {
                            read(&pair[side], first, row, count, &mut blocks[side]);
                            masks[side] = analyse(&mut blocks[side], &weights, depth);
                        }
                        for &error in &errors(&blocks, &masks, &weights)[..count] {
                            whole += error as i64;
                            fraction += ((error - error as i64 as f32) * UNIT) as i64;
                        }
                    }
                }
                [whole, fraction]
            },
        );
        work.add(2 * component, &sums);
    });
}

#[inline(always)]
fn read(samples: &Samples, first: usize, row: usize, count: usize, blocks: &mut Blocks) {
    let mut line = [0; LANES * STEP + 1];
    for (y, columns) in (row * STEP..).zip(blocks.as_chunks_mut::<8>().0) {
        samples.read(first * STEP, y, &mut line[..count * STEP + 1]);
        for lane in 0..LANES {
            for (x, column) in columns.iter_mut().enumerate() {
                column[lane] = line[lane * STEP + x].into();
            }
        }
    }
}

/// Turns samples into coefficients, and returns the strength of each block's masking.
#[inline(always)]
fn analyse(blocks: &mut Blocks, weights: &Weights, depth: u32) -> Lanes<f32> {
    let share = quadrant_share(blocks);
    let mut halfway = [[0; LANES]; 64];
    if depth > NARROW_DEPTH {
        transform_columns::<true>(blocks, &mut halfway);
        transform_columns::<true>(&halfway, blocks);
    } else {
        transform_columns::<false>(blocks, &mut halfway);
        transform_columns::<false>(&halfway, blocks);
    }
    let mut mask = [0.0; LANES];
    for (coefficients, [_, masking, _]) in blocks.iter().zip(weights) {
        for lane in 0..LANES {
            mask[lane] += (coefficients[lane] as f32).powi(2) * masking;
        }
    }
    for lane in 0..LANES {
        mask[lane] = (mask[lane] * share[lane] * MASK_GAIN).sqrt();
    }
    mask
}

/// The part of a block's squared deviations that lies within its quadrants. It is small at an edge,
/// which masks less than texture does.
#[inline(always)]
fn quadrant_share(blocks: &Blocks) -> Lanes<f32> {
    let quadrant = |index: usize| index / 32 * 2 + index % 8 / 4;
    let mut sums = [[0; LANES]; 4];
    for (index, samples) in blocks.iter().enumerate() {
        for (sum, sample) in sums[quadrant(index)].iter_mut().zip(samples) {
            *sum += sample;
        }
    }
    // In sixteenths, so that the deviations are whole.
    let mut within = [0.0; LANES];
    for (index, samples) in blocks.iter().enumerate() {
        let sums = &sums[quadrant(index)];
        for lane in 0..LANES {
            within[lane] += ((16 * samples[lane] - sums[lane]) as f32).powi(2);
        }
    }
    let mut share = [0.0; LANES];
    for lane in 0..LANES {
        let total = sums[0][lane] + sums[1][lane] + sums[2][lane] + sums[3][lane];
        let mut all = within[lane];
        for sums in &sums {
            all += ((4 * sums[lane] - total) as f32).powi(2);
        }
        share[lane] = within[lane] / all.max(1.0);
    }
    share
}

/// Each column's coefficients become a row.
#[inline(always)]
fn transform_columns<const DEEP: bool>(blocks: &Blocks, out: &mut Blocks) {
    for (column, out) in out.as_chunks_mut::<8>().0.iter_mut().enumerate() {
        for lane in 0..LANES {
            let coefficients = dct::<DEEP>(from_fn(|row| blocks[8 * row + column][lane]));
            for (out, coefficient) in out.iter_mut().zip(coefficients) {
                out[lane] = coefficient;
            }
        }
    }
}

/// Each block's weighted squared differences, beyond what the stronger of its two masks hides.
#[inline(always)]
fn errors(blocks: &[Blocks; 2], masks: &[Lanes<f32>; 2], weights: &Weights) -> Lanes<f32> {
    let mask: Lanes<f32> = from_fn(|lane| masks[0][lane].max(masks[1][lane]));
    let mut errors = [0.0; LANES];
    for ((a, b), [sensitivity, _, masked]) in blocks[0].iter().zip(&blocks[1]).zip(weights) {
        for lane in 0..LANES {
            let excess = (a[lane] - b[lane]).abs() as f32 - mask[lane] * masked;
            errors[lane] += (excess.max(0.0) * sensitivity).powi(2);
        }
    }
    errors
}
