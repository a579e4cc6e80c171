//! The formats that only `prepare=true` takes. Packed ones are spread into planes, with no change of any sample.

use gst_video::{VideoFormat, VideoFrame, VideoInfo, prelude::*, video_frame::Readable};
use vmaf_twin::FrameImport;

/// Each planar format, with those that are spread into it.
const UNPACKED: [(VideoFormat, &[VideoFormat]); 9] = {
    use VideoFormat::*;
    [
        (
            Gbr,
            &[
                Gbr, Rgb, Bgr, Rgbx, Bgrx, Xrgb, Xbgr, Rgba, Bgra, Argb, Abgr, Gbra,
            ],
        ),
        (Gbr10le, &[Gbr10le, Gbra10le, Rgb10a2Le, Bgr10a2Le]),
        (Gbr12le, &[Gbr12le, Gbra12le]),
        (I420, &[Nv21, A420]),
        (Y42b, &[Yuy2, Uyvy, Yvyu]),
        (Y444, &[Ayuv]),
        (I42210le, &[V210, A42210le]),
        (Y44410le, &[A44410le]),
        (Y44416le, &[Ayuv64]),
    ]
};

pub fn formats() -> impl Iterator<Item = VideoFormat> {
    UNPACKED
        .into_iter()
        .flat_map(|(_, formats)| formats.iter().copied())
}

/// The frame in a format that the core reads, and whether that took a copy.
pub fn into_planes(frame: VideoFrame<Readable>) -> Option<(VideoFrame<Readable>, FrameImport)> {
    let found = UNPACKED
        .into_iter()
        .find(|(planar, formats)| *planar != frame.format() && formats.contains(&frame.format()));
    let Some((planar, _)) = found else {
        return Some((frame, FrameImport::Direct));
    };
    let from = frame.info();
    let to = VideoInfo::builder(planar, from.width(), from.height())
        .colorimetry(&from.colorimetry())
        .chroma_site(from.chroma_site())
        .interlace_mode(from.interlace_mode())
        .fps(from.fps())
        .build()
        .ok()?;
    let mut config = gst_video::VideoConverterConfig::new();
    config.set_dither_method(gst_video::VideoDitherMethod::None);
    config.set_chroma_mode(gst_video::VideoChromaMode::None);
    config.set_matrix_mode(gst_video::VideoMatrixMode::None);
    let converter = gst_video::VideoConverter::new(from, &to, Some(config)).ok()?;
    let mut planes =
        VideoFrame::from_buffer_writable(gst::Buffer::with_size(to.size()).ok()?, &to).ok()?;
    converter.frame(&frame, &mut planes);
    Some((
        VideoFrame::from_buffer_readable(planes.into_buffer(), &to).ok()?,
        FrameImport::HostCopy,
    ))
}
