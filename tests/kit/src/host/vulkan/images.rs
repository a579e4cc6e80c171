//! A frame's images, with the program's record of their timeline.

use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;
use std::{ptr, thread};

use ash::vk::{self, Handle, ImageAspectFlags as Aspect, MemoryPropertyFlags as Memory};
use vmaf_twin::{Layout, VulkanImage, VulkanImageLock, VulkanImageState};

use super::device::Device;
use crate::host::surface::Surface;

/// Where the upload leaves the images. Neither kernels nor copies can read them in it.
const LAYOUT: vk::ImageLayout = vk::ImageLayout::TRANSFER_DST_OPTIMAL;

#[derive(Clone, Copy, Debug)]
struct Record {
    value: u64,
    is_locked: bool,
}

pub struct Images {
    pub described: Vec<VulkanImage>,
    /// One for all the images.
    semaphore: vk::Semaphore,
    record: Mutex<Record>,
    unlocked: Condvar,
    staging: vk::Buffer,
    commands: vk::CommandPool,
    memories: Vec<vk::DeviceMemory>,
    device: Arc<Device>,
    /// The position of the queue that they belong to.
    queue: usize,
}

fn formats(layout: Layout, depth: u32, multi_planar: bool) -> &'static [vk::Format] {
    use vk::Format as F;
    match (multi_planar, layout == Layout::Planar, depth) {
        (false, true, 8) => &[F::R8_UNORM; 3],
        (false, true, _) => &[F::R16_UNORM; 3],
        (false, false, 8) => &[F::R8_UNORM, F::R8G8_UNORM],
        (false, false, _) => &[F::R16_UNORM, F::R16G16_UNORM],
        (true, true, 8) => &[F::G8_B8_R8_3PLANE_420_UNORM],
        (true, true, _) => &[F::G16_B16_R16_3PLANE_420_UNORM],
        (true, false, 8) => &[F::G8_B8R8_2PLANE_420_UNORM],
        (true, false, 10) => &[F::G10X6_B10X6R10X6_2PLANE_420_UNORM_3PACK16],
        (true, false, _) => &[F::G16_B16R16_2PLANE_420_UNORM],
    }
}

impl Images {
    /// Starts an upload, and does not wait for it.
    pub fn upload(
        device: &Arc<Device>,
        queue: usize,
        surface: &Surface,
        layout: Layout,
        multi_planar: bool,
        usage: vk::ImageUsageFlags,
    ) -> Self {
        let (raw, usage) = (&device.raw, usage | vk::ImageUsageFlags::TRANSFER_DST);
        let flags = if multi_planar {
            vk::ImageCreateFlags::MUTABLE_FORMAT
        } else {
            vk::ImageCreateFlags::empty()
        };
        let extent = |index: usize| {
            let plane = &surface.planes[index];
            vk::Extent3D {
                width: plane.width as u32,
                height: plane.height as u32,
                depth: 1,
            }
        };
        // SAFETY: each object is made to the surface's size, and lives until the upload is done.
        unsafe {
            let size = surface.bytes.len();
            let description = vk::BufferCreateInfo::default()
                .size(size as u64)
                .usage(vk::BufferUsageFlags::TRANSFER_SRC);
            let staging = raw.create_buffer(&description, None).unwrap();
            let mut memories = vec![device.allocate(
                raw.get_buffer_memory_requirements(staging),
                Memory::HOST_VISIBLE | Memory::HOST_COHERENT,
            )];
            raw.bind_buffer_memory(staging, memories[0], 0).unwrap();
            let mapped = raw
                .map_memory(memories[0], 0, vk::WHOLE_SIZE, Default::default())
                .unwrap();
            ptr::copy_nonoverlapping(surface.bytes.as_ptr(), mapped.cast(), size);

            let commands = raw
                .create_command_pool(
                    &vk::CommandPoolCreateInfo::default()
                        .queue_family_index(device.queues[queue].family),
                    None,
                )
                .unwrap();
            let one = vk::CommandBufferAllocateInfo::default()
                .command_pool(commands)
                .command_buffer_count(1);
            let buffers = raw.allocate_command_buffers(&one).unwrap();
            raw.begin_command_buffer(buffers[0], &Default::default())
                .unwrap();

            let mut described = Vec::new();
            for (index, &format) in formats(layout, surface.format.depth(), multi_planar)
                .iter()
                .enumerate()
            {
                let description = vk::ImageCreateInfo::default()
                    .flags(flags)
                    .image_type(vk::ImageType::TYPE_2D)
                    .format(format)
                    .extent(extent(index))
                    .mip_levels(1)
                    .array_layers(1)
                    .samples(vk::SampleCountFlags::TYPE_1)
                    .usage(usage);
                let image = raw.create_image(&description, None).unwrap();
                memories.push(device.allocate(
                    raw.get_image_memory_requirements(image),
                    Memory::DEVICE_LOCAL,
                ));
                raw.bind_image_memory(image, memories[index + 1], 0)
                    .unwrap();
                let barrier = vk::ImageMemoryBarrier::default()
                    .image(image)
                    .subresource_range(
                        vk::ImageSubresourceRange::default()
                            .aspect_mask(Aspect::COLOR)
                            .level_count(1)
                            .layer_count(1),
                    )
                    .dst_access_mask(vk::AccessFlags::TRANSFER_WRITE)
                    .new_layout(LAYOUT);
                let stage = vk::PipelineStageFlags::TRANSFER;
                raw.cmd_pipeline_barrier(
                    buffers[0],
                    stage,
                    stage,
                    Default::default(),
                    &[],
                    &[],
                    &[barrier],
                );

                let mut entry = VulkanImage::default();
                (entry.image, entry.format) = (image.as_raw(), format.as_raw());
                (entry.usage, entry.flags) = (usage.as_raw(), flags.as_raw());
                described.push(entry);
            }
            for (index, plane) in surface.planes.iter().enumerate() {
                let (image, aspect) = if multi_planar {
                    (
                        described[0].image,
                        [Aspect::PLANE_0, Aspect::PLANE_1, Aspect::PLANE_2][index],
                    )
                } else {
                    (described[index].image, Aspect::COLOR)
                };
                let region = vk::BufferImageCopy::default()
                    .buffer_offset(plane.start as u64)
                    .image_subresource(
                        vk::ImageSubresourceLayers::default()
                            .aspect_mask(aspect)
                            .layer_count(1),
                    )
                    .image_extent(extent(index));
                raw.cmd_copy_buffer_to_image(
                    buffers[0],
                    staging,
                    Handle::from_raw(image),
                    LAYOUT,
                    &[region],
                );
            }
            raw.end_command_buffer(buffers[0]).unwrap();

            let mut timeline =
                vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
            let semaphore = raw
                .create_semaphore(
                    &vk::SemaphoreCreateInfo::default().push_next(&mut timeline),
                    None,
                )
                .unwrap();
            let (signals, mut values) = (
                [semaphore],
                vk::TimelineSemaphoreSubmitInfo::default().signal_semaphore_values(&[1]),
            );
            let submit = vk::SubmitInfo::default()
                .command_buffers(&buffers)
                .signal_semaphores(&signals)
                .push_next(&mut values);
            raw.queue_submit(
                *device.queues[queue].raw.lock().unwrap(),
                &[submit],
                vk::Fence::null(),
            )
            .unwrap();
            Self {
                described,
                semaphore,
                record: Mutex::new(Record {
                    value: 1,
                    is_locked: false,
                }),
                unlocked: Condvar::new(),
                staging,
                commands,
                memories,
                device: device.clone(),
                queue,
            }
        }
    }
}

