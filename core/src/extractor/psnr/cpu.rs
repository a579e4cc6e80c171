//! The definition, in loops that the compiler vectorises for each instruction set.

use std::ops::Range;

use crate::backend::cpu::{Samples, Work};

const STRIP: usize = 128;
const SPAN: usize = 1024;

pub(super) fn run(work: &Work, component: usize, (width, height): (usize, usize)) {
    let (pair, depth) = (work.pair(component), work.reference.format.depth());
    work.cpu.each_strip(0..height, STRIP, |rows| {
        let sum = work.cpu.isa.compile(
            #[inline(always)]
            || strip(pair, rows, width, depth),
        );
        work.add(component, &[sum as i64]);
    });
}

#[inline(always)]
fn strip(
    [reference, distorted]: [Samples; 2],
    rows: Range<usize>,
    width: usize,
    depth: u32,
) -> u64 {
    let (mut a, mut b, mut sum) = ([0; SPAN], [0; SPAN], 0);
    for y in rows {
        if let Some((a, b)) = reference.row_of_bytes(y).zip(distorted.row_of_bytes(y)) {
            sum += small_squares(
                a[..width]
                    .iter()
                    .zip(b)
                    .map(|(&a, &b)| i16::from(a) - i16::from(b)),
            );
            continue;
        }
        for x in (0..width).step_by(SPAN) {
            let count = SPAN.min(width - x);
            reference.read(x, y, &mut a[..count]);
            distorted.read(x, y, &mut b[..count]);
            let pairs = a[..count].iter().zip(&b);
            sum += match depth {
                ..=10 => small_squares(pairs.map(|(a, b)| a.wrapping_sub(*b) as i16)),
                _ => pairs
                    .map(|(a, b)| u64::from(u32::from(a.abs_diff(*b)).pow(2)))
                    .sum(),
            };
        }
    }
    sum
}

/// For squares whose sum fits 31 bits: those of a whole row of 8 bits, or of a span of 10.
#[inline(always)]
fn small_squares(differences: impl Iterator<Item = i16>) -> u64 {
    differences
        .map(|difference| i32::from(difference).pow(2))
        .sum::<i32>() as u64
}
