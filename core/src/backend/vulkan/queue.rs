//! Runs a program with one command buffer for each pair in flight.

use std::sync::Arc;

use ash::vk::{self, ImageLayout};

use super::commands::{COPY, Commands, HOST, KERNEL, SAMPLING};
use super::held::{Held, Reading};
use super::import::VulkanPicture;
use super::memory::{Buffer, Image, MappedBuffer, Plane, plane_extent};
use super::pipelines::{BINDINGS, Compiled};
use super::{Context, Owned};
use crate::backend::gpu::{Picture, Program, Queue, SLOTS, Submission, Surface};
use crate::error::bail;
use crate::{Frame, FrameImport, Layout, Result};

pub(super) struct VulkanSurface {
    layout: Layout,
    staging: MappedBuffer,
    views: Vec<Owned<vk::ImageView>>,
    planes: Vec<Image>,
}

impl Surface for VulkanSurface {
    fn layout(&self) -> Layout {
        self.layout
    }

    fn staging(&mut self) -> &mut [u8] {
        self.staging.as_mut()
    }
}

struct Slot {
    /// First, so that it is waited for before the rest is destroyed.
    commands: Commands,
    arena: Buffer,
    sums: MappedBuffer,
    descriptors: vk::DescriptorSet,
    _descriptor_pool: Owned<vk::DescriptorPool>,
}

pub(super) struct VulkanQueue {
    slots: Vec<Slot>,
    context: Arc<Context>,
    program: Program,
    compiled: Compiled,
}

impl VulkanQueue {
    pub fn new(context: Arc<Context>, program: Program) -> Result<Self> {
        if 4 * program.arena_words as u64 > context.info.max_buffer_bytes {
            bail!(
                Unavailable,
                "so many extractors at {} need a larger buffer than {} has",
                program.format,
                context.info.name
            );
        }
        let compiled = context.compile(&program)?;
        let slots = (0..SLOTS)
            .map(|_| Slot::new(&context, &program, &compiled))
            .collect::<Result<_>>()?;
        Ok(Self {
            slots,
            context,
            program,
            compiled,
        })
    }

    /// How kernels see one component of a picture. Where none reads it, luma fills its place.
    fn descriptor(
        &self,
        picture: &Picture<VulkanSurface>,
        component: usize,
        held: &Held,
    ) -> vk::DescriptorImageInfo {
        let component = if self.program.reads_chroma {
            component
        } else {
            0
        };
        let (view, layout) = match picture {
            Picture::Uploaded(surface) | Picture::Copied(surface, _) => (
                surface.views[component].raw,
                ImageLayout::SHADER_READ_ONLY_OPTIMAL,
            ),
            Picture::Borrowed(frame) => {
                frame
                    .device_picture::<VulkanPicture>()
                    .map_or_else(Default::default, |picture| {
                        let plane = frame.format().placement(frame.layout(), component).plane;
                        (
                            picture.views[component].raw,
                            held.layout(picture.planes[plane].image),
                        )
                    })
            }
        };
        vk::DescriptorImageInfo::default()
            .image_view(view)
            .image_layout(layout)
    }

    /// Fills a surface from its staging memory, or from a held picture on the device.
    ///
    /// # Safety
    ///
    /// The commands must be recording, and nothing in flight may use the surface.
    unsafe fn fill(
        &self,
        commands: &Commands,
        surface: &VulkanSurface,
        source: Option<&VulkanPicture>,
        held: &Held,
    ) {
        let (device, target) = (&self.context.device, ImageLayout::TRANSFER_DST_OPTIMAL);
        let (starts, _) = self.program.packed_planes(surface.layout);
        for (index, image) in surface
            .planes
            .iter()
            .map(|plane| plane.handle.raw)
            .enumerate()
        {
            let (layers, extent) = (
                Plane::whole(image).layers(),
                plane_extent(self.program.format, index),
            );
            // SAFETY: the caller vouches for the state, and either source holds the plane.
            unsafe {
                commands.transition(image, (SAMPLING, ImageLayout::UNDEFINED), (COPY, target));
                if let Some(from) = source.map(|picture| picture.planes[index]) {
                    let region = vk::ImageCopy::default()
                        .src_subresource(from.layers())
                        .dst_subresource(layers)
                        .extent(extent);
                    device.cmd_copy_image(
                        commands.raw,
                        from.image,
                        held.layout(from.image),
                        image,
                        target,
                        &[region],
                    );
                } else {
                    let region = vk::BufferImageCopy::default()
                        .buffer_offset(starts[index].0 as u64)
                        .image_subresource(layers)
                        .image_extent(extent);
                    device.cmd_copy_buffer_to_image(
                        commands.raw,
                        surface.staging.raw(),
                        image,
                        target,
                        &[region],
                    );
                }
                commands.transition(
                    image,
                    (COPY, target),
                    (SAMPLING, ImageLayout::SHADER_READ_ONLY_OPTIMAL),
                );
            }
        }
    }

