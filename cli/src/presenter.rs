//! Shows the meter's outcomes: warnings, the progress bar, the plot and the printed summary.

use std::fmt::Display;
use std::io;

use indicatif::ProgressBar;
use vmaf_twin::meter::{Outcome, Results};
use vmaf_twin::{Meter, OutputFile, Ratio, Request, WarningKind};

use crate::args::Args;
use crate::console::{self, check_printed};
use crate::failure::Failure;
use crate::input::Input;
use crate::series::Series;
use crate::{plot, progress};

pub struct Presenter<'a> {
    args: &'a Args,
    request: Request,
    plot: Option<OutputFile>,
    title: String,
    rate: Option<Ratio>,
    series: Vec<Series>,
    progress: ProgressBar,
    results: Results,
}

impl<'a> Presenter<'a> {
    /// Fails if the plot cannot be written.
    pub fn new(
        args: &'a Args,
        request: Request,
        [reference, distorted]: &[Input; 2],
    ) -> Result<Self, Failure> {
        let frames = [reference.frames, distorted.frames].into_iter().flatten();
        Ok(Self {
            args,
            request,
            plot: args.plot.as_deref().map(OutputFile::open).transpose()?,
            title: format!(
                "{} against {}",
                distorted.file_name(),
                reference.file_name()
            ),
            rate: reference
                .header
                .description
                .rate
                .or(distorted.header.description.rate),
            series: Vec::new(),
            progress: progress::start(frames.min(), args.quiet),
            results: Results::default(),
        })
    }

    /// Shows every outcome that is ready.
    pub fn poll(&mut self, meter: &mut Meter) -> Result<(), Failure> {
        while let Some((_, outcome)) = meter.poll()? {
            match outcome {
                Outcome::Scored(pair) => {
                    if self.series.is_empty() && pair.scores.is_scored() {
                        self.series = Series::of_run(&self.request, &pair.scores);
                    }
                    self.series
                        .iter_mut()
                        .for_each(|series| series.add(&pair.scores));
                    self.progress.inc(1);
                }
                Outcome::Warning(warning) => {
                    use WarningKind::*;
                    match warning.kind() {
                        // These start with the name of a flag.
                        Fallback | IgnoredOption | EvenSubsample | UnsuitableMetric => {
                            self.warn(format_args!("--{warning}"))
                        }
                        // Without any pair, the error says it all.
                        FrameCounts | UnmatchedFrames if self.pairs() == 0 => {}
                        _ => self.warn(warning),
                    }
                }
                Outcome::Event(timed) if timed.event.is_disruption() => self.warn(timed.event),
                Outcome::Concluded(results) => self.results = *results,
                _ => {}
            }
        }
        Ok(())
    }

    /// How many pairs are done.
    pub fn pairs(&self) -> u64 {
        self.progress.position()
    }

    fn warn(&self, text: impl Display) {
        self.progress.suspend(|| console::warning(text));
    }

    /// Draws the plot and prints the summary, each even if the other fails.
    pub fn finish(self) -> Result<Results, Failure> {
        drop(self.progress);
        let results = self.results;
        if results.pairs == 0 {
            return Ok(results);
        }
        let plotted = self.plot.map_or(Ok(()), |file| {
            plot::write(file, &self.title, &self.series, &results, self.rate)
        });
        let print = |out: &mut dyn io::Write| {
            console::write_result(
                out,
                &self.request,
                &results,
                &self.series,
                self.args.precision,
            )
        };
        let mut printed = Ok(());
        if self.args.output_paths().is_empty() {
            printed = check_printed("scores", print(&mut io::stdout()));
        } else if !self.args.quiet {
            // The report is the result, and may be going to the standard output.
            let _ = print(&mut io::stderr());
        }
        plotted.and(printed).map(|()| results)
    }
}
