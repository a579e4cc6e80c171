//! The element as GStreamer sees it: properties, pads, events and queries.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex, Weak};

use gst::{EventType, EventView, QueryViewMut, glib, subclass::prelude::*};
use gst_base::{AggregatorPad, prelude::*, subclass::prelude::*};
use vmaf_twin::meter;

use crate::{
    allocation,
    backend::Backend,
    hardware,
    live::Alarm,
    negotiation::{self, Negotiation},
    pads::{self, RenditionPad, SinkPads, Slot},
    picture,
    reporter::Reporter,
    settings::{LogLevel, Output, Overload, Pairing, PoolMethod, ResultsFormat, Settings},
    stream::Stream,
};

glib::wrapper! {
    pub struct Vmaf(ObjectSubclass<Element>) @extends gst_base::Aggregator, gst::Element, gst::Object,
        @implements gst::ChildProxy;
}

#[derive(glib::Properties)]
#[properties(wrapper_type = Vmaf)]
pub struct Element {
    #[property(name = "model-filename", member = model_filename, type = Option<String>, get, set,
        construct, mutable_ready, default = Some(vmaf_twin::ModelSpec::DEFAULT_VERSION),
        blurb = "A built-in model's name, or the path of a model file")]
    #[property(name = "models", member = models, type = Option<String>, get, set, mutable_ready,
        blurb = "Models joined by |, in place of model-filename (version=vmaf_v0.6.1neg:name=neg), or none")]
    #[property(name = "features", member = features, type = Option<String>, get, set, mutable_ready,
        blurb = "More metrics joined by |, with their options (ciede|psnr=enable_mse=true)")]
    #[property(name = "disable-clip", member = disable_clip, type = bool, get, set, mutable_ready,
        blurb = "Let scores leave the model's range")]
    #[property(name = "enable-transform", member = enable_transform, type = bool, get, set, mutable_ready,
        blurb = "Apply the model's score transform")]
    #[property(name = "phone-model", member = phone_model, type = bool, get, set, mutable_ready,
        blurb = "Score for a phone's screen: the same as enable-transform")]
    #[property(name = "psnr", member = psnr, type = bool, get, set, mutable_ready,
        blurb = "Also measure the PSNR of luma")]
    #[property(name = "ssim", member = ssim, type = bool, get, set, mutable_ready,
        blurb = "Also measure SSIM (float_ssim)")]
    #[property(name = "ms-ssim", member = ms_ssim, type = bool, get, set, mutable_ready,
        blurb = "Also measure multi-scale SSIM (float_ms_ssim)")]
    #[property(name = "conf-interval", member = conf_interval, type = bool, get, set, mutable_ready,
        blurb = "Require a confidence interval: the model must be a collection, such as vmaf_b_v0.6.3")]
    #[property(name = "pool-method", member = pool_method, type = PoolMethod, get, set, mutable_ready,
        blurb = "How the pooled message sums up the frames", default)]
    #[property(name = "threads", member = threads, type = u32, get, set, mutable_ready,
        maximum = i32::MAX as u32, blurb = "CPU threads (0 uses every core)")]
    #[property(name = "subsample", member = subsample, type = u32, get, set, construct, mutable_ready,
        minimum = 1, maximum = 128, default = 1, blurb = "Score one frame in this many")]
    #[property(name = "frame-message", member = frame_message, type = bool, get, set, construct,
        mutable_playing, default = true, blurb = "Post a message for each scored frame")]
    #[property(name = "results-filename", member = results_filename, type = Option<String>, get, set,
        mutable_ready, blurb = "File to write every score to")]
    #[property(name = "results-format", member = results_format, type = ResultsFormat, get, set,
        mutable_ready, blurb = "Format of the results file", default)]
    #[property(name = "log-level", member = log_level, type = LogLevel, get, set, mutable_ready,
        blurb = "What to print on standard error, besides posting it", default)]
    #[property(name = "backend", type = Backend, mutable_ready,
        get = |element: &Element| element.settings.lock().unwrap().backend.unwrap_or_else(Backend::of_environment),
        set = |element: &Element, backend| element.settings.lock().unwrap().backend = Some(backend),
        blurb = "Where to compute; VMAF_BACKEND sets the default", default)]
    #[property(name = "device", member = device, type = Option<String>, get, set, mutable_ready,
        blurb = "The back end's device: its index, or part of its name")]
    #[property(name = "fallback", member = fallback, type = bool, get, set, construct, mutable_ready,
        default = true, blurb = "Compute on the CPU, with a warning, what the device cannot; else fail")]
    #[property(name = "output", member = output, type = Output, get, set, mutable_ready,
        blurb = "Which input is passed on", default)]
    #[property(name = "pairing", member = pairing, type = Pairing, get, set, mutable_ready,
        blurb = "How a frame finds its partner", default)]
    #[property(name = "max-offset", member = max_offset, type = f64, get, set, construct, mutable_ready,
        minimum = 0.0, maximum = meter::Settings::LARGEST_MAX_OFFSET, default = meter::Settings::DEFAULT_MAX_OFFSET,
        blurb = "The largest delay that pairing by content searches, in seconds")]
    #[property(name = "window", member = window, type = f64, get, set, mutable_ready,
        minimum = 0.0, maximum = meter::Settings::LONGEST_WINDOW,
        blurb = "Post the scores and counts of each stretch of this many seconds (0 for none)")]
    #[property(name = "threshold", member = threshold, type = f64, get, set, mutable_ready,
        blurb = "Post an event when a window's mean falls below this, and when it recovers (0 for none)")]
    #[property(name = "thresholds", member = thresholds, type = Option<String>, get, set, mutable_ready,
        blurb = "The same for any metric, with hysteresis, joined by | (p5=70..75|cambi.max=5)")]
    #[property(name = "fail-on-threshold", member = fail_on_threshold, type = bool, get, set, mutable_ready,
        blurb = "End with an error if any window has failed a threshold")]
    #[property(name = "overload", member = overload, type = Overload, get, set, mutable_ready,
        blurb = "What happens when scoring cannot keep up", default)]
    #[property(name = "results-append", member = results_append, type = bool, get, set, mutable_ready,
        blurb = "Add to a file of JSON Lines, and do not empty it first")]
    #[property(name = "prepare", member = prepare, type = bool, get, set, mutable_ready,
        blurb = "Take inputs of other sizes, formats and colours, and make them comparable")]
    #[property(name = "crop", member = crop, type = Option<String>, get, set, construct, mutable_ready,
        default = Some("auto"), blurb = "With prepare: auto, none, or the part of the reference to keep, as W:H:X:Y")]
    #[property(name = "color", member = color, type = Option<String>, get, set, construct, mutable_ready,
        default = Some("auto"), blurb = "With prepare: auto converts by the colour tags, and ignore does not")]
    #[property(name = "no-reference", member = no_reference, type = bool, get, set = Self::set_no_reference, mutable_ready,
        blurb = "Measure one video, on dist_sink, with metrics that need no reference")]
    pub(crate) settings: Mutex<Settings>,
    pads: SinkPads,
    negotiation: Negotiation,
    alarm: Mutex<Alarm>,
    /// Set by [`crate::INTERRUPT_EVENT`], which cannot wait for the stream's lock.
    is_interrupted: AtomicBool,
    /// The stream's, for the inputs' threads.
    devices: Mutex<Weak<hardware::Devices>>,
    /// Locked by the streaming thread while it works, and by others only once that has stopped.
    stream: Mutex<Option<Stream>>,
}