    /// # Safety
    ///
    /// The slot's commands must be recording, and its descriptors up to date.
    unsafe fn launch_all(&self, slot: &Slot, layouts: [Layout; 4], scored: bool) {
        let (device, commands, arena) =
            (&self.context.device, &slot.commands, slot.arena.handle.raw);
        let (format, layout, sum_bytes) = (
            self.program.format,
            self.compiled.layout,
            8 * self.program.sums as u64,
        );
        let (point, stage) = (
            vk::PipelineBindPoint::COMPUTE,
            vk::ShaderStageFlags::COMPUTE,
        );
        let pictures =
            layouts.map(|layout| format.placement(layout, 0).shift << 16 | format.max_sample());
        // SAFETY: the caller vouches for the state. The constants are laid out as the prelude's.
        unsafe {
            device.cmd_fill_buffer(commands.raw, arena, 0, sum_bytes, 0);
            commands.barrier(COPY, KERNEL);
            device.cmd_bind_descriptor_sets(
                commands.raw,
                point,
                layout,
                0,
                &[slot.descriptors],
                &[],
            );
            device.cmd_push_constants(
                commands.raw,
                layout,
                stage,
                0,
                bytemuck::cast_slice(&pictures),
            );
            let mut current_stage = 0;
            for (index, launch) in self.program.launches(scored) {
                if std::mem::replace(&mut current_stage, launch.stage) != launch.stage {
                    commands.barrier(KERNEL, KERNEL);
                }
                device.cmd_bind_pipeline(commands.raw, point, self.compiled.pipelines[index]);
                let (offset, params) = (
                    size_of_val(&pictures) as u32,
                    bytemuck::cast_slice(&launch.params),
                );
                device.cmd_push_constants(commands.raw, layout, stage, offset, params);
                device.cmd_dispatch(commands.raw, launch.groups[0], launch.groups[1], 1);
            }
            commands.barrier(KERNEL, COPY);
            device.cmd_copy_buffer(
                commands.raw,
                arena,
                slot.sums.raw(),
                &[vk::BufferCopy::default().size(sum_bytes)],
            );
            commands.barrier(COPY, HOST);
        }
    }
}

impl Slot {
    fn new(context: &Arc<Context>, program: &Program, compiled: &Compiled) -> Result<Self> {
        let device = &context.device;
        let sizes = BINDINGS.map(|(ty, descriptor_count)| vk::DescriptorPoolSize {
            ty,
            descriptor_count,
        });
        // SAFETY: the pool has room for one set of the layout, and frees it.
        let (pool, descriptors) = unsafe {
            let description = vk::DescriptorPoolCreateInfo::default()
                .max_sets(1)
                .pool_sizes(&sizes);
            let made = device.create_descriptor_pool(&description, None);
            let pool = context.own(
                "make a descriptor pool",
                made,
                ash::Device::destroy_descriptor_pool,
            )?;
            let layouts = [compiled.set_layout];
            let one = vk::DescriptorSetAllocateInfo::default()
                .descriptor_pool(pool.raw)
                .set_layouts(&layouts);
            (
                pool,
                context.check(
                    "make a descriptor set",
                    device.allocate_descriptor_sets(&one),
                )?[0],
            )
        };
        let mut slot = Self {
            commands: Commands::new(context)?,
            arena: context.storage_buffer(4 * program.arena_words)?,
            sums: context.mapped_buffer(8 * program.sums)?,
            descriptors,
            _descriptor_pool: pool,
        };

        let arena = slot.arena.handle.raw;
        let whole = [vk::DescriptorBufferInfo::default()
            .buffer(arena)
            .range(vk::WHOLE_SIZE)];
        let write = vk::WriteDescriptorSet::default()
            .dst_set(descriptors)
            .descriptor_type(BINDINGS[0].0);
        slot.commands.begin()?;
        // SAFETY: it is recording, and the tables lie inside the arena.
        unsafe {
            device.update_descriptor_sets(&[write.buffer_info(&whole)], &[]);
            device.cmd_fill_buffer(slot.commands.raw, arena, 0, vk::WHOLE_SIZE, 0);
            slot.commands.barrier(COPY, COPY);
            for (first, words) in &program.tables {
                // The most that one such command may carry.
                const WORDS: usize = 1 << 14;
                for (word, part) in (*first..).step_by(WORDS).zip(words.chunks(WORDS)) {
                    device.cmd_update_buffer(
                        slot.commands.raw,
                        arena,
                        4 * word as u64,
                        bytemuck::cast_slice(part),
                    );
                }
            }
            slot.commands.barrier(COPY, COPY);
            slot.commands.submit(&[])?;
        }
        Ok(slot)
    }
}

