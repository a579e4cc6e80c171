//! The `vmaf` GStreamer element: scores distorted videos against their reference.
//!
//! ```text
//! gst-launch-1.0 -m filesrc location=ref.mp4 ! decodebin ! vmaf name=v ! fakesink \
//!                   filesrc location=dis.mp4 ! decodebin ! v.dist_sink
//! ```
//!
//! docs/gstreamer.md describes its properties, messages and meta.

#![deny(unsafe_code)]

mod allocation;
mod backend;
mod buffering;
mod description;
mod element;
mod hardware;
mod importer;
mod input;
mod intake;
mod live;
mod logging;
mod message;
mod names;
mod negotiation;
mod outbox;
mod pads;
mod picture;
mod presenter;
mod rendition;
mod reporter;
mod scaling;
mod settings;
mod stream;
mod unpacking;
mod upstream;

use gst::{glib, prelude::*};

pub use description::as_stated;
pub use importer::Importer;

/// The name of a custom out-of-band event. An application that is about to end the stream early sends
/// it to a sink pad, so that the report says that it is not complete.
pub const INTERRUPT_EVENT: &str = "GstTwinVmafInterrupt";

fn plugin_init(plugin: &gst::Plugin) -> Result<(), glib::BoolError> {
    logging::start();
    outbox::register_meta();
    for name in ["vmaf", "twinvmaf"] {
        let element = element::Vmaf::static_type();
        gst::Element::register(Some(plugin), name, gst::Rank::NONE, element)?;
    }
    Ok(())
}

gst::plugin_define!(
    vmaf,
    env!("CARGO_PKG_DESCRIPTION"),
    plugin_init,
    env!("CARGO_PKG_VERSION"),
    "BSD",
    "vmaf-twin",
    "vmaf-twin",
    "vmaf-twin"
);
