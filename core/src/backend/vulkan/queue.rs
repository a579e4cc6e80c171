//! Runs a program on one queue.
//!
//! For speed, pairs are batched. A barrier drains the whole device, and small passes cannot keep it
//! busy. So while the device has work, pairs wait until half of the slots hold one. They then share
//! their barriers and their submission.

use std::sync::Arc;

use ash::vk::{self, ImageLayout};

use super::commands::{COPY, Commands, HOST, KERNEL, LARGEST_BATCH};
use super::held::{Held, Reading};
use super::import::{Importer, VulkanPicture};
use super::keepers::Keepers;
use super::memory::{Buffer, MappedBuffer};
use super::pipelines::{BINDINGS, Compiled};
use super::surface::{self, Filling, VulkanSurface};
use super::{Context, Owned};
use crate::backend::gpu::{Launch, PICTURES, Picture, Program, Queue, Submission};
use crate::error::bail;
use crate::{Format, Frame, FrameImport, Layout, Result};

const POINT: vk::PipelineBindPoint = vk::PipelineBindPoint::COMPUTE;

/// A slot, and what its kernels read.
type Pair = (usize, Submission<VulkanSurface>);

struct Slot {
    commands: Commands,
    /// The slot whose command buffer holds this slot's pair: that of its batch's last.
    carrier: usize,
    arena: Buffer,
    sums: MappedBuffer,
    descriptors: vk::DescriptorSet,
    _descriptor_pool: Owned<vk::DescriptorPool>,
}

pub(super) struct VulkanQueue {
    slots: Vec<Slot>,
    _state: Option<Buffer>,
    /// The pairs that are not yet submitted.
    waiting: Vec<Pair>,
    context: Arc<Context>,
    /// For the frames that it makes.
    importer: Arc<Importer>,
    program: Program,
    compiled: Compiled,
    keepers: Keepers,
}

impl VulkanQueue {
    pub fn new(context: Arc<Context>, program: Program) -> Result<Self> {
        let compiled = context.compile(&program)?;
        let state =
            (program.state_words > 0).then(|| context.storage_buffer(4 * program.state_words));
        let state = state.transpose()?;
        let slots = (0..program.slots)
            .map(|_| Slot::new(&context, &program, &compiled, state.as_ref()))
            .collect::<Result<_>>()?;
        Ok(Self {
            slots,
            _state: state,
            waiting: Vec::new(),
            importer: Importer::new(context.clone()),
            context,
            program,
            compiled,
            keepers: Keepers::default(),
        })
    }

