//! The device behind `AV_PIX_FMT_CUDA` frames.

use std::ffi::c_void;

use ffmpeg_sys_next::AVHWDeviceContext;
use vmaf_twin::BorrowedDevice;

use crate::av::DeviceRef;
use crate::failure::Result;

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
    /// Also returns the stream on which its frames are written.
    ///
    /// # Safety
    /// It is a CUDA device.
    pub unsafe fn borrow(&self, device: DeviceRef) -> Result<(BorrowedDevice, *mut c_void)> {
        // SAFETY: the caller's promise. The reference keeps the context alive.
        unsafe {
            let Handles { context, stream } = (self.describe)(device.context());
            Ok((BorrowedDevice::cuda(context, device)?, stream))
        }
    }
}
