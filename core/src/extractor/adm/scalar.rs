//! The definition of ADM's sums.
//!
//! On the harshest patterns some of libvmaf's 16-bit and 32-bit intermediates wrap. Its scores
//! are the standard, so the same ones wrap here.

use super::losses::{Losses, Position};
use super::params::*;
use super::{Input, Strip};

/// The horizontal, vertical and diagonal coefficients at one position.
pub(super) type Bands = [i32; 3];

fn round_off(value: i64, bits: u32) -> i64 {
    (value + (1 << bits >> 1)) >> bits
}

/// The low-pass and the high-pass output for four inputs.
fn wavelet(inputs: [i32; 4], shift: u32) -> [i32; 2] {
    [LOW_PASS, HIGH_PASS].map(|taps| {
        let sum = taps
            .iter()
            .zip(inputs)
            .map(|(&tap, x)| i64::from(tap) * i64::from(x))
            .sum();
        round_off(sum, shift) as i32
    })
}

fn taps_of(output: usize, size: usize) -> [usize; 4] {
    [-1, 0, 1, 2].map(|tap| mirror(2 * output as isize + tap, size))
}

/// One picture's low-pass coefficient and detail bands, at the given columns of row `y`.
fn transform(strip: &Strip, side: usize, y: usize, columns: &[usize]) -> Vec<(i32, Bands)> {
    let Scale {
        input: (width, height),
        wavelet_shifts: [down, along],
        ..
    } = *strip.scale;
    let lines = taps_of(y, height).map(|y| match strip.input {
        Input::Pictures(pair, depth) => {
            let row = pair[side].rows([y].into_iter()).remove(0);
            (
                0,
                row.into_iter()
                    .map(|sample| i32::from(sample) - (1 << (depth - 1)))
                    .collect(),
            )
        }
        Input::LowBand(band) => (band.area.columns.start, band.row(side, y).to_vec()),
    });
    let column = |x: usize| wavelet(lines.each_ref().map(|(first, line)| line[x - first]), down);
    let coefficients = |&x: &usize| {
        let columns = taps_of(x, width).map(column);
        let [low, vertical] = wavelet(columns.map(|[low, _]| low), along);
        let [horizontal, diagonal] = wavelet(columns.map(|[_, high]| high), along);
        (low, [horizontal, vertical, diagonal])
    };
    columns.iter().map(coefficients).collect()
}

/// Whether two edges, each as its horizontal and vertical coefficient, are within one degree.
pub(super) fn aligned(reference: [i32; 2], distorted: [i32; 2]) -> bool {
    let dot = |[a, b]: [i32; 2], [c, d]: [i32; 2]| {
        f64::from((i64::from(a) * i64::from(c)).wrapping_add(i64::from(b) * i64::from(d)) as f32)
    };
    let both = dot(reference, distorted);
    let bound = f64::from(ALIGNED) * dot(reference, reference) * dot(distorted, distorted);
    both >= 0.0 && both * both >= bound
}

/// The part of a distorted coefficient that is the reference's, weakened or as it was.
fn restored(reference: i32, distorted: i32) -> i32 {
    if reference == 0 {
        return 0;
    }
    // The division goes through the reciprocal of the divisor's first 15 bits.
    let dropped = reference.unsigned_abs().ilog2().saturating_sub(14);
    let reciprocal = (1 << 30) / round_off(reference.unsigned_abs().into(), dropped);
    let quotient = reciprocal * i64::from(distorted) * i64::from(reference.signum());
    let share = round_off(quotient, 15 + dropped).clamp(0, 1 << 15);
    round_off(share * i64::from(reference), 15) as i32
}

/// Splits the distorted coefficients into the kept detail and what is added. An edge that keeps
/// its direction may also have gained contrast, up to the limit.
pub(super) fn decouple(reference: Bands, distorted: Bands, gain_limit: f64) -> [Bands; 2] {
    let is_aligned = aligned([reference[0], reference[1]], [distorted[0], distorted[1]]);
    let kept = [0, 1, 2].map(|band| {
        let kept = restored(reference[band], distorted[band]);
        let gained = (f64::from(kept.abs()) * gain_limit).min(distorted[band].abs().into());
        if is_aligned {
            gained as i32 * kept.signum()
        } else {
            kept
        }
    });
    [kept, [0, 1, 2].map(|band| distorted[band] - kept[band])]
}

/// The kept or the added part at one position, weighted by sensitivity.
#[derive(Clone, Copy, Default)]
pub(super) struct Weighted {
    pub magnitudes: Bands,
    /// What it adds to the other part's threshold: here, and at each of the eight neighbours.
    own_mask: i32,
    neighbour_mask: i32,
}

pub(super) fn weigh(scale: &Scale, part: Bands, weights: Bands) -> Weighted {
    let mut weighted = Weighted::default();
    for band in 0..3 {
        let (value, own, neighbour);
        if scale.is_finest() {
            value = part[band] * weights[band];
            let masker = ((value + FINE_MASKER_ROUNDING[band]) >> FINE_MASKER_SHIFT[band]) as i16;
            let share = |factor| round_off(i64::from(factor * i32::from(masker).abs()), 12) as i16;
            (own, neighbour) = (
                share(2 * FINE_NEIGHBOUR).into(),
                share(FINE_NEIGHBOUR).into(),
            );
        } else {
            let product = i64::from(part[band]) * i64::from(weights[band]);
            value = round_off(product, COARSE_WEIGHT_SHIFT) as i32;
            // libvmaf's rounding term is 2^31 in a signed word, so it comes out one lower.
            let magnitude = i64::from(value.unsigned_abs());
            let share = |factor| round_off(i64::from(factor) * magnitude, 32) as i32 - 1;
            (own, neighbour) = (share(COARSE_OWN), share(COARSE_NEIGHBOUR));
        }
        weighted.magnitudes[band] = value.wrapping_abs();
        weighted.own_mask += own;
        weighted.neighbour_mask += neighbour;
    }
    weighted
}