    /// The descriptor for one component of a picture. If no kernel reads chroma, luma is bound in its place.
    fn descriptor(
        &self,
        picture: &Picture<VulkanSurface>,
        component: usize,
        held: &Held,
    ) -> vk::DescriptorImageInfo {
        let component = if self.program.reads.chroma {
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
                VulkanPicture::of(frame).map_or_else(Default::default, |picture| {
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

    fn is_idle(&mut self) -> Result<bool> {
        self.slots
            .iter_mut()
            .try_fold(true, |idle, slot| Ok(idle && slot.commands.is_done(false)?))
    }

    /// Submits the waiting pairs, with the commands of the last one's slot.
    fn run(&mut self) -> Result<()> {
        let (mut keepers, mut pairs) = (
            std::mem::take(&mut self.keepers),
            std::mem::take(&mut self.waiting),
        );
        let outcome = self.run_with(&mut keepers, &pairs);
        pairs.clear();
        (self.keepers, self.waiting) = (keepers, pairs);
        outcome
    }

    fn run_with(&mut self, keepers: &mut Keepers, pairs: &[Pair]) -> Result<()> {
        let carrier = pairs[pairs.len() - 1].0;
        pairs
            .iter()
            .for_each(|(slot, _)| self.slots[*slot].carrier = carrier);
        self.slots[carrier].commands.begin()?;
        let commands = &self.slots[carrier].commands;
        let all_pictures = pairs.iter().flat_map(|(_, pair)| {
            let is_new = |position| pair.new.contains(&position);
            (0..).map(is_new).zip(&pair.pictures)
        });
        let of_host = all_pictures.filter_map(|(is_new, picture)| match picture {
            Picture::Borrowed(frame) => Some((VulkanPicture::of(frame)?, Reading::Kernels)),
            Picture::Copied(_, frame) if is_new => Some((VulkanPicture::of(frame)?, Reading::Copy)),
            _ => None,
        });
        // SAFETY: the slots are idle, and the commands recording. The executor keeps the pictures until they are done.
        unsafe {
            let held = Held::take(commands, keepers, of_host)?;
            for (slot, pair) in pairs {
                let components: [_; 3 * PICTURES] = std::array::from_fn(|index| {
                    self.descriptor(&pair.pictures[index / 3], index % 3, &held)
                });
                let write = vk::WriteDescriptorSet::default()
                    .dst_set(self.slots[*slot].descriptors)
                    .dst_binding(1);
                commands.device().update_descriptor_sets(
                    &[write.descriptor_type(BINDINGS[1].0).image_info(&components)],
                    &[],
                );
                for picture in pair.new_pictures() {
                    match picture {
                        Picture::Borrowed(_) => {}
                        Picture::Uploaded(surface) => {
                            surface.fill(commands, &self.program, None, &held)
                        }
                        Picture::Copied(surface, frame) => {
                            surface.fill(commands, &self.program, VulkanPicture::of(frame), &held)
                        }
                    }
                }
            }
            self.launch_all(commands, pairs);
            held.submit(&mut self.slots[carrier].commands)
        }
    }

    /// # Safety
    ///
    /// The commands must be recording, and the slots' descriptors up to date.
    unsafe fn launch_all(&self, commands: &Commands, pairs: &[Pair]) {
        let (device, sum_bytes) = (commands.device(), 8 * self.program.sums as u64);
        let slots = || pairs.iter().map(|(slot, _)| &self.slots[*slot]);
        // SAFETY: the caller vouches for the state, and the sums lie at the start of each arena.
        unsafe {
            slots().for_each(|slot| {
                device.cmd_fill_buffer(commands.raw, slot.arena.handle.raw, 0, sum_bytes, 0)
            });
            commands.barrier(COPY, KERNEL);
            let mut current_stage = 0;
            for (launch, &pipeline) in self.program.launches.iter().zip(&self.compiled.pipelines) {
                if std::mem::replace(&mut current_stage, launch.stage) != launch.stage {
                    commands.barrier(KERNEL, KERNEL);
                }
                device.cmd_bind_pipeline(commands.raw, POINT, pipeline);
                for pair in pairs
                    .iter()
                    .filter(|(_, pair)| launch.schedule.meets(pair.demand))
                {
                    if launch.uses_state {
                        commands.barrier(KERNEL, KERNEL);
                    }
                    self.dispatch(commands, launch, pair);
                }
            }
            commands.barrier(KERNEL, COPY);
            let whole = [vk::BufferCopy::default().size(sum_bytes)];
            slots().for_each(|slot| {
                device.cmd_copy_buffer(commands.raw, slot.arena.handle.raw, slot.sums.raw(), &whole)
            });
            commands.barrier(COPY, HOST);
        }
    }

    /// # Safety
    ///
    /// As for [`Self::launch_all`], and the launch's pipeline must be bound.
    unsafe fn dispatch(&self, commands: &Commands, launch: &Launch, (slot, pair): &Pair) {
        let (device, format, layout) =
            (commands.device(), self.program.format, self.compiled.layout);
        let shifts = pair.pictures.iter().rfold(0, |shifts, picture| {
            shifts << 4 | format.placement(picture.layout(), 0).shift
        });
        let pictures = [format.max_sample(), shifts, pair.age, 0];
        // SAFETY: the caller vouches for the state. The constants are laid out as the prelude's.
        unsafe {
            device.cmd_bind_descriptor_sets(
                commands.raw,
                POINT,
                layout,
                0,
                &[self.slots[*slot].descriptors],
                &[],
            );
            for (offset, words) in [(0, &pictures[..]), (size_of_val(&pictures), &launch.params)] {
                device.cmd_push_constants(
                    commands.raw,
                    layout,
                    vk::ShaderStageFlags::COMPUTE,
                    offset as u32,
                    bytemuck::cast_slice(words),
                );
            }
            device.cmd_dispatch(commands.raw, launch.groups[0], launch.groups[1], 1);
        }
    }
}

impl Slot {
    fn new(
        context: &Arc<Context>,
        program: &Program,
        compiled: &Compiled,
        state: Option<&Buffer>,
    ) -> Result<Self> {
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
            carrier: 0,
            arena: context.storage_buffer(4 * program.arena_words)?,
            sums: context.mapped_buffer(8 * program.sums)?,
            descriptors,
            _descriptor_pool: pool,
        };

        let arena = slot.arena.handle.raw;
        // With no state, the arena is bound in its place.
        let [whole, state] = [arena, state.map_or(arena, |state| state.handle.raw)].map(|buffer| {
            [vk::DescriptorBufferInfo::default()
                .buffer(buffer)
                .range(vk::WHOLE_SIZE)]
        });
        let write = vk::WriteDescriptorSet::default()
            .dst_set(descriptors)
            .descriptor_type(BINDINGS[0].0);
        slot.commands.begin()?;
        // SAFETY: it is recording, and the tables lie inside the arena.
        unsafe {
            device.update_descriptor_sets(
                &[
                    write.buffer_info(&whole),
                    write.dst_binding(2).buffer_info(&state),
                ],
                &[],
            );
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
        match VulkanPicture::of(frame).filter(is_here) {
            Some(picture) if picture.views.is_empty() => FrameImport::DeviceCopy,
            Some(_) => FrameImport::Direct,
            None => FrameImport::HostCopy,
        }
    }

    fn new_surface(&mut self, layout: Layout) -> Result<VulkanSurface> {
        VulkanSurface::new(&self.context, &self.program, layout)
    }

    fn submit(&mut self, slot: usize, submission: &Submission<VulkanSurface>) -> Result<()> {
        self.waiting.push((slot, submission.clone()));
        match self.waiting.len() >= (self.slots.len() / 2).clamp(2, LARGEST_BATCH)
            || self.is_idle()?
        {
            true => self.run(),
            false => Ok(()),
        }
    }

    fn sums(&mut self, slot: usize, wait: bool) -> Result<Option<&[i64]>> {
        // If the oldest pair is still waiting for its batch, the device is idle.
        if self.waiting.first().is_some_and(|(own, _)| *own == slot) {
            self.run()?;
        }
        let carrier = self.slots[slot].carrier;
        let is_done = self.slots[carrier].commands.is_done(wait)?;
        Ok(is_done.then(|| bytemuck::cast_slice(self.slots[slot].sums.as_mut())))
    }

    fn new_frame(&mut self, format: Format) -> Result<Frame> {
        self.importer.own_frame(format, Layout::Planar)
    }

    fn copy_out(&mut self, slot: usize, first_word: usize, target: &Frame) -> Result<()> {
        let Some(VulkanPicture { images, .. }) = target.device_picture() else {
            bail!(Device, "a Vulkan program can fill only a Vulkan picture");
        };
        let (
            Slot {
                commands, arena, ..
            },
            format,
        ) = (&mut self.slots[slot], target.format());
        let starts = format
            .staged_planes(Layout::Planar, 3)
            .0
            .map(|(start, pitch)| (4 * first_word + start, pitch));
        commands.begin()?;
        // SAFETY: it is recording, the arena holds the planes, and nothing reads the target.
        unsafe {
            surface::fill(
                commands,
                format,
                images.iter().copied(),
                Filling::Buffer(arena.handle.raw, starts),
            );
            commands.submit(&[])?;
        }
        commands.is_done(true).map(drop)
    }
}

impl Drop for VulkanQueue {
    /// A slot's commands may use the slots before it, so all are waited for before any is destroyed.
    fn drop(&mut self) {
        for slot in &mut self.slots {
            // It fails only if the device is lost or hangs.
            let _ = slot.commands.is_done(true);
        }
    }
}
