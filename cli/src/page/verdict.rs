//! The top of the page: the scores, the gates, the warnings, and what was prepared.

use maud::{Markup, html};
use vmaf_twin::Better;
use vmaf_twin::comparison::{BdRate, Comparison};

use crate::measured::Measured;
use crate::words::{self, short};

pub fn html(all: &[Measured], names: &[&str], comparison: &Comparison) -> Markup {
    let [failed, held] = [false, true].map(|passed| words::gates(all, names, passed));
    let warnings = [
        words::gathered(names, |position| {
            comparison.encodes[position].warnings.clone()
        }),
        comparison.warnings.clone(),
    ]
    .concat();
    // A client has no use for the folders of this machine.
    let without_folders = |text: String| {
        all.iter()
            .zip(names)
            .fold(text, |text, (one, name)| text.replace(one.name(), name))
    };
    let warnings = Vec::from_iter(warnings.into_iter().map(without_folders));
    let has_reference = all.iter().any(|one| one.results.reference.is_some());
    let unfinished = comparison
        .encodes
        .iter()
        .filter(|encode| !encode.complete)
        .count();
    html! {
        section #verdict {
            .badges {
                @if unfinished > 0 { span.badge.bad { "✕ " (counted(unfinished, "video")) " not scored to the end" } }
                @if !failed.is_empty() { span.badge.bad { "✕ A gate failed" } }
                @else if !held.is_empty() { span.badge.good { "✓ All gates hold" } }
                @if !warnings.is_empty() { span.badge.warned { "! " (counted(warnings.len(), "warning")) } }
                @else if has_reference { span.badge.good { "✓ No warnings" } }
            }
            .cards { @if all.len() == 1 { (scores(comparison)) } @else { (ranking(names, comparison)) } }
            (list("bad", "Gates that failed", &failed))
            (list("warned", "Warnings", &warnings))
            (list("good", "Gates that hold", &held))
            (list("plain", "Prepared for scoring", &words::gathered(names, |position| words::preparation(&all[position].results))))
        }
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn figure(score: f64) -> String {
    format!("{score:.*}", if score.abs() < 10.0 { 4 } else { 2 })
}

fn card(label: &str, figure: &str, detail: &str) -> Markup {
    html! { .card { p.label { (label) } p.figure { (figure) } p.quiet { (detail) } } }
}

fn list(class: &str, heading: &str, items: &[String]) -> Markup {
    html! {
        @if !items.is_empty() {
            .notes.(class) { h3 { (heading) } ul { @for item in items { li { (item) } } } }
        }
    }
}

fn scores(comparison: &Comparison) -> Markup {
    html! {
        @for metric in &comparison.metrics {
            @if let Some(score) = comparison.encodes[0].scores.get(&metric.key) {
                @let detail = match (metric.better, score.p1) {
                    (Some(Better::Higher), Some(p1)) => format!("Higher is better. 99% of the frames reach {}.", short(p1)),
                    (Some(Better::Lower), _) => format!("Lower is better. The worst frame has {}.", short(score.max)),
                    _ => format!("The frames range from {} to {}.", short(score.min), short(score.max)),
                };
                (card(&metric.key, &figure(score.value), &detail))
            }
        }
    }
}

/// The best and the worst encode by the first metric, and each group's BD-rate by it.
fn ranking(names: &[&str], comparison: &Comparison) -> Markup {
    let Some(metric) = comparison.metrics.first() else {
        return html! {};
    };
    let rows = comparison
        .encodes
        .iter()
        .zip(names)
        .filter(|(encode, _)| encode.comparable);
    let mut ranked = Vec::from_iter(rows.filter_map(|(encode, name)| {
        Some((encode.scores.get(&metric.key)?.value, name, encode.bit_rate))
    }));
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
    let ends = [("Highest", ranked.last()), ("Lowest", ranked.first())];
    html! {
        @for (end, &(value, name, rate)) in ends.into_iter().filter_map(|(end, encode)| Some((end, encode?))) {
            @let rate = rate.map(|rate| format!(", at {} kbit/s", words::kilobits(rate))).unwrap_or_default();
            (card(&format!("{end} {}", metric.key), &figure(value), &format!("{name}{rate}")))
        }
        @for BdRate { group, anchor, key, percent, .. } in comparison.bd_rates.iter().filter(|rate| rate.key == metric.key) {
            @if let Some(percent) = percent {
                @let change = if *percent < 0.0 { "fewer" } else { "more" };
                @let detail = format!("It needs {:.1}% {change} bits than {anchor} for the same {key}.", percent.abs());
                (card(&format!("BD-rate of {group}"), &format!("{percent:+.1}%").replace('-', "−"), &detail))
            }
        }
    }
}
