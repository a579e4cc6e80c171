//! Keeps `vulkanupload` from overwriting a picture on its way to the device.
//!
//! It refills its staging memory without waiting for the copy from it. Behind our kernels in the
//! queue, that copy would often take a later picture.

use std::time::Duration;

use gst::prelude::*;

use super::images::Images;
use crate::upstream;

/// A software device may first have to compile the kernels ahead of the copy.
const PATIENCE: Duration = Duration::from_secs(60);

const IS_PACED: &str = "twin-vmaf-paced";

/// Makes an uploader that feeds `pad` wait for each copy. The wait must be in its own thread, which
/// a queue may separate from ours, and must begin with its first frame.
pub fn pace_uploader(pad: &gst::Pad) {
    let is_uploader = |source: &gst::Pad| {
        let factory = source
            .parent_element()
            .and_then(|element| element.factory());
        factory.is_some_and(|factory| factory.name() == "vulkanupload")
    };
    let Some(source) = upstream::sources(pad).find(is_uploader) else {
        return;
    };
    // SAFETY: the key is ours, and its value is never read.
    unsafe {
        if source.data::<()>(IS_PACED).is_some() {
            return;
        }
        source.set_data(IS_PACED, ());
    }
    source.add_probe(gst::PadProbeType::BUFFER, |_, probed| {
        if let Some(images) = probed.buffer().and_then(Images::of) {
            images.wait(PATIENCE);
        }
        gst::PadProbeReturn::Ok
    });
}
