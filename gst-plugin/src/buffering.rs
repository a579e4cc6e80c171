//! How many buffers the element holds, and for how long: what allocation and latency queries are told.

use gst::{ClockTime, prelude::*};
use gst_base::{Aggregator, prelude::*};
use vmaf_twin::meter::{Buffering, Side, Timing};

use crate::logging::CAT;

/// Buffers of an input that we have beyond the meter's: one in hand, two in its pad's queue.
const BUFFERS_ARRIVING: usize = 3;

pub struct Limits {
    by_content: bool,
    /// The most frames that wait in the outbox for their scores.
    pub frames: usize,
    /// How long they may wait there.
    pub latency: ClockTime,
    /// How many buffers each input was last told that we hold.
    announced: [Option<u32>; 2],
}

impl Limits {
    pub fn new(by_content: bool) -> Self {
        Self {
            by_content,
            frames: 0,
            latency: ClockTime::ZERO,
            announced: [None; 2],
        }
    }

    /// What the scorer needs, room for one frame without a partner among those, and the one that
    /// pairing by content looks ahead.
    fn outbox_frames(&self, buffering: Buffering) -> usize {
        buffering.delay + 1 + usize::from(self.by_content)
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
    pub fn announce(&mut self, side: Side, buffering: Buffering) -> u32 {
        let held = self.buffers_held(buffering);
        *self.announced[side as usize].insert(held)
    }

    /// Has an input ask again if it was told too few, as when the other's device was not yet known.
    pub fn correct_announcement(&self, side: Side, pad: &gst::Pad, buffering: Buffering) {
        if self.announced[side as usize].is_some_and(|told| told < self.buffers_held(buffering)) {
            pad.push_event(gst::event::Reconfigure::new());
        }
    }
}
