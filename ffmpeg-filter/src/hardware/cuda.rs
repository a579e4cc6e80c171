//! `AV_PIX_FMT_CUDA`: device addresses and pitches, written in the order of the device's stream.

use std::array;
use std::ffi::c_void;

use ffmpeg_sys_next::AVHWDeviceContext;
use vmaf_twin::{BorrowedDevice, Frame};

use crate::av::{DeviceRef, OwnedFrame};
use crate::failure::{Failure, Result};
use crate::picture::Shape;

/// `VmafTwinCudaDevice`.
#[repr(C)]
struct Handles {
    context: *mut c_void,
    stream: *mut c_void,
}

/// `VmafTwinCuda`.
#[repr(C)]
pub struct Access {
    describe: unsafe extern "C" fn(*const AVHWDeviceContext) -> Handles,
}

impl Access {
    /// # Safety
    /// It is a CUDA device.
    pub unsafe fn borrow(&self, device: DeviceRef) -> Result<(BorrowedDevice, Importer)> {
        // SAFETY: the caller's promise. The reference keeps the context alive.
        unsafe {
            let Handles { context, stream } = (self.describe)(device.context());
            Ok((BorrowedDevice::cuda(context, device)?, Importer { stream }))
        }
    }
}

pub struct Importer {
    stream: *mut c_void,
}

impl Importer {
    /// # Safety
    /// The frame is on the device that this was made with, and its visible part has this shape.
    pub unsafe fn import(
        &self,
        device: &BorrowedDevice,
        frame: OwnedFrame,
        shape: &Shape,
    ) -> Result<Frame> {
        let (left, top) = (frame.crop_left, frame.crop_top);
        let margins = shape.margins(left, top).ok_or_else(|| {
            Failure::invalid(format!(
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
        Ok(unsafe {
            Frame::cuda(
                device,
                shape.format,
                shape.layout,
                &planes,
                self.stream,
                frame,
            )
        }?)
    }
}
