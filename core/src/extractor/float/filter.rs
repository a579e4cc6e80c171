//! Separable filters on the CPU, in tiles that stay in the cache.

use std::ops::Range;

use super::plane::{Border, Plane};
use crate::backend::cpu::Cpu;
use crate::backend::cpu::simd::{Aligned, Isa};

/// The values that are summed at once, in registers.
pub const BLOCK: usize = 64;
/// The most columns in a [`Window`].
pub const MAX_SPAN: usize = 1024;
const MIN_SPAN: usize = 256;
pub const MAX_TAPS: usize = 65;
/// The values of a window that leave room for other work in the first cache.
const CACHED_VALUES: usize = 5 * 1024;
const STRIP: usize = 64;

/// Sets each `out[i]` to the sum of `taps[k] * row(k)[i]`. It works on whole [`BLOCK`]s, so the rows
/// must be as long as `out`, whose length must be a multiple of that.
#[inline(always)]
pub fn weighted_sum<'a>(taps: &[f32], row: impl Fn(usize) -> &'a [f32], out: &mut [f32]) {
    for (block, out) in out.as_chunks_mut::<BLOCK>().0.iter_mut().enumerate() {
        let mut sums = [0.0; BLOCK];
        for (index, &tap) in taps.iter().enumerate() {
            let values = &row(index)[block * BLOCK..][..BLOCK];
            for i in 0..BLOCK {
                sums[i] += tap * values[i];
            }
        }
        *out = sums;
    }
}

/// Some rows of a tile of a plane. As it moves down, it reads only the rows that are new to it.
pub struct Window<'a> {
    source: &'a dyn Plane,
    border: Border,
    height: usize,
    span: usize,
    left: isize,
    /// The rows that it holds.
    held: Range<isize>,
    /// Where the first of them is kept.
    first_slot: usize,
    values: Aligned<[f32; MAX_TAPS * MIN_SPAN]>,
}

impl<'a> Window<'a> {
    #[inline(always)]
    pub fn new(source: &'a dyn Plane, border: Border, height: usize) -> Self {
        Self {
            source,
            border,
            height,
            span: (CACHED_VALUES / height / BLOCK * BLOCK).clamp(MIN_SPAN, MAX_SPAN),
            left: 0,
            held: 0..0,
            first_slot: 0,
            values: Aligned([0.0; _]),
        }
    }

    /// The most columns that it holds: a multiple of [`BLOCK`].
    pub fn span(&self) -> usize {
        self.span
    }

    /// The width may change only when `left` does.
    pub fn move_to(&mut self, left: isize, top: isize, width: usize) {
        let keeps_rows = left == self.left && self.held.contains(&top);
        let first_new = if keeps_rows { self.held.end } else { top };
        (self.left, self.held) = (left, top..top + self.height as isize);
        let slot = |y: isize| y.rem_euclid(self.height as isize) as usize;
        self.first_slot = slot(top);
        for y in first_new..self.held.end {
            let row = &mut self.values.0[slot(y) * self.span..][..width];
            self.source.read_beyond(left, y, self.border, row);
        }
    }

    /// A row, counted from its top. Past the width it holds leftovers.
    #[inline(always)]
    pub fn row(&self, index: usize) -> &[f32] {
        let slot = self.first_slot + index;
        let slot = slot.min(slot.wrapping_sub(self.height));
        &self.values.0[slot * self.span..][..self.span]
    }
}

/// A filter down the columns and then along the rows, of whose results every `step`th is kept.
/// The tap at `taps.len() / 2` is the centre.
#[derive(Debug, Clone)]
pub struct Filter {
    pub taps: Vec<f32>,
    pub border: Border,
    pub step: usize,
}

impl Filter {
    /// Computes `rows` of a result that is `width` wide. `take` gets a column, a row, and the values
    /// from there on.
    pub fn run(
        &self,
        isa: Isa,
        source: &dyn Plane,
        width: usize,
        rows: Range<usize>,
        take: &mut dyn FnMut(usize, usize, &[f32]),
    ) {
        let (taps, step) = (&self.taps[..], self.step);
        let start = |position: usize| (position * step) as isize - (taps.len() / 2) as isize;
        let mut window = Window::new(source, self.border, taps.len());
        let mut columns = Aligned([0.0; MAX_SPAN + BLOCK]);
        let mut results = Aligned([0.0; MAX_SPAN]);
        let tile = (window.span() - taps.len()) / step + 1;
        for x in (0..width).step_by(tile) {
            let count = tile.min(width - x);
            let span = (count - 1) * step + taps.len();
            for y in rows.clone() {
                window.move_to(start(x), start(y), span);
                isa.compile(
                    #[inline(always)]
                    || {
                        let down = &mut columns.0[..span.next_multiple_of(BLOCK)];
                        weighted_sum(taps, |index| window.row(index), down);
                        self.along_row(&columns.0, count, &mut results.0);
                    },
                );
                take(x, y, &results.0[..count]);
            }
        }
    }

    #[inline(always)]
    fn along_row(&self, columns: &[f32], count: usize, results: &mut [f32; MAX_SPAN]) {
        let (taps, step) = (&self.taps[..], self.step);
        if step > 4 {
            for (result, values) in results[..count].iter_mut().zip((0..).step_by(step)) {
                let products = taps.iter().zip(&columns[values..]);
                *result = products.fold(0.0, |sum, (tap, value)| sum + tap * value);
            }
            return;
        }
        // Vectors make it cheaper to compute the results in between than to leave them out.
        let all = &mut results[..((count - 1) * step + 1).next_multiple_of(BLOCK)];
        weighted_sum(taps, |index| &columns[index..], all);
        if step > 1 {
            (0..count).for_each(|index| all[index] = all[index * step]);
        }
    }

    /// Fills `out` with a result that is `width` wide, on all threads.
    pub fn store(&self, cpu: &Cpu, source: &dyn Plane, width: usize, out: &mut [f32]) {
        let strip = STRIP.div_ceil(self.step.div_ceil(2));
        cpu.each_chunk(out, strip * width, |index, out| {
            let top = index * strip;
            let rows = top..top + out.len() / width;
            self.run(cpu.isa, source, width, rows, &mut |x, y, values| {
                out[(y - top) * width + x..][..values.len()].copy_from_slice(values);
            });
        });
    }
}