impl Queue for VulkanQueue {
    type Surface = VulkanSurface;

    fn import_of(&self, frame: &Frame) -> FrameImport {
        let is_here =
            |picture: &&VulkanPicture| picture.importer.context.queue == self.context.queue;
        match frame.device_picture().filter(is_here) {
            Some(picture) if picture.views.is_empty() => FrameImport::DeviceCopy,
            Some(_) => FrameImport::Direct,
            None => FrameImport::HostCopy,
        }
    }

    fn new_surface(&mut self, layout: Layout) -> Result<VulkanSurface> {
        let (context, format) = (&self.context, self.program.format);
        let images = (0..self.program.planes(layout).count())
            .map(|plane| context.plane_image(format, layout, plane));
        let planes = images.collect::<Result<Vec<_>>>()?;
        let whole: Vec<_> = planes
            .iter()
            .map(|image| Plane::whole(image.handle.raw))
            .collect();
        Ok(VulkanSurface {
            layout,
            staging: context.mapped_buffer(self.program.packed_planes(layout).1)?,
            // SAFETY: the images are made for such views, and are dropped after them.
            views: unsafe { context.views(format, layout, &whole) }?,
            planes,
        })
    }

    fn submit(&mut self, index: usize, submission: &Submission<VulkanSurface>) -> Result<()> {
        self.slots[index].commands.begin()?;
        let (slot, pictures) = (&self.slots[index], &submission.pictures);
        let of_host = pictures
            .iter()
            .enumerate()
            .filter_map(|(position, picture)| match picture {
                Picture::Borrowed(frame) => Some((frame.device_picture()?, Reading::Kernels)),
                Picture::Copied(_, frame) if position < 2 => {
                    Some((frame.device_picture()?, Reading::Copy))
                }
                _ => None,
            });
        let layouts = pictures.each_ref().map(|picture| match picture {
            Picture::Borrowed(frame) => frame.layout(),
            Picture::Uploaded(surface) | Picture::Copied(surface, _) => surface.layout,
        });
        // SAFETY: the slot is idle and recording. The executor keeps the pictures until it is done.
        unsafe {
            let held = Held::take(&slot.commands, of_host)?;
            let components: [_; 12] = std::array::from_fn(|index| {
                self.descriptor(&pictures[index / 3], index % 3, &held)
            });
            let write = vk::WriteDescriptorSet::default()
                .dst_set(slot.descriptors)
                .dst_binding(1);
            self.context.device.update_descriptor_sets(
                &[write.descriptor_type(BINDINGS[1].0).image_info(&components)],
                &[],
            );
            for picture in &pictures[..2] {
                match picture {
                    Picture::Borrowed(_) => {}
                    Picture::Uploaded(surface) => self.fill(&slot.commands, surface, None, &held),
                    Picture::Copied(surface, frame) => {
                        self.fill(&slot.commands, surface, frame.device_picture(), &held)
                    }
                }
            }
            self.launch_all(slot, layouts, submission.scored);
            held.submit(&mut self.slots[index].commands)
        }
    }

    fn sums(&mut self, slot: usize, wait: bool) -> Result<Option<&[i64]>> {
        let slot = &mut self.slots[slot];
        Ok(slot
            .commands
            .is_done(wait)?
            .then(|| bytemuck::cast_slice(slot.sums.as_mut())))
    }
}
