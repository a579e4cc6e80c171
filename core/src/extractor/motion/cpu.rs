//! The definition, in loops that the compiler vectorises for each instruction set.

use std::ops::Range;

use super::params::TAPS;
use crate::backend::cpu::simd::{Aligned, MAX_LANES};
use crate::backend::cpu::{Samples, Work};

const STRIP: usize = 128;
const RADIUS: usize = 2;
const TILE: usize = 1024;
/// Rounded up so that every line starts on a cache line.
const SPAN: usize = (TILE + 2 * RADIUS).next_multiple_of(2 * MAX_LANES);

pub(super) fn run(work: &Work, back: usize, depth: u32) {
    let pair = [&work.earlier[back], work.reference].map(|frame| Samples::of(frame, 0));
    work.cpu.each_strip(0..pair[0].height, STRIP, |rows| {
        for x in (0..pair[0].width).step_by(TILE) {
            let sum = work.cpu.isa.compile(
                #[inline(always)]
                || tile(&pair, x, rows.clone(), depth),
            );
            work.add(back, &[sum]);
        }
    });
}

/// The filter's sum over five 17-bit values, rounded off by `shift` bits. That sum needs 33 bits,
/// so this works with half of it, whose lost bit cannot change the rounding.
#[inline(always)]
fn blur([a, b, c, d, e]: [i32; 5], shift: u32) -> i32 {
    const { assert!(TAPS[0] % 2 == 0 && TAPS[1] % 2 == 0 && TAPS[2] % 2 == 1) };
    let half = TAPS[0] / 2 * c + TAPS[1] / 2 * (b + d) + TAPS[2] / 2 * (a + e) + ((a + e) >> 1);
    (half + (1 << (shift - 2))) >> (shift - 1)
}

#[inline(always)]
fn tile(pair: &[Samples; 2], x: usize, rows: Range<usize>, depth: u32) -> i64 {
    let width = TILE.min(pair[0].width - x);
    let span = width + 2 * RADIUS;
    let Aligned(lines) = &mut Aligned([[0; SPAN]; 2]);
    let Aligned(differences) = &mut Aligned([[0; SPAN]; 5]);
    let Aligned(column_blur) = &mut Aligned([0; SPAN]);
    let mut total = 0;
    for step in 0..rows.len() + 2 * RADIUS {
        let y = (rows.start + step) as isize - RADIUS as isize;
        for (samples, line) in pair.iter().zip(&mut *lines) {
            samples.read_reflected(x as isize - RADIUS as isize, y, &mut line[..span]);
        }
        for (i, difference) in differences[step % 5][..span].iter_mut().enumerate() {
            *difference = i32::from(lines[0][i]) - i32::from(lines[1][i]);
        }
        if step < 2 * RADIUS {
            continue;
        }
        let [a, b, c, d, e] = [1, 2, 3, 4, 5].map(|age| &differences[(step + age) % 5]);
        for (i, blurred) in column_blur[..span].iter_mut().enumerate() {
            *blurred = blur([a[i], b[i], c[i], d[i], e[i]], depth);
        }
        let mut row_sum = 0;
        for taps in column_blur[..span].windows(5) {
            row_sum += blur([taps[0], taps[1], taps[2], taps[3], taps[4]], 16).abs();
        }
        total += i64::from(row_sum);
    }
    total
}
