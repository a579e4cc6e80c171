//! The streaming thread's work: it decides which pad's buffer to take next, and gives it to the meter.

use std::sync::Arc;
use std::time::Duration;

use gst::FlowError;
use gst_base::{Aggregator, AggregatorPad, prelude::*};
use vmaf_twin::Orientation;
use vmaf_twin::meter::{InputInfo, Side, Timing};

use crate::{
    description,
    hardware::{self, Devices},
    input::{Input, Meter, VideoCaps},
    live::{Alarm, Liveness},
    logging::CAT,
    picture,
    presenter::Presenter,
    reporter::Halt,
    settings::{Pairing, Settings},
};

/// How many more frames of a live input one step may take, so that a burst cannot hold up the output.
const MOST_AT_ONCE: usize = 16;

pub struct Stream {
    meter: Meter,
    presenter: Presenter,
    devices: Arc<Devices>,
    pads: [AggregatorPad; 2],
    video: [Option<Arc<VideoCaps>>; 2],
    /// What each input's latest tags say.
    orientations: [Option<Orientation>; 2],
    liveness: Liveness,
    by_content: bool,
    reached_end: bool,
}

impl Stream {
    pub fn new(settings: Settings, pads: [AggregatorPad; 2]) -> Result<Stream, Halt> {
        let plain_pads = pads.clone().map(Cast::upcast);
        Ok(Stream {
            meter: Meter::new(
                settings.for_meter()?,
                (!settings.no_reference).then(InputInfo::default),
                vec![InputInfo::default()],
            )?,
            by_content: settings.pairing == Pairing::Content && !settings.no_reference,
            presenter: Presenter::new(settings, plain_pads.clone()),
            devices: Devices::new(plain_pads),
            pads,
            video: Default::default(),
            orientations: [None; 2],
            liveness: Liveness::default(),
            reached_end: false,
        })
    }

    pub fn devices(&self) -> &Arc<Devices> {
        &self.devices
    }

    pub fn flush(&mut self) {
        self.meter.restart();
        self.presenter.flush();
        self.liveness = Liveness::default();
    }

    pub fn set_caps(&mut self, element: &Aggregator, side: Side, caps: gst::Caps) -> bool {
        gst::debug!(CAT, obj = element, "the {side} video is {caps}");
        let stated = description::as_stated(self.pad(side).upcast_ref(), &caps);
        let Some(video) = VideoCaps::new(stated).map(|video| video.passed_on_as(caps)) else {
            return false;
        };
        // Downstream needs caps before the allocation query, but not ahead of older frames.
        if self.is_output(side) && self.presenter.outbox().frames_held() == 0 {
            element.set_src_caps(&video.caps);
        }
        self.video[side as usize] = Some(Arc::new(video));
        true
    }

    pub fn forward_event(&mut self, element: &Aggregator, side: Side, event: gst::Event) {
        if let (gst::EventView::Tag(tags), Some(info)) = (event.view(), self.meter.info_mut(side)) {
            description::add_tags(info, tags.tag());
            let known = &mut self.orientations[side as usize];
            *known = description::orientation_of_tags(tags.tag()).or(*known);
        }
        if self.is_output(side) {
            self.presenter.outbox().add_event(event);
            // No frame is ready between two steps, so only events leave, and they cannot fail.
            let _ = self.presenter.outbox().send(element, usize::MAX);
        }
    }

    /// Gets ready for an input's video, and returns how many of its buffers we may have at once.
    /// `None` if it cannot be scored, which its first pair will report.
    pub fn buffers_needed(&mut self, element: &Aggregator, side: Side) -> Option<u32> {
        self.update_liveness(element);
        let devices = Vec::from_iter(Side::BOTH.into_iter().filter_map(|side| {
            let memory = self.video[side as usize].as_ref()?.memory;
            self.devices.announced(side, memory)
        }));
        let video = self.video[side as usize].as_ref()?;
        let buffering = self
            .meter
            .prepare(picture::format(&video.info).ok()?, &devices)
            .ok()?;
        // Frames that are paired by content flow long before the first pair.
        if self.is_output(side) && !self.presenter.has_begun() {
            self.presenter
                .limits
                .set_latency(element, buffering, video.frame_duration());
        }
        Some(self.presenter.limits.announce(side, buffering))
    }

    /// Consumes at least one buffer or ends the stream, unless an alarm has woken it.
    pub fn aggregate(
        &mut self,
        element: &Aggregator,
        frame_message: bool,
    ) -> Result<gst::FlowSuccess, FlowError> {
        self.presenter.settings.frame_message = frame_message;
        let outcome = match self.step(element) {
            // Whether our input ended or downstream wants no more, the result so far is due.
            Err(Halt::Flow(FlowError::Eos)) => {
                self.reached_end = true;
                self.conclude(element).and(Err(FlowError::Eos.into()))
            }
            outcome => outcome,
        };
        let flow = outcome.map_err(|halt| self.presenter.halt(element, &mut self.meter, halt));
        if flow.is_err_and(|flow| flow != FlowError::Flushing) {
            self.flush();
        }
        flow.map(|()| gst::FlowSuccess::Ok)
    }

