//! The definition, in loops that the compiler vectorises for each instruction set. The moments are
//! whole numbers below 2^50, which doubles hold exactly.

use std::array::from_fn;
use std::ops::Range;

use super::params::{self, TAPS, UNIT, weight};
use crate::backend::cpu::simd::Aligned;
use crate::backend::cpu::{Samples, Work};

const STRIP: usize = 128;
const RADIUS: usize = params::RADIUS as usize;
const SIDE: usize = TAPS.len();
const TILE: usize = 96;
const SPAN: usize = TILE + 2 * RADIUS;

/// Of the reference, the distorted picture, the sum of their squares, and their squared difference.
type Moments<const COLUMNS: usize> = [[f64; COLUMNS]; 4];

pub(super) fn run(work: &Work, stabilisers: [f64; 2]) {
    let pair = work.pair(0);
    work.cpu.each_strip(0..pair[0].height, STRIP, |rows| {
        for left in (0..pair[0].width).step_by(TILE) {
            let sum = work.cpu.isa.compile(
                #[inline(always)]
                || tile(&pair, left, rows.clone(), stabilisers),
            );
            work.add(0, &[sum]);
        }
    });
}

#[inline(always)]
fn tile(pair: &[Samples; 2], left: usize, rows: Range<usize>, stabilisers: [f64; 2]) -> i64 {
    let (width, height) = (pair[0].width, pair[0].height);
    let count = TILE.min(width - left);
    let column_weights: [f64; TILE] = from_fn(|x| weight(left + x, width).into());
    let mut ring = Aligned([[[0.0; SPAN]; 4]; SIDE]);
    let (mut down, mut moments) = (Aligned([[0.0; SPAN]; 4]), Aligned([[0.0; TILE]; 4]));
    let mut sum = 0;
    for step in 0..rows.len() + 2 * RADIUS {
        let y = (rows.start + step).wrapping_sub(RADIUS);
        read(pair, left, y, &mut ring.0[step % SIDE]);
        if step < 2 * RADIUS {
            continue;
        }
        for (moment, (down, out)) in down.0.iter_mut().zip(&mut moments.0).enumerate() {
            let lines: [_; SIDE] = from_fn(|age| &ring.0[(step + 1 + age) % SIDE][moment]);
            for (x, down) in down.iter_mut().enumerate() {
                *down = blur(|tap| lines[tap][x]);
            }
            for (x, out) in out.iter_mut().enumerate() {
                *out = blur(|tap| down[x + tap]);
            }
        }
        let row_weight = f64::from(weight(y - RADIUS, height));
        for (x, column_weight) in column_weights[..count].iter().enumerate() {
            let moments = from_fn(|moment| moments.0[moment][x]);
            sum += loss(moments, column_weight * row_weight, stabilisers);
        }
    }
    sum
}

/// A row's values for each moment. Outside the picture they are zero.
#[inline(always)]
fn read(pair: &[Samples; 2], left: usize, y: usize, out: &mut Moments<SPAN>) {
    let mut lines = [[0; SPAN]; 2];
    if y < pair[0].height {
        let inside = RADIUS.saturating_sub(left)..SPAN.min(pair[0].width + RADIUS - left);
        for (samples, line) in pair.iter().zip(&mut lines) {
            samples.read(left.saturating_sub(RADIUS), y, &mut line[inside.clone()]);
        }
    }
    for x in 0..SPAN {
        let (a, b) = (f64::from(lines[0][x]), f64::from(lines[1][x]));
        (out[0][x], out[1][x]) = (a, b);
        (out[2][x], out[3][x]) = (a * a + b * b, (a - b) * (a - b));
    }
}

#[inline(always)]
fn blur(at: impl Fn(usize) -> f64) -> f64 {
    let mut sum = f64::from(TAPS[RADIUS]) * at(RADIUS);
    for (index, &tap) in TAPS[..RADIUS].iter().enumerate() {
        sum += f64::from(tap) * (at(index) + at(SIDE - 1 - index));
    }
    sum
}

#[inline(always)]
fn loss([a, b, squares, differences]: [f64; 4], weight: f64, stabilisers: [f64; 2]) -> i64 {
    /// Adding this leaves a number's nearest integer in the low bits.
    const ROUNDER: f64 = (3u64 << 51) as f64;
    let (means, shift) = (a * a + b * b, (a - b) * (a - b));
    let brightness = means + stabilisers[0] * weight * weight;
    let contrast = squares * weight - means + stabilisers[1] * weight * weight;
    let alike = (brightness - shift) * (contrast - (differences * weight - shift));
    let loss = (1.0 - alike / (brightness * contrast)) * weight * f64::from(UNIT);
    (loss + ROUNDER).to_bits() as i64 - ROUNDER.to_bits() as i64
}
