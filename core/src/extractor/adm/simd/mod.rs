//! ADM on vectors. A tile goes row by row from its inputs to its sums, and keeps only the three
//! rows that a threshold needs.

mod decouple;
mod masking;
mod wavelet;

use std::ops::Range;

use bytemuck::Zeroable;

use super::params::{Scale, Sums, mirror};
use super::{STRIP, Strip};
use crate::backend::cpu::simd::{Aligned, MAX_LANES, Vector, prefetch};
use crate::extractor::MAX_VARIANTS;
use masking::Weighted;
use wavelet::Wavelet;

/// The positions in a tile's row, with one more on each side. They fit a byte.
const SPAN: usize = 256;

/// A value for each position, with room for a vector at any of them.
type Line = [i32; SPAN + MAX_LANES];

/// One picture's low-pass band, then the horizontal, vertical and diagonal ones.
type Bands = [Line; 4];

/// The start of each vector in a row, in a form that tells the compiler that it is inside a line.
#[inline(always)]
fn vectors<V: Vector>(positions: Range<usize>) -> impl Iterator<Item = usize> {
    (positions.start / V::LANES..positions.end.div_ceil(V::LANES))
        .map(|index| (index * V::LANES) as u8 as usize)
}

/// What is kept of one distorted picture from row to row.
struct Distorted<'a> {
    wavelet: Wavelet<'a>,
    weighted: Aligned<[[[Weighted; 2]; MAX_VARIANTS]; 3]>,
    row_sums: [Sums; STRIP],
}

#[inline(always)]
pub(super) fn run<V: Vector>(strip: Strip) {
    if strip.scale.is_finest() {
        run_tiles::<V, true>(strip)
    } else {
        run_tiles::<V, false>(strip)
    }
}

