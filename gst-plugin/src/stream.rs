//! The streaming thread's work: it lets each rendition take its buffers, and sends the output on.

use std::sync::Arc;

use gst::FlowError;
use gst_base::{Aggregator, AggregatorPad, prelude::*};
use vmaf_twin::meter::{InputInfo, Side};

use crate::{
    description,
    hardware::Devices,
    input::{Meter, VideoCaps},
    intake::Intake,
    live::{Alarm, Liveness},
    logging::CAT,
    pads::Slot,
    picture,
    presenter::Presenter,
    rendition::{LONGEST_BACKLOG, Rendition},
    reporter::Halt,
    settings::Settings,
};

pub struct Stream {
    meter: Meter,
    presenter: Presenter,
    intake: Intake,
    /// One for each rendition.
    liveness: Vec<Liveness>,
    reached_end: bool,
}

impl Stream {
    /// The pads are in the order of their slots.
    pub fn new(settings: Settings, pads: &[AggregatorPad]) -> Result<Stream, Halt> {
        let renditions = pads.len() - 1;
        let mut meter = Meter::new(
            settings.for_meter()?,
            (!settings.no_reference).then(InputInfo::default),
            vec![InputInfo::default(); renditions],
        )?;
        let plain_pads = pads.iter().cloned().map(Cast::upcast).collect();
        Ok(Stream {
            presenter: Presenter::new(settings, plain_pads, &mut meter),
            meter,
            intake: Intake::new(pads),
            liveness: (0..renditions).map(Liveness::new).collect(),
            reached_end: false,
        })
    }

    pub fn devices(&self) -> &Arc<Devices> {
        &self.intake.devices
    }

    pub fn flush(&mut self) {
        self.meter.restart();
        self.presenter.flush();
        self.intake.flush();
        self.liveness = (0..self.liveness.len()).map(Liveness::new).collect();
    }

    pub fn set_caps(&mut self, element: &Aggregator, slot: Slot, caps: gst::Caps) -> bool {
        let pad = self.intake.pad(slot);
        gst::debug!(CAT, obj = pad, "the {} video is {caps}", slot.side());
        let stated = description::as_stated(pad.upcast_ref(), &caps);
        let Some(video) = VideoCaps::new(stated).map(|video| video.passed_on_as(caps)) else {
            return false;
        };
        // Downstream needs caps before the allocation query, but not ahead of older frames.
        if self.is_output(slot) && self.presenter.outbox().frames_held() == 0 {
            element.set_src_caps(&video.caps);
        }
        if self.intake.video(slot).is_none() {
            self.presenter.names.look_up(&mut self.meter, slot);
        }
        self.intake.set_video(slot, video);
        true
    }

    pub fn forward_event(&mut self, element: &Aggregator, slot: Slot, event: gst::Event) {
        if let (gst::EventView::Tag(tags), Some(info)) =
            (event.view(), self.meter.info_mut(slot.input()))
        {
            description::add_tags(info, tags.tag());
            if let Some(orientation) = description::orientation_of_tags(tags.tag()) {
                self.intake.set_orientation(slot, orientation);
            }
        }
        if self.is_output(slot) {
            self.presenter.outbox().add_event(event);
            // No frame is ready between two steps, so only events leave, and they cannot fail.
            let _ = self.presenter.outbox().send(element, usize::MAX);
        }
    }

