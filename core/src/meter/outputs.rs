//! The reports and logs of a meter.

use std::env;
use std::path::{Path, PathBuf};

use super::{Log, Output, Results, Settings};
use crate::comparison::Group;
use crate::report::Line;
use crate::{FrameRecord, Precision, Receipt, Report, ReportFormat, Result, Warning};

pub(super) struct Outputs {
    logs: Vec<Log>,
    wanted_reports: Vec<Output>,
    /// They are opened before any work, so that a bad path fails at once.
    reports: Vec<Report>,
    /// How many measurements have written their reports.
    written: u32,
    renditions: usize,
    groups: Vec<Group>,
}

impl Outputs {
    pub fn open(settings: &Settings, renditions: usize) -> Result<Self> {
        let is_log = |output: &Output| output.format == ReportFormat::JsonLines;
        let (logs, mut wanted_reports): (Vec<_>, Vec<_>) =
            settings.outputs.iter().cloned().partition(is_log);
        if settings.range.is_some() {
            // Ranges merge exactly only if no digit is lost.
            wanted_reports
                .iter_mut()
                .for_each(|report| report.precision = Precision::Max);
        }
        let logs = logs
            .iter()
            .map(|log| Log::open(&log.path, log.append))
            .chain(settings.logs.iter().cloned().map(Ok));
        let mut outputs = Self {
            logs: logs.collect::<Result<_>>()?,
            wanted_reports,
            reports: Vec::new(),
            written: 0,
            renditions,
            groups: settings.groups.clone(),
        };
        outputs.open_reports()?;
        Ok(outputs)
    }

    pub fn warnings(&self) -> Vec<Warning> {
        self.logs.iter().filter_map(Log::warning).collect()
    }

    /// Opens the reports of the next measurement, unless they are open.
    pub fn open_reports(&mut self) -> Result<()> {
        if self.reports.is_empty() {
            let open = |output: &Output| {
                let path = numbered(&output.path, self.written + 1);
                Report::of_meter(&path, output.format, output.precision, self.renditions)
            };
            self.reports = self
                .wanted_reports
                .iter()
                .map(open)
                .collect::<Result<_>>()?;
        }
        Ok(())
    }

    /// Drops the reports so far. The next measurement's get the first names again.
    pub fn restart(&mut self) {
        self.reports.clear();
        self.written = 0;
    }

    /// The file that the current measurement goes to, if there is any.
    pub fn first_path(&self) -> Option<&Path> {
        let report = self.reports.first().map(Report::path);
        report.or(self.logs.first().map(Log::path))
    }

    /// Where to keep the values for the percentiles, if they are wanted.
    pub fn spool_folder(&self, settings: &Settings) -> Option<PathBuf> {
        let mut reports = self.wanted_reports.iter().zip(&self.reports);
        let json =
            reports.find(|(output, _)| output.format == ReportFormat::Json || self.renditions > 1);
        json.map(|(_, report)| report.spool_folder())
            .or((settings.percentiles || !settings.gates.is_empty()).then(env::temp_dir))
    }

    pub fn log(&mut self, rendition: usize, line: &Line) -> Result<()> {
        let rendition = (self.renditions > 1).then_some(rendition);
        self.logs
            .iter()
            .try_for_each(|log| log.write(rendition, line))
    }

    pub fn add_frame(
        &mut self,
        rendition: usize,
        frame: &FrameRecord,
        receipt: &Receipt,
    ) -> Result<()> {
        self.log(rendition, &Line::frame(frame, receipt))?;
        self.reports
            .iter_mut()
            .try_for_each(|report| report.add_record(rendition, frame))
    }

    /// Ends a measurement with each rendition's results. Every file is written even if another
    /// fails. With no pair at all, an earlier report stays as it is.
    pub fn conclude(&mut self, results: &[Results]) -> Result<()> {
        let mut outcome = Ok(());
        if results.iter().any(|results| results.pairs > 0) {
            self.written += 1;
            for report in self.reports.drain(..) {
                outcome = outcome.and(report.finish_with(results, &self.groups));
            }
        }
        for (rendition, results) in results.iter().enumerate() {
            outcome = outcome.and(self.log(rendition, &Line::pooled(results)));
        }
        outcome
    }
}

/// `a.json`, then `a.2.json` and so on.
fn numbered(path: &Path, number: u32) -> PathBuf {
    match path.extension() {
        _ if number == 1 => path.to_owned(),
        Some(extension) => path.with_extension(format!("{number}.{}", extension.display())),
        None => path.with_extension(number.to_string()),
    }
}
