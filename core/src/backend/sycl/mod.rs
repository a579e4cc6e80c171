//! The SYCL back end. Its kernels are in a library of its own, which is loaded at run time.

#![allow(unsafe_code)]

mod library;
mod objects;
mod picture;
mod queue;

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::cpu::Cpu;
use super::gpu::{Device, DeviceFeature, DeviceInfo, GpuExecutor, Program, Selection, Watchdog};
use super::{Driver, Executor};
use crate::error::error;
use crate::{Backend, Result};
use library::{Description, Handle, Library, Outcome, library, text};

pub(super) const DRIVER: Driver = Driver {
    device_names: || Ok(names(&candidates()?)),
    open,
};

struct Candidate {
    info: DeviceInfo,
    driver: String,
    is_software: bool,
}

/// The usable devices, with cards before software.
fn candidates() -> Result<Vec<Candidate>, String> {
    unsafe extern "C" fn add(list: *mut c_void, device: &Description) {
        let has = |feature: &_| *feature != DeviceFeature::Float64 || device.has_doubles;
        // SAFETY: the list is the one below, and the strings last for this call.
        unsafe {
            (*list.cast::<Vec<_>>()).push(Candidate {
                info: DeviceInfo {
                    backend: Backend::Sycl,
                    name: text(device.name).trim().into(),
                    features: DeviceFeature::ALL.into_iter().filter(has).collect(),
                    max_size: u32::MAX,
                    max_buffer_bytes: device.largest_buffer.min(u32::MAX as usize) as u64,
                    has_matrix_units: false,
                },
                driver: text(device.driver),
                is_software: device.is_software,
            });
        }
    }
    let mut all = Vec::<Candidate>::new();
    // SAFETY: `add` takes such a list.
    unsafe { (library()?.list)(add, (&raw mut all).cast()) }.into_result()?;
    match all.is_empty() {
        true => Err("its runtime finds no device; check Intel's driver, and that neither OCL_ICD_VENDORS nor \
                     ONEAPI_DEVICE_SELECTOR hides it".into()),
        false => Ok(all),
    }
}

fn names(candidates: &[Candidate]) -> Vec<String> {
    Vec::from_iter(candidates.iter().map(|device| device.info.name.clone()))
}

fn open(selection: &Selection) -> Result<Arc<dyn Device>, String> {
    let (library, mut candidates) = (library()?, candidates()?);
    candidates.retain(|device| !(selection.hardware_only && device.is_software));
    let (index, mut raw) = (selection.pick(&names(&candidates))?, null_mut());
    // SAFETY: it writes one handle.
    unsafe { (library.open)(index, &mut raw) }.into_result()?;
    let chosen = candidates.swap_remove(index);
    Ok(Arc::new(Context {
        library,
        raw,
        info: chosen.info,
        driver: chosen.driver,
        lost: AtomicBool::new(false),
        watchdog: Watchdog::new(chosen.is_software),
    }))
}

/// A device with a SYCL context of our own, which keeps the compiled kernels.
struct Context {
    library: &'static Library,
    raw: Handle,
    info: DeviceInfo,
    driver: String,
    lost: AtomicBool,
    watchdog: Watchdog,
}

// SAFETY: SYCL's devices and contexts may be used from any thread.
unsafe impl Send for Context {}
// SAFETY: as above.
unsafe impl Sync for Context {}

impl Context {
    fn check(&self, outcome: Outcome) -> Result<()> {
        outcome.into_result().map_err(|cause| {
            self.lost.store(true, Ordering::Relaxed);
            error!(Device, "SYCL on {}: {cause}", self.info.name)
        })
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        if !self.watchdog.has_fired() {
            // SAFETY: all its streams and memory hold it, so they are gone.
            let _ = unsafe { (self.library.close)(self.raw) };
        }
    }
}

impl Device for Context {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn identity(&self) -> String {
        format!("{} {} {}", self.info.name, self.driver, library::VERSION)
    }

    fn is_lost(&self) -> bool {
        self.lost.load(Ordering::Relaxed) || self.watchdog.has_fired()
    }

    fn executor(self: Arc<Self>, program: Program, cpu: Cpu) -> Result<Box<dyn Executor>> {
        program.check_size(&self.info)?;
        let queue = queue::SyclQueue::new(self, program.clone())?;
        Ok(GpuExecutor::boxed(queue, &program, cpu))
    }
}
