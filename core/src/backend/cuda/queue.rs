//! Runs a program with a stream for each pair in flight, so that small passes overlap.

use std::ffi::c_void;
use std::sync::Arc;
use std::time::Instant;

use super::Context;
use super::driver::{Current, DeviceMemory, Event, Pinned, Stream, call};
use super::import::{CudaPicture, borrowed, own_frame};
use super::pass::Pass;
use crate::backend::gpu::pitched::{Components, Inputs};
use crate::backend::gpu::{Picture, Program, Queue, Submission, Surface};
use crate::{Format, Frame, FrameImport, Layout, Result};

pub(super) struct CudaSurface {
    layout: Layout,
    staging: Pinned,
    memory: DeviceMemory,
    picture: Components,
}

impl Surface for CudaSurface {
    fn layout(&self) -> Layout {
        self.layout
    }

    fn staging(&mut self) -> &mut [u8] {
        self.staging.as_mut()
    }
}

struct Slot {
    stream: Stream,
    done: Event,
    submitted: Instant,
    arena: DeviceMemory,
    sums: Pinned,
}

pub(super) struct CudaQueue {
    context: Arc<Context>,
    program: Program,
    /// For each launch.
    passes: Vec<Pass>,
    /// All uploads, and all waits for a host's frames, go through this stream. So one event on it
    /// covers the earlier pictures too.
    feed: Stream,
    fed: Event,
    slots: Vec<Slot>,
    /// The state, if there is any, and an event that follows its latest use.
    state: Option<(DeviceMemory, Event)>,
}

// SAFETY: the passes' functions belong to the context, which any thread may use.
unsafe impl Send for CudaQueue {}

impl CudaQueue {
    pub fn new(context: Arc<Context>, program: Program) -> Result<Self> {
        let passes = program
            .launches
            .iter()
            .map(|launch| Pass::new(&context, launch));
        Ok(Self {
            passes: passes.collect::<Result<_>>()?,
            feed: context.stream()?,
            fed: context.event()?,
            slots: (0..program.slots)
                .map(|_| Slot::new(&context, &program))
                .collect::<Result<_>>()?,
            state: match program.state_words {
                0 => None,
                words => Some((context.memory(4 * words)?, context.event()?)),
            },
            context,
            program,
        })
    }
}

impl Slot {
    fn new(context: &Arc<Context>, program: &Program) -> Result<Self> {
        let slot = Self {
            stream: context.stream()?,
            done: context.event()?,
            submitted: Instant::now(),
            arena: context.memory(4 * program.arena_words)?,
            sums: context.pinned(8 * program.sums)?,
        };
        let (arena, stream) = (slot.arena.raw, slot.stream.raw);
        let _current = Current::push(context)?;
        // SAFETY: the tables lie inside the arena, and outlive the wait.
        unsafe {
            call!(
                context,
                cuMemsetD32Async(arena, 0, program.arena_words, stream)
            )?;
            for (first, words) in &program.tables {
                let (to, from) = (arena + 4 * *first as u64, words.as_ptr().cast());
                call!(
                    context,
                    cuMemcpyHtoDAsync_v2(to, from, 4 * words.len(), stream)
                )?;
            }
            context.wait_for(stream)?;
        }
        Ok(slot)
    }
}

impl Queue for CudaQueue {
    type Surface = CudaSurface;

    fn import_of(&self, frame: &Frame) -> FrameImport {
        match frame.device_picture::<CudaPicture>() {
            Some(picture) if picture.context.raw == self.context.raw => FrameImport::Direct,
            _ => FrameImport::HostCopy,
        }
    }

    fn new_surface(&mut self, layout: Layout) -> Result<CudaSurface> {
        let (planes, bytes) = self.program.packed_planes(layout);
        let memory = self.context.memory(bytes)?;
        let picture = Components::in_buffer(self.program.format, layout, memory.raw, planes);
        Ok(CudaSurface {
            layout,
            staging: self.context.pinned(bytes)?,
            memory,
            picture,
        })
    }

