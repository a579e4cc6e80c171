//! Accounts for every frame of one distorted input and its reference, and tells the host and the log.

use std::collections::VecDeque;

use super::gate::{GateResult, Watch};
use super::shared::Shared;
use super::survey::{Missing, Survey};
use super::threshold::Sentry;
use super::time::seconds;
use super::windows::Windows;
use super::{
    Counts, Event, InputInfo, Outcome, Pair, Pairing, Results, Side, TimedEvent, Timing, Unmatched,
};
use crate::report::Line;
use crate::warning::warning;
use crate::{Backend, Frame, FrameRecord, Result, Warning, WarningKind};

/// Warnings that name a format or a reason could otherwise pile up in a stream that never ends.
const MOST_WARNINGS_KEPT: usize = 100;

/// What starts afresh with each measurement.
#[derive(Default)]
struct Totals {
    counts: Counts,
    /// Each input's frames, and the number of the latest. A host may push one frame several times.
    frames: [(u64, Option<u64>); 2],
    /// The input that went on after the other had ended.
    longer_input: Option<Side>,
    /// Whether the host has left its rest unread, and how many frames that has if it is known.
    unread: Option<Option<u64>>,
    /// The pairs that pairing by content made by their place.
    damaged: u64,
    /// Why the measurement does not cover all of the inputs.
    incomplete: Option<Warning>,
}

pub(super) struct Ledger<T> {
    /// The distorted input's position in the meter's list.
    rendition: usize,
    pub distorted: InputInfo,
    /// What the meter itself has seen of each input before it prepared the frames, and what it did.
    prepared: [InputInfo; 2],
    /// How warnings refer to the two inputs.
    titles: [String; 2],
    pub outcomes: VecDeque<Outcome<T>>,
    /// Those that hold for any later measurement too.
    warnings: Vec<Warning>,
    totals: Totals,
    gates: Vec<Watch>,
    /// What a survey has found.
    pub missing: Option<Missing>,
    windows: Option<Windows>,
    /// Of each input's latest frame that was paired or given up, in seconds.
    latest_times: [Option<f64>; 2],
    /// From a stall until the lock that ends it.
    has_stalled: bool,
}

impl<T> Ledger<T> {
    pub fn new(shared: &Shared, rendition: usize, distorted: InputInfo) -> Self {
        let reference = shared.reference.clone().unwrap_or_default();
        Self {
            titles: [
                reference.title(Side::Reference),
                distorted.title(Side::Distorted),
            ],
            rendition,
            prepared: Default::default(),
            distorted,
            outcomes: VecDeque::new(),
            warnings: Vec::new(),
            totals: Totals::default(),
            gates: Vec::new(),
            missing: None,
            windows: Windows::new(&shared.settings),
            latest_times: [None; 2],
            has_stalled: false,
        }
    }

    /// Forgets the frames so far. Most warnings stay, so that a seek does not repeat them.
    pub fn restart(&mut self, shared: &Shared) {
        let had_frames = self.latest_times != [None; 2];
        *self = Self {
            warnings: std::mem::take(&mut self.warnings),
            titles: std::mem::take(&mut self.titles),
            ..Self::new(shared, self.rendition, std::mem::take(&mut self.distorted))
        };
        self.warnings.retain(|warning| {
            !matches!(
                warning.kind(),
                WarningKind::Disruption | WarningKind::FormatChange
            )
        });
        if had_frames {
            self.keep(&warning!(
                Disruption,
                "the stream started again, as after a seek; earlier frames are left out, and numbers and times count from there"
            ));
        }
    }

    pub fn warn(&mut self, warning: Warning) {
        if self.keep(&warning) {
            self.outcomes.push_back(Outcome::Warning(warning));
        }
    }

    /// Keeps a warning for the results, and returns whether it is new.
    fn keep(&mut self, warning: &Warning) -> bool {
        let is_new = !self.warnings.contains(warning);
        if is_new {
            // Room is made by the oldest of the same kind, so that no kind is crowded out.
            let oldest = self
                .warnings
                .iter()
                .position(|kept| kept.kind() == warning.kind());
            if let Some(oldest) = oldest.filter(|_| self.warnings.len() >= MOST_WARNINGS_KEPT) {
                self.warnings.remove(oldest);
            }
            self.warnings.push(warning.clone());
        }
        is_new
    }

    pub fn mark_incomplete(&mut self, reason: &str) {
        let warning = warning!(
            Incomplete,
            "the scores do not cover all of the video: {reason}"
        );
        self.totals.incomplete.get_or_insert(warning);
    }

    /// A measurement with these keys begins.
    pub fn start_gates(&mut self, shared: &Shared, keys: &[String]) -> Result<()> {
        let gates = shared.settings.gates.iter();
        self.gates = gates
            .map(|gate| Watch::new(gate, &shared.models, keys))
            .collect::<Result<_>>()?;
        self.sentries()
            .try_for_each(|sentry| sentry.start(&shared.models, keys))
    }

