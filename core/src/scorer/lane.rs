//! The part of a run that one back end does: its kernels, and their finishers.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use crate::backend::gpu::Device;
use crate::backend::{Executor, Job, Kernels};
use crate::dispatch::{Group, Placed, Resolved};
use crate::extractor::Finisher;
use crate::{Backend, DamageMap, Format, Result};

/// One instance's finisher, and the values that it has made for frames not yet pulled.
pub(super) struct Unit {
    /// The instance's position in the order of registration.
    pub instance: usize,
    pub finisher: Box<dyn Finisher>,
    pub queues: Vec<VecDeque<f64>>,
    /// For each of those frames.
    pub maps: VecDeque<Option<DamageMap>>,
    map_name: String,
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
    for group in Group::all_on(backend, resolved, placed) {
        let (extraction, every_frame) = (group.prepare(format)?, group.extractor.every_frame);
        let sums = kernels.add(extraction.kernel, group.reads, every_frame);
        for (instance, finisher) in group.instances.into_iter().zip(extraction.finishers) {
            units.push(Unit {
                instance,
                queues: vec![VecDeque::new(); finisher.keys().len()],
                finisher,
                maps: VecDeque::new(),
                map_name: group.extractor.name.to_owned()
                    + &resolved.instances[instance].options.key_suffix(),
                sums: sums.clone(),
                every_frame,
            });
        }
    }
    Ok((kernels, units))
}

struct InFlight {
    is_scored: bool,
    /// Whether it counts towards the aggregates.
    is_in_range: bool,
}

pub(super) struct Lane {
    pub backend: Backend,
    /// `None` for the CPU.
    pub device: Option<Arc<dyn Device>>,
    pub device_name: String,
    pub executor: Box<dyn Executor>,
    pub units: Vec<Unit>,
    in_flight: VecDeque<InFlight>,
    sums: Vec<i64>,
}

impl Lane {
    pub fn new(
        device: Option<Arc<dyn Device>>,
        device_name: String,
        executor: Box<dyn Executor>,
        units: Vec<Unit>,
    ) -> Self {
        Self {
            backend: device
                .as_ref()
                .map_or(Backend::Cpu, |device| device.info().backend),
            device,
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

    pub fn submit(&mut self, job: &Job, is_in_range: bool) -> Result<()> {
        self.executor.submit(job)?;
        self.in_flight.push_back(InFlight {
            is_scored: job.scored,
            is_in_range,
        });
        Ok(())
    }

    /// Finishes the jobs that are done, and waits until at most `may_remain` are left.
    pub fn collect(&mut self, may_remain: usize) -> Result<()> {
        while let Some(&InFlight {
            is_scored,
            is_in_range,
        }) = self.in_flight.front()
        {
            let wait = self.in_flight.len() > may_remain;
            if !self.executor.collect(wait, &mut self.sums)? {
                break;
            }
            self.in_flight.pop_front();
            for unit in &mut self.units {
                let sums = &self.sums[unit.sums.clone()];
                let map = is_scored.then(|| unit.finisher.map(sums)).flatten();
                unit.maps.push_back(map.map(|map| DamageMap {
                    metric: unit.map_name.clone(),
                    ..map
                }));
                if is_scored || unit.every_frame {
                    unit.finisher.push(sums, &mut unit.queues);
                    if is_in_range {
                        unit.finisher.add_to_aggregates(sums);
                    }
                } else {
                    unit.finisher.skip(&mut unit.queues);
                }
            }
        }
        Ok(())
    }
}