    pub fn alarm(&mut self, element: &Aggregator) -> Alarm {
        // The step may have raised the latency, which would make the alarm late by as much.
        if self.liveness.is_live() {
            self.update_liveness(element);
        }
        let is_eager = Side::BOTH.map(|side| match self.by_content {
            true => self.is_wanted(side),
            false => self.liveness.is_stalled(side.other()) && self.liveness.is_live_input(side),
        });
        self.liveness.alarm(self.meter.is_busy(), is_eager)
    }

    pub fn mark_interrupted(&mut self) {
        self.meter
            .mark_incomplete("the pipeline was stopped before the end of the stream");
    }

    /// Keeps what was scored when the pipeline stops before the end of the stream. A rewind after
    /// the end must not replace the whole stream's results with those of a few frames.
    pub fn stop(mut self, element: &Aggregator) {
        if self.reached_end || !(self.presenter.has_begun() || self.presenter.is_live) {
            return;
        }
        self.mark_interrupted();
        if let Err(halt) = self.conclude(element) {
            let _ = self.presenter.halt(element, &mut self.meter, halt);
        }
    }

    fn pad(&self, side: Side) -> &AggregatorPad {
        &self.pads[side as usize]
    }

    fn peek(&self, side: Side) -> Option<Input> {
        Input::peek(self.pad(side), self.video[side as usize].clone())
    }

    fn is_output(&self, side: Side) -> bool {
        side == self.presenter.settings.output_side()
    }

    fn update_liveness(&mut self, element: &Aggregator) {
        self.liveness.update(element, &mut self.meter);
        self.presenter.is_live = self.liveness.is_live();
    }

    fn step(&mut self, element: &Aggregator) -> Result<(), Halt> {
        self.update_liveness(element);
        let heads = Side::BOTH.map(|side| self.peek(side));
        let has_reference = !self.presenter.settings.no_reference;
        for side in Side::BOTH
            .into_iter()
            .filter(|&side| has_reference || side == Side::Distorted)
        {
            let (pad, head) = (&self.pads[side as usize], heads[side as usize].as_ref());
            self.liveness.watch(&mut self.meter, side, pad, head)?;
        }
        match heads {
            [_, head] if !has_reference => self.take_only(element, head)?,
            heads if self.by_content => self.take_wanted(element, heads)?,
            [Some(reference), Some(distorted)] => {
                self.take_both(element, [reference, distorted])?
            }
            [Some(input), None] => self.take_alone(element, Side::Reference, input)?,
            [None, Some(input)] => self.take_alone(element, Side::Distorted, input)?,
            [None, None]
                if self.pad(self.presenter.settings.output_side()).is_eos()
                    && Side::BOTH.iter().all(|&side| self.is_gone(side)) =>
            {
                self.end(element)?
            }
            [None, None] => {}
        }
        // With nothing else to do, the scores are wanted now and not with the next frame.
        let is_idle = self.liveness.is_live() && !self.pads.iter().all(|pad| pad.has_buffer());
        self.presenter.send(element, &mut self.meter, is_idle)
    }

    /// Whether nothing is to be expected of an input for now.
    fn is_gone(&self, side: Side) -> bool {
        self.pad(side).is_eos() || self.liveness.is_stalled(side)
    }

    /// A frame whose partner is yet to come stays on its pad, so that we hold no more than we must.
    fn take_both(&mut self, element: &Aggregator, inputs: [Input; 2]) -> Result<(), Halt> {
        let timings = inputs.each_ref().map(Input::timing);
        let gap = Side::BOTH
            .into_iter()
            .find(|&side| inputs[side as usize].is_gap());
        let too_early = match gap {
            // A gap goes first unless the other frame is earlier.
            Some(gap) if timings[gap as usize].start <= timings[gap.other() as usize].start => None,
            _ => self.meter.look_ahead(0, timings[0], timings[1]),
        };
        let mut each = Side::BOTH.into_iter().zip(inputs);
        let Some(side) = too_early.or(gap) else {
            return each.try_for_each(|(side, input)| self.take(element, side, input));
        };
        // After a jump, the later frame would hold up its live source for as long as the jump. One
        // that is on time waits, since the other input may only be catching up.
        let max_offset = Duration::from_secs_f64(self.presenter.settings.max_offset);
        let both_go = self.presenter.settings.pairing == Pairing::Timestamp
            && are_further_apart(timings, max_offset)
            && self
                .liveness
                .is_off_the_clock(timings[side.other() as usize], max_offset);
        each.filter(|(own, _)| *own == side || both_go)
            .try_for_each(|(own, input)| self.pass_unscored(element, own, input))
    }

    /// For a video that has no reference.
    fn take_only(&mut self, element: &Aggregator, head: Option<Input>) -> Result<(), Halt> {
        match head {
            Some(input) if input.is_gap() => self.pass_unscored(element, Side::Distorted, input),
            Some(input) => self.take(element, Side::Distorted, input),
            None if self.pad(Side::Distorted).is_eos() => self.end(element),
            None => Ok(()),
        }
    }

