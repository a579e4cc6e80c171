//! Reports in libvmaf's four formats, the log in JSON Lines, and the reading of them all.
//!
//! XML and JSON start with the frame rate, which is known last. So the frames are spooled to a
//! nameless file, and the report is put together at the end.

mod csv;
mod destination;
mod details;
mod json;
mod json_lines;
mod merge;
mod precision;
mod read;
mod stored;
mod sub;
mod xml;

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};
use std::str::FromStr;

pub(crate) use csv::as_text;
use destination::Destination;
pub use destination::OutputFile;
pub(crate) use json_lines::{JsonLines, Label, Line, Subject};
pub use precision::Precision;
pub use stored::{FrameRecord, Logged, StoredReport};

use crate::comparison::{Comparison, Group};
use crate::error::bail;
use crate::meter::Results;
use crate::{Error, ErrorKind, FrameScores, Result, Summary};

/// The version of the JSON formats. One that does not state it is version 1.
const FORMAT_VERSION: u32 = 2;
const VERSION: &str = concat!("vmaf-twin ", env!("CARGO_PKG_VERSION"));

/// The file format of a [`Report`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ReportFormat {
    /// Frames, pooled scores and the receipt.
    #[default]
    Xml,
    /// Frames, pooled scores and the receipt.
    Json,
    /// One row for each frame or, with several distorted inputs, for each of them.
    Csv,
    /// MicroDVD subtitles, one for each frame.
    Sub,
    /// A log, with a line for each frame, window and event. Only a [`Meter`](crate::Meter) writes it.
    JsonLines,
}

impl FromStr for ReportFormat {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match &*name.trim().to_ascii_lowercase() {
            "xml" => Ok(Self::Xml),
            "json" => Ok(Self::Json),
            "csv" => Ok(Self::Csv),
            "sub" => Ok(Self::Sub),
            "jsonl" => Ok(Self::JsonLines),
            _ => Err(Error::new(
                ErrorKind::Request,
                format!(
                    "unknown report format '{name}'; the formats are xml, json, csv and sub, or jsonl for a live log"
                ),
            )),
        }
    }
}

/// A file format: what comes before the frames, each frame, and what comes after them.
trait Syntax: Send + Sync {
    fn head(&self, _out: &mut dyn Write, _results: &Results) -> io::Result<()> {
        Ok(())
    }

    fn frame(&mut self, _out: &mut dyn Write, _frame: &FrameRecord) -> io::Result<()> {
        Ok(())
    }

    fn tail(&self, _out: &mut dyn Write, _results: &Results) -> io::Result<()> {
        Ok(())
    }
}

/// For the table of several distorted inputs, which has no frames.
struct NoFrames;

impl Syntax for NoFrames {}

/// What a report holds for one distorted input.
struct Section {
    syntax: Box<dyn Syntax>,
    /// The frames so far or, once one was lost, the reason.
    spool: io::Result<BufWriter<File>>,
}

/// A report being written. Its memory does not grow with the stream, and dropping it unfinished
/// leaves no trace.
///
/// It holds what a [`Scorer`](crate::Scorer) knows. For a JSON report that stands alone, give an
/// [`Output`](crate::meter::Output) to a [`Meter`](crate::Meter).
pub struct Report {
    path: PathBuf,
    format: ReportFormat,
    precision: Precision,
    destination: Destination,
    sections: Vec<Section>,
}

impl Report {
    /// Fails at once if the path cannot be written. An earlier report there stays whole until
    /// [`finish`](Self::finish).
    pub fn create(path: &Path, format: ReportFormat, precision: Precision) -> Result<Self> {
        Self::open(path, format, precision, 1, 1)
    }

    pub(crate) fn of_meter(
        path: &Path,
        format: ReportFormat,
        precision: Precision,
        renditions: usize,
    ) -> Result<Self> {
        Self::open(path, format, precision, FORMAT_VERSION, renditions)
    }

    fn open(
        path: &Path,
        format: ReportFormat,
        precision: Precision,
        version: u32,
        renditions: usize,
    ) -> Result<Self> {
        let name = path.display();
        let syntax = || -> Result<Box<dyn Syntax>> {
            Ok(match format {
                ReportFormat::Json => Box::new(json::Json::new(precision, version)),
                ReportFormat::JsonLines => bail!(
                    Request,
                    "cannot write '{name}': only a meter writes JSON Lines"
                ),
                ReportFormat::Csv if renditions > 1 => Box::new(NoFrames),
                _ if renditions > 1 => {
                    bail!(
                        Request,
                        "the report '{name}' must be JSON or CSV, to hold {renditions} distorted inputs"
                    )
                }
                ReportFormat::Xml => Box::new(xml::Xml(precision)),
                ReportFormat::Csv => Box::new(csv::Csv(precision)),
                ReportFormat::Sub => Box::new(sub::Sub(precision)),
            })
        };
        let destination = destination::spare_videos(path).and_then(|()| Destination::open(path));
        let destination = destination.map_err(|error| failure(path, &error))?;
        let section = |_| {
            let spool = tempfile::tempfile_in(destination.spool_folder())
                .map_err(|error| failure(path, &error))?;
            Ok(Section {
                syntax: syntax()?,
                spool: Ok(BufWriter::new(spool)),
            })
        };
        Ok(Self {
            path: path.to_owned(),
            format,
            precision,
            sections: (0..renditions).map(section).collect::<Result<_>>()?,
            destination,
        })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn spool_folder(&self) -> PathBuf {
        self.destination.spool_folder()
    }

    /// Adds a frame, unless subsampling left it out.
    pub fn add(&mut self, frame: &FrameScores) -> Result<()> {
        self.add_record(0, &FrameRecord::new(frame.clone()))
    }

    pub(crate) fn add_record(&mut self, rendition: usize, frame: &FrameRecord) -> Result<()> {
        let section = &mut self.sections[rendition];
        if let Ok(spool) = &mut section.spool
            && frame.scores.is_scored()
            && let Err(error) = section.syntax.frame(spool, frame)
        {
            section.spool = Err(error);
        }
        section
            .spool
            .as_ref()
            .map(drop)
            .map_err(|error| failure(&self.path, error))
    }

    /// Writes the report to its path.
    pub fn finish(self, summary: &Summary) -> Result<()> {
        self.finish_with(&[Results::of_summary(summary.clone())], &[])
    }

    /// Takes the results of each section.
    pub(crate) fn finish_with(self, results: &[Results], groups: &[Group]) -> Result<()> {
        let flush = |section: Section| Ok((section.syntax, section.spool?.into_inner()?));
        let sections: io::Result<Vec<_>> = self.sections.into_iter().map(flush).collect();
        let written = sections.and_then(|sections| {
            let write_section = |out: &mut dyn Write, position: usize| {
                let (syntax, frames) = &sections[position];
                let mut frames: &File = frames;
                syntax.head(out, &results[position])?;
                frames.rewind()?;
                io::copy(&mut frames, out)?;
                syntax.tail(out, &results[position])
            };
            let comparison = || Comparison::of(results, groups);
            self.destination
                .write(|out| match (sections.len(), self.format) {
                    (1, _) => write_section(out, 0),
                    (_, ReportFormat::Csv) => out.write_all(
                        &comparison()
                            .to_csv(self.precision)
                            .map_err(io::Error::other)?,
                    ),
                    _ => json::write_renditions(out, &comparison(), write_section),
                })
        });
        written.map_err(|error| failure(&self.path, &error))
    }
}

fn failure(path: &Path, error: &io::Error) -> Error {
    let message = format!("cannot write the report '{}': {error}", path.display());
    Error::new(ErrorKind::Io, message)
}
