//! `AV_PIX_FMT_VULKAN`: images with a timeline semaphore each, under FFmpeg's frame and queue locks.

use std::ffi::{c_int, c_void};

use ffmpeg_sys_next::{AVFrame, AVHWDeviceContext};
use vmaf_twin::{
    BorrowedDevice, Frame, VulkanHandles, VulkanImage, VulkanImageLock, VulkanImageState,
    VulkanQueueLock,
};

use crate::av::{DeviceRef, OwnedFrame};
use crate::failure::{Failure, Result};
use vmaf_twin_media::Shape;

/// `VK_QUEUE_FAMILY_IGNORED`: an image that all of FFmpeg's queues share.
const ANY_FAMILY: u32 = u32::MAX;

/// `VmafTwinVulkanDevice`. The queue is null if none can compute.
#[repr(C)]
struct Handles {
    get_instance_proc_addr: *const c_void,
    instance: *mut c_void,
    physical_device: *mut c_void,
    device: *mut c_void,
    queue: *mut c_void,
    queue_family: u32,
    shader_int64: u32,
    shader_float64: u32,
}

/// `VmafTwinVulkanImage`.
#[repr(C)]
#[derive(Clone, Copy, Default)]
struct Image {
    image: u64,
    semaphore: u64,
    value: u64,
    format: i32,
    layout: i32,
    usage: u32,
    flags: u32,
    queue_family: u32,
}

/// `VmafTwinVulkan`.
#[repr(C)]
pub struct Access {
    describe: unsafe extern "C" fn(*const AVHWDeviceContext) -> Handles,
    lock_queue: unsafe extern "C" fn(*mut AVHWDeviceContext, u32),
    unlock_queue: unsafe extern "C" fn(*mut AVHWDeviceContext, u32),
    /// Describes the images, and returns their number.
    lock_frame: unsafe extern "C" fn(&AVFrame, &mut [Image; 3]) -> c_int,
    unlock_frame: unsafe extern "C" fn(&AVFrame, c_int),
}

impl Access {
    /// # Safety
    /// It is a Vulkan device.
    pub unsafe fn borrow(&'static self, device: DeviceRef) -> Result<(BorrowedDevice, Importer)> {
        // SAFETY: the caller's promise.
        let given = unsafe { (self.describe)(device.context()) };
        let mut handles = VulkanHandles::default();
        handles.get_instance_proc_addr = given.get_instance_proc_addr;
        handles.instance = given.instance;
        handles.physical_device = given.physical_device;
        handles.device = given.device;
        handles.queue = given.queue;
        handles.queue_family = given.queue_family;
        handles.shader_int64 = given.shader_int64 != 0;
        handles.shader_float64 = given.shader_float64 != 0;

        let (access, family) = (self, given.queue_family);
        // SAFETY: the handles are FFmpeg's own, and the lock's reference keeps them alive.
        let borrowed = unsafe {
            BorrowedDevice::vulkan(
                &handles,
                QueueLock {
                    access,
                    device,
                    family,
                },
            )
        }?;
        Ok((borrowed, Importer { access, family }))
    }
}

struct QueueLock {
    access: &'static Access,
    device: DeviceRef,
    family: u32,
}

impl VulkanQueueLock for QueueLock {
    fn with_queue(&self, submit: &mut dyn FnMut()) {
        // SAFETY: it is a Vulkan device with such a family, and the unlock follows the lock.
        unsafe {
            (self.access.lock_queue)(self.device.context(), self.family);
            submit();
            (self.access.unlock_queue)(self.device.context(), self.family);
        }
    }
}

pub struct Importer {
    access: &'static Access,
    family: u32,
}

impl Importer {
    /// # Safety
    /// The frame is on the device that this was made with, and its visible part has this shape.
    pub unsafe fn import(
        &self,
        device: &BorrowedDevice,
        frame: OwnedFrame,
        shape: &Shape,
    ) -> Result<Frame> {
        let (left, top) = (frame.crop_left, frame.crop_top);
        if (left, top) != (0, 0) {
            return Err(Failure::invalid(format!(
                "Vulkan frames are read from their top left corner, but one is cropped at {left},{top}; \
                 crop it in system memory"
            )));
        }
        let lock = FrameLock {
            access: self.access,
            frame,
        };
        let (found, count) = lock.lock_images();
        lock.unlock(false);
        if found[..count]
            .iter()
            .any(|image| ![ANY_FAMILY, self.family].contains(&image.queue_family))
        {
            return Err(Failure::invalid(
                "a Vulkan frame belongs to another queue family or API; score it before it is mapped or exported".into(),
            ));
        }
        let images = found.map(|found| {
            let mut image = VulkanImage::default();
            (image.image, image.format) = (found.image, found.format);
            (image.usage, image.flags) = (found.usage, found.flags);
            image
        });
        // SAFETY: the caller's promise. Our reference keeps the images from their pool and from writers.
        Ok(unsafe { Frame::vulkan(device, shape.format, shape.layout, &images[..count], lock) }?)
    }
}

/// Holds a Vulkan frame.
struct FrameLock {
    access: &'static Access,
    frame: OwnedFrame,
}

impl FrameLock {
    fn lock_images(&self) -> ([Image; 3], usize) {
        let mut images = [Image::default(); 3];
        // SAFETY: it is a Vulkan frame.
        let count = unsafe { (self.access.lock_frame)(&self.frame, &mut images) };
        (images, count as usize)
    }
}

impl VulkanImageLock for FrameLock {
    fn lock(&self) -> [VulkanImageState; 3] {
        self.lock_images().0.map(|image| {
            let mut state = VulkanImageState::default();
            (state.layout, state.semaphore, state.value) =
                (image.layout, image.semaphore, image.value);
            state
        })
    }

    fn unlock(&self, submitted: bool) {
        // SAFETY: it is a Vulkan frame, and this follows a lock.
        unsafe { (self.access.unlock_frame)(&self.frame, submitted.into()) }
    }
}
