//! Numbers, times and facts as people read them.

use vmaf_twin::Transfer;
use vmaf_twin::comparison::{BdRate, Comparison};
use vmaf_twin::meter::{InputInfo, Results};

use crate::measured::Measured;
use crate::series::Place;

/// Seconds as `H:MM:SS.mmm`, which players and ffmpeg's `-ss` take.
pub fn timecode(seconds: f64) -> String {
    let milliseconds = (seconds * 1000.0).round() as u64;
    let (minutes, rest) = (milliseconds / 60_000, milliseconds % 60_000);
    format!(
        "{}:{:02}:{:02}.{:03}",
        minutes / 60,
        minutes % 60,
        rest / 1000,
        rest % 1000
    )
}

/// Its timecode or, without one, its frame.
pub fn when(place: Place) -> String {
    place
        .time
        .map_or_else(|| format!("frame {}", place.frame()), timecode)
}

/// Scores such as SSIM's differ only in later digits.
pub fn score(value: f64, largest: f64) -> String {
    format!("{value:.*}", if largest.abs() < 2.0 { 5 } else { 3 })
}

/// At most four decimals below ten, else two, and no zeros at the end.
pub fn short(value: f64) -> String {
    let scale = if value.abs() < 10.0 { 1e4 } else { 1e2 };
    ((value * scale).round() / scale + 0.0).to_string()
}

/// A percentile as it is shown: to four significant digits.
pub fn rounded(value: f64) -> f64 {
    format!("{value:.3e}").parse().unwrap_or(value)
}

pub fn kilobits(bits: u64) -> String {
    ((bits + 500) / 1000).to_string()
}

pub fn file_size(bytes: u64) -> String {
    indicatif::DecimalBytes(bytes).to_string()
}

/// A user's text on one line, without what XML cannot hold or a terminal would obey.
pub fn printable(text: &str) -> String {
    let is_unfit = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
    text.replace(is_unfit, "\u{fffd}")
}

/// Its format, rate, length, codec and bit rate.
pub fn facts(info: &InputInfo) -> String {
    let is_video = info.frames != Some(1);
    let rate = info
        .description
        .and_then(|description| description.rate)
        .filter(|_| is_video);
    let facts = [
        info.format.map(|format| format.to_string()),
        rate.map(|rate| format!("{} fps", (rate.value() * 1000.0).round() / 1000.0)),
        info.frames
            .filter(|_| is_video)
            .map(|frames| format!("{frames} frames")),
        info.description
            .and_then(|description| match description.color.transfer? {
                Transfer::Pq => Some("HDR (PQ)".into()),
                Transfer::Hlg => Some("HDR (HLG)".into()),
                _ => None,
            }),
        info.codec
            .clone()
            .map(|codec| match info.decoder.as_deref() {
                None | Some("software") => codec,
                Some(decoder) => format!("{codec} ({decoder})"),
            }),
        info.bit_rate
            .filter(|_| is_video)
            .map(|rate| format!("{} kbit/s", kilobits(rate))),
    ];
    Vec::from_iter(facts.into_iter().flatten()).join(", ")
}

/// What was done to the two inputs, such as `the reference was cropped to 1920x800`.
pub fn preparation(results: &Results) -> Vec<String> {
    if let Some((reference, distorted)) = results.reference.as_ref().zip(results.distorted.as_ref())
        && reference.preparation == distorted.preparation
        && !reference.preparation.is_empty()
    {
        return vec![format!(
            "both videos were {}",
            reference.preparation.join(", ")
        )];
    }
    let role = if results.reference.is_some() {
        "distorted video"
    } else {
        "video"
    };
    let inputs = [
        ("reference", &results.reference),
        (role, &results.distorted),
    ];
    let sentence = |(role, info): (&str, &Option<InputInfo>)| {
        let steps = Some(&info.as_ref()?.preparation).filter(|steps| !steps.is_empty())?;
        Some(format!("the {role} was {}", steps.join(", ")))
    };
    inputs.into_iter().filter_map(sentence).collect()
}

/// A sentence for each figure, and one for each reason why there is none.
pub fn bd_rates(comparison: &Comparison) -> Vec<String> {
    let judging = comparison
        .metrics
        .iter()
        .filter(|metric| metric.better.is_some());
    let keys = Vec::from_iter(judging.map(|metric| metric.key.as_str()));
    gathered(&keys, |position| {
        comparison
            .bd_rates
            .iter()
            .filter(|own| own.key == keys[position])
            .map(bd_rate)
            .collect()
    })
}

fn bd_rate(bd_rate: &BdRate) -> String {
    let BdRate {
        group, anchor, key, ..
    } = bd_rate;
    let message = bd_rate.message.as_deref();
    let Some(percent) = bd_rate.percent else {
        return format!(
            "{group} has none against {anchor}: {}",
            message.unwrap_or_default()
        );
    };
    let limits = message.map(|text| format!(" ({text})")).unwrap_or_default();
    let change = if percent < 0.0 { "fewer" } else { "more" };
    format!(
        "{group} needs {:.2}% {change} bits than {anchor} for the same {key}{limits}",
        percent.abs()
    )
}

/// The gates that failed, or those that hold. Of several encodes, the latter are only counted.
pub fn gates(all: &[Measured], names: &[&str], passed: bool) -> Vec<String> {
    let of_one = |position: usize| {
        all[position]
            .results
            .gates
            .iter()
            .filter(move |gate| gate.passed == passed && all[position].results.pairs > 0)
    };
    if !passed || all.len() == 1 {
        return gathered(names, |position| {
            of_one(position).map(ToString::to_string).collect()
        });
    }
    let rules = Vec::from_iter((0..all.len()).flat_map(of_one).map(|gate| &gate.rule));
    let firsts = rules
        .iter()
        .enumerate()
        .filter(|&(at, rule)| !rules[..at].contains(rule));
    firsts
        .map(|(_, rule)| {
            format!(
                "{rule} holds for {} of the {} encodes",
                rules.iter().filter(|own| *own == rule).count(),
                all.len()
            )
        })
        .collect()
}

/// Each text once, with the names of those that it is about unless that is all of them.
pub fn gathered(names: &[&str], texts_of: impl Fn(usize) -> Vec<String>) -> Vec<String> {
    let mut all: Vec<(String, Vec<&str>)> = Vec::new();
    for (position, name) in names.iter().enumerate() {
        for text in texts_of(position) {
            match all.iter_mut().find(|(known, _)| *known == text) {
                Some((_, names)) => names.push(name),
                None => all.push((text, vec![name])),
            }
        }
    }
    let line = |(text, own): (String, Vec<&str>)| match own[..] {
        _ if own.len() >= names.len() => text,
        [name] if text.contains(name) => text,
        _ => format!("{}: {text}", own.join(", ")),
    };
    all.into_iter().map(line).collect()
}
