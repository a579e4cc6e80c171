//! Brings each pair to a device once, for all its kernels, and keeps several pairs in flight.

use std::collections::VecDeque;
use std::sync::Arc;

use super::{Picture, Program, Queue, SLOTS, Submission, Surface};
use crate::backend::cpu::Cpu;
use crate::backend::{Executor, History, Job, Source};
use crate::error::error;
use crate::frame::HostFrame;
use crate::{FrameImport, Result};

pub(crate) struct GpuExecutor<Q: Queue> {
    /// First, so that its drop waits for the device before any picture is let go.
    queue: Q,
    program: Program,
    cpu: Cpu,
    /// A surface is free when nothing else here holds it.
    surfaces: Vec<Arc<Q::Surface>>,
    history: History<Picture<Q::Surface>>,
    in_flight: VecDeque<Submission<Q::Surface>>,
    oldest_slot: usize,
    costliest_import: FrameImport,
}

impl<Q: Queue> GpuExecutor<Q> {
    pub fn boxed(queue: Q, program: &Program, cpu: Cpu) -> Box<dyn Executor> {
        Box::new(Self {
            queue,
            program: program.clone(),
            cpu,
            surfaces: Vec::new(),
            history: History::new(program.history),
            in_flight: VecDeque::new(),
            oldest_slot: 0,
            costliest_import: FrameImport::Direct,
        })
    }

    /// Copies a frame into staging memory, on all threads: one core cannot keep up with the bus.
    fn pack(&self, frame: &HostFrame, staging: &mut [u8]) {
        const TASK_BYTES: usize = 256 << 10;
        let (starts, _) = self.program.packed_planes(frame.layout);
        for (index, size) in self.program.planes(frame.layout).enumerate() {
            let plane = &mut staging[starts[index].0..][..size.row_bytes * size.rows];
            let (bytes, stride) = frame.planes.plane(index);
            let rows = TASK_BYTES.div_ceil(size.row_bytes);
            self.cpu
                .each_chunk(plane, rows * size.row_bytes, |task, plane| {
                    let source = bytes[task * rows * stride..].chunks(stride);
                    for (to, from) in plane.chunks_mut(size.row_bytes).zip(source) {
                        to.copy_from_slice(&from[..size.row_bytes]);
                    }
                });
        }
    }

    fn import(&mut self, source: &Source) -> Result<Picture<Q::Surface>> {
        let frame = &source.frame;
        let import = self.queue.import_of(frame);
        self.costliest_import = self.costliest_import.max(import);
        if import == FrameImport::Direct {
            return Ok(Picture::Borrowed(frame.clone()));
        }
        let fits = |surface: &Arc<Q::Surface>| {
            Arc::strong_count(surface) == 1 && surface.layout() == frame.layout()
        };
        let mut surface = match self.surfaces.iter().position(fits) {
            Some(free) => self.surfaces.swap_remove(free),
            None => Arc::new(self.queue.new_surface(frame.layout())?),
        };
        if import == FrameImport::HostCopy {
            let free = Arc::get_mut(&mut surface)
                .ok_or_else(|| error!(Device, "a surface is still in use"))?;
            self.pack(&source.on_host()?, free.staging());
        }
        self.surfaces.push(surface.clone());
        Ok(match import {
            FrameImport::HostCopy => Picture::Uploaded(surface),
            _ => Picture::Copied(surface, frame.clone()),
        })
    }
}

impl<Q: Queue> Executor for GpuExecutor<Q> {
    fn lag(&self) -> usize {
        SLOTS - 1
    }

    fn submit(&mut self, job: &Job) -> Result<()> {
        let (reference, distorted) = (self.import(&job.reference)?, self.import(&job.distorted)?);
        let [one_back, two_back] = self.history.advance(&reference);
        let submission = Submission {
            pictures: [reference, distorted, one_back, two_back],
            scored: job.scored,
        };
        let slot = (self.oldest_slot + self.in_flight.len()) % SLOTS;
        let submitted = self.queue.submit(slot, &submission);
        // Kept after a failure too, since a part of the work may have started.
        self.in_flight.push_back(submission);
        submitted
    }

    fn collect(&mut self, wait: bool, sums: &mut Vec<i64>) -> Result<bool> {
        let Some(ready) = self.queue.sums(self.oldest_slot, wait)? else {
            return Ok(false);
        };
        ready.clone_into(sums);
        self.in_flight.pop_front();
        self.oldest_slot = (self.oldest_slot + 1) % SLOTS;
        Ok(true)
    }

    fn forget_history(&mut self) {
        self.history.clear();
    }

    fn costliest_import(&self) -> FrameImport {
        self.costliest_import
    }
}
