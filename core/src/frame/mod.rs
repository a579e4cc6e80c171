//! Frames: shared views of pictures that stay where their owner put them.

mod format;

use std::fmt;
use std::sync::Arc;

pub use format::{Chroma, Format, Layout};
pub(crate) use format::{Placement, PlaneSize};

use crate::Result;
use crate::error::bail;

/// The owner of a picture in system memory.
pub trait HostPlanes: Send + Sync + 'static {
    /// A plane's bytes from its first sample on, and the bytes from one row to the next.
    /// Every call must give the same answer.
    fn plane(&self, index: usize) -> (&[u8], usize);
}

/// One picture. Clones share its memory, whose owner is dropped with the last of them.
#[derive(Clone)]
pub struct Frame {
    format: Format,
    layout: Layout,
    planes: Arc<dyn HostPlanes>,
}

impl Frame {
    /// A picture in system memory, with any strides.
    pub fn host(format: Format, layout: Layout, planes: impl HostPlanes) -> Result<Self> {
        for (index, size) in format.planes(layout).enumerate() {
            let (bytes, stride) = planes.plane(index);
            let needed = stride
                .saturating_mul(size.rows - 1)
                .saturating_add(size.row_bytes);
            if stride < size.row_bytes || bytes.len() < needed {
                bail!(
                    Picture,
                    "plane {index} of a {format} picture needs {} rows of {} bytes, \
                     but has {} bytes with a stride of {stride}",
                    size.rows,
                    size.row_bytes,
                    bytes.len()
                );
            }
        }
        Ok(Self {
            format,
            layout,
            planes: Arc::new(planes),
        })
    }

    /// A picture in system memory whose rows and planes have no gaps, as in a raw video file.
    pub fn packed(
        format: Format,
        layout: Layout,
        bytes: impl AsRef<[u8]> + Send + Sync + 'static,
    ) -> Result<Self> {
        let (given, needed) = (bytes.as_ref().len(), format.packed_size(layout));
        if given < needed {
            bail!(
                Picture,
                "a {format} picture needs {needed} bytes, but has {given}"
            );
        }
        let mut starts_and_strides = [(0, 0); 3];
        let mut start = 0;
        for (entry, size) in starts_and_strides.iter_mut().zip(format.planes(layout)) {
            *entry = (start, size.row_bytes);
            start += size.row_bytes * size.rows;
        }
        Self::host(
            format,
            layout,
            Packed {
                bytes,
                starts_and_strides,
            },
        )
    }

    /// The picture's size, subsampling and depth.
    pub fn format(&self) -> Format {
        self.format
    }

    pub(crate) fn layout(&self) -> Layout {
        self.layout
    }

    pub(crate) fn host_planes(&self) -> &dyn HostPlanes {
        &*self.planes
    }
}

impl fmt::Debug for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Frame({}, {:?})", self.format, self.layout)
    }
}

struct Packed<B> {
    bytes: B,
    starts_and_strides: [(usize, usize); 3],
}

impl<B: AsRef<[u8]> + Send + Sync + 'static> HostPlanes for Packed<B> {
    fn plane(&self, index: usize) -> (&[u8], usize) {
        let (start, stride) = self.starts_and_strides[index];
        (&self.bytes.as_ref()[start..], stride)
    }
}