impl Element {
    /// Not by the stream's own lock, which the streaming thread may hold for long.
    fn has_stream(&self) -> bool {
        self.devices.lock().unwrap().strong_count() > 0
    }

    /// The reference's pad is taken away, so that nothing waits for it and an unnamed link finds the other.
    fn set_no_reference(&self, no_reference: bool) {
        if std::mem::replace(
            &mut self.settings.lock().unwrap().no_reference,
            no_reference,
        ) == no_reference
        {
            return;
        }
        let (element, pad) = (self.obj(), &self.pads.get(Slot::REFERENCE));
        let changed = if no_reference {
            element.remove_pad(pad)
        } else {
            element.add_pad(pad)
        };
        changed.expect("the pad comes and goes only here");
    }

    fn output_pad(&self) -> AggregatorPad {
        let slot = self.settings.lock().unwrap().output_slot();
        self.pads.get(slot)
    }

    fn with_stream<T>(
        &self,
        work: impl FnOnce(&mut Stream, &gst_base::Aggregator) -> T,
    ) -> Option<T> {
        let mut stream = self.stream.lock().unwrap();
        Some(work(stream.as_mut()?, self.obj().upcast_ref()))
    }

    fn sink_caps(
        &self,
        pad: &AggregatorPad,
        slot: Slot,
        offer: Option<&gst::CapsRef>,
    ) -> gst::Caps {
        let Settings {
            prepare,
            no_reference,
            ..
        } = *self.settings.lock().unwrap();
        let mut possible = picture::supported_caps(prepare);
        if *pad == self.output_pad() {
            possible = self.obj().src_pad().peer_query_caps(Some(&possible));
        }
        let possible = negotiation::convertible(pad.upcast_ref(), possible, offer);
        if prepare || no_reference {
            return negotiation::device_memory_first(&possible, offer);
        }
        if let Some(offer) = offer
            && !negotiation::may_feed_both(slot, &self.pads.all())
        {
            self.negotiation.await_other(slot, offer);
        }
        self.negotiation.answer(slot, possible, offer)
    }
}

