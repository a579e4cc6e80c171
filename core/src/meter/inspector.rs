//! Checks pairs for signs of a mistake in the inputs that would make the scores misleading.

use super::Side;
use super::pairing::Fingerprint;
use crate::extractor::fingerprint::{GRID, span};
use crate::warning::warning;
use crate::{ColorRange, Frame, Warning};

/// Pairs are sampled in runs: this many are checked, then as many are left out.
const RUN: usize = 8;
/// This many pairs at the start are all checked, as one run, since one input may start well after the other.
const OPENING: usize = 8 * RUN;
/// How many pairs of a run must show a problem before it is reported.
const ENOUGH: usize = 3;
/// Pixel rows read for each row of fingerprint cells. A few are enough, and cost little even beside GPU
/// scoring.
const ROWS_READ: usize = 2;
/// A mean squared difference below this may come from compression, not from another colour range.
const LEAST_RANGE_DIFFERENCE: f32 = 9.0;
/// A pair whose distance level is below this may differ only by compression, so it is not out of step.
const LEAST_SLIP_LEVEL: f32 = 0.0;
/// A suspected cause is accepted only if correcting for it leaves at most this share of the difference.
const MOST_LEFT: f32 = 0.25;

#[derive(Clone, Copy, PartialEq)]
enum Sign {
    Depth,
    Range,
    Slip,
}

/// Looks at pairs for signs of a wrong score: another colour range, a wrong depth, frames that are
/// out of step. A meter has one of its own; this is for programs that use a [`Scorer`](crate::Scorer).
///
/// It gives each kind of warning once, and does not look at pictures that are on a device.
#[derive(Default)]
pub struct Inspector {
    advice: Option<String>,
    pairs: u64,
    /// Fingerprints of the first `OPENING` pairs, and later of the current run.
    sampled: Vec<[Fingerprint; 2]>,
    seen: Vec<Sign>,
}

impl Inspector {
    /// `advice` ends the warning about frames that are out of step, as in "use pairing=content".
    /// Without it, such frames are not looked for.
    pub fn new(advice: Option<String>) -> Self {
        Self {
            advice,
            ..Self::default()
        }
    }

    /// Takes each reference and distorted frame in turn.
    pub fn inspect(&mut self, pair: [&Frame; 2]) -> Vec<Warning> {
        self.inspect_anywhere(pair, false)
    }

    /// With `may_download`, the first run of pairs is looked at even on a device.
    pub(super) fn inspect_anywhere(
        &mut self,
        pair: [&Frame; 2],
        may_download: bool,
    ) -> Vec<Warning> {
        let may_download = may_download && self.pairs < RUN as u64;
        let mut warnings = Vec::new();
        let mut note = |seen: &mut Vec<Sign>, sign, find: &dyn Fn() -> Option<Warning>| {
            if !seen.contains(&sign)
                && let Some(warning) = find()
            {
                seen.push(sign);
                warnings.push(warning);
            }
        };
        note(&mut self.seen, Sign::Range, &|| different_range_tags(pair));
        let position = self.pairs as usize % (2 * RUN);
        let is_opening = self.pairs < OPENING as u64;
        self.pairs += 1;
        if position == 0 && !is_opening {
            self.sampled.clear();
        }
        if (position < RUN || is_opening)
            && (may_download || pair.iter().all(|frame| frame.is_on_host()))
            && let [Some((reference, first)), Some((distorted, second))] = pair.map(sample_rows)
        {
            self.sampled.push([reference, distorted]);
            let (all, pairs) = (&self.sampled[..], self.pairs);
            note(&mut self.seen, Sign::Depth, &|| {
                misplaced_bits(Side::Reference, pair[0], first)
                    .or_else(|| misplaced_bits(Side::Distorted, pair[1], second))
            });
            // Check after the first few pairs too, so that a short video is not missed.
            if pairs == 1 || all.len().is_multiple_of(RUN) || pairs == RUN as u64 / 2 {
                note(&mut self.seen, Sign::Range, &|| stretched(latest_run(all)));
                note(&mut self.seen, Sign::Slip, &|| {
                    slip(all, pairs, self.advice.as_deref()?)
                });
            }
        }
        warnings
    }
}

/// A fingerprint made from a few rows of luma, and the bitwise OR of those rows' stored samples.
fn sample_rows(frame: &Frame) -> Option<(Fingerprint, u16)> {
    let (picture, format) = (frame.to_host().ok()?, frame.format());
    let ((bytes, stride), (width, height)) = (picture.planes.plane(0), format.component_size(0));
    let scale = 1 << (format.depth() - 8 + format.placement(frame.layout(), 0).shift);
    let (mut cells, mut bits) = (vec![0.0; GRID * GRID], 0);
    for line in 0..GRID * ROWS_READ {
        let row = &bytes[(2 * line + 1) * height / (2 * GRID * ROWS_READ) * stride..];
        for (column, cell) in cells[line / ROWS_READ * GRID..][..GRID]
            .iter_mut()
            .enumerate()
        {
            let columns = span(column, width);
            let count = columns.len() * ROWS_READ * scale;
            let sum: u32 = if format.sample_bytes() == 1 {
                row[columns].iter().map(|&sample| u32::from(sample)).sum()
            } else {
                let samples = row.as_chunks().0[columns]
                    .iter()
                    .map(|&word| u16::from_le_bytes(word));
                samples
                    .inspect(|sample| bits |= sample)
                    .map(u32::from)
                    .sum()
            };
            *cell += sum as f32 / count as f32;
        }
    }
    Some((Fingerprint::new(cells.into_iter(), None), bits))
}

