//! The pixel formats that the filter asks FFmpeg for.

use ffmpeg_sys_next::AVPixelFormat;
use vmaf_twin::Chroma;
use vmaf_twin_media::Storage;

/// With `prepare`, the meter converts whatever the core can read, so that FFmpeg changes no sample.
pub fn is_readable(format: AVPixelFormat, prepare: bool) -> bool {
    use AVPixelFormat::{AV_PIX_FMT_YUVJ420P, AV_PIX_FMT_YUVJ422P, AV_PIX_FMT_YUVJ444P};
    // For the stock filter FFmpeg converts these, and can bring them to limited range on the way.
    // Taken as they are, they could give other scores.
    let is_jpeg = matches!(
        format,
        AV_PIX_FMT_YUVJ420P | AV_PIX_FMT_YUVJ422P | AV_PIX_FMT_YUVJ444P
    );
    let sampling = vmaf_twin_media::sampling_of(format);
    let is_rgb = Storage {
        width: 0,
        height: 0,
        format,
    }
    .is_rgb();
    sampling.is_some_and(|(chroma, ..)| prepare || !(is_jpeg || is_rgb || chroma == Chroma::Yuv400))
}
