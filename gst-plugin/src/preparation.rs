//! Starts measurements on the frames' device, early enough to tell upstream what they will hold.

use gst::prelude::*;
use vmaf_twin::live::{Overload, Side};
use vmaf_twin::{BackendChoice, Format, Request};

use crate::{hardware::Device, measurement::Measurement, settings::Settings};

/// Buffers of an input that we have beyond the hold limit: one in hand, two in its pad's queue.
const BUFFERS_ARRIVING: u32 = 3;

pub struct Preparation {
    pub request: Request,
    pub overload: Overload,
    /// Started ahead of its first pair.
    ready: Option<Measurement>,
    /// How many buffers each input was last told that we hold.
    promised: [Option<u32>; 2],
}

fn buffers_held(measurement: &Measurement) -> u32 {
    measurement.most_held() as u32 + BUFFERS_ARRIVING
}

impl Preparation {
    pub fn new(request: Request) -> Self {
        Preparation {
            request,
            overload: Overload::Block,
            ready: None,
            promised: [None; 2],
        }
    }

    /// A measurement for inputs on these devices. The reference's comes first, unless only the
    /// other has the back end that was asked for.
    pub fn take(
        &mut self,
        settings: &Settings,
        format: Format,
        devices: [Option<Device>; 2],
    ) -> vmaf_twin::Result<Measurement> {
        let is_asked_for =
            |device: &Device| self.request.backend == BackendChoice::Named(device.host.backend());
        let devices = devices.into_iter().flatten();
        let device = devices.min_by_key(|device| !is_asked_for(device));
        let suits = |ready: &Measurement| {
            ready.takes(format)
                && ready.is_on(device.as_ref())
                && ready.pacer.overload() == self.overload
        };
        match self.ready.take().filter(suits) {
            Some(ready) => Ok(ready),
            None => Measurement::new(settings, &self.request, format, device, self.overload),
        }
    }

    pub fn keep(&mut self, measurement: Measurement) {
        self.ready = Some(measurement);
    }

    /// How many of an input's buffers `measurement` may have at once.
    pub fn promise(&mut self, side: Side, measurement: &Measurement) -> u32 {
        *self.promised[side as usize].insert(buffers_held(measurement))
    }

    /// Has an input ask again if it was told too few, as when the other's device was not yet known.
    pub fn correct_promise(&self, side: Side, pad: &gst::Pad, measurement: &Measurement) {
        if self.promised[side as usize].is_some_and(|told| told < buffers_held(measurement)) {
            pad.push_event(gst::event::Reconfigure::new());
        }
    }
}
