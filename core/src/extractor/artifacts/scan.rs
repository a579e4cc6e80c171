//! The first pass on the CPU: black pixels, change, the steps between pixels, and the smoothed picture.

use std::ops::Range;

use super::params::{CHANGE, DARK, STEP_UNIT, STEPS};
use super::{Detectors, stepped};
use crate::backend::cpu::simd::Aligned;
use crate::backend::cpu::{Samples, Work};

/// With more rows, a column's steps could exceed 32 bits.
const STRIP: usize = 128;
/// Likewise for a row's.
const TILE: usize = 512;
/// A step has this many pixels before its first, and one more after.
const MARGIN: usize = 3;
const WINDOW: usize = 2 * MARGIN + 2;
const SPAN: usize = TILE + 32;

/// Starts [`MARGIN`] pixels before the tile.
type Line = [u16; SPAN];

pub(super) fn run(detectors: &Detectors, work: &Work, smoothed: &mut [u8]) {
    let (width, height) = detectors.format.component_size(0);
    let isa = work.cpu.isa;
    work.cpu.each_strip_into(
        0..height,
        STRIP,
        smoothed,
        STRIP * width,
        |rows, smoothed| {
            isa.compile(
                #[inline(always)]
                || compare(detectors, work, rows.clone()),
            );
            for left in (0..width).step_by(TILE) {
                isa.compile(
                    #[inline(always)]
                    || tile(work, left, rows.clone(), smoothed),
                );
            }
        },
    );
}

/// Counts the black pixels and the change in these rows of luma, and in their chroma.
#[inline(always)]
fn compare(detectors: &Detectors, work: &Work, rows: Range<usize>) {
    const RUN: usize = 2048;
    let Aligned([a, b]) = &mut Aligned([[0; RUN]; 2]);
    let (mut dark, mut change) = (0, 0);
    for component in detectors.components() {
        let [now, before] =
            [work.distorted, work.earlier_distorted].map(|frame| Samples::of(frame, component));
        let down = if component > 0 {
            detectors.format.chroma().shifts().1
        } else {
            0
        };
        for y in rows.start >> down..rows.end.div_ceil(1 << down) {
            for x in (0..now.width).step_by(RUN) {
                let count = RUN.min(now.width - x);
                now.read(x, y, &mut a[..count]);
                before.read(x, y, &mut b[..count]);
                let differences = a[..count]
                    .iter()
                    .zip(&*b)
                    .map(|(a, b)| u32::from(a.abs_diff(*b)));
                change += i64::from(differences.sum::<u32>());
                if component == 0 {
                    let are_dark = a[..count]
                        .iter()
                        .map(|&sample| u16::from(sample <= detectors.black));
                    dark += i64::from(are_dark.sum::<u16>());
                }
            }
        }
    }
    work.add(DARK as usize, &[dark]);
    work.add(CHANGE as usize, &[change]);
}

#[inline(always)]
fn tile(work: &Work, left: usize, rows: Range<usize>, smoothed: &mut [u8]) {
    let (luma, depth) = (
        Samples::of(work.distorted, 0),
        work.distorted.format.depth(),
    );
    let (width, height) = (luma.width, luma.height);
    let count = TILE.min(width - left);
    let Aligned(lines) = &mut Aligned([[0; SPAN]; WINDOW]);
    let Aligned(column_steps) = &mut Aligned([0; TILE]);
    for step in 0..rows.len() + WINDOW - 1 {
        let line = &mut lines[step % WINDOW][..count + WINDOW - 1];
        let corner = [left, rows.start + step].map(|at| at as isize - MARGIN as isize);
        luma.read_reflected(corner[0], corner[1], line);
        if depth > 8 {
            for sample in line {
                *sample = (sample.saturating_add(1 << (depth - 9)) >> (depth - 8)).min(255);
            }
        }
        let Some(row) = step.checked_sub(WINDOW - 1) else {
            continue;
        };
        let y = rows.start + row;
        let window = [0, 1, 2, 3, 4, 5, 6, 7].map(|age| &lines[(row + age) % WINDOW]);
        // FFmpeg leaves out the first row here, and the first column below.
        if y > 0 {
            add_steps_across(window[MARGIN], &mut column_steps[..count]);
        }
        if stepped(height).contains(&y) {
            let first = if left == 0 { steps_down(window, 1) } else { 0 };
            work.add(
                STEPS as usize + width + y,
                &[(steps_down(window, count) - first).into()],
            );
        }
        // A border of two pixels is left as it is.
        let out = &mut smoothed[row * width + left..][..count];
        let (mut before, mut after) = (count, count);
        if (2..height - 2).contains(&y) {
            smooth(window, out);
            (before, after) = (
                2_usize.saturating_sub(left),
                (width - 2).saturating_sub(left),
            );
        }
        for x in (0..before).chain(after..count) {
            out[x] = window[MARGIN][MARGIN + x] as u8;
        }
    }
    for (x, &steps) in (left..).zip(&column_steps[..count]) {
        if stepped(width).contains(&x) {
            work.add(STEPS as usize + x, &[steps.into()]);
        }
    }
}

/// The step between the middle two of eight pixels, relative to the sum of the other six.
///
/// The quotient is never so close to a half that single precision could round it the wrong way, so
/// this equals the twins' division of integers. For speed, adding 2^23 rounds it into the low bits.
#[inline(always)]
fn relative_step(pixel: impl Fn(usize) -> u16) -> u32 {
    let step = |at| pixel(at).abs_diff(pixel(at + 1));
    let around = step(0) + step(1) + step(2) + step(4) + step(5) + step(6);
    let quotient = f32::from(step(3)) * STEP_UNIT as f32 / f32::from(around.max(1));
    (quotient + 8_388_608.0).to_bits() & 0x7f_ffff
}

#[inline(always)]
fn add_steps_across(line: &Line, totals: &mut [u32]) {
    for (x, total) in totals.iter_mut().enumerate() {
        *total += relative_step(|at| line[x + at]);
    }
}

#[inline(always)]
fn steps_down(window: [&Line; WINDOW], count: usize) -> u32 {
    let mut total = 0;
    for x in 0..count {
        total += relative_step(|at| window[at][MARGIN + x]);
    }
    total
}

/// The usual Gaussian of 5x5 for Canny's detector, which is not separable.
#[inline(always)]
fn smooth(window: [&Line; WINDOW], out: &mut [u8]) {
    // What a column gives to a pixel that is in it, next to it, or two away.
    let Aligned([own, near, far]) = &mut Aligned([[0; SPAN]; 3]);
    for x in 0..out.len() + 4 {
        let at = |row: usize| window[row + MARGIN - 2][x + MARGIN - 2];
        let (outer, inner, middle) = (at(0) + at(4), at(1) + at(3), at(2));
        own[x] = 5 * outer + 12 * inner + 15 * middle;
        near[x] = 4 * outer + 9 * inner + 12 * middle;
        far[x] = 2 * outer + 4 * inner + 5 * middle;
    }
    for (x, out) in out.iter_mut().enumerate() {
        *out = ((far[x] + near[x + 1] + own[x + 2] + near[x + 3] + far[x + 4]) / 159) as u8;
    }
}
