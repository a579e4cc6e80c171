//! A CUDA context and device memory that we provide, for a program to put its pictures in.

use std::ptr::null_mut;
use std::sync::Arc;

use super::Context;
use super::driver::{Current, DeviceMemory, call};
use crate::backend::gpu::{self, Selection};
use crate::error::bail;
use crate::{Backend, BorrowedDevice, Result};

impl BorrowedDevice {
    /// The primary context of the first CUDA card, for a program that has no context of its own.
    pub fn primary_cuda() -> Result<Self> {
        Self::primary_cuda_where(None)
    }

    /// The primary context of the CUDA card with this index. PyTorch and CuPy keep their memory in it.
    pub fn primary_cuda_of(index: usize) -> Result<Self> {
        Self::primary_cuda_where((index > 0).then(|| index.to_string()))
    }

    fn primary_cuda_where(wanted: Option<String>) -> Result<Self> {
        let card = Selection {
            wanted,
            hardware_only: false,
        };
        let device = gpu::open(Backend::Cuda, card)?;
        Ok(Self {
            importer: device.clone(),
            device,
        })
    }
}

/// Memory on a CUDA device. Copies to and from it run on the default stream.
pub struct CudaMemory {
    memory: DeviceMemory,
    bytes: usize,
    context: Arc<Context>,
}

impl CudaMemory {
    /// Allocates it, and does not clear it.
    pub fn new(device: &BorrowedDevice, bytes: usize) -> Result<Self> {
        let Ok(context) = device.importer.clone().downcast::<Context>() else {
            bail!(Request, "CUDA memory needs a CUDA device, not {device:?}");
        };
        Ok(Self {
            memory: context.memory(bytes)?,
            bytes,
            context,
        })
    }

    /// The device address of its first byte.
    pub fn address(&self) -> u64 {
        self.memory.raw
    }

    /// Returns once the bytes have arrived, so that a later write on any stream comes after them.
    ///
    /// # Panics
    ///
    /// If they do not fit in the memory from `offset` on.
    pub fn write(&self, offset: usize, bytes: &[u8]) -> Result<()> {
        let (to, from) = (self.address_of(offset, bytes.len()), bytes.as_ptr().cast());
        let _current = Current::push(&self.context)?;
        // SAFETY: both ranges lie in their allocations.
        unsafe {
            self.context.wait_for(null_mut())?;
            call!(self.context, cuMemcpyHtoD_v2(to, from, bytes.len()))?;
            self.context.wait_for(null_mut())
        }
    }

    /// Fills `bytes` from the device.
    ///
    /// # Panics
    ///
    /// If the memory ends before they are filled.
    pub fn read(&self, offset: usize, bytes: &mut [u8]) -> Result<()> {
        let (from, count) = (self.address_of(offset, bytes.len()), bytes.len());
        let to = bytes.as_mut_ptr().cast();
        let _current = Current::push(&self.context)?;
        // SAFETY: both ranges lie in their allocations, and the call waits for the copy.
        unsafe {
            self.context.wait_for(null_mut())?;
            call!(self.context, cuMemcpyDtoH_v2(to, from, count))
        }
    }

    fn address_of(&self, offset: usize, count: usize) -> u64 {
        assert!(offset <= self.bytes && count <= self.bytes - offset);
        self.address() + offset as u64
    }
}
