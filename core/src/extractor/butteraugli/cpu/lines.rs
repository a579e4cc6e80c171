//! Rows of a tile, the rings that keep the latest of them, and the loops over them.

use std::ops::Range;

use crate::backend::cpu::Room;
use crate::backend::cpu::simd::Isa;

/// The columns that a loop takes at once. Their sums fit the registers of AVX2.
pub const BLOCK: usize = 80;
/// The columns of a tile.
pub const WIDTH: usize = 4 * BLOCK;
/// A line has those, half a block on each side that they depend on, and a margin for the filters to read.
pub const MARGIN: usize = 16;
pub const FIRST_OWN: usize = MARGIN + BLOCK / 2;
pub const LENGTH: usize = WIDTH + 2 * FIRST_OWN;

pub type Line = [f32; LENGTH];

/// The latest rows of some planes.
pub struct Ring<'a, const PLANES: usize> {
    rows: &'a mut [[Line; PLANES]],
    /// What stands for rows outside the picture.
    beyond: &'a [Line; PLANES],
    height: isize,
}

impl<'a, const PLANES: usize> Ring<'a, PLANES> {
    pub fn new(room: &mut Room<'a>, depth: isize, height: isize, beyond: f32) -> Self {
        let all = room.take::<[Line; PLANES]>(depth as usize + 1);
        all.as_flattened_mut().as_flattened_mut().fill(beyond);
        let (rows, beyond) = all.split_at_mut(depth as usize);
        Self {
            rows,
            beyond: &beyond[0],
            height,
        }
    }

    pub fn row(&self, y: isize) -> &[Line; PLANES] {
        match (0..self.height).contains(&y) {
            true => &self.rows[(y as u32 % self.rows.len() as u32) as usize],
            false => self.beyond,
        }
    }

    pub fn row_mut(&mut self, y: isize) -> [&mut Line; PLANES] {
        self.rows[y as usize % self.rows.len()].each_mut()
    }

    /// The rows that have `y` in their middle.
    pub fn around<const ROWS: usize>(&self, y: isize) -> [&[Line; PLANES]; ROWS] {
        std::array::from_fn(|row| self.row(y + row as isize - ROWS as isize / 2))
    }
}

/// The places in a line that a stage makes, in whole blocks.
#[derive(Clone)]
pub struct Span {
    pub isa: Isa,
    pub places: Range<usize>,
}

impl Span {
    /// The limits change nothing. They let the compiler drop its checks, and so vectorise.
    #[inline(always)]
    fn blocks(&self) -> impl Iterator<Item = usize> {
        let starts = self.places.clone().step_by(BLOCK);
        starts.map(|start| start.clamp(MARGIN, LENGTH - MARGIN - BLOCK))
    }

    /// Sets each place of some lines, with an `#[inline(always)]` closure.
    pub fn fill<const N: usize>(&self, mut lines: [&mut Line; N], at: impl Fn(usize) -> [f32; N]) {
        self.isa.compile(
            #[inline(always)]
            || {
                for start in self.blocks() {
                    // The compiler cannot tell that `lines` are not what `at` reads, but it can of this.
                    let mut block = [[0.0; BLOCK]; N];
                    for lane in 0..BLOCK {
                        let values = at(start + lane);
                        for (block, value) in block.iter_mut().zip(values) {
                            block[lane] = value;
                        }
                    }
                    for (line, block) in lines.iter_mut().zip(&block) {
                        line[start..start + BLOCK].copy_from_slice(block);
                    }
                }
            },
        );
    }

    /// Filters the columns of `rows` and then the row that results, and multiplies by the gains.
    pub fn blur<const N: usize>(
        &self,
        taps: &[f32],
        rows: &[&[Line; N]],
        (row_gain, column_gains): (f32, &Line),
        between: &mut Line,
        blurred: &mut [Line],
    ) {
        let radius = (taps.len() - 1).min(MARGIN);
        self.isa.compile(
            #[inline(always)]
            || {
                for (plane, blurred) in blurred[..N].iter_mut().enumerate() {
                    for start in self.blocks() {
                        let sums = filter(taps, radius, |tap| &rows[tap][plane][start..]);
                        between[start..start + BLOCK].copy_from_slice(&sums);
                    }
                    for start in self.blocks() {
                        let mut sums = filter(taps, radius, |tap| &between[start + tap - radius..]);
                        for (sum, gain) in sums.iter_mut().zip(&column_gains[start..start + BLOCK])
                        {
                            *sum *= gain * row_gain;
                        }
                        blurred[start..start + BLOCK].copy_from_slice(&sums);
                    }
                }
            },
        );
    }
}

/// A symmetric filter of a block. `under` gives the values under each tap, counted from the first.
#[inline(always)]
fn filter<'a>(taps: &[f32], radius: usize, under: impl Fn(usize) -> &'a [f32]) -> [f32; BLOCK] {
    let mut sums = [0.0; BLOCK];
    let middle = &under(radius)[..BLOCK];
    for lane in 0..BLOCK {
        sums[lane] = taps[0] * middle[lane];
    }
    for (tap, weight) in taps.iter().enumerate().skip(1) {
        let (before, after) = (&under(radius - tap)[..BLOCK], &under(radius + tap)[..BLOCK]);
        for lane in 0..BLOCK {
            sums[lane] += weight * (before[lane] + after[lane]);
        }
    }
    sums
}
