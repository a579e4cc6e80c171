//! FFmpeg's pixel formats, as the core's.

use std::ffi::{CStr, c_int};
use std::fmt;

use ffmpeg_sys_next::{self as sys, AVPixFmtDescriptor, AVPixelFormat};
use vmaf_twin::{Chroma, Format, Layout};

use crate::{Error, Result};

/// A size and a pixel format. The filter's C half has it as `VmafTwinInput`.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Storage {
    pub width: c_int,
    pub height: c_int,
    pub format: AVPixelFormat,
}

impl Storage {
    pub fn is_rgb(self) -> bool {
        descriptor(self.format).is_some_and(is_rgb)
    }

    pub fn is_on_device(self) -> bool {
        matches!(
            self.format,
            AVPixelFormat::AV_PIX_FMT_CUDA | AVPixelFormat::AV_PIX_FMT_VULKAN
        )
    }
}

impl fmt::Display for Storage {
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

pub(crate) fn descriptor(format: AVPixelFormat) -> Option<&'static AVPixFmtDescriptor> {
    // SAFETY: the result is null or points into a constant table.
    unsafe { sys::av_pix_fmt_desc_get(format).as_ref() }
}

/// The chroma, depth and layout of a format that the core can read as it is. Planes of G, B and R count as 4:4:4.
pub fn sampling_of(format: AVPixelFormat) -> Option<(Chroma, u32, Layout)> {
    descriptor(format).and_then(sampling)
}

pub(crate) fn is_rgb(format: &AVPixFmtDescriptor) -> bool {
    format.flags & (sys::AV_PIX_FMT_FLAG_RGB | sys::AV_PIX_FMT_FLAG_PAL) as u64 != 0
}

/// How the core names this format, if it can read it. An alpha plane is ignored.
fn sampling(format: &AVPixFmtDescriptor) -> Option<(Chroma, u32, Layout)> {
    let depth = format.comp[0].depth;
    let other_flags = format.flags
        & !((sys::AV_PIX_FMT_FLAG_PLANAR | sys::AV_PIX_FMT_FLAG_ALPHA | sys::AV_PIX_FMT_FLAG_RGB)
            as u64);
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
    // The components of RGB are listed in that order.
    let planes = if is_rgb(format) { [2, 0, 1] } else { [0, 1, 2] };
    let layout = if stored_as(0, planes.map(|plane| (plane, bytes, 0))) {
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
pub struct Extent {
    pub row_bytes: usize,
    pub rows: usize,
}

/// How the pictures of one input are stored.
#[derive(Clone, Copy)]
pub struct Shape {
    pub input: Storage,
    pub format: Format,
    pub layout: Layout,
    /// Planes that the format lacks have no bytes in a row.
    pub planes: [Extent; 3],
    descriptor: &'static AVPixFmtDescriptor,
}

impl Shape {
    pub fn new(input: Storage) -> Result<Self> {
        let unreadable = || {
            Error::Unreadable(format!(
                "cannot score {input} pictures; convert them to a planar or semi-planar YUV format"
            ))
        };
        let descriptor = descriptor(input.format).ok_or_else(unreadable)?;
        let (chroma, depth, layout) = sampling(descriptor).ok_or_else(unreadable)?;
        let (width, height) = (input.width.unsigned_abs(), input.height.unsigned_abs());
        let format = Format::new(width, height, chroma, depth)?;
        let planes = extents(descriptor, width as usize, height as usize);
        Ok(Self {
            input,
            format,
            layout,
            planes,
            descriptor,
        })
    }

    /// How many bytes and rows of each plane lie before a pixel, if that pixel starts a chroma sample.
    pub fn margins(&self, left: usize, top: usize) -> Option<[Extent; 3]> {
        let AVPixFmtDescriptor {
            log2_chroma_w,
            log2_chroma_h,
            ..
        } = *self.descriptor;
        let is_whole =
            left.is_multiple_of(1 << log2_chroma_w) && top.is_multiple_of(1 << log2_chroma_h);
        is_whole.then(|| extents(self.descriptor, left, top))
    }
}

fn extents(format: &AVPixFmtDescriptor, width: usize, height: usize) -> [Extent; 3] {
    [0, 1, 2].map(|plane| {
        let (across, down) = if plane == 0 {
            (0, 0)
        } else {
            (format.log2_chroma_w, format.log2_chroma_h)
        };
        let mut components = format.comp.iter().take(format.nb_components.into());
        let step = components.find(|c| c.plane == plane).map_or(0, |c| c.step);
        Extent {
            row_bytes: width.div_ceil(1 << across) * step as usize,
            rows: height.div_ceil(1 << down),
        }
    })
}
