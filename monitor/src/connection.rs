//! One connection attempt to a feed. It has its own pipeline, so a failure affects nothing else.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::Result;
use gst::{ClockTime, prelude::*};
use gst_app::{AppSink, AppSinkCallbacks};

use crate::{
    decoding,
    pace::{Pace, Slew},
    scoring::Inlet,
    source::Source,
};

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
    pipeline: gst::Pipeline,
    progress: Arc<Mutex<Progress>>,
}

impl Connection {
    /// If the feed cannot be opened, the error is posted on the bus.
    pub fn open(source: &Source, inlet: &Inlet) -> Result<Connection> {
        let (pipeline, sink) = decoding::pipeline(source)?;
        let progress = Arc::new(Mutex::new(Progress {
            has_frames: false,
            awaited_since: Some(Instant::now()),
        }));
        let connection = Connection { pipeline, progress };
        if let Some(timeline) = &inlet.timeline {
            timeline.govern(&connection.pipeline);
        }
        if let Ok(started) = connection.pipeline.set_state(gst::State::Paused) {
            let is_live = started == gst::StateChangeSuccess::NoPreroll;
            let mut courier = Courier {
                inlet: inlet.clone(),
                timing: match is_live {
                    true => Timing::Live(Slew::default()),
                    false => Timing::Played(Pace::default()),
                },
                progress: connection.progress.clone(),
            };
            let callbacks = AppSinkCallbacks::builder().new_sample(move |sink| {
                courier.deliver(
                    sink,
                    &sink.pull_sample().map_err(|_| gst::FlowError::Flushing)?,
                )
            });
            sink.set_callbacks(callbacks.build());
            let _ = connection.pipeline.set_state(gst::State::Playing);
        }
        Ok(connection)
    }

    pub fn next_message(&self, wait: ClockTime) -> Option<gst::Message> {
        use gst::MessageType::{Eos, Error, Warning};
        let bus = self.pipeline.bus()?;
        bus.timed_pop_filtered(wait, &[Eos, Error, Warning])
    }

    pub fn progress(&self) -> Progress {
        *self.progress.lock().unwrap()
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        let _ = self.pipeline.set_state(gst::State::Null);
    }
}

enum Timing {
    Live(Slew),
    /// The feed does not arrive in real time, so we pace it.
    Played(Pace),
}

/// Timestamps decoded frames, and pushes each to the element when it is due.
struct Courier {
    inlet: Inlet,
    timing: Timing,
    progress: Arc<Mutex<Progress>>,
}

impl Courier {
    fn deliver(
        &mut self,
        sink: &AppSink,
        sample: &gst::Sample,
    ) -> Result<gst::FlowSuccess, gst::FlowError> {
        let mut buffer = sample.buffer_owned().ok_or(gst::FlowError::Error)?;
        let (caps, mut time) = decoding::caps_and_time(sink, sample);
        let awaited = self.note(None).silence().try_into().unwrap_or_default();
        if let Some(timeline) = &self.inlet.timeline {
            let now = timeline.now();
            time = Some(match &mut self.timing {
                Timing::Live(slew) => slew.time(time.unwrap_or(now), buffer.duration()),
                Timing::Played(pace) => {
                    let due = pace.due(time, buffer.duration(), now, awaited);
                    std::thread::sleep(due.saturating_sub(now).into());
                    due
                }
            });
        }
        buffer.make_mut().set_pts(time);
        buffer.make_mut().set_dts(None);
        let flow = self.inlet.push(buffer, caps);
        self.note(Some(Instant::now()));
        flow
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
