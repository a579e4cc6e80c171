//! Frames: shared views of pictures that stay where their owner put them.

mod color;
mod copier;
mod description;
mod device;
mod format;

use std::any::Any;
use std::fmt;
use std::sync::Arc;

pub use color::{ChromaSiting, Color, ColorRange, Matrix, Primaries, Transfer};
pub(crate) use copier::Copier;
pub use description::{Description, FieldOrder, Orientation, Ratio};
pub use device::BorrowedDevice;
pub(crate) use device::DevicePicture;
pub use format::{Chroma, Format, Layout};
pub(crate) use format::{MAX_SIZE, Placement, PlaneSize};

use crate::error::bail;
use crate::{FrameImport, Result};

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
    memory: Memory,
    description: Description,
    /// What it has cost to make it, before any scorer reads it.
    pub(crate) import: FrameImport,
    pub(crate) is_from_fixed_pool: bool,
}

#[derive(Clone)]
enum Memory {
    Host(Arc<dyn HostPlanes>),
    Device(Arc<dyn DevicePicture>),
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
        Ok(Self::new(format, layout, Memory::Host(Arc::new(planes))))
    }

    fn new(format: Format, layout: Layout, memory: Memory) -> Self {
        Self {
            format,
            layout,
            memory,
            import: FrameImport::Direct,
            description: Description::default(),
            is_from_fixed_pool: false,
        }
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
        Self::staged(format, layout, bytes, starts_and_strides)
    }

    /// This many zeros, to read a picture into. It is an error, and no abort, if memory is short.
    pub fn buffer(bytes: usize) -> Result<Vec<u8>> {
        crate::memory::zeroed(bytes)
    }

    /// A copy in the same kind of memory, which does not hold on to this frame's owner.
    pub fn duplicate(&self) -> Result<Self> {
        Copier::default().copy(self)
    }

    /// A picture in one buffer, with each plane's start and stride.
    pub(crate) fn staged(
        format: Format,
        layout: Layout,
        bytes: impl AsRef<[u8]> + Send + Sync + 'static,
        starts_and_strides: [(usize, usize); 3],
    ) -> Result<Self> {
        Self::host(
            format,
            layout,
            Packed {
                bytes,
                starts_and_strides,
            },
        )
    }

    pub(crate) fn on_device(format: Format, layout: Layout, picture: impl DevicePicture) -> Self {
        Self::new(format, layout, Memory::Device(Arc::new(picture)))
    }

    /// Adds what its source says about it.
    pub fn with_description(self, description: Description) -> Self {
        Self {
            description,
            ..self
        }
    }

    /// Says whether it comes from a pool of a fixed size, which would run dry if many of its frames
    /// were kept. A [`Meter`](crate::Meter) copies such frames when they have to wait.
    pub fn with_fixed_pool(self, is_from_fixed_pool: bool) -> Self {
        Self {
            is_from_fixed_pool,
            ..self
        }
    }

    /// Says that the host had to copy the picture to make this frame, so that the receipt shows it.
    pub fn copied(self, import: FrameImport) -> Self {
        Self { import, ..self }
    }

    /// The picture's size, subsampling and depth.
    pub fn format(&self) -> Format {
        self.format
    }

    /// What its source says about it.
    pub fn description(&self) -> Description {
        self.description
    }

    /// The device that it lies on, unless it is in system memory.
    pub fn device(&self) -> Option<BorrowedDevice> {
        self.on_any_device().map(|picture| picture.device())
    }

    pub(crate) fn orientation(&self) -> Orientation {
        self.description.orientation.unwrap_or_default()
    }

    /// The width and height once it is upright.
    pub(crate) fn upright_size(&self) -> (usize, usize) {
        self.orientation().upright(self.format.component_size(0))
    }

    pub(crate) fn layout(&self) -> Layout {
        self.layout
    }

    /// The picture, if it is in this kind of device memory.
    pub(crate) fn device_picture<P: DevicePicture>(&self) -> Option<&P> {
        (&**self.on_any_device()? as &dyn Any).downcast_ref()
    }

    pub(crate) fn on_any_device(&self) -> Option<&Arc<dyn DevicePicture>> {
        match &self.memory {
            Memory::Host(_) => None,
            Memory::Device(picture) => Some(picture),
        }
    }

    /// Whether it is on a device, and no other frame shares its picture.
    pub(crate) fn is_only_view(&self) -> bool {
        self.on_any_device()
            .is_some_and(|picture| Arc::strong_count(picture) == 1)
    }

    /// Whether both are views of one picture in memory.
    pub(crate) fn is_same_picture(&self, other: &Self) -> bool {
        match (&self.memory, &other.memory) {
            (Memory::Host(own), Memory::Host(other)) => Arc::ptr_eq(own, other),
            (Memory::Device(own), Memory::Device(other)) => Arc::ptr_eq(own, other),
            _ => false,
        }
    }

    pub(crate) fn kind(&self) -> Kind {
        let device = self.device().map(|borrowed| borrowed.device);
        let address = device.map(|device| Arc::as_ptr(&device).addr());
        Kind(self.format, self.layout, address)
    }

    pub(crate) fn is_on_host(&self) -> bool {
        matches!(self.memory, Memory::Host(_))
    }

    /// The picture in system memory, which takes a download if it is on a device.
    pub(crate) fn to_host(&self) -> Result<HostFrame> {
        let Self { format, layout, .. } = *self;
        match &self.memory {
            Memory::Host(planes) => Ok(HostFrame {
                format,
                layout,
                planes: planes.clone(),
            }),
            Memory::Device(picture) => picture.download(format, layout)?.to_host(),
        }
    }
}

/// A frame's format, its layout, and its device if it has one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Kind(Format, Layout, Option<usize>);

/// A frame that is known to be in system memory.
#[derive(Clone)]
pub(crate) struct HostFrame {
    pub format: Format,
    pub layout: Layout,
    pub planes: Arc<dyn HostPlanes>,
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
