//! GStreamer's Vulkan devices and queues.

use std::{
    ffi::c_void,
    sync::{LazyLock, Mutex, PoisonError},
};

use ash::vk::{self, Handle};
use gst::{
    glib::{
        ffi::gboolean,
        translate::{from_glib_full, from_glib_none},
    },
    prelude::*,
};
use vmaf_twin::{BorrowedDevice, VulkanHandles, VulkanQueueLock};

use super::{
    Device, Library,
    abi::{GstVulkanDevice, GstVulkanImageMemory, GstVulkanQueue},
    context, instance_of, unusable,
};
use crate::reporter::Halt;

pub const DEVICE_CONTEXT: &str = "gst.vulkan.device";
const QUEUE_CONTEXT: &str = "gst.vulkan.queue";

/// Before 1.24 devices have no 64-bit integers and images no semaphores. After 1.28 the structure
/// of an image changes.
pub fn is_known_version() -> bool {
    matches!(gst::version(), (1, 24..=28, ..))
}

type VersionCheck = unsafe extern "C" fn(*mut c_void, u32, u32, u32) -> gboolean;

pub struct Api {
    pub is_image_memory: unsafe extern "C" fn(*mut gst::ffi::GstMemory) -> gboolean,
    pub get_device_proc_addr: vk::PFN_vkGetDeviceProcAddr,
    get_instance_proc_addr: vk::PFN_vkGetInstanceProcAddr,
    select_queue: unsafe extern "C" fn(*mut GstVulkanDevice, u32) -> *mut gst::ffi::GstObject,
    lock_queue: unsafe extern "C" fn(*mut GstVulkanQueue),
    unlock_queue: unsafe extern "C" fn(*mut GstVulkanQueue),
    instance_has_version: VersionCheck,
    /// Since 1.26.
    physical_device_has_version: Option<VersionCheck>,
    _library: Library,
}

pub static API: LazyLock<Option<Api>> = LazyLock::new(|| {
    let library = is_known_version().then(|| Library::open("libgstvulkan-1.0.so.0"))?;
    // SAFETY: the types are those of the headers, and the library is kept. Vulkan's own functions
    // are found in the loader that it depends on.
    unsafe {
        Some(Api {
            is_image_memory: library.function(c"gst_is_vulkan_image_memory")?,
            get_device_proc_addr: library.function(c"vkGetDeviceProcAddr")?,
            get_instance_proc_addr: library.function(c"vkGetInstanceProcAddr")?,
            select_queue: library.function(c"gst_vulkan_device_select_queue")?,
            lock_queue: library.function(c"gst_vulkan_queue_submit_lock")?,
            unlock_queue: library.function(c"gst_vulkan_queue_submit_unlock")?,
            instance_has_version: library.function(c"gst_vulkan_instance_check_version")?,
            physical_device_has_version: library
                .function(c"gst_vulkan_physical_device_check_api_version"),
            _library: library,
        })
    }
});

/// Borrows `object`, the device of the frames that come through `pad`.
pub fn borrow(object: gst::Object, pad: &gst::Pad) -> Result<Device, Halt> {
    let raw = instance_of::<GstVulkanDevice>(&object, "GstVulkanDevice");
    let (Some(api), Some(device)) = (&*API, raw) else {
        return Err(unusable("the Vulkan device is not one of libgstvulkan's"));
    };
    // SAFETY: it is a GstVulkanDevice.
    let queue = unsafe { Queue::find(api, device, pad) }
        .ok_or_else(|| unusable("the Vulkan device has no queue that can compute"))?;
    Ok(Device {
        queue_family: Some(queue.family()),
        host: lend(queue)?,
        object,
    })
}

/// The device of a queue, with that queue.
pub fn lend(queue: Queue) -> vmaf_twin::Result<BorrowedDevice> {
    // SAFETY: each queue keeps its device, and that keeps its instance and physical device. The fields
    // that are read never change once a queue exists.
    unsafe {
        let (api, first) = (queue.api, as_queue(&queue.objects[0]));
        let device = (*first).device;
        let (instance, physical) = ((*device).instance, (*device).physical_device);
        // From Vulkan 1.2 on GStreamer enables every feature that the card has, and before it none.
        let enabled = match api.physical_device_has_version {
            Some(has_version) => has_version(physical.cast(), 1, 2, 0),
            None => (api.instance_has_version)(instance.cast(), 1, 2, 0),
        } != 0;
        let mut handles = VulkanHandles::default();
        handles.get_instance_proc_addr = api.get_instance_proc_addr as *const c_void;
        handles.instance = (*instance).instance.as_raw() as *mut c_void;
        handles.physical_device = (*physical).device.as_raw() as *mut c_void;
        handles.device = (*device).device.as_raw() as *mut c_void;
        handles.queue = (*first).queue.as_raw() as *mut c_void;
        handles.queue_family = (*first).family;
        handles.shader_int64 = enabled && (*physical).features.shader_int64 != 0;
        handles.shader_float64 = enabled && (*physical).features.shader_float64 != 0;
        BorrowedDevice::vulkan(&handles, queue)
    }
}

