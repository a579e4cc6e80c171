//! Brings each pair to a device once, for all its kernels, and keeps several pairs in flight.

use std::collections::VecDeque;
use std::sync::Arc;

use arrayvec::ArrayVec;

use super::{Picture, Program, Queue, Submission, Surface, staging};
use crate::backend::cpu::Cpu;
use crate::backend::{Executor, History, Job, Source};
use crate::error::error;
use crate::{Frame, FrameImport, Result};

pub(crate) struct GpuExecutor<Q: Queue> {
    /// Declared first so that it is dropped first, which waits for the device before any picture is released.
    queue: Q,
    program: Program,
    cpu: Cpu,
    /// A surface is free when nothing else here holds it.
    surfaces: Vec<Arc<Q::Surface>>,
    /// The pictures that the program has made, to be used again once they are free.
    made: Vec<Frame>,
    history: History<Picture<Q::Surface>>,
    distorted_history: History<Picture<Q::Surface>>,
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
            made: Vec::new(),
            history: History::new(program.reads.earlier_references),
            distorted_history: History::new(program.reads.earlier_distorted.into()),
            in_flight: VecDeque::new(),
            oldest_slot: 0,
            costliest_import: FrameImport::Direct,
        })
    }

    /// Chooses how kernels will read a frame. If that takes a surface, it is removed from the pool to
    /// be written.
    fn readable(&mut self, frame: &Frame) -> Result<Picture<Q::Surface>> {
        let import = self.queue.import_of(frame);
        self.costliest_import = self.costliest_import.max(import);
        if import == FrameImport::Direct {
            return Ok(Picture::Borrowed(frame.clone()));
        }
        let fits = |surface: &Arc<Q::Surface>| {
            Arc::strong_count(surface) == 1 && surface.layout() == frame.layout()
        };
        let surface = match self.surfaces.iter().position(fits) {
            Some(free) => self.surfaces.swap_remove(free),
            None => Arc::new(self.queue.new_surface(frame.layout())?),
        };
        Ok(match import {
            FrameImport::HostCopy => Picture::Uploaded(surface),
            _ => Picture::Copied(surface, frame.clone()),
        })
    }

    fn import(&mut self, sources: &[&Source]) -> Result<ArrayVec<Picture<Q::Surface>, 2>> {
        let pictures = sources.iter().map(|source| self.readable(&source.frame));
        let mut pictures: ArrayVec<_, 2> = pictures.collect::<Result<_>>()?;
        let mut uploads = [None, None];
        for ((upload, picture), source) in uploads.iter_mut().zip(&mut pictures).zip(sources) {
            if let Picture::Uploaded(surface) = picture {
                let free = Arc::get_mut(surface)
                    .ok_or_else(|| error!(Device, "a surface is still in use"))?;
                *upload = Some((source.on_host()?, free.staging()));
            }
        }
        staging::fill(&self.cpu, &self.program, &mut uploads);
        for picture in &pictures {
            if let Picture::Uploaded(surface) | Picture::Copied(surface, _) = picture {
                self.surfaces.push(surface.clone());
            }
        }
        Ok(pictures)
    }
}

impl<Q: Queue> Executor for GpuExecutor<Q> {
    fn lag(&self) -> usize {
        self.program.slots - 1
    }

    fn submit(&mut self, job: &Job) -> Result<()> {
        let new = self.program.reads.inputs();
        let imported = self.import(&[&job.reference, &job.distorted][new.clone()])?;
        let [reference, distorted] = [0, imported.len() - 1].map(|input| imported[input].clone());
        let [one_back, two_back] = self.history.advance(&reference);
        let [earlier_distorted, _] = self.distorted_history.advance(&distorted);
        let submission = Submission {
            pictures: [reference, distorted, one_back, two_back, earlier_distorted],
            new,
            scored: job.scored,
        };
        if submission.pictures.iter().any(Picture::is_recalled) {
            self.costliest_import = self.costliest_import.max(FrameImport::DeviceCopy);
        }
        let slot = (self.oldest_slot + self.in_flight.len()) % self.program.slots;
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
        self.oldest_slot = (self.oldest_slot + 1) % self.program.slots;
        Ok(true)
    }

    fn make_picture(&mut self, job: &Job) -> Result<Frame> {
        let (format, first_word) = self
            .program
            .picture
            .ok_or_else(|| error!(Device, "this program makes no picture"))?;
        let frame = match self.made.iter().position(Frame::is_only_view) {
            Some(free) => self.made.swap_remove(free),
            None => self.queue.new_frame(format)?,
        };
        if !self.in_flight.is_empty() {
            self.collect(true, &mut Vec::new())?;
        }
        let slot = self.oldest_slot;
        self.submit(job)?;
        // For speed the job is left running, but it then holds its frame until the next one.
        if !Q::QUEUES_COPIES || job.reference.frame.is_from_fixed_pool {
            self.collect(true, &mut Vec::new())?;
        }
        self.queue.copy_out(slot, first_word, &frame)?;
        self.made.push(frame.clone());
        Ok(frame)
    }

    fn forget_history(&mut self) {
        self.history.clear();
        self.distorted_history.clear();
    }

    fn costliest_import(&self) -> FrameImport {
        self.costliest_import
    }
}
