//! Frames in Vulkan images.

mod device;
mod images;

use std::sync::Arc;

use ash::vk::ImageUsageFlags as Usage;
use vmaf_twin::{Backend, BorrowedDevice, Frame, Layout, Result};

use super::Host;
use super::surface::Surface;
use crate::Picture;
use device::Device;
use images::Images;

pub struct VulkanHost<const MULTI_PLANAR: bool>(Arc<Device>);

impl<const MULTI_PLANAR: bool> VulkanHost<MULTI_PLANAR> {
    pub fn has_multi_planar_images(&self) -> bool {
        self.0.has_multi_planar_images
    }

    pub fn lend_without_doubles(&self) -> BorrowedDevice {
        self.0.lend(0, false)
    }

    /// How many queue families can copy.
    pub fn families(&self) -> usize {
        self.0.queues.len()
    }

    /// As [`Host::frame`], in images that allow only this usage.
    pub fn frame_for(
        &self,
        usage: Usage,
        device: &BorrowedDevice,
        picture: &Picture,
        layout: Layout,
    ) -> Result<Frame> {
        self.frame_of_family(0, usage, device, picture, layout)
    }

    /// The same, in images that belong to one of the [families](Self::families). We lend the first.
    pub fn frame_of_family(
        &self,
        family: usize,
        usage: Usage,
        device: &BorrowedDevice,
        picture: &Picture,
        layout: Layout,
    ) -> Result<Frame> {
        let images = Images::upload(
            &self.0,
            family,
            &Surface::new(picture, layout, 0),
            layout,
            MULTI_PLANAR,
            usage,
        );
        let described = images.described.clone();
        // SAFETY: the images are as described, and the lock owns them.
        unsafe { Frame::vulkan(device, picture.format(), layout, &described, images) }
    }
}

impl<const MULTI_PLANAR: bool> Host for VulkanHost<MULTI_PLANAR> {
    const BACKEND: Backend = Backend::Vulkan;

    fn open() -> Self {
        Self(Device::open())
    }

    fn lend(&self) -> BorrowedDevice {
        self.0.lend(0, true)
    }

    fn frame(&self, device: &BorrowedDevice, picture: &Picture, layout: Layout) -> Frame {
        self.frame_for(
            Usage::SAMPLED | Usage::TRANSFER_SRC,
            device,
            picture,
            layout,
        )
        .unwrap()
    }

    fn loans(&self) -> usize {
        Arc::strong_count(&self.0) - 1
    }

    fn free_bytes(&self) -> Option<usize> {
        None
    }
}
