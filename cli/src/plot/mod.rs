//! The scores over time, as an SVG or a PNG picture: a chart for each metric, and a line for each encode.

mod time_axis;

use std::error::Error;
use std::ops::Range;

use image::{RgbImage, imageops};
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::register_font;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use vmaf_twin::Better;

use crate::measured::{self, Measured};
use crate::series::{Series, Span};
use crate::words::{self, printable, rounded, short};
use crate::{palette, still};
use time_axis::TimeAxis;

const FONT: &str = "sans-serif";
const INK: RGBColor = RGBColor(40, 40, 40);
const GRID: RGBColor = RGBColor(228, 228, 228);
const MARK: RGBColor = RGBColor(200, 30, 30);
/// All of these are in pixels.
const WIDTH: i32 = 1200;
const MARGIN: i32 = 14;
const LEFT: i32 = 90;
const RIGHT: i32 = 60;
const LINE: i32 = 22;
const TITLE: i32 = 52;
const CHART: [i32; 2] = [440, 280];
const MOMENTS: usize = 5;
const MOST_CHARTS: usize = 8;

type Drawn<T = ()> = Result<T, Box<dyn Error>>;

struct Plot<'a> {
    all: &'a [Measured],
    keys: Vec<&'a str>,
    is_timed: bool,
    /// A PNG is drawn this many times too large and then reduced, to smooth its lines.
    zoom: i32,
}

pub fn draw(all: &[Measured], is_png: bool) -> Drawn<Vec<u8>> {
    // Text is measured with this font in SVG too.
    register_font(FONT, FontStyle::Normal, dejavu::sans::regular())
        .map_err(|_| "its font is damaged")?;
    let mut keys = Vec::new();
    for series in all.iter().flat_map(|one| &one.series) {
        if !keys.contains(&&*series.key) && keys.len() < MOST_CHARTS {
            keys.push(&*series.key);
        }
    }
    let plot = Plot {
        all,
        keys,
        is_timed: measured::are_timed(all),
        zoom: if is_png { 3 } else { 1 },
    };
    let height = TITLE
        + (0..plot.keys.len())
            .map(|chart| plot.heading(chart) + CHART[chart.min(1)])
            .sum::<i32>();
    let (width, height) = ((WIDTH * plot.zoom) as u32, (height * plot.zoom) as u32);
    if !is_png {
        let mut svg = String::new();
        plot.draw(SVGBackend::with_string(&mut svg, (width, height)).into_drawing_area())?;
        return Ok(svg.into_bytes());
    }
    let mut picture = RgbImage::new(width, height);
    plot.draw(BitMapBackend::with_buffer(&mut picture, (width, height)).into_drawing_area())?;
    Ok(still::png(&imageops::resize(
        &picture,
        width / 2,
        height / 2,
        imageops::CatmullRom,
    )))
}

