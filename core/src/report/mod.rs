//! Reports in libvmaf's four formats, with the receipt.
//!
//! XML and JSON start with the frame rate, which is known last. So the frames are spooled to a
//! nameless file, and the report is put together at the end.

mod csv;
mod destination;
mod json;
mod precision;
mod sub;
mod xml;

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use destination::Destination;
pub use destination::OutputFile;
pub(crate) use destination::own_output;
pub use precision::Precision;

use crate::{Error, ErrorKind, FrameScores, Result, Summary};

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
    /// One row for each frame.
    Csv,
    /// MicroDVD subtitles, one for each frame.
    Sub,
}

impl FromStr for ReportFormat {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "xml" => Ok(Self::Xml),
            "json" => Ok(Self::Json),
            "csv" => Ok(Self::Csv),
            "sub" => Ok(Self::Sub),
            _ => Err(Error::new(
                ErrorKind::Request,
                format!("unknown report format '{name}'; the formats are xml, json, csv and sub"),
            )),
        }
    }
}

/// A file format: what comes before the frames, each frame, and what comes after them.
trait Syntax: Send + Sync {
    fn head(&self, _out: &mut dyn Write, _summary: &Summary) -> io::Result<()> {
        Ok(())
    }

    fn frame(&mut self, out: &mut dyn Write, frame: &FrameScores) -> io::Result<()>;

    fn tail(&self, _out: &mut dyn Write, _summary: &Summary) -> io::Result<()> {
        Ok(())
    }
}

/// A report being written. Its memory does not grow with the stream, and dropping it unfinished
/// leaves no trace.
pub struct Report {
    path: PathBuf,
    syntax: Box<dyn Syntax>,
    destination: Destination,
    /// The frames so far or, once one was lost, the reason.
    spool: io::Result<BufWriter<File>>,
}

impl Report {
    /// Fails at once if the path cannot be written. An earlier report there stays whole until
    /// [`finish`](Self::finish).
    pub fn create(path: &Path, format: ReportFormat, precision: Precision) -> Result<Self> {
        let (destination, spool) = Destination::open(path).map_err(|e| failure(path, &e))?;
        let syntax: Box<dyn Syntax> = match format {
            ReportFormat::Xml => Box::new(xml::Xml(precision)),
            ReportFormat::Json => Box::new(json::Json::new(precision)),
            ReportFormat::Csv => Box::new(csv::Csv(precision)),
            ReportFormat::Sub => Box::new(sub::Sub(precision)),
        };
        let spool = Ok(BufWriter::new(spool));
        Ok(Self {
            path: path.to_owned(),
            syntax,
            destination,
            spool,
        })
    }

    /// Adds a frame, unless subsampling left it out.
    pub fn add(&mut self, frame: &FrameScores) -> Result<()> {
        if let Ok(spool) = &mut self.spool
            && frame.is_scored()
            && let Err(error) = self.syntax.frame(spool, frame)
        {
            self.spool = Err(error);
        }
        self.spool
            .as_ref()
            .map(drop)
            .map_err(|error| failure(&self.path, error))
    }

    /// Writes the report to its path.
    pub fn finish(self, summary: &Summary) -> Result<()> {
        let written = self.spool.and_then(|spool| {
            let mut frames = spool.into_inner()?;
            self.destination.write(|out| {
                self.syntax.head(out, summary)?;
                frames.rewind()?;
                io::copy(&mut frames, out)?;
                self.syntax.tail(out, summary)
            })
        });
        written.map_err(|error| failure(&self.path, &error))
    }
}

pub(crate) fn failure(path: &Path, error: &io::Error) -> Error {
    let message = format!("cannot write the report '{}': {error}", path.display());
    Error::new(ErrorKind::Io, message)
}
