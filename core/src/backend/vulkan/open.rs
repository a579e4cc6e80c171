//! Opens a Vulkan device of our own.

use std::sync::{Arc, Mutex, PoisonError};

use ash::vk;

use super::Context;
use super::host::VulkanQueueLock;
use crate::backend::gpu::{Device, DeviceFeature, Selection};

/// Owns the instance and the device, and guards the queue.
struct Own {
    device: Option<ash::Device>,
    instance: ash::Instance,
    _loader: ash::Entry,
    queue: Mutex<()>,
}

impl VulkanQueueLock for Own {
    fn with_queue(&self, submit: &mut dyn FnMut()) {
        let _held = self.queue.lock().unwrap_or_else(PoisonError::into_inner);
        submit();
    }
}

impl Drop for Own {
    fn drop(&mut self) {
        // SAFETY: the context that holds this has destroyed all that was made from either.
        unsafe {
            self.device
                .iter()
                .for_each(|device| device.destroy_device(None));
            self.instance.destroy_instance(None);
        }
    }
}

/// The usable devices, each with a compute queue family: discrete cards first, software last.
fn candidates(instance: &ash::Instance, hardware_only: bool) -> Vec<(vk::PhysicalDevice, u32)> {
    use vk::PhysicalDeviceType as Kind;
    // SAFETY: these only read from a live instance.
    unsafe {
        let usable = |physical| {
            let properties = instance.get_physical_device_properties(physical);
            let rank = match properties.device_type {
                Kind::DISCRETE_GPU => 0,
                Kind::CPU if hardware_only => return None,
                Kind::CPU => 2,
                _ => 1,
            };
            let families = instance.get_physical_device_queue_family_properties(physical);
            // Prefer a family without graphics: its barriers are cheaper, and the desktop keeps its
            // queue to itself.
            let computing = families
                .iter()
                .enumerate()
                .filter(|(_, f)| f.queue_flags.contains(vk::QueueFlags::COMPUTE));
            let (family, _) =
                computing.min_by_key(|(_, f)| f.queue_flags.contains(vk::QueueFlags::GRAPHICS))?;
            (properties.api_version >= vk::API_VERSION_1_1).then_some((
                rank,
                physical,
                family as u32,
            ))
        };
        let all = instance.enumerate_physical_devices().unwrap_or_default();
        let mut usable: Vec<_> = all.into_iter().filter_map(usable).collect();
        usable.sort_by_key(|(rank, ..)| *rank);
        usable
            .into_iter()
            .map(|(_, physical, family)| (physical, family))
            .collect()
    }
}

fn new_instance() -> Result<Own, String> {
    crate::Backend::Vulkan.check_built()?;
    // SAFETY: loading Khronos's loader runs only its own set-up.
    let loader = unsafe { ash::Entry::load() }
        .map_err(|cause| format!("the Vulkan loader is missing ({cause})"))?;
    let application = vk::ApplicationInfo::default()
        .engine_name(c"vmaf-twin")
        .api_version(vk::API_VERSION_1_1);
    // SAFETY: the description is whole, and `Own` destroys the result.
    let instance = unsafe {
        loader.create_instance(
            &vk::InstanceCreateInfo::default().application_info(&application),
            None,
        )
    }
    .map_err(|code| format!("no Vulkan driver was found ({code:?})"))?;
    Ok(Own {
        device: None,
        instance,
        _loader: loader,
        queue: Mutex::new(()),
    })
}

fn names(instance: &ash::Instance, candidates: &[(vk::PhysicalDevice, u32)]) -> Vec<String> {
    let name = |&(physical, _): &_| super::name_of(instance, physical);
    candidates.iter().map(name).collect()
}

pub(super) fn device_names() -> Result<Vec<String>, String> {
    let own = new_instance()?;
    Ok(names(&own.instance, &candidates(&own.instance, false)))
}

pub(super) fn open(selection: &Selection) -> Result<Arc<dyn Device>, String> {
    let mut own = new_instance()?;
    let instance = own.instance.clone();
    let candidates = candidates(&instance, selection.hardware_only);
    let (physical, family) = candidates[selection.pick(&names(&instance, &candidates))?];

    // SAFETY: the device is one of this instance's.
    let supported = unsafe { instance.get_physical_device_features(physical) };
    let features =
        super::usable_features(supported.shader_int64 != 0, supported.shader_float64 != 0);
    let enabled = vk::PhysicalDeviceFeatures::default()
        .shader_int64(features.contains(&DeviceFeature::Int64))
        .shader_float64(features.contains(&DeviceFeature::Float64));
    let queues = [vk::DeviceQueueCreateInfo::default()
        .queue_family_index(family)
        .queue_priorities(&[0.5])];
    let description = vk::DeviceCreateInfo::default()
        .queue_create_infos(&queues)
        .enabled_features(&enabled);
    // SAFETY: it asks only for what the device has, and `Own` destroys the result.
    let device = unsafe { instance.create_device(physical, &description, None) }
        .map_err(|code| format!("vkCreateDevice failed: {code}"))?;
    own.device = Some(device.clone());

    // SAFETY: the device was made with this queue and these features, and `own` keeps it alive.
    Ok(Arc::new(unsafe {
        let queue = device.get_device_queue(family, 0);
        Context::new(
            &instance,
            physical,
            device,
            (family, queue),
            features,
            Box::new(own),
        )
    }))
}
