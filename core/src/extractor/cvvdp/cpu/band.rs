//! From two levels of the pyramid to a band's sums, in tiles that stay in the cache.

use std::array::from_fn;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::super::calibration::KNOTS;
use super::super::model::{Level, Model};
use super::super::params::{DARKEST_BACKGROUND, EPSILON, MAX_CONTRAST, SUM_UNIT};
use super::math::{LANES, Lanes, exp2, greater, lanes, lesser, load, log2, store};
use super::pyramid::{PLANES, Planes};
use crate::backend::cpu::simd::prefetch;
use crate::backend::cpu::{Work, Workspace};

const RADIUS: usize = super::super::params::RADIUS as usize;
const TAPS: usize = 2 * RADIUS + 1;
const STRIP: usize = 96;
/// With the blur's reach on both sides, these are whole lanes.
const COLUMNS: usize = 41 * LANES - 2 * RADIUS;

/// A tile's columns, with those around them that the blur reads.
type Run = [f32; COLUMNS + 2 * RADIUS + LANES];

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Tile {
    room: Run,
    backgrounds: [Run; PLANES],
    pictures: [Run; PLANES],
    unblurred: [Run; 4],
    /// The latest rows' masks, blurred along the row, and their differences.
    masks: [[Run; 4]; TAPS],
    differences: [[Run; 4]; RADIUS + 1],
    visible: [Run; 4],
}

struct Band<'a> {
    model: &'a Model,
    fine: Planes<'a>,
    coarse: Planes<'a>,
}

/// Adds the band's sums. `damage` is empty unless a map is wanted.
pub fn score(
    model: &Model,
    work: &Work,
    index: usize,
    [fine, coarse]: [Planes; 2],
    damage: &mut [f32],
) {
    let (width, height) = (fine.level.width, fine.level.height);
    let band = Band {
        model,
        fine,
        coarse,
    };
    work.cpu
        .each_strip_into(0..height, STRIP, damage, STRIP * width, |rows, damage| {
            let mut workspace = Workspace::new(size_of::<Tile>());
            let tile = &mut workspace.room().take::<Tile>(1)[0];
            let mut sums = [0; 4];
            work.cpu.isa.compile(
                #[inline(always)]
                || {
                    for left in (0..width).step_by(COLUMNS) {
                        let columns = left..width.min(left + COLUMNS);
                        let mut next = rows.start.saturating_sub(RADIUS);
                        for y in rows.clone() {
                            while next < height.min(y + RADIUS + 1) {
                                band.take_contrasts(tile, &columns, next);
                                next += 1;
                            }
                            band.apply_masks(tile, &columns, y, &mut sums);
                            if let Some(row) = damage.chunks_mut(width).nth(y - rows.start) {
                                for (x, out) in row[columns.clone()].iter_mut().enumerate() {
                                    *out = damage_of(
                                        fine.level,
                                        from_fn(|channel| tile.visible[channel][x]),
                                    );
                                }
                            }
                        }
                    }
                },
            );
            work.add(4 * index, &sums);
        });
}

/// The position inside `0..size` whose mirror image is `RADIUS` before `shifted`.
#[inline(always)]
fn mirrored(shifted: usize, size: usize) -> usize {
    (size - 1).saturating_sub((size - 1).abs_diff(shifted.abs_diff(RADIUS)))
}

/// Each channel's sensitivity at these luminances.
///
/// For speed there is no look-up for each lane. Neighbours have similar luminances, so it walks along
/// the few pieces of the curves that they lie on.
#[inline(always)]
pub fn sensitivity_at(model: &Model, level: &Level, luminances: Lanes) -> [Lanes; 4] {
    let [factor, term] = model.knot_scale;
    let places = lanes!(|i| lesser(
        greater(log2(luminances[i]) * factor + term, 0.0),
        (KNOTS - 1) as f32
    ));
    // Positive floats have the order of their bits.
    let (mut least, mut most) = (u32::MAX, 0);
    for place in places {
        (least, most) = (least.min(place.to_bits()), most.max(place.to_bits()));
    }
    let [first, last] = [least, most].map(|bits| (f32::from_bits(bits) as usize).min(KNOTS - 2));
    let mut logarithms = level
        .sensitivity
        .each_ref()
        .map(|table| [table[first]; LANES]);
    for knot in first..last + 1 {
        let shares = lanes!(|i| lesser(greater(places[i] - knot as f32, 0.0), 1.0));
        for (sum, table) in logarithms.iter_mut().zip(&level.sensitivity) {
            let rise = table[knot + 1] - table[knot];
            *sum = lanes!(|i| sum[i] + shares[i] * rise);
        }
    }
    for values in &mut logarithms {
        *values = lanes!(|i| exp2(values[i]));
    }
    logarithms
}

/// Pools a pixel's channels for the map.
#[inline(always)]
pub fn damage_of(level: &Level, differences: [f32; 4]) -> f32 {
    let mut total = EPSILON;
    for (weight, difference) in level.weights.iter().zip(differences) {
        let square = (weight * difference) * (weight * difference);
        total += square * square;
    }
    (total.sqrt().sqrt() - EPSILON.sqrt().sqrt()) / level.gain
}

#[inline(always)]
fn raised(bases: Lanes, exponent: f32) -> Lanes {
    lanes!(|i| exp2(exponent * log2(bases[i] + EPSILON)))
}

