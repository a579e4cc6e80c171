//! Where a run's scores go: the report or the journal, the plot, the progress bar and the printed summary.

use std::fmt::Display;
use std::fs;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{self, Path};

use indicatif::ProgressBar;
use vmaf_twin::live::{Counts, Event, Journal, Moment, Options, Side, Tracker};
use vmaf_twin::{FrameScores, OutputFile, Receipt, Report, Request, Summary};

use crate::args::Args;
use crate::console::{self, check_printed};
use crate::failure::{Failure, Status};
use crate::input::{Input, STANDARD_INPUT};
use crate::series::Series;
use crate::{plot, progress};

pub struct Outputs<'a> {
    args: &'a Args,
    request: &'a Request,
    report: Option<Report>,
    /// It counts the frames, and writes the journal.
    tracker: Tracker,
    plot: Option<OutputFile>,
    title: String,
    rate: Option<f64>,
    series: Vec<Series>,
    progress: ProgressBar,
}

impl<'a> Outputs<'a> {
    /// Fails if a file cannot be written.
    pub fn open(
        args: &'a Args,
        request: &'a Request,
        options: &Options,
        [reference, distorted]: &[Input; 2],
    ) -> Result<Self, Failure> {
        let frames = [reference.frames, distorted.frames].into_iter().flatten();
        let plot = args.plot.as_deref().map(OutputFile::open).transpose()?;
        let (mut report, mut journal) = (None, None);
        match &args.output {
            Some(path) if args.jsonl => journal = Some(Journal::open(path, false)?),
            Some(path) => {
                report = Some(Report::create(path, args.report_format(), args.precision)?)
            }
            None => {}
        }
        Ok(Self {
            args,
            request,
            report,
            tracker: Tracker::new(options, journal),
            plot,
            title: format!(
                "{} against {}",
                distorted.file_name(),
                reference.file_name()
            ),
            rate: reference.header.rate.or(distorted.header.rate),
            series: Vec::new(),
            progress: progress::start(frames.min(), args.quiet),
        })
    }

    pub fn warn(&self, text: impl Display) {
        self.progress.suspend(|| console::warning(text));
    }

    /// A pair has gone to the scorer.
    pub fn pair(&mut self, moments: [Moment; 2]) -> Result<(), Failure> {
        Ok(self.tracker.pair(moments)?)
    }

    pub fn unmatched(&mut self, side: Side, moment: Moment) -> Result<(), Failure> {
        Ok(self.tracker.unmatched(side, moment)?)
    }

    pub fn event(&mut self, event: Event) -> Result<(), Failure> {
        if !matches!(event, Event::Locked { .. }) {
            self.warn(&event);
        }
        self.tracker.event(event)?;
        // The tracker keeps it for a host to pass on, which is done.
        self.tracker.pull();
        Ok(())
    }

    pub fn add(&mut self, frame: &FrameScores, receipt: &Receipt) -> Result<(), Failure> {
        self.tracker.scores(frame, receipt)?;
        if self.series.is_empty() && frame.is_scored() {
            self.series = Series::of_run(self.request, frame);
        }
        self.series.iter_mut().for_each(|series| series.add(frame));
        self.progress.inc(1);
        let added = self.report.as_mut().map(|report| report.add(frame));
        Ok(added.unwrap_or(Ok(()))?)
    }

    /// Each output is written even if another fails. With no frame, only a journal is.
    pub fn finish(mut self, summary: &Summary) -> Result<Counts, Failure> {
        drop(self.progress);
        if summary.frames == 0 {
            return Ok(self.tracker.conclude(None)?);
        }
        let counts = self.tracker.conclude(Some(summary));
        let reported = self.report.map_or(Ok(()), |report| report.finish(summary));
        let plotted = self.plot.map_or(Ok(()), |file| {
            let svg =
                plot::draw(&self.title, &self.series, summary, self.rate).map_err(|cause| {
                    Status::Failed.because(format!("cannot draw the plot: {cause}"))
                })?;
            file.write(svg.as_bytes()).map_err(Failure::from)
        });
        let print = |out: &mut dyn io::Write| {
            console::write_result(
                out,
                self.request,
                summary,
                &self.series,
                self.args.precision,
            )
        };
        let mut printed = Ok(());
        if self.args.output.is_none() {
            printed = check_printed("scores", print(&mut io::stdout()));
        } else if !self.args.quiet {
            // The report is the result, and may be going to the standard output.
            let _ = print(&mut io::stderr());
        }
        let counts = reported.and(counts)?;
        plotted.and(printed).map(|()| counts)
    }
}

/// Refuses outputs that would replace one of these inputs, or each other.
pub fn protect<'a>(args: &Args, inputs: impl IntoIterator<Item = &'a Path>) -> Result<(), Failure> {
    let outputs = [("report", &args.output), ("plot", &args.plot)];
    for input in inputs {
        let is_standard = input == Path::new(STANDARD_INPUT);
        let file = identity(if is_standard {
            Path::new("/dev/stdin")
        } else {
            input
        });
        for (role, output) in outputs {
            if file.is_some() && file == output.as_deref().and_then(identity) {
                let message = format!("the {role} would replace the input '{}'", input.display());
                return Err(Status::Failed.because(message));
            }
        }
    }
    if let (Some(report), Some(plot)) = (&args.output, &args.plot)
        && match report.exists() {
            true => identity(report).is_some() && identity(report) == identity(plot),
            false => path::absolute(report).ok() == path::absolute(plot).ok(),
        }
    {
        return Err(Status::Failed.because("the plot and the report need a file each"));
    }
    Ok(())
}

/// The same for all names of one regular file.
fn identity(path: &Path) -> Option<(u64, u64)> {
    let file = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
    Some((file.dev(), file.ino()))
}