#[inline(always)]
fn run_tiles<V: Vector, const FINEST: bool>(strip: Strip) {
    let Strip {
        scale,
        input,
        rows,
        low_band,
        sums,
        losses,
    } = strip;
    let (mut reference, pictures) = (Wavelet::new(scale, input, 0), 1 + sums.len());
    let start = |side| Distorted {
        wavelet: Wavelet::new(scale, input, side),
        weighted: Aligned(Zeroable::zeroed()),
        row_sums: [Sums::default(); STRIP],
    };
    // One alone takes no allocation.
    let (mut alone, mut several);
    let all: &mut [Distorted] = if pictures == 2 {
        alone = [start(1)];
        &mut alone
    } else {
        several = Vec::from_iter((1..pictures).map(start));
        &mut several
    };
    let bands = &mut Aligned([[[0; SPAN + MAX_LANES]; 4]; 2]).0;
    let scored_mask = &mut Aligned([0; SPAN + MAX_LANES]).0;
    let mut details = [[0; 3]; STRIP];
    // A map also needs the reference's bands of the row above.
    let mut for_map = losses.map(|losses| (losses, Box::new(bands[0])));

    let columns = &scale.computed.columns;
    for left in columns.clone().step_by(SPAN - 2) {
        // Position 0 is the column before `left`.
        let count = (SPAN - 2).min(columns.end - left) + 2;
        let position = |column: usize| (column + 1).saturating_sub(left).clamp(1, count - 1);
        let scored = position(scale.scored.columns.start)..position(scale.scored.columns.end);
        scored_mask.fill(0);
        scored_mask[scored.clone()].fill(-1);
        let is_scored = |y: &usize| {
            rows.contains(y) && scale.scored.rows.contains(y) && !scale.variants.is_empty()
        };

        reference.start_tile(left as isize - 1, count);
        for distorted in &mut *all {
            distorted.wavelet.start_tile(left as isize - 1, count);
        }
        for step in 0..rows.len() + 2 {
            let y = (rows.start + step).wrapping_sub(1);
            let (above, below) = (y.wrapping_sub(1), y.wrapping_add(1));
            let is_needed = [above, y, below].iter().any(is_scored);
            if !is_needed && !rows.contains(&y) {
                continue;
            }
            if let Some((_, earlier)) = &mut for_map {
                **earlier = bands[0];
            }
            for side in 0..pictures {
                let (wavelet, own) = match side {
                    0 => (&mut reference, &mut bands[0]),
                    _ => (&mut all[side - 1].wavelet, &mut bands[1]),
                };
                wavelet.row::<V, FINEST>(mirror(y as isize, scale.size.1), own);
                if rows.contains(&y) && !low_band.is_empty() {
                    let at = (pictures * (step - 1) + side) * columns.len() + left - columns.start;
                    low_band[at..][..count - 2].copy_from_slice(&own[0][1..count - 1]);
                    let below = at + pictures * columns.len();
                    prefetch(low_band.get(below..below + count - 2).unwrap_or_default());
                }
                if side == 0 && is_scored(&y) {
                    masking::add_detail::<V, FINEST>(
                        scale,
                        own,
                        scored_mask,
                        scored.clone(),
                        &mut details[step - 1],
                    );
                }
                if side == 0 || !is_needed {
                    continue;
                }
                let Distorted {
                    weighted: Aligned(weighted),
                    row_sums,
                    ..
                } = &mut all[side - 1];
                weigh_row::<V, FINEST>(
                    scale,
                    bands,
                    scored.start - 1..scored.end + 1,
                    &mut weighted[step % 3],
                );
                for part in weighted[step % 3].as_flattened_mut() {
                    part.mirror_edges(
                        left == 0,
                        (left + count - 2 == scale.size.0).then_some(count - 1),
                    );
                }
                if !is_scored(&above) {
                    continue;
                }
                let visible = &mut row_sums[step - 2].visible[..scale.variants.len()];
                for (variant, sums) in visible.iter_mut().enumerate() {
                    let row = |age: usize| &weighted[(step + 3 - age) % 3][variant];
                    if let Some((losses, reference)) = &for_map {
                        let maskers = [&row(2)[1], &row(1)[1], &row(0)[1]];
                        for x in scored.clone() {
                            let position = masking::position(reference, &row(1)[0], maskers, x);
                            losses.add(scale, [side - 1, variant], [left + x - 1, above], position);
                        }
                    }
                    for (part, sums) in sums.iter_mut().enumerate() {
                        let maskers = [&row(2)[1 - part], &row(1)[1 - part], &row(0)[1 - part]];
                        masking::add_visible::<V, FINEST>(
                            scale,
                            &row(1)[part],
                            maskers,
                            scored_mask,
                            scored.clone(),
                            sums,
                        );
                    }
                }
            }
        }
    }

    for (total, distorted) in sums.iter_mut().zip(all) {
        for ((y, &row), detail) in rows.clone().zip(&distorted.row_sums).zip(details) {
            if scale.scored.rows.contains(&y) {
                scale.add_row(total, &Sums { detail, ..row });
            }
        }
    }
}

/// Splits a row into the kept and the added part for each variant, and weights both.
#[inline(always)]
fn weigh_row<V: Vector, const FINEST: bool>(
    scale: &Scale,
    [reference, distorted]: &mut [Bands; 2],
    positions: Range<usize>,
    weighted: &mut [[Weighted; 2]; MAX_VARIANTS],
) {
    // The low-pass lines are free by now: one takes the mask of aligned edges, one a band's split.
    let ([aligned, reference @ ..], [restored, distorted @ ..]) = (reference, distorted);
    for x in vectors::<V>(positions.clone()) {
        let edges = [
            V::load(&reference[0], x),
            V::load(&reference[1], x),
            V::load(&distorted[0], x),
            V::load(&distorted[1], x),
        ];
        decouple::aligned(edges).store(aligned, x);
    }
    for band in 0..3 {
        for x in vectors::<V>(positions.clone()) {
            decouple::restored::<V, FINEST>(
                V::load(&reference[band], x),
                V::load(&distorted[band], x),
            )
            .store(restored, x);
        }
        for (variant, [kept_part, added_part]) in scale.variants.iter().zip(weighted.iter_mut()) {
            let (limit, weight) = (
                decouple::GainLimit::new(variant.gain_limit),
                V::splat(variant.weights.fixed[band]),
            );
            for x in vectors::<V>(positions.clone()) {
                let (restored, distorted) = (V::load(restored, x), V::load(&distorted[band], x));
                let kept = V::load(aligned, x).select(limit.apply(restored, distorted), restored);
                kept_part.weigh::<V, FINEST>(band, x, kept, weight);
                added_part.weigh::<V, FINEST>(band, x, distorted.sub(kept), weight);
            }
        }
    }
}
