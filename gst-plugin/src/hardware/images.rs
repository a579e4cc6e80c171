//! GStreamer's Vulkan images, and its record of their layouts and semaphores.

use std::{ffi::CStr, time::Duration};

use ash::vk::{self, Format as Vk, Handle};
use gst::glib::{
    ffi::{g_mutex_lock, g_mutex_unlock},
    translate::from_glib_none,
};
use gst_video::{VideoFormat, VideoInfo};
use vmaf_twin::{BorrowedDevice, Frame, VulkanImage, VulkanImageLock, VulkanImageState};

use super::vulkan::{self, API, Queue};
use super::{Device, abi::GstVulkanImageMemory};
use crate::{picture, reporter::Halt};

/// A buffer whose memories are all Vulkan images on one device.
pub struct Images(gst::Buffer);

impl Images {
    pub fn of(buffer: &gst::Buffer) -> Option<Images> {
        // Other pipelines must not load GStreamer's Vulkan library.
        buffer
            .iter_memories()
            .next()
            .filter(|memory| memory.is_type("VulkanImage"))?;
        let api = API.as_ref()?;
        let images = Images(buffer.clone());
        let first = images.memories().next()?;
        // SAFETY: the buffer keeps its memories, and none is read before it is known as an image.
        let is_sound = images.memories().all(|memory| unsafe {
            (api.is_image_memory)(memory.cast()) != 0 && (*memory).device == (*first).device
        });
        is_sound.then_some(images)
    }

    fn memories(&self) -> impl Iterator<Item = *mut GstVulkanImageMemory> {
        let memories = self.0.iter_memories();
        memories.map(|memory| memory.as_mut_ptr().cast())
    }

    fn first(&self) -> *mut GstVulkanImageMemory {
        self.0.peek_memory(0).as_mut_ptr().cast()
    }

    pub fn device(&self) -> gst::Object {
        // SAFETY: an image keeps its device.
        unsafe { from_glib_none((*self.first()).device.cast::<gst::ffi::GstObject>()) }
    }

    /// The same for every buffer that has these images, for as long as they exist.
    pub fn identity(&self) -> usize {
        self.first().addr()
    }

    pub fn can_be_copied(&self) -> bool {
        // SAFETY: this field never changes.
        self.memories()
            .all(|memory| unsafe { (*memory).usage }.contains(vk::ImageUsageFlags::TRANSFER_SRC))
    }

    /// GStreamer's images are exclusive to one queue family. This is a queue of it, if it is not ours.
    pub fn foreign_owner(&self, device: &Device) -> Option<Queue> {
        // SAFETY: the buffer keeps the image.
        unsafe { Queue::of_image(self.first()) }
            .filter(|owner| Some(owner.family()) != device.queue_family)
    }

    /// `device` must be borrowed from [`Self::device`].
    pub fn frame(self, device: &Device, info: &VideoInfo) -> Result<Frame, Halt> {
        let count = self.0.n_memory();
        let is_multi_planar = count == 1 && info.n_planes() > 1;
        if count != info.n_planes() as usize && !is_multi_planar {
            return Err(picture::unreadable(info));
        }
        let mut images = [VulkanImage::default(); 3];
        for (plane, (image, memory)) in images.iter_mut().zip(self.memories()).enumerate() {
            // SAFETY: these fields never change.
            let (handle, made, usage) =
                unsafe { ((*memory).image, (*memory).create_info, (*memory).usage) };
            let component = plane as u8;
            let has_format = match is_multi_planar {
                true => multi_planar_format(info.format()) == Some(made.format),
                false => texel_bytes(made.format) == Some(info.comp_pstride(component)),
            };
            if !has_format
                || made.extent.width < info.comp_width(component)
                || made.extent.height < info.comp_height(component)
            {
                return Err(picture::unreadable(info));
            }
            (image.image, image.format) = (handle.as_raw(), made.format.as_raw());
            (image.usage, image.flags) = (usage.as_raw(), made.flags.as_raw());
        }
        let swap_chroma = info.format() == VideoFormat::Yv12;
        if swap_chroma {
            images.swap(1, 2);
        }
        let (format, layout) = (picture::format(info)?, picture::layout(info));
        let lock = Lock {
            owner: self.foreign_owner(device).map(vulkan::lend).transpose()?,
            images: self,
            swap_chroma,
        };
        // SAFETY: the images are as GStreamer made them, and belong to our queue family or to their
        // owner's. The buffer keeps them from their pool. Only our elements take their lock, so the
        // guard and the outbox keep us from them while another thread may use them.
        Ok(unsafe { Frame::vulkan(&device.host, format, layout, &images[..count], lock) }?)
    }

