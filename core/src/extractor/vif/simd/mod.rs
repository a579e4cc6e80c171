//! VIF on vectors. A tile stays in the cache from its samples to its sums, and goes two rows at a
//! time. Every filter runs on 16-bit values: wider ones go as their two halves.

mod filter;
mod information;

use bytemuck::Zeroable;
pub(super) use filter::Filters;

use super::Strip;
use super::params::Sums;
use crate::backend::cpu::simd::{Aligned, MAX_LANES, Vector};
use filter::{SIGN16, filter, filter_first};
use information::Pixels;

/// Columns of output in a tile, and of input. Positions in a line fit a byte.
const TILE: usize = 224;
const SPAN: usize = 256;
const MAX_PAIRS: usize = 9;

/// A row of 16-bit values, with room for a vector at any position.
type Line = [u16; SPAN + 2 * MAX_LANES];

/// For a vector's worth of columns in two rows, `PLANES` quantities: the two pictures' samples, then
/// the three products, each as its low half and, above 8 bits, its high half. Each is a vector for
/// the even columns and one for the odd, with the upper row's value low in each lane.
type RowPair<V, const PLANES: usize> = [[V; 2]; PLANES];

/// What the filter down the columns gives for one row: two means, then three products' low and
/// high halves.
type Filtered = [Line; 8];

#[inline(always)]
pub(super) fn run<V: Vector>(strip: Strip) -> Sums {
    if strip.scale.depth == 8 {
        run_tiles::<V, 5>(strip)
    } else {
        run_tiles::<V, 8>(strip)
    }
}

#[inline(always)]
fn run_tiles<V: Vector, const PLANES: usize>(strip: Strip) -> Sums {
    let Strip {
        scale,
        filters,
        gain_limits,
        pair,
        rows,
        shrunk,
    } = strip;
    let (radius, block) = (scale.window.len() / 2, 2 * V::LANES);
    let pairs = radius + 1;
    let mut ring = Aligned([0u32; MAX_PAIRS * SPAN * 8]);
    let ring: &mut [RowPair<V, PLANES>] =
        bytemuck::cast_slice_mut(&mut ring.0[..pairs * SPAN * PLANES]);
    let samples = &mut Aligned([[Line::zeroed(); 2]; 2]).0;
    let filtered = &mut Aligned([Filtered::zeroed(); 2]).0;
    let shrinking = &mut Aligned([Line::zeroed(); 2]).0;
    let mut pixels = Pixels::<V>::new();
    let mut shrunk_line = [0u32; SPAN / 2];
    let mut sums = Sums::default();

    for left in (0..scale.width).step_by(TILE) {
        let width = TILE.min(scale.width - left);
        let span = width + 2 * radius;
        for step in 0..radius + rows.len().div_ceil(2) {
            let top = (rows.start + 2 * step) as isize - radius as isize;
            for (side, lines) in samples.iter_mut().enumerate() {
                for (y, line) in (top..).zip(lines) {
                    pair[side].read_reflected(
                        left as isize - radius as isize,
                        y,
                        &mut line[..span],
                    );
                }
            }
            // The ring's slots for this step's rows, and for the rows at the top of the window.
            let (newest, oldest) = (step % pairs, (step + 1) % pairs);
            let (window, shrink) = (
                filters.window.rotated(oldest, pairs),
                filters.shrink.rotated(oldest, pairs),
            );
            for (x, column) in (0..span).step_by(block).zip(ring.chunks_exact_mut(pairs)) {
                let x = x as u8 as usize;
                column[newest] = row_pair(samples, x);
                if step >= radius {
                    let [a, b, c, d] = filter_first(
                        &shrink,
                        scale.depth,
                        #[inline(always)]
                        |slot| {
                            let [[a, b], [c, d]] = [column[slot][0], column[slot][1]];
                            [a, b, c, d]
                        },
                    );
                    pack_means(a, b, scale.depth).store(&mut shrinking[0], x);
                    pack_means(c, d, scale.depth).store(&mut shrinking[1], x);
                    if scale.is_scored {
                        down_columns(
                            column,
                            &window,
                            (scale.depth, scale.product_shift()),
                            filtered,
                            x,
                        );
                    }
                }
            }
            let Some(row) = step.checked_sub(radius) else {
                continue;
            };

            if let Some(out) = shrunk.chunks_exact_mut(scale.width / 2).nth(row) {
                for x in (0..width).step_by(block) {
                    let [a, b] = filter_first::<V, 2>(
                        &filters.shrink,
                        16,
                        #[inline(always)]
                        |pair| {
                            let at = (x + 2 * pair) as u8 as usize;
                            [V::load(&shrinking[0], at), V::load(&shrinking[1], at)]
                        },
                    );
                    a.high_halves(b).store(&mut shrunk_line, x / 2);
                }
                out[left / 2..][..width / 2].copy_from_slice(&shrunk_line[..width / 2]);
            }
            if scale.is_scored {
                for lines in filtered.iter().take(rows.len() - 2 * row) {
                    along_row(lines, filters, width, &mut pixels);
                }
                pixels.add_to(&mut sums, gain_limits);
            }
        }
    }
    sums
}

