//! Opens the devices that a request needs, and places its extractors on them.

use std::sync::Arc;

use super::plan::plan;
use super::{Group, Placed, Resolved, trial};
use crate::backend::gpu::{self, Device, Selection};
use crate::error::{bail, error, listed_with};
use crate::{Backend, BackendChoice, BorrowedDevice, Format, Request, Result};

type Devices = Vec<Arc<dyn Device>>;

impl Backend {
    /// The position among [`Self::devices`] of the one that [`Request::device`] would name by this text.
    pub fn device_index(self, wanted: Option<&str>) -> Result<usize> {
        let selection = Selection {
            wanted: wanted.map(str::to_owned),
            hardware_only: false,
        };
        selection
            .pick(&self.devices()?)
            .map_err(|cause| error!(Unavailable, "{cause}"))
    }

    /// The first back end that has a hardware device, or the CPU if none has.
    pub fn first_hardware() -> Self {
        first_hardware(&None).map_or(Self::Cpu, |device| device.info().backend)
    }
}

fn first_hardware(wanted: &Option<String>) -> Option<Arc<dyn Device>> {
    let selection = Selection {
        wanted: wanted.clone(),
        hardware_only: true,
    };
    let open = |&backend| gpu::open(backend, selection.clone()).ok();
    Backend::DEVICES.iter().find_map(open)
}

/// Where each instance runs, and the devices that this uses. A twin that fails its trial is planned
/// again, like any other that cannot run.
pub(crate) fn place(
    request: &Request,
    resolved: &mut Resolved,
    format: Format,
    host: Option<&BorrowedDevice>,
) -> Result<(Vec<Placed>, Devices)> {
    let (chosen, devices) = open_devices(request, resolved, host)?;
    let descriptions = Vec::from_iter(devices.iter().map(|device| device.info()));
    let earlier_warnings = resolved.warnings.len();
    loop {
        let placed = plan(request, resolved, format, chosen, &descriptions)?;
        let mut objections = Vec::new();
        for device in &devices {
            for group in Group::all_on(device.info().backend, resolved, &placed) {
                if let Some(objection) = trial::objection(&group, format, device)? {
                    objections.extend(
                        group
                            .instances
                            .iter()
                            .map(|&index| (index, objection.clone())),
                    );
                }
            }
        }
        if objections.is_empty() {
            return Ok((placed, devices));
        }
        for (index, objection) in objections {
            resolved.instances[index].objection = Some(objection);
        }
        resolved.warnings.truncate(earlier_warnings);
    }
}

/// The back end that the request's choice comes to, and the devices that the plan may use.
fn open_devices(
    request: &Request,
    resolved: &Resolved,
    host: Option<&BorrowedDevice>,
) -> Result<(Backend, Devices)> {
    let selection = || Selection {
        wanted: request.device.clone(),
        hardware_only: false,
    };
    let mut devices = Vec::new();
    let host = host.filter(|_| request.device.is_none());
    match (request.backend, host) {
        (BackendChoice::Named(Backend::Cpu), _) => return Ok((Backend::Cpu, devices)),
        (BackendChoice::Named(backend), Some(host)) if backend == host.backend() => {
            return Ok((backend, vec![host.device.clone()]));
        }
        (BackendChoice::Named(backend), _) => {
            return Ok((backend, vec![gpu::open(backend, selection())?]));
        }
        (_, Some(host)) => devices.push(host.device.clone()),
        (BackendChoice::FirstHardware, None) if request.gpumask == 0 => {
            devices.extend(first_hardware(&request.device));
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
            devices.push(gpu::open(backend, selection())?);
        }
    }
    if let (Some(wanted), []) = (&request.device, devices.as_slice()) {
        bail!(
            Unavailable,
            "device '{wanted}' cannot be used: name its backend too, {}",
            listed_with("or", Backend::DEVICES)
        );
    }
    Ok((chosen, devices))
}
