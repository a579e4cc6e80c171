//! Keeps `vulkanupload` from overwriting a picture on its way to the device.
//!
//! `vulkanupload` refills its staging memory without waiting for the previous copy to finish. When that
//! copy is queued behind our kernels, it would often read a later picture.

use std::time::Duration;

use gst::prelude::*;

use super::images::Images;
use crate::upstream;

/// Long, because a software device may have to compile the kernels that are queued before the copy.
const COPY_TIMEOUT: Duration = Duration::from_secs(60);

const IS_PACED: &str = "twin-vmaf-paced";

/// Makes a `vulkanupload` that feeds `pad` wait for each copy. The wait must start with its first
/// frame, and must run in the uploader's thread, which a `queue` element may separate from ours.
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
            images.wait(COPY_TIMEOUT);
        }
        gst::PadProbeReturn::Ok
    });
}
