//! One connection attempt to a feed. It has its own pipeline, so a failure affects nothing else.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::Result;
use gst::{ClockTime, prelude::*};
use gst_app::{AppSink, AppSinkCallbacks};

use crate::{
    pace::{Pace, Slew},
    scoring::Inlet,
    source::Source,
};

/// Buffer sizes that absorb a feed's bursts before decoding. The kernel may grant a smaller socket buffer.
const SOCKET_BYTES: i32 = 4 << 20;
const QUEUE_BYTES: u32 = 32 << 20;
const QUEUE_FRAMES: u32 = 120;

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
        let decoder = gst::ElementFactory::make("uridecodebin")
            .property("uri", source.uri())
            // Audio and subtitles are then dropped without being decoded.
            .property_from_str("caps", "video/x-raw(ANY)")
            .property("expose-all-streams", false)
            .build()?;
        let converter = gst::ElementFactory::make("videoconvert").build()?;
        let sink = AppSink::builder()
            .caps(&inlet.formats)
            .sync(false)
            .enable_last_sample(false)
            .build();
        let pipeline = gst::Pipeline::new();
        pipeline.connect_deep_element_added(|_, _, element| make_room(element));
        pipeline.add_many([&decoder, &converter, sink.upcast_ref()])?;
        converter.link(&sink)?;
        // Link the first video stream. A later one is linked only if it replaces the first.
        decoder.connect_pad_added(move |_, pad| {
            let _ = converter.static_pad("sink").map(|sink| pad.link(&sink));
        });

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
                courier.deliver(&sink.pull_sample().map_err(|_| gst::FlowError::Flushing)?)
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

fn make_room(element: &gst::Element) {
    let factory = element.factory().map(|factory| factory.name());
    match factory.as_deref() {
        Some("udpsrc") if element.property::<i32>("buffer-size") == 0 => {
            element.set_property("buffer-size", SOCKET_BYTES);
        }
        Some("decodebin") => {
            element.set_property("max-size-bytes", QUEUE_BYTES);
            element.set_property("max-size-buffers", QUEUE_FRAMES);
        }
        _ => {}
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
    fn deliver(&mut self, sample: &gst::Sample) -> Result<gst::FlowSuccess, gst::FlowError> {
        let mut buffer = sample.buffer_owned().ok_or(gst::FlowError::Error)?;
        let segment = sample
            .segment()
            .and_then(|any| any.downcast_ref::<ClockTime>());
        let mut time = segment.and_then(|segment| segment.to_running_time(buffer.pts()));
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
        let flow = self.inlet.push(buffer, sample.caps_owned());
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
