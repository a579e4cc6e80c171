//! JSON. Each line of libvmaf's is kept as it is, since some tools read them with `grep`. So new
//! members go between those lines or after them all, never where they would add a comma to one.

use std::io::{self, Write};

use super::details::Details;
use super::{FORMAT_VERSION, Precision, Syntax, VERSION};
use crate::comparison::Comparison;
use crate::meter::Results;
use crate::{FrameRecord, Pooled};

pub struct Json {
    precision: Precision,
    /// Whether it has the members of format version 2.
    stands_alone: bool,
    has_frames: bool,
}

impl Json {
    pub fn new(precision: Precision, format_version: u32) -> Self {
        Self {
            precision,
            stands_alone: format_version >= 2,
            has_frames: false,
        }
    }

    fn numbers(
        &self,
        out: &mut dyn Write,
        indent: usize,
        members: impl IntoIterator<Item = (impl AsRef<str>, f64)>,
    ) -> io::Result<()> {
        object(out, indent, members, |out, value| {
            number(out, self.precision, value)
        })
    }
}

impl Syntax for Json {
    fn head(&self, out: &mut dyn Write, results: &Results) -> io::Result<()> {
        writeln!(out, "{{\n  \"version\": \"{VERSION}\",")?;
        if self.stands_alone {
            writeln!(out, "  \"format_version\": {FORMAT_VERSION},")?;
        }
        write!(out, "  \"fps\": ")?;
        number(out, Precision::Decimals(2), results.fps.unwrap_or(f64::NAN))?;
        write!(out, ",\n  \"frames\": [")
    }

    fn frame(&mut self, out: &mut dyn Write, frame: &FrameRecord) -> io::Result<()> {
        let comma = if self.has_frames { "," } else { "" };
        self.has_frames = true;
        write!(
            out,
            "{comma}\n    {{\n      \"frameNum\": {},\n",
            frame.scores.index()
        )?;
        if self.stands_alone {
            member(out, "time", frame.time())?;
            member(out, "reference_frame", frame.reference_frame)?;
            member(out, "distorted_frame", frame.distorted_frame)?;
            // JSON has only null for these, and ranges could not be merged without knowing which.
            let mut infinite = frame
                .scores
                .iter()
                .filter(|(_, value)| value.is_infinite())
                .peekable();
            let infinite = infinite.peek().is_some().then(|| {
                indexmap::IndexMap::<_, _>::from_iter(
                    infinite.map(|(key, value)| (key, value.to_string())),
                )
            });
            member(out, "infinite", infinite)?;
        }
        write!(out, "      \"metrics\": ")?;
        self.numbers(out, 6, frame.scores.iter())?;
        write!(out, "\n    }}")
    }

    fn tail(&self, out: &mut dyn Write, results: &Results) -> io::Result<()> {
        write!(out, "\n  ],\n  \"pooled_metrics\": ")?;
        let metrics = results.metrics.iter().map(|(key, pooled)| (key, pooled));
        object(out, 2, metrics, |out, pooled| {
            let percentiles = pooled.percentiles.filter(|_| self.stands_alone);
            self.numbers(
                out,
                4,
                Pooled {
                    percentiles,
                    ..*pooled
                }
                .named(),
            )
        })?;
        write!(out, ",\n  \"aggregate_metrics\": ")?;
        self.numbers(
            out,
            2,
            results.aggregates.iter().map(|(key, value)| (key, *value)),
        )?;
        if let Some(receipt) = &results.receipt {
            top_level_members(out, receipt)?;
        }
        if self.stands_alone {
            top_level_members(out, &Details::of(results))?;
        }
        writeln!(out, "\n}}")
    }
}

/// A report of several distorted inputs is a list of the reports that each would have alone, and their comparison.
pub fn write_renditions(
    out: &mut dyn Write,
    comparison: &Comparison,
    write_one: impl Fn(&mut dyn Write, usize) -> io::Result<()>,
) -> io::Result<()> {
    writeln!(
        out,
        "{{\"format_version\": {FORMAT_VERSION}, \"renditions\": ["
    )?;
    for position in 0..comparison.encodes.len() {
        write!(out, "{}", if position > 0 { "," } else { "" })?;
        write_one(out, position)?;
    }
    write!(out, "], \"comparison\": ")?;
    serde_json::to_writer_pretty(&mut *out, comparison)?;
    writeln!(out, "}}")
}

/// A line in a frame's object, if there is a value.
fn member(out: &mut dyn Write, name: &str, value: Option<impl serde::Serialize>) -> io::Result<()> {
    let Some(value) = value else {
        return Ok(());
    };
    write!(out, "      \"{name}\": ")?;
    serde_json::to_writer(&mut *out, &value)?;
    writeln!(out, ",")
}

/// Adds the members of an object to those of the report itself.
fn top_level_members(out: &mut dyn Write, object: &impl serde::Serialize) -> io::Result<()> {
    let text = serde_json::to_string_pretty(object)?;
    write!(out, ",{}", text[1..text.len() - 1].trim_end())
}

fn object<T>(
    out: &mut dyn Write,
    indent: usize,
    members: impl IntoIterator<Item = (impl AsRef<str>, T)>,
    write_value: impl Fn(&mut dyn Write, T) -> io::Result<()>,
) -> io::Result<()> {
    write!(out, "{{")?;
    for (index, (key, value)) in members.into_iter().enumerate() {
        let comma = if index > 0 { "," } else { "" };
        write!(out, "{comma}\n{:indent$}  ", "")?;
        serde_json::to_writer(&mut *out, key.as_ref())?;
        write!(out, ": ")?;
        write_value(out, value)?;
    }
    write!(out, "\n{:indent$}}}", "")
}

fn number(out: &mut dyn Write, precision: Precision, value: f64) -> io::Result<()> {
    if value.is_finite() {
        write!(out, "{}", precision.display(value))
    } else {
        write!(out, "null")
    }
}