    fn submit(&mut self, slot: usize, submission: &Submission<CudaSurface>) -> Result<()> {
        self.slots[slot].submitted = Instant::now();
        let (context, slot, feed) = (&self.context, &self.slots[slot], self.feed.raw);
        let (stream, mut arena) = (slot.stream.raw, slot.arena.raw);
        let state = self.state.as_ref().map_or(0, |(memory, _)| memory.raw);
        let mut inputs = Inputs::new(submission, state, |picture| match picture {
            Picture::Borrowed(frame) => Ok(Components::new(
                frame.format(),
                frame.layout(),
                borrowed(frame)?.planes,
            )),
            Picture::Uploaded(surface) | Picture::Copied(surface, _) => Ok(surface.picture),
        })?;
        let _current = Current::push(context)?;
        // SAFETY: the executor keeps the pictures, untouched, until the slot's event has passed.
        // The arguments are the three of prelude.cu.
        unsafe {
            let mut awaited = None;
            for picture in submission.new_pictures() {
                match picture {
                    Picture::Uploaded(surface) => {
                        let CudaSurface {
                            staging, memory, ..
                        } = &**surface;
                        call!(
                            context,
                            cuMemcpyHtoDAsync_v2(
                                memory.raw,
                                staging.pointer(),
                                staging.bytes,
                                feed
                            )
                        )?;
                    }
                    Picture::Borrowed(frame) | Picture::Copied(_, frame) => {
                        let theirs = borrowed(frame)?.stream;
                        if awaited.replace(theirs) != Some(theirs) {
                            call!(context, cuEventRecord(self.fed.raw, theirs))?;
                            call!(context, cuStreamWaitEvent(feed, self.fed.raw, 0))?;
                        }
                    }
                }
            }
            call!(context, cuEventRecord(self.fed.raw, feed))?;
            call!(
                context,
                cuMemsetD32Async(arena, 0, 2 * self.program.sums, stream)
            )?;
            call!(context, cuStreamWaitEvent(stream, self.fed.raw, 0))?;
            for (index, launch) in self.program.launches(submission.demand) {
                let params = launch.params.as_ptr() as *mut c_void;
                let arguments = &mut [params, (&raw mut inputs).cast(), (&raw mut arena).cast()];
                let state = self.state.as_ref().filter(|_| launch.uses_state);
                if let Some((_, used)) = state {
                    call!(context, cuStreamWaitEvent(stream, used.raw, 0))?;
                }
                self.passes[index].start(context, stream, arguments)?;
                if let Some((_, used)) = state {
                    call!(context, cuEventRecord(used.raw, stream))?;
                }
            }
            call!(
                context,
                cuMemcpyDtoHAsync_v2(slot.sums.pointer(), arena, slot.sums.bytes, stream)
            )?;
            call!(context, cuEventRecord(slot.done.raw, stream))
        }
    }

    fn sums(&mut self, slot: usize, wait: bool) -> Result<Option<&[i64]>> {
        let (context, slot) = (&self.context, &mut self.slots[slot]);
        let _current = Current::push(context)?;
        let is_done = slot.done.has_passed(slot.submitted, wait)?;
        Ok(is_done.then(|| bytemuck::cast_slice(slot.sums.as_mut())))
    }

    fn new_frame(&mut self, format: Format) -> Result<Frame> {
        let (starts, size) = format.staged_planes(Layout::Planar, 3);
        own_frame(&self.context, format, Layout::Planar, starts, size)
    }

    const QUEUES_COPIES: bool = true;

    fn copy_out(&mut self, slot: usize, first_word: usize, target: &Frame) -> Result<()> {
        let (context, slot) = (&self.context, &self.slots[slot]);
        let picture = borrowed(target)?;
        let (to, from) = (picture.planes[0].0, slot.arena.raw + 4 * first_word as u64);
        let (_, size) = target.format().staged_planes(Layout::Planar, 3);
        let _current = Current::push(context)?;
        // SAFETY: the planes lie in the frame as they do in the arena, and nothing reads the frame now.
        // Its readers will follow its stream.
        unsafe {
            call!(
                context,
                cuMemcpyDtoDAsync_v2(to, from, size, slot.stream.raw)
            )?;
            call!(context, cuEventRecord(slot.done.raw, slot.stream.raw))?;
            call!(context, cuStreamWaitEvent(picture.stream, slot.done.raw, 0))
        }
    }
}

impl Drop for CudaQueue {
    fn drop(&mut self) {
        for stream in self
            .slots
            .iter()
            .map(|slot| &slot.stream)
            .chain([&self.feed])
        {
            // SAFETY: the stream is alive. It fails only if the device has stopped, or hangs.
            let _ = unsafe { self.context.wait_for(stream.raw) };
        }
    }
}
