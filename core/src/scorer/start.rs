//! Starts a scorer: plans the work, and opens a lane on each back end that got some.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use super::Scorer;
use super::lane::{self, Lane};
use super::table::Table;
use crate::backend::cpu::{self, Cpu, CpuExecutor};
use crate::backend::gpu::Program;
use crate::backend::{Executor, InFlight, Kernels, Purpose, Sharing};
use crate::dispatch::{Resolved, place};
use crate::{Backend, BorrowedDevice, Format, FrameImport, Receipt, Request, Result, Threads};

/// What a meter sets for its scorers, beyond the request.
#[derive(Clone)]
pub(crate) struct Setup {
    /// Threads to use, in place of the scorer's own.
    pub threads: Option<Threads>,
    pub in_flight: InFlight,
    /// If it is one of several renditions.
    pub sharing: Option<Arc<Sharing>>,
    /// The index of the first pair that is pushed.
    pub first_index: u64,
    /// The pairs that get scores. Any others are only read for their motion.
    pub range: Range<u64>,
}

impl Default for Setup {
    fn default() -> Self {
        Self {
            threads: None,
            in_flight: InFlight::Usual,
            sharing: None,
            first_index: 0,
            range: 0..u64::MAX,
        }
    }
}

impl Scorer {
    pub(crate) fn start(
        request: &Request,
        format: Format,
        host: Option<&BorrowedDevice>,
        setup: Setup,
    ) -> Result<Self> {
        let mut resolved = Resolved::new(request)?;
        let (planned, devices) = place(request, &mut resolved, format, host)?;

        let cpu = match &setup.threads {
            Some(threads) => Cpu::on(Some(threads.clone()), request.cpumask),
            None => Cpu::new(request.threads, request.cpumask)?,
        };
        let mut lanes = Vec::new();
        for device in devices.iter().map(Some).chain([None]) {
            let backend = device.map_or(Backend::Cpu, |device| device.info().backend);
            let (kernels, units) = lane::prepare(&resolved, &planned, backend, format)?;
            if units.is_empty() {
                continue;
            }
            let renditions = setup
                .sharing
                .as_ref()
                .map_or(1, |sharing| sharing.renditions);
            let start = |kernels: Kernels| -> Result<Box<dyn Executor>> {
                let Some(device) = device else {
                    let executor = CpuExecutor::for_renditions(
                        cpu.clone(),
                        kernels,
                        setup.in_flight,
                        renditions,
                    );
                    return Ok(Box::new(executor?));
                };
                let program = Program::new(&kernels, format, device.info().tuning());
                device
                    .clone()
                    .executor(program.with_slots(setup.in_flight, renditions), cpu.clone())
            };
            let executor = match &setup.sharing {
                Some(sharing) => {
                    let purpose = Purpose {
                        format,
                        device: device.map(|device| Arc::as_ptr(device).addr()),
                        instances: units.iter().map(|unit| unit.instance).collect(),
                    };
                    sharing.executor(purpose, kernels, start)?
                }
                None => start(kernels)?,
            };
            let name = device.map_or_else(cpu::name, |device| device.info().name.clone());
            log::debug!(
                "scoring {format} on {backend} ({name}), {} pairs in flight",
                executor.lag() + 1
            );
            lanes.push(Lane::new(device.cloned(), name, executor, units));
        }
        Ok(Self {
            format,
            subsample: request.subsample.max(1).into(),
            warnings: std::mem::take(&mut resolved.warnings),
            reads: resolved.reads(),
            table: Table::new(resolved, &lanes)?,
            lanes,
            planned,
            receipt: Receipt {
                backend_used: Backend::Cpu,
                device: cpu::name(),
                frame_import: FrameImport::Direct,
                feature_backends: Vec::new(),
            },
            pending: VecDeque::new(),
            next_pulled: setup.first_index,
            setup,
            started: None,
            duration: None,
            failure: None,
        })
    }
}