impl VulkanImageLock for Images {
    fn lock(&self) -> [VulkanImageState; 3] {
        let mut record = self
            .unlocked
            .wait_while(self.record.lock().unwrap(), |record| record.is_locked)
            .unwrap();
        record.is_locked = true;
        let mut state = VulkanImageState::default();
        (state.layout, state.semaphore, state.value) =
            (LAYOUT.as_raw(), self.semaphore.as_raw(), record.value);
        [state; 3]
    }

    fn unlock(&self, submitted: bool) {
        let mut record = self.record.lock().unwrap();
        assert!(record.is_locked);
        *record = Record {
            value: record.value + u64::from(submitted),
            is_locked: false,
        };
        self.unlocked.notify_one();
    }

    fn owner(&self) -> Option<vmaf_twin::BorrowedDevice> {
        (self.queue > 0).then(|| self.device.lend(self.queue, false))
    }
}

impl Drop for Images {
    fn drop(&mut self) {
        let (raw, record) = (&self.device.raw, *self.record.get_mut().unwrap());
        // SAFETY: the objects are ours, and the wait covers all work on them.
        unsafe {
            // lavapipe shows a semaphore's value a moment after the fence of the same work.
            let (semaphores, values) = ([self.semaphore], [record.value]);
            let last_work = vk::SemaphoreWaitInfo::default()
                .semaphores(&semaphores)
                .values(&values);
            let reached = raw
                .wait_semaphores(&last_work, Duration::from_secs(10).as_nanos() as u64)
                .and_then(|()| raw.get_semaphore_counter_value(self.semaphore));
            assert!(
                thread::panicking() || (reached == Ok(record.value) && !record.is_locked),
                "the frame came back at {reached:?}, with {record:?}"
            );
            // Mesa 22's lavapipe still uses a semaphore just after it has signalled it.
            let _ = raw.queue_wait_idle(*self.device.queues[self.queue].raw.lock().unwrap());
            for entry in &self.described {
                raw.destroy_image(Handle::from_raw(entry.image), None);
            }
            raw.destroy_semaphore(self.semaphore, None);
            raw.destroy_command_pool(self.commands, None);
            raw.destroy_buffer(self.staging, None);
            for &memory in &self.memories {
                raw.free_memory(memory, None);
            }
        }
    }
}
