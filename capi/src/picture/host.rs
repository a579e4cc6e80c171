//! A picture's system memory.

use std::alloc::{Layout, alloc_zeroed, dealloc};
use std::ptr::NonNull;

use vmaf_twin::Format;

use super::{Plane, lay_out};
use crate::boundary::{Failure, Result};

/// libvmaf's alignment: in bytes for the start, and in samples for each row. Programs' SIMD code may
/// rely on it.
const ALIGNMENT: usize = 32;

pub struct HostMemory {
    pub planes: [Plane; 3],
    start: NonNull<u8>,
    layout: Layout,
}

// SAFETY: it is plain memory. The program writes it, and the scorer reads it only after that.
unsafe impl Send for HostMemory {}
// SAFETY: as above.
unsafe impl Sync for HostMemory {}

impl HostMemory {
    pub fn new(format: Format) -> Result<Self> {
        let (planes, bytes) = lay_out(format, ALIGNMENT);
        let full = || Failure::new(libc::ENOMEM, format!("no memory for a {format} picture"));
        let layout = Layout::from_size_align(bytes, ALIGNMENT).map_err(|_| full())?;
        // SAFETY: a format has at least one sample.
        let start = NonNull::new(unsafe { alloc_zeroed(layout) }).ok_or_else(full)?;
        Ok(Self {
            planes,
            start,
            layout,
        })
    }

    pub fn start(&self) -> *mut u8 {
        self.start.as_ptr()
    }

    /// Fills the chroma column and row that the program was not shown, from their neighbours.
    pub fn repeat_odd_edges(&self, sample_bytes: usize) {
        for plane in self
            .planes
            .iter()
            .filter(|p| p.shown != p.stored && !p.shown.contains(&0))
        {
            let [width, rows] = plane.shown.map(|count| count as usize);
            let (stride, row_bytes) = (plane.stride, width * sample_bytes);
            let bytes = stride * plane.stored[1] as usize;
            // SAFETY: the plane lies in the allocation. The program has given it up, and the
            // scorer does not have it yet.
            let samples =
                unsafe { std::slice::from_raw_parts_mut(self.start().add(plane.start), bytes) };
            if plane.shown[0] < plane.stored[0] {
                for row in samples.chunks_exact_mut(stride) {
                    row.copy_within(row_bytes - sample_bytes..row_bytes, row_bytes);
                }
            }
            if plane.shown[1] < plane.stored[1] {
                samples.copy_within((rows - 1) * stride..rows * stride, rows * stride);
            }
        }
    }
}

impl Drop for HostMemory {
    fn drop(&mut self) {
        // SAFETY: it was allocated with this layout.
        unsafe { dealloc(self.start(), self.layout) };
    }
}
