//! Takes buffers from the pads, and keeps each reference until every rendition has had it.

use std::collections::VecDeque;
use std::sync::Arc;

use gst::FlowError;
use gst_base::{Aggregator, AggregatorPad, prelude::*};
use vmaf_twin::meter::{Side, Timing};
use vmaf_twin::{Frame, Orientation};

use crate::{
    hardware::{self, Devices},
    input::{Input, Tag, VideoCaps},
    logging::CAT,
    pads::{self, Slot},
    presenter::Presenter,
    reporter::Halt,
};

/// A buffer that has left its pad.
#[derive(Clone)]
pub struct Taken {
    pub timing: Timing,
    /// `None` for a gap.
    pub tag: Option<Tag>,
    /// `None` for a gap, and for a frame that nobody will score.
    pub frame: Option<Frame>,
    is_from_fixed_pool: bool,
}

/// A rendition's next buffer on one side.
pub enum Head {
    OnPad(Input),
    /// A reference that another rendition has taken from the pad.
    InBacklog(Taken),
}

impl Head {
    pub fn timing(&self) -> Timing {
        match self {
            Head::OnPad(input) => input.timing(),
            Head::InBacklog(taken) => taken.timing,
        }
    }

    pub fn is_gap(&self) -> bool {
        match self {
            Head::OnPad(input) => input.is_gap(),
            Head::InBacklog(taken) => taken.tag.is_none(),
        }
    }
}

struct Source {
    pad: AggregatorPad,
    video: Option<Arc<VideoCaps>>,
    /// What its latest tags say.
    orientation: Option<Orientation>,
}

pub struct Intake {
    pub devices: Arc<Devices>,
    /// Whether frames may wait for long, so that it matters which pool they are from.
    pub may_hold_frames: bool,
    sources: Vec<Source>,
    /// For each rendition, the references that it has yet to take. `None` once it has finished.
    backlogs: Vec<Option<VecDeque<Taken>>>,
}

impl Intake {
    pub fn new(pads: &[AggregatorPad]) -> Self {
        let source = |pad: &AggregatorPad| Source {
            pad: pad.clone(),
            video: None,
            orientation: None,
        };
        Self {
            devices: Devices::new(pads.iter().cloned().map(Cast::upcast).collect()),
            may_hold_frames: false,
            sources: pads.iter().map(source).collect(),
            backlogs: vec![Some(VecDeque::new()); pads.len() - 1],
        }
    }

    pub fn flush(&mut self) {
        self.backlogs.fill(Some(VecDeque::new()));
    }

    pub fn slots(&self) -> impl Iterator<Item = Slot> + use<> {
        (0..self.sources.len()).map(Slot)
    }

    pub fn pad(&self, slot: Slot) -> &AggregatorPad {
        &self.sources[slot.0].pad
    }

    pub fn video(&self, slot: Slot) -> Option<&Arc<VideoCaps>> {
        self.sources[slot.0].video.as_ref()
    }

    pub fn set_video(&mut self, slot: Slot, video: VideoCaps) {
        self.sources[slot.0].video = Some(Arc::new(video));
    }

    pub fn set_orientation(&mut self, slot: Slot, orientation: Orientation) {
        self.sources[slot.0].orientation = Some(orientation);
    }

    /// A rendition takes no more references.
    pub fn finish(&mut self, position: usize) {
        self.backlogs[position] = None;
    }

    pub fn has_finished(&self, position: usize) -> bool {
        self.backlogs[position].is_none()
    }

    /// How many renditions have not finished.
    pub fn unfinished(&self) -> usize {
        self.backlogs.iter().flatten().count()
    }

    /// How many references a rendition is behind the foremost.
    pub fn backlog(&self, position: usize) -> usize {
        self.backlogs[position].as_ref().map_or(0, VecDeque::len)
    }

