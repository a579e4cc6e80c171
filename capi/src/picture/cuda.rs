//! A picture's CUDA memory, and the marker that tells whether its chroma was filled.
//!
//! libvmaf's CUDA code reads only luma, so FFmpeg's `libvmaf_cuda` copies no more than that.

use vmaf_twin::{BorrowedDevice, CudaMemory, Format};

use super::{Plane, lay_out, sample_bytes};
use crate::boundary::{Failure, Result};

/// As wide as the pitches that the driver itself hands out.
const ROW_ALIGNMENT: usize = 512;

/// Written to each chroma plane, to detect later that it was not filled. No real video has these samples.
const MARKER: &[u8; 32] = b"\xf7\x09vmaf-twin: not filled in yet\x03\xfb";

pub struct CudaPlanes {
    pub planes: [Plane; 3],
    pub device: BorrowedDevice,
    memory: CudaMemory,
    /// As much of the marker as a row of chroma holds.
    marker: &'static [u8],
}

impl CudaPlanes {
    pub fn new(device: &BorrowedDevice, format: Format) -> Result<Self> {
        let (planes, bytes) = lay_out(format, ROW_ALIGNMENT);
        let memory = CudaMemory::new(device, bytes);
        let row_bytes = planes[1].shown[0] as usize * sample_bytes(format);
        Ok(Self {
            planes,
            device: device.clone(),
            memory: memory.map_err(|error| Failure::new(libc::ENOMEM, error))?,
            marker: &MARKER[..row_bytes.min(MARKER.len())],
        })
    }

    pub fn start(&self) -> u64 {
        self.memory.address()
    }

    fn chroma(&self) -> impl Iterator<Item = &Plane> {
        self.planes[1..].iter().filter(|plane| plane.stride > 0)
    }

    pub fn mark_chroma(&self) -> Result {
        let mark = |plane: &Plane| self.memory.write(plane.start, self.marker);
        Ok(self.chroma().try_for_each(mark)?)
    }

    /// Refuses a picture whose chroma is not all there.
    pub fn require_chroma(&self, reader: &str) -> Result {
        let refuse = |cause| {
            Err(Failure::invalid(format!(
                "{reader} reads chroma, but {cause}"
            )))
        };
        for plane in self.chroma() {
            if plane.shown != plane.stored {
                return refuse("a CUDA picture of an odd size lacks its last chroma samples");
            }
            let found = &mut [0; MARKER.len()][..self.marker.len()];
            self.memory.read(plane.start, found)?;
            if found == self.marker {
                return refuse(
                    "only the luma of the CUDA picture was filled, as FFmpeg's own libvmaf_cuda \
                     filter does; leave chroma out, or use vmaf-twin's filter",
                );
            }
        }
        Ok(())
    }
}
