//! The report for people: one HTML file that needs no network.

mod data;
mod exhibit;
mod verdict;

use maud::{DOCTYPE, Markup, PreEscaped, html};
use vmaf_twin::comparison::Comparison;

use crate::measured::{self, Measured};
use crate::table::{NOTE, Table};
use crate::{palette, words};
pub use data::data;
pub use exhibit::Exhibit;

const STYLE: &str = include_str!("page.css");
const SCRIPTS: [&str; 4] = [
    include_str!("common.js"),
    include_str!("rates.js"),
    include_str!("timeline.js"),
    include_str!("moments.js"),
];
const POLICY: &str =
    "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'";
const ZOOM_BUTTONS: [(&str, &str, &str); 5] = [
    ("earlier", "←", "Earlier"),
    ("later", "→", "Later"),
    ("in", "+", "Zoom in"),
    ("out", "−", "Zoom out"),
    ("all", "All", "Show all"),
];

pub fn html(all: &[Measured], comparison: &Comparison, data: &str, exhibits: &[Exhibit]) -> String {
    let (title, names) = (
        words::printable(&measured::title(all)),
        measured::short_names(all),
    );
    let reference = all
        .iter()
        .filter(|one| one.results.pairs > 0)
        .find_map(|one| one.results.reference.as_ref());
    let has_rates = comparison
        .encodes
        .iter()
        .filter(|encode| encode.comparable && encode.bit_rate.is_some())
        .count()
        > 1;
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                link rel="icon" href="data:,";
                title { (title) }
                style { (PreEscaped(STYLE)) }
            }
            body {
                header {
                    p.label { "Video quality report" }
                    h1 { (title) }
                    @if let Some(facts) = reference.map(words::facts).filter(|facts| !facts.is_empty()) { p.quiet { "Reference: " (facts) } }
                }
                main {
                    (verdict::html(all, &names, comparison))
                    (table(all, &names, comparison))
                    @if has_rates { (rates(comparison)) }
                    (timeline())
                    (moments(all, &names, exhibits))
                }
                (footer(all))
                script #data type="application/json" { (PreEscaped(data)) }
                script type="module" { @for script in SCRIPTS { (PreEscaped(script)) } }
            }
        }
    };
    page.into_string()
}

/// An encode's number in its colour, as the charts have it.
fn chip(position: usize) -> Markup {
    let [r, g, b] = palette::colour(position);
    html! { span.chip style={ "--colour:rgb(" (r) " " (g) " " (b) ")" } { (position + 1) } }
}

fn table(all: &[Measured], names: &[&str], comparison: &Comparison) -> Markup {
    let Table(mut columns) = Table::of(all, names, comparison);
    let notes = columns.pop_if(|column| column.heading == NOTE && !column.is_numeric);
    html! {
        section #encodes {
            h2 { @if all.len() == 1 { "The encode" } @else { "The encodes" } }
            .scrolls { table {
                thead { tr { @for column in &columns { th.number[column.is_numeric] scope="col" { (column.heading) } } } }
                tbody { @for row in 0..all.len() { tr {
                    th scope="row" { .name {
                        (chip(row))
                        span {
                            (columns[0].cells[row])
                            @if let Some(note) = notes.as_ref().map(|notes| &notes.cells[row]).filter(|note| !note.is_empty()) { small { (note) } }
                        }
                    } }
                    @for column in &columns[1..] { td.number[column.is_numeric] data-label=(column.heading) { (column.cells[row]) } }
                } } }
            } }
            p.quiet.small { "A score sums up all the frames that were scored. The worst 5% of the frames lie at or under p5, and the worst 1% under p1." }
        }
    }
}

fn rates(comparison: &Comparison) -> Markup {
    let bd_rates = words::bd_rates(comparison);
    html! {
        section #rates {
            .heading { h2 { "Bit rate against quality" } .controls {} }
            p.quiet { "The wide line is the convex hull: the encodes on it give the most quality for their bits." }
            .legend {}
            .chart {}
            @if !bd_rates.is_empty() { .notes.plain { h3 { "BD-rates" } ul { @for text in bd_rates { li { (text) } } } } }
        }
    }
}

fn timeline() -> Markup {
    html! {
        section #timeline {
            .heading {
                h2 { "Scores over time" }
                .controls { output {} @for (action, sign, name) in ZOOM_BUTTONS { button type="button" data-zoom=(action) aria-label=(name) title=(name) { (sign) } } }
            }
            p.quiet {
                "Where a point stands for several frames, the line is their mean and the shade reaches to the worst. Rings mark the worst moments. "
                span.hint { "Drag across a chart to zoom in." }
            }
            noscript { p { "The charts need JavaScript." } }
            .legend {}
            .charts {}
            .tip hidden role="status" {}
        }
    }
}

fn moments(all: &[Measured], names: &[&str], exhibits: &[Exhibit]) -> Markup {
    html! {
        @if !exhibits.is_empty() { section #moments {
            h2 { "The worst moments" }
            @if exhibits.iter().any(Exhibit::has_map) {
                p.quiet { "All the maps have one scale, from no damage " span.ramp {} " to the most." }
            }
            @for (position, one) in all.iter().enumerate().filter(|(position, _)| exhibits.iter().any(|exhibit| exhibit.encode == *position)) {
                @if all.len() > 1 { h3 { (chip(position)) (words::printable(names[position])) } }
                @for exhibit in exhibits.iter().filter(|exhibit| exhibit.encode == position) { (exhibit.html(&one.series[0].key)) }
            }
        } }
    }
}

fn footer(all: &[Measured]) -> Markup {
    let results = all
        .iter()
        .map(|one| &one.results)
        .find(|results| results.pairs > 0);
    html! {
        footer.quiet.small {
            @if let Some(results) = results {
                @for model in &results.models {
                    p { (model.key) " is the model " (measured::file_name(&model.source)) " " (model.options.join(" ")) " (SHA-256 " (model.sha256) ")." }
                }
                @if let Some(features) = results.features.as_ref().filter(|features| !features.is_empty()) { p { "Further metrics: " (features.join(", ")) "." } }
                @if let Some(((width, height), receipt)) = results.size.zip(results.receipt.as_ref()) {
                    p { "Scored at " (width) "x" (height) " on " (receipt.backend_used) " (" (receipt.device) ")." }
                }
            }
            p { "Made by vmaf-twin " (env!("CARGO_PKG_VERSION")) "." }
        }
    }
}
