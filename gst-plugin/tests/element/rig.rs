//! A pipeline around the element, and a record of what comes out of it.

use std::cell::RefCell;
use std::sync::{Arc, Mutex, Once};

use gst::{MessageView, prelude::*};

use crate::{
    clip::{Clip, DISTORTED, REFERENCE},
    common::{Metrics, TIMEOUT, metrics},
};

pub fn init() {
    static INIT: Once = Once::new();
    INIT.call_once(|| {
        vmaf_twin_testkit::provide_models();
        gst::init().unwrap();
        gstvmaf::plugin_register_static().unwrap();
    });
}

#[derive(Debug, Default)]
pub struct Outcome {
    pub frames: Vec<gst::Structure>,
    pub pooled: Vec<gst::Structure>,
    pub windows: Vec<gst::Structure>,
    pub events: Vec<gst::Structure>,
    pub warnings: Vec<String>,
    pub error: Option<String>,
    pub buffers: Vec<(gst::Buffer, gst::Caps)>,
}

pub fn meta(buffer: &gst::Buffer) -> Option<gst::Structure> {
    let meta = gst::meta::CustomMeta::from_buffer(buffer, "GstTwinVmafMeta").ok()?;
    let mut structure = meta.structure().to_owned();
    structure.set_name("VMAF");
    Some(structure)
}

impl Outcome {
    pub fn metrics(&self) -> Vec<Metrics> {
        assert_eq!(self.error, None);
        self.frames.iter().map(|frame| metrics(frame)).collect()
    }

    /// The pooled message's counts of frames scored and unmatched.
    pub fn counts(&self) -> (u64, u64) {
        let [pooled] = &self.pooled[..] else {
            panic!("not one pooled message: {self:?}");
        };
        (
            pooled.get("frames-scored").unwrap(),
            pooled.get("frames-unmatched").unwrap(),
        )
    }

    pub fn event_names(&self) -> Vec<&str> {
        self.events
            .iter()
            .map(|event| event.get("event").unwrap())
            .collect()
    }

    pub fn assert_warned(&self, text: &str) {
        let warnings = &self.warnings;
        assert!(
            warnings.iter().any(|warning| warning.contains(text)),
            "{text}: {warnings:?}"
        );
    }

    pub fn assert_failed(&self, texts: &[&str]) {
        let error = self.error.as_deref().expect("an error");
        assert!(
            texts.iter().all(|text| error.contains(text)),
            "{texts:?}: {error}"
        );
    }
}

pub struct Rig {
    pub pipeline: gst::Pipeline,
    buffers: Arc<Mutex<Vec<(gst::Buffer, gst::Caps)>>>,
    recorder: Option<gst::PadProbeId>,
    seen: RefCell<Outcome>,
}

impl Rig {
    /// `description` has an element named `v`.
    pub fn launch(description: &str) -> Rig {
        init();
        let pipeline = gst::parse::launch(description).unwrap().downcast().unwrap();
        let mut rig = Rig {
            pipeline,
            buffers: Arc::default(),
            recorder: None,
            seen: RefCell::default(),
        };
        let buffers = rig.buffers.clone();
        let kinds = gst::PadProbeType::BUFFER | gst::PadProbeType::EVENT_FLUSH;
        rig.recorder = rig.pad("src").add_probe(kinds, move |pad, probed| {
            let mut buffers = buffers.lock().unwrap();
            match probed.buffer() {
                Some(buffer) => buffers.push((buffer.clone(), pad.current_caps().unwrap())),
                None => buffers.clear(),
            }
            gst::PadProbeReturn::Ok
        });
        rig
    }

    /// The element between two appsrcs, `ref` and `dist`, and a sink; playing if it can.
    pub fn fed(properties: &str) -> Rig {
        Rig::fed_through(properties, "", "")
    }

