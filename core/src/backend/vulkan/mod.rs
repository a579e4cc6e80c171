//! The Vulkan back end, for Vulkan 1.1 and later. It loads the loader at run time.

#![allow(unsafe_code)]

mod commands;
mod held;
pub(crate) mod host;
mod import;
mod keepers;
pub(crate) mod loan;
mod memory;
mod open;
mod pipelines;
mod queue;
mod surface;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use ash::prelude::VkResult;
use ash::vk;

use super::cpu::Cpu;
use super::gpu::{Device, DeviceFeature, DeviceInfo, GpuExecutor, Program, Watchdog};
use super::{Driver, Executor};
use crate::error::error;
use crate::{Backend, Result};

pub(super) const DRIVER: Driver = Driver {
    device_names: open::device_names,
    open: open::open,
};

/// A device and one of its compute queues, with our kernels on it.
struct Context {
    device: ash::Device,
    family: u32,
    queue: vk::Queue,
    memory_types: vk::PhysicalDeviceMemoryProperties,
    info: DeviceInfo,
    pipelines: Mutex<pipelines::Pipelines>,
    identity: String,
    lost: AtomicBool,
    watchdog: Watchdog,
    owner: Box<dyn host::VulkanQueueLock>,
}

fn name_of(instance: &ash::Instance, physical: vk::PhysicalDevice) -> String {
    // SAFETY: callers pass one of the instance's devices.
    let properties = unsafe { instance.get_physical_device_properties(physical) };
    properties
        .device_name_as_c_str()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

/// The features that a device has, less those that `VMAF_VULKAN_DISABLE_FEATURES` names.
fn usable_features(int64: bool, float64: bool) -> Vec<DeviceFeature> {
    let disabled = std::env::var("VMAF_VULKAN_DISABLE_FEATURES").unwrap_or_default();
    let present = DeviceFeature::ALL
        .into_iter()
        .zip([int64, float64])
        .filter(|(_, is_present)| *is_present);
    present
        .map(|(feature, _)| feature)
        .filter(|feature| !disabled.contains(feature.name(Backend::Vulkan)))
        .collect()
}

impl Context {
    /// # Safety
    ///
    /// The device must be made from `physical`, with this queue (after its family) and these
    /// features, and must live as long as `owner`.
    unsafe fn new(
        instance: &ash::Instance,
        physical: vk::PhysicalDevice,
        device: ash::Device,
        (family, queue): (u32, vk::Queue),
        features: Vec<DeviceFeature>,
        owner: Box<dyn host::VulkanQueueLock>,
    ) -> Self {
        // SAFETY: the caller vouches for the physical device.
        let (properties, memory_types) = unsafe {
            (
                instance.get_physical_device_properties(physical),
                instance.get_physical_device_memory_properties(physical),
            )
        };
        let limits = properties.limits;
        let has_room = limits.max_compute_shared_memory_size >= pipelines::SHARED_BYTES
            && limits.max_compute_work_group_invocations >= pipelines::GROUP_SIZE;
        let info = DeviceInfo {
            backend: Backend::Vulkan,
            name: name_of(instance, physical),
            features,
            max_size: if has_room {
                limits.max_image_dimension2_d
            } else {
                0
            },
            max_buffer_bytes: limits.max_storage_buffer_range.into(),
            has_matrix_units: false,
        };
        let (pipelines, lost) = Default::default();
        Self {
            device,
            family,
            queue,
            memory_types,
            identity: format!(
                "{} {} {} {:?}",
                info.name,
                properties.device_id,
                properties.driver_version,
                properties.pipeline_cache_uuid
            ),
            watchdog: Watchdog::new(properties.device_type == vk::PhysicalDeviceType::CPU),
            info,
            pipelines,
            lost,
            owner,
        }
    }

    /// Turns a failure into an error that says what was being done.
    fn check<T>(&self, doing: &str, result: VkResult<T>) -> Result<T> {
        result.map_err(|code| {
            self.lost
                .fetch_or(code == vk::Result::ERROR_DEVICE_LOST, Ordering::Relaxed);
            error!(
                Device,
                "Vulkan on {}: cannot {doing}: {code} ({code:?})", self.info.name
            )
        })
    }

    /// Takes charge of a new object.
    fn own<H: Copy>(
        self: &Arc<Self>,
        doing: &str,
        made: VkResult<H>,
        destroy: Destroy<H>,
    ) -> Result<Owned<H>> {
        Ok(Owned {
            raw: self.check(doing, made)?,
            destroy,
            context: self.clone(),
        })
    }
}

type Destroy<H> = unsafe fn(&ash::Device, H, Option<&vk::AllocationCallbacks>);

/// A Vulkan object that is destroyed when this is dropped.
struct Owned<H: Copy> {
    raw: H,
    destroy: Destroy<H>,
    context: Arc<Context>,
}

impl<H: Copy> Drop for Owned<H> {
    fn drop(&mut self) {
        if self.context.watchdog.has_fired() {
            return std::mem::forget(self.context.clone());
        }
        // SAFETY: the handle is ours alone. Commands are waited for before what they use is dropped.
        unsafe { (self.destroy)(&self.context.device, self.raw, None) };
    }
}

impl Device for Context {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn identity(&self) -> String {
        self.identity.clone()
    }

    fn is_lost(&self) -> bool {
        self.lost.load(Ordering::Relaxed) || self.watchdog.has_fired()
    }

    fn executor(self: Arc<Self>, program: Program, cpu: Cpu) -> Result<Box<dyn Executor>> {
        program.check_size(&self.info)?;
        Ok(GpuExecutor::boxed(
            queue::VulkanQueue::new(self, program.clone())?,
            &program,
            cpu,
        ))
    }
}
