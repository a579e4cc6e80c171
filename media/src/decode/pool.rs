//! Frames in a card's memory that belong to no decoder, so that any number of them can wait.

use std::ptr::NonNull;

use ffmpeg_sys_next as sys;

use crate::frame::allocated;
use crate::{DeviceRef, Error, OwnedFrame, Result, Storage};

pub(super) struct FramePool {
    reference: NonNull<sys::AVBufferRef>,
    pub storage: Storage,
}

// SAFETY: libav's pools are locked, and their references counted atomically.
unsafe impl Send for FramePool {}
// SAFETY: as above.
unsafe impl Sync for FramePool {}

impl FramePool {
    pub fn new(device: &DeviceRef, storage: Storage) -> Result<Self> {
        // SAFETY: the device is CUDA's, and the new pool is ours alone until it is set up.
        unsafe {
            let reference = NonNull::new(sys::av_hwframe_ctx_alloc(device.0.as_ptr()))
                .ok_or(Error::OutOfMemory)?;
            let pool = Self { reference, storage };
            let context = &mut *reference.as_ref().data.cast::<sys::AVHWFramesContext>();
            (context.format, context.sw_format) =
                (sys::AVPixelFormat::AV_PIX_FMT_CUDA, storage.format);
            (context.width, context.height) = (storage.width, storage.height);
            allocated(sys::av_hwframe_ctx_init(reference.as_ptr())).map(|()| pool)
        }
    }

    /// Starts a copy of a picture of its size: on the stream of the frame's device if it has one, or else on
    /// the pool's.
    pub fn copy(&self, frame: &mut OwnedFrame) -> Result<OwnedFrame> {
        let mut copy = OwnedFrame::empty()?;
        // SAFETY: both frames are ours, and CUDA's addresses are valid in all of its contexts.
        unsafe {
            allocated(sys::av_hwframe_get_buffer(
                self.reference.as_ptr(),
                copy.as_mut_ptr(),
                0,
            ))?;
            allocated(sys::av_hwframe_transfer_data(
                copy.as_mut_ptr(),
                frame.as_mut_ptr(),
                0,
            ))?;
        }
        Ok(copy)
    }
}

impl Drop for FramePool {
    fn drop(&mut self) {
        // SAFETY: the reference is ours. Each frame has another.
        unsafe { sys::av_buffer_unref(&mut self.reference.as_ptr()) }
    }
}
