//! The definition, in loops that the compiler vectorises for each instruction set.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use super::params::{ALIGNED, HIGH_PASS, LOW_PASS};
use super::{FloatAdm, SCALE_SUMS, VARIANT_SUMS, Variant};
use crate::backend::cpu::Work;
use crate::backend::cpu::simd::{Aligned, Isa, MAX_LANES};
use crate::extractor::MAX_VARIANTS;
use crate::extractor::adm::Scale;
use crate::extractor::float::{Border, CENTRED, Component, Plane, Window, power};

/// A strip has at least this many rows, and a scale at most so many strips.
const STRIP: usize = 48;
const MAX_STRIPS: usize = 32;
/// The coefficients of a tile's row, with a neighbour on each side.
const SPAN: usize = 256;
const BORDER: Border = Border::Lopsided;

/// With room for a last vector.
type Row = [f32; SPAN + MAX_LANES];
type Sums = [[f64; SCALE_SUMS]; MAX_VARIANTS];

/// One picture's low-pass band, of which only the computed area may be read.
struct LowBand<'a> {
    scale: &'a Scale,
    values: &'a [f32],
    side: usize,
}

impl Plane for LowBand<'_> {
    fn size(&self) -> (usize, usize) {
        self.scale.size
    }

    fn read(&self, x: usize, y: usize, out: &mut [f32]) {
        let area = &self.scale.computed;
        let row = (2 * (y - area.rows.start) + self.side) * area.columns.len();
        out.copy_from_slice(&self.values[row + x - area.columns.start..][..out.len()]);
    }
}

pub(super) fn run(adm: &FloatAdm, work: &Work, mut scratch: &mut [f32]) {
    let isa = work.cpu.isa;
    let pictures =
        [work.reference, work.distorted].map(|frame| Component::new(isa, frame, 0, CENTRED));
    let mut finer: Option<[LowBand; 2]> = None;
    for scale in &adm.scales {
        let pair = [0, 1].map(|side| match &finer {
            Some(bands) => &bands[side] as &dyn Plane,
            None => &pictures[side],
        });
        let (values, rest) = scratch.split_at_mut(2 * scale.low_band_words());
        let all_rows = scale.computed.rows.clone();
        let height = STRIP.max(all_rows.len().div_ceil(MAX_STRIPS));
        let share = 2 * height * scale.computed.columns.len();
        let strips = Mutex::new([Sums::default(); MAX_STRIPS]);
        work.cpu
            .each_strip_into(all_rows.clone(), height, values, share, |rows, low_band| {
                let index = (rows.start - all_rows.start) / height;
                let sums = strip(isa, scale, &adm.variants, pair, rows, low_band);
                strips.lock().unwrap_or_else(PoisonError::into_inner)[index] = sums;
            });
        let strips = strips.into_inner().unwrap_or_else(PoisonError::into_inner);
        for (index, variant) in adm.variants.iter().enumerate() {
            let bits: [_; SCALE_SUMS] = std::array::from_fn(|part| {
                let total: f64 = strips.iter().map(|sums| sums[index][part]).sum();
                let norm = total.powf(1.0 / f64::from(variant.exponent));
                (norm as f32).to_bits().into()
            });
            work.add(index * VARIANT_SUMS + scale.index * SCALE_SUMS, &bits);
        }
        let values = &*values;
        finer = Some([0, 1].map(|side| LowBand {
            scale,
            values,
            side,
        }));
        scratch = rest;
    }
}

/// A row's weighted magnitudes in each band, and the sums of those that mask.
#[derive(Clone, Copy)]
struct Parts {
    kept: [Row; 3],
    detail: [Row; 3],
    added: [Row; 3],
    maskers: [Row; 2],
}

