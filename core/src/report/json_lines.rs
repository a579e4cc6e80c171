//! JSON Lines: one for each frame, window and event, written as it happens.

use std::collections::BTreeSet;
use std::fs::{File, TryLockError};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{self, Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use serde::{Deserialize, Serialize, Serializer};

use super::destination::{own_output, spare_videos};
use super::details::Details;
use super::{FORMAT_VERSION, failure};
use crate::meter::time::seconds;
use crate::meter::{Counts, Event, Results, Statistics, TimedEvent, Window};
use crate::{FrameRecord, FrameScores, Receipt, Result};

/// ffmpeg makes its filters anew when a stream changes size, and that must not empty the log.
static BEGUN: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

#[derive(Serialize)]
struct Stamped<'a> {
    #[serde(flatten)]
    line: &'a Line<'a>,
    #[serde(flatten)]
    subject: &'a Subject,
    unix_time: f64,
}

/// Which distorted input a line is about, in a log of several.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Subject {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub channel: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rendition: Option<Label>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Label {
    Position(usize),
    Name(String),
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub(crate) enum Line<'a> {
    Frame {
        #[serde(rename = "frameNum")]
        index: u64,
        reference_time: Option<f64>,
        distorted_time: Option<f64>,
        reference_frame: Option<u64>,
        distorted_frame: Option<u64>,
        score: Option<f64>,
        #[serde(serialize_with = "each_value")]
        metrics: &'a FrameScores,
        #[serde(flatten)]
        receipt: &'a Receipt,
    },
    Window {
        time: Option<f64>,
        duration: f64,
        #[serde(flatten)]
        statistics: Option<Statistics>,
        #[serde(flatten)]
        counts: Counts,
    },
    Event {
        #[serde(flatten)]
        event: &'a Event,
        reference_time: Option<f64>,
        distorted_time: Option<f64>,
    },
    Pooled {
        #[serde(flatten)]
        counts: Counts,
        #[serde(flatten)]
        scores: Option<PooledScores<'a>>,
        format_version: u32,
        #[serde(flatten)]
        details: Box<Details>,
    },
}

#[derive(Serialize)]
pub(crate) struct PooledScores<'a> {
    pooled_metrics: serde_json::Map<String, serde_json::Value>,
    aggregate_metrics: serde_json::Map<String, serde_json::Value>,
    #[serde(flatten)]
    receipt: &'a Receipt,
}

impl<'a> Line<'a> {
    pub fn frame(frame: &'a FrameRecord, receipt: &'a Receipt) -> Self {
        Self::Frame {
            index: frame.scores.index(),
            reference_time: frame.reference_time,
            distorted_time: frame.distorted_time,
            reference_frame: frame.reference_frame,
            distorted_frame: frame.distorted_frame,
            score: frame.scores.score(),
            metrics: &frame.scores,
            receipt,
        }
    }

    pub fn pooled(results: &'a Results) -> Self {
        let scores = results.receipt.as_ref().map(|receipt| {
            let metrics = results.metrics.iter();
            let metrics =
                metrics.map(|(key, pooled)| (key.clone(), pooled.named().into_iter().collect()));
            let aggregates = results.aggregates.iter();
            PooledScores {
                pooled_metrics: metrics.collect(),
                aggregate_metrics: aggregates
                    .map(|(key, value)| (key.clone(), (*value).into()))
                    .collect(),
                receipt,
            }
        });
        Self::Pooled {
            counts: results.counts,
            scores,
            format_version: FORMAT_VERSION,
            details: Details::of(results).into(),
        }
    }
}

impl<'a> From<&'a TimedEvent> for Line<'a> {
    fn from(timed: &'a TimedEvent) -> Self {
        Self::Event {
            event: &timed.event,
            reference_time: timed.reference_time,
            distorted_time: timed.distorted_time,
        }
    }
}

impl From<&Window> for Line<'_> {
    fn from(window: &Window) -> Self {
        Self::Window {
            time: window.start.map(seconds),
            duration: seconds(window.duration),
            statistics: window.statistics,
            counts: window.counts,
        }
    }
}

impl Serialize for TimedEvent {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        Line::from(self).serialize(out)
    }
}

impl Serialize for Window {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        Line::from(self).serialize(out)
    }
}

fn each_value<S: Serializer>(scores: &FrameScores, out: S) -> Result<S::Ok, S::Error> {
    out.collect_map(scores.iter())
}

