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
use crate::extractor::light;
use crate::{
    Backend, BorrowedDevice, Description, Format, FrameImport, Receipt, Request, Result, Threads,
};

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
    /// The pairs that get scores. Any others are only read for their bearing on those.
    pub range: Range<u64>,
    /// Those of the first pair.
    pub descriptions: [Description; 2],
}

impl Default for Setup {
    fn default() -> Self {
        Self {
            threads: None,
            in_flight: InFlight::Usual,
            sharing: None,
            first_index: 0,
            range: 0..u64::MAX,
            descriptions: Default::default(),
        }
    }
}

impl Scorer {
    /// Takes the first pair's descriptions, and starts again if an extractor goes by them.
    pub(crate) fn describe(&mut self, descriptions: [Description; 2]) -> Result<()> {
        let Some((request, host)) = self.undescribed.take() else {
            return Ok(());
        };
        let earlier = std::mem::replace(&mut self.setup.descriptions, descriptions);
        if self.follows_tags && descriptions != earlier {
            // The lanes go first, so that their memory is not needed twice.
            self.lanes.clear();
            let pending = std::mem::take(&mut self.pending);
            let started = Self::start(&request, self.format, host.as_ref(), self.setup.clone());
            let started = started.inspect_err(|failure| self.failure = Some(failure.clone()))?;
            *self = Self {
                undescribed: None,
                pending,
                next_pulled: self.next_pulled,
                ..started
            };
        }
        Ok(())
    }

    pub(crate) fn start(
        request: &Request,
        format: Format,
        host: Option<&BorrowedDevice>,
        setup: Setup,
    ) -> Result<Self> {
        let mut resolved = Resolved::new(request)?;
        resolved.describe(setup.descriptions, request);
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
            // An executor has the state of one stream only.
            let sharing = setup.sharing.as_ref().filter(|_| !kernels.keep_state());
            let renditions = sharing.map_or(1, |sharing| sharing.renditions);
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
            let executor = match sharing {
                Some(sharing) => {
                    let purpose = Purpose {
                        format,
                        stream: resolved.instances[0].options.stream(),
                        device: device.map(|device| Arc::as_ptr(device).addr()),
                        instances: units.iter().map(|unit| unit.instance).collect(),
                    };
                    sharing.executor(purpose, kernels, start)?
                }
                None => start(kernels)?,
            };
            let name = device.map_or_else(
                || cpu::name(request.cpumask),
                |device| device.info().name.clone(),
            );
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
            undescribed: Some((request.clone(), host.cloned())),
            follows_tags: resolved
                .first_to_ask(|instance| {
                    instance.extractor.follows_tags || instance.options.stream().adapts
                })
                .is_some(),
            assumed_colors: resolved
                .instances
                .iter()
                .find_map(|instance| light::assumptions(&instance.options)),
            table: Table::new(resolved, &lanes)?,
            lanes,
            planned,
            receipt: Receipt {
                backend_used: Backend::Cpu,
                device: cpu::name(request.cpumask),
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
