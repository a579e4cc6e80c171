//! What becomes of frames once they are paired: their scores, their messages, and their way out.

use gst::ClockTime;
use gst_base::{Aggregator, prelude::*};
use vmaf_twin::live::{Event, Inspector, Moment, Notice, Options, Overload, Side, Tracker};
use vmaf_twin::{Format, Frame, Report, Request, Warning};

use crate::{
    hardware::Device,
    input::{Arrival, Input, VideoCaps},
    measurement::Measurement,
    message::{self, Times},
    negotiation,
    outbox::Outbox,
    picture,
    preparation::Preparation,
    reporter::{self, Halt, Reporter},
    settings::{LogLevel, Pairing, Settings},
};

/// How many pairs a scaler may take to follow a change of size: more than a default `queue` holds.
const MAX_PAIRS_TO_FOLLOW: u32 = 256;

/// What a flush forgets.
#[derive(Default)]
struct Progress {
    outbox: Outbox,
    measurement: Option<Measurement>,
    /// How many measurements have begun.
    parts: u32,
    /// The input that ended while the other went on.
    ended_early: Option<Side>,
    /// Pairs in a row whose formats differed.
    mismatches: u32,
    /// Of the latest frame that goes on.
    latest: Times,
    output_is_scarce: bool,
}

pub struct Scoring {
    pub settings: Settings,
    pub reporter: Reporter,
    preparation: Preparation,
    pads: [gst::Pad; 2],
    inspector: Inspector,
    tracker: Tracker,
    /// Opened before any work, so that a bad path fails at once.
    first_report: Option<Report>,
    is_live: bool,
    /// The most frames that the outbox holds, and for how long: what the latency query is told.
    hold: (usize, ClockTime),
    progress: Progress,
}

impl Scoring {
    pub fn new(
        settings: Settings,
        request: Request,
        options: &Options,
        pads: [gst::Pad; 2],
    ) -> Result<Self, Halt> {
        Ok(Scoring {
            reporter: Reporter::new(settings.log_level),
            preparation: Preparation::new(request),
            pads,
            inspector: Inspector::new(
                (settings.pairing != Pairing::Content).then_some("use pairing=content"),
            ),
            tracker: Tracker::new(options, settings.open_journal()?),
            first_report: settings.create_report(1)?,
            is_live: false,
            hold: Default::default(),
            progress: Progress::default(),
            settings,
        })
    }

    pub fn flush(&mut self) {
        self.progress = Progress::default();
        self.tracker.restart();
    }

    pub fn outbox(&mut self) -> &mut Outbox {
        &mut self.progress.outbox
    }

    /// It bears on the measurements that begin from now on.
    pub fn set_live(&mut self, is_live: bool) {
        self.is_live = is_live;
        self.preparation.overload = self.settings.overload_rule(is_live);
    }

    pub fn may_skip(&self) -> bool {
        let current = self.progress.measurement.as_ref();
        current.map_or(self.preparation.overload, |current| {
            current.pacer.overload()
        }) == Overload::Skip
    }

    pub fn is_busy(&self) -> bool {
        let current = self.progress.measurement.as_ref();
        current.is_some_and(|current| current.pacer.is_busy())
    }

    /// Whether any frame has been taken since the last flush.
    pub fn has_begun(&self) -> bool {
        self.progress.measurement.is_some() || self.is_live
    }

    /// Gets ready for an input's video, and returns how many of its buffers we may have at once.
    pub fn promise(
        &mut self,
        element: &Aggregator,
        side: Side,
        video: &VideoCaps,
        devices: [Option<Device>; 2],
    ) -> Option<u32> {
        let format = picture::format(&video.info).ok()?;
        let current = self.progress.measurement.as_ref();
        if let Some(measurement) = current.filter(|measurement| measurement.takes(format)) {
            return Some(self.preparation.promise(side, measurement));
        }
        let measurement = self
            .preparation
            .take(&self.settings, format, devices)
            .ok()?;
        // Frames that are paired by content flow long before the first pair.
        if side == self.settings.output_side() && current.is_none() {
            self.set_latency(element, &measurement, video.frame_duration());
        }
        let held = self.preparation.promise(side, &measurement);
        self.preparation.keep(measurement);
        Some(held)
    }

    fn set_latency(
        &mut self,
        element: &Aggregator,
        measurement: &Measurement,
        frame: Option<ClockTime>,
    ) {
        let frame = frame.unwrap_or(ClockTime::from_nseconds(Moment::USUAL_DURATION as u64));
        let latency = frame.saturating_mul(measurement.hold_limit() as u64);
        self.hold = (measurement.hold_limit(), latency);
        element.set_latency(latency, latency);
    }