    fn sentries(&mut self) -> impl Iterator<Item = &mut Sentry> {
        self.windows
            .iter_mut()
            .flat_map(|windows| &mut windows.sentries)
    }

    /// These steps are taken with an input's frames that are like this one.
    pub fn note_preparation(&mut self, side: Side, frame: &Frame, steps: &[String]) {
        let info = &mut self.prepared[side as usize];
        info.format.get_or_insert(frame.format());
        info.description.get_or_insert(frame.description());
        self.note_steps(side, steps);
    }

    /// Adds to what the report says was done to an input's pictures.
    pub fn note_steps(&mut self, side: Side, steps: &[String]) {
        let info = &mut self.prepared[side as usize];
        for step in steps {
            if !info.preparation.contains(step) && info.preparation.len() < MOST_WARNINGS_KEPT {
                info.preparation.push(step.clone());
            }
        }
    }

    pub fn note_prepared_on(&mut self, side: Side, backend: Backend) {
        self.prepared[side as usize].prepared_on = Some(backend);
    }

    /// What a survey has found by the end of the videos.
    pub fn note_survey(&mut self, survey: &Survey) {
        self.missing = survey.missing();
        survey.warnings().for_each(|warning| self.warn(warning));
    }

    /// A pair is scored because of its place, although its pictures differ.
    pub fn note_damage(&mut self) {
        self.totals.damaged += 1;
    }

    /// This input goes on, although the other has ended.
    pub fn note_longer_input(&mut self, side: Side) {
        self.totals.longer_input = Some(side);
    }

    /// The host leaves the rest of this input unread.
    pub fn note_unread(&mut self, shared: &Shared, side: Side, frames: Option<u64>) {
        // Pairing by content reads ahead, so it has seen if an input goes on.
        if shared.settings.pairing != Pairing::Content || self.totals.longer_input == Some(side) {
            self.note_longer_input(side);
            self.totals.unread = Some(frames);
        }
    }

    /// A pair goes to the scorer.
    pub fn add_pair(&mut self, shared: &mut Shared, timings: [Timing; 2]) -> Result<()> {
        self.totals.longer_input = None;
        self.latest_times = timings.map(Timing::seconds);
        self.windows
            .iter_mut()
            .for_each(|windows| windows.add_pair(timings));
        if self.has_stalled {
            let offset = seconds(timings[1].lag_behind(timings[0]));
            self.add_event(shared, Event::Locked { offset })?;
        }
        Ok(())
    }

    pub fn add_scores(&mut self, shared: &mut Shared, pair: Pair<T>) -> Result<()> {
        self.totals.counts.add_pair(&pair.scores);
        if let Some(reference) = &pair.reference {
            self.count_frame(Side::Reference, reference.number);
        }
        self.count_frame(Side::Distorted, pair.distorted.number);
        self.windows
            .iter_mut()
            .for_each(|windows| windows.add_scores(&pair.scores));
        // This pair may have closed the window before its own, which comes first.
        self.announce_windows(shared)?;
        let Pair {
            scores,
            reference,
            distorted,
            receipt,
        } = pair;
        let record = FrameRecord {
            scores,
            reference_time: reference.as_ref().and_then(|frame| frame.timing.seconds()),
            distorted_time: distorted.timing.seconds(),
            reference_frame: reference.as_ref().map(|frame| frame.number),
            distorted_frame: Some(distorted.number),
            unix_time: None,
        };
        if record.scores.is_scored() {
            self.gates.iter_mut().for_each(|gate| gate.add(&record));
            shared
                .outputs
                .add_frame(self.rendition, &record, &receipt)?;
        }
        let scores = record.scores;
        let fate = match scores.is_scored() {
            true => "scored",
            false if scores.is_skipped() => "skipped",
            false => "left out by subsampling",
        };
        log::trace!("pair {} is {fate}", scores.index());
        self.outcomes.push_back(Outcome::Scored(Pair {
            scores,
            reference,
            distorted,
            receipt,
        }));
        self.windows.iter_mut().for_each(Windows::count_unmatched);
        self.announce_windows(shared)
    }

    pub fn add_unmatched(&mut self, shared: &mut Shared, frame: Unmatched<T>) -> Result<()> {
        let (side, number, timing) = (frame.side, frame.origin.number, frame.origin.timing);
        log::trace!("{side} frame {number} has no partner");
        self.totals.counts.add_unmatched(side, 1);
        // Not through `count_frame`: pairs with lower numbers may still be in flight.
        self.totals.frames[side as usize].0 += 1;
        self.latest_times[side as usize] = timing.seconds();
        self.windows
            .iter_mut()
            .for_each(|windows| windows.add_unmatched(side, timing));
        self.outcomes.push_back(Outcome::Unmatched(frame));
        self.announce_windows(shared)
    }

    fn count_frame(&mut self, side: Side, number: u64) {
        let (count, latest) = &mut self.totals.frames[side as usize];
        *count += u64::from(latest.replace(number) != Some(number));
    }

