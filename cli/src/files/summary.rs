//! The few lines that one would paste to a colleague.

use std::io::{self, Write};

use vmaf_twin::Pooled;
use vmaf_twin::meter::InputInfo;

use super::pass::Measured;
use crate::console::timecode;

pub fn write(out: &mut dyn Write, all: &[Measured]) -> io::Result<()> {
    let mut lines = Vec::new();
    let mut add = |label: &str, text: String| lines.push((label.to_owned(), text));
    for (position, measured) in all.iter().enumerate() {
        let results = &measured.results;
        let (label, role) = match results.reference {
            Some(_) => ("distorted", "distorted video"),
            None => ("video", "video"),
        };
        if position == 0 {
            results
                .reference
                .iter()
                .for_each(|info| add("reference", describe(info)));
        } else {
            add("", String::new());
        }
        results
            .distorted
            .iter()
            .for_each(|info| add(label, describe(info)));
        for (role, info) in [
            ("reference", &results.reference),
            (role, &results.distorted),
        ] {
            let steps = info
                .as_ref()
                .map(|info| &info.preparation)
                .filter(|steps| !steps.is_empty());
            steps
                .into_iter()
                .for_each(|steps| add("prepared", format!("the {role} was {}", steps.join(", "))));
        }
        for (key, pooled) in shown_metrics(measured) {
            let result = results.own_pooling(key).unwrap_or(pooled.mean);
            add(key, scores(result, pooled));
            let bound = |ending| {
                results
                    .get(&format!("{key}_ci_p95_{ending}"))
                    .map(|bound| number(bound.mean, pooled.max))
            };
            if let Some((low, high)) = bound("lo").zip(bound("hi")) {
                add("", format!("95% confidence interval {low} to {high}"));
            }
        }
        results
            .aggregates
            .iter()
            .filter(|(key, _)| results.get(key).is_none())
            .for_each(|(key, value)| add(key, number(*value, *value)));
        let moments = measured
            .moments
            .0
            .iter()
            .map(|&(time, score)| format!("{} ({score:.1})", timecode(time)));
        if !measured.moments.0.is_empty() {
            add("worst", Vec::from_iter(moments).join(", "));
        }
        results
            .gates
            .iter()
            .for_each(|gate| add("gate", gate.to_string()));
        if let Some(receipt) = &results.receipt {
            let (frames, fps) = (
                results.counts.frames_scored,
                results.fps.unwrap_or_default(),
            );
            add(
                "scored",
                format!(
                    "{frames} frames at {fps:.0} fps, on {} ({})",
                    receipt.backend_used, receipt.device
                ),
            );
        }
    }
    let width = lines
        .iter()
        .map(|(label, _)| label.chars().count())
        .max()
        .unwrap_or(0);
    for (label, text) in lines {
        writeln!(out, "{}", format!("{label:width$}  {text}").trim_end())?;
    }
    out.flush()
}

/// The models, then the features that were asked for. The models' own features are left out.
fn shown_metrics(measured: &Measured) -> impl Iterator<Item = (&str, &Pooled)> {
    let results = &measured.results;
    let models = results
        .models
        .iter()
        .filter_map(|model| Some((model.key.as_str(), results.get(&model.key)?)));
    let features = results
        .metrics
        .iter()
        .filter(|(key, _)| measured.asked_keys.contains(key));
    models.chain(features.map(|(key, pooled)| (key.as_str(), pooled)))
}

fn describe(info: &InputInfo) -> String {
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
        info.codec
            .clone()
            .map(|codec| match info.decoder.as_deref() {
                None | Some("software") => codec,
                Some(decoder) => format!("{codec} ({decoder})"),
            }),
        info.bit_rate
            .filter(|_| is_video)
            .map(|rate| format!("{} kbit/s", (rate + 500) / 1000)),
    ];
    format!(
        "{}: {}",
        info.name.as_deref().unwrap_or_default(),
        Vec::from_iter(facts.into_iter().flatten()).join(", ")
    )
}

fn scores(result: f64, pooled: &Pooled) -> String {
    let mut spread = vec![("min", pooled.min)];
    spread.extend(
        pooled
            .percentiles
            .iter()
            .flat_map(|at| [("p1", at.p1), ("p5", at.p5), ("median", at.median)]),
    );
    spread.push(("max", pooled.max));
    let spread = Vec::from_iter(
        spread
            .iter()
            .map(|&(name, value)| format!("{name} {}", number(value, pooled.max))),
    );
    format!("{}  ({})", number(result, pooled.max), spread.join(", "))
}

/// Scores such as SSIM's differ only in later digits.
fn number(value: f64, largest: f64) -> String {
    format!("{value:.*}", if largest.abs() < 2.0 { 5 } else { 3 })
}
