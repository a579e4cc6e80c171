//! The pictures that programs fill, in system or CUDA memory, and their pools.

mod cuda;
mod host;

use std::ptr::null_mut;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use vmaf_twin::{BorrowedDevice, Chroma, Format, Frame, Layout};

use crate::boundary::{Failure, Result};
use cuda::CudaPlanes;
use host::HostMemory;

/// One plane's place in the picture's memory, and its size in samples.
#[derive(Clone, Copy, Default)]
pub struct Plane {
    start: usize,
    pub stride: usize,
    /// What the program is told. libvmaf rounds odd chroma sizes down.
    pub shown: [u32; 2],
    /// What the core reads, which is rounded up.
    stored: [u32; 2],
}

/// The planes one after another, and the bytes that they take.
fn lay_out(format: Format, row_alignment: usize) -> ([Plane; 3], usize) {
    let (count, steps) = match format.chroma() {
        Chroma::Yuv400 => (1, [1, 1]),
        Chroma::Yuv420 => (3, [2, 2]),
        Chroma::Yuv422 => (3, [2, 1]),
        _ => (3, [1, 1]),
    };
    let (mut planes, mut start) = ([Plane::default(); 3], 0);
    for (index, plane) in planes[..count].iter_mut().enumerate() {
        let [across, down] = if index == 0 { [1, 1] } else { steps };
        let stored = [
            format.width().div_ceil(across),
            format.height().div_ceil(down),
        ];
        *plane = Plane {
            start,
            stride: (stored[0] as usize).next_multiple_of(row_alignment) * sample_bytes(format),
            shown: [format.width() / across, format.height() / down],
            stored,
        };
        start += plane.stride * stored[1] as usize;
    }
    (planes, start)
}

fn sample_bytes(format: Format) -> usize {
    format.depth().div_ceil(8) as usize
}

enum Memory {
    Host(HostMemory),
    Cuda(CudaPlanes),
}

impl Memory {
    fn new(format: Format, device: Option<&BorrowedDevice>) -> Result<Self> {
        Ok(match device {
            Some(device) => Self::Cuda(CudaPlanes::new(device, format)?),
            None => Self::Host(HostMemory::new(format)?),
        })
    }
}

pub struct Picture {
    pub format: Format,
    /// Taken only by the drop.
    memory: Option<Memory>,
    pool: Weak<Pool>,
}

impl Picture {
    /// A picture in system memory, all zeros.
    pub fn new(format: Format) -> Result<Self> {
        Ok(Self {
            format,
            memory: Some(Memory::new(format, None)?),
            pool: Weak::new(),
        })
    }

    /// Each plane with its address, which is null for a plane that the format lacks.
    pub fn planes(&self) -> [(Plane, *mut u8); 3] {
        let (planes, base) = match &self.memory {
            Some(Memory::Host(memory)) => (memory.planes, memory.start()),
            Some(Memory::Cuda(memory)) => (memory.planes, memory.start() as *mut u8),
            None => Default::default(),
        };
        planes.map(|plane| match plane.stride {
            0 => (plane, null_mut()),
            _ => (plane, base.wrapping_add(plane.start)),
        })
    }

    /// The filled picture, for the scorer. `chroma_reader` names who needs its U and V.
    pub fn frame(self: Arc<Self>, chroma_reader: Option<&str>) -> Result<Frame> {
        match self.memory.as_ref().ok_or_else(Failure::bug)? {
            Memory::Host(memory) => {
                memory.repeat_odd_edges(sample_bytes(self.format));
                Ok(Frame::host(self.format, Layout::Planar, Filled(self))?)
            }
            Memory::Cuda(memory) => {
                chroma_reader.map_or(Ok(()), |reader| memory.require_chroma(reader))?;
                let planes = (self.planes()).map(|(plane, start)| (start as u64, plane.stride));
                let (device, format, owner) = (&memory.device, self.format, self.clone());
                // SAFETY: the owner holds the memory, and the program has given the picture up.
                // Its copies were on the default stream, or on streams that this one waits for.
                Ok(unsafe {
                    Frame::cuda(device, format, Layout::Planar, &planes, null_mut(), owner)
                }?)
            }
        }
    }
}

impl Drop for Picture {
    fn drop(&mut self) {
        if let Some(pool) = self.pool.upgrade() {
            pool.free().extend(self.memory.take());
        }
    }
}

/// A picture in system memory that the program has given up.
struct Filled(Arc<Picture>);

impl vmaf_twin::HostPlanes for Filled {
    fn plane(&self, index: usize) -> (&[u8], usize) {
        let (plane, start) = self.0.planes()[index];
        let bytes = plane.stride * plane.stored[1] as usize;
        // SAFETY: the core asks only for the format's planes, which nothing writes to any more.
        (
            unsafe { std::slice::from_raw_parts(start, bytes) },
            plane.stride,
        )
    }
}

/// A pool to which pictures return when they are released. When empty it grows, whereas libvmaf's
/// blocks: programs size it for libvmaf, and our scorer keeps more frames in flight.
pub struct Pool {
    pub format: Format,
    device: Option<BorrowedDevice>,
    free: Mutex<Vec<Memory>>,
}

impl Pool {
    pub fn new(format: Format, device: Option<BorrowedDevice>, count: u32) -> Result<Arc<Self>> {
        let free = (0..count).map(|_| Memory::new(format, device.as_ref()));
        let free = Mutex::new(free.collect::<Result<_>>()?);
        Ok(Arc::new(Self {
            format,
            device,
            free,
        }))
    }

    fn free(&self) -> std::sync::MutexGuard<'_, Vec<Memory>> {
        self.free.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn fetch(self: &Arc<Self>, may_read_chroma: bool) -> Result<Picture> {
        let reused = self.free().pop();
        let memory = reused.map_or_else(|| Memory::new(self.format, self.device.as_ref()), Ok)?;
        if let (Memory::Cuda(memory), true) = (&memory, may_read_chroma) {
            memory.mark_chroma()?;
        }
        Ok(Picture {
            format: self.format,
            memory: Some(memory),
            pool: Arc::downgrade(self),
        })
    }
}
