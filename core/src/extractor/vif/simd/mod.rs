//! VIF on vectors. A tile stays in the cache from its samples to its sums, and goes two rows at a
//! time. Every filter runs on 16-bit values: wider ones go as their two halves.

mod filter;
mod information;

use bytemuck::Zeroable;

use super::Strip;
use super::params::Sums;
use crate::backend::cpu::simd::{Aligned, MAX_LANES, Vector, prefetch};
use filter::{SIGN16, Taps};
use information::Pixels;

/// Columns of output in a tile, and of input. Positions in a line fit a byte.
const TILE: usize = 224;
const SPAN: usize = 256;

/// A row of 16-bit values, with room for a vector at any position and a window's reach.
type Line = [u16; SPAN + 4 * MAX_LANES];

/// For a vector's worth of columns in two rows, `PLANES` quantities: the two pictures' samples, then
/// the three products, each as its low half and, above 8 bits, its high half. Each is a vector for
/// the even columns and one for the odd, with the upper row's value low in each lane.
type RowPair<V, const PLANES: usize> = [[V; 2]; PLANES];

/// The pairs of rows that a window spans, from the top.
type Column<'a, V, const PLANES: usize, const PAIRS: usize> = [&'a RowPair<V, PLANES>; PAIRS];

/// What the filter down the columns gives for one row: two means, then three products' low and
/// high halves.
type Filtered = [Line; 8];

#[inline(always)]
pub(super) fn run<V: Vector>(strip: Strip) -> Sums {
    match (strip.scale.window.len().div_ceil(2), strip.scale.depth) {
        (9, 8) => run_tiles::<V, 5, 9>(strip),
        (9, _) => run_tiles::<V, 8, 9>(strip),
        (5, _) => run_tiles::<V, 8, 5>(strip),
        (3, _) => run_tiles::<V, 8, 3>(strip),
        _ => run_tiles::<V, 8, 2>(strip),
    }
}

