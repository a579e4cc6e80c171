//! Y4M frames that are not as long as their header says. GStreamer 1.22 writes its buffers with
//! their padding, and FFmpeg 5.1 cuts the last sample of a deep chroma row in half if the width is
//! odd. Where the second frame starts tells these apart from a sound file.

use std::io::{self, ErrorKind, Read};

use vmaf_twin::{Chroma, Format, Layout};

const MARKER: &[u8] = b"FRAME";

/// In bytes and rows: a plane's size, and the size that it is stored in.
#[derive(Clone, Copy)]
pub struct Plane {
    size: (usize, usize),
    stored: (usize, usize),
}

/// Looks at the samples of the first frame, where the format leaves a doubt. Returns what it has
/// read, and the planes if they are padded.
pub fn probe(reader: impl Read, format: Format) -> io::Result<(Vec<u8>, Option<Vec<Plane>>)> {
    let (planes, packed) = (
        as_gstreamer_stores(format),
        format.packed_size(Layout::Planar),
    );
    let chroma_rows: usize = planes[1..].iter().map(|plane| plane.size.1).sum();
    let other = match (format.depth(), format.chroma()) {
        (8, _) => planes.iter().map(|p| p.stored.0 * p.stored.1).sum(),
        (_, Chroma::Yuv420 | Chroma::Yuv422) if format.width() % 2 == 1 => packed - chroma_rows,
        _ => packed,
    };
    let mut bytes = Vec::new();
    if other != packed || format.depth() == 8 {
        let enough = other.max(packed) + MARKER.len();
        reader.take(enough as u64).read_to_end(&mut bytes)?;
    }
    let ends_at =
        |size| (bytes.get(size..)).is_some_and(|rest| rest.is_empty() || rest.starts_with(MARKER));
    let is_other = !ends_at(packed) && ends_at(other);
    if is_other && other < packed {
        let cause = "lacks a byte in each chroma row, as older versions of FFmpeg write odd widths \
                     above 8 bits; write raw video instead, with -f rawvideo";
        return Err(io::Error::new(ErrorKind::InvalidData, cause));
    }
    let next = bytes.get(packed..).unwrap_or_default();
    if !is_other && !MARKER.starts_with(&next[..next.len().min(MARKER.len())]) {
        let cause = "is not as long as the header says, since no FRAME follows it";
        return Err(io::Error::new(ErrorKind::InvalidData, cause));
    }
    Ok((bytes, is_other.then_some(planes)))
}

/// For 8-bit samples.
fn as_gstreamer_stores(format: Format) -> Vec<Plane> {
    let (width, height) = (format.width() as usize, format.height() as usize);
    let (chroma, luma_rows) = match format.chroma() {
        Chroma::Yuv400 => (None, height),
        Chroma::Yuv420 => (
            Some((width.div_ceil(2), height.div_ceil(2))),
            height.next_multiple_of(2),
        ),
        Chroma::Yuv422 => (Some((width.div_ceil(2), height)), height),
        _ => (Some((width, height)), height),
    };
    let plane = |size: (usize, usize), rows| Plane {
        size,
        stored: (size.0.next_multiple_of(4), rows),
    };
    let chroma = chroma.into_iter().flat_map(|size| [plane(size, size.1); 2]);
    [plane((width, height), luma_rows)]
        .into_iter()
        .chain(chroma)
        .collect()
}

/// Fills a frame, and leaves the padding out.
pub fn read(reader: &mut impl Read, planes: &[Plane], mut frame: &mut [u8]) -> io::Result<()> {
    for &Plane { size, stored } in planes {
        let mut row = vec![0; stored.0];
        for y in 0..stored.1 {
            reader.read_exact(&mut row)?;
            if y < size.1 {
                let (own, rest) = frame.split_at_mut(size.0);
                own.copy_from_slice(&row[..size.0]);
                frame = rest;
            }
        }
    }
    Ok(())
}