/// What a weighted coefficient has above the threshold.
pub(super) fn excess(scale: &Scale, band: usize, magnitude: i32, threshold: i32) -> i64 {
    let threshold = threshold
        << if scale.is_finest() {
            FINE_THRESHOLD_SHIFT[band]
        } else {
            0
        };
    i64::from(magnitude.wrapping_sub(threshold).max(0))
}

fn visible_cube(scale: &Scale, band: usize, magnitude: i32, threshold: i32) -> i64 {
    let [square_shift, cube_shift, _] = scale.visible_shifts[band];
    let excess = excess(scale, band, magnitude, threshold);
    let square = round_off(excess * excess, square_shift) as i32;
    round_off(i64::from(square) * excess, cube_shift)
}

fn detail_cube(scale: &Scale, coefficient: i32) -> i64 {
    let [square_shift, cube_shift, _] = scale.detail_shifts;
    let magnitude = u64::from(coefficient.unsigned_abs());
    let square = (magnitude * magnitude + scale.detail_rounding()) >> square_shift;
    ((square * magnitude + (1 << cube_shift >> 1)) >> cube_shift) as i64
}

/// A range with the position before it and the one after it, mirrored at the edges.
fn with_neighbours(range: &std::ops::Range<usize>, size: usize) -> Vec<usize> {
    (range.start as isize - 1..=range.end as isize)
        .map(|position| mirror(position, size))
        .collect()
}

pub(super) fn run(strip: Strip) {
    let scale = strip.scale;
    let columns = with_neighbours(&scale.computed.columns, scale.size.0);
    let transformed =
        |y| Vec::from_iter((0..=strip.sums.len()).map(|side| transform(&strip, side, y, &columns)));
    let lines = Vec::from_iter(
        with_neighbours(&strip.rows, scale.size.1)
            .into_iter()
            .map(transformed),
    );

    let low_rows = strip.low_band.chunks_mut(scale.computed.columns.len());
    for (out, line) in low_rows.zip(lines[1..].iter().flatten()) {
        for (out, (low, _)) in out.iter_mut().zip(&line[1..]) {
            *out = *low;
        }
    }
    for (side, sums) in (1..).zip(strip.sums) {
        let pair = Vec::from_iter(lines.iter().map(|row| [&row[0][..], &row[side]]));
        *sums = compare(
            scale,
            strip.rows.clone(),
            &pair,
            strip.losses.zip(Some(side - 1)),
        );
    }
}

/// `lines` has both pictures' coefficients, with one more on each side. `losses` comes with the pair's number.
fn compare(
    scale: &Scale,
    rows: std::ops::Range<usize>,
    lines: &[[&[(i32, Bands)]; 2]],
    losses: Option<(Losses, usize)>,
) -> Sums {
    let parts_of = |variant: &Variant| -> Vec<Vec<[Weighted; 2]>> {
        let position = |(reference, distorted): (&(_, Bands), &(_, Bands))| {
            let parts = decouple(reference.1, distorted.1, variant.gain_limit);
            parts.map(|part| weigh(scale, part, variant.weights.fixed))
        };
        lines
            .iter()
            .map(|&[a, b]| a.iter().zip(b).map(position).collect())
            .collect()
    };
    let variants: Vec<_> = scale.variants.iter().map(parts_of).collect();

    let mut total = Sums::default();
    for y in rows.clone().filter(|y| scale.scored.rows.contains(y)) {
        let mut row = Sums::default();
        for x in scale.scored.columns.clone() {
            let (i, j) = (y - rows.start + 1, x - scale.computed.columns.start + 1);
            for (sum, coefficient) in row.detail.iter_mut().zip(lines[i][0][j].1) {
                *sum = sum.wrapping_add(detail_cube(scale, coefficient));
            }
            for (variant, (visible, parts)) in row.visible.iter_mut().zip(&variants).enumerate() {
                for (part, other) in [(0, 1), (1, 0)] {
                    let around = parts[i - 1..=i + 1]
                        .iter()
                        .flat_map(|line| &line[j - 1..=j + 1]);
                    let here = parts[i][j][other];
                    let threshold = around
                        .fold(here.own_mask - here.neighbour_mask, |sum, parts| {
                            sum.wrapping_add(parts[other].neighbour_mask)
                        });
                    if let (0, Some((losses, pair))) = (part, losses) {
                        let position = Position {
                            reference: lines[i][0][j].1,
                            kept: parts[i][j][part].magnitudes,
                            threshold,
                        };
                        losses.add(scale, [pair, variant], [x, y], position);
                    }
                    for (band, sum) in visible[part].iter_mut().enumerate() {
                        let magnitude = parts[i][j][part].magnitudes[band];
                        *sum = sum.wrapping_add(visible_cube(scale, band, magnitude, threshold));
                    }
                }
            }
        }
        scale.add_row(&mut total, &row);
    }
    total
}
