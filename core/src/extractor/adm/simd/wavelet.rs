//! One row of the wavelet at a time, for one picture of a tile.

use bytemuck::{Pod, Zeroable};

use super::{Bands, SPAN, vectors};
use crate::backend::cpu::ROWS_AHEAD;
use crate::backend::cpu::simd::{Aligned, MAX_LANES, Vector, prefetch};
use crate::extractor::adm::Input;
use crate::extractor::adm::params::{HIGH_PASS, LOW_PASS, Scale, mirror};

/// The inputs of a row of positions, with room for the vectors at its end. At the finest scale they
/// have 16 bits, and take half of it.
type InputLine = [i32; 2 * SPAN + 4 * MAX_LANES];

pub struct Wavelet<'a> {
    /// The latest four rows, row `y` at `y % 4`.
    inputs: Aligned<[InputLine; 4]>,
    /// A row after the low-pass and the high-pass filter down the columns.
    halves: Aligned<[InputLine; 2]>,
    held: [Option<usize>; 4],
    scale: &'a Scale,
    input: Input<'a>,
    side: usize,
    /// The column of the first input, and the positions in a row.
    first: isize,
    count: usize,
}

impl<'a> Wavelet<'a> {
    #[inline(always)]
    pub fn new(scale: &'a Scale, input: Input<'a>, side: usize) -> Self {
        let (inputs, halves) = (Aligned(Zeroable::zeroed()), Aligned(Zeroable::zeroed()));
        Self {
            inputs,
            halves,
            held: [None; 4],
            scale,
            input,
            side,
            first: 0,
            count: 0,
        }
    }

    pub fn start_tile(&mut self, column: isize, count: usize) {
        (self.first, self.count, self.held) = (2 * column - 1, count, [None; 4]);
    }

    #[inline(always)]
    fn hold(&mut self, y: usize) {
        if self.held[y % 4].replace(y) == Some(y) {
            return;
        }
        let (first, length, width) = (self.first, 2 * self.count + 2, self.scale.input.0);
        let (side, line) = (self.side, &mut self.inputs.0[y % 4]);
        match self.input {
            Input::Pictures(pictures, _) => {
                let line = &mut bytemuck::cast_slice_mut(line)[..length];
                let (x, inside) = inside(line, first, 0..width);
                pictures[side].read(x, y, inside);
                mirror_edges(line, first, width);
            }
            Input::LowBand(band) => {
                let line = &mut line[..length];
                let (x, inside) = inside(line, first, band.area.columns.clone());
                let start = x - band.area.columns.start;
                let columns = start..start + inside.len();
                inside.copy_from_slice(&band.row(side, y)[columns.clone()]);
                if y + ROWS_AHEAD < band.area.rows.end {
                    prefetch(&band.row(side, y + ROWS_AHEAD)[columns]);
                }
                mirror_edges(line, first, width);
            }
        }
    }

    #[inline(always)]
    pub fn row<V: Vector, const FINEST: bool>(&mut self, y: usize, bands: &mut Bands) {
        let mut slots = [0; 4];
        for (tap, slot) in (-1..).zip(&mut slots) {
            let row = mirror(2 * y as isize + tap, self.scale.input.1);
            self.hold(row);
            *slot = row % 4;
        }
        let (inputs, shifts) = (&self.inputs.0, self.scale.wavelet_shifts);
        let rows = [
            &inputs[slots[0]],
            &inputs[slots[1]],
            &inputs[slots[2]],
            &inputs[slots[3]],
        ];
        if FINEST {
            fine::<V>(rows, &mut self.halves.0, self.count, shifts, bands);
        } else {
            coarse::<V>(rows, &mut self.halves.0, self.count, shifts, bands);
        }
    }
}

/// The part of a line from column `first` on that lies in `columns`, and its first column.
#[inline(always)]
fn inside<T>(line: &mut [T], first: isize, columns: std::ops::Range<usize>) -> (usize, &mut [T]) {
    let start = first.max(columns.start as isize);
    let end = line.len().min((columns.end as isize - first) as usize);
    (start as usize, &mut line[(start - first) as usize..end])
}

/// Fills in the columns just outside the input. What lies further out reaches no sum.
#[inline(always)]
fn mirror_edges<T: Pod>(line: &mut [T], first: isize, width: usize) {
    for column in [-1, width as isize, width as isize + 1] {
        let (to, from) = (
            (column - first) as usize,
            (mirror(column, width) as isize - first) as usize,
        );
        if to < line.len() {
            line[to] = line[from];
        }
    }
}

