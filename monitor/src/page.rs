//! The status page. It shows no message and no more of a URI than its host, since either could hold a secret.

use std::sync::Arc;

use indicatif::HumanDuration;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::board::Entry;
use crate::state::{Link, State, WINDOWS_KEPT};

const PICTURES: &str = "alarm/";
const CHART: [f64; 2] = [240.0, 48.0];

/// The picture that the page has linked to by this path.
pub fn picture(path: &str, entries: &[Arc<Entry>]) -> Option<Vec<u8>> {
    let position: usize = path
        .get(1..)?
        .strip_prefix(PICTURES)?
        .strip_suffix(".jpg")?
        .parse()
        .ok()?;
    entries
        .get(position)?
        .state()
        .latest_alarm
        .as_ref()?
        .jpeg
        .clone()
}

pub fn render(entries: &[Arc<Entry>]) -> String {
    let faulty = entries
        .iter()
        .filter(|entry| verdict(entry, &entry.state()).0 != "good")
        .count();
    let summary = match (faulty, entries.len()) {
        (0, _) => "All is well".to_owned(),
        (1, 1) => "The feed needs attention".to_owned(),
        (1, all) => format!("1 of {all} feeds needs attention"),
        (faulty, all) => format!("{faulty} of {all} feeds need attention"),
    };
    let numbered = Vec::from_iter(entries.iter().enumerate());
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="refresh" content="5";
                link rel="icon" href="data:,";
                title { (summary) " · vmaf-monitor" }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                header { p.quiet { "vmaf-monitor" } h1 { (summary) } }
                @for channel in numbered.chunk_by(|(_, a), (_, b)| a.labels.channel == b.labels.channel) {
                    section {
                        @if let Some(name) = &channel[0].1.labels.channel { h2 { (name) } }
                        @for (position, entry) in channel { (row(*position, entry)) }
                    }
                }
                footer.quiet { "The page renews itself every 5 seconds. " a href="metrics" { "Metrics" } }
            }
        }
    };
    page.into_string()
}

/// Its class, and its words.
fn verdict(entry: &Entry, state: &State) -> (&'static str, Vec<String>) {
    match (state.faults(), &entry.scores) {
        (_, None) if entry.feed.is_up.get() == 0 => ("warned", vec!["no connection".to_owned()]),
        (faults, _) if !faults.is_empty() => ("bad", faults),
        (_, None) => ("good", vec!["receiving".to_owned()]),
        _ if matches!(state.link, Link::Locked(_)) => ("good", vec![state.link.to_string()]),
        _ => ("warned", vec![state.link.to_string()]),
    }
}

fn row(position: usize, entry: &Entry) -> Markup {
    let state = entry.state();
    let (class, words) = verdict(entry, &state);
    let role = if entry.scores.is_some() {
        "Feed"
    } else {
        "Source"
    };
    html! {
        article {
            div { h3 { (entry.labels.rendition.as_deref().unwrap_or(role)) } p.quiet { (entry.origin) } }
            p.states { @for text in words { span.badge.(class) { (text) } } }
            div.scores {
                @if entry.scores.is_some() {
                    p {
                        b.figure { @if let Some(Some(mean)) = state.means.back() { (format!("{mean:.1}")) } @else { "–" } }
                        span.quiet { " " (state.key) }
                    }
                    (chart(&state))
                    @if state.counts.frames_skipped > 0 { p.quiet { (state.counts.frames_skipped) " frames skipped" } }
                }
            }
            figure {
                @if let Some(alarm) = &state.latest_alarm {
                    @if alarm.jpeg.is_some() {
                        @let path = format!("{PICTURES}{position}.jpg");
                        a href=(path) { img src=(path) alt="The picture at the latest alarm"; }
                    }
                    figcaption { b { (alarm.cause) } br; span.quiet { (HumanDuration(alarm.when.elapsed())) " ago" } }
                } @else {
                    figcaption.quiet { "No alarm so far" }
                }
            }
        }
    }
}

/// The mean of each window, with the newest on the right. A window without scores leaves a gap.
fn chart(state: &State) -> Markup {
    let means = || state.means.iter().flatten().copied();
    let Some((low, high)) = means().reduce(f64::min).zip(means().reduce(f64::max)) else {
        return html! {};
    };
    // Noise must not fill the chart.
    let span = (high - low).max(high.abs() / 10.0).max(f64::EPSILON);
    let step = CHART[0] / state.means.len().clamp(WINDOWS_KEPT / 10, WINDOWS_KEPT) as f64;
    let (mut path, mut is_drawing) = (String::new(), false);
    for (age, mean) in state.means.iter().rev().enumerate() {
        if let Some(mean) = mean {
            let (x, y) = (
                CHART[0] - age as f64 * step,
                CHART[1] * (0.5 - (mean - (low + high) / 2.0) / span),
            );
            path += &format!("{}{x:.1} {y:.1}h0", if is_drawing { 'L' } else { 'M' });
        }
        is_drawing = mean.is_some();
    }
    html! {
        svg viewBox=(format!("-2 -2 {} {}", CHART[0] + 4.0, CHART[1] + 4.0)) preserveAspectRatio="none" role="img"
            aria-label="The means of the latest windows" { path d=(path) {} }
        p.quiet { (format!("{low:.1} to {high:.1} in the last {} windows", state.means.len())) }
    }
}
