//! FFmpeg's devices, and frames that lie on them.

use std::array;
use std::ffi::{c_int, c_void};
use std::ptr::NonNull;

use ffmpeg_sys_next as sys;
use vmaf_twin::{BorrowedDevice, Frame};

use crate::{Error, OwnedFrame, Result, Shape, Storage, unreadable};

/// A reference that keeps one of FFmpeg's devices open.
pub struct DeviceRef(pub(crate) NonNull<sys::AVBufferRef>);

// SAFETY: the reference is counted atomically, and an open device's context does not change.
unsafe impl Send for DeviceRef {}
// SAFETY: as above.
unsafe impl Sync for DeviceRef {}

impl DeviceRef {
    pub fn of(pool: &sys::AVHWFramesContext) -> Result<Self> {
        // SAFETY: a pool holds a valid reference to its device.
        unsafe { Self::share(pool.device_ref) }
    }

    /// # Safety
    /// `reference` is a valid reference to a device.
    pub(crate) unsafe fn share(reference: *mut sys::AVBufferRef) -> Result<Self> {
        // SAFETY: the caller's promise.
        NonNull::new(unsafe { sys::av_buffer_ref(reference) })
            .map(Self)
            .ok_or(Error::OutOfMemory)
    }

    pub fn context(&self) -> *mut sys::AVHWDeviceContext {
        // SAFETY: our reference is valid until we drop it.
        unsafe { self.0.as_ref() }.data.cast()
    }
}

impl Drop for DeviceRef {
    fn drop(&mut self) {
        // SAFETY: the reference is ours, and is not used again.
        unsafe { sys::av_buffer_unref(&mut self.0.as_ptr()) }
    }
}

impl OwnedFrame {
    /// About how much memory its picture takes, wherever that is.
    pub fn storage_bytes(&self) -> Option<usize> {
        let format = self
            .hardware_pool()
            .map_or(self.storage().format, |pool| pool.sw_format);
        // SAFETY: it only computes.
        let bytes = unsafe { sys::av_image_get_buffer_size(format, self.width, self.height, 512) };
        usize::try_from(bytes).ok().filter(|&bytes| bytes > 0)
    }

    /// The picture in a hardware frame. FFmpeg crops such a frame by noting margins on it.
    pub fn visible_part(&self) -> Result<Storage> {
        let pool = self
            .hardware_pool()
            .ok_or_else(|| unreadable("a hardware frame has no hw_frames_ctx"))?;
        let visible = |whole: c_int, surface: c_int, before: usize, after: usize| {
            let margins = c_int::try_from(before.checked_add(after)?).ok()?;
            (margins < whole && whole <= surface).then(|| whole - margins)
        };
        let width = visible(self.width, pool.width, self.crop_left, self.crop_right);
        let height = visible(self.height, pool.height, self.crop_top, self.crop_bottom);
        let (width, height) = width.zip(height).ok_or_else(|| {
            unreadable(format!(
                "a {}x{} frame, with its cropping, is not a part of its {}x{} surface",
                self.width, self.height, pool.width, pool.height
            ))
        })?;
        Ok(Storage {
            width,
            height,
            format: pool.sw_format,
        })
    }
}

/// Lends an `AV_PIX_FMT_CUDA` frame to the core.
///
/// # Safety
/// The frame is on this device and is written in the order of this stream. Its visible part has this shape.
pub unsafe fn lend_cuda(
    device: &BorrowedDevice,
    stream: *mut c_void,
    frame: OwnedFrame,
    shape: &Shape,
) -> Result<Frame> {
    let (left, top) = (frame.crop_left, frame.crop_top);
    let margins = shape.margins(left, top).ok_or_else(|| {
        unreadable(format!(
            "a crop at {left},{top} splits the chroma samples of {} frames; use even offsets",
            shape.input
        ))
    })?;
    let planes: [_; 3] = array::from_fn(|plane| {
        // The core refuses a pitch of zero.
        let pitch = usize::try_from(frame.linesize[plane]).unwrap_or(0);
        let skipped = margins[plane].rows * pitch + margins[plane].row_bytes;
        ((frame.data[plane].addr() + skipped) as u64, pitch)
    });
    // SAFETY: the caller's promise. Our reference keeps the planes from their pool and from writers.
    Ok(unsafe { Frame::cuda(device, shape.format, shape.layout, &planes, stream, frame) }?)
}