/// Four 16-bit inputs, two in each lane of `first` and `second`, through the low-pass and the
/// high-pass filter, ready to be rounded off by `bits`.
#[inline(always)]
fn both_filters16<V: Vector>(first: V, second: V, bits: u32) -> [V; 2] {
    let mut sums = [V::splat(1 << bits >> 1); 2];
    for (sum, [a, b, c, d]) in sums.iter_mut().zip([LOW_PASS, HIGH_PASS]) {
        *sum = sum
            .add_products16(first, V::splat16(a, b))
            .add_products16(second, V::splat16(c, d));
    }
    sums
}

#[inline(always)]
fn fine<V: Vector>(
    rows: [&InputLine; 4],
    halves: &mut [InputLine; 2],
    count: usize,
    [down, along]: [u32; 2],
    bands: &mut Bands,
) {
    let middle = V::splat16(1 << (down - 1), 1 << (down - 1));
    // A lane holds two columns.
    for at in (0..(count + 1).min(2 * SPAN)).step_by(V::LANES) {
        let (a, b) = (
            V::load(rows[0], at).sub16(middle),
            V::load(rows[1], at).sub16(middle),
        );
        let (c, d) = (
            V::load(rows[2], at).sub16(middle),
            V::load(rows[3], at).sub16(middle),
        );
        let even = both_filters16(a.low_halves(b), c.low_halves(d), down);
        let odd = both_filters16(a.high_halves(b), c.high_halves(d), down);
        for (index, half) in halves.iter_mut().enumerate() {
            even[index]
                .shr(down)
                .blend16(odd[index].shl(16 - down))
                .store(half, at);
        }
    }
    for x in vectors::<V>(0..count) {
        let [low, vertical] =
            both_filters16(V::load(&halves[0], x), V::load(&halves[0], x + 1), along);
        let [horizontal, diagonal] =
            both_filters16(V::load(&halves[1], x), V::load(&halves[1], x + 1), along);
        for (band, sum) in bands.iter_mut().zip([low, horizontal, vertical, diagonal]) {
            sum.sar(along).store(band, x);
        }
    }
}

/// The same for the even lanes of four vectors of 32-bit inputs, with 64-bit sums.
#[inline(always)]
fn both_filters64<V: Vector>(lines: [&InputLine; 4], at: [usize; 4], bits: u32) -> [V; 2] {
    let mut sums = [V::splat64(1 << bits >> 1); 2];
    for tap in 0..4 {
        let input = V::load(lines[tap], at[tap]);
        sums = [
            sums[0].add64(input.mul64(V::splat(LOW_PASS[tap]))),
            sums[1].add64(input.mul64(V::splat(HIGH_PASS[tap]))),
        ];
    }
    sums
}

#[inline(always)]
fn coarse<V: Vector>(
    rows: [&InputLine; 4],
    halves: &mut [InputLine; 2],
    count: usize,
    [down, along]: [u32; 2],
    bands: &mut Bands,
) {
    for at in (0..(2 * count + 2).min(2 * SPAN + 2)).step_by(V::LANES) {
        // With nothing to drop, the inputs are the finest scale's 16-bit outputs.
        let results = if down == 0 {
            let first = V::load(rows[0], at).low_halves(V::load(rows[1], at));
            both_filters16(
                first,
                V::load(rows[2], at).low_halves(V::load(rows[3], at)),
                0,
            )
        } else {
            let (even, odd) = (
                both_filters64(rows, [at; 4], down),
                both_filters64(rows, [at + 1; 4], down),
            );
            [
                V::join64(even[0], odd[0], down),
                V::join64(even[1], odd[1], down),
            ]
        };
        results[0].store(&mut halves[0], at);
        results[1].store(&mut halves[1], at);
    }
    for x in vectors::<V>(0..count) {
        let (at, next) = (2 * x, 2 * x + V::LANES);
        for (index, half) in halves.iter().enumerate() {
            let first: [V; 2] = both_filters64([half; 4], [at, at + 1, at + 2, at + 3], along);
            let second: [V; 2] =
                both_filters64([half; 4], [next, next + 1, next + 2, next + 3], along);
            for filter in 0..2 {
                first[filter]
                    .shr64(along)
                    .even_lanes_of_both(second[filter].shr64(along))
                    .store(&mut bands[2 * filter + index], x);
            }
        }
    }
}
