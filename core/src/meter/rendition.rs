//! Takes one distorted input and the reference from their frames to their results.

use super::ledger::Ledger;
use super::measurement::Measurement;
use super::mismatches;
use super::pacer::Pacer;
use super::pairing::{Matched, Pairer, pairer};
use super::percentiles::Spool;
use super::prepare::{Frames, Preparer};
use super::shared::Shared;
use super::time::SECOND;
use super::{
    Buffering, Event, InputInfo, Inspector, Origin, Outcome, Pairing, Results, Side, Start, Timing,
    Unmatched,
};
use crate::error::bail;
use crate::warning::warning;
use crate::{
    BorrowedDevice, Description, ErrorKind, FeatureSpec, Format, Frame, Result, WarningKind,
};

/// A pair's motion waits for the next pair. In a live stream it stops waiting after this much video
/// without one.
const LONGEST_HOLE: i64 = SECOND;

pub(super) struct Rendition<T> {
    pub pairer: Box<dyn Pairer<T>>,
    pub ledger: Ledger<T>,
    position: usize,
    preparer: Option<Preparer<T>>,
    inspector: Inspector,
    /// Those of the latest pair whose tags were checked.
    checked: Option<[Description; 2]>,
    /// From the first pair on.
    measurement: Option<Measurement<T>>,
    /// Started ahead of its first pair.
    prepared: Option<Measurement<T>>,
    /// How much of each input has had no partner since the latest pair, in nanoseconds.
    holes: [i64; 2],
    /// From a lost lock until it is known whether the frames since are damaged, or have no partners.
    is_lost: bool,
    pub is_given_up: bool,
}

