//! A CUDA context and a stream of the program's own.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use cudarc::driver::sys::{self, CUdeviceptr, CUresult};
use vmaf_twin::{Backend, BorrowedDevice, Frame, Layout};

use super::Host;
use super::surface::Surface;
use crate::Picture;

#[track_caller]
fn ok(code: CUresult) {
    assert_eq!(code, CUresult::CUDA_SUCCESS);
}

struct Context {
    raw: sys::CUcontext,
    stream: sys::CUstream,
}

// SAFETY: any thread may use a context and its stream.
unsafe impl Send for Context {}
// SAFETY: as above.
unsafe impl Sync for Context {}

impl Context {
    /// At all other times no context is current, so the core has to set its own.
    fn enter<T>(&self, work: impl FnOnce() -> T) -> T {
        let mut current = null_mut();
        // SAFETY: the context is alive, and each call writes at most one handle.
        unsafe {
            ok(sys::cuCtxGetCurrent(&mut current));
            assert!(current.is_null(), "the core left a context current");
            ok(sys::cuCtxPushCurrent_v2(self.raw));
            let result = work();
            ok(sys::cuCtxPopCurrent_v2(&mut current));
            result
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: the context is ours, and takes its stream with it.
        ok(unsafe { sys::cuCtxDestroy_v2(self.raw) });
    }
}

struct Memory(CUdeviceptr, Arc<Context>);

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: the memory is ours.
        ok(self.1.enter(|| unsafe { sys::cuMemFree_v2(self.0) }));
    }
}

pub struct CudaHost {
    context: Arc<Context>,
    /// Whether a picture reaches its surface only well after its frame is made.
    pub is_slow: bool,
}

unsafe extern "C" fn pause(_: *mut c_void) {
    thread::sleep(Duration::from_millis(50));
}

impl Host for CudaHost {
    const BACKEND: Backend = Backend::Cuda;

    fn open() -> Self {
        let (mut device, mut raw, mut stream) = (0, null_mut(), null_mut());
        // SAFETY: each call writes one value.
        unsafe {
            ok(sys::cuInit(0));
            ok(sys::cuDeviceGet(&mut device, 0));
            ok(sys::cuCtxCreate_v2(&mut raw, 0, device));
            ok(sys::cuStreamCreate(
                &mut stream,
                sys::CUstream_flags::CU_STREAM_NON_BLOCKING as u32,
            ));
            ok(sys::cuCtxPopCurrent_v2(&mut raw));
        }
        Self {
            context: Arc::new(Context { raw, stream }),
            is_slow: false,
        }
    }

    fn lend(&self) -> BorrowedDevice {
        // SAFETY: the owner keeps the context alive.
        unsafe { BorrowedDevice::cuda(self.context.raw.cast(), self.context.clone()) }.unwrap()
    }

    fn frame(&self, device: &BorrowedDevice, picture: &Picture, layout: Layout) -> Frame {
        let Surface { bytes, planes, .. } = Surface::new(picture, layout, 6);
        let (stream, size, mut start) = (self.context.stream, bytes.len(), 0);
        // SAFETY: the memory has room for the surface and, after it, for a copy on its way there.
        // The upload has read `bytes`, which are not page-locked, when it returns.
        self.context.enter(|| unsafe {
            ok(sys::cuMemAlloc_v2(&mut start, 2 * size));
            let staged = start + size as u64;
            ok(sys::cuMemsetD8Async(start, 0x5a, size, stream));
            ok(sys::cuMemcpyHtoDAsync_v2(
                staged,
                bytes.as_ptr().cast(),
                size,
                stream,
            ));
            if self.is_slow {
                ok(sys::cuLaunchHostFunc(stream, Some(pause), null_mut()));
            }
            ok(sys::cuMemcpyDtoDAsync_v2(start, staged, size, stream));
        });
        let planes: Vec<_> = planes
            .iter()
            .map(|plane| (start + plane.visible as u64, plane.pitch))
            .collect();
        let owner = Memory(start, self.context.clone());
        // SAFETY: the planes lie in the owner's memory, and the last write to them is in the stream.
        unsafe {
            Frame::cuda(
                device,
                picture.format(),
                layout,
                &planes,
                stream.cast(),
                owner,
            )
        }
        .unwrap()
    }

    fn loans(&self) -> usize {
        Arc::strong_count(&self.context) - 1
    }

    fn free_bytes(&self) -> Option<usize> {
        let (mut free, mut total) = (0, 0);
        // SAFETY: it writes two numbers.
        ok(self
            .context
            .enter(|| unsafe { sys::cuMemGetInfo_v2(&mut free, &mut total) }));
        Some(free)
    }
}
