use std::ffi::{c_int, c_uint, c_void};
use std::mem::MaybeUninit;
use std::ptr::null_mut;
use std::sync::Arc;

use vmaf_twin::{Chroma, Format};

use crate::boundary::{Failure, Result, given, guard, look_up, number};
use crate::picture::Picture;

/// Planar layouts. Above 8 bits, a sample is the low bits of a 16-bit word.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum VmafPixelFormat {
    VMAF_PIX_FMT_UNKNOWN,
    VMAF_PIX_FMT_YUV420P,
    VMAF_PIX_FMT_YUV422P,
    VMAF_PIX_FMT_YUV444P,
    VMAF_PIX_FMT_YUV400P,
}

const PIXEL_FORMATS: &[(VmafPixelFormat, Chroma)] = &[
    (VmafPixelFormat::VMAF_PIX_FMT_YUV420P, Chroma::Yuv420),
    (VmafPixelFormat::VMAF_PIX_FMT_YUV422P, Chroma::Yuv422),
    (VmafPixelFormat::VMAF_PIX_FMT_YUV444P, Chroma::Yuv444),
    (VmafPixelFormat::VMAF_PIX_FMT_YUV400P, Chroma::Yuv400),
];

pub(super) fn format(
    pix_fmt: MaybeUninit<VmafPixelFormat>,
    bpc: c_uint,
    w: c_uint,
    h: c_uint,
) -> Result<Format> {
    let chroma = look_up(&pix_fmt, PIXEL_FORMATS, "pixel format")?;
    Ok(Format::new(w, h, chroma, bpc)?)
}

/// The library's hold on a picture's memory.
pub struct VmafRef(Arc<Picture>);

/// A picture that the library made. Write its samples, and leave its fields as they are.
#[repr(C)]
pub struct VmafPicture {
    pix_fmt: MaybeUninit<VmafPixelFormat>,
    /// Bits in a sample.
    bpc: c_uint,
    /// Of Y, U and V. Odd chroma sizes are rounded down.
    w: [c_uint; 3],
    h: [c_uint; 3],
    /// Bytes from one row to the next.
    stride: [isize; 3],
    data: [*mut c_void; 3],
    r#ref: Option<Box<VmafRef>>,
    r#priv: *mut c_void,
}

impl VmafPicture {
    pub(super) fn new(picture: impl Into<Arc<Picture>>) -> Self {
        let picture: Arc<Picture> = picture.into();
        let planes = picture.planes();
        let known = (PIXEL_FORMATS.iter()).find(|(_, chroma)| *chroma == picture.format.chroma());
        Self {
            pix_fmt: MaybeUninit::new(known.map_or(VmafPixelFormat::VMAF_PIX_FMT_UNKNOWN, |k| k.0)),
            bpc: picture.format.depth(),
            w: planes.map(|(plane, _)| plane.shown[0]),
            h: planes.map(|(plane, _)| plane.shown[1]),
            stride: planes.map(|(plane, _)| plane.stride as isize),
            data: planes.map(|(_, start)| start.cast()),
            r#ref: Some(Box::new(VmafRef(picture))),
            r#priv: null_mut(),
        }
    }

    fn held(&self) -> Result<&VmafRef> {
        let foreign = || Failure::invalid("the picture is not from this library, or was let go");
        self.r#ref.as_deref().ok_or_else(foreign)
    }

    pub(super) fn picture(&self) -> Result<Arc<Picture>> {
        let picture = self.held()?.0.clone();
        let fields = |p: &Self| (number(&p.pix_fmt), p.bpc, p.w, p.h, p.stride, p.data);
        if fields(self) != fields(&Self::new(picture.clone())) {
            return Err(Failure::invalid("the picture's fields have been changed"));
        }
        Ok(picture)
    }

    /// Empties the struct. The hold that it had is the caller's to drop.
    pub(super) fn clear(&mut self) -> Option<Box<VmafRef>> {
        // SAFETY: every field may be zero.
        std::mem::replace(self, unsafe { std::mem::zeroed() }).r#ref
    }
}

/// Makes a picture of 8 to 16 bits, all zeros.
#[unsafe(no_mangle)]
pub extern "C" fn vmaf_picture_alloc(
    pic: Option<&mut MaybeUninit<VmafPicture>>,
    pix_fmt: MaybeUninit<VmafPixelFormat>,
    bpc: c_uint,
    w: c_uint,
    h: c_uint,
) -> c_int {
    guard(|| {
        given(pic, "pic")?.write(VmafPicture::new(Picture::new(format(pix_fmt, bpc, w, h)?)?));
        Ok(())
    })
}

/// Lets go of a picture that vmaf_read_pictures() has not taken, and zeroes the struct.
#[unsafe(no_mangle)]
pub extern "C" fn vmaf_picture_unref(pic: Option<&mut VmafPicture>) -> c_int {
    guard(|| {
        let pic = given(pic, "pic")?;
        // Many programs call this on pictures that were taken, which does no harm.
        pic.held().map_err(Failure::quiet)?;
        pic.clear();
        Ok(())
    })
}
