//! The public first fields of the structures in GStreamer's CUDA and Vulkan libraries.
//!
//! The published bindings link with those libraries, which a machine may lack. The test `layouts`
//! compares these copies with the headers.

use ash::vk;
use gst::{
    ffi::{GstMapFlags, GstMemory, GstObject},
    glib::ffi::GMutex,
};

pub const GST_MAP_CUDA: GstMapFlags = 1 << 17;

#[repr(C)]
pub struct GstCudaMemory {
    pub mem: GstMemory,
    pub context: *mut GstObject,
    pub info: gst_video::ffi::GstVideoInfo,
}

#[repr(C)]
pub struct GstVulkanInstance {
    pub parent: GstObject,
    pub instance: vk::Instance,
}

#[repr(C)]
pub struct GstVulkanPhysicalDevice {
    pub parent: GstObject,
    pub instance: *mut GstVulkanInstance,
    pub device_index: u32,
    pub device: vk::PhysicalDevice,
    pub properties: vk::PhysicalDeviceProperties,
    pub features: vk::PhysicalDeviceFeatures,
    pub memory_properties: vk::PhysicalDeviceMemoryProperties,
    pub queue_family_props: *const vk::QueueFamilyProperties,
}

#[repr(C)]
pub struct GstVulkanDevice {
    pub parent: GstObject,
    pub instance: *mut GstVulkanInstance,
    pub physical_device: *mut GstVulkanPhysicalDevice,
    pub device: vk::Device,
}

#[repr(C)]
pub struct GstVulkanQueue {
    pub parent: GstObject,
    pub device: *mut GstVulkanDevice,
    pub queue: vk::Queue,
    pub family: u32,
}

#[repr(C)]
pub struct GstVulkanBarrierMemoryInfo {
    pub r#type: u32,
    pub flags: u32,
    pub queue: *mut GstVulkanQueue,
    pub pipeline_stages: u64,
    pub access_flags: u64,
    pub semaphore: vk::Semaphore,
    pub semaphore_value: u64,
    pub _reserved: [usize; 4],
}

#[repr(C)]
pub struct GstVulkanBarrierImageInfo {
    pub parent: GstVulkanBarrierMemoryInfo,
    pub image_layout: vk::ImageLayout,
    pub subresource_range: vk::ImageSubresourceRange,
}

#[repr(C)]
pub struct GstVulkanImageMemory {
    pub parent: GstMemory,
    pub device: *mut GstVulkanDevice,
    pub image: vk::Image,
    pub vk_mem: *mut GstMemory,
    pub create_info: vk::ImageCreateInfo<'static>,
    pub requirements: vk::MemoryRequirements,
    pub format_properties: vk::ImageFormatProperties,
    pub usage: vk::ImageUsageFlags,
    pub barrier: GstVulkanBarrierImageInfo,
    pub lock: GMutex,
}
