//! What a program tells us about its own Vulkan device and images.
//!
//! Handles and enumerations are Vulkan's raw values, so that any bindings will do.

use std::ffi::c_void;

use crate::BorrowedDevice;

/// A program's Vulkan device, of version 1.1 or later, and a queue of it that can compute.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct VulkanHandles {
    /// The `vkGetInstanceProcAddr` through which the instance was made.
    pub get_instance_proc_addr: *const c_void,
    /// The `VkInstance`.
    pub instance: *mut c_void,
    /// The `VkPhysicalDevice`.
    pub physical_device: *mut c_void,
    /// The `VkDevice`.
    pub device: *mut c_void,
    /// The `VkQueue`.
    pub queue: *mut c_void,
    /// The queue's family.
    pub queue_family: u32,
    /// Whether the device was made with `shaderInt64`, which every twin needs.
    pub shader_int64: bool,
    /// Whether it was made with `shaderFloat64`, which ciede's twin needs.
    pub shader_float64: bool,
}

impl Default for VulkanHandles {
    /// Null handles and no features, to be filled in.
    fn default() -> Self {
        let null = std::ptr::null_mut();
        Self {
            get_instance_proc_addr: null,
            instance: null,
            physical_device: null,
            device: null,
            queue: null,
            queue_family: 0,
            shader_int64: false,
            shader_float64: false,
        }
    }
}

/// Keeps a Vulkan device alive, and keeps other users from its queue while we submit.
///
/// The caller of [`BorrowedDevice::vulkan`] vouches that it does.
pub trait VulkanQueueLock: Send + Sync + 'static {
    /// Calls `submit` once, with the queue held.
    fn with_queue(&self, submit: &mut dyn FnMut());
}

/// An image that holds a whole picture or one plane of it.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct VulkanImage {
    /// The `VkImage`. Its first layer is read, from the top left corner.
    pub image: u64,
    /// The `VkFormat` that it was made with.
    pub format: i32,
    /// The `VkImageUsageFlags` that it was made with.
    pub usage: u32,
    /// The `VkImageCreateFlags` that it was made with.
    pub flags: u32,
}

/// Where an image stands in its host's work.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct VulkanImageState {
    /// Its `VkImageLayout`. We leave it in the same one.
    pub layout: i32,
    /// Its timeline `VkSemaphore`, or zero if all its work goes through our queue.
    pub semaphore: u64,
    /// The semaphore's value once the work submitted so far is done.
    pub value: u64,
}

/// Keeps a frame's images alive, and orders our work on them with the host's.
///
/// A frame can be locked more than once, since motion reads it again with the next frames. Any thread
/// may lock it, and that thread also unlocks it. The caller of [`Frame::vulkan`](crate::Frame::vulkan)
/// vouches that the methods do as they say.
pub trait VulkanImageLock: Send + Sync + 'static {
    /// Keeps others from submitting work on the images, and gives each one's state in order.
    fn lock(&self) -> [VulkanImageState; 3];

    /// Follows each `lock`. If `submitted`, our work waits for each semaphore's value and signals
    /// the next, and the host's record of it must go up by one.
    fn unlock(&self, submitted: bool);

    /// Whether the host may wait for this lock while it holds another frame's, as FFmpeg's decoders
    /// do. Such locks are taken on other threads, so that we can back off. Answering no is a little
    /// faster. The answer must not change.
    fn is_nested_by_host(&self) -> bool {
        true
    }

    /// For `EXCLUSIVE` images that belong to another queue family than ours: the same device,
    /// borrowed with a queue of that family. They are then copied when the frame is made, and
    /// handed back.
    fn owner(&self) -> Option<BorrowedDevice> {
        None
    }
}