#[glib::object_subclass]
impl ObjectSubclass for Element {
    const NAME: &'static str = "GstTwinVmaf";
    type Type = Vmaf;
    type ParentType = gst_base::Aggregator;
    type Interfaces = (gst::ChildProxy,);

    fn with_class(class: &Self::Class) -> Self {
        Element {
            settings: Mutex::default(),
            pads: SinkPads::new(class.upcast_ref()),
            negotiation: Negotiation::default(),
            alarm: Mutex::default(),
            is_interrupted: AtomicBool::new(false),
            devices: Mutex::default(),
            stream: Mutex::default(),
        }
    }
}

#[glib::derived_properties]
impl ObjectImpl for Element {
    fn constructed(&self) {
        self.parent_constructed();
        for pad in &self.pads.all() {
            self.obj().add_pad(pad).expect("the pads' names differ");
        }
    }
}

impl GstObjectImpl for Element {}

/// Lets a launch line set a pad's property, as in `dist_sink_1::rendition-name=720p`.
impl ChildProxyImpl for Element {
    fn children_count(&self) -> u32 {
        self.obj().num_sink_pads().into()
    }

    fn child_by_index(&self, index: u32) -> Option<glib::Object> {
        let mut pads = self.obj().sink_pads().into_iter();
        pads.nth(index as usize).map(Cast::upcast)
    }

    fn child_by_name(&self, name: &str) -> Option<glib::Object> {
        self.obj().static_pad(name).map(Cast::upcast)
    }
}

