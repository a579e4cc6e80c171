//! The numbers that the page's charts draw, packed so that even a ladder of a long film stays small.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use vmaf_twin::Better;
use vmaf_twin::comparison::Comparison;

use super::exhibit::moments_shown;
use crate::measured::{self, Measured, Trace};
use crate::palette;
use crate::words::printable;

/// How many values the first metric may have in all, and the others together. Past that, frames are joined.
const MOST_VALUES: [usize; 2] = [2_200_000, 1_000_000];
/// For the times of all encodes, and again for their frame numbers.
const MOST_KNOTS: usize = 30_000;
/// The code of a value that is not finite.
const GAP: u16 = u16::MAX;

/// JSON that can stand in a `script` element.
pub fn data(all: &[Measured], comparison: &Comparison) -> String {
    let traces = Vec::from_iter(all.iter().filter_map(|one| one.trace.as_ref()));
    let is_timed = measured::are_timed(all) && traces.iter().all(|trace| trace.times.is_sorted());
    let frames: usize = traces.iter().map(|trace| trace.frames.len()).sum();
    let step_of = |metric: usize| {
        let share = if metric == 0 {
            MOST_VALUES[0]
        } else {
            MOST_VALUES[1] / (comparison.metrics.len() - 1)
        };
        if frames <= share {
            1
        } else {
            (2 * frames).div_ceil(share.max(1))
        }
    };
    let (names, empty) = (measured::short_names(all), Trace::default());
    let encode = |(position, one): (usize, &Measured)| {
        let (row, trace) = (
            &comparison.encodes[position],
            one.trace.as_ref().unwrap_or(&empty),
        );
        let tracks = comparison
            .metrics
            .iter()
            .enumerate()
            .map(|(index, metric)| {
                let values = trace.values.get(
                    one.series
                        .iter()
                        .position(|series| series.key == metric.key)?,
                )?;
                Some(track(values, step_of(index), metric.better))
            });
        let scores = comparison
            .metrics
            .iter()
            .map(|metric| row.scores.get(&metric.key).map(|score| score.value));
        let moments = one
            .moments(moments_shown(all))
            .into_iter()
            .map(|moment| [moment.place.position(is_timed), moment.value]);
        let most = MOST_KNOTS / all.len() + 2;
        json!({
            "name": printable(names[position]),
            "group": printable(&row.group),
            "colour": palette::colour(position),
            "rate": row.bit_rate.filter(|_| row.comparable),
            "scores": Vec::from_iter(scores),
            "count": trace.frames.len(),
            "frames": knots(&trace.frames, 0.25, most),
            "times": is_timed.then(|| knots(&trace.times, 0.001, most)),
            "tracks": Vec::from_iter(tracks),
            "moments": Vec::from_iter(moments),
        })
    };
    let encodes = Vec::from_iter(all.iter().enumerate().map(encode));
    // Only a string can hold this character, and there the escape means the same.
    json!({"isTimed": is_timed, "metrics": comparison.metrics, "encodes": encodes})
        .to_string()
        .replace('<', "\\u003c")
}

/// One metric's values in 16 bits each: the mean of each `step` frames and, if that is several, their worst.
fn track(values: &[f32], step: usize, better: Option<Better>) -> Value {
    fn finite(values: &[f32]) -> impl Iterator<Item = f32> {
        values.iter().copied().filter(|value| value.is_finite())
    }
    let [low, high] = [f32::min, f32::max].map(|pick| finite(values).reduce(pick).unwrap_or(0.0));
    let unit = (high - low).max(f32::EPSILON) / f32::from(GAP - 1);
    let pack = |pool: &dyn Fn(&[f32]) -> Option<f32>| {
        let codes = values.chunks(step).map(|run| {
            pool(run).map_or(GAP, |value| {
                (((value - low) / unit).round() as u16).min(GAP - 1)
            })
        });
        BASE64_STANDARD.encode(Vec::from_iter(codes.flat_map(u16::to_le_bytes)))
    };
    let worse = if better == Some(Better::Lower) {
        f32::max
    } else {
        f32::min
    };
    json!({
        "step": step,
        "low": low,
        "unit": unit,
        "means": pack(&|run| finite(run).reduce(|a, b| a + b).map(|sum| sum / finite(run).count() as f32)),
        "worst": (step > 1).then(|| pack(&|run| finite(run).reduce(worse))),
    })
}

/// Positions and values, between which straight lines come within a tolerance of every value. That is
/// raised if there would be too many.
fn knots(values: &[f64], tolerance: f64, most: usize) -> Vec<(usize, f64)> {
    let mut found = Vec::from_iter(values.first().map(|&value| (0, value)));
    // The slopes from the latest knot that suit all the values since.
    let mut slopes = f64::NEG_INFINITY..=f64::INFINITY;
    for (at, &value) in values.iter().enumerate().skip(1) {
        let slope = |from: (usize, f64), to: f64| (to - from.1) / (at - from.0) as f64;
        if !slopes.contains(&slope(found[found.len() - 1], value)) {
            found.push((at - 1, values[at - 1]));
            slopes = f64::NEG_INFINITY..=f64::INFINITY;
        }
        let [least, greatest] =
            [value - tolerance, value + tolerance].map(|to| slope(found[found.len() - 1], to));
        slopes = slopes.start().max(least)..=slopes.end().min(greatest);
    }
    found.extend(values.last().map(|&value| (values.len() - 1, value)));
    if found.len() > most && tolerance.is_finite() {
        knots(values, 4.0 * tolerance, most)
    } else {
        found
    }
}