impl<T: Clone + Send + 'static> Rendition<T> {
    pub fn new(shared: &Shared, position: usize, distorted: InputInfo) -> Self {
        let settings = &shared.settings;
        let advice = format!("use {}content", settings.pairing_option);
        Self {
            pairer: pairer(shared, position),
            position,
            preparer: (settings.preparation.clone())
                .map(|preparation| Preparer::new(preparation, settings.surveys.get(position))),
            checked: None,
            ledger: Ledger::new(shared, position, distorted),
            inspector: Inspector::new((!settings.pairing.goes_by_pictures()).then_some(advice)),
            measurement: None,
            prepared: None,
            holes: [0; 2],
            is_lost: false,
            is_given_up: false,
        }
    }

    /// Forgets the frames so far.
    pub fn restart(&mut self, shared: &Shared) {
        self.pairer = pairer(shared, self.position);
        self.ledger.restart(shared);
        self.preparer.iter_mut().for_each(Preparer::restart);
        (self.measurement, self.holes) = (None, [0; 2]);
    }

    pub fn pacer(&self) -> Option<&Pacer> {
        self.measurement
            .as_ref()
            .map(|measurement| &measurement.pacer)
    }

    fn next_index(&self, shared: &Shared) -> u64 {
        self.measurement
            .as_ref()
            .map_or(shared.needed.start, |measurement| measurement.next_index)
    }

    /// Whether it needs no more pairs, as when its range has them all.
    pub fn is_satisfied(&self, shared: &Shared) -> bool {
        self.is_given_up || self.next_index(shared) >= shared.needed.end
    }

    /// Takes no more frames, and lets the pairs in flight finish.
    pub fn give_up(&mut self, shared: &mut Shared, reason: &str) -> Result<()> {
        self.is_given_up = true;
        self.ledger.mark_incomplete(reason);
        self.pace(shared, Pacer::finish)
    }

    /// Turns a failure that is due to this input's pictures into giving it up, if the settings allow that.
    pub fn isolate(&mut self, shared: &mut Shared, outcome: Result<()>) -> Result<()> {
        match outcome {
            Err(cause)
                if shared.settings.isolates_failures && cause.kind() == ErrorKind::Picture =>
            {
                self.give_up(shared, &cause.to_string())
            }
            outcome => outcome,
        }
    }

    /// Frames without a partner belong to the range of the pair before them, so that each is counted
    /// by just one of several ranges.
    fn owns_unmatched(&self, shared: &Shared) -> bool {
        let previous = self.next_index(shared).saturating_sub(1);
        shared.settings.scored_range().contains(&previous)
    }

    pub fn prepare(
        &mut self,
        shared: &mut Shared,
        format: Format,
        device: Option<BorrowedDevice>,
    ) -> Result<Buffering> {
        if let Some(current) = self
            .measurement
            .as_ref()
            .filter(|current| current.format() == format)
        {
            return Ok(current.buffering(shared));
        }
        let measurement = self.take_prepared(shared, format, device)?;
        if self.measurement.is_none() {
            self.ledger
                .start_gates(shared, measurement.pacer.scorer().keys())?;
        }
        Ok(self.prepared.insert(measurement).buffering(shared))
    }

    fn take_prepared(
        &mut self,
        shared: &mut Shared,
        format: Format,
        device: Option<BorrowedDevice>,
    ) -> Result<Measurement<T>> {
        let prepared = self
            .prepared
            .take()
            .filter(|prepared| prepared.suits(shared, format, device.as_ref()));
        prepared.map_or_else(|| Measurement::start(shared, format, device), Ok)
    }

    pub fn push(
        &mut self,
        shared: &mut Shared,
        side: Side,
        frame: Frame,
        origin: Origin<T>,
    ) -> Result<()> {
        if self.is_satisfied(shared) {
            return Ok(());
        }
        if let Err(failure) = self.pairer.push(side, frame, origin) {
            Event::of_failure(&failure).map_or(Ok(()), |loss| self.add_event(shared, loss))?;
            return Err(failure);
        }
        self.take_matches(shared)
    }

    pub fn end(&mut self, shared: &mut Shared, side: Side) -> Result<()> {
        if self.is_given_up {
            return Ok(());
        }
        self.pairer.end(side);
        self.take_matches(shared)
    }

    pub fn note_unread(&mut self, shared: &Shared, side: Side, frames: Option<u64>) {
        if self.owns_unmatched(shared) {
            self.ledger.note_unread(shared, side, frames);
        }
    }

    fn take_matches(&mut self, shared: &mut Shared) -> Result<()> {
        while let Some(matched) = self.pairer.pull() {
            match matched {
                Matched::Pair(pair) => self.add_pair(shared, pair)?,
                Matched::Damaged(pair) => {
                    self.ledger.note_damage();
                    self.add_pair(shared, pair)?
                }
                Matched::Unmatched(side, origin) => {
                    self.add_unmatched(shared, side, origin, None)?
                }
                Matched::TooEarly(side, origin) => {
                    self.warn_of_timestamps(shared);
                    self.add_unmatched(shared, side, origin, None)?;
                }
                Matched::Event(event) => self.add_event(shared, event)?,
            }
        }
        if !self.pairer.is_exhausted() {
            return Ok(());
        }
        if let Some(preparer) = self
            .preparer
            .as_mut()
            .filter(|preparer| preparer.is_waiting())
        {
            preparer.stop_waiting();
            self.score_waiting(shared)?;
        }
        self.pace(shared, Pacer::interrupt)
    }

    pub fn warn_of_timestamps(&mut self, shared: &Shared) {
        let option = shared.settings.pairing_option;
        self.ledger.warn(warning!(
            Timestamps,
            "a frame has no partner at its running time and is not scored; if the inputs' \
             timestamps are unrelated, set {option}order or {option}content"
        ));
    }

    pub fn add_unmatched(
        &mut self,
        shared: &mut Shared,
        side: Side,
        origin: Origin<T>,
        formats: Option<[Format; 2]>,
    ) -> Result<()> {
        if !self.owns_unmatched(shared) {
            return Ok(());
        }
        if self.pairer.has_ended(side.other()) {
            self.ledger.note_longer_input(side);
        }
        let hole = &mut self.holes[side as usize];
        *hole = hole.saturating_add(origin.timing.duration.unwrap_or(Timing::USUAL_DURATION));
        let is_long = std::mem::take(&mut self.is_lost) || (shared.is_live && *hole > LONGEST_HOLE);
        self.ledger.add_unmatched(
            shared,
            Unmatched {
                side,
                origin,
                formats,
            },
        )?;
        match is_long
            && self
                .measurement
                .as_ref()
                .is_some_and(Measurement::has_pairs_in_flight)
        {
            true => self.pace(shared, Pacer::interrupt),
            false => Ok(()),
        }
    }

    pub fn add_event(&mut self, shared: &mut Shared, event: Event) -> Result<()> {
        match event {
            Event::Stalled { .. } => self.pace(shared, Pacer::interrupt)?,
            Event::Lost => self.is_lost = true,
            _ => {}
        }
        self.ledger.add_event(shared, event)
    }

    fn add_pair(&mut self, shared: &mut Shared, pair: Frames<T>) -> Result<()> {
        self.is_lost = false;
        let Some(preparer) = &mut self.preparer else {
            return self.score(shared, pair);
        };
        preparer.push(pair)?;
        self.score_waiting(shared)
    }

    fn score_waiting(&mut self, shared: &mut Shared) -> Result<()> {
        while let Some(pair) = self.preparer.as_mut().and_then(Preparer::pull) {
            self.score(shared, pair)?;
        }
        Ok(())
    }

    fn score(&mut self, shared: &mut Shared, pair: Frames<T>) -> Result<()> {
        if self.is_satisfied(shared) {
            return Ok(());
        }
        let frames = pair.each_ref().map(|(frame, _)| frame);
        let formats @ [format, distorted] = match &mut self.preparer {
            Some(preparer) => [preparer.plan(frames, shared, &mut self.ledger)?; 2],
            None => frames.map(Frame::format),
        };
        if format != distorted {
            if !shared.settings.allow_format_mismatch {
                bail!(
                    Picture,
                    "the reference is {format}, but the distorted video is {distorted}"
                );
            }
            let mut each = Side::BOTH.into_iter().zip(pair);
            return each.try_for_each(|(side, (_, origin))| {
                self.add_unmatched(shared, side, origin, Some(formats))
            });
        }
        if self.measurement.as_ref().map(Measurement::format) != Some(format) {
            let device = shared.pick_device(frames.into_iter().flat_map(Frame::device));
            let prepared = self.preparer.as_ref().and_then(Preparer::descriptions);
            self.begin(
                shared,
                format,
                device,
                prepared.unwrap_or(frames.map(Frame::description)),
            )?;
        }
        let waited = shared
            .arrival
            .map(|arrival| arrival.elapsed())
            .unwrap_or_default();
        if let Some(pacer) = self.pacer().filter(|pacer| pacer.is_late(waited)) {
            let pair = match pacer.needs_late_pictures() {
                true => self.prepare_pair(shared, pair)?,
                false => pair,
            };
            self.holes = [0; 2];
            self.ledger
                .add_pair(shared, pair.each_ref().map(|(_, origin)| origin.timing))?;
            return self.with_measurement(shared, |measurement, _| measurement.pass_over(pair));
        }
        // Frames that a pipeline keeps on a device are never downloaded just to be inspected.
        let may_download = shared.settings.pairing == Pairing::Survey
            || frames.iter().all(|frame| frame.is_on_host());
        let pair = self.prepare_pair(shared, pair)?;
        self.inspect(
            shared,
            pair.each_ref().map(|(frame, _)| frame),
            may_download,
        );
        let (index, [reference, distorted]) = (
            self.next_index(shared),
            pair.each_ref().map(|(_, origin)| origin),
        );
        log::trace!(
            "pair {index} is reference frame {} and distorted frame {}",
            reference.number,
            distorted.number
        );
        if shared.settings.returns_pictures {
            let pictures = pair.each_ref().map(|(frame, _)| frame.clone());
            self.ledger
                .outcomes
                .push_back(Outcome::Prepared(pictures.into()));
        }
        self.holes = [0; 2];
        if shared.settings.scored_range().contains(&index) {
            self.ledger
                .add_pair(shared, [reference.timing, distorted.timing])?;
        }
        self.with_measurement(shared, |measurement, _| measurement.push(pair))
    }

    /// Preparation runs where the scorer does. A live stream that is in system memory stays there,
    /// so that it can go on if the device fails.
    fn prepare_pair(&mut self, shared: &mut Shared, pair: Frames<T>) -> Result<Frames<T>> {
        let (Some(preparer), Some(Measurement { pacer, .. })) =
            (&mut self.preparer, &self.measurement)
        else {
            return Ok(pair);
        };
        let mut prepare = |side, (frame, origin): (Frame, _)| -> Result<_> {
            let device = pacer
                .scorer()
                .device()
                .filter(|_| !(pacer.may_skip() && frame.is_on_host()));
            Ok((
                preparer.apply(side, frame, device, shared, &mut self.ledger)?,
                origin,
            ))
        };
        let [reference, distorted] = pair;
        Ok([
            prepare(Side::Reference, reference)?,
            prepare(Side::Distorted, distorted)?,
        ])
    }

    fn inspect(&mut self, shared: &Shared, frames: [&Frame; 2], may_download: bool) {
        let descriptions = frames.map(Frame::description);
        if self.checked.replace(descriptions) != Some(descriptions) {
            let first = self
                .measurement
                .as_ref()
                .and_then(|measurement| measurement.descriptions);
            let change = first.and_then(|first| mismatches::of_change(first, descriptions));
            mismatches::of_tags(frames, &shared.suitability)
                .chain(change.filter(|_| shared.suitability.reads_light))
                .for_each(|warning| self.ledger.warn(warning));
        }
        if shared.reference.is_some() {
            let [reference, distorted] =
                descriptions.map(|own| own.color.range == Some(crate::ColorRange::Full));
            let follows_ranges = shared.suitability.reads_only_light && reference != distorted;
            for warning in self.inspector.inspect_anywhere(frames, may_download) {
                if !(follows_ranges && warning.kind() == WarningKind::ColorRange) {
                    self.ledger.warn(warning);
                }
            }
        }
    }

    /// Begins a measurement, and concludes the one before if the format has changed.
    fn begin(
        &mut self,
        shared: &mut Shared,
        format: Format,
        device: Option<BorrowedDevice>,
        descriptions: [Description; 2],
    ) -> Result<()> {
        let earlier = self.measurement.as_ref().map(Measurement::format);
        if let Some(earlier) = earlier {
            if shared.renditions > 1 || shared.settings.range.is_some() {
                bail!(
                    Picture,
                    "the video changes from {earlier} to {format}, which needs a meter with one distorted input and no range"
                );
            }
            self.pace(shared, Pacer::finish)?;
            while self.pull_scores(shared)? {}
            self.ledger.close_window(shared)?;
            let results = [self.conclude(shared)];
            let written = shared.outputs.conclude(&results);
            self.ledger
                .outcomes
                .extend(results.map(|results| Outcome::Concluded(results.into())));
            written?;
        }
        let mut measurement = self.take_prepared(shared, format, device)?;
        measurement.pacer.describe(descriptions)?;
        self.ledger
            .start_gates(shared, measurement.pacer.scorer().keys())?;
        shared.outputs.open_reports()?;
        measurement.values = shared
            .outputs
            .spool_folder(&shared.settings)
            .map(|folder| Spool::new(&folder));
        if earlier.is_some() {
            let file = shared
                .outputs
                .first_path()
                .map(|path| format!(", written to {}", path.display()));
            let file = file.unwrap_or_default();
            self.ledger.warn(warning!(
                FormatChange,
                "the video goes on as {format}, in a new measurement{file}"
            ));
        }
        self.ledger.outcomes.push_back(Outcome::Started(Start {
            format,
            buffering: measurement.buffering(shared),
            feature_keys: measurement.pacer.scorer().named_keys().to_vec(),
        }));
        let scorer = measurement.pacer.scorer();
        for warning in scorer.warnings() {
            self.ledger.warn(warning.clone());
        }
        for (side, assumed) in Side::BOTH
            .into_iter()
            .zip(scorer.assumed_colors.iter().flatten())
        {
            self.ledger.note_steps(side, assumed.as_slice());
        }
        self.measurement = Some(measurement);
        Ok(())
    }

    /// Does something with the measurement, if one has begun, and reports a device that it lost.
    fn with_measurement<R: Default>(
        &mut self,
        shared: &mut Shared,
        work: impl FnOnce(&mut Measurement<T>, &Shared) -> Result<R>,
    ) -> Result<R> {
        let Some(measurement) = &mut self.measurement else {
            return Ok(R::default());
        };
        let done = work(measurement, shared);
        let logged = (measurement.pacer.take_loss())
            .map_or(Ok(()), |loss| self.ledger.add_event(shared, loss));
        done.and_then(|result| logged.map(|()| result))
    }

    pub fn pace(&mut self, shared: &mut Shared, work: fn(&mut Pacer) -> Result<()>) -> Result<()> {
        self.with_measurement(shared, |measurement, _| work(&mut measurement.pacer))
    }

    /// Takes the next pair's scores to the ledger, and returns whether they were ready.
    pub fn pull_scores(&mut self, shared: &mut Shared) -> Result<bool> {
        let pair = self.with_measurement(shared, Measurement::pull)?;
        pair.map_or(Ok(false), |pair| {
            self.ledger.add_scores(shared, pair).map(|()| true)
        })
    }

    /// Ends the measurement with the pairs that have been pulled.
    pub fn conclude(&mut self, shared: &Shared) -> Results {
        let (measurement, has_reference) = (self.measurement.take(), shared.reference.is_some());
        let seen = measurement
            .as_ref()
            .and_then(|measurement| Some((measurement.format(), measurement.descriptions?)));
        let scored = measurement.map(|measurement| measurement.conclude(has_reference));
        let mut results = self.ledger.conclude(shared, scored.unwrap_or_default());
        for (side, info) in [&mut results.reference, &mut results.distorted]
            .into_iter()
            .enumerate()
        {
            if let Some((info, (format, descriptions))) = info.as_mut().zip(seen) {
                info.format.get_or_insert(format);
                info.description.get_or_insert(descriptions[side]);
            }
        }
        log::debug!(
            "the measurement is over after {} pairs, with {} unmatched frames",
            results.pairs,
            results.counts.frames_unmatched
        );
        Results {
            models: shared.models.clone(),
            features: Some(
                shared
                    .settings
                    .request
                    .features
                    .iter()
                    .map(FeatureSpec::in_report)
                    .collect(),
            ),
            pairing: has_reference.then_some(shared.settings.pairing),
            subsample: Some(shared.settings.request.subsample.max(1)),
            range: shared.settings.range.clone(),
            ..results
        }
    }
}
