//! The command's work inside another program, which keeps its own signals, terminal and environment.
//!
//! Each function takes the words of a command line, without the command's name.

use std::ffi::OsString;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use vmaf_twin::meter::{Fingerprints, Settings, Side, Survey, Timing};
use vmaf_twin::{Frame, Precision, ReportFormat, StoredReport};

use crate::args::Args;
pub use crate::failure::{Failure, Status};
pub use crate::files::await_idle_cards;
use crate::measured::Measured;
use crate::{files, interrupt, plot};

/// What a host shares with one run, from any thread.
#[derive(Default)]
pub struct Host {
    is_cancelled: AtomicBool,
    done: AtomicU64,
    /// Zero if it is not known.
    total: AtomicU64,
    part: Option<Part>,
    fingerprints: Mutex<Vec<Fingerprints>>,
}

/// One range of a run that [`cut`] has planned.
pub struct Part {
    pub pairs: Range<u64>,
    /// `None` for pairing by order.
    pub survey: Option<Survey>,
}

impl Host {
    /// With `checks_the_survey`, the run takes the fingerprints of the frames that it reads.
    pub fn of_part(part: Part, checks_the_survey: bool) -> Self {
        let survey = part.survey.as_ref().filter(|_| checks_the_survey);
        let both = survey.map(|survey| Side::BOTH.map(|side| Fingerprints::new(survey, side)));
        Self {
            fingerprints: Mutex::new(both.into_iter().flatten().collect()),
            part: Some(part),
            ..Self::default()
        }
    }

    pub fn cancel(&self) {
        self.is_cancelled.store(true, Relaxed);
    }

    /// The reference frames that have been read, and about how many there are.
    pub fn progress(&self) -> (u64, Option<u64>) {
        let total = Some(self.total.load(Relaxed)).filter(|&total| total > 0);
        (self.done.load(Relaxed), total)
    }

    /// Those of the reference and of the distorted video, if they were taken.
    pub fn fingerprints(&self) -> MutexGuard<'_, Vec<Fingerprints>> {
        self.fingerprints
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn note_progress(&self, done: u64, total: Option<u64>) {
        self.done.store(done, Relaxed);
        self.total.store(total.unwrap_or(0), Relaxed);
    }

    pub(crate) fn note_frame(
        &self,
        side: Side,
        frame: &Frame,
        timing: Timing,
    ) -> vmaf_twin::Result<()> {
        let mut both = self.fingerprints();
        both.get_mut(side as usize)
            .map_or(Ok(()), |own| own.add(frame, timing))
    }
}

pub(crate) fn must_stop(host: &Option<Arc<Host>>) -> bool {
    host.as_ref()
        .map_or_else(interrupt::has_come, |host| host.is_cancelled.load(Relaxed))
}

pub(crate) fn part(args: &Args) -> Option<&Part> {
    args.host.as_ref()?.part.as_ref()
}

fn parse(words: &[OsString], host: Arc<Host>) -> Result<Args, Failure> {
    let start = ["vmaf", "--quiet"].map(OsString::from);
    let mut args =
        Args::from_words(start.into_iter().chain(words.iter().cloned())).map_err(|error| {
            // The rest is advice for a shell.
            let text = error.to_string();
            let cause = text.split("\n\n").next().unwrap_or_default();
            Status::Usage.because(cause.trim_start_matches("error: "))
        })?;
    args.host = Some(host);
    Ok(args)
}

/// The settings that these words stand for. Their files are not opened.
pub fn settings(words: &[OsString]) -> Result<Settings, Failure> {
    let settings = files::settings(&parse(words, Arc::default())?);
    let checked = settings.and_then(|settings| Ok(settings.check().map(|()| settings)?));
    checked.map_err(|failure| match failure.status {
        Status::Failed => Status::Usage.because(failure.message),
        _ => failure,
    })
}

/// Scores files, and prints nothing. A failed gate is in the report, and is no failure.
pub fn score(words: &[OsString], host: Arc<Host>) -> Result<(), Failure> {
    let args = parse(words, host)?;
    files::run(&args, &args.files[usize::from(args.inspects())..])
}

/// About how many frames the shortest of the files has, if they can be cut into ranges.
pub fn estimated_frames(words: &[OsString]) -> Result<Option<u64>, Failure> {
    Ok(files::estimated_frames(&parse(words, Arc::default())?))
}

/// For two files: the survey that their ranges are to assume, and about how many pairs there are.
pub fn cut(words: &[OsString], host: Arc<Host>) -> Result<(Option<Survey>, u64), Failure> {
    files::cut(&parse(words, host)?)
}

/// Writes the report that one run with these words would have given. The survey must be certain.
pub fn merge(
    words: &[OsString],
    parts: &[PathBuf],
    survey: Option<Survey>,
    whole: &Path,
) -> Result<(), Failure> {
    let mut settings = settings(words)?;
    settings.surveys.extend(survey);
    let mut reports = Vec::new();
    for part in parts {
        reports.extend(StoredReport::read(part)?);
    }
    let mut merged = StoredReport::merge(reports)?;
    merged.judge(&settings)?;
    Ok(merged.write(whole, ReportFormat::Json, Precision::Max)?)
}

/// The scores over time, as SVG.
pub fn plot(reports: Vec<StoredReport>) -> Result<Vec<u8>, Failure> {
    let all = reports
        .into_iter()
        .map(|report| Measured::of_report(report, false));
    plot::draw(&Vec::from_iter(all), false)
        .map_err(|cause| Status::Failed.because(format!("cannot draw the plot: {cause}")))
}
