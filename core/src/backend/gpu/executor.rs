//! Brings each pair to a device once, for all its kernels, and keeps several pairs in flight.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use arrayvec::ArrayVec;

use super::{Picture, Program, Queue, Submission, Surface, staging};
use crate::backend::cpu::Cpu;
use crate::backend::{Executor, Job, Renditions, Source};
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
    renditions: Renditions<Picture<Q::Surface>>,
    in_flight: VecDeque<Submission<Q::Surface>>,
    oldest_slot: usize,
}

impl<Q: Queue> GpuExecutor<Q> {
    pub fn boxed(queue: Q, program: &Program, cpu: Cpu) -> Box<dyn Executor> {
        Box::new(Self {
            queue,
            program: program.clone(),
            cpu,
            surfaces: Vec::new(),
            made: Vec::new(),
            renditions: Renditions::new(program.reads),
            in_flight: VecDeque::new(),
            oldest_slot: 0,
        })
    }

    /// Chooses how kernels will read a frame. If that takes a surface, it is removed from the pool to
    /// be written.
    fn readable(&mut self, frame: &Frame) -> Result<Picture<Q::Surface>> {
        let import = self.queue.import_of(frame);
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

    fn start(
        &mut self,
        job: &Job,
        [reference, distorted]: [Picture<Q::Surface>; 2],
        new: Range<usize>,
    ) -> Result<()> {
        let rendition = self.renditions.get(job.rendition);
        let [one_back, two_back] = rendition.references.advance(&reference);
        let [earlier_distorted, _] = rendition.distorted.advance(&distorted);
        let submission = Submission {
            pictures: [reference, distorted, one_back, two_back, earlier_distorted],
            new,
            demand: job.demand(),
            age: rendition.next_age(),
        };
        for picture in &submission.pictures {
            self.renditions.note_import(job.rendition, picture.import());
        }
        let slot = (self.oldest_slot + self.in_flight.len()) % self.program.slots;
        let submitted = self.queue.submit(slot, &submission);
        // Kept after a failure too, since a part of the work may have started.
        self.in_flight.push_back(submission);
        submitted
    }
}

impl<Q: Queue> Executor for GpuExecutor<Q> {
    fn lag(&self) -> usize {
        self.program.slots - 1
    }

    fn submit_together(&mut self, jobs: &[Job]) -> Result<()> {
        let (read, mut reference) = (self.program.reads.inputs(), None);
        for job in jobs {
            // A reference is brought to the device with the first job alone.
            let new = read.start.max(reference.is_some().into())..read.end;
            let imported = self.import(&[&job.reference, &job.distorted][new.clone()])?;
            let pair = ArrayVec::<_, 2>::from_iter(reference.take().into_iter().chain(imported));
            reference = read.contains(&0).then(|| pair[0].clone());
            self.start(
                job,
                [0, pair.len() - 1].map(|input| pair[input].clone()),
                new,
            )?;
        }
        Ok(())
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

    fn forget_history(&mut self, rendition: usize) {
        self.renditions.forget_history(rendition);
    }

    fn costliest_import(&self, rendition: usize) -> FrameImport {
        self.renditions.costliest_import(rendition)
    }
}