/// Sums some rows of a scale, and stores their low-pass band.
fn strip(
    isa: Isa,
    scale: &Scale,
    variants: &[Variant],
    pair: [&dyn Plane; 2],
    rows: Range<usize>,
    low_band: &mut [f32],
) -> Sums {
    const EMPTY: Row = [0.0; _];
    let mut reference = Window::new(pair[0], BORDER, LOW_PASS.len());
    let mut distorted = Window::new(pair[1], BORDER, LOW_PASS.len());
    let mut bands = Aligned([[EMPTY; 4]; 2]);
    let no_parts = Parts {
        kept: [EMPTY; 3],
        detail: [EMPTY; 3],
        added: [EMPTY; 3],
        maskers: [EMPTY; 2],
    };
    let mut recent = Aligned([[no_parts; 3]; MAX_VARIANTS]);
    let mut sums = Sums::default();
    let (computed, scored) = (&scale.computed.columns, &scale.scored.columns);
    for left in computed.clone().step_by(SPAN - 2) {
        let right = computed.end.min(left + SPAN - 2);
        // A row holds the columns from `first` on: the tile's, and their neighbours inside the band.
        let first = left.saturating_sub(1);
        let count = scale.size.0.min(right + 1) - first;
        let summed = scored.start.clamp(left, right) - first..scored.end.clamp(left, right) - first;
        for step in 0..rows.len() + 2 {
            let y = BORDER.inside((rows.start + step) as isize - 1, scale.size.1);
            for window in [&mut reference, &mut distorted] {
                window.move_to(2 * first as isize - 1, 2 * y as isize - 1, 2 * count + 2);
            }
            let row_above_counts =
                step >= 2 && scale.scored.rows.contains(&(rows.start + step - 2));
            isa.compile(
                #[inline(always)]
                || {
                    for (window, bands) in [&reference, &distorted].into_iter().zip(&mut bands.0) {
                        wavelet(window, count, bands);
                    }
                    for ((variant, recent), sums) in
                        variants.iter().zip(&mut recent.0).zip(&mut sums)
                    {
                        decouple(&bands.0, count, variant, scale.index, &mut recent[step % 3]);
                        if row_above_counts {
                            let rows = [1, 2, 3].map(|age| &recent[(step + age) % 3]);
                            add_visible(rows, count, summed.clone(), variant, sums);
                        }
                    }
                },
            );
            if !low_band.is_empty() && (1..=rows.len()).contains(&step) {
                for (side, [low, ..]) in bands.0.iter().enumerate() {
                    let start = (2 * (step - 1) + side) * computed.len() + left - computed.start;
                    low_band[start..][..right - left]
                        .copy_from_slice(&low[left - first..right - first]);
                }
            }
        }
    }
    sums
}

#[inline(always)]
fn whole_vectors(count: usize) -> usize {
    count.next_multiple_of(MAX_LANES).min(SPAN)
}

#[inline(always)]
fn filter(taps: [f32; 4], [a, b, c, d]: [f32; 4]) -> f32 {
    taps[0] * a + taps[1] * b + taps[2] * c + taps[3] * d
}

/// Makes a row of the low-pass, the horizontal, the vertical and the diagonal band.
#[inline(always)]
fn wavelet(window: &Window, count: usize, bands: &mut [Row; 4]) {
    // The results down the even and down the odd columns.
    let (mut lows, mut highs) = ([[0.0; SPAN + MAX_LANES]; 2], [[0.0; SPAN + MAX_LANES]; 2]);
    let pairs = whole_vectors(count) + MAX_LANES;
    let [a, b, c, d] = [0, 1, 2, 3].map(
        #[inline(always)]
        |index| &window.row(index)[..2 * pairs],
    );
    for i in 0..pairs {
        for odd in 0..2 {
            let column = [
                a[2 * i + odd],
                b[2 * i + odd],
                c[2 * i + odd],
                d[2 * i + odd],
            ];
            lows[odd][i] = filter(LOW_PASS, column);
            highs[odd][i] = filter(HIGH_PASS, column);
        }
    }
    for i in 0..whole_vectors(count) {
        let low = [lows[0][i], lows[1][i], lows[0][i + 1], lows[1][i + 1]];
        let high = [highs[0][i], highs[1][i], highs[0][i + 1], highs[1][i + 1]];
        bands[0][i] = filter(LOW_PASS, low);
        bands[1][i] = filter(LOW_PASS, high);
        bands[2][i] = filter(HIGH_PASS, low);
        bands[3][i] = filter(HIGH_PASS, high);
    }
}