impl ElementImpl for Element {
    fn metadata() -> Option<&'static gst::subclass::ElementMetadata> {
        static METADATA: LazyLock<gst::subclass::ElementMetadata> = LazyLock::new(|| {
            gst::subclass::ElementMetadata::new(
                "VMAF",
                "Filter/Analyzer/Video",
                "Scores a distorted video against its reference, on the CPU or a GPU",
                "The vmaf-twin project",
            )
        });
        Some(&METADATA)
    }

    fn pad_templates() -> &'static [gst::PadTemplate] {
        pads::templates()
    }

    fn request_new_pad(
        &self,
        template: &gst::PadTemplate,
        name: Option<&str>,
        caps: Option<&gst::Caps>,
    ) -> Option<gst::Pad> {
        let element = self.obj();
        if self.has_stream() {
            let reporter = Reporter::new(self.settings.lock().unwrap().log_level);
            reporter.warn(
                element.upcast_ref(),
                "a rendition cannot be added while the element runs; request its pad before that, \
                 or name the pad in the launch line, as in v.dist_sink_1",
            );
            return None;
        }
        let pad = self.parent_request_new_pad(template, name, caps)?;
        element.child_added(&pad, &pad.name());
        Some(pad)
    }

    fn release_pad(&self, pad: &gst::Pad) {
        let element = self.obj();
        if (pad.downcast_ref::<RenditionPad>())
            .is_some_and(|pad| pad.awaits_delayed_link(element.upcast_ref()))
        {
            return;
        }
        element.child_removed(pad, &pad.name());
        self.parent_release_pad(pad);
        if !self.has_stream() {
            self.pads.forget_released();
        }
    }

    fn change_state(
        &self,
        transition: gst::StateChange,
    ) -> Result<gst::StateChangeSuccess, gst::StateChangeError> {
        match transition {
            // Not in `start`, whose error could not be told apart by its domain and code.
            gst::StateChange::ReadyToPaused => {
                let settings = self.settings.lock().unwrap().clone();
                let reporter = Reporter::new(settings.log_level);
                let pads = self.pads.all();
                let stream = Stream::new(settings, &pads).map_err(|halt| {
                    let _ = reporter.halt(self.obj().upcast_ref(), halt);
                    gst::StateChangeError
                })?;
                *self.devices.lock().unwrap() = Arc::downgrade(stream.devices());
                (0..pads.len()).for_each(|slot| stream.devices().guard(Slot(slot)));
                *self.stream.lock().unwrap() = Some(stream);
                self.is_interrupted.store(false, Ordering::Relaxed);
                self.negotiation.reset(true);
                reporter.warn_if_left_unlinked(self.obj().upcast_ref());
            }
            gst::StateChange::PausedToReady => self.negotiation.stop_waiting(),
            _ => {}
        }
        self.parent_change_state(transition)
    }
}

impl AggregatorImpl for Element {
    fn create_new_pad(
        &self,
        template: &gst::PadTemplate,
        name: Option<&str>,
        _: Option<&gst::Caps>,
    ) -> Option<AggregatorPad> {
        self.pads.add(template, name)
    }

    fn stop(&self) -> Result<(), gst::ErrorMessage> {
        self.negotiation.reset(false);
        let stream = self.stream.lock().unwrap().take();
        if let Some(stream) = stream {
            stream.stop(self.obj().upcast_ref());
        }
        *self.devices.lock().unwrap() = Weak::new();
        *self.alarm.lock().unwrap() = Alarm::default();
        self.pads.forget_released();
        Ok(())
    }

    fn flush(&self) -> Result<gst::FlowSuccess, gst::FlowError> {
        self.with_stream(|stream, _| stream.flush());
        Ok(gst::FlowSuccess::Ok)
    }

    fn aggregate(&self, _timeout: bool) -> Result<gst::FlowSuccess, gst::FlowError> {
        let frame_message = self.settings.lock().unwrap().frame_message;
        let flow = self.with_stream(|stream, element| {
            if self.is_interrupted.swap(false, Ordering::Relaxed) {
                stream.mark_interrupted();
            }
            let flow = stream.aggregate(element, frame_message);
            let alarm = stream.alarm(element);
            *self.alarm.lock().unwrap() = alarm;
            flow
        });
        flow.unwrap_or(Err(gst::FlowError::Flushing))
    }

    /// Only a live aggregator heeds it.
    fn next_time(&self) -> Option<gst::ClockTime> {
        Some(self.alarm.lock().unwrap().next_time())
    }

    /// The output's caps are its input's, and leave in step with the frames.
    fn negotiate(&self) -> bool {
        true
    }