/// Whether samples lie in other bits of their words than the frame's format says.
fn misplaced_bits(side: Side, frame: &Frame, bits: u16) -> Option<Warning> {
    let (depth, bits) = (frame.format().depth(), u32::from(bits));
    let finding = match frame.format().placement(frame.layout(), 0).shift {
        0 if bits >> depth != 0 => "samples above the peak, which count as the peak",
        0 if depth > 8 && bits >> (depth - 2) == 0 && has_low_chroma(frame) => {
            "only samples under a quarter of the peak, as video of fewer bits would"
        }
        0 => return None,
        shift if bits >> depth == 0 && bits.trailing_zeros() < shift => {
            "samples in the low bits of their words, where its format has them in the high bits"
        }
        _ => return None,
    };
    Some(warning!(
        WrongFormat,
        "the {side} video does not seem to have its stated format: as {depth}-bit video it has {finding}"
    ))
}

/// Whether the middle row of U is lower than in any real picture. All zeros does not count, since that
/// is chroma that was never filled in.
fn has_low_chroma(frame: &Frame) -> bool {
    let format = frame.format();
    let Some(picture) = frame.to_host().ok().filter(|_| format.has_chroma()) else {
        return false;
    };
    let ((bytes, stride), (width, height)) = (picture.planes.plane(1), format.component_size(1));
    let row = &bytes[height / 2 * stride..].as_chunks().0[..width];
    let highest = row.iter().map(|&word| u16::from_le_bytes(word)).max();
    highest.is_some_and(|highest| (1..1 << (format.depth() - 2)).contains(&highest))
}

/// Whether the luma of one input is that of the other, stretched from limited to full range.
fn stretched(run: &[[Fingerprint; 2]]) -> Option<Warning> {
    let is_stretched = |full: &Fingerprint, limited: &Fingerprint| {
        let difference = |change: fn(f32) -> f32| {
            let levels = limited.levels().zip(full.levels());
            levels.map(|(a, b)| (change(a) - b).powi(2)).sum::<f32>() / (GRID * GRID) as f32
        };
        let plain = difference(|level| level);
        plain > LEAST_RANGE_DIFFERENCE
            && difference(|level| ((level - 16.0) * 255.0 / 219.0).clamp(0.0, 255.0))
                < MOST_LEFT * plain
    };
    let is_full = |side: &Side| {
        let shows_it = |pair: &&[Fingerprint; 2]| {
            is_stretched(&pair[*side as usize], &pair[side.other() as usize])
        };
        run.iter().filter(shows_it).count() >= ENOUGH.min(run.len())
    };
    let side = Side::BOTH.into_iter().find(is_full)?;
    Some(different_ranges(&format!(
        "by its pictures the {side} video seems to have full range (pc), and the other limited range (tv)"
    )))
}

/// By convention, an input that states no range has limited range.
fn different_range_tags(pair: [&Frame; 2]) -> Option<Warning> {
    let tags = pair.map(|frame| frame.description().color.range);
    let [reference, distorted] = tags.map(|tag| match tag {
        Some(ColorRange::Full) => "full range (pc)",
        Some(ColorRange::Limited) => "limited range (tv)",
        None => "no stated range, which usually means limited range (tv)",
    });
    let is_full = tags.map(|tag| tag == Some(ColorRange::Full));
    (is_full[0] != is_full[1]).then(|| {
        different_ranges(&format!(
            "the reference has {reference}, but the distorted video has {distorted}"
        ))
    })
}

fn different_ranges(finding: &str) -> Warning {
    warning!(
        ColorRange,
        "the colour ranges differ: {finding}; the samples are scored as they are, so convert one \
         first, as FFmpeg's scale=out_range does, or tag both and have them prepared"
    )
}

fn latest_run(sampled: &[[Fingerprint; 2]]) -> &[[Fingerprint; 2]] {
    &sampled[sampled.len().saturating_sub(RUN)..]
}

/// Warns if the inputs seem out of step or unrelated. `pairs` counts the stream's pairs up to the last sampled.
fn slip(sampled: &[[Fingerprint; 2]], pairs: u64, advice: &str) -> Option<Warning> {
    let run = latest_run(sampled);
    let start = |part: &[_]| pairs - part.len() as u64;
    let out_of_step = |pair| {
        warning!(
            OutOfStep,
            "the inputs seem to be out of step: near pair {pair}, distorted frames match other references \
             better than their own. If one input starts later, or frames were dropped or repeated, {advice}"
        )
    };
    if is_out_of_step(run) {
        Some(out_of_step(start(run)))
    } else if sampled.len() > RUN && is_out_of_step(sampled) {
        Some(out_of_step(start(sampled)))
    } else {
        is_unrelated(run).then(|| warning!(
            UnrelatedInputs,
            "the inputs seem to show different pictures: near pair {}, no distorted frame resembles its \
             reference. Check that they are the same video; if one starts later, {advice}",
            start(run)
        ))
    }
}

/// Whether distorted frames are clearly nearer to other references than to their own.
fn is_out_of_step(run: &[[Fingerprint; 2]]) -> bool {
    let has_a_nearer = |[own, distorted]: &&[Fingerprint; 2]| {
        let own = distorted.distance(own).level;
        let mut others = run.iter().map(|[other, _]| distorted.distance(other));
        own > LEAST_SLIP_LEVEL
            && others.any(|other| other.resembles && other.level < own + MOST_LEFT.ln())
    };
    run.iter().filter(has_a_nearer).count() >= ENOUGH * run.len().div_ceil(RUN)
}

fn is_unrelated(run: &[[Fingerprint; 2]]) -> bool {
    run.len() == RUN && !(run.iter()).any(|[own, distorted]| distorted.distance(own).resembles)
}
