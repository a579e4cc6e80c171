//! The sums of the gradients, of the differences, and of their squares.

use std::ops::Range;

use super::params::{SPATIAL, TEMPORAL};
use crate::backend::cpu::simd::Aligned;
use crate::backend::cpu::{Samples, Work};

const STRIP: usize = 128;
/// The squares of a row of so many gradients still fit 63 bits.
const TILE: usize = 1024;
const SPAN: usize = TILE + 32;

pub(super) fn run(levels: &[i32], work: &Work) {
    let frames = [work.distorted, work.earlier_distorted].map(|frame| Samples::of(frame, 0));
    work.cpu.each_strip(0..frames[0].height, STRIP, |rows| {
        for left in (0..frames[0].width).step_by(TILE) {
            let [spatial, temporal] = work.cpu.isa.compile(
                #[inline(always)]
                || tile(levels, &frames, left, rows.clone()),
            );
            work.add(SPATIAL as usize, &spatial);
            work.add(TEMPORAL as usize, &temporal);
        }
    });
}

/// A tile has the differences of its own pixels, and the gradients of those one to the right and one down.
#[inline(always)]
fn tile(
    levels: &[i32],
    [now, before]: &[Samples; 2],
    left: usize,
    rows: Range<usize>,
) -> [[i64; 3]; 2] {
    let span = (now.width - left).min(TILE + 2);
    let count = span.min(TILE);
    let Aligned(lines) = &mut Aligned([[0; SPAN]; 3]);
    let Aligned(earlier) = &mut Aligned([0; SPAN]);
    let Aligned(samples) = &mut Aligned([0; SPAN]);
    let (mut spatial, mut temporal) = ([0; 3], [0; 3]);
    for y in rows.start..now.height.min(rows.end + 2) {
        now.read(left, y, &mut samples[..span]);
        look_up(levels, &samples[..span], &mut lines[y % 3]);
        if y < rows.end {
            before.read(left, y, &mut samples[..count]);
            look_up(levels, &samples[..count], earlier);
            let pairs = lines[y % 3][..count].iter().zip(&*earlier);
            add_moments(&mut temporal, pairs.map(|(now, before)| now - before));
        }
        if y >= rows.start + 2 {
            let [above, middle, below] = [1, 2, 3].map(|age| &lines[(y + age) % 3]);
            let gradients = &mut earlier[..span.saturating_sub(2)];
            for (x, gradient) in gradients.iter_mut().enumerate() {
                let (falling, rising) = (below[x + 2] - above[x], above[x + 2] - below[x]);
                let across = (falling + rising + 2 * (middle[x + 2] - middle[x])) as f32;
                let down = (falling - rising + 2 * (below[x + 1] - above[x + 1])) as f32;
                *gradient = nearest((across * across + down * down).sqrt());
            }
            add_moments(&mut spatial, gradients.iter().copied());
        }
    }
    [spatial, temporal]
}

#[inline(always)]
fn look_up(levels: &[i32], samples: &[u16], out: &mut [i32]) {
    // For speed: the mask changes no sample, but spares a check of each against the table's length.
    let mask = levels.len().checked_sub(1).expect("there are levels");
    let levels = &levels[..=mask];
    for (out, &sample) in out.iter_mut().zip(samples) {
        *out = levels[usize::from(sample) & mask];
    }
}

/// Halves round up, as in the twins. For speed: added to 2^52, a number is rounded into the low bits,
/// whereas `as` does not vectorise.
#[inline(always)]
fn nearest(value: f32) -> i32 {
    (f64::from(value) + 1e-8 + (1_u64 << 52) as f64).to_bits() as i32
}

#[inline(always)]
fn add_moments(moments: &mut [i64; 3], values: impl Iterator<Item = i32>) {
    let (mut sum, mut squares) = (0, 0);
    for value in values.map(i64::from) {
        sum += value;
        squares += value * value;
    }
    moments[0] += sum;
    moments[1] += squares & 0xffff_ffff;
    moments[2] += squares >> 32;
}
