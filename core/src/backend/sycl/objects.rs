//! Owned memory and streams. Once the watchdog has fired they are leaked, since work may still use them.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::Arc;
use std::time::Instant;

use super::Context;
use super::library::{Arguments, Handle};
use crate::Result;
use crate::backend::gpu::Launch;
use crate::backend::gpu::pitched::Inputs;
use crate::error::bail;

pub(super) struct Memory {
    pub raw: *mut c_void,
    pub bytes: usize,
    pub context: Arc<Context>,
}

// SAFETY: any thread may use or free it.
unsafe impl Send for Memory {}
// SAFETY: as above.
unsafe impl Sync for Memory {}

impl Memory {
    pub fn on_device(context: &Arc<Context>, bytes: usize) -> Result<Self> {
        Self::new(context, bytes, false)
    }

    fn new(context: &Arc<Context>, bytes: usize, is_on_host: bool) -> Result<Self> {
        let (context, mut raw) = (context.clone(), null_mut());
        // SAFETY: it writes one address.
        context.check(unsafe {
            (context.library.allocate)(context.raw, bytes, is_on_host, &mut raw)
        })?;
        if raw.is_null() {
            let name = &context.info.name;
            bail!(Device, "SYCL on {name}: out of memory for {bytes} bytes");
        }
        Ok(Self {
            raw,
            bytes,
            context,
        })
    }

    pub fn word(&self, index: usize) -> *mut c_void {
        self.raw.wrapping_byte_add(4 * index)
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        if !self.context.watchdog.has_fired() {
            // SAFETY: it is ours alone, and streams have waited for their work on it.
            let _ = unsafe { (self.context.library.free)(self.context.raw, self.raw) };
        }
    }
}

/// Host memory that the device copies to and from without the CPU.
pub(super) struct Pinned(pub Memory);

impl Pinned {
    pub fn new(context: &Arc<Context>, bytes: usize) -> Result<Self> {
        let memory = Memory::new(context, bytes, true)?;
        // SAFETY: it has this many bytes.
        unsafe { memory.raw.cast::<u8>().write_bytes(0, bytes) };
        Ok(Self(memory))
    }

    /// No copy to or from it may be in flight.
    pub fn as_mut(&mut self) -> &mut [u8] {
        // SAFETY: its bytes are initialised, and `self` is borrowed.
        unsafe { std::slice::from_raw_parts_mut(self.0.raw.cast(), self.0.bytes) }
    }
}

impl AsRef<[u8]> for Pinned {
    fn as_ref(&self) -> &[u8] {
        // SAFETY: as above.
        unsafe { std::slice::from_raw_parts(self.0.raw.cast(), self.0.bytes) }
    }
}

/// A queue that runs its work in order. Dropping it waits for that work.
///
/// The memory that is given to it must stay, untouched by others, until a later mark has passed.
pub(super) struct Stream {
    raw: Handle,
    context: Arc<Context>,
}

// SAFETY: any one thread may use it.
unsafe impl Send for Stream {}

impl Stream {
    pub fn new(context: &Arc<Context>) -> Result<Self> {
        let (context, mut raw) = (context.clone(), null_mut());
        // SAFETY: it writes one handle.
        context.check(unsafe { (context.library.open_stream)(context.raw, &mut raw) })?;
        Ok(Self { raw, context })
    }

    /// # Safety
    ///
    /// The memory must have this many bytes, and stay as [`Stream`] says.
    pub unsafe fn clear(&self, memory: &Memory, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        self.context
            .check(unsafe { (self.context.library.clear)(self.raw, memory.raw, bytes) })
    }

    /// # Safety
    ///
    /// Both must have this many bytes, and stay as [`Stream`] says.
    pub unsafe fn copy(&self, to: *mut c_void, from: *const c_void, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        self.context
            .check(unsafe { (self.context.library.copy)(self.raw, to, from, bytes) })
    }

    /// A kernel's first launch in a context compiles it.
    ///
    /// # Safety
    ///
    /// The inputs and the arena must be those of the launch's program, and stay as [`Stream`] says.
    pub unsafe fn launch(&self, launch: &Launch, inputs: &Inputs, arena: &Memory) -> Result<()> {
        let (symbol, arguments) = (
            launch.code.symbol.as_ptr(),
            Arguments {
                groups: launch.groups,
                params: launch.params.as_ptr(),
                pictures: inputs,
                arena: arena.raw,
            },
        );
        // SAFETY: the caller's promise. The arguments are copied during the call.
        self.context
            .check(unsafe { (self.context.library.launch)(self.raw, symbol, &arguments) })
    }

    /// Puts the mark of this number after all the work so far.
    pub fn mark(&self, mark: usize) -> Result<()> {
        // SAFETY: the stream is alive.
        self.context
            .check(unsafe { (self.context.library.mark)(self.raw, mark) })
    }

    pub fn has_passed(&self, mark: usize, submitted: Instant, wait: bool) -> Result<bool> {
        let context = &self.context;
        context
            .watchdog
            .poll(submitted, &context.info.name, wait, || {
                let mut has_passed = false;
                // SAFETY: it writes one value.
                context.check(unsafe {
                    (context.library.has_passed)(self.raw, mark, &mut has_passed)
                })?;
                Ok(has_passed)
            })
    }

    /// Waits for all its work. SYCL's own wait has no time limit.
    pub fn finish(&self) -> Result<()> {
        self.mark(usize::MAX)?;
        self.has_passed(usize::MAX, Instant::now(), true).map(drop)
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // It fails only if the device has stopped, or hangs.
        let _ = self.finish();
        if !self.context.watchdog.has_fired() {
            // SAFETY: it is ours alone.
            let _ = unsafe { (self.context.library.close_stream)(self.raw) };
        }
    }
}