    pub fn has_backlog_of_fixed_pool(&self, position: usize) -> bool {
        let mut backlog = self.backlogs[position].iter().flatten();
        backlog.any(|taken| taken.is_from_fixed_pool)
    }

    pub fn head(&self, position: usize, side: Side) -> Option<Head> {
        let waiting = self.backlogs[position].as_ref().and_then(VecDeque::front);
        if let Some(taken) = waiting.filter(|_| side == Side::Reference) {
            return Some(Head::InBacklog(taken.clone()));
        }
        let source = &self.sources[Slot::of(position, side).0];
        Input::peek(&source.pad, source.video.clone()).map(Head::OnPad)
    }

    /// Whether a rendition has had all the buffers of one side.
    pub fn has_ended(&self, position: usize, side: Side) -> bool {
        pads::has_ended(self.pad(Slot::of(position, side)))
            && (side == Side::Distorted || self.backlog(position) == 0)
    }

    /// Takes a rendition's head on one side. With `is_scored`, the result has its picture.
    pub fn take(
        &mut self,
        element: &Aggregator,
        presenter: &mut Presenter,
        (position, side): (usize, Side),
        head: Head,
        is_scored: bool,
    ) -> Result<Taken, Halt> {
        let input = match head {
            Head::OnPad(input) => input,
            Head::InBacklog(taken) => {
                self.backlogs[position].as_mut().map(VecDeque::pop_front);
                return Ok(taken);
            }
        };
        let slot = Slot::of(position, side);
        let takers = match side {
            Side::Reference => self.unfinished(),
            _ => 1,
        };
        let taken = self.take_from_pad(element, presenter, slot, input, takers, is_scored)?;
        for (other, backlog) in self.backlogs.iter_mut().enumerate() {
            if let Some(backlog) = backlog.as_mut().filter(|_| takers > 1 && other != position) {
                backlog.push_back(taken.clone());
            }
        }
        Ok(taken)
    }

    fn take_from_pad(
        &self,
        element: &Aggregator,
        presenter: &mut Presenter,
        slot: Slot,
        mut input: Input,
        takers: usize,
        is_scored: bool,
    ) -> Result<Taken, Halt> {
        let (source, buffer) = (&self.sources[slot.0], &input.buffer);
        let is_output = slot == presenter.settings.output_slot();
        source.pad.drop_buffer();
        gst::log!(
            CAT,
            obj = source.pad,
            "{} the {} frame at {}",
            if is_scored { "taking" } else { "passing over" },
            slot.side(),
            buffer.pts().display()
        );
        let mut taken = Taken {
            timing: input.timing(),
            tag: None,
            frame: None,
            is_from_fixed_pool: false,
        };
        if input.is_gap() {
            if let Some(start) = buffer.pts().filter(|_| is_output) {
                let gap = gst::event::Gap::new(start, buffer.duration());
                presenter.outbox().add_event(gap);
            }
            return Ok(taken);
        }
        // Another rendition may score what this one passes over.
        if is_scored || takers > 1 {
            let video = input.video.as_ref().ok_or(FlowError::NotNegotiated)?;
            // Finding out costs time, and matters only where frames can wait.
            taken.is_from_fixed_pool = (self.may_hold_frames || (takers > 1 && presenter.is_live))
                && hardware::is_from_fixed_pool(buffer, video.memory);
            let (frame, loan) = self.devices.frame(slot, buffer, video)?;
            let mut description = video.describe(buffer);
            description.orientation = source.orientation.or(description.orientation);
            let frame = frame.with_description(description);
            taken.frame =
                Some(frame.with_fixed_pool(self.may_hold_frames && taken.is_from_fixed_pool));
            if is_output {
                element.selected_samples(buffer.pts(), buffer.dts(), buffer.duration(), None);
            }
            input.loan = loan;
        }
        taken.tag = Some(presenter.admit(slot, input, takers, taken.is_from_fixed_pool));
        Ok(taken)
    }
}
