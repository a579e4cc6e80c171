//! A report or a log that has been read back.

use std::path::Path;

use super::read;
use crate::error::error;
use crate::meter::{Results, TimedEvent, Window, percentiles};
use crate::{FrameScores, Pooled, Precision, Report, ReportFormat, Result};

/// One scored pair in a report or a log. What its format does not hold is `None`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FrameRecord {
    /// Its index and its values.
    pub scores: FrameScores,
    /// The reference frame's time in seconds.
    pub reference_time: Option<f64>,
    /// The distorted frame's time in seconds.
    pub distorted_time: Option<f64>,
    /// The reference frame's number in its input.
    pub reference_frame: Option<u64>,
    /// The distorted frame's number in its input.
    pub distorted_frame: Option<u64>,
    /// When it was logged, in seconds since 1970.
    pub unix_time: Option<f64>,
}

impl FrameRecord {
    pub(super) fn new(scores: FrameScores) -> Self {
        Self {
            scores,
            reference_time: None,
            distorted_time: None,
            reference_frame: None,
            distorted_frame: None,
            unix_time: None,
        }
    }

    /// The reference's time or, without one, the distorted frame's.
    pub fn time(&self) -> Option<f64> {
        self.reference_time.or(self.distorted_time)
    }
}

/// What a line of a log says, and when it was written.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Logged<T> {
    /// In seconds since 1970.
    pub unix_time: f64,
    /// The window or the event.
    pub line: T,
}

/// One measurement from a report or a log, with all its frames in memory.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct StoredReport {
    /// The version of the format that it was stored in. XML, CSV and subtitles have only version 1.
    pub format_version: u32,
    /// The program that wrote it, if the format says.
    pub program: Option<String>,
    /// When a log's run ended, in seconds since 1970.
    pub unix_time: Option<f64>,
    /// Pooled values and percentiles that the file lacks are computed from its frames.
    pub results: Results,
    /// The scored pairs, in their order.
    pub frames: Vec<FrameRecord>,
    /// A log's windows.
    pub windows: Vec<Logged<Window>>,
    /// A log's events.
    pub events: Vec<Logged<TimedEvent>>,
}

impl StoredReport {
    pub(super) fn empty() -> Self {
        Self {
            format_version: 1,
            program: None,
            unix_time: None,
            results: Results::default(),
            frames: Vec::new(),
            windows: Vec::new(),
            events: Vec::new(),
        }
    }

    /// Reads a report or a log of any format and any version, also one of libvmaf's. The contents tell
    /// the format. It gives one measurement for each distorted input, and for each run in a log.
    pub fn read(path: &Path) -> Result<Vec<Self>> {
        let name = path.display();
        let bytes = std::fs::read(path)
            .map_err(|cause| error!(Io, "cannot read the report '{name}': {cause}"))?;
        crate::memory::require_for_parsing(&bytes, &format!("to read the report '{name}'"))?;
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        let mut reports = read::parse(&text)
            .map_err(|cause| error!(Report, "cannot read the report '{name}': {cause}"))?;
        reports.iter_mut().for_each(Self::complete_from_frames);
        Ok(reports)
    }

    /// Writes it in any format but JSON Lines. JSON keeps its format version. The file names this
    /// program as its writer.
    pub fn write(&self, path: &Path, format: ReportFormat, precision: Precision) -> Result<()> {
        let mut report = Report::open(path, format, precision, self.format_version, 1)?;
        self.frames
            .iter()
            .try_for_each(|frame| report.add_record(0, frame))?;
        report.finish_with(std::slice::from_ref(&self.results), &[])
    }

    /// Adds a frame. `model` is the key of the first model's score, if that is known.
    pub(super) fn add_frame(
        &mut self,
        index: u64,
        values: impl IntoIterator<Item = (String, f64)>,
        model: Option<&str>,
    ) -> &mut FrameRecord {
        let earlier = self.frames.last().map(|frame| &frame.scores);
        let scores = FrameScores::new(index, values).with_model(model, earlier);
        let position = self.frames.len();
        self.frames.push(FrameRecord::new(scores));
        &mut self.frames[position]
    }

    fn values<'a>(&'a self, key: &'a str) -> impl Iterator<Item = f64> {
        self.frames
            .iter()
            .filter_map(move |frame| frame.scores.get(key))
    }

    /// Pools the frames in their order, as the scorer does, which gives the same bits.
    pub(super) fn pool_frames(&mut self) {
        let keys = self
            .frames
            .iter()
            .take(1)
            .flat_map(|frame| frame.scores.iter());
        let pool = |(key, _): (&str, f64)| Some((key.to_owned(), Pooled::of(self.values(key))?));
        self.results.metrics = keys.filter_map(pool).collect();
        self.add_percentiles();
    }

    fn add_percentiles(&mut self) {
        let mut metrics = std::mem::take(&mut self.results.metrics);
        for (key, pooled) in metrics
            .iter_mut()
            .filter(|(_, pooled)| pooled.percentiles.is_none())
        {
            pooled.percentiles = percentiles::of(self.values(key).collect());
        }
        self.results.metrics = metrics;
    }

    fn complete_from_frames(&mut self) {
        match self.results.metrics.is_empty() {
            true => self.pool_frames(),
            false => self.add_percentiles(),
        }
        // JSON has null for a pooled value that is infinite. Version 2 says which frames made it so.
        let mut metrics = std::mem::take(&mut self.results.metrics);
        for (key, pooled) in metrics
            .iter_mut()
            .filter(|(_, pooled)| pooled.mean.is_nan())
        {
            let values = Vec::from_iter(self.values(key));
            if let Some(again) = Pooled::of(values.clone()).filter(|again| again.mean.is_infinite())
            {
                *pooled = Pooled {
                    percentiles: percentiles::of(values),
                    ..again
                };
            }
        }
        self.results.metrics = metrics;
        for (key, value) in self
            .results
            .aggregates
            .iter_mut()
            .filter(|(_, value)| value.is_nan())
        {
            let sums = self
                .results
                .aggregate_sums
                .iter()
                .find(|(own, _)| own == key);
            *value = sums.map_or(f64::NAN, |(_, sums)| sums.value());
        }
        if self.format_version == 1 {
            let last = self.frames.last().map(|frame| frame.scores.index());
            self.results.pairs = last.map_or(0, |index| index.saturating_add(1));
            self.results.counts.frames_scored = self.frames.len() as u64;
        }
    }
}