impl Plot<'_> {
    /// The height of the text above a chart.
    fn heading(&self, chart: usize) -> i32 {
        LINE * (self.all.len() as i32 + i32::from(self.marks_moments(chart))) + LINE / 2
    }

    fn marks_moments(&self, chart: usize) -> bool {
        chart == 0 && self.all.len() == 1
    }

    fn font(&self, size: i32, colour: &RGBColor) -> TextStyle<'static> {
        (FONT, size * self.zoom).into_font().color(colour)
    }

    fn draw<B: DrawingBackend<ErrorType: 'static>>(&self, page: DrawingArea<B, Shift>) -> Drawn {
        page.fill(&WHITE)?;
        self.write(&page, 12, &measured::title(self.all), self.font(24, &INK))?;
        let mut rest = page.split_vertically(TITLE * self.zoom).1;
        for (chart, key) in self.keys.iter().enumerate() {
            let (heading, below) = rest.split_vertically(self.heading(chart) * self.zoom);
            let area;
            (area, rest) = below.split_vertically(CHART[chart.min(1)] * self.zoom);
            let lines = Vec::from_iter(
                self.all
                    .iter()
                    .enumerate()
                    .filter_map(|(position, one)| Some((position, one.series_of(key)?))),
            );
            self.draw_legend(&heading, &lines, self.marks_moments(chart))?;
            self.draw_chart(&area, &lines, self.marks_moments(chart))?;
        }
        Ok(page.present()?)
    }

    /// Of a text that is too long the end is kept, which in a path says the most.
    fn write<B: DrawingBackend<ErrorType: 'static>>(
        &self,
        area: &DrawingArea<B, Shift>,
        top: i32,
        text: &str,
        font: TextStyle,
    ) -> Drawn {
        let text = printable(text);
        let fits = |text: &String| {
            area.estimate_text_size(text, &font)
                .is_ok_and(|size| size.0 as i32 <= (WIDTH - LEFT - 10) * self.zoom)
        };
        let endings = text
            .char_indices()
            .rev()
            .take(400)
            .map(|(at, _)| format!("{}{}", if at > 0 { "…" } else { "" }, &text[at..]));
        let fitted = Some(text.clone())
            .filter(fits)
            .or_else(|| endings.take_while(fits).last());
        Ok(area.draw_text(
            &fitted.unwrap_or_default(),
            &font,
            (LEFT * self.zoom, top * self.zoom),
        )?)
    }

    fn draw_legend<B: DrawingBackend<ErrorType: 'static>>(
        &self,
        area: &DrawingArea<B, Shift>,
        lines: &[(usize, &Series)],
        marks_moments: bool,
    ) -> Drawn {
        let names = measured::short_names(self.all);
        for (row, &(position, series)) in (0..).zip(lines) {
            let name = match self.all {
                [_] => series.label.clone(),
                _ => format!("{}  {}", position + 1, names[position]),
            };
            let results = &self.all[position].results;
            let scores = results
                .get(&series.key)
                .filter(|_| !series.spans.is_empty())
                .map(|pooled| {
                    let result = results
                        .own_pooling(&series.key)
                        .map_or(format!("mean {}", short(pooled.mean)), short);
                    match pooled
                        .percentiles
                        .filter(|_| series.better != Some(Better::Lower))
                    {
                        Some(percentiles) => {
                            format!("{result}, 1st percentile {}", rounded(percentiles.p1))
                        }
                        None => format!("{result}, highest {}", short(pooled.max)),
                    }
                });
            let ends =
                [LEFT - 40, LEFT - 10].map(|x| (x * self.zoom, (row * LINE + 7) * self.zoom));
            area.draw(&PathElement::new(
                ends,
                colour(position).stroke_width(3 * self.zoom as u32),
            ))?;
            self.write(
                area,
                row * LINE,
                &format!("{name}: {}", scores.as_deref().unwrap_or("no finite score")),
                self.font(17, &INK),
            )?;
        }
        let moments = self.all[0]
            .moments(MOMENTS)
            .into_iter()
            .filter(|_| marks_moments);
        let list = Vec::from_iter(
            moments
                .map(|moment| format!("{} ({})", words::when(moment.place), short(moment.value))),
        );
        if !list.is_empty() {
            self.write(
                area,
                LINE,
                &format!("worst: {}", list.join(", ")),
                self.font(17, &MARK),
            )?;
        }
        Ok(())
    }

    fn draw_chart<B: DrawingBackend<ErrorType: 'static>>(
        &self,
        area: &DrawingArea<B, Shift>,
        lines: &[(usize, &Series)],
        marks_moments: bool,
    ) -> Drawn {
        let (zoom, (_, first)) = (self.zoom, lines[0]);
        let middle = |span: &Span| {
            (span.first.position(self.is_timed) + span.last.position(self.is_timed)) / 2.0
        };
        let spans = || lines.iter().flat_map(|(_, series)| &series.spans);
        let across = extent(
            spans()
                .flat_map(|span| [span.first, span.last])
                .map(|place| place.position(self.is_timed)),
        );
        let across = across.start..if across.is_empty() {
            across.start + 1.0
        } else {
            across.end
        };
        let Range {
            start: low,
            end: high,
        } = extent(spans().flat_map(|span| [span.min.value, span.max.value]));
        let room = 0.06 * (high - low).max(high.abs() / 100.0).max(0.01);
        let mut chart = ChartBuilder::on(area)
            .margin_left(MARGIN * zoom)
            .margin_right(RIGHT * zoom)
            .margin_bottom(14 * zoom)
            .x_label_area_size(50 * zoom)
            .y_label_area_size((LEFT - MARGIN) * zoom)
            .build_cartesian_2d(
                TimeAxis::new(across.clone(), self.is_timed),
                low - room..high + room,
            )?;
        let direction = match first.better {
            Some(Better::Higher) => " (higher is better)",
            Some(_) => " (lower is better)",
            None => "",
        };
        chart
            .configure_mesh()
            .max_light_lines(0)
            .y_labels(7)
            .set_all_tick_mark_size(5 * zoom)
            .axis_style(INK.stroke_width(zoom as u32))
            .bold_line_style(GRID.stroke_width(zoom as u32))
            .label_style(self.font(16, &INK))
            .x_desc(if self.is_timed { "time" } else { "frame" })
            .y_desc(format!("{}{direction}", printable(&first.key)))
            .y_label_formatter(&|&y| short(y))
            .draw()?;

        let mut ends = Vec::new();
        for &(position, series) in lines {
            let points = |value: &dyn Fn(&Span) -> f64| {
                Vec::from_iter(series.spans.iter().map(|span| (middle(span), value(span))))
            };
            // Where a point stands for several frames, a faint line shows the worst of them.
            if series
                .spans
                .iter()
                .any(|span| span.min.value < span.max.value)
            {
                let faint = colour(position).mix(0.4).stroke_width(zoom as u32);
                chart.draw_series([PathElement::new(
                    points(&|span| series.worst_of(span).value),
                    faint,
                )])?;
            }
            let means = points(&Span::mean);
            ends.extend(
                means
                    .last()
                    .map(|&(_, value)| (chart.backend_coord(&(across.end, value)), position)),
            );
            if let [only] = means[..] {
                chart.draw_series([Circle::new(only, 3 * zoom, colour(position).filled())])?;
            }
            chart.draw_series([PathElement::new(
                means,
                colour(position).stroke_width(2 * zoom as u32),
            )])?;
        }
        if marks_moments {
            let marks = first
                .moments(MOMENTS)
                .into_iter()
                .map(|moment| (moment.place.position(self.is_timed), moment.value));
            chart.draw_series(
                marks.map(|at| Circle::new(at, 5 * zoom, MARK.stroke_width(2 * zoom as u32))),
            )?;
        }
        // Each line has its number at its end, so that colour is not needed to tell them apart.
        ends.sort_by_key(|&((_, y), _)| y);
        let (mut free, base) = (i32::MIN, area.get_base_pixel());
        for ((x, y), position) in ends.into_iter().filter(|_| self.all.len() > 1) {
            let font = self
                .font(16, &colour(position))
                .pos(Pos::new(HPos::Left, VPos::Center));
            area.draw_text(
                &(position + 1).to_string(),
                &font,
                (x - base.0 + 8 * zoom, y.max(free) - base.1),
            )?;
            free = y.max(free) + 15 * zoom;
        }
        Ok(())
    }
}

fn colour(encode: usize) -> RGBColor {
    let [r, g, b] = palette::colour(encode);
    RGBColor(r, g, b)
}

fn extent(values: impl Iterator<Item = f64>) -> Range<f64> {
    let ranges = values.map(|value| value..value);
    ranges
        .reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
        .unwrap_or(0.0..1.0)
}
