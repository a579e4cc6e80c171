//! The pipeline around the element. It outlives every connection to the feeds.

use anyhow::{Context, Result};
use gst::{ClockTime, prelude::*};
use gst_app::AppSrc;
use vmaf_twin::meter::Side;

use crate::{flags::Flags, metrics::FeedMetrics};

/// How many decoded frames may queue for the element. Beyond that the decoder blocks, and nothing is dropped.
const WAITING_FRAMES: u64 = 8;

/// Time since the monitor started. All live pipelines share it, so that timestamps continue across a
/// reconnection, and the difference between the feeds' timestamps is their delay.
#[derive(Clone)]
pub struct Timeline {
    clock: gst::Clock,
    origin: ClockTime,
}

impl Timeline {
    fn new() -> Timeline {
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

/// Where one feed's frames go in.
#[derive(Clone)]
pub struct Inlet {
    source: AppSrc,
    /// `None` for two files, which keep their own times and are read as fast as they are scored.
    pub timeline: Option<Timeline>,
    pub metrics: FeedMetrics,
}

impl Inlet {
    pub fn push(
        &self,
        buffer: gst::Buffer,
        caps: Option<gst::Caps>,
    ) -> Result<gst::FlowSuccess, gst::FlowError> {
        self.source.set_caps(caps.as_ref());
        let flow = self.source.push_buffer(buffer);
        flow.inspect(|_| self.metrics.frames.inc())
    }

    pub fn end(&self) {
        // It fails only if the pipeline has stopped.
        let _ = self.source.end_of_stream();
    }
}

pub struct Scoring {
    pipeline: gst::Pipeline,
    pub inlets: [Inlet; 2],
}

impl Scoring {
    pub fn start(
        element: gst::Element,
        is_live: bool,
        metrics: [FeedMetrics; 2],
    ) -> Result<Scoring> {
        let sink = gst::ElementFactory::make("fakesink")
            .property("async", false)
            .property("enable-last-sample", false)
            .build()?;
        let timeline = is_live.then(Timeline::new);
        let inlets = metrics.map(|metrics| Inlet {
            source: AppSrc::builder()
                .format(gst::Format::Time)
                .is_live(is_live)
                .min_latency(0)
                .block(true)
                .max_bytes(0)
                .max_buffers(WAITING_FRAMES)
                .build(),
            timeline: timeline.clone(),
            metrics,
        });
        let [reference, distorted] =
            Side::BOTH.map(|side| inlets[side as usize].source.upcast_ref::<gst::Element>());

        let pipeline = gst::Pipeline::new();
        pipeline.add_many([reference, distorted, &element, &sink])?;
        reference.link_pads(None, &element, Some("ref_sink"))?;
        distorted.link_pads(None, &element, Some("dist_sink"))?;
        element.link(&sink)?;
        if let Some(timeline) = timeline {
            timeline.govern(&pipeline);
        }
        let scoring = Scoring { pipeline, inlets };
        if let Err(failure) = scoring.pipeline.set_state(gst::State::Playing) {
            let bus = scoring.pipeline.bus().context("no bus")?;
            let message = bus.pop_filtered(&[gst::MessageType::Error]);
            return Err(match message.as_ref().map(|message| message.view()) {
                Some(gst::MessageView::Error(error)) => error.error().into(),
                _ => failure.into(),
            });
        }
        Ok(scoring)
    }

    /// Ends both feeds early. The element is told first, so that its log does not look complete.
    pub fn interrupt(&self) {
        for inlet in &self.inlets {
            let event = gst::event::CustomDownstreamOob::new(gst::Structure::new_empty(
                gstvmaf::INTERRUPT_EVENT,
            ));
            inlet
                .source
                .static_pad("src")
                .map(|pad| pad.push_event(event));
            inlet.end();
        }
    }

    pub fn next_message(&self, wait: ClockTime) -> Option<gst::Message> {
        use gst::MessageType::{Element, Eos, Error, Warning};
        let bus = self.pipeline.bus()?;
        bus.timed_pop_filtered(wait, &[Element, Eos, Error, Warning])
    }
}

impl Drop for Scoring {
    fn drop(&mut self) {
        let _ = self.pipeline.set_state(gst::State::Null);
    }
}

pub fn element(flags: &Flags) -> Result<gst::Element> {
    let element = gst::ElementFactory::make("twinvmaf")
        .property("prepare", true)
        .property("crop", &flags.crop)
        .property("color", &flags.color)
        .property("models", &flags.model)
        .property("features", flags.feature.join("|"))
        .property_from_str("backend", flags.backend.as_deref().unwrap_or("cpu"))
        .property("device", &flags.device)
        .property("fallback", !flags.no_fallback)
        .property("subsample", flags.subsample)
        .property("threads", u32::from(flags.threads))
        .property_from_str("pairing", &flags.pairing)
        .property("max-offset", flags.max_offset)
        .property("window", flags.window)
        .property("threshold", flags.threshold.unwrap_or_default())
        .property_from_str("overload", &flags.overload)
        .property("results-filename", &flags.log)
        .property_from_str("results-format", "jsonl")
        .property("results-append", true);
    Ok(element.build()?)
}
