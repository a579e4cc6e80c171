//! Starts the devices that a request needs, and a lane on each back end that got work.

use std::sync::Arc;

use super::lane::{self, Lane};
use super::table::Table;
use crate::backend::Executor;
use crate::backend::cpu::{self, Cpu, CpuExecutor};
use crate::backend::gpu::{self, Device, Program, Selection};
use crate::dispatch::{Placed, Resolved, plan};
use crate::error::bail;
use crate::{Backend, BackendChoice, BorrowedDevice, Format, Request, Result, Warning};

pub(super) struct Started {
    pub lanes: Vec<Lane>,
    pub table: Table,
    pub planned: Vec<Placed>,
    pub warnings: Vec<Warning>,
    /// The most earlier frames that a kernel reads.
    pub history: usize,
}

pub(super) fn start(
    request: &Request,
    format: Format,
    host: Option<&BorrowedDevice>,
    in_background: bool,
) -> Result<Started> {
    let mut resolved = Resolved::new(request)?;
    let (chosen, devices) = open_devices(request, &resolved, host)?;
    let descriptions: Vec<_> = devices.iter().map(|device| device.info()).collect();
    let planned = plan(request, &mut resolved, format, chosen, &descriptions)?;

    let cpu = Cpu::start(request.threads, request.cpumask, in_background)?;
    let (mut lanes, mut history) = (Vec::new(), 0);
    for device in devices.iter().map(Some).chain([None]) {
        let backend = device.map_or(Backend::Cpu, |device| device.info().backend);
        let (kernels, units) = lane::prepare(&resolved, &planned, backend, format)?;
        if units.is_empty() {
            continue;
        }
        history = history
            .max(kernels.history())
            .max(kernels.distorted_history());
        let executor: Box<dyn Executor> = match device {
            Some(device) => device
                .clone()
                .executor(Program::new(&kernels, format), cpu.clone())?,
            None => Box::new(CpuExecutor::new(cpu.clone(), kernels)?),
        };
        let name = device.map_or_else(cpu::name, |device| device.info().name.clone());
        lanes.push(Lane::new(backend, name, executor, units));
    }
    let warnings = std::mem::take(&mut resolved.warnings);
    let table = Table::new(resolved, &lanes)?;
    Ok(Started {
        lanes,
        table,
        planned,
        warnings,
        history,
    })
}

/// The back end that the request's choice comes to, and the devices that the plan may use.
pub(super) fn open_devices(
    request: &Request,
    resolved: &Resolved,
    host: Option<&BorrowedDevice>,
) -> Result<(Backend, Vec<Arc<dyn Device>>)> {
    let selection = |hardware_only| Selection {
        wanted: request.device.clone(),
        hardware_only,
    };
    let mut devices = Vec::new();
    let host = host.filter(|_| request.device.is_none());
    match (request.backend, host) {
        (BackendChoice::Named(Backend::Cpu), _) => return Ok((Backend::Cpu, devices)),
        (BackendChoice::Named(backend), Some(host)) if backend == host.backend() => {
            return Ok((backend, vec![host.device.clone()]));
        }
        (BackendChoice::Named(backend), _) => {
            return Ok((backend, vec![gpu::open(backend, selection(false))?]));
        }
        (_, Some(host)) => devices.push(host.device.clone()),
        (BackendChoice::FirstHardware, None) if request.gpumask == 0 => {
            let open = |backend| gpu::open(backend, selection(true)).ok();
            devices.extend(Backend::DEVICES.iter().copied().find_map(open));
        }
        _ => {}
    }
    let chosen = devices
        .first()
        .map_or(Backend::Cpu, |device| device.info().backend);
    for backend in resolved
        .instances
        .iter()
        .filter_map(|instance| instance.named_twin)
    {
        if devices
            .iter()
            .all(|device| device.info().backend != backend)
        {
            devices.push(gpu::open(backend, selection(false))?);
        }
    }
    if let (Some(wanted), []) = (&request.device, devices.as_slice()) {
        bail!(
            Unavailable,
            "device '{wanted}' cannot be used: name its backend too, cuda or vulkan"
        );
    }
    Ok((chosen, devices))
}