    /// Puts a frame that goes on into the outbox, and returns its ticket.
    pub fn hold(&mut self, input: Input, is_scarce: bool) -> u64 {
        self.progress.latest = input.times();
        self.progress.output_is_scarce |= is_scarce;
        self.progress.outbox.add_frame(input)
    }

    pub fn note_early_end(&mut self, side: Side) {
        self.progress.ended_early = Some(side);
    }

    pub fn unmatched(
        &mut self,
        side: Side,
        moment: Moment,
        ticket: Option<u64>,
    ) -> Result<(), Halt> {
        if let Some(ticket) = ticket {
            self.progress.outbox.resolve(ticket, None);
        }
        self.tracker.unmatched(side, moment)?;
        match self.is_live && self.tracker.is_held_up() {
            true => self.interrupt(),
            false => Ok(()),
        }
    }

    pub fn event(&mut self, event: Event) -> Result<(), Halt> {
        if event.breaks_stream() {
            self.interrupt()?;
        }
        Ok(self.tracker.event(event)?)
    }

    /// No pair follows soon, so the latest need not wait for one.
    pub fn interrupt(&mut self) -> Result<(), Halt> {
        let current = self.progress.measurement.as_mut();
        Ok(current.map_or(Ok(()), |current| current.pacer.interrupt())?)
    }

    pub fn score(&mut self, element: &Aggregator, pair: [(Frame, Arrival); 2]) -> Result<(), Halt> {
        let [(reference, of_reference), (distorted, of_distorted)] = pair;
        let (arrivals, format) = ([of_reference, of_distorted], reference.format());
        if format != distorted.format() {
            return self.mismatch(element, arrivals, [format, distorted.format()]);
        }
        (self.progress.mismatches, self.progress.ended_early) = (0, None);
        let current = self.progress.measurement.as_ref();
        if !current.is_some_and(|measurement| measurement.takes(format)) {
            self.begin(element, format, &arrivals)?;
        }
        let tags = arrivals
            .each_ref()
            .map(|arrival| arrival.video.has_full_range);
        for warning in self.inspector.inspect(tags, [&reference, &distorted]) {
            self.reporter.warn(element, &warning.to_string());
        }
        if let Some(measurement) = &mut self.progress.measurement {
            self.tracker
                .pair(arrivals.each_ref().map(|arrival| arrival.moment))?;
            let output = &arrivals[self.settings.output_side() as usize];
            measurement.push([reference, distorted], output)?;
        }
        self.collect(element)
    }

    /// Unequal formats are an error, except while a scaler catches up with a change in mid-stream,
    /// or with a live reference that came late. A live stream that has been scored goes on in any case.
    fn mismatch(
        &mut self,
        element: &Aggregator,
        arrivals: [Arrival; 2],
        [reference, distorted]: [Format; 2],
    ) -> Result<(), Halt> {
        let text = format!("the reference is {reference} but the distorted video is {distorted}");
        let has_scored = self.progress.parts > 0;
        let will_follow = match self.progress.mismatches {
            0 => {
                (has_scored || self.is_live)
                    && negotiation::ask_to_follow(
                        &self.pads[Side::Distorted as usize],
                        &arrivals[0].video.caps,
                    )
            }
            pairs => pairs < MAX_PAIRS_TO_FOLLOW,
        };
        if !(will_follow || has_scored && self.is_live) {
            let text = format!(
                "{text}; put videoconvertscale method=catrom dither=none add-borders=false before \
                 dist_sink to make them equal"
            );
            return Err(Halt::failure(gst::StreamError::Format, text));
        }
        self.progress.mismatches = self.progress.mismatches.saturating_add(1);
        let text = format!("{text}; frames are not scored until upstream has followed");
        self.reporter.warn_once(element, text);
        for (side, arrival) in Side::BOTH.into_iter().zip(arrivals) {
            self.unmatched(side, arrival.moment, arrival.ticket)?;
        }
        Ok(())
    }

    fn begin(
        &mut self,
        element: &Aggregator,
        format: Format,
        arrivals: &[Arrival; 2],
    ) -> Result<(), Halt> {
        self.progress.parts += 1;
        let part = self.progress.parts;
        if self.progress.measurement.is_some() {
            self.finish(element)?;
            self.conclude(element)?;
            let path = self.settings.results_path(part);
            let file = path.map(|path| format!(", written to {}", path.display()));
            let file = file.unwrap_or_default();
            let text = format!("the video goes on as {format}, in a new measurement{file}");
            self.reporter.warn(element, &text);
        }
        let devices = arrivals.each_ref().map(|arrival| arrival.device.clone());
        let mut measurement = self.preparation.take(&self.settings, format, devices)?;
        for (side, pad) in Side::BOTH.into_iter().zip(&self.pads) {
            self.preparation.correct_promise(side, pad, &measurement);
        }
        measurement.report = match self.first_report.take() {
            Some(report) => Some(report),
            None => self.settings.create_report(part)?,
        };
        for warning in measurement.pacer.scorer().warnings() {
            self.reporter.warn_once(element, warning.to_string());
        }
        let length = |arrival: &Arrival| arrival.video.frame_duration().or(arrival.times.duration);
        self.set_latency(
            element,
            &measurement,
            arrivals.iter().filter_map(length).max(),
        );
        self.progress.measurement = Some(measurement);
        Ok(())
    }

