//! Brings the distorted feed to the reference's size and format, as FFmpeg's `scale` would.

use anyhow::{Context, Result};
use gst::prelude::*;
use gst_video::{VideoColorRange, VideoFrameExt, VideoFrameRef, VideoInfo};

pub fn make() -> Result<gst::Element> {
    let scaler = gst::ElementFactory::make("videoconvertscale")
        // Bicubic, as the models were trained.
        .property_from_str("method", "catrom")
        .property_from_str("dither", "none")
        .property("add-borders", false)
        .build()?;
    let input = scaler.static_pad("sink").context("no sink pad")?;
    let output = scaler.static_pad("src").context("no src pad")?;
    output.add_probe(gst::PadProbeType::BUFFER, move |output, probe| {
        let video = |pad: &gst::Pad| VideoInfo::from_caps(&*pad.current_caps()?).ok();
        if let (Some(from), Some(to), Some(buffer)) =
            (video(&input), video(output), probe.buffer_mut())
            && depth(&to) > depth(&from)
            && to.colorimetry().range() != VideoColorRange::Range0_255
        {
            undo_stretch(buffer.make_mut(), &to, depth(&from));
        }
        gst::PadProbeReturn::Ok
    });
    Ok(scaler)
}

/// Marks the video as progressive. GStreamer scales interlaced fields separately, which blurs and
/// shifts the picture enough to halve the score.
pub fn as_progressive(mut caps: gst::Caps) -> gst::Caps {
    for structure in caps.make_mut().iter_mut() {
        structure.remove_fields(["interlace-mode", "field-order"]);
    }
    caps
}

fn depth(video: &VideoInfo) -> u32 {
    video.comp_depth(0)
}

/// GStreamer raises the bit depth by repeating a sample's bits, but limited range calls for a plain
/// shift. This removes the added contrast, which would raise the VMAF score.
fn undo_stretch(buffer: &mut gst::BufferRef, video: &VideoInfo, first_depth: u32) {
    let shift = video.format_info().shift()[0];
    let Ok(mut frame) = VideoFrameRef::from_buffer_ref_writable(buffer, video) else {
        return;
    };
    let planes = frame.n_planes() as usize;
    for plane in &mut frame.planes_data_mut()[..planes] {
        for word in plane.as_chunks_mut().0 {
            let sample = u16::from_le_bytes(*word) >> shift;
            *word = ((sample - (sample >> first_depth)) << shift).to_le_bytes();
        }
    }
}
