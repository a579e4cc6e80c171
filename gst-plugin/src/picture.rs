//! Turns caps into the core's formats, and buffers into its frames, without copying pixels.

use gst_video::{VideoFormat, VideoFrame, VideoInfo, VideoMeta, prelude::*, video_frame::Readable};
use vmaf_twin::{Chroma, Format, Frame, HostPlanes, Layout};

use crate::reporter::Halt;

const FORMATS: [VideoFormat; 19] = [
    VideoFormat::I420,
    VideoFormat::Nv12,
    VideoFormat::Yv12,
    VideoFormat::Y42b,
    VideoFormat::Nv16,
    VideoFormat::Y444,
    VideoFormat::Nv24,
    VideoFormat::I42010le,
    VideoFormat::P01010le,
    VideoFormat::I42210le,
    VideoFormat::Y44410le,
    VideoFormat::I42012le,
    VideoFormat::P012Le,
    VideoFormat::I42212le,
    VideoFormat::Y44412le,
    VideoFormat::P016Le,
    VideoFormat::Y44416le,
    VideoFormat::Gray8,
    VideoFormat::Gray16Le,
];

/// Every kind of buffer that [`frame`] can read.
pub fn supported_caps() -> gst::Caps {
    let builder = gst_video::VideoCapsBuilder::new();
    builder.format_list(FORMATS).build()
}

pub fn format(info: &VideoInfo) -> vmaf_twin::Result<Format> {
    let pixels = info.format_info();
    let chroma = match (pixels.is_gray(), pixels.w_sub(), pixels.h_sub()) {
        (true, ..) => Chroma::Yuv400,
        (_, [_, 0, ..], _) => Chroma::Yuv444,
        (_, _, [_, 0, ..]) => Chroma::Yuv422,
        _ => Chroma::Yuv420,
    };
    Format::new(info.width(), info.height(), chroma, info.comp_depth(0))
}

/// Maps `buffer`, which stays referenced until the scorer drops the frame.
pub fn frame(buffer: gst::Buffer, info: &VideoInfo) -> Result<Frame, Halt> {
    let unreadable = || {
        let (width, height, name) = (info.width(), info.height(), info.name());
        let text =
            format!("a buffer does not hold the {width}x{height} {name} picture of its caps");
        Halt::failure(gst::StreamError::Format, text)
    };
    let meta = buffer.meta::<VideoMeta>();
    if meta.is_some_and(|meta| !meta_is_sound(&meta, &buffer, info)) {
        return Err(unreadable());
    }
    let mapped = VideoFrame::from_buffer_readable(buffer, info).map_err(|_| unreadable())?;
    let layout = match info.n_planes() {
        2 => Layout::SemiPlanar,
        _ => Layout::Planar,
    };
    Ok(Frame::host(format(info)?, layout, MappedPlanes(mapped))?)
}

/// The bytes from a plane's first sample to its last. The last row need not be padded.
fn plane_span(info: &VideoInfo, component: u8, size: (u32, u32), stride: usize) -> usize {
    let pixels = info.format_info();
    let samples = pixels.scale_width(component, size.0) as usize;
    let rows = pixels.scale_height(component, size.1) as usize;
    rows.saturating_sub(1) * stride + samples * info.comp_pstride(component) as usize
}

/// Mapping trusts a video meta blindly, so a wrong one would have us read outside the buffer.
fn meta_is_sound(meta: &VideoMeta, buffer: &gst::BufferRef, info: &VideoInfo) -> bool {
    let size = (meta.width(), meta.height());
    let plane_fits = |component: u8| {
        let plane = info.comp_plane(component) as usize;
        let stride = usize::try_from(*meta.stride().get(plane)?).ok()?;
        let start = *meta.offset().get(plane)?;
        let end = start.checked_add(plane_span(info, component, size, stride))?;
        (end <= buffer.size()).then_some(())?;
        let (memories, _) = buffer.find_memory(start..end)?;
        Some(memories.len() == 1)
    };
    meta.format() == info.format()
        && size.0 >= info.width()
        && size.1 >= info.height()
        && (0..info.n_planes() as u8).all(|component| plane_fits(component) == Some(true))
}

struct MappedPlanes(VideoFrame<Readable>);

impl HostPlanes for MappedPlanes {
    fn plane(&self, index: usize) -> (&[u8], usize) {
        // Going by component puts YV12's chroma planes in the core's order.
        let (info, component) = (self.0.info(), index as u8);
        let stride = info.comp_stride(component) as usize;
        let span = plane_span(info, component, (info.width(), info.height()), stride);
        let data = self.0.plane_data(info.comp_plane(component));
        let data = data.ok().and_then(|data| data.get(..span));
        (data.unwrap_or_default(), stride)
    }
}
