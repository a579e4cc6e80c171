//! Gives the core a decoded frame. One that it cannot read as it is, such as packed RGB, is first
//! spread into planes, with no change of colour and no loss.

use std::ffi::{CString, c_int};
use std::ptr;

use ffmpeg_sys_next::{self as sys, AVPixelFormat};
use vmaf_twin::Frame;

use crate::shape::descriptor;
use crate::{OwnedFrame, Result, Shape, SoftwareFrame, Storage, sampling_of, unreadable};

/// `SWS_BICUBIC`, `SWS_FULL_CHR_H_INT`, `SWS_ACCURATE_RND` and `SWS_BITEXACT`, whose names differ between releases.
const EXACT_BICUBIC: c_int = 0x4 | 0x2000 | 0x40000 | 0x80000;

pub(crate) struct Converter(*mut sys::SwsContext);

// SAFETY: the context may move between threads, as long as one uses it at a time.
unsafe impl Send for Converter {}

/// The format of a family, such as `yuv444p`, that has this depth, or else 16 bits.
fn planar(family: &str, depth: c_int) -> AVPixelFormat {
    // SAFETY: the name ends with a zero.
    let named = |name: String| unsafe {
        sys::av_get_pix_fmt(CString::new(name).unwrap_or_default().as_ptr())
    };
    match named(if depth <= 8 {
        family.to_owned()
    } else {
        format!("{family}{depth}le")
    }) {
        AVPixelFormat::AV_PIX_FMT_NONE => named(format!("{family}16le")),
        format => format,
    }
}

impl Converter {
    pub fn new() -> Self {
        Self(ptr::null_mut())
    }

    /// The frame must be in system memory.
    pub fn lend(&mut self, mut frame: OwnedFrame) -> Result<Frame> {
        let stored = frame.storage();
        let pixels =
            descriptor(stored.format).ok_or_else(|| unreadable("its decoder gives no pictures"))?;
        if sampling_of(stored.format).is_none() {
            let family = match (
                pixels.nb_components,
                pixels.log2_chroma_w,
                pixels.log2_chroma_h,
            ) {
                _ if stored.is_rgb() => "gbrp",
                (..3, ..) => "gray",
                (_, 1.., 1..) => "yuv420p",
                (_, 1.., 0) => "yuv422p",
                _ => "yuv444p",
            };
            let depth = pixels
                .comp
                .iter()
                .map(|component| component.depth)
                .max()
                .unwrap_or(8)
                .min(16);
            frame = self.convert(frame, planar(family, depth))?;
        }
        let shape = Shape::new(frame.storage())?;
        // SAFETY: the planes are those of this format, which is not one of a device.
        unsafe { SoftwareFrame::lend(frame, &shape) }
    }

    fn convert(&mut self, frame: OwnedFrame, format: AVPixelFormat) -> Result<OwnedFrame> {
        let stored @ Storage { width, height, .. } = frame.storage();
        let converted = OwnedFrame::allocate(Storage { format, ..stored })?;
        // SAFETY: the context is ours or null, and is made for the sizes and formats of these two frames.
        let rows = unsafe {
            let (no_filter, no_parameters) = (ptr::null_mut(), ptr::null());
            self.0 = sys::sws_getCachedContext(
                self.0,
                width,
                height,
                stored.format,
                width,
                height,
                format,
                EXACT_BICUBIC,
                no_filter,
                no_filter,
                no_parameters,
            );
            if self.0.is_null() {
                return Err(unreadable(format!(
                    "its {stored} pictures cannot be converted"
                )));
            }
            // One range on both sides, so that no sample is stretched.
            let matrix = sys::sws_getCoefficients(sys::SWS_CS_DEFAULT);
            sys::sws_setColorspaceDetails(self.0, matrix, 1, matrix, 1, 0, 1 << 16, 1 << 16);
            sys::sws_scale(
                self.0,
                frame.data.as_ptr().cast(),
                frame.linesize.as_ptr(),
                0,
                height,
                converted.data.as_ptr(),
                converted.linesize.as_ptr(),
            )
        };
        if rows == height {
            Ok(converted)
        } else {
            Err(unreadable(format!(
                "its {stored} pictures cannot be converted"
            )))
        }
    }
}

impl Drop for Converter {
    fn drop(&mut self) {
        // SAFETY: the context is ours, or null.
        unsafe { sys::sws_freeContext(self.0) }
    }
}
