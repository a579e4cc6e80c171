//! The definition, in loops that the compiler vectorises for each instruction set.

use std::ops::Range;

use super::params::EPSILON;
use super::{Pyramid, SCALE_SUMS, Scale};
use crate::backend::cpu::Work;
use crate::backend::cpu::simd::{Aligned, Isa, MAX_LANES};
use crate::extractor::float::{BLOCK, CENTRED, Component, MAX_TAPS, Plane, Stored, Window};
use crate::extractor::float::{fixed_sum, log2, weighted_sum};

const STRIP: usize = 64;
/// The columns that are read for a tile.
const SPAN: usize = 256;

/// Weighted means of the reference, the distorted picture, their squares and their product.
type Moments = [[f32; SPAN + BLOCK]; 5];

pub(super) fn run(work: &Work, pyramid: &Pyramid, first_sum: usize, scratch: &mut [f32]) {
    let isa = work.cpu.isa;
    let pictures = [work.reference, work.distorted];
    let [reference, distorted] = pictures.map(|frame| Component::new(isa, frame, 0, CENTRED));
    let mut score = |pair: [&dyn Plane; 2]| score_from(0, pair, work, pyramid, first_sum, scratch);
    match &pyramid.rescaler {
        Some(rescaler) => score([&rescaler.of(isa, &reference), &rescaler.of(isa, &distorted)]),
        None => score([&reference, &distorted]),
    }
}

/// Scores one scale, given its planes, and then the coarser ones.
fn score_from(
    index: usize,
    pair: [&dyn Plane; 2],
    work: &Work,
    pyramid: &Pyramid,
    first_sum: usize,
    scratch: &mut [f32],
) {
    let scale = &pyramid.scales[index];
    if scale.is_scored {
        work.cpu.each_strip(0..scale.size.1, STRIP, |rows| {
            work.add(first_sum, &strip(work.cpu.isa, pyramid, scale, pair, rows));
        });
    }
    let Some(&Scale {
        size, ref filter, ..
    }) = pyramid.scales.get(index + 1)
    else {
        return;
    };
    let (reference, rest) = scratch.split_at_mut(size.0 * size.1);
    let (distorted, rest) = rest.split_at_mut(size.0 * size.1);
    filter.store(work.cpu, pair[0], size.0, reference);
    filter.store(work.cpu, pair[1], size.0, distorted);
    let [reference, distorted] = [&*reference, &*distorted].map(|values| Stored { values, size });
    score_from(
        index + 1,
        [&reference, &distorted],
        work,
        pyramid,
        first_sum + SCALE_SUMS,
        rest,
    );
}

fn strip(
    isa: Isa,
    pyramid: &Pyramid,
    scale: &Scale,
    pair: [&dyn Plane; 2],
    rows: Range<usize>,
) -> [i64; SCALE_SUMS] {
    let (taps, border) = (&scale.filter.taps[..], scale.filter.border);
    let mut reference = Window::new(pair[0], border, taps.len());
    let mut distorted = Window::new(pair[1], border, taps.len());
    let (mut columns, mut moments) = (Aligned([[0.0; _]; _]), Aligned([[0.0; _]; _]));
    let (reach, tile) = ((taps.len() / 2) as isize, SPAN + 1 - taps.len());
    let mut sums = [0; SCALE_SUMS];
    for x in (0..scale.size.0).step_by(tile) {
        let count = tile.min(scale.size.0 - x);
        let span = count + taps.len() - 1;
        for y in rows.clone() {
            for window in [&mut reference, &mut distorted] {
                window.move_to(x as isize - reach, y as isize - reach, span);
            }
            isa.compile(
                #[inline(always)]
                || {
                    down_columns(taps, [&reference, &distorted], span, &mut columns.0);
                    let moments: &mut Moments = &mut moments.0;
                    for (columns, moment) in columns.0.iter().zip(moments.iter_mut()) {
                        let moment = &mut moment[..count.next_multiple_of(BLOCK)];
                        weighted_sum(taps, |index| &columns[index..], moment);
                    }
                    add_information(pyramid, moments, count, &mut sums);
                },
            );
        }
    }
    sums
}

#[inline(always)]
fn down_columns(taps: &[f32], windows: [&Window; 2], span: usize, out: &mut Moments) {
    const RUN: usize = MAX_LANES;
    let mut rows = [[&[[0.0; RUN]; SPAN / RUN]; 2]; MAX_TAPS];
    for (index, rows) in rows[..taps.len()].iter_mut().enumerate() {
        for (row, window) in rows.iter_mut().zip(windows) {
            *row = window.row(index).as_chunks().0.first_chunk().unwrap_or(row);
        }
    }
    for run in 0..span.div_ceil(RUN).min(SPAN / RUN) {
        let mut sums = [[0.0; RUN]; 5];
        for (&tap, [reference, distorted]) in taps.iter().zip(&rows) {
            let (a, b) = (reference[run], distorted[run]);
            for i in 0..RUN {
                sums[0][i] += tap * a[i];
                sums[1][i] += tap * b[i];
                sums[2][i] += tap * (a[i] * a[i]);
                sums[3][i] += tap * (b[i] * b[i]);
                sums[4][i] += tap * (a[i] * b[i]);
            }
        }
        for (out, sums) in out.iter_mut().zip(&sums) {
            out[run * RUN..][..RUN].copy_from_slice(sums);
        }
    }
}

#[inline(always)]
fn at_least(value: f32, floor: f32) -> f32 {
    if value > floor { value } else { floor }
}

/// Adds the bits that a row of the reference carries, and those that pass at each gain limit.
#[inline(always)]
fn add_information(
    pyramid: &Pyramid,
    moments: &Moments,
    count: usize,
    sums: &mut [i64; SCALE_SUMS],
) {
    let (noise, flat_loss, inverse_noise) = (pyramid.noise, pyramid.flat_loss, 1.0 / pyramid.noise);
    let whole = count.next_multiple_of(MAX_LANES).min(SPAN);
    let [
        mut variances,
        mut gains,
        mut noises,
        mut flat_bits,
        mut bits,
    ] = [[0.0; SPAN]; 5];
    for i in 0..whole {
        let (mean_a, mean_b) = (moments[0][i], moments[1][i]);
        let variance = at_least(moments[2][i] - mean_a * mean_a, 0.0);
        let distorted_variance = at_least(moments[3][i] - mean_b * mean_b, 0.0);
        let covariance = moments[4][i] - mean_a * mean_b;
        let gain = covariance / (variance + EPSILON);
        variances[i] = variance;
        gains[i] = if distorted_variance < EPSILON {
            0.0
        } else {
            at_least(gain, 0.0)
        };
        noises[i] = at_least(distorted_variance - gain * covariance, EPSILON) + noise;
        flat_bits[i] = 1.0 - distorted_variance * flat_loss;
        bits[i] = log2(at_least(1.0 + variance * inverse_noise, 2.0));
    }
    sums[0] += fixed_sum(&bits[..count], |bits| bits);
    for (sum, &limit) in sums[1..].iter_mut().zip(&pyramid.gain_limits) {
        for i in 0..whole {
            let gain = if gains[i] < limit { gains[i] } else { limit };
            let textured = log2(1.0 + gain * gain * variances[i] / noises[i]);
            let flat = flat_bits[i];
            bits[i] = if variances[i] < noise { flat } else { textured };
        }
        *sum += fixed_sum(&bits[..count], |bits| bits);
    }
}
