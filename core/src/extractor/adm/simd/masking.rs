//! Weighting, masking and the sums of cubes, with the bits of `scalar.rs`.

use std::ops::Range;

use bytemuck::Zeroable;

use super::{Bands, Line, SPAN, vectors};
use crate::backend::cpu::simd::{MAX_LANES, Vector};
use crate::extractor::adm::losses::Position;
use crate::extractor::adm::params::*;

/// Room before the neighbours' masks, for the one to the left of the first.
const MARGIN: usize = MAX_LANES;

/// One row of the kept or the added part, weighted by sensitivity.
#[derive(Zeroable)]
#[repr(C)]
pub struct Weighted {
    magnitudes: [Line; 3],
    /// What it adds to the other part's threshold at its own position.
    own_mask: Line,
    neighbour_mask: [i32; MARGIN + SPAN + 2 * MAX_LANES],
}

impl Weighted {
    /// Takes the bands in order.
    #[inline(always)]
    pub fn weigh<V: Vector, const FINEST: bool>(
        &mut self,
        band: usize,
        x: usize,
        coefficient: V,
        weight: V,
    ) {
        let (magnitude, mut own, mut neighbour);
        if FINEST {
            let value = coefficient.mul(weight);
            magnitude = value.abs();
            // Each result is put in the high half of its lane, where it wraps as 16 bits do.
            let masker = value
                .add(V::splat(FINE_MASKER_ROUNDING[band]))
                .sar(FINE_MASKER_SHIFT[band])
                .shl(16)
                .sar(16);
            let product = masker.abs().mul(V::splat(FINE_NEIGHBOUR << 4));
            let rounded = product.add(V::splat(1 << 15));
            (own, neighbour) = (rounded.add(product).sar(16), rounded.sar(16));
        } else {
            magnitude = coefficient.mul_round(weight, COARSE_WEIGHT_SHIFT).abs();
            own = magnitude
                .mul_high_unsigned(V::splat(COARSE_OWN))
                .sub(V::splat(1));
            neighbour = magnitude
                .mul_high_unsigned(V::splat(COARSE_NEIGHBOUR))
                .sub(V::splat(1));
        }
        if band > 0 {
            own = own.add(V::load(&self.own_mask, x));
            neighbour = neighbour.add(V::load(&self.neighbour_mask, MARGIN + x));
        }
        magnitude.store(&mut self.magnitudes[band], x);
        own.store(&mut self.own_mask, x);
        neighbour.store(&mut self.neighbour_mask, MARGIN + x);
    }

    /// Mirrors the masks at the band's left edge, if the tile starts there, and at its right edge,
    /// if the tile has a position beyond it.
    #[inline(always)]
    pub fn mirror_edges(&mut self, at_left_edge: bool, beyond_right_edge: Option<usize>) {
        let masks = &mut self.neighbour_mask[MARGIN..];
        if at_left_edge {
            masks[0] = masks[2];
        }
        if let Some(position) = beyond_right_edge {
            masks[position] = masks[position - 1];
        }
    }
}

/// What the map needs of one position, from the kept part and three rows of the added one.
pub fn position(reference: &Bands, kept: &Weighted, maskers: [&Weighted; 3], x: usize) -> Position {
    let around = maskers
        .iter()
        .flat_map(|row| &row.neighbour_mask[MARGIN + x - 1..][..3]);
    let own = maskers[1].own_mask[x].wrapping_sub(maskers[1].neighbour_mask[MARGIN + x]);
    Position {
        reference: [1, 2, 3].map(|band| reference[band][x]),
        kept: [0, 1, 2].map(|band| kept.magnitudes[band][x]),
        threshold: around.fold(own, |sum, &mask| sum.wrapping_add(mask)),
    }
}

/// Adds the cubes of the reference's coefficients.
#[inline(always)]
pub fn add_detail<V: Vector, const FINEST: bool>(
    scale: &Scale,
    bands: &Bands,
    scored: &Line,
    positions: Range<usize>,
    sums: &mut [i64; 3],
) {
    let [square_shift, cube_shift, _] = scale.detail_shifts;
    let (square_rounding, cube_rounding) = (
        V::splat64(scale.detail_rounding()),
        V::splat64(1 << cube_shift >> 1),
    );
    for (sum, band) in sums.iter_mut().zip(&bands[1..]) {
        let mut cubes = V::zeroed();
        for x in vectors::<V>(positions.clone()) {
            let magnitude = V::load(band, x).abs().and(V::load(scored, x));
            for magnitude in [magnitude, magnitude.odd_lanes()] {
                let square = magnitude.mul64_unsigned(magnitude);
                cubes = cubes.add64(if FINEST {
                    square.mul64_unsigned(magnitude)
                } else {
                    let square = square.add64(square_rounding).shr64(square_shift);
                    square
                        .mul64_unsigned(magnitude)
                        .add64(cube_rounding)
                        .shr64(cube_shift)
                });
            }
        }
        *sum = sum.wrapping_add(cubes.sum64());
    }
}

/// Adds the cubes of what a part has above the thresholds that three rows of the other part set.
#[inline(always)]
pub fn add_visible<V: Vector, const FINEST: bool>(
    scale: &Scale,
    part: &Weighted,
    maskers: [&Weighted; 3],
    scored: &Line,
    positions: Range<usize>,
    sums: &mut [i64; 3],
) {
    // A square that wraps makes its cube negative, and AVX2 has no signed 64-bit shift. So each
    // cube is lifted by this, which is taken off the sum.
    const LIFT: u64 = 1 << 62;
    let (mut cubes, mut lifted) = ([V::zeroed(); 3], 0);
    for x in vectors::<V>(positions) {
        let mut threshold = V::load(&maskers[1].own_mask, x);
        for (row, masker) in maskers.into_iter().enumerate() {
            for column in (0..3).filter(|&column| (row, column) != (1, 1)) {
                threshold = threshold.add(V::load(&masker.neighbour_mask, MARGIN - 1 + x + column));
            }
        }
        let mut excess = [V::zeroed(); 3];
        for (band, excess) in excess.iter_mut().enumerate() {
            let threshold = if FINEST {
                threshold.shl(FINE_THRESHOLD_SHIFT[band])
            } else {
                threshold
            };
            *excess = V::load(&part.magnitudes[band], x)
                .sub(threshold)
                .max(V::zeroed())
                .and(V::load(scored, x));
        }
        if !excess[0].or(excess[1]).or(excess[2]).any() {
            continue;
        }
        lifted += V::LANES as u64;
        for (band, cubes) in cubes.iter_mut().enumerate() {
            let square_shift = if FINEST {
                FINE_SQUARE_SHIFT[band]
            } else {
                COARSE_SQUARE_SHIFT
            };
            let cube_shift = scale.visible_shifts[band][1];
            for excess in [excess[band], excess[band].odd_lanes()] {
                let square = excess
                    .mul64_unsigned(excess)
                    .add64(V::splat64(1 << (square_shift - 1)))
                    .shr64(square_shift);
                *cubes = cubes.add64(
                    square
                        .mul64(excess)
                        .add64(V::splat64(LIFT + (1 << cube_shift >> 1)))
                        .shr64(cube_shift),
                );
            }
        }
    }
    for (band, sum) in sums.iter_mut().enumerate() {
        let lift = (LIFT >> scale.visible_shifts[band][1]).wrapping_mul(lifted);
        *sum = sum
            .wrapping_add(cubes[band].sum64())
            .wrapping_sub(lift as i64);
    }
}
