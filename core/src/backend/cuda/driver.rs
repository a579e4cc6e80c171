//! Owned CUDA objects, and the rules for calling the driver.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::Arc;
use std::time::Instant;

use cudarc::driver::DriverError;
use cudarc::driver::sys::{self, CUresult};

use super::Context;
use crate::Result;

/// Calls the driver, and turns a failure into an error that names the call.
///
/// The context must be current. Each use states why the arguments are valid.
macro_rules! call {
    ($context:expr, $function:ident($($argument:expr),* $(,)?)) => {
        $context.check(stringify!($function), cudarc::driver::sys::$function($($argument),*))
    };
}
pub(super) use call;

pub(super) fn describe(function: &str, code: CUresult) -> Result<(), String> {
    if code == CUresult::CUDA_SUCCESS {
        return Ok(());
    }
    let text = DriverError(code)
        .error_string()
        .map(|text| text.to_string_lossy().into_owned());
    Err(format!(
        "{function} failed: {}",
        text.unwrap_or_else(|_| format!("{code:?}"))
    ))
}

/// Keeps a context current on this thread, and then puts back the one that was.
pub(super) struct Current(());

impl Current {
    pub fn push(context: &Context) -> Result<Self> {
        // SAFETY: the context is alive while its owner is.
        unsafe { call!(context, cuCtxPushCurrent_v2(context.raw)) }.map(Self)
    }
}

impl Drop for Current {
    fn drop(&mut self) {
        // SAFETY: this undoes the push.
        unsafe { sys::cuCtxPopCurrent_v2(&mut null_mut()) };
    }
}

/// A driver object that is destroyed, in its context, when this is dropped.
pub(super) struct Owned<H: Copy> {
    pub raw: H,
    destroy: unsafe fn(H) -> CUresult,
    context: Arc<Context>,
}

// SAFETY: the driver's handles may be used from any thread that has their context current.
unsafe impl<H: Copy> Send for Owned<H> {}
// SAFETY: as above, and the driver locks what needs it.
unsafe impl<H: Copy> Sync for Owned<H> {}

impl<H: Copy> Drop for Owned<H> {
    fn drop(&mut self) {
        if self.context.watchdog.has_fired() {
            std::mem::forget(self.context.clone());
        } else if let Ok(_current) = Current::push(&self.context) {
            // SAFETY: the handle is ours alone. Queues wait for their work before they drop any.
            unsafe { (self.destroy)(self.raw) };
        }
    }
}

pub(super) type Stream = Owned<sys::CUstream>;
pub(super) type Event = Owned<sys::CUevent>;
pub(super) type DeviceMemory = Owned<sys::CUdeviceptr>;

impl Event {
    /// Whether the work before it, which was `submitted` then, is done. The context must be current.
    ///
    /// This polls, for speed. The driver's own waits either spin throughout or, with interrupts, cost
    /// a quarter of a fast card's frame rate.
    pub fn has_passed(&self, submitted: Instant, wait: bool) -> Result<bool> {
        let context = &self.context;
        context
            .watchdog
            .poll(submitted, &context.info.name, wait, || {
                // SAFETY: the event is alive.
                match unsafe { sys::cuEventQuery(self.raw) } {
                    CUresult::CUDA_ERROR_NOT_READY => Ok(false),
                    code => context.check("a kernel", code).map(|()| true),
                }
            })
    }
}

/// Page-locked host memory, which the device copies to and from without the CPU.
pub(super) struct Pinned {
    memory: Owned<*mut c_void>,
    pub bytes: usize,
}

impl Pinned {
    pub fn pointer(&self) -> *mut c_void {
        self.memory.raw
    }

    /// No copy to or from it may be in flight.
    pub fn as_mut(&mut self) -> &mut [u8] {
        // SAFETY: the allocation has this many initialised bytes, and `self` is borrowed.
        unsafe { std::slice::from_raw_parts_mut(self.memory.raw.cast(), self.bytes) }
    }
}

impl Context {
    fn create<H: Copy>(
        self: &Arc<Self>,
        mut raw: H,
        create: impl FnOnce(&mut H) -> Result<()>,
        destroy: unsafe fn(H) -> CUresult,
    ) -> Result<Owned<H>> {
        let _current = Current::push(self)?;
        create(&mut raw)?;
        Ok(Owned {
            raw,
            destroy,
            context: self.clone(),
        })
    }

    /// A stream that does not wait for a host's work on the default one.
    pub(super) fn stream(self: &Arc<Self>) -> Result<Stream> {
        let flags = sys::CUstream_flags::CU_STREAM_NON_BLOCKING as u32;
        // SAFETY: it writes one handle.
        let create = |raw: &mut _| unsafe { call!(self, cuStreamCreate(raw, flags)) };
        self.create(null_mut(), create, sys::cuStreamDestroy_v2)
    }

    pub(super) fn event(self: &Arc<Self>) -> Result<Event> {
        let flags = sys::CUevent_flags::CU_EVENT_DISABLE_TIMING as u32;
        // SAFETY: it writes one handle.
        let create = |raw: &mut _| unsafe { call!(self, cuEventCreate(raw, flags)) };
        self.create(null_mut(), create, sys::cuEventDestroy_v2)
    }

    /// Waits for all that is queued on a stream. The driver's own wait has no time limit.
    ///
    /// # Safety
    ///
    /// The stream must be one of this context's, or null.
    pub(super) unsafe fn wait_for(self: &Arc<Self>, stream: sys::CUstream) -> Result<()> {
        let (event, _current) = (self.event()?, Current::push(self)?);
        // SAFETY: the caller vouches for the stream.
        unsafe { call!(self, cuEventRecord(event.raw, stream)) }?;
        event.has_passed(Instant::now(), true).map(drop)
    }

    pub(super) fn memory(self: &Arc<Self>, bytes: usize) -> Result<DeviceMemory> {
        // SAFETY: it writes one address.
        let create = |raw: &mut _| unsafe { call!(self, cuMemAlloc_v2(raw, bytes)) };
        self.create(0, create, sys::cuMemFree_v2)
    }

    pub(super) fn pinned(self: &Arc<Self>, bytes: usize) -> Result<Pinned> {
        // SAFETY: it writes one address, of `bytes` bytes that are then cleared.
        let create = |raw: &mut *mut c_void| unsafe {
            call!(self, cuMemHostAlloc(raw, bytes, 0))
                .map(|()| raw.cast::<u8>().write_bytes(0, bytes))
        };
        Ok(Pinned {
            memory: self.create(null_mut(), create, sys::cuMemFreeHost)?,
            bytes,
        })
    }
}
