//! Each block's sums. For speed, a tile is added up column by column, in loops as long as the tile is
//! wide, and the columns are shared out among the blocks only at its end.

use std::ops::{Add, Mul, Range, Sub};
use std::sync::Arc;

use super::Activity;
use super::params::{SPATIAL, SUMS_OF_BLOCK, TEMPORAL};
use crate::backend::cpu::simd::Aligned;
use crate::backend::cpu::{Samples, Work};

const TILE: usize = 1024;
/// How far the filter on cells of 2x2 reaches to the left of a cell's first pixel, and to the right.
const LEFT: usize = 2;
const RIGHT: usize = 3;
const SPAN: usize = TILE + 32;

type Line = [u16; SPAN];

/// What the filters compute in. For speed that is 16 bits, where their results fit.
trait Lane:
    Copy + From<i16> + Into<i32> + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self>
{
    /// FFmpeg reads samples as signed, which matters only at 16 bits.
    #[inline(always)]
    fn of(sample: u16) -> Self {
        Self::from(sample as i16)
    }

    #[inline(always)]
    fn times(self, factor: i16) -> Self {
        self * Self::from(factor)
    }

    #[inline(always)]
    fn size(self) -> u32 {
        self.into().unsigned_abs()
    }
}

impl Lane for i16 {}
impl Lane for i32 {}

pub(super) fn run(kernel: &Activity, work: &Work) {
    let blocks = &kernel.blocks;
    work.cpu.each_strip(0..blocks.rows, 1, |block_rows| {
        for component in 0..blocks.components() {
            let (width, height) = blocks.format.component_size(component);
            let (block_width, block_height) = blocks.size(component);
            let top = block_rows.start * block_height;
            for left in (0..width).step_by(TILE) {
                let tile = Tile {
                    work,
                    columns: left..width.min(left + TILE),
                    rows: top..height.min(top + block_height),
                    block_width,
                    first_block: block_rows.start * blocks.columns,
                };
                tile.add_errors(component);
                // The filters' gains are 12 and 48.
                match (component, blocks.cell, blocks.format.depth()) {
                    (1.., ..) => {}
                    (_, 1, ..=11) | (_, _, ..=9) => tile.add_activity::<i16>(kernel),
                    _ => tile.add_activity::<i32>(kernel),
                }
            }
        }
    });
}

/// A part of one row of blocks.
struct Tile<'a> {
    work: &'a Work<'a>,
    columns: Range<usize>,
    rows: Range<usize>,
    block_width: usize,
    first_block: usize,
}