    pub fn add_event(&mut self, shared: &mut Shared, event: Event) -> Result<()> {
        log::debug!("{event}");
        match event {
            Event::Stalled { .. } => self.has_stalled = true,
            Event::Locked { .. } => self.has_stalled = false,
            _ => {}
        }
        // The host has the event itself, but a report must tell of it too.
        if event.is_disruption() {
            self.keep(&warning!(Disruption, "{event}"));
        }
        let [reference_time, distorted_time] = self.latest_times;
        let event = TimedEvent {
            event,
            reference_time,
            distorted_time,
        };
        let logged = shared.outputs.log(self.rendition, &Line::from(&event));
        self.outcomes.push_back(Outcome::Event(event));
        logged
    }

    fn announce_windows(&mut self, shared: &mut Shared) -> Result<()> {
        while let Some((window, crossings)) = self.windows.as_mut().and_then(Windows::pull) {
            self.outcomes.push_back(Outcome::Window(window));
            shared.outputs.log(self.rendition, &Line::from(&window))?;
            crossings
                .into_iter()
                .try_for_each(|event| self.add_event(shared, event))?;
        }
        Ok(())
    }

    /// Closes the last window of a measurement.
    pub fn close_window(&mut self, shared: &mut Shared) -> Result<()> {
        if let Some(windows) = &mut self.windows {
            windows.truncate();
            windows.close();
        }
        self.announce_windows(shared)
    }

    /// Adds the counts and the warnings to the scorer's part of the results, and starts afresh.
    pub fn conclude(&mut self, shared: &Shared, mut results: Results) -> Results {
        let mut totals = std::mem::take(&mut self.totals);
        let mut new = Vec::from_iter(self.uneven_lengths(shared, &totals, results.pairs));
        match self.missing {
            Some(missing) => {
                new.extend(missing.warning(totals.counts.distorted_unmatched, &self.titles[1]))
            }
            None => new.extend(totals.counts.warnings()),
        }
        new.extend((totals.damaged > 0).then(|| warning!(
            Damage,
            "{} distorted frames were black, frozen or unlike any reference, and were scored against the references \
             at their place. If the delay has only changed by more than the largest offset, raise that limit",
            totals.damaged
        )));
        let prepared = std::mem::take(&mut self.prepared);
        new.append(&mut results.warnings);
        self.outcomes
            .extend(new.iter().cloned().map(Outcome::Warning));

        // The warning about the frame counts stands for these, so they are added only now.
        if let Some((side, frames)) = totals.longer_input.zip(totals.unread.flatten()) {
            totals.counts.add_unmatched(side, frames);
            totals.frames[side as usize].0 += frames;
        }
        let counted = |info: &InputInfo, side: Side| InputInfo {
            frames: Some(totals.frames[side as usize].0)
                .filter(|_| totals.longer_input.zip(totals.unread) != Some((side, None))),
            format: info.format.or(prepared[side as usize].format),
            description: info.description.or(prepared[side as usize].description),
            preparation: [&info.preparation[..], &prepared[side as usize].preparation].concat(),
            prepared_on: prepared[side as usize].prepared_on,
            ..info.clone()
        };
        results.reference = shared
            .reference
            .as_ref()
            .map(|info| counted(info, Side::Reference));
        results.distorted = Some(counted(&self.distorted, Side::Distorted));
        results.complete = Some(totals.incomplete.is_none());
        results.counts = totals.counts;
        results.gates = self.gates.iter().map(|gate| gate.judge(&results)).collect();
        if !shared.settings.gates.is_empty() && shared.reference.is_some() {
            // A reference that was left unread has at least one more frame.
            let seen = totals
                .counts
                .reference_unmatched
                .max((totals.longer_input == Some(Side::Reference)).into());
            results.gates.extend(GateResult::of_unscored_frames(
                [seen, totals.counts.distorted_unmatched],
                self.missing,
                shared.settings.allow_missing,
            ));
        }
        if shared.settings.fail_on_threshold {
            results.gates.extend(self.sentries().map(Sentry::conclude));
        }
        results.warnings = self
            .warnings
            .iter()
            .cloned()
            .chain(new)
            .chain(totals.incomplete)
            .collect();
        self.warnings
            .retain(|warning| warning.kind() != WarningKind::Disruption);
        results
    }

    fn uneven_lengths(&self, shared: &Shared, totals: &Totals, pairs: u64) -> Option<Warning> {
        // Pairing by the pictures expects inputs of different lengths, and has counted the frames.
        let longer = totals
            .longer_input
            .filter(|_| !shared.settings.pairing.goes_by_pictures())?;
        let [shorter, longer] = [longer.other(), longer].map(|side| &self.titles[side as usize]);
        Some(warning!(
            FrameCounts,
            "the frame counts differ: {shorter} ended before {longer}; pairs scored: {pairs}. If frames were \
             dropped on the way, the later ones met the wrong reference: use {}content",
            shared.settings.pairing_option
        ))
    }
}