    /// Gets ready for an input's video, and returns how many of its buffers we may have at once.
    /// `None` if it cannot be scored, which its first pair will report.
    pub fn buffers_needed(&mut self, element: &Aggregator, slot: Slot) -> Option<u32> {
        self.update_liveness(element);
        let intake = &self.intake;
        let devices = Vec::from_iter(intake.slots().filter_map(|slot| {
            let memory = intake.video(slot)?.memory;
            intake.devices.announced(slot, memory)
        }));
        let video = intake.video(slot)?;
        // Otherwise every scorer would be started for each size of a ladder.
        let scored = (intake.video(Slot::REFERENCE))
            .filter(|_| self.presenter.settings.prepare)
            .unwrap_or(video);
        let buffering = self
            .meter
            .prepare(picture::format(&scored.info).ok()?, &devices)
            .ok()?;
        // Frames that are paired by content flow long before the first pair.
        if self.is_output(slot) && !self.presenter.has_begun() {
            self.presenter
                .limits
                .set_latency(element, buffering, video.frame_duration());
        }
        Some(self.presenter.limits.announce(slot, buffering))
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
        if !self.presenter.is_live {
            return Alarm::default();
        }
        // The step may have raised the latency, which would make the alarm late by as much.
        self.update_liveness(element);
        let mut triggers = Vec::new();
        for position in 0..self.liveness.len() {
            self.rendition(element, position)
                .add_triggers(&mut triggers);
        }
        let is_scoring = self.meter.is_busy();
        let times = self.liveness.iter().map(|own| own.next_look(is_scoring));
        let pad = |slot: Option<Slot>| Some(self.intake.pad(slot?).clone());
        Alarm {
            time: times.min().unwrap_or_default(),
            triggers: triggers.into_iter().map(|slots| slots.map(pad)).collect(),
        }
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

    fn is_output(&self, slot: Slot) -> bool {
        slot == self.presenter.settings.output_slot()
    }

    fn update_liveness(&mut self, element: &Aggregator) {
        for liveness in &mut self.liveness {
            liveness.update(element, &mut self.meter);
        }
        self.presenter.is_live = self.liveness.iter().any(Liveness::is_live);
    }

    fn step(&mut self, element: &Aggregator) -> Result<(), Halt> {
        self.update_liveness(element);
        self.intake.may_hold_frames =
            self.presenter.settings.pairs_by_content() || self.meter.may_skip();
        for position in 0..self.liveness.len() {
            self.rendition(element, position).step()?;
        }
        if self.intake.unfinished() == 0 {
            self.meter.flush()?;
            self.presenter.send(element, &mut self.meter, false)?;
            return Err(FlowError::Eos.into());
        }
        // With nothing else to do, the scores are wanted now and not with the next frame.
        let mut pads = self.intake.slots().map(|slot| self.intake.pad(slot));
        let is_idle = self.presenter.is_live && !pads.all(|pad| pad.has_buffer());
        self.presenter.send(element, &mut self.meter, is_idle)
    }

    fn rendition<'a>(&'a mut self, element: &'a Aggregator, position: usize) -> Rendition<'a> {
        Rendition {
            is_ahead: self.intake.backlog(position) == 0
                && (0..self.liveness.len()).any(|other| self.is_waited_for(other)),
            element,
            meter: &mut self.meter,
            presenter: &mut self.presenter,
            intake: &mut self.intake,
            liveness: &mut self.liveness[position],
            position,
        }
    }

    /// Whether no reference leaves its pad until this rendition has had the latest. That bounds the
    /// memory, and lets the renditions share the work on each. But a live one that is late must not
    /// hold up the others, so references are kept for it, unless their pool cannot spare them.
    fn is_waited_for(&self, position: usize) -> bool {
        let (backlog, liveness) = (self.intake.backlog(position), &self.liveness[position]);
        if backlog == 0 {
            return false;
        }
        if self.presenter.settings.pairs_by_content() {
            return !liveness.has_live_input();
        }
        let own_pad = self.intake.pad(Slot::of(position, Side::Distorted));
        let is_late = liveness.is_live_input(Side::Distorted) && !own_pad.has_buffer();
        let has_room = backlog < LONGEST_BACKLOG || liveness.is_live_input(Side::Reference);
        !(is_late && has_room) || self.intake.has_backlog_of_fixed_pool(position)
    }

    fn conclude(&mut self, element: &Aggregator) -> Result<(), Halt> {
        self.meter.finish()?;
        self.presenter.poll(element, &mut self.meter)?;
        match std::mem::take(&mut self.presenter.failures).join("; ") {
            text if text.is_empty() => Ok(()),
            text => Err(Halt::failure(gst::StreamError::Failed, text)),
        }
    }
}