#[inline(always)]
fn run_tiles<V: Vector, const PLANES: usize, const PAIRS: usize>(strip: Strip) -> Sums {
    let Strip {
        scale,
        gain_limits,
        pair,
        rows,
        shrunk,
    } = strip;
    let (radius, block) = (PAIRS - 1, 2 * V::LANES);
    // Constants, where they can be.
    let depth = match (PLANES, PAIRS) {
        (5, _) => 8,
        (_, 9) => scale.depth,
        _ => 16,
    };
    let ring = &mut Aligned([[[0u32; SPAN]; PLANES]; PAIRS]).0;
    let ring: &mut [RowPair<V, PLANES>] =
        bytemuck::cast_slice_mut(ring.as_flattened_mut().as_flattened_mut());
    let samples = &mut Aligned([[Line::zeroed(); 2]; 2]).0;
    let filtered = &mut Aligned([Filtered::zeroed(); 2]).0;
    let shrinking = &mut Aligned([Line::zeroed(); 2]).0;
    let mut pixels = Pixels::<V>::new();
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
            let row = step.checked_sub(radius);
            let shrunk_row = row.and_then(|row| shrunk.chunks_exact_mut(scale.width / 2).nth(row));
            let shrunk_row = shrunk_row.map(|row| &mut row[left / 2..][..width / 2]);
            prefetch(shrunk_row.as_deref().unwrap_or_default());

            // The ring's slots, from the top of the window to this step's rows.
            let slots: [usize; PAIRS] = std::array::from_fn(|age| (step + 1 + age) % PAIRS);
            for (x, column) in (0..span)
                .step_by(block)
                .zip(ring.as_chunks_mut::<PAIRS>().0)
            {
                let x = x as u8 as usize;
                column[slots[radius]] = row_pair(samples, x);
                let mut ordered = [&column[0]; PAIRS];
                for (pair, slot) in ordered.iter_mut().zip(slots) {
                    *pair = &column[slot];
                }
                if shrunk_row.is_some() {
                    shrink_columns(&ordered, depth, shrinking, x);
                }
                if row.is_some() && scale.is_scored {
                    down_columns(&ordered, depth, filtered, x);
                }
            }
            if let Some(out) = shrunk_row {
                shrink_row::<V, PAIRS>(shrinking, out);
            }
            if let Some(row) = row.filter(|_| scale.is_scored) {
                for lines in filtered.iter().take(rows.len() - 2 * row) {
                    along_row::<V, PAIRS>(lines, width, &mut pixels);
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

#[inline(always)]
fn shrink_columns<V: Vector, const PLANES: usize, const PAIRS: usize>(
    column: &Column<V, PLANES, PAIRS>,
    depth: u32,
    shrinking: &mut [Line; 2],
    x: usize,
) {
    let [a, b, c, d] = Taps::<PAIRS>::SHRINK.first(
        depth,
        #[inline(always)]
        |pair| two_planes(column[pair], [0, 1]),
    );
    pack_means(a, b, depth).store(&mut shrinking[0], x);
    pack_means(c, d, depth).store(&mut shrinking[1], x);
}

#[inline(always)]
fn shrink_row<V: Vector, const PAIRS: usize>(shrinking: &[Line; 2], out: &mut [u32]) {
    for (index, out) in out.chunks_mut(V::LANES).enumerate() {
        let x = (2 * index * V::LANES) as u8 as usize;
        let [a, b] = Taps::<PAIRS>::SHRINK.first::<V, 2>(
            16,
            #[inline(always)]
            |pair| {
                [
                    V::load(&shrinking[0], x + 2 * pair),
                    V::load(&shrinking[1], x + 2 * pair),
                ]
            },
        );
        if out.len() == V::LANES {
            a.high_halves(b).store(out, 0);
        } else {
            out.copy_from_slice(bytemuck::cast_slice(&a.high_halves(b).lanes()[..out.len()]));
        }
    }
}

#[inline(always)]
fn two_planes<V: Vector, const PLANES: usize>(
    pair: &RowPair<V, PLANES>,
    planes: [usize; 2],
) -> [V; 4] {
    let [[a, b], [c, d]] = [pair[planes[0]], pair[planes[1]]];
    [a, b, c, d]
}

/// Two planes of a column through the window: for each row, each plane's even and odd columns.
#[inline(always)]
fn filter_planes<V: Vector, const PLANES: usize, const PAIRS: usize>(
    column: &Column<V, PLANES, PAIRS>,
    planes: [usize; 2],
    [first, second]: [u32; 2],
) -> [[V; 4]; 2] {
    Taps::<PAIRS>::WINDOW.both(
        [first, first, second, second],
        #[inline(always)]
        |pair| two_planes(column[pair], planes),
    )
}

#[inline(always)]
fn down_columns<V: Vector, const PLANES: usize, const PAIRS: usize>(
    column: &Column<V, PLANES, PAIRS>,
    depth: u32,
    filtered: &mut [Filtered; 2],
    x: usize,
) {
    for (lines, [a, b, c, d]) in filtered
        .iter_mut()
        .zip(filter_planes(column, [0, 1], [depth; 2]))
    {
        pack_means(a, b, depth).store(&mut lines[0], x);
        pack_means(c, d, depth).store(&mut lines[1], x);
    }
    let shift = super::params::product_shift(depth);
    for index in 0..3 {
        if PLANES == 5 {
            let rows = Taps::<PAIRS>::WINDOW.both(
                [0; 2],
                #[inline(always)]
                |pair| column[pair][2 + index],
            );
            for (lines, [even, odd]) in filtered.iter_mut().zip(rows) {
                store_product(lines, index, x, even, odd);
            }
        } else {
            let rows = filter_planes(column, [2 + index, 5 + index], [shift, 0]);
            for (lines, [even_low, odd_low, even_high, odd_high]) in filtered.iter_mut().zip(rows) {
                let even = even_high.shl(16 - shift).add(even_low.shr(shift));
                let odd = odd_high.shl(16 - shift).add(odd_low.shr(shift));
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
fn filter_lines<V: Vector, const PAIRS: usize>(
    lines: &[Line],
    x: usize,
    rounded_bits: [u32; 4],
) -> [[V; 4]; 2] {
    Taps::<PAIRS>::WINDOW.both(
        rounded_bits,
        #[inline(always)]
        |pair| {
            let at = x as u8 as usize + 2 * pair;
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
fn along_row<V: Vector, const PAIRS: usize>(
    lines: &Filtered,
    width: usize,
    pixels: &mut Pixels<V>,
) {
    for x in (0..width).step_by(2 * V::LANES) {
        let first = filter_lines::<V, PAIRS>(&lines[..4], x, [0, 0, 16, 0]);
        let second = filter_lines::<V, PAIRS>(&lines[4..], x, [16, 0, 16, 0]);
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