    /// Deals with a buffer on `side` while the other pad has none.
    fn take_alone(&mut self, element: &Aggregator, side: Side, input: Input) -> Result<(), Halt> {
        if self.pad(side.other()).is_eos() {
            self.meter.end(side.other())?;
            if !self.is_output(side) && !input.is_gap() {
                self.meter.end_unread(side, None)?;
                return self.end(element);
            }
        } else if !(self.liveness.is_stalled(side.other())
            && self.liveness.is_due(side, input.timing()))
        {
            gst::log!(
                CAT,
                obj = element,
                "the {side} frame at {} waits for the other input",
                input.buffer.pts().display()
            );
            return Ok(());
        }
        self.pass_unscored(element, side, input)
    }

    /// Whether the meter would take this input's next frame. A file is read only as far as needed.
    fn is_wanted(&self, side: Side) -> bool {
        self.liveness.is_live_input(side)
            || self
                .meter
                .wants()
                .is_none_or(|wanted| wanted.side() == side)
    }

    /// For pairing by content, which takes each input at its own pace.
    fn take_wanted(&mut self, element: &Aggregator, heads: [Option<Input>; 2]) -> Result<(), Halt> {
        let has_ended =
            Side::BOTH.map(|side| heads[side as usize].is_none() && self.pad(side).is_eos());
        for (side, head) in Side::BOTH.into_iter().zip(heads) {
            match head {
                Some(input) if input.is_gap() => self.pass_unscored(element, side, input)?,
                Some(input) if self.is_wanted(side) => {
                    self.take(element, side, input)?;
                    // A sink that keeps time lets one step through for each frame of the output.
                    let may_be_faster = !self.is_output(side) && self.liveness.is_live_input(side);
                    for _ in 0..MOST_AT_ONCE * usize::from(may_be_faster) {
                        let Some(next) = self.peek(side).filter(|next| !next.is_gap()) else {
                            break;
                        };
                        self.take(element, side, next)?;
                    }
                }
                None if has_ended[side as usize]
                    || (has_ended[side.other() as usize] && self.is_gone(side)) =>
                {
                    self.meter.end(side)?
                }
                _ => {}
            }
        }
        let output = self.presenter.settings.output_side();
        if !(self.meter.is_exhausted() && has_ended[output as usize]) {
            return Ok(());
        }
        if !has_ended[output.other() as usize] {
            self.meter.end_unread(output.other(), None)?;
        }
        self.end(element)
    }

    /// Takes a frame from its pad, to be scored.
    fn take(&mut self, element: &Aggregator, side: Side, mut input: Input) -> Result<(), Halt> {
        let video = input.video.clone().ok_or(FlowError::NotNegotiated)?;
        self.pad(side).drop_buffer();
        let (buffer, timing) = (&input.buffer, input.timing());
        gst::log!(
            CAT,
            obj = element,
            "taking the {side} frame at {}",
            buffer.pts().display()
        );
        // Finding out costs time, and matters only where frames can wait.
        let is_from_fixed_pool = (self.by_content || self.meter.may_skip())
            && hardware::is_from_fixed_pool(buffer, video.memory);
        let (frame, loan) = self.devices.frame(side, buffer, &video)?;
        let mut description = video.describe(buffer);
        description.orientation = self.orientations[side as usize].or(description.orientation);
        let frame = frame
            .with_description(description)
            .with_fixed_pool(is_from_fixed_pool);
        if self.is_output(side) {
            element.selected_samples(buffer.pts(), buffer.dts(), buffer.duration(), None);
        }
        input.loan = loan;
        let tag = self.presenter.admit(side, input, is_from_fixed_pool);
        Ok(self.meter.push(side, frame, timing, tag)?)
    }

    fn pass_unscored(
        &mut self,
        element: &Aggregator,
        side: Side,
        input: Input,
    ) -> Result<(), Halt> {
        self.pad(side).drop_buffer();
        gst::log!(
            CAT,
            obj = element,
            "passing over the {side} buffer at {}",
            input.buffer.pts().display()
        );
        if !input.is_gap() {
            let timing = input.timing();
            let tag = self.presenter.admit(side, input, false);
            return Ok(self.meter.skip_unmatched(side, timing, tag)?);
        }
        if let Some(start) = input.buffer.pts().filter(|_| self.is_output(side)) {
            let gap = gst::event::Gap::new(start, input.buffer.duration());
            self.presenter.outbox().add_event(gap);
        }
        Ok(())
    }

    fn end(&mut self, element: &Aggregator) -> Result<(), Halt> {
        self.meter.flush()?;
        self.presenter.send(element, &mut self.meter, false)?;
        Err(FlowError::Eos.into())
    }

    fn conclude(&mut self, element: &Aggregator) -> Result<(), Halt> {
        self.meter.finish()?;
        self.presenter.poll(element, &mut self.meter)
    }
}

fn are_further_apart([reference, distorted]: [Timing; 2], limit: Duration) -> bool {
    let starts = reference.start.zip(distorted.start);
    starts.is_some_and(|(a, b)| u128::from(a.abs_diff(b)) > limit.as_nanos())
}
