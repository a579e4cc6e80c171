//! CSV. As in libvmaf, every line ends with a comma.

use std::io::{self, Write};

use super::{Precision, Syntax};
use crate::{FrameScores, Summary};

pub struct Csv(pub Precision);

impl Syntax for Csv {
    fn head(&self, out: &mut dyn Write, summary: &Summary) -> io::Result<()> {
        write!(out, "Frame,")?;
        for (key, _) in &summary.metrics {
            write!(out, "{},", cell(key))?;
        }
        writeln!(out)
    }

    fn frame(&mut self, out: &mut dyn Write, frame: &FrameScores) -> io::Result<()> {
        write!(out, "{},", frame.index())?;
        for (_, value) in frame.iter() {
            write!(out, "{},", self.0.display(value))?;
        }
        writeln!(out)
    }
}

/// Quotes text where needed, and keeps a spreadsheet from running it as a formula.
fn cell(text: &str) -> String {
    let guard = if text.starts_with(['=', '+', '-', '@', '\t', '\r']) {
        "'"
    } else {
        ""
    };
    let quote = if text.contains([',', '"', '\n', '\r']) {
        "\""
    } else {
        ""
    };
    format!("{quote}{guard}{}{quote}", text.replace('"', "\"\""))
}
