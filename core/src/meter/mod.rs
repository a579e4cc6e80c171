//! The [`Meter`], on which the command, the element and the filter are built, with its settings and
//! its outcomes.
//!
//! ```text
//! frames -> pairing -> preparation -> pacing -> scorer -> counts, windows, events -> outcomes, reports and logs
//! ```

mod counts;
mod event;
mod gate;
mod input;
mod inspector;
mod ledger;
mod live;
mod measurement;
mod merged;
mod mismatches;
mod outcome;
mod outputs;
mod pacer;
mod pairing;
pub(crate) mod percentiles;
mod prepare;
mod rendition;
mod results;
mod settings;
mod shared;
mod shared_log;
mod stall;
mod survey;
mod threshold;
pub(crate) mod time;
mod windows;

use std::ops::Range;

pub use counts::Counts;
pub use event::{Alarm, Crossing, Event, TimedEvent};
pub use gate::{Gate, GateResult};
pub use input::{Input, InputInfo, Side};
pub use inspector::Inspector;
pub use outcome::{Buffering, Origin, Outcome, Pair, Start, Unmatched};
pub use prepare::{Area, Crop, Preparation};
pub use results::{ModelInfo, Results};
pub use settings::{Output, Overload, Pairing, Settings};
pub use shared_log::Log;
pub use survey::{Fingerprints, Survey};
pub use threshold::Threshold;
pub use time::Timing;
pub use windows::{Statistics, Window};

use crate::backend::cpu::Cpu;
use crate::error::bail;
use crate::memory::Headroom;
use crate::{Frame, Result, Warning};
use pacer::Pacer;
use rendition::Rendition;
use shared::Shared;
use stall::StallDetector;

/// Measures any number of distorted videos against one reference, or against none.
///
/// [`push`](Self::push) each input's frames, [`end`](Self::end) it after its last, and
/// [`poll`](Self::poll) the outcomes as you go. [`finish`](Self::finish) writes the reports. Each
/// frame carries a tag of your own type `T`, which comes back in its outcome. As long as the
/// outcomes are polled, memory does not grow with the stream.
///
/// ```
/// use vmaf_twin::meter::{Input, InputInfo, Outcome, Settings, Timing};
/// use vmaf_twin::{Chroma, Format, Frame, Layout, Meter};
///
/// let format = Format::new(320, 240, Chroma::Yuv420, 8)?;
/// let grey = |level| Frame::packed(format, Layout::Planar, vec![level; 320 * 240 * 3 / 2]);
///
/// let mut settings = Settings::default();
/// settings.request.models.clear();
/// settings.request.features.push("psnr=enable_mse=true".parse()?);
///
/// let mut meter = Meter::new(settings, Some(InputInfo::named("a")), vec![InputInfo::named("b")])?;
/// meter.push(Input::Reference, grey(100)?, Timing::default(), ())?;
/// meter.push(Input::Distorted(0), grey(102)?, Timing::default(), ())?;
/// meter.finish()?;
/// while let Some((_, outcome)) = meter.poll()? {
///     if let Outcome::Concluded(results) = outcome {
///         assert_eq!(results.get("mse_y").map(|pooled| pooled.mean), Some(4.0));
///     }
/// }
/// # Ok::<(), vmaf_twin::Error>(())
/// ```
pub struct Meter<T = ()> {
    shared: Shared,
    /// One for each distorted input.
    renditions: Vec<Rendition<T>>,
    /// Both sides of each rendition.
    states: Vec<[InputState; 2]>,
    /// From a finish until the next frame.
    is_finished: bool,
    headroom: Headroom,
}

/// About what its fingerprint and its place in a search take.
const BYTES_BESIDE_A_FRAME: usize = 32 << 10;

const MOST_CHECKS_AT_ONCE: usize = 8;

struct InputState {
    next_number: u64,
    /// From when the host first asks about stalls.
    stall: Option<StallDetector>,
}

impl InputState {
    fn both(shared: &Shared) -> [Self; 2] {
        Side::BOTH.map(|_| Self {
            next_number: shared.needed.start,
            stall: None,
        })
    }

    fn number<T>(&mut self, timing: Timing, tag: T) -> Origin<T> {
        let number = timing.number.unwrap_or(self.next_number);
        self.next_number = number.saturating_add(1);
        Origin {
            number,
            timing,
            tag,
        }
    }
}

