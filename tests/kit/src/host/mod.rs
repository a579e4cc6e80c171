//! A program that owns a CUDA context or a Vulkan device, and has frames on it.

mod cuda;
mod surface;
mod vulkan;

pub use cuda::CudaHost;
use vmaf_twin::{Backend, BorrowedDevice, Frame, Layout};
pub use vulkan::VulkanHost;

use crate::Picture;

/// A device of the program's own.
pub trait Host: Sized {
    const BACKEND: Backend;

    fn open() -> Self;

    fn lend(&self) -> BorrowedDevice;

    /// A frame in a surface that is wider and taller than the picture, with rubbish in the rest.
    fn frame(&self, device: &BorrowedDevice, picture: &Picture, layout: Layout) -> Frame;

    /// How many frames and lent devices the core has not given back.
    fn loans(&self) -> usize;

    /// The device's free memory, where its API tells.
    fn free_bytes(&self) -> Option<usize>;
}