#[inline(always)]
fn smaller(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

#[inline(always)]
fn positive_part(value: f32) -> f32 {
    if value > 0.0 { value } else { 0.0 }
}

/// Splits the distorted picture's detail into what it keeps of the reference's, and what it adds.
#[inline(always)]
fn decouple(
    [reference, distorted]: &[[Row; 4]; 2],
    count: usize,
    variant: &Variant,
    scale: usize,
    out: &mut Parts,
) {
    let (weights, limit) = (variant.weights[scale], variant.gain_limit);
    for i in 0..whole_vectors(count) {
        let [oh, ov, th, tv] = [
            reference[1][i],
            reference[2][i],
            distorted[1][i],
            distorted[2][i],
        ];
        let dot = oh * th + ov * tv;
        let lengths = ALIGNED * (oh * oh + ov * ov) * (th * th + tv * tv);
        // Detail that has kept its direction was sharpened, and may count for more than it was.
        let gain = if (dot >= 0.0) & (dot * dot >= lengths) {
            limit
        } else {
            1.0
        };
        let mut maskers = [0.0; 2];
        for band in 0..3 {
            let original = reference[band + 1][i];
            let along = distorted[band + 1][i] * 1f32.copysign(original);
            let kept = smaller(positive_part(along), gain * original.abs());
            let (kept, added) = (weights[band] * kept, weights[band] * (along - kept).abs());
            out.kept[band][i] = kept;
            out.detail[band][i] = weights[band] * original.abs();
            out.added[band][i] = added;
            maskers = [maskers[0] + added, maskers[1] + kept];
        }
        [out.maskers[0][i], out.maskers[1][i]] = maskers;
    }
}

/// Adds the powers of the middle row's `summed` columns, of the `count` that the rows hold.
#[inline(always)]
fn add_visible(
    [above, row, below]: [&Parts; 3],
    count: usize,
    summed: Range<usize>,
    variant: &Variant,
    sums: &mut [f64; SCALE_SUMS],
) {
    let mut thresholds = [[0.0; SPAN + MAX_LANES]; 2];
    let mut columns = [0.0; SPAN + 2];
    for (side, thresholds) in thresholds.iter_mut().enumerate() {
        let own = &row.maskers[side];
        for i in 0..whole_vectors(count) {
            columns[i + 1] = above.maskers[side][i] + own[i] + below.maskers[side][i];
        }
        // These matter only at the band's edges.
        (columns[0], columns[count + 1]) = (columns[2], columns[count]);
        for i in 0..whole_vectors(count) {
            thresholds[i] =
                (columns[i] + columns[i + 1] + columns[i + 2] + own[i]) * variant.masking;
        }
        thresholds[summed.end..][..MAX_LANES].fill(f32::INFINITY);
    }
    let mut unmasked = [0.0; SPAN + MAX_LANES];
    unmasked[summed.end..][..MAX_LANES].fill(f32::INFINITY);

    let parts = [
        (&row.kept, &thresholds[0]),
        (&row.detail, &unmasked),
        (&row.added, &thresholds[1]),
    ];
    let padded = summed.start..summed.start + summed.len().next_multiple_of(MAX_LANES);
    for ((bands, thresholds), sums) in parts.into_iter().zip(sums.as_chunks_mut::<3>().0) {
        for (band, sum) in bands.iter().zip(sums) {
            let (values, thresholds) = (&band[padded.clone()], &thresholds[padded.clone()]);
            *sum += sum_of_powers(values, thresholds, variant.exponent);
        }
    }
}

/// Of what is visible above the thresholds.
#[inline(always)]
fn sum_of_powers(values: &[f32], thresholds: &[f32], exponent: f32) -> f64 {
    if exponent == 3.0 {
        let cubes = fold_visible(
            values,
            thresholds,
            #[inline(always)]
            |sum, x| sum + x * x * x,
        );
        return cubes.into_iter().sum::<f32>().into();
    }
    // Powers of ratios to the largest value stay in the range of single precision.
    let largest = fold_visible(
        values,
        thresholds,
        #[inline(always)]
        |largest, x| if x > largest { x } else { largest },
    );
    let largest = largest.into_iter().fold(f32::MIN_POSITIVE, f32::max);
    let powers = fold_visible(
        values,
        thresholds,
        #[inline(always)]
        |sum, x| sum + power(x / largest, exponent),
    );
    f64::from(powers.into_iter().sum::<f32>()) * f64::from(largest).powf(exponent.into())
}

#[inline(always)]
fn fold_visible(
    values: &[f32],
    thresholds: &[f32],
    fold: impl Fn(f32, f32) -> f32,
) -> [f32; MAX_LANES] {
    let mut lanes = [0.0; MAX_LANES];
    let values = values.as_chunks::<MAX_LANES>().0.iter();
    for (values, thresholds) in values.zip(thresholds.as_chunks::<MAX_LANES>().0) {
        for i in 0..MAX_LANES {
            lanes[i] = fold(lanes[i], positive_part(values[i] - thresholds[i]));
        }
    }
    lanes
}
