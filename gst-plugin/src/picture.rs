//! Turns caps into the core's formats, and buffers into its frames, without copying pixels.

use gst_video::{VideoFormat, VideoFrame, VideoInfo, VideoMeta, prelude::*, video_frame::Readable};
use vmaf_twin::{Chroma, Format, Frame, HostPlanes, Layout};

use crate::{hardware::Memory, reporter::Halt, unpacking};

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

/// Every kind of buffer that we can read. With `prepare`, that includes RGB and packed YUV in system memory.
pub fn supported_caps(prepare: bool) -> gst::Caps {
    // GStreamer has it from 1.26 on.
    let deep_grey = "GRAY10_LE16".parse().ok();
    let in_memory = |memory: Memory| {
        let others = unpacking::formats().filter(|_| prepare && memory == Memory::System);
        let formats = FORMATS.into_iter().chain(deep_grey).chain(others);
        let builder = gst_video::VideoCapsBuilder::new().format_list(formats);
        builder.features([memory.feature()]).build()
    };
    Memory::readable().map(in_memory).collect()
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

pub fn layout(info: &VideoInfo) -> Layout {
    match info.n_planes() {
        2 => Layout::SemiPlanar,
        _ => Layout::Planar,
    }
}

pub fn unreadable(info: &VideoInfo) -> Halt {
    let (width, height, name) = (info.width(), info.height(), info.name());
    let text = format!("a buffer does not hold the {width}x{height} {name} picture of its caps");
    Halt::failure(gst::StreamError::Format, text)
}

/// Maps a buffer in system memory.
pub fn frame(buffer: gst::Buffer, info: &VideoInfo) -> Result<Frame, Halt> {
    // Mapping trusts a video meta blindly, so a wrong one would have us read outside the buffer.
    if let Some(meta) = buffer.meta::<VideoMeta>() {
        checked_planes(info, &buffer, Stored::from(&*meta)).ok_or_else(|| unreadable(info))?;
    }
    let mapped = VideoFrame::from_buffer_readable(buffer, info).map_err(|_| unreadable(info))?;
    let (mapped, import) = unpacking::into_planes(mapped).ok_or_else(|| unreadable(info))?;
    let (format, layout) = (format(mapped.info())?, layout(mapped.info()));
    Ok(Frame::host(format, layout, MappedPlanes(mapped))?.copied(import))
}

/// The bytes from a plane's first sample to its last. The last row need not be padded.
fn plane_span(info: &VideoInfo, component: u8, size: (u32, u32), stride: usize) -> usize {
    let pixels = info.format_info();
    let samples = pixels.scale_width(component, size.0) as usize;
    let rows = pixels.scale_height(component, size.1) as usize;
    // A format that packs several pixels into a word, as v210 does, needs whole rows.
    let row = Some(samples * info.comp_pstride(component) as usize).filter(|&bytes| bytes > 0);
    rows.saturating_sub(1) * stride + row.unwrap_or(stride.max(info.stride()[0] as usize))
}

/// How a buffer says that it stores its picture.
pub struct Stored<'a> {
    format: VideoFormat,
    size: (u32, u32),
    offsets: &'a [usize],
    strides: &'a [i32],
}

macro_rules! stored_from {
    ($($source:ty),*) => {$(
        impl<'a> From<&'a $source> for Stored<'a> {
            fn from(source: &'a $source) -> Self {
                Stored {
                    format: source.format(),
                    size: (source.width(), source.height()),
                    offsets: source.offset(),
                    strides: source.stride(),
                }
            }
        }
    )*};
}
stored_from!(VideoMeta, VideoInfo);

/// Each plane's offset and stride in the core's order, if they make a picture of `info` and each
/// lies within one memory.
pub fn checked_planes(
    info: &VideoInfo,
    buffer: &gst::BufferRef,
    stored: Stored,
) -> Option<[(usize, usize); 3]> {
    let size = stored.size;
    if stored.format != info.format() || size.0 < info.width() || size.1 < info.height() {
        return None;
    }
    let mut planes = [(0, 0); 3];
    for (checked, component) in planes.iter_mut().zip(0..info.n_planes() as u8) {
        let plane = info.comp_plane(component) as usize;
        let stride = usize::try_from(*stored.strides.get(plane)?).ok()?;
        let start = *stored.offsets.get(plane)?;
        let end = start.checked_add(plane_span(info, component, size, stride))?;
        (end <= buffer.size()).then_some(())?;
        let (memories, _) = buffer.find_memory(start..end)?;
        *checked = (memories.len() == 1).then_some((start, stride))?;
    }
    Some(planes)
}

struct MappedPlanes(VideoFrame<Readable>);

impl HostPlanes for MappedPlanes {
    fn plane(&self, index: usize) -> (&[u8], usize) {
        // Going by component puts YV12's chroma planes in the core's order. For RGB that order is G, B, R.
        let info = self.0.info();
        let component = ((index + usize::from(info.is_rgb())) % 3) as u8;
        let stride = info.comp_stride(component) as usize;
        let span = plane_span(info, component, (info.width(), info.height()), stride);
        let data = self.0.plane_data(info.comp_plane(component));
        let data = data.ok().and_then(|data| data.get(..span));
        (data.unwrap_or_default(), stride)
    }
}
