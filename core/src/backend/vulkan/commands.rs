//! A command buffer with its fence, and the barriers that we record into one.

use std::sync::Arc;
use std::time::{Duration, Instant};

use arrayvec::ArrayVec;
use ash::vk::{self, AccessFlags as Access, PipelineStageFlags as Stage};

use super::{Context, Owned};
use crate::Result;
use crate::backend::gpu::PICTURES;

/// One side of a barrier.
pub type Use = (Stage, Access);
pub type ImageUse = (Use, vk::ImageLayout);

/// The most pairs in one submission.
pub const LARGEST_BATCH: usize = 8;

/// A list with room for every image that those read.
pub type PerImage<T> = ArrayVec<T, { LARGEST_BATCH * 3 * PICTURES }>;

pub const COPY: Use = (
    Stage::TRANSFER,
    Access::from_raw(Access::TRANSFER_READ.as_raw() | Access::TRANSFER_WRITE.as_raw()),
);
pub const KERNEL: Use = (
    Stage::COMPUTE_SHADER,
    Access::from_raw(Access::SHADER_READ.as_raw() | Access::SHADER_WRITE.as_raw()),
);
pub const SAMPLING: Use = (Stage::COMPUTE_SHADER, Access::SHADER_READ);
pub const COPY_SOURCE: Use = (Stage::TRANSFER, Access::TRANSFER_READ);
pub const ANYTHING: Use = (
    Stage::ALL_COMMANDS,
    Access::from_raw(Access::MEMORY_READ.as_raw() | Access::MEMORY_WRITE.as_raw()),
);
pub const HOST: Use = (Stage::HOST, Access::HOST_READ);

/// A host's timeline semaphore. A submission waits for this value and signals the next.
pub struct Timeline {
    pub semaphore: vk::Semaphore,
    pub value: u64,
}

/// Dropping it waits for what was submitted.
pub struct Commands {
    pub raw: vk::CommandBuffer,
    pool: Owned<vk::CommandPool>,
    fence: Owned<vk::Fence>,
    /// When the work in flight was submitted.
    in_flight: Option<Instant>,
    has_timelines: bool,
}

impl Commands {
    pub fn new(context: &Arc<Context>) -> Result<Self> {
        let device = &context.device;
        // SAFETY: the descriptions are whole. The pool frees its buffer.
        unsafe {
            let description =
                vk::CommandPoolCreateInfo::default().queue_family_index(context.family);
            let made = device.create_command_pool(&description, None);
            let pool = context.own(
                "make a command pool",
                made,
                ash::Device::destroy_command_pool,
            )?;
            let one = vk::CommandBufferAllocateInfo::default()
                .command_pool(pool.raw)
                .command_buffer_count(1);
            let raw = context.check(
                "make a command buffer",
                device.allocate_command_buffers(&one),
            )?[0];
            let made = device.create_fence(&vk::FenceCreateInfo::default(), None);
            let fence = context.own("make a fence", made, ash::Device::destroy_fence)?;
            Ok(Self {
                raw,
                pool,
                fence,
                in_flight: None,
                has_timelines: false,
            })
        }
    }

    pub fn device(&self) -> &ash::Device {
        &self.pool.context.device
    }

    pub fn time_limit(&self) -> Duration {
        self.pool.context.watchdog.limit
    }

    pub fn begin(&mut self) -> Result<()> {
        self.is_done(true)?;
        let context = &self.pool.context;
        let once = vk::CommandBufferBeginInfo::default()
            .flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        // SAFETY: nothing of the pool is in flight.
        context.check("record commands", unsafe {
            let reset = context
                .device
                .reset_command_pool(self.pool.raw, Default::default());
            reset.and_then(|()| context.device.begin_command_buffer(self.raw, &once))
        })
    }

    /// Makes all memory that `before` wrote visible to `after`.
    ///
    /// # Safety
    ///
    /// It must be recording.
    pub unsafe fn barrier(&self, before: Use, after: Use) {
        let memory = [vk::MemoryBarrier::default()
            .src_access_mask(before.1)
            .dst_access_mask(after.1)];
        let device = self.device();
        // SAFETY: the caller vouches for the state.
        unsafe {
            device.cmd_pipeline_barrier(
                self.raw,
                before.0,
                after.0,
                Default::default(),
                &memory,
                &[],
                &[],
            )
        };
    }

    /// Takes whole images from one use and layout to another, all in one barrier.
    ///
    /// # Safety
    ///
    /// It must be recording, and each image must be in its first layout when the command runs.
    pub unsafe fn transition(
        &self,
        changes: impl IntoIterator<Item = (vk::Image, ImageUse, ImageUse)>,
    ) {
        // SAFETY: the caller's promise.
        unsafe { self.transfer([vk::QUEUE_FAMILY_IGNORED; 2], changes) }
    }

