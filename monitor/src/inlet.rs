//! Takes a feed's frames to the renditions that read them. It outlives every connection to the feed.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use crossbeam_channel::{Receiver, Sender, TrySendError};
use gst::{ClockTime, prelude::*};
use vmaf_twin::Frame;
use vmaf_twin::meter::Timing;

/// How many decoded frames may wait for a rendition. Beyond that the decoder blocks, and nothing is dropped.
const WAITING_FRAMES: usize = 8;
/// The same for a live feed, which must not wait. Pairs are skipped long before, unless a device is starting.
const WAITING_LIVE_FRAMES: usize = 256;

/// Time since the monitor started. All live pipelines share it, so that timestamps continue across a
/// reconnection, and the difference between the feeds' timestamps is their delay.
#[derive(Clone)]
pub struct Timeline {
    clock: gst::Clock,
    origin: ClockTime,
}

impl Timeline {
    pub fn new() -> Timeline {
        let clock = gst::SystemClock::obtain();
        let origin = clock.time();
        Timeline { clock, origin }
    }

    pub fn now(&self) -> ClockTime {
        self.clock.time().saturating_sub(self.origin)
    }

    pub fn govern(&self, pipeline: &gst::Pipeline) {
        pipeline.use_clock(Some(&self.clock));
        pipeline.set_start_time(ClockTime::NONE);
        pipeline.set_base_time(self.origin);
    }
}

#[derive(Clone)]
pub enum Arrival {
    /// With when it was decoded.
    Frame(Frame, Timing, Instant),
    /// Only files end, and the text says why if that was too soon.
    End(Option<String>),
}

/// One rendition's end of an inlet.
pub struct Queue {
    pub arrivals: Receiver<Arrival>,
    /// The frames for which there was no room.
    pub passed_over: Arc<AtomicU64>,
}

#[derive(Clone)]
struct Outlet {
    arrivals: Sender<Arrival>,
    /// `None` if the feed waits for room.
    passed_over: Option<Arc<AtomicU64>>,
}

#[derive(Clone, Default)]
pub struct Inlet {
    outlets: Arc<Mutex<Vec<Outlet>>>,
}

impl Inlet {
    pub fn subscribe(&self, may_pass_over: bool) -> Queue {
        let (sender, arrivals) = crossbeam_channel::bounded(if may_pass_over {
            WAITING_LIVE_FRAMES
        } else {
            WAITING_FRAMES
        });
        let passed_over = Arc::<AtomicU64>::default();
        self.outlets.lock().unwrap().push(Outlet {
            arrivals: sender,
            passed_over: may_pass_over.then(|| passed_over.clone()),
        });
        Queue {
            arrivals,
            passed_over,
        }
    }

    /// Whether any rendition still reads it, as far as the latest push has shown.
    pub fn is_read(&self) -> bool {
        !self.outlets.lock().unwrap().is_empty()
    }

    pub fn push(&self, arrival: &Arrival) {
        let outlets = self.outlets.lock().unwrap().clone();
        for Outlet {
            arrivals,
            passed_over,
        } in outlets
        {
            let is_gone = match passed_over {
                None => arrivals.send(arrival.clone()).is_err(),
                Some(count) => arrivals.try_send(arrival.clone()).is_err_and(|error| {
                    count.fetch_add(1, Ordering::Relaxed);
                    matches!(error, TrySendError::Disconnected(_))
                }),
            };
            if is_gone {
                let mut outlets = self.outlets.lock().unwrap();
                outlets.retain(|outlet| !outlet.arrivals.same_channel(&arrivals));
            }
        }
    }
}