impl<T: Clone + Send + 'static> Meter<T> {
    /// Checks the settings and opens the outputs. Without a reference, only metrics that need none,
    /// such as cambi, can be asked for.
    pub fn new(
        settings: Settings,
        reference: Option<InputInfo>,
        distorted: Vec<InputInfo>,
    ) -> Result<Self> {
        let shared = Shared::new(settings, reference, distorted.len())?;
        let renditions = distorted.into_iter().enumerate();
        let warnings = shared.outputs.warnings();
        let mut meter = Self {
            renditions: renditions
                .map(|(position, info)| Rendition::new(&shared, position, info))
                .collect(),
            states: (0..shared.renditions)
                .map(|_| InputState::both(&shared))
                .collect(),
            headroom: Headroom::default(),
            shared,
            is_finished: false,
        };
        warnings.into_iter().for_each(|warning| meter.warn(warning));
        Ok(meter)
    }

    /// The pairs to push for the [range](Settings::range): it, and those around it that motion needs.
    /// Without a range, that is all of them.
    pub fn frames_needed(&self) -> Range<u64> {
        self.shared.needed.clone()
    }

    /// The number of the first frame to push on an input. Only a survey makes it differ from the
    /// start of [`Self::frames_needed`].
    pub fn first_frame_needed(&self, input: impl Into<Input>) -> u64 {
        let (first_pair, side) = (self.shared.needed.start, input.into().side());
        let survey = self.shared.settings.surveys.first();
        survey.map_or(first_pair, |survey| {
            survey.frames_from(first_pair)[side as usize]
        })
    }

    /// The input to read next, for a host that may choose: then the fewest frames wait. `None` once
    /// every input has ended, or the range has all that it needs.
    pub fn wants(&self) -> Option<Input> {
        let renditions = self.renditions.iter().enumerate();
        let open = renditions.filter(|(_, rendition)| !rendition.is_satisfied(&self.shared));
        let wishes = open.filter_map(|(position, rendition)| match rendition.pairer.wants()? {
            Side::Reference => Some(Input::Reference),
            Side::Distorted => Some(Input::Distorted(position)),
        });
        // A reference goes to every rendition, so it comes only when none is behind.
        wishes.min_by_key(|&input| input == Input::Reference)
    }

    /// Takes an input's next frame. Unless the meter may skip, this blocks while too many pairs are in
    /// flight. An input that has ended may return.
    pub fn push(
        &mut self,
        input: impl Into<Input>,
        frame: Frame,
        timing: Timing,
        tag: T,
    ) -> Result<()> {
        // The frame may have to wait, while its host allocates the next.
        let bytes = usize::from(frame.is_on_host()) * frame.format().packed_size(frame.layout());
        let waiting = self
            .renditions
            .iter()
            .map(|rendition| rendition.pairer.waiting());
        self.headroom.expect(
            bytes + BYTES_BESIDE_A_FRAME,
            bytes * waiting.sum::<usize>(),
            "for the frames that wait to be scored",
        )?;
        let input = input.into();
        self.is_finished = false;
        self.for_input(input, |rendition, state, shared| {
            let origin = state.number(timing, tag.clone());
            log::trace!("{} frame {} has come", input.side(), origin.number);
            if let Some(pause) = state.stall.as_ref().and_then(StallDetector::pause) {
                rendition.pairer.note_pause(input.side(), pause);
            }
            rendition.push(shared, input.side(), frame.clone(), origin)
        })
    }

    /// Says that an input has no more frames.
    pub fn end(&mut self, input: impl Into<Input>) -> Result<()> {
        let input = input.into();
        self.for_input(input, |rendition, _, shared| {
            rendition.end(shared, input.side())
        })
    }

    /// Ends an input that has frames left, because the other has ended and the host will not read
    /// them. If their number is known, they are counted as unmatched.
    pub fn end_unread(&mut self, input: impl Into<Input>, frames: Option<u64>) -> Result<()> {
        let input = input.into();
        self.end(input)?;
        self.for_input(input, |rendition, _, shared| {
            rendition.note_unread(shared, input.side(), frames);
            Ok(())
        })
    }

    /// Whether no more pairs can follow, because an input has ended and none of its frames wait.
    pub fn is_exhausted(&self) -> bool {
        self.renditions
            .iter()
            .all(|rendition| rendition.is_given_up || rendition.pairer.is_exhausted())
    }

    /// The next outcome, if one is ready, with the position of the distorted input that it is about.
    /// It never blocks.
    pub fn poll(&mut self) -> Result<Option<(usize, Outcome<T>)>> {
        for (position, rendition) in self.renditions.iter_mut().enumerate() {
            if rendition.ledger.outcomes.is_empty() {
                rendition.pull_scores(&mut self.shared)?;
            }
            if let Some(outcome) = rendition.ledger.outcomes.pop_front() {
                return Ok(Some((position, outcome)));
            }
        }
        Ok(None)
    }

    /// What the reports will say of an input, for what the host learns of it late.
    pub fn info_mut(&mut self, input: impl Into<Input>) -> Option<&mut InputInfo> {
        match input.into() {
            Input::Reference | Input::ReferenceOf(_) => self.shared.reference.as_mut(),
            Input::Distorted(position) => {
                Some(&mut self.renditions.get_mut(position)?.ledger.distorted)
            }
        }
    }

    /// Adds a warning of the host's own. It comes back as an outcome, and goes into the reports.
    pub fn warn(&mut self, warning: Warning) {
        self.renditions
            .iter_mut()
            .for_each(|rendition| rendition.ledger.warn(warning.clone()));
    }

    /// Says that the run was interrupted, or an input damaged, so that the reports are not `complete`.
    pub fn mark_incomplete(&mut self, reason: &str) {
        self.renditions
            .iter_mut()
            .for_each(|rendition| rendition.ledger.mark_incomplete(reason));
    }

    /// Stops measuring one distorted input, while the others go on. Its scores so far stand, and its
    /// results are not `complete`. If it needs a survey but has none, give it another input's.
    pub fn give_up(&mut self, position: usize, reason: &str) -> Result<()> {
        self.for_input(Input::Distorted(position), |rendition, _, shared| {
            rendition.give_up(shared, reason)
        })
    }

    /// Ends every input and waits for the scorers, so that the outcome of every frame can be polled.
    pub fn flush(&mut self) -> Result<()> {
        self.for_all(|rendition, shared| {
            Side::BOTH
                .into_iter()
                .try_for_each(|side| rendition.end(shared, side))?;
            shared.prepared_reference = None;
            rendition.pace(shared, Pacer::finish)
        })
    }

    /// [Flushes](Self::flush), and checks each pairing that a [`Survey`] has only guessed against all
    /// the frames. If one was wrong, so are the scores: drop this meter, and measure again with the
    /// surveys that this returns, which are certain.
    pub fn confirm(&mut self) -> Result<Option<Vec<Survey>>> {
        self.flush()?;
        let (mut surveys, mut were_right) = (self.shared.settings.surveys.clone(), true);
        let mut checks = Vec::from_iter(
            self.renditions
                .iter_mut()
                .map(|rendition| (rendition, Ok(None))),
        );
        // A long video's check takes seconds.
        let threads = self
            .shared
            .settings
            .surveys
            .len()
            .clamp(1, MOST_CHECKS_AT_ONCE);
        Cpu::new(threads, 0)?.each_chunk(&mut checks, 1, |_, own| {
            let (rendition, outcome) = &mut own[0];
            if !rendition.is_given_up {
                let checked = rendition.pairer.confirm();
                *outcome = checked
                    .map(|checked| checked.map(|(survey, was_right)| (survey.clone(), was_right)));
            }
        });
        let outcomes = Vec::from_iter(checks.into_iter().map(|(_, outcome)| outcome));
        for (position, outcome) in outcomes.into_iter().enumerate() {
            let rendition = &mut self.renditions[position];
            match outcome {
                Ok(Some((survey, was_right))) => {
                    rendition.ledger.note_survey(&survey);
                    surveys[position] = survey;
                    were_right &= was_right;
                }
                outcome => rendition.isolate(&mut self.shared, outcome.map(drop))?,
            }
        }
        Ok((!were_right).then_some(surveys))
    }

    /// Scores what is left and writes the reports. Poll afterwards, up to each input's
    /// [`Outcome::Concluded`], which comes even if a report could not be written. A meter that is
    /// dropped without this writes no report.
    pub fn finish(&mut self) -> Result<()> {
        if self.confirm()?.is_some() {
            bail!(
                Request,
                "the pairing that a survey guessed was wrong; Meter::confirm gives the right one"
            );
        }
        self.for_all(|rendition, shared| {
            while rendition.pull_scores(shared)? {}
            Ok(())
        })?;
        self.finish_at_polled()
    }

    /// As [`finish`](Self::finish), but drops the pairs whose scores have not been polled. It is for a
    /// host whose consumer wants no more frames, so that the reports cover just those that it got.
    pub fn finish_at_polled(&mut self) -> Result<()> {
        if std::mem::replace(&mut self.is_finished, true) {
            return Ok(());
        }
        let logged = self.for_all(|rendition, shared| rendition.ledger.close_window(shared));
        let renditions = self.renditions.iter_mut();
        let results = Vec::from_iter(renditions.map(|rendition| rendition.conclude(&self.shared)));
        let written = self.shared.outputs.conclude(&results);
        for (rendition, results) in self.renditions.iter_mut().zip(results) {
            rendition
                .ledger
                .outcomes
                .push_back(Outcome::Concluded(results.into()));
        }
        written.and(logged)
    }

    /// Does something for each rendition that an input bears on.
    fn for_input(
        &mut self,
        input: Input,
        mut work: impl FnMut(&mut Rendition<T>, &mut InputState, &mut Shared) -> Result<()>,
    ) -> Result<()> {
        let (side, count) = (input.side(), self.renditions.len());
        let (first, last) = match input {
            Input::Reference => (0, count - 1),
            Input::Distorted(position) | Input::ReferenceOf(position) => (position, position),
        };
        if last >= count || (side == Side::Reference && self.shared.reference.is_none()) {
            bail!(Request, "this meter has no input {input:?}");
        }
        (first..=last).try_for_each(|position| {
            let state = &mut self.states[position][side as usize];
            let outcome = work(&mut self.renditions[position], state, &mut self.shared);
            self.renditions[position].isolate(&mut self.shared, outcome)
        })
    }

    fn for_all(
        &mut self,
        mut work: impl FnMut(&mut Rendition<T>, &mut Shared) -> Result<()>,
    ) -> Result<()> {
        self.renditions.iter_mut().try_for_each(|rendition| {
            let outcome = work(rendition, &mut self.shared);
            rendition.isolate(&mut self.shared, outcome)
        })
    }
}