#[inline(always)]
fn row_pair<V: Vector, const PLANES: usize>(
    samples: &[[Line; 2]; 2],
    x: usize,
) -> RowPair<V, PLANES> {
    let mut sides = [[V::zeroed(); 2]; 2];
    for (side, [upper, lower]) in sides.iter_mut().zip(samples) {
        let (upper, lower) = (V::load(upper, x), V::load(lower, x));
        *side = [upper.low_halves(lower), upper.high_halves(lower)];
    }
    let mut planes = [[V::zeroed(); 2]; PLANES];
    for parity in 0..2 {
        let (a, b, sign) = (sides[0][parity], sides[1][parity], V::splat(SIGN16));
        (planes[0][parity], planes[1][parity]) = (a.xor(sign), b.xor(sign));
        for (index, (a, b)) in [(a, a), (b, b), (a, b)].into_iter().enumerate() {
            planes[2 + index][parity] = a.mul16(b).xor(sign);
            if PLANES == 8 {
                planes[5 + index][parity] = a.mul16_high(b).xor(sign);
            }
        }
    }
    planes
}

/// The even and the odd columns' sums, less `bits`, as a line's values.
#[inline(always)]
fn pack_means<V: Vector>(even: V, odd: V, bits: u32) -> V {
    even.shr(bits)
        .blend16(odd.shl(16 - bits))
        .xor(V::splat(SIGN16))
}

/// Two planes of a column through the window: for each row, each plane's even and odd columns.
#[inline(always)]
fn filter_planes<V: Vector, const PLANES: usize>(
    column: &[RowPair<V, PLANES>],
    window: &filter::Taps,
    planes: [usize; 2],
    rounded_bits: [u32; 2],
) -> [[V; 4]; 2] {
    let [first, second] = rounded_bits;
    filter(
        window,
        [first, first, second, second],
        #[inline(always)]
        |slot| {
            let [[a, b], [c, d]] = [column[slot][planes[0]], column[slot][planes[1]]];
            [a, b, c, d]
        },
    )
}

#[inline(always)]
fn down_columns<V: Vector, const PLANES: usize>(
    column: &[RowPair<V, PLANES>],
    window: &filter::Taps,
    (depth, product_shift): (u32, u32),
    filtered: &mut [Filtered; 2],
    x: usize,
) {
    for (lines, [a, b, c, d]) in
        filtered
            .iter_mut()
            .zip(filter_planes(column, window, [0, 1], [depth; 2]))
    {
        pack_means(a, b, depth).store(&mut lines[0], x);
        pack_means(c, d, depth).store(&mut lines[1], x);
    }
    if PLANES == 5 {
        for (lines, [a, b, c, d]) in
            filtered
                .iter_mut()
                .zip(filter_planes(column, window, [2, 3], [0; 2]))
        {
            store_product(lines, 0, x, a, b);
            store_product(lines, 1, x, c, d);
        }
        for (lines, [a, b]) in filtered.iter_mut().zip(filter(
            window,
            [0; 2],
            #[inline(always)]
            |slot| column[slot][4],
        )) {
            store_product(lines, 2, x, a, b);
        }
    } else {
        for index in 0..3 {
            let rows = filter_planes(column, window, [2 + index, 5 + index], [product_shift, 0]);
            for (lines, [even_low, odd_low, even_high, odd_high]) in filtered.iter_mut().zip(rows) {
                let even = even_high
                    .shl(16 - product_shift)
                    .add(even_low.shr(product_shift));
                let odd = odd_high
                    .shl(16 - product_shift)
                    .add(odd_low.shr(product_shift));
                store_product(lines, index, x, even, odd);
            }
        }
    }
}

#[inline(always)]
fn store_product<V: Vector>(lines: &mut Filtered, index: usize, x: usize, even: V, odd: V) {
    even.low_halves(odd)
        .xor(V::splat(SIGN16))
        .store(&mut lines[2 + 2 * index], x);
    even.high_halves(odd)
        .xor(V::splat(SIGN16))
        .store(&mut lines[3 + 2 * index], x);
}

/// Four lines through the window, for the even pixels from `x` on and for the odd ones.
#[inline(always)]
fn filter_lines<V: Vector>(
    lines: &[Line],
    filters: &Filters,
    x: usize,
    rounded_bits: [u32; 4],
) -> [[V; 4]; 2] {
    filter(
        &filters.window,
        rounded_bits,
        #[inline(always)]
        |pair| {
            let at = (x + 2 * pair) as u8 as usize;
            [
                V::load(&lines[0], at),
                V::load(&lines[1], at),
                V::load(&lines[2], at),
                V::load(&lines[3], at),
            ]
        },
    )
}

#[inline(always)]
fn along_row<V: Vector>(lines: &Filtered, filters: &Filters, width: usize, pixels: &mut Pixels<V>) {
    for x in (0..width).step_by(2 * V::LANES) {
        let first = filter_lines::<V>(&lines[..4], filters, x, [0, 0, 16, 0]);
        let second = filter_lines::<V>(&lines[4..], filters, x, [16, 0, 16, 0]);
        for parity in 0..2 {
            let ([a, b, aa_low, aa_high], [bb_low, bb_high, ab_low, ab_high]) =
                (first[parity], second[parity]);
            let mut reference = aa_high.add(aa_low.shr(16)).sub(a.mul_high_unsigned(a));
            let mut distorted = bb_high.add(bb_low.shr(16)).sub(b.mul_high_unsigned(b));
            let both = ab_high.add(ab_low.shr(16)).sub(a.mul_high_unsigned(b));
            if x + 2 * V::LANES > width {
                // Flat pixels with no variance add nothing.
                let inside =
                    V::splat((width - x) as i32 - parity as i32).greater(V::positions().shl(1));
                (reference, distorted) = (reference.and(inside), distorted.and(inside));
            }
            pixels.push(reference, distorted, both);
        }
    }
}
