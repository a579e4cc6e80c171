//! The part of a run that one back end does: its kernels, and their finishers.

use std::collections::VecDeque;
use std::ops::Range;

use crate::backend::{Executor, Job, Kernels};
use crate::dispatch::{Placed, Resolved};
use crate::extractor::{Finisher, MAX_VARIANTS};
use crate::{Backend, Format, Result};

/// One instance's finisher, and the values that it has made for frames not yet pulled.
pub(super) struct Unit {
    /// The instance's position in the order of registration.
    pub instance: usize,
    pub finisher: Box<dyn Finisher>,
    pub queues: Vec<VecDeque<f64>>,
    sums: Range<usize>,
    every_frame: bool,
}

/// Prepares the instances that were placed on a back end. Those of one extractor share kernels.
pub(super) fn prepare(
    resolved: &Resolved,
    placed: &[Placed],
    backend: Backend,
    format: Format,
) -> Result<(Kernels, Vec<Unit>)> {
    let (mut kernels, mut units) = (Kernels::default(), Vec::new());
    for extractor in crate::extractors() {
        let is_here = |&index: &usize| {
            placed[index].backend == backend
                && resolved.instances[index].extractor.name == extractor.name
        };
        let instances: Vec<_> = (0..placed.len()).filter(is_here).collect();
        for group in instances.chunks(MAX_VARIANTS) {
            let options: Vec<_> = group
                .iter()
                .map(|&i| &resolved.instances[i].options)
                .collect();
            let extraction = (extractor.prepare)(&options, format)?;
            let sums = kernels.add(extraction.kernel, extractor.every_frame);
            for (&instance, finisher) in group.iter().zip(extraction.finishers) {
                units.push(Unit {
                    instance,
                    queues: vec![VecDeque::new(); finisher.keys().len()],
                    finisher,
                    sums: sums.clone(),
                    every_frame: extractor.every_frame,
                });
            }
        }
    }
    Ok((kernels, units))
}

pub(super) struct Lane {
    pub backend: Backend,
    pub device_name: String,
    pub executor: Box<dyn Executor>,
    pub units: Vec<Unit>,
    /// For each job in flight, whether its frame is scored.
    in_flight: VecDeque<bool>,
    sums: Vec<i64>,
}

impl Lane {
    pub fn new(
        backend: Backend,
        device_name: String,
        executor: Box<dyn Executor>,
        units: Vec<Unit>,
    ) -> Self {
        Self {
            backend,
            device_name,
            executor,
            units,
            in_flight: VecDeque::new(),
            sums: Vec::new(),
        }
    }

    pub fn in_flight(&self) -> usize {
        self.in_flight.len()
    }

    pub fn submit(&mut self, job: &Job) -> Result<()> {
        self.executor.submit(job)?;
        self.in_flight.push_back(job.scored);
        Ok(())
    }

    /// Finishes the jobs that are done, and waits until at most `may_remain` are left.
    pub fn collect(&mut self, may_remain: usize) -> Result<()> {
        while let Some(&scored) = self.in_flight.front() {
            let wait = self.in_flight.len() > may_remain;
            if !self.executor.collect(wait, &mut self.sums)? {
                break;
            }
            self.in_flight.pop_front();
            for unit in &mut self.units {
                if scored || unit.every_frame {
                    unit.finisher
                        .push(&self.sums[unit.sums.clone()], &mut unit.queues);
                } else {
                    // A place holder, which is never read, keeps the queues in step.
                    unit.queues
                        .iter_mut()
                        .for_each(|queue| queue.push_back(f64::NAN));
                }
            }
        }
        Ok(())
    }
}
