//! JSON, laid out line for line as libvmaf's, which some tools read with `grep`.

use std::io::{self, Write};

use super::{Precision, Syntax, VERSION};
use crate::{FrameScores, PoolMethod, Summary};

pub struct Json {
    precision: Precision,
    has_frames: bool,
}

impl Json {
    pub fn new(precision: Precision) -> Self {
        Self {
            precision,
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
    fn head(&self, out: &mut dyn Write, summary: &Summary) -> io::Result<()> {
        write!(out, "{{\n  \"version\": \"{VERSION}\",\n  \"fps\": ")?;
        number(out, Precision::Decimals(2), summary.fps)?;
        write!(out, ",\n  \"frames\": [")
    }

    fn frame(&mut self, out: &mut dyn Write, frame: &FrameScores) -> io::Result<()> {
        let comma = if self.has_frames { "," } else { "" };
        self.has_frames = true;
        write!(
            out,
            "{comma}\n    {{\n      \"frameNum\": {},\n",
            frame.index()
        )?;
        write!(out, "      \"metrics\": ")?;
        self.numbers(out, 6, frame.iter())?;
        write!(out, "\n    }}")
    }

    fn tail(&self, out: &mut dyn Write, summary: &Summary) -> io::Result<()> {
        write!(out, "\n  ],\n  \"pooled_metrics\": ")?;
        let metrics = summary.metrics.iter().map(|(key, pooled)| (key, pooled));
        object(out, 2, metrics, |out, pooled| {
            self.numbers(
                out,
                4,
                PoolMethod::ALL
                    .iter()
                    .map(|&m| (m.to_string(), pooled.get(m))),
            )
        })?;
        write!(out, ",\n  \"aggregate_metrics\": ")?;
        self.numbers(
            out,
            2,
            summary.aggregates.iter().map(|(key, value)| (key, *value)),
        )?;
        // The receipt's members join the top level, and its closing brace ends the report.
        let receipt = serde_json::to_string_pretty(&summary.receipt)?;
        writeln!(out, ",{}", receipt.trim_start_matches('{'))
    }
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
