//! A Vulkan device of the program's own.

use std::sync::{Arc, Mutex};

use ash::vk::{self, Handle};
use vmaf_twin::{BorrowedDevice, VulkanHandles, VulkanQueueLock};

pub struct Queue {
    pub raw: Mutex<vk::Queue>,
    pub family: u32,
}

pub struct Device {
    pub raw: ash::Device,
    /// One of each family that can copy. The first can compute.
    pub queues: Vec<Queue>,
    pub has_multi_planar_images: bool,
    has_doubles: bool,
    physical: vk::PhysicalDevice,
    instance: ash::Instance,
    loader: ash::Entry,
}

impl Device {
    /// On a card, if there is one.
    pub fn open() -> Arc<Self> {
        // SAFETY: the descriptions are whole, and ask only for features that the device has.
        unsafe {
            let loader = ash::Entry::load().unwrap();
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_2);
            let instance = loader
                .create_instance(
                    &vk::InstanceCreateInfo::default().application_info(&application),
                    None,
                )
                .unwrap();
            let is_software = |physical: &_| {
                instance
                    .get_physical_device_properties(*physical)
                    .device_type
                    == vk::PhysicalDeviceType::CPU
            };
            let physical = instance
                .enumerate_physical_devices()
                .unwrap()
                .into_iter()
                .min_by_key(is_software)
                .unwrap();
            let families = instance.get_physical_device_queue_family_properties(physical);
            let mut families =
                Vec::from_iter((0..).zip(families.iter().map(|family| family.queue_flags)));
            families.retain(|(_, flags)| {
                flags.intersects(vk::QueueFlags::COMPUTE | vk::QueueFlags::TRANSFER)
            });
            families.sort_by_key(|(_, flags)| {
                (
                    !flags.contains(vk::QueueFlags::COMPUTE),
                    flags.contains(vk::QueueFlags::GRAPHICS),
                )
            });

            let mut multi_planar = vk::PhysicalDeviceSamplerYcbcrConversionFeatures::default();
            instance.get_physical_device_features2(
                physical,
                &mut vk::PhysicalDeviceFeatures2::default().push_next(&mut multi_planar),
            );
            let has_multi_planar_images = multi_planar.sampler_ycbcr_conversion == vk::TRUE;
            let mut timelines =
                vk::PhysicalDeviceTimelineSemaphoreFeatures::default().timeline_semaphore(true);
            let has_doubles = instance
                .get_physical_device_features(physical)
                .shader_float64
                == vk::TRUE;
            let features = vk::PhysicalDeviceFeatures::default()
                .shader_int64(true)
                .shader_float64(has_doubles);
            let queues = Vec::from_iter(families.iter().map(|&(family, _)| {
                vk::DeviceQueueCreateInfo::default()
                    .queue_family_index(family)
                    .queue_priorities(&[1.0])
            }));
            let description = vk::DeviceCreateInfo::default()
                .queue_create_infos(&queues)
                .enabled_features(&features)
                .push_next(&mut multi_planar)
                .push_next(&mut timelines);
            let raw = instance
                .create_device(physical, &description, None)
                .unwrap();
            let queues = Vec::from_iter(families.iter().map(|&(family, _)| Queue {
                raw: Mutex::new(raw.get_device_queue(family, 0)),
                family,
            }));
            Arc::new(Self {
                raw,
                queues,
                has_multi_planar_images,
                has_doubles,
                physical,
                instance,
                loader,
            })
        }
    }

    pub fn lend(self: &Arc<Self>, queue: usize, with_doubles: bool) -> BorrowedDevice {
        let mut handles = VulkanHandles::default();
        handles.get_instance_proc_addr = self.loader.static_fn().get_instance_proc_addr as _;
        handles.instance = self.instance.handle().as_raw() as _;
        handles.physical_device = self.physical.as_raw() as _;
        handles.device = self.raw.handle().as_raw() as _;
        handles.queue = self.queues[queue].raw.lock().unwrap().as_raw() as _;
        handles.queue_family = self.queues[queue].family;
        handles.shader_int64 = true;
        handles.shader_float64 = with_doubles && self.has_doubles;
        // SAFETY: the handles are this device's, and the lock keeps it alive.
        unsafe { BorrowedDevice::vulkan(&handles, QueueLock(self.clone(), queue)) }.unwrap()
    }

    pub fn allocate(
        &self,
        needs: vk::MemoryRequirements,
        wanted: vk::MemoryPropertyFlags,
    ) -> vk::DeviceMemory {
        // SAFETY: the type is one of the device's.
        unsafe {
            let properties = self
                .instance
                .get_physical_device_memory_properties(self.physical);
            let fits = |(index, kind): &(u32, &vk::MemoryType)| {
                needs.memory_type_bits >> index & 1 == 1 && kind.property_flags.contains(wanted)
            };
            let (index, _) = (0..)
                .zip(properties.memory_types_as_slice())
                .find(fits)
                .unwrap();
            let description = vk::MemoryAllocateInfo::default()
                .allocation_size(needs.size)
                .memory_type_index(index);
            self.raw.allocate_memory(&description, None).unwrap()
        }
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // SAFETY: all that was made from either held this alive.
        unsafe {
            self.raw.destroy_device(None);
            self.instance.destroy_instance(None);
        }
    }
}

struct QueueLock(Arc<Device>, usize);

impl VulkanQueueLock for QueueLock {
    fn with_queue(&self, submit: &mut dyn FnMut()) {
        let _held = self.0.queues[self.1].raw.lock().unwrap();
        submit();
        // The trait is safe, so the core must survive this.
        submit();
    }
}
