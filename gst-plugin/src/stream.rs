//! The streaming thread's work: take the next buffers, pair them, score them, send them on.

use std::sync::Arc;

use gst::FlowError;
use gst_base::{Aggregator, AggregatorPad, prelude::*};
use vmaf_twin::{Format, Report};

use crate::{
    hardware::{Device, Devices},
    input::{Input, VideoCaps},
    measurement::Measurement,
    negotiation,
    outbox::Outbox,
    pairing::{self, Decision, Side},
    picture,
    preparation::Preparation,
    reporter::{self, Halt, Reporter},
    settings::{LogLevel, Pairing, Settings},
};

/// How many pairs a scaler may take to follow a change of size: more than a default `queue` holds.
const MAX_PAIRS_TO_FOLLOW: u32 = 256;

/// Stands in for a frame's length in the latency of a stream that states neither rate nor duration.
const USUAL_FRAME: gst::ClockTime = gst::ClockTime::from_mseconds(40);

/// What a flush forgets.
#[derive(Default)]
struct Progress {
    outbox: Outbox,
    measurement: Option<Measurement>,
    /// How many measurements have begun.
    parts: u32,
    /// Each input's frames without a partner, since the last pooled message.
    unmatched: [u64; 2],
    /// The input that ended while the other went on.
    ended_early: Option<Side>,
    /// Pairs in a row whose formats differed.
    mismatches: u32,
}

pub struct Stream {
    pub settings: Settings,
    preparation: Preparation,
    devices: Devices,
    reporter: Reporter,
    pads: [AggregatorPad; 2],
    video: [Option<Arc<VideoCaps>>; 2],
    /// Opened before any work, so that a bad path fails at once.
    first_report: Option<Report>,
    progress: Progress,
    reached_end: bool,
}

impl Stream {
    pub fn new(settings: Settings, pads: [AggregatorPad; 2]) -> Result<Stream, Halt> {
        Ok(Stream {
            preparation: Preparation::new(settings.request()?),
            devices: Devices::new(pads.clone().map(Cast::upcast)),
            first_report: settings.create_report(1)?,
            reporter: Reporter::new(settings.log_level),
            settings,
            pads,
            video: Default::default(),
            progress: Progress::default(),
            reached_end: false,
        })
    }

    pub fn flush(&mut self) {
        self.progress = Progress::default();
    }

    pub fn set_caps(&mut self, element: &Aggregator, side: Side, caps: gst::Caps) -> bool {
        let Some(video) = VideoCaps::new(caps) else {
            return false;
        };
        // Downstream needs caps before the allocation query, but not ahead of older frames.
        if side == self.settings.output_side() && self.progress.outbox.frames_held() == 0 {
            element.set_src_caps(&video.caps);
        }
        self.video[side as usize] = Some(Arc::new(video));
        true
    }

    pub fn forward_event(&mut self, element: &Aggregator, side: Side, event: gst::Event) {
        if side == self.settings.output_side() {
            self.progress.outbox.add_event(event);
            // No frame is ready between two steps, so only events leave, and they cannot fail.
            let _ = self.progress.outbox.send(element, usize::MAX);
        }
    }

    /// How many of an input's buffers we may have at once. `None` if it cannot be scored, which
    /// its first pair will report.
    pub fn buffers_needed(&mut self, side: Side) -> Option<u32> {
        let format = picture::format(&self.video[side as usize].as_ref()?.info).ok()?;
        let current = self.progress.measurement.as_ref();
        if let Some(measurement) = current.filter(|measurement| measurement.takes(format)) {
            return Some(self.preparation.promise(side, measurement));
        }
        let devices = Side::BOTH.map(|side| {
            let memory = self.video[side as usize].as_ref()?.memory;
            self.devices.announced(side, memory)
        });
        let measurement = self
            .preparation
            .take(&self.settings, format, devices)
            .ok()?;
        let held = self.preparation.promise(side, &measurement);
        self.preparation.keep(measurement);
        Some(held)
    }

    /// Consumes at least one buffer, or ends the stream.
    pub fn aggregate(&mut self, element: &Aggregator) -> Result<gst::FlowSuccess, FlowError> {
        let outcome = match self.step(element) {
            // Whether our input ended or downstream wants no more, the result so far is due.
            Err(Halt::Flow(FlowError::Eos)) => {
                self.reached_end = true;
                self.conclude(element).and(Err(FlowError::Eos.into()))
            }
            outcome => outcome,
        };
        let flow = outcome.map_err(|halt| self.reporter.halt(element, halt));
        if flow.is_err_and(|flow| flow != FlowError::Flushing) {
            self.flush();
        }
        flow.map(|()| gst::FlowSuccess::Ok)
    }

    /// Keeps what was scored when the pipeline stops before the end of the stream. A rewind after
    /// the end must not replace the whole stream's results with those of a few frames.
    pub fn stop(mut self, element: &Aggregator) {
        if !self.reached_end
            && self.progress.measurement.is_some()
            && let Err(halt) = self.conclude(element)
        {
            let _ = self.reporter.halt(element, halt);
        }
    }

