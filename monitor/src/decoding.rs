//! The pipeline that decodes a source's first video stream.

use anyhow::{Context, Result};
use gst::{ClockTime, prelude::*};
use gst_app::AppSink;

use crate::source::Source;

/// Buffer sizes that absorb a feed's bursts before decoding. The kernel may grant a smaller socket buffer.
const SOCKET_BYTES: i32 = 4 << 20;
const QUEUE_BYTES: u32 = 32 << 20;
const QUEUE_FRAMES: u32 = 120;

/// It is not started yet.
pub fn pipeline(source: &Source) -> Result<(gst::Pipeline, AppSink)> {
    let decoder = gst::ElementFactory::make("uridecodebin")
        .property("uri", source.uri())
        // Audio and subtitles are then dropped without being decoded.
        .property_from_str("caps", "video/x-raw(ANY)")
        .property("expose-all-streams", false)
        .build()?;
    // It only passes frames on, unless the element cannot read their format.
    let converter = gst::ElementFactory::make("videoconvert")
        .property_from_str("dither", "none")
        .build()?;
    let sink = AppSink::builder()
        .caps(&formats()?)
        .sync(false)
        .max_buffers(2)
        .enable_last_sample(false)
        .build();
    let pipeline = gst::Pipeline::new();
    let needs_its_port_alone = source.needs_its_port_alone;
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

    Ok((pipeline, sink))
}

/// A frame's caps as its stream states them, and its running time.
pub fn caps_and_time(
    sink: &AppSink,
    sample: &gst::Sample,
) -> (Option<gst::Caps>, Option<ClockTime>) {
    let caps = sink
        .static_pad("sink")
        .zip(sample.caps_owned())
        .map(|(pad, caps)| gstvmaf::as_stated(&pad, &caps));
    let segment = sample
        .segment()
        .and_then(|any| any.downcast_ref::<ClockTime>());
    (
        caps,
        segment.and_then(|segment| segment.to_running_time(sample.buffer()?.pts())),
    )
}

/// What the element takes, in system memory: frames that wait for their partners must outlive their decoder.
fn formats() -> Result<gst::Caps> {
    let element = gst::ElementFactory::find("twinvmaf").context("no twinvmaf element")?;
    let template = element
        .static_pad_templates()
        .into_iter()
        .next()
        .context("no pad template")?;
    Ok(template
        .caps()
        .intersect(&gst::Caps::new_empty_simple("video/x-raw")))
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
