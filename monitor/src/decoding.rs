//! The pipeline that decodes a source's first video stream.

use anyhow::{Context, Error, Result};
use gst::{ClockTime, prelude::*};
use gst_app::AppSink;
use gstvmaf::Importer;
use vmaf_twin::Frame;
use vmaf_twin::meter::Timing;

use crate::{nvdec::Nvdec, source::Source};

/// Buffer sizes that absorb a feed's bursts before decoding. The kernel may grant a smaller socket buffer.
const SOCKET_BYTES: i32 = 4 << 20;
const QUEUE_BYTES: u32 = 32 << 20;
const QUEUE_FRAMES: u32 = 120;

/// Which decoders may be used.
#[derive(Clone)]
pub enum Decoders {
    /// Those that GStreamer ranks highest. Their frames go to system memory.
    Any,
    Software,
    /// Its frames stay on the card. Codecs that it lacks are decoded in software.
    Card(Nvdec),
}

pub struct Decoding {
    pub pipeline: gst::Pipeline,
    pub sink: AppSink,
}

impl Decoding {
    /// It is not started yet.
    pub fn new(source: &Source, decoders: &Decoders) -> Result<Self> {
        let decoder = gst::ElementFactory::make("uridecodebin")
            .property("uri", source.uri())
            // Audio and subtitles are then dropped without being decoded.
            .property_from_str("caps", "video/x-raw(ANY)")
            .property("expose-all-streams", false)
            .property("force-sw-decoders", matches!(decoders, Decoders::Software))
            .build()?;
        let (pipeline, mut caps) = (gst::Pipeline::new(), Importer::caps(false));
        if let Decoders::Card(nvdec) = decoders {
            caps = [Importer::caps(true), caps].into_iter().collect();
            nvdec.serve(&pipeline, &decoder, caps.clone());
        }
        // It only passes frames on, unless their format cannot be scored.
        let converter = gst::ElementFactory::make("videoconvert")
            .property_from_str("dither", "none")
            .build()?;
        let sink = AppSink::builder()
            .caps(&caps)
            .sync(false)
            .max_buffers(2)
            .enable_last_sample(false)
            .build();
        let needs_its_port_alone = source.unicast_address.is_some();
        pipeline.connect_deep_element_added(move |_, _, element| {
            make_room(element);
            if needs_its_port_alone
                && element
                    .factory()
                    .is_some_and(|factory| factory.name() == "udpsrc")
            {
                element.set_property("reuse", false);
            }
        });
        pipeline.add_many([&decoder, &converter, sink.upcast_ref()])?;
        converter.link(&sink)?;
        // Link the first video stream. A later one is linked only if it replaces the first.
        decoder.connect_pad_added(move |_, pad| {
            let _ = converter.static_pad("sink").map(|sink| pad.link(&sink));
        });
        Ok(Self { pipeline, sink })
    }

    /// The name of the element that decodes, unless the video came raw.
    pub fn decoder(&self) -> Option<String> {
        let elements = self.pipeline.iterate_recurse().into_iter().flatten();
        let mut factories = elements.filter_map(|element| element.factory());
        let kind = gst::ElementFactoryType::DECODER | gst::ElementFactoryType::MEDIA_VIDEO;
        Some(
            factories
                .find(|factory| factory.has_type(kind))?
                .name()
                .into(),
        )
    }
}

impl Drop for Decoding {
    fn drop(&mut self) {
        let _ = self.pipeline.set_state(gst::State::Null);
    }
}

/// Turns a sink's samples into frames.
#[derive(Default)]
pub struct Reader {
    /// The latest caps.
    known: Option<(gst::Caps, Importer)>,
}

impl Reader {
    /// The frame is described as its stream states it, and has its running time.
    pub fn read(&mut self, sink: &AppSink, sample: &gst::Sample) -> Result<(Frame, Timing)> {
        let (buffer, caps) = sample
            .buffer_owned()
            .zip(sample.caps_owned())
            .context("a sample is empty")?;
        self.known.take_if(|(known, _)| *known != caps);
        let (_, importer) = match &mut self.known {
            Some(known) => known,
            unknown => {
                let stated = sink
                    .static_pad("sink")
                    .map(|pad| gstvmaf::as_stated(&pad, &caps));
                unknown.insert((
                    caps,
                    stated
                        .and_then(Importer::new)
                        .context("its pictures cannot be scored")?,
                ))
            }
        };
        let segment = sample
            .segment()
            .and_then(|any| any.downcast_ref::<ClockTime>());
        let time = segment.and_then(|segment| segment.to_running_time(buffer.pts()));
        let timing = importer.timing(time, buffer.duration());
        Ok((importer.frame(buffer).map_err(Error::msg)?, timing))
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