    fn step(&mut self, element: &Aggregator) -> Result<(), Halt> {
        let peek = |side| Input::peek(self.pad(side), self.video[side as usize].clone());
        match Side::BOTH.map(peek) {
            [Some(reference), Some(distorted)] => self.pair(element, [reference, distorted])?,
            [Some(input), None] => self.outlast(element, Side::Reference, input)?,
            [None, Some(input)] => self.outlast(element, Side::Distorted, input)?,
            [None, None] if self.pads.iter().all(|pad| pad.is_eos()) => self.end(element)?,
            [None, None] => {}
        }
        self.send(element)
    }

    fn pad(&self, side: Side) -> &AggregatorPad {
        &self.pads[side as usize]
    }

    fn pair(&mut self, element: &Aggregator, inputs: [Input; 2]) -> Result<(), Halt> {
        let [reference, distorted] = inputs;
        let decision = match self.settings.pairing {
            Pairing::Timestamp => pairing::by_timestamp(reference.slot(), distorted.slot()),
            Pairing::Order => Decision::Pair,
        };
        let (side, input) = match decision {
            Decision::Unmatched(Side::Reference) => (Side::Reference, reference),
            Decision::Unmatched(Side::Distorted) => (Side::Distorted, distorted),
            Decision::Pair if reference.is_gap() => (Side::Reference, reference),
            Decision::Pair if distorted.is_gap() => (Side::Distorted, distorted),
            Decision::Pair => return self.score(element, [reference, distorted]),
        };
        if !input.is_gap() {
            let text = "a frame has no partner at its running time and is not scored; \
                        if the inputs' timestamps are unrelated, set pairing=order";
            self.reporter.warn_once(element, text.to_owned());
        }
        self.pass_unscored(side, input);
        Ok(())
    }

    /// Deals with a buffer on `side` while the other pad has none.
    fn outlast(&mut self, element: &Aggregator, side: Side, input: Input) -> Result<(), Halt> {
        if !self.pad(side.other()).is_eos() {
            return Ok(());
        }
        if !input.is_gap() {
            self.progress.ended_early = Some(side.other());
        }
        if side != self.settings.output_side() && !input.is_gap() {
            return self.end(element);
        }
        self.finish_scoring(element)?;
        self.pass_unscored(side, input);
        Ok(())
    }

    fn end(&mut self, element: &Aggregator) -> Result<(), Halt> {
        self.finish_scoring(element)?;
        self.send(element)?;
        Err(FlowError::Eos.into())
    }

    fn pass_unscored(&mut self, side: Side, input: Input) {
        self.pad(side).drop_buffer();
        self.progress.unmatched[side as usize] += u64::from(!input.is_gap());
        if side != self.settings.output_side() {
            return;
        }
        let outbox = &mut self.progress.outbox;
        match input.buffer.pts() {
            Some(start) if input.is_gap() => {
                outbox.add_event(gst::event::Gap::new(start, input.buffer.duration()));
            }
            _ => outbox.add_frame(input, None),
        }
    }

    fn score(&mut self, element: &Aggregator, inputs: [Input; 2]) -> Result<(), Halt> {
        let [Some(reference), Some(distorted)] = inputs.each_ref().map(|input| input.video.clone())
        else {
            return Err(FlowError::NotNegotiated.into());
        };
        let format = picture::format(&reference.info)?;
        let distorted_format = picture::format(&distorted.info)?;
        if format != distorted_format {
            return self.mismatch(element, inputs, &reference.caps, [format, distorted_format]);
        }
        self.progress.mismatches = 0;
        for pad in &self.pads {
            pad.drop_buffer();
        }
        let mut import = |side: Side, video| {
            self.devices
                .frame(side, &inputs[side as usize].buffer, video)
        };
        let (reference, reference_device) = import(Side::Reference, &reference)?;
        let (distorted, distorted_device) = import(Side::Distorted, &distorted)?;
        let current = self.progress.measurement.as_ref();
        if !current.is_some_and(|measurement| measurement.takes(format)) {
            self.begin(
                element,
                format,
                &inputs,
                [reference_device, distorted_device],
            )?;
        }
        let output = match (self.settings.output_side(), inputs) {
            (Side::Reference, [input, _]) | (Side::Distorted, [_, input]) => input,
        };
        let buffer = &output.buffer;
        element.selected_samples(buffer.pts(), buffer.dts(), buffer.duration(), None);
        if let Some(measurement) = &mut self.progress.measurement {
            let index = measurement.push(reference, distorted, output.times())?;
            self.progress.outbox.add_frame(output, Some(index));
        }
        self.collect(element)
    }

