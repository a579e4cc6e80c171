//! Takes the meter's outcomes to the bus, and sends each frame on once its scores are out.

use gst::ClockTime;
use gst_base::Aggregator;
use vmaf_twin::meter::{Buffering, Outcome, Pair, Results, Side, Unmatched};

use crate::{
    buffering::Limits,
    description,
    input::{Input, Meter, Tag},
    message::{self, Composer, Times},
    outbox::Outbox,
    reporter::{self, Halt, Reporter},
    scaling::Mismatches,
    settings::{LogLevel, Pairing, Settings},
};

/// What a flush forgets.
#[derive(Default)]
struct Progress {
    outbox: Outbox,
    /// Whether a pair has gone to the scorer.
    has_begun: bool,
    mismatches: Mismatches,
    /// The times of the measurement's first outgoing frame that had a partner, and of its latest.
    span: Option<(Times, Times)>,
    /// Of the latest frame that goes on.
    latest: Times,
    /// The length of each input's latest frame.
    frame_lengths: [Option<ClockTime>; 2],
    output_pool_is_fixed: bool,
}

pub struct Presenter {
    pub settings: Settings,
    pub reporter: Reporter,
    pub limits: Limits,
    pub is_live: bool,
    composer: Composer,
    pads: [gst::Pad; 2],
    progress: Progress,
}

impl Presenter {
    pub fn new(settings: Settings, pads: [gst::Pad; 2]) -> Self {
        Self {
            reporter: Reporter::new(settings.log_level),
            limits: Limits::new(settings.pairing == Pairing::Content),
            is_live: false,
            composer: Composer::new(settings.shortcuts()),
            pads,
            progress: Progress::default(),
            settings,
        }
    }

    pub fn flush(&mut self) {
        self.progress = Progress::default();
    }

    pub fn outbox(&mut self) -> &mut Outbox {
        &mut self.progress.outbox
    }

    pub fn has_begun(&self) -> bool {
        self.progress.has_begun
    }

    /// Notes a frame that was taken from its pad. If it goes on, it waits in the outbox.
    pub fn admit(&mut self, side: Side, input: Input, is_from_fixed_pool: bool) -> Tag {
        let (times, video) = (input.times(), input.video.clone());
        self.progress.frame_lengths[side as usize] = input.nominal_duration().or(times.duration);
        let ticket = (side == self.settings.output_side()).then(|| {
            self.progress.latest = times;
            self.progress.output_pool_is_fixed |= is_from_fixed_pool;
            self.progress.outbox.add_frame(input)
        });
        Tag {
            ticket,
            times,
            video,
        }
    }

    /// Presents every outcome that is ready.
    pub fn poll(&mut self, element: &Aggregator, meter: &mut Meter) -> Result<(), Halt> {
        while let Some((_, outcome)) = meter.poll()? {
            match outcome {
                Outcome::Started(start) => self.begin(element, meter, start.buffering),
                Outcome::Scored(pair) => self.present_pair(element, pair),
                Outcome::Unmatched(frame) => self.release_unmatched(meter, frame)?,
                Outcome::Warning(warning) => self.reporter.warn(element, &warning.to_string()),
                Outcome::Window(window) => self.post(element, message::window(&window)),
                Outcome::Event(timed) => {
                    self.reporter.log(element, LogLevel::Info, &timed.event);
                    reporter::post_scores(
                        element,
                        message::event(&timed.event, self.progress.latest),
                    );
                }
                Outcome::Concluded(results) => self.present_results(element, &results),
                _ => {}
            }
        }
        Ok(())
    }

    fn begin(&mut self, element: &Aggregator, meter: &mut Meter, buffering: Buffering) {
        self.progress.has_begun = true;
        for (side, pad) in Side::BOTH.into_iter().zip(&self.pads) {
            self.limits.correct_announcement(side, pad, buffering);
            if let Some(info) = meter.info_mut(side) {
                info.name = description::file_name(pad);
            }
        }
        let longest = self.progress.frame_lengths.into_iter().flatten().max();
        self.limits.set_latency(element, buffering, longest);
    }

    fn present_pair(&mut self, element: &Aggregator, pair: Pair<Tag>) {
        self.progress.mismatches = Mismatches::default();
        let mut tags = pair
            .reference
            .iter()
            .chain([&pair.distorted])
            .map(|origin| &origin.tag);
        let Some((ticket, times)) = tags.find_map(|tag| Some((tag.ticket?, tag.times))) else {
            return;
        };
        self.progress.span.get_or_insert((times, times)).1 = times;
        let message = (pair.scores.is_scored())
            .then(|| self.composer.frame(&pair.scores, times, &pair.receipt));
        self.progress.outbox.resolve(ticket, message.as_deref());
        if let Some(message) = message {
            self.reporter.log(element, LogLevel::Debug, &message);
            if self.settings.frame_message {
                reporter::post_scores(element, message);
            }
        }
    }

    fn release_unmatched(&mut self, meter: &mut Meter, frame: Unmatched<Tag>) -> Result<(), Halt> {
        let Tag { ticket, video, .. } = frame.origin.tag;
        if let Some(ticket) = ticket {
            self.progress.outbox.resolve(ticket, None);
        }
        if let (Side::Reference, Some(formats), Some(video)) = (frame.side, frame.formats, video) {
            let (wish, has_scored) = (
                (&self.pads[Side::Distorted as usize], &video.caps),
                self.has_begun(),
            );
            meter.warn(
                self.progress
                    .mismatches
                    .add(formats, wish, has_scored, self.is_live)?,
            );
        }
        Ok(())
    }

    fn present_results(&mut self, element: &Aggregator, results: &Results) {
        let (first, last) = self.progress.span.take().unwrap_or_default();
        match self.composer.pooled(
            results,
            self.settings.pool_method.into(),
            Times::spanning(first, last),
        ) {
            Some(pooled) => self.post(element, pooled),
            None => self.reporter.warn(element, "there were no frames to score"),
        }
    }

    fn post(&self, element: &Aggregator, message: gst::Structure) {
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
        } else if self.settings.pairing == Pairing::Content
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
