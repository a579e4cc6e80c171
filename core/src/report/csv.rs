//! CSV. As in libvmaf, every line ends with a comma.

use std::io::{self, Write};

use super::{Precision, Syntax};
use crate::FrameRecord;
use crate::meter::Results;

/// What makes a spreadsheet take a cell for a formula.
pub const FORMULA_STARTS: [char; 6] = ['=', '+', '-', '@', '\t', '\r'];

pub struct Csv(pub Precision);

impl Syntax for Csv {
    fn head(&self, out: &mut dyn Write, results: &Results) -> io::Result<()> {
        write!(out, "Frame,")?;
        for (key, _) in &results.metrics {
            write!(out, "{},", cell(key))?;
        }
        writeln!(out)
    }

    fn frame(&mut self, out: &mut dyn Write, record: &FrameRecord) -> io::Result<()> {
        let frame = &record.scores;
        write!(out, "{},", frame.index())?;
        for (_, value) in frame.iter() {
            write!(out, "{},", self.0.display(value))?;
        }
        writeln!(out)
    }
}

/// Keeps a spreadsheet from running text as a formula.
pub(crate) fn as_text(text: &str) -> String {
    let guard = if text.starts_with(FORMULA_STARTS) {
        "'"
    } else {
        ""
    };
    format!("{guard}{text}")
}

/// Quotes text where needed.
fn cell(text: &str) -> String {
    let quote = if text.contains([',', '"', '\n', '\r']) {
        "\""
    } else {
        ""
    };
    format!("{quote}{}{quote}", as_text(text).replace('"', "\"\""))
}
