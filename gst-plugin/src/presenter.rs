//! Takes the meter's outcomes to the bus, and sends each frame on once its scores are out.

use std::fmt::Display;

use gst::ClockTime;
use gst_base::Aggregator;
use vmaf_twin::meter::{Buffering, Outcome, Pair, Results, Side, Unmatched};

use crate::{
    buffering::Limits,
    input::{Input, Meter, Tag},
    message::{self, Composer, Times},
    names::Names,
    outbox::Outbox,
    pads::Slot,
    reporter::{self, Halt, Reporter},
    scaling::Mismatches,
    settings::{LogLevel, Settings},
};

/// What a flush forgets.
struct Progress {
    outbox: Outbox,
    inputs: Vec<InputProgress>,
    renditions: Vec<RenditionProgress>,
    output_pool_is_fixed: bool,
}

/// Of an input's latest frame.
#[derive(Clone, Copy, Default)]
struct InputProgress {
    times: Times,
    length: Option<ClockTime>,
}

#[derive(Default)]
struct RenditionProgress {
    /// Whether a pair has gone to the scorer.
    has_begun: bool,
    mismatches: Mismatches,
    /// The times of the measurement's first pair, and of its latest.
    span: Option<(Times, Times)>,
}

impl Progress {
    fn new(inputs: usize) -> Self {
        Self {
            outbox: Outbox::new(inputs > 2),
            inputs: vec![InputProgress::default(); inputs],
            renditions: (1..inputs).map(|_| Default::default()).collect(),
            output_pool_is_fixed: false,
        }
    }
}

pub struct Presenter {
    pub settings: Settings,
    pub reporter: Reporter,
    pub limits: Limits,
    pub names: Names,
    pub is_live: bool,
    /// The thresholds that have failed, in words, if they are to fail the run.
    pub failures: Vec<String>,
    /// One for each rendition.
    composers: Vec<Composer>,
    pads: Vec<gst::Pad>,
    progress: Progress,
}

impl Presenter {
    pub fn new(settings: Settings, pads: Vec<gst::Pad>, meter: &mut Meter) -> Self {
        let composer = |_| Composer::new(settings.shortcuts());
        Self {
            reporter: Reporter::new(settings.log_level),
            limits: Limits::new(settings.pairs_by_content(), pads.len()),
            names: Names::new(pads.clone(), meter),
            is_live: false,
            failures: Vec::new(),
            composers: (1..pads.len()).map(composer).collect(),
            progress: Progress::new(pads.len()),
            pads,
            settings,
        }
    }

    pub fn flush(&mut self) {
        self.progress = Progress::new(self.pads.len());
    }

    pub fn outbox(&mut self) -> &mut Outbox {
        &mut self.progress.outbox
    }

    pub fn has_begun(&self) -> bool {
        self.progress.renditions.iter().any(|own| own.has_begun)
    }

    /// Notes a frame that was taken from its pad for this many `renditions`. If it goes on, it waits
    /// for them in the outbox.
    pub fn admit(
        &mut self,
        slot: Slot,
        input: Input,
        renditions: usize,
        is_from_fixed_pool: bool,
    ) -> Tag {
        let (times, video) = (input.times(), input.video.clone());
        let length = input.nominal_duration().or(times.duration);
        self.progress.inputs[slot.0] = InputProgress { times, length };
        let ticket = (slot == self.settings.output_slot()).then(|| {
            self.progress.output_pool_is_fixed |= is_from_fixed_pool;
            self.progress.outbox.add_frame(input, renditions)
        });
        Tag {
            ticket,
            times,
            video,
        }
    }

    /// Presents every outcome that is ready.
    pub fn poll(&mut self, element: &Aggregator, meter: &mut Meter) -> Result<(), Halt> {
        while let Some((position, outcome)) = meter.poll()? {
            let slot = Slot::of(position, Side::Distorted);
            match outcome {
                Outcome::Started(start) => self.begin(element, meter, position, start.buffering),
                Outcome::Scored(pair) => self.present_pair(element, position, pair),
                Outcome::Unmatched(frame) => self
                    .release_unmatched(meter, position, frame)
                    .map_err(|halt| self.names.blame(slot, halt))?,
                Outcome::Warning(warning) => self.warn(element, slot, warning),
                Outcome::Window(window) => self.post(element, position, message::window(&window)),
                Outcome::Event(timed) => {
                    let text = self.names.introduce(slot, &timed.event);
                    self.reporter.log(element, LogLevel::Info, &text);
                    let timekeeper = Slot::of(position, self.settings.output_side());
                    let latest = self.progress.inputs[timekeeper.0].times;
                    let message = message::event(&timed.event, latest);
                    reporter::post_scores(element, self.names.sign(position, message));
                }
                Outcome::Concluded(results) => self.present_results(element, position, &results),
                _ => {}
            }
        }
        Ok(())
    }

