//! One connection attempt to a feed. It has its own pipeline, so a failure affects nothing else.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::Result;
use gst::{ClockTime, prelude::*};
use gst_app::{AppSink, AppSinkCallbacks};
use vmaf_twin::Frame;
use vmaf_twin::meter;

use crate::{
    decoding::{Decoders, Decoding, Reader},
    inlet::Timeline,
    pace::{Pace, Slew},
    source::Source,
};

/// Takes each frame, in the pipeline's own thread.
pub type Recipient = Arc<dyn Fn(Frame, meter::Timing) + Send + Sync>;

/// The connection's state, as its streaming thread last recorded it.
#[derive(Clone, Copy)]
pub struct Progress {
    pub has_frames: bool,
    /// When the wait for the next frame began. `None` while a frame is being pushed, which is not the
    /// feed's delay.
    awaited_since: Option<Instant>,
}

impl Progress {
    pub fn silence(self) -> Duration {
        let since = self.awaited_since;
        since.map(|since| since.elapsed()).unwrap_or_default()
    }
}

pub struct Connection {
    pub decoding: Decoding,
    progress: Arc<Mutex<Progress>>,
}

impl Connection {
    /// If the feed cannot be opened, the error is posted on the bus.
    pub fn open(
        source: &Source,
        decoders: &Decoders,
        timeline: Option<&Timeline>,
        recipient: Recipient,
    ) -> Result<Connection> {
        let decoding = Decoding::new(source, decoders)?;
        let progress = Arc::new(Mutex::new(Progress {
            has_frames: false,
            awaited_since: Some(Instant::now()),
        }));
        if let Some(timeline) = timeline {
            timeline.govern(&decoding.pipeline);
        }
        if let Ok(started) = decoding.pipeline.set_state(gst::State::Paused) {
            let is_live = started == gst::StateChangeSuccess::NoPreroll;
            let mut courier = Courier {
                recipient,
                reader: Reader::default(),
                timeline: timeline.cloned(),
                timing: match is_live {
                    true => Timing::Live(Slew::default()),
                    false => Timing::Played(Pace::default()),
                },
                progress: progress.clone(),
            };
            let callbacks = AppSinkCallbacks::builder().new_sample(move |sink| {
                courier.deliver(
                    sink,
                    &sink.pull_sample().map_err(|_| gst::FlowError::Flushing)?,
                )
            });
            decoding.sink.set_callbacks(callbacks.build());
            let _ = decoding.pipeline.set_state(gst::State::Playing);
        }
        Ok(Connection { decoding, progress })
    }

    pub fn next_message(&self, wait: ClockTime) -> Option<gst::Message> {
        use gst::MessageType::{Eos, Error, Warning};
        let bus = self.decoding.pipeline.bus()?;
        bus.timed_pop_filtered(wait, &[Eos, Error, Warning])
    }

    pub fn progress(&self) -> Progress {
        *self.progress.lock().unwrap()
    }
}

enum Timing {
    Live(Slew),
    /// The feed does not arrive in real time, so we pace it.
    Played(Pace),
}

/// Timestamps decoded frames, and passes each on when it is due.
struct Courier {
    recipient: Recipient,
    reader: Reader,
    /// `None` for files, which keep their own times and are read as fast as they are scored.
    timeline: Option<Timeline>,
    timing: Timing,
    progress: Arc<Mutex<Progress>>,
}

impl Courier {
    fn deliver(
        &mut self,
        sink: &AppSink,
        sample: &gst::Sample,
    ) -> Result<gst::FlowSuccess, gst::FlowError> {
        let (frame, mut timing) = self.reader.read(sink, sample).map_err(|cause| {
            gst::element_error!(sink, gst::StreamError::Format, ("{cause}"));
            gst::FlowError::Error
        })?;
        let [time, duration] = [timing.start, timing.duration]
            .map(|time| time?.try_into().ok().map(ClockTime::from_nseconds));
        let awaited = self.note(None).silence().try_into().unwrap_or_default();
        if let Some(timeline) = &self.timeline {
            let now = timeline.now();
            let time = match &mut self.timing {
                Timing::Live(slew) => slew.time(time.unwrap_or(now), duration),
                Timing::Played(pace) => {
                    let due = pace.due(time, duration, now, awaited);
                    std::thread::sleep(due.saturating_sub(now).into());
                    due
                }
            };
            timing.start = time.nseconds().try_into().ok();
        }
        (self.recipient)(frame, timing);
        self.note(Some(Instant::now()));
        Ok(gst::FlowSuccess::Ok)
    }

    /// Updates the progress, and returns its previous value.
    fn note(&self, awaited_since: Option<Instant>) -> Progress {
        let progress = Progress {
            has_frames: true,
            awaited_since,
        };
        std::mem::replace(&mut self.progress.lock().unwrap(), progress)
    }
}