/// A log that a kill leaves whole: each line is one write, with no buffer of ours.
pub(crate) struct JsonLines {
    path: PathBuf,
    file: File,
    line: Vec<u8>,
    /// The file's whole path, while our first line has yet to empty it.
    to_empty: Option<PathBuf>,
    /// Whether another run was writing to the file when we opened it.
    pub is_shared: bool,
}

impl JsonLines {
    /// Fails at once if the path cannot be written. Without `append`, the file is emptied when this
    /// process first writes to it, so a run that cannot start leaves it as it was.
    pub fn open(path: &Path, append: bool) -> Result<Self> {
        let (file, to_empty) = open(path, append).map_err(|error| failure(path, &error))?;
        let is_shared = register(&file, path);
        Ok(Self {
            path: path.to_owned(),
            file,
            line: Vec::new(),
            to_empty: to_empty.filter(|_| !is_shared),
            is_shared,
        })
    }

    /// The lock that it may have found is that of the file which it replaces.
    pub fn in_place_of(self, earlier: &Self) -> Self {
        Self {
            is_shared: earlier.is_shared,
            ..self
        }
    }

    pub fn write(&mut self, subject: &Subject, line: &Line) -> Result<()> {
        // A run without frames must not replace an earlier log.
        if matches!(line, Line::Pooled { counts, .. } if *counts == Counts::default())
            && self.to_empty.is_some()
            && self.file.metadata().is_ok_and(|file| file.len() > 0)
        {
            return Ok(());
        }
        let since_1970 = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let unix_time = since_1970.as_millis() as f64 / 1000.0;
        self.line.clear();
        let written = serde_json::to_writer(
            &mut self.line,
            &Stamped {
                line,
                subject,
                unix_time,
            },
        );
        self.line.push(b'\n');
        let written = written
            .map_err(io::Error::from)
            .and_then(|()| self.begin())
            .and_then(|()| write_whole(&self.file, &self.line));
        written.map_err(|error| failure(&self.path, &error))
    }

    fn begin(&mut self) -> io::Result<()> {
        if let Some(whole_path) = self.to_empty.take()
            && begun().insert(whole_path)
        {
            self.file.set_len(0)?;
        }
        Ok(())
    }
}

/// If only a part fits, as on a full disk, that part is taken back.
fn write_whole(mut file: &File, line: &[u8]) -> io::Result<()> {
    let written = match file.write(line) {
        Err(error) if error.kind() == io::ErrorKind::Interrupted => 0,
        written => written?,
    };
    if written == line.len() {
        return Ok(());
    }
    let end = file.stream_position();
    file.write_all(&line[written..]).inspect_err(|_| {
        // A pipe cannot be cut.
        let _ = end.and_then(|end| file.set_len(end.saturating_sub(written as u64)));
    })
}

/// Each run holds a shared lock on its log. Returns whether another has one. Runs that were given
/// the same standard output are meant to share it.
fn register(file: &File, path: &Path) -> bool {
    if !path
        .metadata()
        .is_ok_and(|file| file.is_file() && own_output(&file).is_none())
    {
        return false;
    }
    let is_shared = matches!(file.try_lock(), Err(TryLockError::WouldBlock));
    // Some file systems have no locks.
    let _ = file.try_lock_shared();
    is_shared
}

fn begun() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    BEGUN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The file and, if it is to be emptied, its whole path.
fn open(path: &Path, append: bool) -> io::Result<(File, Option<PathBuf>)> {
    if let Some(output) = path.metadata().ok().as_ref().and_then(own_output) {
        return Ok((output, None));
    }
    spare_videos(path)?;
    let mut file = File::options().create(true).append(true).open(path)?;
    if !file.metadata()?.is_file() {
        return Ok((file, None));
    }
    let whole_path = path::absolute(path)?;
    if !append && !begun().contains(&whole_path) {
        return Ok((file, Some(whole_path)));
    }
    begun().insert(whole_path);
    // A crash can have cut the last line, which must not spoil our first.
    if file.metadata()?.len() > 0 {
        let (mut earlier, mut last) = (File::open(path)?, [0]);
        earlier.seek(SeekFrom::End(-1))?;
        io::Read::read_exact(&mut earlier, &mut last)?;
        if last != *b"\n" {
            file.write_all(b"\n")?;
        }
    }
    Ok((file, None))
}
