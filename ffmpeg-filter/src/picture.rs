//! FFmpeg's pixel formats and frames, as the core's.

use std::ffi::{CStr, c_int};
use std::{fmt, slice};

use ffmpeg_sys_next::{self as sys, AVPixFmtDescriptor, AVPixelFormat};
use vmaf_twin::{Chroma, Format, Frame, HostPlanes, Layout};

use crate::av::OwnedFrame;
use crate::failure::{Failure, Result};

/// `VmafTwinInput`: what was negotiated on a link.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Input {
    width: c_int,
    height: c_int,
    format: AVPixelFormat,
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        // SAFETY: a descriptor's name is a static string.
        let name = descriptor(self.format)
            .map_or(c"none", |format| unsafe { CStr::from_ptr(format.name) });
        write!(
            f,
            "{}x{} {}",
            self.width,
            self.height,
            name.to_string_lossy()
        )
    }
}

fn descriptor(format: AVPixelFormat) -> Option<&'static AVPixFmtDescriptor> {
    // SAFETY: the result is null or points into a constant table.
    unsafe { sys::av_pix_fmt_desc_get(format).as_ref() }
}

pub fn is_readable(format: AVPixelFormat) -> bool {
    use AVPixelFormat::{AV_PIX_FMT_YUVJ420P, AV_PIX_FMT_YUVJ422P, AV_PIX_FMT_YUVJ444P};
    // Given these, FFmpeg would stretch a limited-range reference to full range, where for the
    // stock filter it converts the distorted input. The two ways give different scores.
    !matches!(
        format,
        AV_PIX_FMT_YUVJ420P | AV_PIX_FMT_YUVJ422P | AV_PIX_FMT_YUVJ444P
    ) && descriptor(format).and_then(sampling).is_some()
}

/// How the core names this format, if it can read it. An alpha plane is ignored.
fn sampling(format: &AVPixFmtDescriptor) -> Option<(Chroma, u32, Layout)> {
    let depth = format.comp[0].depth;
    let other_flags =
        format.flags & !((sys::AV_PIX_FMT_FLAG_PLANAR | sys::AV_PIX_FMT_FLAG_ALPHA) as u64);
    if other_flags != 0 || !(8..=16).contains(&depth) {
        return None;
    }
    let chroma = match (
        format.nb_components,
        format.log2_chroma_w,
        format.log2_chroma_h,
    ) {
        (1, ..) => Chroma::Yuv400,
        (3.., 1, 1) => Chroma::Yuv420,
        (3.., 1, 0) => Chroma::Yuv422,
        (3.., 0, 0) => Chroma::Yuv444,
        _ => return None,
    };

    let bytes = if depth > 8 { 2 } else { 1 };
    let components = format.comp.iter().take(format.nb_components.into());
    // Each place is a component's plane, its step and its offset.
    let stored_as = |shift, places: [(c_int, c_int, c_int); 3]| {
        let mut components = components.clone().zip(places);
        components.all(|(c, place)| (c.plane, c.step, c.offset) == place && c.shift == shift)
    };
    let layout = if stored_as(0, [(0, bytes, 0), (1, bytes, 0), (2, bytes, 0)]) {
        Layout::Planar
    } else if stored_as(
        8 * bytes - depth,
        [(0, bytes, 0), (1, 2 * bytes, 0), (1, 2 * bytes, bytes)],
    ) {
        Layout::SemiPlanar
    } else {
        return None;
    };
    Some((chroma, depth.unsigned_abs(), layout))
}

/// The size of a plane without its padding.
#[derive(Clone, Copy)]
struct Extent {
    row_bytes: c_int,
    rows: usize,
}

/// Turns the frames of both inputs into the core's.
pub struct Importer {
    input: Input,
    format: Format,
    layout: Layout,
    /// Planes that the format lacks have no bytes in a row.
    planes: [Extent; 3],
}

impl Importer {
    pub fn new(distorted: Input, reference: Input) -> Result<Self> {
        if distorted != reference {
            return Err(Failure::invalid(format!(
                "the inputs must have the same size and format, but the distorted (first) one is \
                 {distorted} and the reference (second) is {reference}; scale one to match the other"
            )));
        }
        let input = distorted;
        let unreadable = || Failure::invalid(format!("cannot score {input} pictures"));
        let descriptor = descriptor(input.format).ok_or_else(unreadable)?;
        let (chroma, depth, layout) = sampling(descriptor).ok_or_else(unreadable)?;
        let (width, height) = (input.width.unsigned_abs(), input.height.unsigned_abs());
        let format = Format::new(width, height, chroma, depth)?;

        let mut row_bytes = [0; 4];
        // SAFETY: the function fills four numbers.
        if unsafe {
            sys::av_image_fill_linesizes(row_bytes.as_mut_ptr(), input.format, input.width)
        } < 0
        {
            return Err(unreadable());
        }
        let chroma_rows = height.div_ceil(1 << descriptor.log2_chroma_h);
        let planes = [0, 1, 2].map(|plane| Extent {
            row_bytes: row_bytes[plane],
            rows: if plane == 0 { height } else { chroma_rows } as usize,
        });
        Ok(Self {
            input,
            format,
            layout,
            planes,
        })
    }

    pub fn format(&self) -> Format {
        self.format
    }

    /// Lends the frame's own pixels to the core. Only rows that run backwards, as after `vflip`, are copied.
    pub fn import(&self, frame: OwnedFrame) -> Result<Frame> {
        let input = self.input;
        if (frame.width, frame.height, frame.format)
            != (input.width, input.height, input.format as c_int)
        {
            return Err(Failure::invalid(format!(
                "the stream began as {input}, but a {}x{} frame has another size or format; \
                 put scale and format before this filter",
                frame.width, frame.height
            )));
        }
        let runs_forward = self
            .planes
            .iter()
            .zip(frame.linesize)
            .all(|(plane, stride)| plane.row_bytes == 0 || stride >= plane.row_bytes);
        let frame = if runs_forward {
            frame
        } else {
            frame.copy_pixels()?
        };
        Ok(Frame::host(
            self.format,
            self.layout,
            SoftwareFrame {
                frame,
                planes: self.planes,
            },
        )?)
    }
}

/// A frame in system memory whose planes have these extents, and strides no smaller than their rows.
struct SoftwareFrame {
    frame: OwnedFrame,
    planes: [Extent; 3],
}

impl HostPlanes for SoftwareFrame {
    fn plane(&self, index: usize) -> (&[u8], usize) {
        let Some(extent) = self.planes.get(index).filter(|extent| extent.row_bytes > 0) else {
            return (&[], 0);
        };
        let stride = self.frame.linesize[index] as usize;
        // A cropped frame's last row may have no padding after it.
        let length = stride * (extent.rows - 1) + extent.row_bytes as usize;
        // SAFETY: the plane has `rows` rows, `stride` apart. Our reference keeps its buffer alive, and
        // makes it read-only for all other holders.
        (
            unsafe { slice::from_raw_parts(self.frame.data[index], length) },
            stride,
        )
    }
}
