//! XML, laid out as libvmaf's.

use std::fmt::{self, Display, Write as _};
use std::io::{self, Write};

use super::{Precision, Syntax, VERSION};
use crate::meter::Results;
use crate::{FrameRecord, PoolMethod, Receipt};

pub struct Xml(pub Precision);

impl Xml {
    /// Ends an element with these attributes.
    fn numbers(
        &self,
        out: &mut dyn Write,
        attributes: impl IntoIterator<Item = (impl AsRef<str>, f64)>,
    ) -> io::Result<()> {
        for (key, value) in attributes {
            write!(out, "{}=\"{}\" ", Name(key.as_ref()), self.0.display(value))?;
        }
        writeln!(out, "/>")
    }
}

impl Syntax for Xml {
    fn head(&self, out: &mut dyn Write, results: &Results) -> io::Result<()> {
        let (width, height) = results.size.unwrap_or_default();
        writeln!(out, r#"<VMAF version="{VERSION}">"#)?;
        writeln!(
            out,
            r#"  <params qualityWidth="{width}" qualityHeight="{height}" />"#
        )?;
        writeln!(
            out,
            r#"  <fyi fps="{:.2}" />"#,
            results.fps.unwrap_or_default()
        )?;
        writeln!(out, "  <frames>")
    }

    fn frame(&mut self, out: &mut dyn Write, record: &FrameRecord) -> io::Result<()> {
        let frame = &record.scores;
        write!(out, r#"    <frame frameNum="{}" "#, frame.index())?;
        self.numbers(out, frame.iter())
    }

    fn tail(&self, out: &mut dyn Write, results: &Results) -> io::Result<()> {
        writeln!(out, "  </frames>\n  <pooled_metrics>")?;
        for (key, pooled) in &results.metrics {
            write!(out, r#"    <metric name="{}" "#, Text(key))?;
            self.numbers(
                out,
                PoolMethod::ALL
                    .iter()
                    .map(|&m| (m.to_string(), pooled.get(m))),
            )?;
        }
        write!(out, "  </pooled_metrics>\n  <aggregate_metrics ")?;
        self.numbers(
            out,
            results.aggregates.iter().map(|(key, value)| (key, *value)),
        )?;
        results
            .receipt
            .iter()
            .try_for_each(|ran| receipt(out, ran))?;
        writeln!(out, "</VMAF>")
    }
}

fn receipt(out: &mut dyn Write, receipt: &Receipt) -> io::Result<()> {
    let (used, device, import) = (
        receipt.backend_used,
        Text(&receipt.device),
        &receipt.frame_import,
    );
    writeln!(
        out,
        r#"  <receipt backend_used="{used}" device="{device}" frame_import="{import}">"#
    )?;
    for entry in &receipt.feature_backends {
        let (extractor, backend) = (Text(&entry.extractor), entry.backend);
        write!(
            out,
            r#"    <feature_backend extractor="{extractor}" backend="{backend}" "#
        )?;
        if let Some(reason) = &entry.fallback {
            write!(out, r#"fallback="{}" "#, Text(reason))?;
        }
        writeln!(out, "/>")?;
    }
    writeln!(out, "  </receipt>")
}

/// An attribute's value.
struct Text<'a>(&'a str);

impl Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.chars().try_for_each(|c| match c {
            '&' | '<' | '>' | '"' | '\t' | '\n' | '\r' => write!(f, "&#{};", u32::from(c)),
            // XML has no way to hold these.
            ..' ' | '\u{fffe}' | '\u{ffff}' => f.write_char(char::REPLACEMENT_CHARACTER),
            _ => f.write_char(c),
        })
    }
}

/// A key as an attribute's name. What a name cannot hold becomes `_xHHHH_`, as in SQL/XML.
struct Name<'a>(&'a str);

impl Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let reserved = matches!(self.0, "frameNum" | "xmlns");
        self.0.char_indices().try_for_each(|(at, c)| {
            let allowed = match c {
                _ if at == 0 && reserved => false,
                '_' => !looks_escaped(&self.0.as_bytes()[at..]),
                '0'..='9' | '-' | '.' => at > 0,
                'A'..='z' | 'À'..='\u{2ff}' | '\u{370}'..='\u{1fff}' | '\u{3041}'..='\u{d7ff}' => {
                    c.is_alphabetic()
                }
                _ => false,
            };
            if allowed {
                f.write_char(c)
            } else {
                write!(f, "_x{:04X}_", u32::from(c))
            }
        })
    }
}

fn looks_escaped(text: &[u8]) -> bool {
    let digits = text.strip_prefix(b"_x").and_then(|rest| rest.get(..4));
    digits.is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit))
}