#[inline(always)]
fn blur(taps: &[f32; RADIUS + 1], at: impl Fn(usize) -> Lanes) -> Lanes {
    let mut sum = at(RADIUS);
    sum = lanes!(|i| taps[0] * sum[i]);
    for (offset, tap) in taps.iter().enumerate().skip(1) {
        let (before, after) = (at(RADIUS - offset), at(RADIUS + offset));
        sum = lanes!(|i| sum[i] + tap * (before[i] + after[i]));
    }
    sum
}

impl Band<'_> {
    #[inline(always)]
    fn take_contrasts(&self, tile: &mut Tile, columns: &Range<usize>, y: usize) {
        let level = self.fine.level;
        let read = columns.start.saturating_sub(RADIUS)..level.width.min(columns.end + RADIUS);
        let count = read.len();
        for plane in 0..PLANES {
            prefetch(&self.fine.row(plane, (y + 1).min(level.height - 1))[read.clone()]);
            self.coarse.expand(
                plane,
                &read,
                y,
                &mut tile.room,
                &mut tile.backgrounds[plane],
            );
            tile.pictures[plane][..count].copy_from_slice(&self.fine.row(plane, y)[read.clone()]);
        }
        // The lanes past the edge must not bear on how the others are rounded.
        let last = tile.backgrounds[0][count - 1];
        store(&mut tile.backgrounds[0], count, [last; LANES]);
        // The runs of masks and differences start `RADIUS` before the tile, also at the picture's edge.
        let missing = RADIUS - (columns.start - read.start);
        let differences = &mut tile.differences[y % (RADIUS + 1)];
        for x in (0..count).step_by(LANES) {
            let mut luminances: [Lanes; 2] =
                [load(&tile.backgrounds[0], x), load(&tile.backgrounds[4], x)];
            let mut inverses = luminances;
            for (luminance, inverse) in luminances.iter_mut().zip(&mut inverses) {
                *luminance = lanes!(|i| greater(luminance[i], DARKEST_BACKGROUND));
                *inverse = lanes!(|i| 1.0 / luminance[i]);
            }
            let sensitivities = sensitivity_at(self.model, level, luminances[0]);
            for (channel, sensitivity) in sensitivities.into_iter().enumerate() {
                let one = contrast(&tile.pictures, &tile.backgrounds, channel, x, inverses[0]);
                let other = contrast(
                    &tile.pictures,
                    &tile.backgrounds,
                    4 + channel,
                    x,
                    inverses[1],
                );
                let mask = lanes!(|i| lesser(one[i].abs(), other[i].abs()) * sensitivity[i]);
                let difference = lanes!(|i| (one[i] - other[i]).abs() * sensitivity[i]);
                store(&mut tile.unblurred[channel], missing + x, mask);
                store(&mut differences[channel], missing + x, difference);
            }
        }
        for (masks, out) in tile.unblurred.iter_mut().zip(&mut tile.masks[y % TAPS]) {
            for x in (0..missing).chain(missing + count..columns.len() + 2 * RADIUS) {
                masks[x] = masks[mirrored(columns.start + x, level.width) + RADIUS - columns.start];
            }
            for x in (0..columns.len().min(COLUMNS)).step_by(LANES) {
                store(
                    out,
                    x,
                    blur(
                        &level.blur,
                        #[inline(always)]
                        |tap| load(masks, x + tap),
                    ),
                );
            }
        }
    }

    #[inline(always)]
    fn apply_masks(&self, tile: &mut Tile, columns: &Range<usize>, y: usize, sums: &mut [i64; 4]) {
        let (level, model, count) = (self.fine.level, self.model, columns.len().min(COLUMNS));
        let rows: [&[Run; 4]; TAPS] =
            from_fn(|tap| &tile.masks[mirrored(y + tap, level.height) % TAPS]);
        let (differences, limit) = (&tile.differences[y % (RADIUS + 1)], model.max_difference);
        for x in (0..count).step_by(LANES) {
            let mut maskings = [[1.0; LANES]; 4];
            for (channel, weights) in model.mask_weights.as_chunks::<4>().0.iter().enumerate() {
                let mask = blur(
                    &level.blur,
                    #[inline(always)]
                    |tap| load(&rows[tap][channel], x),
                );
                let mask = raised(mask, model.mask_exponents[channel]);
                for (masking, weight) in maskings.iter_mut().zip(weights) {
                    *masking = lanes!(|i| masking[i] + weight * mask[i]);
                }
            }
            for (channel, masking) in maskings.into_iter().enumerate() {
                let excitation = raised(
                    load(&differences[channel], RADIUS + x),
                    model.difference_exponent,
                );
                let visible =
                    lanes!(|i| limit * excitation[i] / (limit * masking[i] + excitation[i]));
                store(&mut tile.visible[channel], x, visible);
            }
        }
        for (visible, sum) in tile.visible.iter_mut().zip(sums) {
            store(visible, count, [0.0; LANES]);
            let mut squares = [0.0; LANES];
            for values in &visible.as_chunks::<LANES>().0[..count.div_ceil(LANES)] {
                squares = lanes!(|i| squares[i] + values[i] * (values[i] + 2.0 * EPSILON));
            }
            *sum += (squares.iter().sum::<f32>() * SUM_UNIT + 0.5) as i64;
        }
    }
}

#[inline(always)]
fn contrast(
    pictures: &[Run],
    backgrounds: &[Run],
    plane: usize,
    x: usize,
    inverses: Lanes,
) -> Lanes {
    let (values, behind): (Lanes, Lanes) =
        (load(&pictures[plane], x), load(&backgrounds[plane], x));
    lanes!(|i| lesser((values[i] - behind[i]) * inverses[i], MAX_CONTRAST))
}
