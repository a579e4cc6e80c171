//! The few calls to NVIDIA's driver for which libav has no function.

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;
use std::sync::Arc;

use cudarc::driver::sys::{self, CUresult::CUDA_SUCCESS};
use libloading::Library;

use crate::{DeviceRef, Result, unreadable};

/// `CUVIDDECODECAPS`.
#[derive(Default)]
#[repr(C)]
struct Capabilities {
    codec: u32,
    chroma: u32,
    _depth_and_reserved: [u32; 4],
    _is_supported: u8,
    decoders: u8,
    _rest: [u32; 15],
}

/// `None` if the context cannot be made current.
fn within<T>(context: *mut c_void, work: impl FnOnce() -> T) -> Option<T> {
    // SAFETY: the callers keep their contexts alive.
    (unsafe { sys::cuCtxPushCurrent_v2(context.cast()) } == CUDA_SUCCESS).then_some(())?;
    let result = work();
    // SAFETY: it undoes the push.
    unsafe { sys::cuCtxPopCurrent_v2(&mut null_mut()) };
    Some(result)
}

/// The number of hardware decoders for H.264 in 4:2:0, and the free bytes.
pub(super) fn capacity(context: *mut c_void) -> Option<(usize, usize)> {
    let (mut free, mut total) = (0, 0);
    let mut found = Capabilities {
        codec: 4,
        chroma: 1,
        ..Capabilities::default()
    };
    // SAFETY: this is NVIDIA's library, and its function has this type. Both calls write only what they are given.
    within(context, || unsafe {
        // libav is about to load it too.
        let library = std::mem::ManuallyDrop::new(Library::new("libnvcuvid.so.1").ok()?);
        let ask = library
            .get::<unsafe extern "C" fn(*mut Capabilities) -> c_int>(b"cuvidGetDecoderCaps")
            .ok()?;
        let has_answered =
            ask(&mut found) == 0 && sys::cuMemGetInfo_v2(&mut free, &mut total) == CUDA_SUCCESS;
        has_answered.then_some((found.decoders.into(), free))
    })?
}

pub(super) struct Stream {
    raw: sys::CUstream,
    context: *mut c_void,
    _keeps_the_context: Arc<DeviceRef>,
}

// SAFETY: any thread may use a stream.
unsafe impl Send for Stream {}
// SAFETY: as above.
unsafe impl Sync for Stream {}

impl Stream {
    pub fn new(context: *mut c_void, device: Arc<DeviceRef>) -> Result<Self> {
        let (mut raw, flags) = (
            null_mut(),
            sys::CUstream_flags::CU_STREAM_NON_BLOCKING as u32,
        );
        // SAFETY: it writes one handle.
        match within(context, || unsafe { sys::cuStreamCreate(&mut raw, flags) }) {
            Some(CUDA_SUCCESS) => Ok(Self {
                raw,
                context,
                _keeps_the_context: device,
            }),
            _ => Err(unreadable("the card gives no stream")),
        }
    }

    pub fn raw(&self) -> *mut c_void {
        self.raw.cast()
    }

    /// Returns whether its work was done.
    pub fn wait(&self) -> bool {
        // SAFETY: the stream is alive.
        within(self.context, || unsafe {
            sys::cuStreamSynchronize(self.raw)
        }) == Some(CUDA_SUCCESS)
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: the stream is ours.
        within(self.context, || unsafe {
            sys::cuStreamDestroy_v2(self.raw)
        });
    }
}