    /// Takes the scores that are ready to the bus and to their buffers.
    fn collect(&mut self, element: &Aggregator) -> Result<(), Halt> {
        loop {
            self.announce(element)?;
            let current = self.progress.measurement.as_mut();
            let pulled = current
                .map(|current| current.pull(&mut self.tracker))
                .transpose()?;
            let Some((ticket, scores)) = pulled.flatten() else {
                return Ok(());
            };
            if let Some(ticket) = ticket {
                self.progress.outbox.resolve(ticket, scores.as_deref());
            }
            // This frame may have closed the window before its own.
            self.announce(element)?;
            if let Some(scores) = scores {
                self.reporter.log(element, LogLevel::Debug, &scores);
                if self.settings.frame_message {
                    reporter::post_scores(element, scores);
                }
            }
        }
    }

    /// Posts the windows and events.
    fn announce(&mut self, element: &Aggregator) -> Result<(), Halt> {
        let current = self.progress.measurement.as_mut();
        if let Some(loss) = current.and_then(|current| current.pacer.take_loss()) {
            self.tracker.event(loss)?;
        }
        while let Some(notice) = self.tracker.pull() {
            let message = message::notice(&notice, self.progress.latest);
            match &notice {
                Notice::Event { event, .. } => self.reporter.log(element, LogLevel::Info, event),
                Notice::Window(_) => self.reporter.log(element, LogLevel::Info, &message),
            }
            reporter::post_scores(element, message);
        }
        Ok(())
    }

    /// Sends on the frames that are ready or overdue. With `is_idle` it first waits for the scorer.
    pub fn send(&mut self, element: &Aggregator, is_idle: bool) -> Result<(), Halt> {
        let (mut limit, latency) = self.hold;
        if self.may_skip() {
            self.progress.outbox.expire(latency.into());
        } else if self.settings.pairing == Pairing::Content
            && !self.is_live
            && !self.progress.output_is_scarce
        {
            // Nothing suffers from the wait, and the matcher bounds it.
            limit = usize::MAX;
        }
        self.collect(element)?;
        self.progress.outbox.send(element, usize::MAX)?;
        // Frames without a partner can pile up behind one whose motion needs the next pair. To keep
        // upstream's pool from running dry, that one leaves without its meta; its message follows.
        if is_idle || self.progress.outbox.frames_held() > limit {
            if let Some(measurement) = &mut self.progress.measurement {
                measurement.pacer.wait()?;
            }
            self.collect(element)?;
            self.progress.outbox.send(element, limit)?;
        }
        Ok(())
    }

    /// Waits for the scores of every pair so far.
    pub fn finish(&mut self, element: &Aggregator) -> Result<(), Halt> {
        if let Some(measurement) = &mut self.progress.measurement {
            measurement.pacer.finish()?;
        }
        self.collect(element)
    }

    /// Ends a finished measurement: warns of what it left out, writes its file, posts its pooled scores.
    pub fn conclude(&mut self, element: &Aggregator) -> Result<(), Halt> {
        let measurement = self.progress.measurement.take();
        let summary = measurement
            .as_ref()
            .map(|measurement| measurement.pacer.scorer().summary());
        let counts = self.tracker.conclude(summary.as_ref())?;
        self.announce(element)?;
        let pairs = summary.as_ref().map_or(0, |summary| summary.frames);
        let of_end = self
            .progress
            .ended_early
            .take()
            .map(|side| Warning::of_early_end(side, pairs, "pairing=content"));
        for warning in of_end.into_iter().chain(counts.warnings()) {
            self.reporter.warn(element, &warning.to_string());
        }
        let Some((measurement, summary)) = measurement.zip(summary) else {
            self.reporter.warn(element, "there were no frames to score");
            return Ok(());
        };
        let pooled =
            measurement.conclude(&self.settings, &self.preparation.request, &summary, counts)?;
        self.reporter.log(element, LogLevel::Info, &pooled);
        reporter::post_scores(element, pooled);
        Ok(())
    }

    /// Posts the error behind `halt`, after the event that tells of it, and gives the flow return.
    pub fn halt(&mut self, element: &Aggregator, halt: Halt) -> gst::FlowError {
        // The failure at hand matters more than one to log it.
        let _ = self.announce(element);
        self.reporter.halt(element, halt)
    }
}
