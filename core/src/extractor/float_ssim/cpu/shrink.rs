//! Makes a level from the one before, a whole row at a time.

use super::super::params::LOW_PASS;
use super::super::pyramid::Shrink;
use super::{BLOCK, add_products};
use crate::backend::cpu::Cpu;
use crate::backend::cpu::simd::Aligned;
use crate::extractor::float::{Border, Plane};
use crate::frame::MAX_SIZE;

const STRIP: usize = 32;
/// A row, with what the widest filter and the last block reach beyond it.
const LINE: usize = MAX_SIZE as usize + 8 * BLOCK;

struct Rows<'a> {
    source: &'a dyn Plane,
    line: Aligned<[f32; LINE]>,
    /// The even and the odd values of the line.
    phases: Aligned<[[f32; LINE / 2]; 2]>,
    sums: Aligned<[f64; LINE]>,
}

pub(super) fn run(cpu: &Cpu, shrink: Shrink, source: &dyn Plane, width: usize, out: &mut [f32]) {
    cpu.each_chunk(out, STRIP * width, |strip, out| {
        let mut rows = Rows {
            source,
            line: Aligned([0.0; _]),
            phases: Aligned([[0.0; _]; 2]),
            sums: Aligned([0.0; _]),
        };
        for (y, out) in (strip * STRIP..).zip(out.chunks_mut(width)) {
            cpu.isa.compile(
                #[inline(always)]
                || match shrink {
                    Shrink::Average(side) => rows.average(side, y, out),
                    Shrink::Halve => rows.halve(y, out),
                },
            );
        }
    });
}

impl Rows<'_> {
    /// Reads what a filter with this reach to the left and upwards takes from a row.
    fn read(&mut self, reach: usize, y: usize, span: usize) {
        let (reach, line) = (reach as isize, &mut self.line.0[..span]);
        self.source
            .read_beyond(-reach, y as isize - reach, Border::Symmetric, line);
    }

    #[inline(always)]
    fn average(&mut self, side: usize, y: usize, out: &mut [f32]) {
        let (span, tap) = (out.len() * side, 1.0 / (side * side) as f32);
        self.sums.0[..span].fill(0.0);
        for row in 0..side {
            self.read(side / 2, y * side + row, span);
            for (sum, value) in self.sums.0[..span].iter_mut().zip(&self.line.0) {
                *sum += f64::from(tap * value);
            }
        }
        for (out, columns) in out.iter_mut().zip(self.sums.0.chunks_exact(side)) {
            *out = columns.iter().sum::<f64>() as f32;
        }
    }

    #[inline(always)]
    fn halve(&mut self, y: usize, out: &mut [f32]) {
        const REACH: usize = LOW_PASS.len() - 1;
        let (padded, span) = (out.len().next_multiple_of(BLOCK), 2 * (out.len() + REACH));
        self.sums.0[..padded].fill(0.0);
        for row in 0..=2 * REACH {
            self.read(REACH, 2 * y + row, span);
            let [even, odd] = &mut self.phases.0;
            let pairs = self.line.0[..span].as_chunks::<2>().0;
            for ((even, odd), pair) in even.iter_mut().zip(odd).zip(pairs) {
                [*even, *odd] = *pair;
            }
            let taps = &LOW_PASS[row.min(2 * REACH - row)];
            let blocks = self.sums.0[..padded].as_chunks_mut().0;
            for (index, block) in blocks.iter_mut().enumerate() {
                let mut sums = *block;
                for column in 0..2 * REACH + 1 {
                    let values = &self.phases.0[column % 2][index * BLOCK + column / 2..];
                    add_products(&mut sums, taps[column.min(2 * REACH - column)], values);
                }
                *block = sums;
            }
        }
        for (out, &sum) in out.iter_mut().zip(&self.sums.0) {
            *out = sum as f32;
        }
    }
}
