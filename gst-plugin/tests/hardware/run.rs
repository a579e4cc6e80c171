//! Runs one pipeline to its end, and keeps what came out.

use std::sync::{Arc, Mutex};

use gst::{MessageView, prelude::*};
use gst_video::{VideoFrameRef, VideoInfo, prelude::*};

use crate::{
    common::{Metrics, TIMEOUT, metrics},
    video::Feed,
};

/// Its appsrcs are named `ref` and `dist`, and a sink that keeps its frames `kept`.
pub struct Run(pub gst::Pipeline);

#[derive(Default)]
pub struct Outcome {
    /// The messages of all the `vmaf` elements.
    messages: Vec<(String, gst::Structure)>,
    /// Each one with the name of its element.
    pub errors: Vec<(String, String)>,
    /// The bytes of the frames that reached `kept`.
    pub kept: Vec<Vec<u8>>,
}

impl Run {
    pub fn new(description: &str) -> Run {
        eprintln!("{description}");
        Run(gst::parse::launch(description).unwrap().downcast().unwrap())
    }

    /// The element, named `v`, with these elements before its inputs and after its output.
    pub fn around(properties: &str, [reference, distorted]: [&str; 2], after: &str) -> Run {
        Run::new(&format!(
            "twinvmaf name=v {properties} ! {after} \
             appsrc name=ref format=time ! {reference} v.ref_sink \
             appsrc name=dist format=time ! {distorted} v.dist_sink"
        ))
    }

    pub fn pad(&self, element: &str, pad: &str) -> gst::Pad {
        self.0.by_name(element).unwrap().static_pad(pad).unwrap()
    }

    /// The caller still holds the buffers, as a decoder might.
    pub fn feed(self, feeds: &[Feed; 2]) -> Outcome {
        self.give(feeds.clone())
    }

    /// No buffer flows before all have been let go of here.
    pub fn give(self, feeds: [Feed; 2]) -> Outcome {
        let blocks = ["ref", "dist"].map(|name| {
            let (pad, buffers) = (
                self.pad(name, "src"),
                gst::PadProbeType::BLOCK | gst::PadProbeType::BUFFER,
            );
            (
                pad.add_probe(buffers, |_, _| gst::PadProbeReturn::Ok)
                    .unwrap(),
                pad,
            )
        });
        self.play_with(|pipeline| {
            for (name, feed) in ["ref", "dist"].into_iter().zip(feeds) {
                let source = pipeline.by_name(name).unwrap();
                source.set_property("caps", &feed.caps);
                for buffer in feed.buffers {
                    let _: gst::FlowReturn = source.emit_by_name("push-buffer", &[&buffer]);
                }
                let _: gst::FlowReturn = source.emit_by_name("end-of-stream", &[]);
            }
            blocks
                .into_iter()
                .for_each(|(block, pad)| pad.remove_probe(block));
        })
    }

    pub fn play(self) -> Outcome {
        self.play_with(|_| ())
    }

    fn play_with(self, once_started: impl FnOnce(&gst::Pipeline)) -> Outcome {
        let kept = Arc::new(Mutex::new(Vec::new()));
        if self.0.by_name("kept").is_some() {
            let (kept, pad) = (kept.clone(), self.pad("kept", "sink"));
            pad.add_probe(gst::PadProbeType::BUFFER, move |pad, probed| {
                let bytes = packed(probed.buffer().unwrap(), &pad.current_caps().unwrap());
                kept.lock().unwrap().push(bytes);
                gst::PadProbeReturn::Ok
            });
        }
        // A failure shows as an error on the bus.
        let _ = self.0.set_state(gst::State::Playing);
        once_started(&self.0);
        let (mut outcome, bus) = (Outcome::default(), self.0.bus().unwrap());
        let mut has_ended = false;
        while !has_ended {
            let message = bus.timed_pop(TIMEOUT).expect("the pipeline hangs");
            has_ended = outcome.note(&message);
        }
        // Our error may come after that of a source.
        self.0.set_auto_flush_bus(false);
        self.0.set_state(gst::State::Null).unwrap();
        bus.iter().for_each(|message| _ = outcome.note(&message));
        outcome.kept = std::mem::take(&mut kept.lock().unwrap());
        outcome
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        let _ = self.0.set_state(gst::State::Null);
    }
}

fn packed(buffer: &gst::BufferRef, caps: &gst::Caps) -> Vec<u8> {
    let info = VideoInfo::from_caps(caps).unwrap();
    let frame = VideoFrameRef::from_buffer_ref_readable(buffer, &info).unwrap();
    let mut bytes = Vec::new();
    for plane in 0..info.n_planes() {
        let stride = frame.plane_stride()[plane as usize] as usize;
        for row in frame.plane_data(plane).unwrap().chunks(stride) {
            bytes.extend(&row[..info.stride()[plane as usize] as usize]);
        }
    }
    bytes
}

impl Outcome {
    /// True if the pipeline has ended.
    fn note(&mut self, message: &gst::Message) -> bool {
        let source = message.src().map_or(String::new(), |src| src.name().into());
        match message.view() {
            MessageView::Eos(_) => return true,
            MessageView::Error(error) => {
                let text = format!("{} {:?}", error.error(), error.debug());
                self.errors.push((source, text));
                return true;
            }
            MessageView::Element(scores) if scores.has_name("VMAF") => {
                let scores = scores.structure().unwrap().to_owned();
                self.messages.push((source, scores));
            }
            _ => {}
        }
        false
    }

    pub fn of(&self, element: &str, kind: &str) -> Vec<&gst::Structure> {
        assert_eq!(self.errors, []);
        let theirs = self.messages.iter().filter(|(source, _)| source == element);
        let all = theirs.map(|(_, message)| message);
        all.filter(|message| message.get("type") == Ok(kind))
            .collect()
    }

    pub fn scores(&self, element: &str) -> Vec<Metrics> {
        let frames = self.of(element, "frame").into_iter();
        frames.map(|frame| metrics(frame)).collect()
    }

    /// `receipt` is the back end and the import.
    #[track_caller]
    pub fn assert_scored(&self, element: &str, expected: &[Metrics], receipt: [&str; 2]) {
        let (pooled, scores) = (self.of(element, "pooled")[0], self.scores(element));
        let found = ["backend-used", "frame-import"].map(|name| pooled.get::<&str>(name).unwrap());
        assert_eq!((found, scores.len()), (receipt, expected.len()), "{pooled}");
        for (index, (found, expected)) in scores.iter().zip(expected).enumerate() {
            let wrong: Vec<_> = found.iter().zip(expected).filter(|(a, b)| a != b).collect();
            assert!(
                found == expected,
                "frame {index}, ours and the CPU's: {wrong:?}"
            );
        }
    }
}