    fn begin(
        &mut self,
        element: &Aggregator,
        meter: &mut Meter,
        position: usize,
        buffering: Buffering,
    ) {
        self.progress.renditions[position].has_begun = true;
        for slot in Side::BOTH.map(|side| Slot::of(position, side)) {
            self.limits
                .correct_announcement(slot, &self.pads[slot.0], buffering);
            self.names.look_up(meter, slot);
        }
        let lengths = self.progress.inputs.iter().filter_map(|input| input.length);
        self.limits.set_latency(element, buffering, lengths.max());
    }

    fn present_pair(&mut self, element: &Aggregator, position: usize, pair: Pair<Tag>) {
        let &Tag { ticket, times, .. } = match (self.settings.output_side(), &pair.reference) {
            (Side::Reference, Some(reference)) => &reference.tag,
            _ => &pair.distorted.tag,
        };
        let own = &mut self.progress.renditions[position];
        own.mismatches = Mismatches::default();
        own.span.get_or_insert((times, times)).1 = times;
        let message = (pair.scores.is_scored())
            .then(|| self.composers[position].frame(&pair.scores, times, &pair.receipt))
            .map(|message| self.names.sign(position, message));
        if let Some(ticket) = ticket {
            self.outbox().resolve(ticket, position, message.as_ref());
        }
        if let Some(message) = message {
            self.reporter.log(element, LogLevel::Debug, &message);
            if self.settings.frame_message {
                reporter::post_scores(element, message);
            }
        }
    }

    fn release_unmatched(
        &mut self,
        meter: &mut Meter,
        position: usize,
        frame: Unmatched<Tag>,
    ) -> Result<(), Halt> {
        let Tag { ticket, video, .. } = frame.origin.tag;
        if let Some(ticket) = ticket {
            self.outbox().resolve(ticket, position, None);
        }
        if let (Side::Reference, Some(formats), Some(video)) = (frame.side, frame.formats, video) {
            let pad = &self.pads[Slot::of(position, Side::Distorted).0];
            let own = &mut self.progress.renditions[position];
            let warning =
                (own.mismatches).add(formats, (pad, &video.caps), own.has_begun, self.is_live)?;
            meter.warn_about(position, warning);
        }
        Ok(())
    }

    fn present_results(&mut self, element: &Aggregator, position: usize, results: &Results) {
        let span = self.progress.renditions[position].span.take();
        let (first, last) = span.unwrap_or_default();
        let slot = Slot::of(position, Side::Distorted);
        self.failures.extend(
            results
                .failed_gates()
                .map(|text| self.names.introduce(slot, text)),
        );
        match self.composers[position].pooled(
            results,
            self.settings.pool_method.into(),
            Times::spanning(first, last),
        ) {
            Some(pooled) => self.post(element, position, pooled),
            None => self.warn(element, slot, "there were no frames to score"),
        }
    }

    fn warn(&self, element: &Aggregator, slot: Slot, text: impl Display) {
        self.reporter
            .warn(element, &self.names.introduce(slot, text));
    }

    fn post(&self, element: &Aggregator, position: usize, message: gst::Structure) {
        let message = self.names.sign(position, message);
        self.reporter.log(element, LogLevel::Info, &message);
        reporter::post_scores(element, message);
    }

    /// Sends on the frames that are ready or overdue. With `is_idle` it first waits for the scorer.
    pub fn send(
        &mut self,
        element: &Aggregator,
        meter: &mut Meter,
        is_idle: bool,
    ) -> Result<(), Halt> {
        self.poll(element, meter)?;
        let mut limit = self.limits.frames;
        if meter.may_skip() {
            self.progress.outbox.expire(self.limits.latency.into());
        } else if self.settings.pairs_by_content()
            && !self.is_live
            && !self.progress.output_pool_is_fixed
        {
            // Nothing suffers from the wait, and `max-offset` bounds it.
            limit = usize::MAX;
        }
        self.progress.outbox.send(element, usize::MAX)?;
        // Frames without a partner can pile up behind one whose motion needs the next pair. To keep
        // upstream's pool from running dry, that one leaves without its meta; its message follows.
        if is_idle || self.progress.outbox.frames_held() > limit {
            meter.wait()?;
            self.poll(element, meter)?;
            self.progress.outbox.send(element, limit)?;
        }
        Ok(())
    }

    /// Posts the error behind `halt`, after the event that tells of it, and gives the flow return.
    pub fn halt(&mut self, element: &Aggregator, meter: &mut Meter, halt: Halt) -> gst::FlowError {
        if matches!(halt, Halt::Failure(_)) {
            // The failure at hand matters more than any that follows from it.
            let _ = self.poll(element, meter);
        }
        self.reporter.halt(element, halt)
    }
}
