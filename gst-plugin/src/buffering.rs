//! How many buffers the element holds, and for how long: what allocation and latency queries are told.

use gst::{ClockTime, prelude::*};
use gst_base::{Aggregator, prelude::*};
use vmaf_twin::meter::{Buffering, Timing};

use crate::{logging::CAT, pads::Slot};

/// Buffers of an input that we have beyond the meter's: one in hand, two in its pad's queue.
const BUFFERS_ARRIVING: usize = 3;

pub struct Limits {
    by_content: bool,
    has_several_renditions: bool,
    /// The most frames that wait in the outbox for their scores.
    pub frames: usize,
    /// How long they may wait there.
    pub latency: ClockTime,
    /// How many buffers each input was last told that we hold.
    announced: Vec<Option<u32>>,
}

impl Limits {
    pub fn new(by_content: bool, inputs: usize) -> Self {
        Self {
            by_content,
            has_several_renditions: inputs > 2,
            frames: 0,
            latency: ClockTime::ZERO,
            announced: vec![None; inputs],
        }
    }

    /// What the scorer needs, room for one frame without a partner among those, the one that pairing
    /// by content looks ahead, and the one by which a rendition may be behind the others.
    fn outbox_frames(&self, buffering: Buffering) -> usize {
        buffering.delay
            + 1
            + usize::from(self.by_content)
            + usize::from(self.has_several_renditions)
    }

    fn buffers_held(&self, buffering: Buffering) -> u32 {
        (self.outbox_frames(buffering) + buffering.waiting + BUFFERS_ARRIVING) as u32
    }

    pub fn set_latency(
        &mut self,
        element: &Aggregator,
        buffering: Buffering,
        frame: Option<ClockTime>,
    ) {
        let frame = frame.unwrap_or(ClockTime::from_nseconds(Timing::USUAL_DURATION as u64));
        self.frames = self.outbox_frames(buffering);
        self.latency = frame.saturating_mul(self.frames as u64);
        gst::debug!(
            CAT,
            obj = element,
            "holding up to {} frames, a latency of {}",
            self.frames,
            self.latency
        );
        element.set_latency(self.latency, self.latency);
    }

    /// The answer to an input's allocation query: how many of its buffers we may have at once.
    pub fn announce(&mut self, slot: Slot, buffering: Buffering) -> u32 {
        let held = self.buffers_held(buffering);
        *self.announced[slot.0].insert(held)
    }

    /// Has an input ask again if it was told too few, as when the other's device was not yet known.
    pub fn correct_announcement(&self, slot: Slot, pad: &gst::Pad, buffering: Buffering) {
        if self.announced[slot.0].is_some_and(|told| told < self.buffers_held(buffering)) {
            pad.push_event(gst::event::Reconfigure::new());
        }
    }
}