    /// `reference` and `distorted` are elements after each appsrc, each followed by `!`.
    pub fn fed_through(properties: &str, reference: &str, distorted: &str) -> Rig {
        let rig = Rig::launch(&format!(
            "twinvmaf name=v {properties} ! fakesink name=sink \
             appsrc name=ref format=time ! {reference} v.ref_sink \
             appsrc name=dist format=time ! {distorted} v.dist_sink"
        ));
        rig.play();
        rig
    }

    /// Scores these frames of the usual clip.
    pub fn score(
        properties: &str,
        reference: impl IntoIterator<Item = u64>,
        distorted: impl IntoIterator<Item = u64>,
    ) -> Outcome {
        let rig = Rig::fed(properties);
        rig.feed("ref", REFERENCE, reference);
        rig.feed("dist", DISTORTED, distorted);
        rig.finish()
    }

    pub fn element(&self, name: &str) -> gst::Element {
        self.pipeline.by_name(name).unwrap()
    }

    pub fn pad(&self, name: &str) -> gst::Pad {
        self.element("v").static_pad(name).unwrap()
    }

    /// A failure shows as an error on the bus.
    pub fn play(&self) {
        let _ = self.pipeline.set_state(gst::State::Playing);
    }

    pub fn await_state(&self, state: gst::State) {
        self.pipeline.set_state(state).unwrap();
        assert_eq!(self.pipeline.state(TIMEOUT).1, state);
    }

    pub fn push(&self, source: &str, clip: Clip, buffer: gst::Buffer) {
        let source = self.element(source);
        source.set_property("caps", clip.info().to_caps().unwrap());
        let _: gst::FlowReturn = source.emit_by_name("push-buffer", &[&buffer]);
    }

    pub fn feed(&self, source: &str, clip: Clip, frames: impl IntoIterator<Item = u64>) {
        for n in frames {
            self.push(source, clip, clip.buffer(n));
        }
    }

    /// Ends both appsrcs, and waits.
    pub fn finish(&self) -> Outcome {
        for source in ["ref", "dist"] {
            let _: gst::FlowReturn = self.element(source).emit_by_name("end-of-stream", &[]);
        }
        self.outcome()
    }

    /// Waits for the end of the stream or the first error.
    pub fn outcome(&self) -> Outcome {
        self.watch_until(|_| false);
        let mut outcome = self.seen.take();
        outcome.buffers = std::mem::take(&mut self.buffers.lock().unwrap());
        outcome
    }

    /// Reads the bus until its messages so far are enough, the stream ends or there is an error.
    pub fn watch_until(&self, is_enough: impl Fn(&Outcome) -> bool) {
        let (bus, outcome) = (self.pipeline.bus().unwrap(), &mut *self.seen.borrow_mut());
        while !is_enough(outcome) && outcome.error.is_none() {
            match bus.timed_pop(TIMEOUT).expect("the pipeline hangs").view() {
                MessageView::Eos(_) => break,
                MessageView::Error(error) => outcome.error = Some(error.error().to_string()),
                MessageView::Warning(warning) => outcome.warnings.push(warning.error().to_string()),
                MessageView::Element(message) if message.has_name("VMAF") => {
                    let structure = message.structure().unwrap().to_owned();
                    match structure.get("type").unwrap() {
                        "frame" => outcome.frames.push(structure),
                        "pooled" => outcome.pooled.push(structure),
                        "window" => outcome.windows.push(structure),
                        "event" => outcome.events.push(structure),
                        other => panic!("a message of type {other}"),
                    }
                }
                _ => {}
            }
        }
    }

    /// Lets outgoing buffers go back to their pool.
    pub fn stop_recording(&mut self) {
        self.pad("src").remove_probe(self.recorder.take().unwrap());
    }

    /// Blocks until `count` buffers have come out.
    pub fn await_buffers(&self, count: usize) {
        let start = std::time::Instant::now();
        while self.buffers.lock().unwrap().len() < count {
            assert!(start.elapsed() < TIMEOUT.into(), "too few buffers came out");
            std::thread::sleep(std::time::Duration::from_millis(2));
        }
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        let _ = self.pipeline.set_state(gst::State::Null);
    }
}
