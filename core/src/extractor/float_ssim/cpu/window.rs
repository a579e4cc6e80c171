//! Compares a level's two planes in every window, a tile at a time.

use std::ops::Range;

use super::super::params::{FINENESS, STEADIERS, WINDOW};
use super::super::pyramid::{Level, SUMS};
use super::{BLOCK, add_products};
use crate::backend::cpu::Work;
use crate::backend::cpu::simd::Aligned;
use crate::extractor::float::{Plane, fixed_sum};

const SIDE: usize = WINDOW.len();
const STRIP: usize = 96;
const TILE: usize = 4 * BLOCK;
/// Both planes, their squares, and their product.
const MOMENTS: usize = 5;

pub(super) fn run(work: &Work, pair: [&dyn Plane; 2], level: &Level, first_sum: usize) {
    let (columns, rows) = level.windows();
    work.cpu.each_strip(0..rows, STRIP, |rows| {
        for x in (0..columns).step_by(TILE) {
            let sums = work.cpu.isa.compile(
                #[inline(always)]
                || tile(pair, x, TILE.min(columns - x), rows.clone()),
            );
            work.add(first_sum, &sums);
        }
    });
}

#[inline(always)]
fn tile(pair: [&dyn Plane; 2], x: usize, width: usize, rows: Range<usize>) -> [i64; SUMS] {
    let (padded, span) = (width.next_multiple_of(BLOCK), width + SIDE - 1);
    let lines = &mut Aligned([[0.0; TILE + BLOCK]; MOMENTS]).0;
    let across = &mut Aligned([[[0.0; TILE]; SIDE]; MOMENTS]).0;
    let means = &mut Aligned([[0.0; TILE]; MOMENTS]).0;
    let lacks = &mut Aligned([[0.0; TILE]; SUMS]).0;
    let mut sums = [0; SUMS];
    for step in 0..rows.len() + SIDE - 1 {
        for (plane, line) in pair.iter().zip(&mut *lines) {
            plane.read(x, rows.start + step, &mut line[..span]);
        }
        let [a, b, aa, bb, ab] = &mut *lines;
        for i in 0..TILE + BLOCK {
            (aa[i], bb[i], ab[i]) = (a[i] * a[i], b[i] * b[i], a[i] * b[i]);
        }
        for (line, across) in lines.iter().zip(&mut *across) {
            filter(|tap| &line[tap..], &mut across[step % SIDE][..padded]);
        }
        if step < SIDE - 1 {
            continue;
        }
        let oldest = (step + 1) % SIDE;
        for (across, means) in across.iter().zip(&mut *means) {
            let slot = |row: usize| row.min(row.wrapping_sub(SIDE));
            filter(|tap| &across[slot(oldest + tap)], &mut means[..padded]);
        }
        for i in 0..padded.min(TILE) {
            [lacks[0][i], lacks[1][i], lacks[2][i], lacks[3][i]] = compare([
                means[0][i],
                means[1][i],
                means[2][i],
                means[3][i],
                means[4][i],
            ]);
        }
        for (sum, lacks) in sums.iter_mut().zip(&*lacks) {
            *sum += fixed_sum(&lacks[..width], |lack| lack * FINENESS);
        }
    }
    sums
}

#[inline(always)]
fn filter<'a>(values: impl Fn(usize) -> &'a [f32], out: &mut [f32]) {
    for (index, out) in out.as_chunks_mut::<BLOCK>().0.iter_mut().enumerate() {
        let mut sums = [0.0; BLOCK];
        for (position, &tap) in WINDOW.iter().enumerate() {
            add_products(&mut sums, tap, &values(position)[index * BLOCK..]);
        }
        for i in 0..BLOCK {
            out[i] = sums[i] as f32;
        }
    }
}

/// What a window's luminance, contrast, structure and their product lack from 1.
#[inline(always)]
fn compare([a, b, aa, bb, ab]: [f32; MOMENTS]) -> [f32; SUMS] {
    let [for_luminance, for_contrast] = STEADIERS;
    let variances = [(aa - a * a).max(0.0), (bb - b * b).max(0.0)];
    let deviations = (variances[0] * variances[1]).sqrt();
    // The taps add up to a little over 1, which gives flat areas a negative covariance.
    let covariance = (ab - a * b).max(if deviations > 0.0 { f32::MIN } else { 0.0 });

    let lack = |product: f64, squares: f32, steadier: f32| {
        let whole = squares + steadier;
        (f64::from(whole) - (2.0 * product + f64::from(steadier))) as f32 / whole
    };
    let luminance = lack(f64::from(a) * f64::from(b), a * a + b * b, for_luminance);
    let contrast = lack(deviations.into(), variances[0] + variances[1], for_contrast);
    let structure = 1.0 - (covariance + for_contrast / 2.0) / (deviations + for_contrast / 2.0);
    let either = |first: f32, second: f32| first + (1.0 - first) * second;
    [
        luminance,
        contrast,
        structure,
        either(luminance, either(contrast, structure)),
    ]
}