impl Tile<'_> {
    /// Adds every `step`th of `columns` to one sum of its block. `totals` start at the tile's first column.
    #[inline(always)]
    fn share_out<T: Copy + Into<u64>>(
        &self,
        sum: usize,
        totals: &[T],
        columns: Range<usize>,
        step: usize,
    ) {
        let mut x = columns.start;
        while x < columns.end {
            let block = x / self.block_width;
            let end = columns.end.min((block + 1) * self.block_width);
            let own = totals[x - self.columns.start..end - self.columns.start].iter();
            let counted = |(at, &total): (usize, &T)| {
                if at & (step - 1) == 0 {
                    total.into()
                } else {
                    0
                }
            };
            let total: u64 = own.enumerate().map(counted).sum();
            let first = (self.first_block + block) * SUMS_OF_BLOCK as usize;
            self.work.add(first + sum, &[total as i64]);
            x = end;
        }
    }

    fn add_errors(&self, component: usize) {
        self.work.cpu.isa.compile(
            #[inline(always)]
            || match self.work.reference.format.depth() {
                // No block has 1024 rows.
                ..=11 => self.errors::<u32>(component),
                _ => self.errors::<u64>(component),
            },
        );
    }

    #[inline(always)]
    fn errors<T: Copy + From<u32> + Into<u64> + Add<Output = T>>(&self, component: usize) {
        let ([reference, distorted], count) = (self.work.pair(component), self.columns.len());
        let Aligned([a, b]) = &mut Aligned([[0; TILE]; 2]);
        let Aligned(totals) = &mut Aligned([T::from(0); TILE]);
        for y in self.rows.clone() {
            reference.read(self.columns.start, y, &mut a[..count]);
            distorted.read(self.columns.start, y, &mut b[..count]);
            for ((total, a), b) in totals[..count].iter_mut().zip(&*a).zip(&*b) {
                *total = *total + T::from(u32::from(a.abs_diff(*b)).pow(2));
            }
        }
        self.share_out(component, totals, self.columns.clone(), 1);
    }

    fn add_activity<L: Lane>(&self, kernel: &Activity) {
        let (work, blocks, order) = (self.work, &kernel.blocks, kernel.order);
        let luma = Samples::of(work.reference, 0);
        work.cpu.isa.compile(
            #[inline(always)]
            || {
                let Aligned(totals) = &mut Aligned([0; TILE]);
                let rows = blocks.interior(self.rows.clone(), luma.height);
                match blocks.cell {
                    1 => self.detail::<L>(&luma, rows, totals),
                    _ => self.detail_of_cells::<L>(&luma, rows, totals),
                }
                let columns = blocks.interior(self.columns.clone(), luma.width);
                self.share_out(SPATIAL as usize, totals, columns, blocks.cell);
            },
        );
        // For speed: only a frame that stands in for an earlier one can be among the stream's first.
        let may_be_early = Arc::ptr_eq(&work.earlier[order - 1].planes, &work.reference.planes);
        for earlier in if may_be_early { 0 } else { order }..=order {
            work.cpu.isa.compile(
                #[inline(always)]
                || {
                    let Aligned(totals) = &mut Aligned([0; TILE]);
                    self.change::<L>(kernel, earlier, totals);
                    let sum = TEMPORAL as usize + earlier;
                    self.share_out(sum, totals, self.columns.clone(), blocks.cell);
                },
            );
        }
    }

    /// Reads a row of the tile with its margins.
    #[inline(always)]
    fn read(&self, luma: &Samples, y: isize, line: &mut Line) {
        let span = LEFT + self.columns.len() + RIGHT;
        luma.read_reflected(
            self.columns.start as isize - LEFT as isize,
            y,
            &mut line[..span],
        );
    }

    /// The high-pass filter of 3x3 pixels.
    #[inline(always)]
    fn detail<L: Lane>(&self, luma: &Samples, rows: Range<usize>, totals: &mut [u32; TILE]) {
        let Aligned(lines) = &mut Aligned([[0; SPAN]; 3]);
        for step in 0..rows.len() + 2 {
            self.read(luma, (rows.start + step) as isize - 1, &mut lines[step % 3]);
            if step < 2 {
                continue;
            }
            let [above, middle, below] = [1, 2, 3].map(|age| &lines[(step + age) % 3]);
            for (x, total) in totals[..self.columns.len()].iter_mut().enumerate() {
                let beside = |line: &Line| L::of(line[x + LEFT - 1]) + L::of(line[x + LEFT + 1]);
                let at = |line: &Line| L::of(line[x + LEFT]);
                let near = beside(middle) + at(above) + at(below);
                *total +=
                    (at(middle).times(12) - near.times(2) - beside(above) - beside(below)).size();
            }
        }
    }

    /// The high-pass filter of 6x6 pixels around a cell. It is computed at every column, since that
    /// is faster than picking the even ones.
    #[inline(always)]
    fn detail_of_cells<L: Lane>(
        &self,
        luma: &Samples,
        rows: Range<usize>,
        totals: &mut [u32; TILE],
    ) {
        let Aligned(lines) = &mut Aligned([[0; SPAN]; 6]);
        // What a column gives to a cell that it is in, next to, or two away from.
        let Aligned([own, near, far]) = &mut Aligned([[L::from(0); SPAN]; 3]);
        let count = self.columns.len().min(TILE);
        for step in 0..rows.len().next_multiple_of(2) + 4 {
            self.read(luma, (rows.start + step) as isize - 2, &mut lines[step % 6]);
            if step < 5 || step % 2 == 0 {
                continue;
            }
            let line = [1, 2, 3, 4, 5, 6].map(|age| &lines[(step + age) % 6]);
            for x in 0..LEFT + count + RIGHT {
                let both = |row: usize| L::of(line[row][x]) + L::of(line[5 - row][x]);
                let (outer, middle, inner) = (both(0), both(1), both(2));
                own[x] = inner.times(12) - middle.times(3) - outer;
                near[x] = inner.times(3) + middle.times(2) + outer;
                far[x] = inner + middle;
            }
            for (x, total) in totals[..count].iter_mut().enumerate() {
                let around = near[x + 1] + near[x + 4] + far[x] + far[x + 5];
                *total += (own[x + 2] + own[x + 3] - around).size();
            }
        }
    }

    /// The difference between frames, with zeros in the place of all but `earlier` of those before this one.
    #[inline(always)]
    fn change<L: Lane>(&self, kernel: &Activity, earlier: usize, totals: &mut [u32; TILE]) {
        let (work, cell, count) = (self.work, kernel.blocks.cell, self.columns.len().min(TILE));
        let frames =
            [work.reference, &work.earlier[0], &work.earlier[1]].map(|frame| Samples::of(frame, 0));
        let Aligned(lines) = &mut Aligned([[0; SPAN]; 3]);
        let Aligned(column_sums) = &mut Aligned([L::from(0); SPAN]);
        let order = kernel.order as i16;
        for step in 0..self.rows.len().next_multiple_of(cell) {
            for (frame, line) in frames[..=earlier].iter().zip(&mut *lines) {
                self.read(frame, (self.rows.start + step) as isize, line);
            }
            let [now, one_back, two_back] = [0, 1, 2].map(|age| &lines[age][LEFT..]);
            let change =
                |x: usize| L::of(now[x]) - L::of(one_back[x]).times(order) + L::of(two_back[x]);
            if cell == 1 {
                for (x, total) in totals[..count].iter_mut().enumerate() {
                    *total += change(x).size();
                }
            } else if step % 2 == 0 {
                for (x, sum) in column_sums[..count + 1].iter_mut().enumerate() {
                    *sum = change(x);
                }
            } else {
                for (x, sum) in column_sums[..count + 1].iter_mut().enumerate() {
                    *sum = *sum + change(x);
                }
                for (x, total) in totals[..count].iter_mut().enumerate() {
                    *total += (column_sums[x] + column_sums[x + 1]).size();
                }
            }
        }
    }
}