    fn sink_event_pre_queue(
        &self,
        pad: &AggregatorPad,
        event: gst::Event,
    ) -> Result<gst::FlowSuccess, gst::FlowError> {
        let slot = self.pads.slot_of(pad).ok_or(gst::FlowError::Flushing)?;
        match event.view() {
            EventView::Caps(caps) => self.negotiation.set_caps(slot, caps.caps_owned()),
            EventView::StreamStart(start) => self.negotiation.set_stream(slot, start.stream_id()),
            EventView::Eos(_) | EventView::FlushStart(_) => self.negotiation.stop_waiting(),
            _ => {}
        }
        self.parent_sink_event_pre_queue(pad, event)
    }

    fn sink_event(&self, pad: &AggregatorPad, event: gst::Event) -> bool {
        use EventType::{Eos, FlushStop, Gap, Segment, StreamStart};
        let Some(slot) = self.pads.slot_of(pad) else {
            return false;
        };
        if let EventView::Caps(caps) = event.view() {
            let set = self
                .with_stream(|stream, element| stream.set_caps(element, slot, caps.caps_owned()));
            return set == Some(true);
        }
        if event.has_name(crate::INTERRUPT_EVENT) {
            self.is_interrupted.store(true, Ordering::Relaxed);
            return true;
        }
        if !event.is_serialized()
            || matches!(event.type_(), StreamStart | Segment | Gap | Eos | FlushStop)
        {
            return self.parent_sink_event(pad, event);
        }
        // The base class would drop tags, and send the rest ahead of the frames that we hold.
        self.with_stream(|stream, element| stream.forward_event(element, slot, event))
            .is_some()
    }

    fn sink_query(&self, pad: &AggregatorPad, query: &mut gst::QueryRef) -> bool {
        use gst::QueryView::{AcceptCaps, Allocation, Caps};
        let Some(slot) = self.pads.slot_of(pad) else {
            return false;
        };
        let devices = self.devices.lock().unwrap().upgrade();
        if let (Some(devices), Caps(_) | AcceptCaps(_) | Allocation(_)) = (devices, query.view()) {
            devices.guard(slot);
        }
        match query.view_mut() {
            QueryViewMut::Caps(query) => {
                hardware::pace_uploader(pad.upcast_ref());
                let caps = self.sink_caps(pad, slot, query.filter());
                query.set_result(&caps);
                true
            }
            QueryViewMut::AcceptCaps(query) => {
                let supported = picture::supported_caps(self.settings.lock().unwrap().prepare);
                query.set_result(query.caps().is_subset(&supported));
                true
            }
            QueryViewMut::Allocation(query) => {
                let held = self.with_stream(|stream, element| stream.buffers_needed(element, slot));
                let element = self.obj();
                let src_pad = (*pad == self.output_pad()).then(|| element.src_pad().upcast_ref());
                allocation::answer(query, held.flatten().unwrap_or(0), src_pad)
            }
            QueryViewMut::Context(query) => hardware::context::answer(
                self.obj().upcast_ref(),
                pad.upcast_ref(),
                self.output_pad().upcast_ref(),
                query,
            ),
            _ => self.parent_sink_query(pad, query),
        }
    }

    fn src_event(&self, event: gst::Event) -> bool {
        match event.type_() {
            // Decoders would drop frames to catch up, and those could not be scored.
            EventType::Qos => true,
            EventType::Reconfigure => self.output_pad().push_event(event),
            _ => self.parent_src_event(event),
        }
    }

    fn src_query(&self, query: &mut gst::QueryRef) -> bool {
        match query.view_mut() {
            // The base class always says no, although it passes seeks on.
            QueryViewMut::Seeking(_) => self.output_pad().peer_query(query),
            QueryViewMut::Context(query) => {
                let element = self.obj();
                hardware::context::answer(
                    element.upcast_ref(),
                    element.src_pad().upcast_ref(),
                    self.output_pad().upcast_ref(),
                    query,
                )
            }
            _ => self.parent_src_query(query),
        }
    }
}
