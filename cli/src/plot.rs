//! The scores over time, as an SVG picture.

use std::error::Error;
use std::ops::Range;

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use vmaf_twin::meter::Results;
use vmaf_twin::{OutputFile, Ratio};

use crate::failure::{Failure, Status};
use crate::series::{Series, Span, rounded};

const SIZE: (u32, u32) = (1200, 560);
const FONT: &str = "sans-serif";
const INK: RGBColor = RGBColor(40, 40, 40);
const GRID: RGBColor = RGBColor(228, 228, 228);
const MARK: RGBColor = RGBColor(200, 30, 30);
/// They stay apart for colour-blind readers, and from the marks.
const LINES: [RGBColor; 4] = [
    RGBColor(0, 114, 178),
    RGBColor(230, 159, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
];
const LINE_HEIGHT: i32 = 22;
const LEFT: i32 = 80;
const MAX_NAME: usize = 80;

pub fn write(
    file: OutputFile,
    title: &str,
    all: &[Series],
    results: &Results,
    rate: Option<Ratio>,
) -> Result<(), Failure> {
    let svg = draw(title, all, results, rate.map(Ratio::value));
    let svg =
        svg.map_err(|cause| Status::Failed.because(format!("cannot draw the plot: {cause}")))?;
    Ok(file.write(svg.as_bytes())?)
}

/// Without a frame rate, time is counted in frames. The first series has its lowest frames marked.
fn draw(
    title: &str,
    all: &[Series],
    results: &Results,
    rate: Option<f64>,
) -> Result<String, Box<dyn Error>> {
    let time = |index: f64| index / rate.unwrap_or(1.0);
    let middle = |span: &Span| time((span.first + span.last) as f64 / 2.0);
    let colours = || all.iter().zip(LINES.iter().cycle());
    let heading = LINE_HEIGHT * (all.len() as i32 + 3);

    let mut svg = String::new();
    let size = (SIZE.0, SIZE.1 + heading as u32 - 4 * LINE_HEIGHT as u32);
    let page = SVGBackend::with_string(&mut svg, size).into_drawing_area();
    page.fill(&WHITE)?;
    let write = |line: i32, text: &str, size: u32, colour: &RGBColor| {
        let style = (FONT, size).into_font().color(colour);
        page.draw_text(text, &style, (LEFT, 12 + line * LINE_HEIGHT))
    };
    write(0, &fitted(title), 22, &INK)?;
    for (line, (series, colour)) in (1..).zip(colours()) {
        write(line, &legend(series, results), 17, colour)?;
    }

    let end = time(results.pairs.max(2) as f64 - 1.0);
    let mut chart = ChartBuilder::on(&page)
        .margin_top(heading)
        .margin_right(40)
        .margin_bottom(10)
        .x_label_area_size(50)
        .y_label_area_size(LEFT)
        .build_cartesian_2d(0.0..end, value_range(all))?;
    let mut mesh = chart.configure_mesh();
    mesh.max_light_lines(0)
        .bold_line_style(GRID)
        .label_style((FONT, 16, &INK))
        .x_desc(if rate.is_some() { "seconds" } else { "frame" })
        .x_label_formatter(&|x| short(*x))
        .y_label_formatter(&|y| short(*y))
        .draw()?;

    for (series, colour) in colours() {
        let points = |value: fn(&Span) -> f64| {
            (series.spans.iter()).map(move |span| (middle(span), value(span)))
        };
        // Where a point stands for several frames, a band shows their extremes.
        if series.spans.iter().any(|span| span.min < span.max) {
            let outline = points(|span| span.max).chain(points(|span| span.min).rev());
            chart.draw_series([Polygon::new(Vec::from_iter(outline), colour.mix(0.25))])?;
            // A single bad frame is too narrow to show as an area.
            let lows = Vec::from_iter(points(|span| span.min));
            chart.draw_series([PathElement::new(lows, colour.mix(0.5))])?;
        }
        let line = PathElement::new(Vec::from_iter(points(Span::mean)), colour.stroke_width(2));
        chart.draw_series([line])?;
    }

    if let Some(series) = all.first().filter(|series| !series.lowest.is_empty()) {
        let entry = |&(index, value): &(u64, f64)| format!("{index} ({})", short(value));
        let list = Vec::from_iter(series.lowest.iter().map(entry)).join(", ");
        let text = format!("{}: {list}", series.lowest_title());
        write(all.len() as i32 + 1, &text, 17, &MARK)?;

        let below = Pos::new(HPos::Center, VPos::Top);
        let style = (FONT, 15).into_font().color(&MARK).pos(below);
        let mut labelled: Vec<i32> = Vec::new();
        for &(index, value) in &series.lowest {
            let (x, y) = chart.backend_coord(&(time(index as f64), value));
            page.draw(&Circle::new((x, y), 4, MARK.filled()))?;
            if labelled.iter().all(|other| x.abs_diff(*other) > 50) {
                page.draw_text(&index.to_string(), &style, (x, y + 8))?;
                labelled.push(x);
            }
        }
    }
    page.present()?;
    drop((chart, page));
    Ok(svg)
}

fn legend(series: &Series, results: &Results) -> String {
    let name = fitted(&series.label);
    let pooled = results
        .get(&series.key)
        .filter(|_| !series.lowest.is_empty());
    match (pooled, pooled.and_then(|pooled| pooled.percentiles)) {
        (Some(pooled), Some(percentiles)) => {
            let low = rounded(percentiles.p1);
            format!("{name}: mean {}, 1st percentile {low}", short(pooled.mean))
        }
        _ => format!("{name}: no finite score"),
    }
}

/// With room under the lowest value for its label.
fn value_range(all: &[Series]) -> Range<f64> {
    let extremes = (all.iter().flat_map(|series| &series.spans))
        .map(|span| (span.min, span.max))
        .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    let (low, high) = extremes.unwrap_or((0.0, 1.0));
    let height = (high - low).max(high.abs() / 100.0).max(0.01);
    low - 0.1 * height..high + 0.05 * height
}

/// At most four decimals below ten, else two, and no zeros at the end.
fn short(value: f64) -> String {
    let scale = if value.abs() < 10.0 { 1e4 } else { 1e2 };
    ((value * scale).round() / scale + 0.0).to_string()
}

/// A user's text, without what XML cannot hold. Plotters escapes the rest. Of a long one the end
/// is kept, which in a path says the most.
fn fitted(text: &str) -> String {
    let excess = text.chars().count().saturating_sub(MAX_NAME);
    let kept = text.chars().skip(excess).map(|c| match c {
        ..' ' | '\u{fffe}' | '\u{ffff}' => char::REPLACEMENT_CHARACTER,
        _ => c,
    });
    (excess > 0)
        .then_some('…')
        .into_iter()
        .chain(kept)
        .collect()
}