    /// Waits for the work that has been submitted on the first image.
    pub fn wait(&self, timeout: Duration) {
        let [state, ..] = self.lock();
        self.unlock(false);
        let Some(api) = API.as_ref().filter(|_| state.semaphore != 0) else {
            return;
        };
        let (semaphores, values) = ([vk::Semaphore::from_raw(state.semaphore)], [state.value]);
        let wanted = vk::SemaphoreWaitInfo::default()
            .semaphores(&semaphores)
            .values(&values);
        // SAFETY: the image keeps its device and semaphore, and both names have this function type.
        unsafe {
            let device = (*(*self.first()).device).device;
            let find = |name: &CStr| (api.get_device_proc_addr)(device, name.as_ptr());
            if let Some(wait) = find(c"vkWaitSemaphores").or_else(|| find(c"vkWaitSemaphoresKHR")) {
                type Any = unsafe extern "system" fn();
                let wait = std::mem::transmute::<Any, vk::PFN_vkWaitSemaphores>(wait);
                // Ignore a lost device: the scorer uses it next, and reports the loss.
                let _ = wait(device, &wanted, timeout.as_nanos() as u64);
            }
        }
    }

    /// Takes the first image's lock, which guards all the images, and returns their states.
    fn lock(&self) -> [VulkanImageState; 3] {
        let mut states = [VulkanImageState::default(); 3];
        // SAFETY: the buffer keeps the images.
        unsafe {
            g_mutex_lock(&raw mut (*self.first()).lock);
            for (state, memory) in states.iter_mut().zip(self.memories()) {
                state.layout = (*memory).barrier.image_layout.as_raw();
                state.semaphore = (*memory).barrier.parent.semaphore.as_raw();
                state.value = (*memory).barrier.parent.semaphore_value;
            }
        }
        states
    }

    fn unlock(&self, submitted: bool) {
        // SAFETY: the buffer keeps the images, and this thread holds the lock.
        unsafe {
            for memory in self.memories() {
                if submitted && !(*memory).barrier.parent.semaphore.is_null() {
                    (*memory).barrier.parent.semaphore_value += 1;
                }
            }
            g_mutex_unlock(&raw mut (*self.first()).lock);
        }
    }
}

struct Lock {
    images: Images,
    /// YV12 stores V before U.
    swap_chroma: bool,
    owner: Option<BorrowedDevice>,
}

impl VulkanImageLock for Lock {
    fn lock(&self) -> [VulkanImageState; 3] {
        let mut states = self.images.lock();
        if self.swap_chroma {
            states.swap(1, 2);
        }
        states
    }

    fn unlock(&self, submitted: bool) {
        self.images.unlock(submitted);
    }

    fn is_nested_by_host(&self) -> bool {
        false
    }

    fn owner(&self) -> Option<BorrowedDevice> {
        self.owner.clone()
    }
}

/// The bytes per texel of a single-plane format.
fn texel_bytes(format: Vk) -> Option<i32> {
    match format {
        Vk::R8_UNORM => Some(1),
        Vk::R8G8_UNORM | Vk::R16_UNORM | Vk::R10X6_UNORM_PACK16 | Vk::R12X4_UNORM_PACK16 => Some(2),
        Vk::R16G16_UNORM | Vk::R10X6G10X6_UNORM_2PACK16 | Vk::R12X4G12X4_UNORM_2PACK16 => Some(4),
        _ => None,
    }
}

fn multi_planar_format(format: VideoFormat) -> Option<Vk> {
    use VideoFormat::*;
    Some(match format {
        Nv12 => Vk::G8_B8R8_2PLANE_420_UNORM,
        Nv16 => Vk::G8_B8R8_2PLANE_422_UNORM,
        Nv24 => Vk::G8_B8R8_2PLANE_444_UNORM,
        P01010le => Vk::G10X6_B10X6R10X6_2PLANE_420_UNORM_3PACK16,
        P012Le => Vk::G12X4_B12X4R12X4_2PLANE_420_UNORM_3PACK16,
        P016Le => Vk::G16_B16R16_2PLANE_420_UNORM,
        I420 => Vk::G8_B8_R8_3PLANE_420_UNORM,
        Y42b => Vk::G8_B8_R8_3PLANE_422_UNORM,
        Y444 => Vk::G8_B8_R8_3PLANE_444_UNORM,
        I42010le | I42012le => Vk::G16_B16_R16_3PLANE_420_UNORM,
        I42210le | I42212le => Vk::G16_B16_R16_3PLANE_422_UNORM,
        Y44410le | Y44412le | Y44416le => Vk::G16_B16_R16_3PLANE_444_UNORM,
        _ => return None,
    })
}
