//! Shows the meter's outcomes: warnings, the progress bar, the plot and the printed summary.

use std::fmt::Display;
use std::slice;

use indicatif::ProgressBar;
use vmaf_twin::comparison::Comparison;
use vmaf_twin::meter::{Outcome, Results};
use vmaf_twin::{Meter, Request, WarningKind};

use crate::args::Args;
use crate::displays::Displays;
use crate::failure::Failure;
use crate::input::Input;
use crate::measured::Measured;
use crate::{console, progress};

pub struct Presenter<'a> {
    args: &'a Args,
    request: Request,
    displays: Displays,
    measured: Measured,
    progress: ProgressBar,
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
            displays: Displays::open(args)?,
            measured: Measured::default(),
            progress: progress::start(frames.min(), args.quiet),
        })
    }

    /// Shows every outcome that is ready.
    pub fn poll(&mut self, meter: &mut Meter) -> Result<(), Failure> {
        while let Some((_, outcome)) = meter.poll()? {
            self.progress
                .inc(matches!(outcome, Outcome::Scored(_)).into());
            match outcome {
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
                other => self.measured.take(&self.request, other),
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
        let Measured {
            results, series, ..
        } = &self.measured;
        if results.pairs > 0 {
            let comparison = Comparison::of(slice::from_ref(results), &[]);
            let plotted = self
                .displays
                .write(slice::from_ref(&self.measured), &comparison, None);
            let printed = console::print_scores(self.args, |out| {
                console::write_result(out, &self.request, results, series, self.args.precision)
            });
            plotted.and(printed)?;
        }
        Ok(self.measured.results)
    }
}
