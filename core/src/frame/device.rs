//! Devices that a host owns, and whose frames we read in place.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use crate::backend::gpu::Device;
use crate::{Backend, Format, Frame, Layout, Result};

/// A CUDA context or a Vulkan device that belongs to the calling program.
///
/// Make one with [`BorrowedDevice::cuda`] or [`BorrowedDevice::vulkan`] and keep it for the stream: it
/// holds the compiled kernels. Give it to [`Scorer::on_device`](crate::Scorer::on_device), and make
/// frames with [`Frame::cuda`] or [`Frame::vulkan`]. Nothing that is borrowed is ever destroyed.
#[derive(Clone)]
pub struct BorrowedDevice {
    pub(crate) device: Arc<dyn Device>,
    /// What its back end needs to make frames.
    pub(crate) importer: Arc<dyn Any + Send + Sync>,
}

impl BorrowedDevice {
    /// The back end that reads its frames in place.
    pub fn backend(&self) -> Backend {
        self.device.info().backend
    }
}

impl fmt::Debug for BorrowedDevice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "BorrowedDevice({}, {})",
            self.backend(),
            self.device.info().name
        )
    }
}

/// A picture in a device's memory. Its own back end finds the rest by downcasting.
pub(crate) trait DevicePicture: Any + Send + Sync {
    /// Copies it to system memory, for work that runs anywhere else.
    fn download(&self, format: Format, layout: Layout) -> Result<Frame>;

    fn device(&self) -> BorrowedDevice;

    /// Whether its host has taken it back, so that a copy is read in its place.
    fn is_recalled(&self) -> bool {
        false
    }

    /// A picture of our own on the same device, still to be filled.
    fn new_like(&self, format: Format, layout: Layout) -> Result<Frame>;

    /// Fills a picture from [`Self::new_like`] that nothing is reading, and waits for the copy.
    fn copy_to(&self, target: &Frame) -> Result<()>;
}