    /// As [`Self::transition`], and also from one queue family to another.
    ///
    /// # Safety
    ///
    /// The same.
    pub unsafe fn transfer(
        &self,
        families: [u32; 2],
        changes: impl IntoIterator<Item = (vk::Image, ImageUse, ImageUse)>,
    ) {
        let (mut from_stages, mut to_stages) = (Stage::empty(), Stage::empty());
        let mut barriers = PerImage::new();
        for (image, ((from_stage, from_access), from), ((to_stage, to_access), to)) in changes {
            (from_stages, to_stages) = (from_stages | from_stage, to_stages | to_stage);
            let barrier = vk::ImageMemoryBarrier::default()
                .image(image)
                .subresource_range(super::memory::Plane::whole(image).range())
                .src_access_mask(from_access)
                .dst_access_mask(to_access)
                .old_layout(from)
                .new_layout(to)
                .src_queue_family_index(families[0])
                .dst_queue_family_index(families[1]);
            barriers.push(barrier);
        }
        if !barriers.is_empty() {
            let device = self.device();
            // SAFETY: the caller vouches for the state.
            unsafe {
                device.cmd_pipeline_barrier(
                    self.raw,
                    from_stages,
                    to_stages,
                    Default::default(),
                    &[],
                    &[],
                    &barriers,
                )
            };
        }
    }

    /// # Safety
    ///
    /// It must be recording, and all that it uses must live until it is done.
    pub unsafe fn submit(&mut self, timelines: &[Timeline]) -> Result<()> {
        let context = &self.pool.context;
        let (device, buffers) = (&context.device, [self.raw]);
        let semaphores: PerImage<_> = timelines
            .iter()
            .map(|timeline| timeline.semaphore)
            .collect();
        let [waits, signals] = [0, 1].map(|step| {
            timelines
                .iter()
                .map(|timeline| timeline.value + step)
                .collect::<PerImage<_>>()
        });
        let stages: PerImage<_> = timelines.iter().map(|_| Stage::ALL_COMMANDS).collect();
        let mut values = vk::TimelineSemaphoreSubmitInfo::default()
            .wait_semaphore_values(&waits)
            .signal_semaphore_values(&signals);
        let mut submit = vk::SubmitInfo::default().command_buffers(&buffers);
        // A device that has no timeline semaphores must not be given their structure.
        if !timelines.is_empty() {
            submit = submit
                .wait_semaphores(&semaphores)
                .wait_dst_stage_mask(&stages)
                .signal_semaphores(&semaphores)
                .push_next(&mut values);
        }
        // SAFETY: the caller vouches for the commands.
        unsafe {
            context.check("record commands", device.end_command_buffer(self.raw))?;
            self.enqueue(&[submit])?;
        }
        self.has_timelines = !timelines.is_empty();
        Ok(())
    }

    /// # Safety
    ///
    /// The work must be valid, and nothing of these commands may be in flight.
    unsafe fn enqueue(&mut self, work: &[vk::SubmitInfo]) -> Result<()> {
        let (context, fence) = (&self.pool.context, self.fence.raw);
        if context.watchdog.has_fired() {
            return Err(context.watchdog.failure(&context.info.name));
        }
        // SAFETY: the fence is idle, and the queue is held. The work is submitted at most once,
        // however often the host's lock calls back.
        unsafe {
            context.check("reset a fence", context.device.reset_fences(&[fence]))?;
            let mut result = None;
            context.owner.with_queue(&mut || {
                result
                    .get_or_insert_with(|| context.device.queue_submit(context.queue, work, fence));
            });
            context.check(
                "submit work",
                result.unwrap_or(Err(vk::Result::ERROR_UNKNOWN)),
            )?;
        }
        self.in_flight = Some(Instant::now());
        Ok(())
    }

    pub fn is_done(&mut self, wait: bool) -> Result<bool> {
        while let Some(submitted) = self.in_flight {
            let context = &self.pool.context;
            let patience = context.watchdog.time_left(submitted) * u32::from(wait);
            let nanoseconds = patience.as_nanos().try_into().unwrap_or(u64::MAX);
            // SAFETY: the fence was submitted.
            match unsafe {
                context
                    .device
                    .wait_for_fences(&[self.fence.raw], true, nanoseconds)
            } {
                Err(vk::Result::TIMEOUT) => {
                    context.watchdog.check(submitted, &context.info.name)?;
                    if wait {
                        continue;
                    }
                    return Ok(false);
                }
                result => context.check("finish work", result)?,
            }
            self.in_flight = None;
            // Mesa 22's lavapipe touches the semaphores after the fence, when a host may destroy them.
            // It has finished with them once the queue has reached a later fence.
            if std::mem::take(&mut self.has_timelines) && context.info.name.starts_with("llvmpipe")
            {
                // SAFETY: the fence has been reached.
                unsafe { self.enqueue(&[]) }?;
                return self.is_done(true);
            }
        }
        Ok(true)
    }
}

impl Drop for Commands {
    fn drop(&mut self) {
        // It fails only if the device is lost or hangs.
        let _ = self.is_done(true);
    }
}