    /// Unequal formats are an error, except while a scaler catches up with a change in mid-stream.
    fn mismatch(
        &mut self,
        element: &Aggregator,
        inputs: [Input; 2],
        reference_caps: &gst::Caps,
        [reference, distorted]: [Format; 2],
    ) -> Result<(), Halt> {
        let text = format!("the reference is {reference} but the distorted video is {distorted}");
        let distorted_pad = self.pad(Side::Distorted).upcast_ref();
        let will_follow = match self.progress.mismatches {
            0 => {
                self.progress.parts > 0 && negotiation::ask_to_follow(distorted_pad, reference_caps)
            }
            pairs => pairs < MAX_PAIRS_TO_FOLLOW,
        };
        if !will_follow {
            let text = format!("{text}; put videoconvertscale before dist_sink to make them equal");
            return Err(Halt::failure(gst::StreamError::Format, text));
        }
        self.progress.mismatches += 1;
        let text = format!("{text}; frames are not scored until upstream has followed");
        self.reporter.warn_once(element, text);
        for (side, input) in Side::BOTH.into_iter().zip(inputs) {
            self.pass_unscored(side, input);
        }
        Ok(())
    }

    fn begin(
        &mut self,
        element: &Aggregator,
        format: Format,
        inputs: &[Input; 2],
        devices: [Option<Device>; 2],
    ) -> Result<(), Halt> {
        self.progress.parts += 1;
        let part = self.progress.parts;
        if self.progress.measurement.is_some() {
            self.conclude(element)?;
            self.send(element)?;
            let path = self.settings.results_path(part);
            let file = path.map(|path| format!(", written to {}", path.display()));
            let file = file.unwrap_or_default();
            let text = format!("the video goes on as {format}, in a new measurement{file}");
            self.reporter.warn(element, &text);
        }
        let mut measurement = self.preparation.take(&self.settings, format, devices)?;
        for side in Side::BOTH {
            let pad = self.pad(side).upcast_ref();
            self.preparation.correct_promise(side, pad, &measurement);
        }
        measurement.report = match self.first_report.take() {
            Some(report) => Some(report),
            None => self.settings.create_report(part)?,
        };
        for warning in measurement.scorer.warnings() {
            self.reporter.warn_once(element, warning.to_string());
        }
        let length = |input: &Input| input.nominal_duration().or(input.duration());
        let frame = inputs
            .iter()
            .filter_map(length)
            .max()
            .unwrap_or(USUAL_FRAME);
        let latency = frame.saturating_mul(measurement.hold_limit() as u64);
        element.set_latency(latency, latency);
        self.progress.measurement = Some(measurement);
        Ok(())
    }

    /// Takes the scores that are ready to the bus and to their buffers.
    fn collect(&mut self, element: &Aggregator) -> Result<(), Halt> {
        let Some(measurement) = &mut self.progress.measurement else {
            return Ok(());
        };
        while let Some((index, scores)) = measurement.pull()? {
            self.progress.outbox.resolve(index, scores.as_deref());
            if let Some(scores) = scores {
                self.reporter.log(element, LogLevel::Debug, &scores);
                if self.settings.frame_message {
                    reporter::post_scores(element, scores);
                }
            }
        }
        Ok(())
    }

    fn send(&mut self, element: &Aggregator) -> Result<(), Halt> {
        let measurement = self.progress.measurement.as_ref();
        let limit = measurement.map_or(0, Measurement::hold_limit);
        self.progress.outbox.send(element, usize::MAX)?;
        // Frames without a partner can pile up behind one whose motion needs the next pair. To keep
        // upstream's pool from running dry, that one leaves without its meta; its message follows.
        if self.progress.outbox.frames_held() > limit {
            if let Some(measurement) = &mut self.progress.measurement {
                measurement.scorer.wait()?;
            }
            self.collect(element)?;
            self.progress.outbox.send(element, limit)?;
        }
        Ok(())
    }

    fn finish_scoring(&mut self, element: &Aggregator) -> Result<(), Halt> {
        if let Some(measurement) = &mut self.progress.measurement {
            measurement.finish()?;
        }
        self.collect(element)
    }

    /// Ends the measurement: warns of what it left out, writes its file, posts its pooled scores.
    fn conclude(&mut self, element: &Aggregator) -> Result<(), Halt> {
        self.finish_scoring(element)?;
        let measurement = self.progress.measurement.take();
        let pairs = measurement.as_ref().map_or(0, Measurement::pairs);
        let [reference, distorted] = std::mem::take(&mut self.progress.unmatched);
        if let Some(side) = self.progress.ended_early.take() {
            let text = format!(
                "the {} video ended first, after {pairs} pairs of frames",
                side.name()
            );
            self.reporter.warn(element, &text);
        }
        if reference + distorted > 0 {
            let text = format!(
                "{reference} reference and {distorted} distorted frames had no partner and were not scored"
            );
            self.reporter.warn(element, &text);
        }
        let Some(measurement) = measurement else {
            self.reporter.warn(element, "there were no frames to score");
            return Ok(());
        };
        let request = &self.preparation.request;
        let pooled = measurement.conclude(&self.settings, request, reference + distorted)?;
        self.reporter.log(element, LogLevel::Info, &pooled);
        reporter::post_scores(element, pooled);
        Ok(())
    }
}