fn as_queue(object: &gst::Object) -> *mut GstVulkanQueue {
    object.as_ptr().cast()
}

/// One `VkQueue`. GStreamer may have several objects for it, each with a lock of its own.
pub struct Queue {
    api: &'static Api,
    /// Distinct `GstVulkanQueue`s, at least one.
    objects: Vec<gst::Object>,
}

impl Queue {
    /// The queue that an image belongs to: the one on record, or else a decoder's.
    ///
    /// # Safety
    ///
    /// The image must be valid.
    pub unsafe fn of_image(image: *const GstVulkanImageMemory) -> Option<Self> {
        let api = API.as_ref()?;
        // SAFETY: the caller's promise. GStreamer reads the recorded queue in the same way.
        let object: Option<gst::Object> = unsafe {
            let recorded = (*image).barrier.parent.queue;
            match (*image)
                .usage
                .contains(vk::ImageUsageFlags::VIDEO_DECODE_DST_KHR)
            {
                _ if (*image).create_info.sharing_mode == vk::SharingMode::CONCURRENT => None,
                true if recorded.is_null() => from_glib_full((api.select_queue)(
                    (*image).device,
                    vk::QueueFlags::VIDEO_DECODE_KHR.as_raw(),
                )),
                _ => from_glib_none(recorded.cast::<gst::ffi::GstObject>()),
            }
        };
        Some(Self {
            api,
            objects: vec![object?],
        })
    }

    pub fn family(&self) -> u32 {
        // SAFETY: it is a queue.
        unsafe { (*as_queue(&self.objects[0])).family }
    }

    /// Prefers the queue that neighbouring elements use, so that we can take their locks when we submit.
    ///
    /// # Safety
    ///
    /// The device must be valid.
    unsafe fn find(
        api: &'static Api,
        device: *mut GstVulkanDevice,
        pad: &gst::Pad,
    ) -> Option<Self> {
        let pads = pad.parent_element()?.pads();
        let theirs = [pad].into_iter().chain(&pads);
        let mut objects: Vec<_> = theirs
            .filter_map(|pad| context::object_beyond(pad, QUEUE_CONTEXT))
            .collect();
        // SAFETY: a queue of the device has one of its families.
        unsafe {
            objects.retain(|object| {
                instance_of::<GstVulkanQueue>(object, "GstVulkanQueue").is_some_and(|queue| {
                    let families = (*(*device).physical_device).queue_family_props;
                    (*queue).device == device
                        && (*families.add((*queue).family as usize))
                            .queue_flags
                            .contains(vk::QueueFlags::COMPUTE)
                })
            });
            if objects.is_empty() {
                let own = (api.select_queue)(device, vk::QueueFlags::COMPUTE.as_raw());
                objects.extend::<Option<gst::Object>>(from_glib_full(own));
            }
            let handle = (*as_queue(objects.first()?)).queue;
            objects.retain(|object| (*as_queue(object)).queue == handle);
        }
        objects.sort_by_key(as_queue);
        objects.dedup();
        Some(Queue { api, objects })
    }
}

impl VulkanQueueLock for Queue {
    fn with_queue(&self, submit: &mut dyn FnMut()) {
        // Two of our elements may have the same queue through different objects.
        static OURS: Mutex<()> = Mutex::new(());
        let _ours = OURS.lock().unwrap_or_else(PoisonError::into_inner);
        let queues = || self.objects.iter().map(as_queue);
        // SAFETY: they are queues, and distinct.
        queues().for_each(|queue| unsafe { (self.api.lock_queue)(queue) });
        submit();
        // SAFETY: this thread holds their locks.
        queues().for_each(|queue| unsafe { (self.api.unlock_queue)(queue) });
    }
}
