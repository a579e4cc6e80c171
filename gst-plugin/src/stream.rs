//! The streaming thread's work: take the next buffers, and find which belong together.

use std::sync::Arc;

use gst::FlowError;
use gst_base::{Aggregator, AggregatorPad, prelude::*};
use vmaf_twin::Frame;
use vmaf_twin::live::{Decision, Event, Matched, Matcher, Moment, Options, Side, by_timestamp};

use crate::{
    hardware::{self, Devices},
    input::{Arrival, Input, VideoCaps},
    live::{Alarm, Liveness},
    reporter::Halt,
    scoring::Scoring,
    settings::{Pairing, Settings},
};

/// How many more frames of a live input one step may take, so that a burst cannot hold up the output.
const MOST_AT_ONCE: usize = 16;

pub struct Stream {
    options: Options,
    devices: Devices,
    pads: [AggregatorPad; 2],
    video: [Option<Arc<VideoCaps>>; 2],
    liveness: Liveness,
    /// With `pairing=content`.
    matcher: Option<Matcher<Arrival>>,
    scoring: Scoring,
    reached_end: bool,
}

impl Stream {
    pub fn new(settings: Settings, pads: [AggregatorPad; 2]) -> Result<Stream, Halt> {
        let request = settings.request()?;
        let options = settings.live_options(&request)?;
        let plain_pads = pads.clone().map(Cast::upcast);
        Ok(Stream {
            options,
            devices: Devices::new(plain_pads.clone()),
            pads,
            video: Default::default(),
            liveness: Liveness::default(),
            matcher: (settings.pairing == Pairing::Content).then(|| Matcher::new(&options)),
            scoring: Scoring::new(settings, request, &options, plain_pads)?,
            reached_end: false,
        })
    }

    pub fn flush(&mut self) {
        self.scoring.flush();
        self.liveness = Liveness::default();
        if let Some(matcher) = &mut self.matcher {
            *matcher = Matcher::new(&self.options);
        }
    }

    pub fn set_caps(&mut self, element: &Aggregator, side: Side, caps: gst::Caps) -> bool {
        let Some(video) = VideoCaps::new(caps) else {
            return false;
        };
        // Downstream needs caps before the allocation query, but not ahead of older frames.
        if self.is_output(side) && self.scoring.outbox().frames_held() == 0 {
            element.set_src_caps(&video.caps);
        }
        self.video[side as usize] = Some(Arc::new(video));
        true
    }

    pub fn forward_event(&mut self, element: &Aggregator, side: Side, event: gst::Event) {
        if self.is_output(side) {
            self.scoring.outbox().add_event(event);
            // No frame is ready between two steps, so only events leave, and they cannot fail.
            let _ = self.scoring.outbox().send(element, usize::MAX);
        }
    }

    /// How many of an input's buffers we may have at once. `None` if it cannot be scored, which
    /// its first pair will report.
    pub fn buffers_needed(&mut self, element: &Aggregator, side: Side) -> Option<u32> {
        self.update_liveness(element);
        let devices = Side::BOTH.map(|side| {
            let memory = self.video[side as usize].as_ref()?.memory;
            self.devices.announced(side, memory)
        });
        let video = self.video[side as usize].as_ref()?;
        self.scoring.promise(element, side, video, devices)
    }

    /// Consumes at least one buffer or ends the stream, unless an alarm has woken it.
    pub fn aggregate(
        &mut self,
        element: &Aggregator,
        frame_message: bool,
    ) -> Result<gst::FlowSuccess, FlowError> {
        self.scoring.settings.frame_message = frame_message;
        let outcome = match self.step(element) {
            // Whether our input ended or downstream wants no more, the result so far is due.
            Err(Halt::Flow(FlowError::Eos)) => {
                self.reached_end = true;
                self.conclude(element).and(Err(FlowError::Eos.into()))
            }
            outcome => outcome,
        };
        let flow = outcome.map_err(|halt| self.scoring.halt(element, halt));
        if flow.is_err_and(|flow| flow != FlowError::Flushing) {
            self.flush();
        }
        flow.map(|()| gst::FlowSuccess::Ok)
    }

    pub fn alarm(&mut self, element: &Aggregator) -> Alarm {
        // The step may have raised the latency, which would make the alarm late by as much.
        if self.liveness.is_live() {
            self.liveness.update(element);
        }
        let is_eager = Side::BOTH.map(|side| match &self.matcher {
            Some(_) => self.is_wanted(side),
            None => self.liveness.is_stalled(side.other()) && self.liveness.is_live_input(side),
        });
        self.liveness.alarm(self.scoring.is_busy(), is_eager)
    }

    /// Keeps what was scored when the pipeline stops before the end of the stream. A rewind after
    /// the end must not replace the whole stream's results with those of a few frames.
    pub fn stop(mut self, element: &Aggregator) {
        if !self.reached_end
            && self.scoring.has_begun()
            && let Err(halt) = self.conclude(element)
        {
            let _ = self.scoring.halt(element, halt);
        }
    }

