//! Raw video, whose format comes from the command line. Any bytes would pass for it, so the
//! compressed files that are given by mistake are recognised and refused.

use vmaf_twin::{Format, Layout};

use super::Header;
use crate::args::RawFormat;

/// `start` is the file's first bytes, and `size` its length unless it is a pipe.
pub fn header(start: &[u8], size: Option<u64>, flags: RawFormat) -> Result<Header, String> {
    let format = format(flags);
    let could_be_raw = format.as_ref().is_ok_and(|format| {
        size.is_none_or(|size| size.is_multiple_of(format.packed_size(Layout::Planar) as u64))
    });
    match compressed_kind(start, could_be_raw) {
        Some(kind) => Err(format!(
            "it looks like {kind}, not Y4M or raw video; \
             decode it first: ffmpeg -i FILE -strict -1 decoded.y4m"
        )),
        None => Ok(Header {
            format: format?,
            range: None,
        }),
    }
}

fn format(flags: RawFormat) -> Result<Format, String> {
    let (Some(width), Some(height), Some(chroma), Some(depth)) = (
        flags.width,
        flags.height,
        flags.pixel_format,
        flags.bitdepth,
    ) else {
        let needs = "--width, --height, --pixel_format and --bitdepth";
        return Err(format!("it is not Y4M, and raw video needs all of {needs}"));
    };
    Format::new(width, height, chroma, depth).map_err(|error| error.to_string())
}

fn compressed_kind(start: &[u8], could_be_raw: bool) -> Option<&'static str> {
    match start {
        [_, _, _, _, b'f', b't', b'y', b'p', ..] => Some("MP4 or QuickTime"),
        [0x1a, 0x45, 0xdf, 0xa3, ..] => Some("Matroska or WebM"),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'A', b'V', b'I', ..] => Some("AVI"),
        [b'D', b'K', b'I', b'F', 0, 0, ..] => Some("IVF"),
        [b'F', b'L', b'V', 1, ..] => Some("FLV"),
        // Real pictures can start as the rest do.
        _ if could_be_raw => None,
        [0, 0, 1, 6..=255, ..] | [0, 0, 0, 1, 6..=255, ..] => Some("an MPEG, H.264 or HEVC stream"),
        [0x47, 0x40, ..0x20, 0x10..0x40, ..] => Some("an MPEG transport stream"),
        _ => None,
    }
}