    fn pad(&self, side: Side) -> &AggregatorPad {
        &self.pads[side as usize]
    }

    fn peek(&self, side: Side) -> Option<Input> {
        Input::peek(self.pad(side), self.video[side as usize].clone())
    }

    fn is_output(&self, side: Side) -> bool {
        side == self.scoring.settings.output_side()
    }

    fn update_liveness(&mut self, element: &Aggregator) {
        self.liveness.update(element);
        self.scoring.set_live(self.liveness.is_live());
    }

    fn step(&mut self, element: &Aggregator) -> Result<(), Halt> {
        self.update_liveness(element);
        let heads = Side::BOTH.map(|side| self.peek(side));
        for side in Side::BOTH {
            let (pad, head) = (&self.pads[side as usize], heads[side as usize].as_ref());
            if let Some(stall) = self.liveness.listen(side, pad, head) {
                self.scoring.event(stall)?;
            }
        }
        match heads {
            heads if self.matcher.is_some() => self.match_by_content(element, heads)?,
            [Some(reference), Some(distorted)] => self.pair(element, [reference, distorted])?,
            [Some(input), None] => self.outlast(element, Side::Reference, input)?,
            [None, Some(input)] => self.outlast(element, Side::Distorted, input)?,
            [None, None]
                if self.pad(self.scoring.settings.output_side()).is_eos()
                    && Side::BOTH.iter().all(|&side| self.is_gone(side)) =>
            {
                self.end(element)?
            }
            [None, None] => {}
        }
        // With nothing else to do, the scores are wanted now and not with the next frame.
        let is_idle = self.liveness.is_live() && !self.pads.iter().all(|pad| pad.has_buffer());
        self.scoring.send(element, is_idle)
    }

    /// Whether nothing is to be expected of an input for now.
    fn is_gone(&self, side: Side) -> bool {
        self.pad(side).is_eos() || self.liveness.is_stalled(side)
    }

    fn pair(&mut self, element: &Aggregator, inputs: [Input; 2]) -> Result<(), Halt> {
        let moments = inputs.each_ref().map(Input::moment);
        let decision = match self.scoring.settings.pairing {
            Pairing::Timestamp => by_timestamp(moments[0], moments[1]),
            _ => Decision::Pair,
        };
        let side = match decision {
            Decision::Unmatched(side) => side,
            Decision::Pair if inputs[0].is_gap() => Side::Reference,
            Decision::Pair if inputs[1].is_gap() => Side::Distorted,
            Decision::Pair => {
                let [reference, distorted] = inputs;
                let reference = self.take(element, Side::Reference, reference)?;
                let distorted = self.take(element, Side::Distorted, distorted)?;
                return self.scoring.score(element, [reference, distorted]);
            }
        };
        if !inputs[side as usize].is_gap() {
            let text = "a frame has no partner at its running time and is not scored; \
                        if the inputs' timestamps are unrelated, set pairing=order or pairing=content";
            self.scoring.reporter.warn_once(element, text.to_owned());
        }
        // After a jump, the later frame would hold up its live source for as long as the jump. One
        // that is on time waits, since the other input may only be catching up.
        let later = moments[side.other() as usize];
        let both_go = decision != Decision::Pair
            && self.are_far_apart(moments)
            && self
                .liveness
                .is_off_the_clock(later, self.options.max_offset);
        for (own, input) in Side::BOTH.into_iter().zip(inputs) {
            if own == side || both_go {
                self.pass_unscored(own, input)?;
            }
        }
        Ok(())
    }

    fn are_far_apart(&self, [reference, distorted]: [Moment; 2]) -> bool {
        let starts = reference.start.zip(distorted.start);
        starts.is_some_and(|(a, b)| u128::from(a.abs_diff(b)) > self.options.max_offset.as_nanos())
    }

    /// Deals with a buffer on `side` while the other pad has none.
    fn outlast(&mut self, element: &Aggregator, side: Side, input: Input) -> Result<(), Halt> {
        if self.pad(side.other()).is_eos() {
            if !input.is_gap() {
                self.scoring.note_early_end(side.other());
            }
            if !self.is_output(side) && !input.is_gap() {
                return self.end(element);
            }
            self.scoring.interrupt()?;
        } else if !(self.liveness.is_stalled(side.other())
            && self.liveness.is_due(side, input.moment()))
        {
            return Ok(());
        }
        self.pass_unscored(side, input)
    }

    /// Whether the matcher would take this input's next frame. A file is read only as far as needed.
    fn is_wanted(&self, side: Side) -> bool {
        let wanted = self.matcher.as_ref().and_then(Matcher::wants);
        self.liveness.is_live_input(side) || wanted.is_none_or(|wanted| wanted == side)
    }

    fn match_by_content(
        &mut self,
        element: &Aggregator,
        heads: [Option<Input>; 2],
    ) -> Result<(), Halt> {
        let has_ended =
            Side::BOTH.map(|side| heads[side as usize].is_none() && self.pad(side).is_eos());
        for (side, head) in Side::BOTH.into_iter().zip(heads) {
            match head {
                Some(input) if input.is_gap() => self.pass_unscored(side, input)?,
                Some(input) if self.is_wanted(side) => {
                    self.offer(element, side, input)?;
                    // A sink that keeps time lets one step through for each frame of the output.
                    let may_be_faster = !self.is_output(side) && self.liveness.is_live_input(side);
                    for _ in 0..MOST_AT_ONCE * usize::from(may_be_faster) {
                        let Some(next) = self.peek(side).filter(|next| !next.is_gap()) else {
                            break;
                        };
                        self.offer(element, side, next)?;
                    }
                }
                None if has_ended[side as usize]
                    || (has_ended[side.other() as usize] && self.is_gone(side)) =>
                {
                    self.matcher
                        .iter_mut()
                        .for_each(|matcher| matcher.end(side));
                }
                _ => {}
            }
        }
        self.score_matches(element)?;
        if self.matcher.as_ref().is_some_and(Matcher::is_exhausted) {
            self.scoring.interrupt()?;
            if has_ended[self.scoring.settings.output_side() as usize] {
                return self.end(element);
            }
        }
        Ok(())
    }

    fn offer(&mut self, element: &Aggregator, side: Side, input: Input) -> Result<(), Halt> {
        let (frame, arrival) = self.take(element, side, input)?;
        let Some(matcher) = &mut self.matcher else {
            return Ok(());
        };
        let pushed = matcher.push(side, frame, arrival.moment, arrival);
        if let Some(loss) = pushed.as_ref().err().and_then(Event::of_failure) {
            self.scoring.event(loss)?;
        }
        Ok(pushed?)
    }

    fn score_matches(&mut self, element: &Aggregator) -> Result<(), Halt> {
        while let Some(matched) = self.matcher.as_mut().and_then(Matcher::pull) {
            match matched {
                Matched::Pair(pair) => self.scoring.score(element, pair)?,
                Matched::Unmatched(side, arrival) => {
                    self.scoring
                        .unmatched(side, arrival.moment, arrival.ticket)?
                }
                Matched::Event(event) => self.scoring.event(event)?,
            }
        }
        Ok(())
    }

    /// Takes a frame from its pad, to be scored. If it goes on, it waits in the outbox.
    fn take(
        &mut self,
        element: &Aggregator,
        side: Side,
        input: Input,
    ) -> Result<(Frame, Arrival), Halt> {
        let video = input.video.clone().ok_or(FlowError::NotNegotiated)?;
        self.pad(side).drop_buffer();
        let buffer = &input.buffer;
        let (frame, device) = self.devices.frame(side, buffer, &video)?;
        let is_scarce = (self.matcher.is_some() || self.scoring.may_skip())
            && hardware::is_scarce(buffer, video.memory);
        let (times, moment) = (input.times(), input.moment());
        let ticket = self.is_output(side).then(|| {
            let buffer = &input.buffer;
            element.selected_samples(buffer.pts(), buffer.dts(), buffer.duration(), None);
            self.scoring.hold(input, is_scarce)
        });
        let arrival = Arrival {
            ticket,
            times,
            moment,
            video,
            device,
        };
        Ok((frame.scarce(is_scarce), arrival))
    }

    fn pass_unscored(&mut self, side: Side, input: Input) -> Result<(), Halt> {
        self.pad(side).drop_buffer();
        if !input.is_gap() {
            let moment = input.moment();
            let ticket = self
                .is_output(side)
                .then(|| self.scoring.hold(input, false));
            return self.scoring.unmatched(side, moment, ticket);
        }
        if let Some(start) = input.buffer.pts().filter(|_| self.is_output(side)) {
            let gap = gst::event::Gap::new(start, input.buffer.duration());
            self.scoring.outbox().add_event(gap);
        }
        Ok(())
    }

    fn end(&mut self, element: &Aggregator) -> Result<(), Halt> {
        self.finish(element)?;
        self.scoring.send(element, false)?;
        Err(FlowError::Eos.into())
    }

    /// Settles every frame that has been taken.
    fn finish(&mut self, element: &Aggregator) -> Result<(), Halt> {
        if let Some(matcher) = &mut self.matcher {
            Side::BOTH.into_iter().for_each(|side| matcher.end(side));
        }
        self.score_matches(element)?;
        self.scoring.finish(element)
    }

    fn conclude(&mut self, element: &Aggregator) -> Result<(), Halt> {
        self.finish(element)?;
        self.scoring.conclude(element)
    }
}
