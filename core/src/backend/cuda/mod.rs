//! The CUDA back end. It loads the driver at run time, and gives it PTX.

#![allow(unsafe_code)]

mod driver;
mod import;
mod lent;
mod pass;
mod queue;

use std::collections::HashMap;
use std::ffi::CStr;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use cudarc::driver::result::device;
use cudarc::driver::sys::{self, CUresult};

use super::cpu::Cpu;
use super::gpu::{
    Code, Device, DeviceFeature, DeviceInfo, GpuExecutor, Program, Selection, Watchdog,
};
use super::{Driver, Executor};
use crate::error::error;
use crate::{Backend, Result};
use driver::{Current, call, describe};
pub use lent::CudaMemory;

pub(super) const DRIVER: Driver = Driver {
    device_names: || devices().map(|(_, names)| names),
    open,
};

/// A CUDA context that something else keeps alive, with our kernels in it.
struct Context {
    raw: sys::CUcontext,
    info: DeviceInfo,
    modules: Mutex<HashMap<&'static CStr, sys::CUmodule>>,
    lost: AtomicBool,
    watchdog: Watchdog,
    _owner: Box<dyn Send + Sync>,
}

// SAFETY: a context may be current on any number of threads.
unsafe impl Send for Context {}
// SAFETY: as above.
unsafe impl Sync for Context {}

/// Our hold on a device's primary context, which the CUDA runtime in the same program shares.
struct Primary(sys::CUdevice);

impl Drop for Primary {
    fn drop(&mut self) {
        // SAFETY: this undoes one retain.
        unsafe { sys::cuDevicePrimaryCtxRelease_v2(self.0) };
    }
}

fn load_driver() -> Result<(), String> {
    Backend::Cuda.check_built()?;
    // SAFETY: loading NVIDIA's library runs only its own set-up. Any other call of cudarc's would
    // panic without it.
    if !unsafe { sys::is_culib_present() } {
        return Err("NVIDIA's driver (libcuda.so.1) is not installed".into());
    }
    // SAFETY: it takes no pointer.
    describe("cuInit", unsafe { sys::cuInit(0) })
}

fn name_of(device: sys::CUdevice) -> Result<String, String> {
    device::get_name(device).map_err(|cause| cause.to_string())
}

fn devices() -> Result<(Vec<sys::CUdevice>, Vec<String>), String> {
    load_driver()?;
    let devices = device::get_count()
        .and_then(|count| (0..count).map(device::get).collect::<Result<Vec<_>, _>>())
        .map_err(|cause| cause.to_string())?;
    let names = devices
        .iter()
        .copied()
        .map(name_of)
        .collect::<Result<Vec<_>, _>>()?;
    Ok((devices, names))
}

/// FFmpeg refuses a primary context that was started with other flags than these. They change only
/// the driver's own waits, which we do not use.
fn set_flags_for_ffmpeg(device: sys::CUdevice) {
    let (mut flags, mut is_active) = (0, 0);
    // SAFETY: it writes two numbers. If either call fails, we can still use the context.
    unsafe {
        sys::cuDevicePrimaryCtxGetState(device, &mut flags, &mut is_active);
        if (flags, is_active) == (0, 0) {
            sys::cuDevicePrimaryCtxSetFlags_v2(
                device,
                sys::CUctx_flags::CU_CTX_SCHED_BLOCKING_SYNC as u32,
            );
        }
    }
}

fn open(selection: &Selection) -> Result<Arc<dyn Device>, String> {
    let (devices, names) = devices()?;
    let chosen = selection.pick(&names)?;
    let mut raw = null_mut();
    set_flags_for_ffmpeg(devices[chosen]);
    // SAFETY: it writes one handle.
    describe("cuDevicePrimaryCtxRetain", unsafe {
        sys::cuDevicePrimaryCtxRetain(&mut raw, devices[chosen])
    })?;
    let mut context = Context::new(raw, String::new(), Primary(devices[chosen]));
    context.describe(devices[chosen])?;
    Ok(Arc::new(context))
}

impl Context {
    fn new(raw: sys::CUcontext, name: String, owner: impl Send + Sync + 'static) -> Self {
        let info = DeviceInfo {
            backend: Backend::Cuda,
            name,
            features: DeviceFeature::ALL.to_vec(),
            max_size: u32::MAX,
            max_buffer_bytes: u32::MAX.into(),
            has_matrix_units: false,
        };
        Self {
            raw,
            info,
            modules: Mutex::default(),
            lost: AtomicBool::new(false),
            watchdog: Watchdog::new(false),
            _owner: Box::new(owner),
        }
    }

    /// Fills in what depends on the card.
    fn describe(&mut self, card: sys::CUdevice) -> Result<(), String> {
        const AMPERE: i32 = 8;
        let major = sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR;
        // SAFETY: the driver gave us the card.
        let generation = unsafe { device::get_attribute(card, major) };
        self.info.has_matrix_units = generation.is_ok_and(|generation| generation >= AMPERE)
            && std::env::var_os("VMAF_CUDA_DISABLE_TENSOR_CORES").is_none();
        self.info.name = name_of(card)?;
        Ok(())
    }

    fn check(&self, function: &str, code: CUresult) -> Result<()> {
        describe(function, code).map_err(|cause| {
            self.lost.fetch_or(
                code != CUresult::CUDA_ERROR_OUT_OF_MEMORY,
                Ordering::Relaxed,
            );
            error!(Device, "CUDA on {}: {cause}", self.info.name)
        })
    }

    /// A kernel, which the driver compiles at its first use, and its threads in a group.
    fn function(&self, code: &'static Code) -> Result<(sys::CUfunction, u32)> {
        let _current = Current::push(self)?;
        let mut modules = self.modules.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut function, mut threads) = (null_mut(), 0);
        let mut module = modules.get(code.symbol).copied().unwrap_or(null_mut());
        // SAFETY: both texts end with a zero byte, and each call writes one value.
        unsafe {
            if module.is_null() {
                let ptx = [code.built_for(Backend::Cuda), b"\0"].concat();
                call!(self, cuModuleLoadData(&mut module, ptx.as_ptr().cast()))?;
                modules.insert(code.symbol, module);
            }
            call!(
                self,
                cuModuleGetFunction(&mut function, module, code.symbol.as_ptr())
            )?;
            // The prelude gives the group's size as the launch bound.
            let bound = sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK;
            call!(self, cuFuncGetAttribute(&mut threads, bound, function))?;
        }
        Ok((function, threads as u32))
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        if let Ok(_current) = Current::push(self) {
            for module in self
                .modules
                .get_mut()
                .unwrap_or_else(PoisonError::into_inner)
                .values()
            {
                // SAFETY: every queue holds the context, so none of its kernels is running.
                unsafe { sys::cuModuleUnload(*module) };
            }
        }
    }
}

impl Device for Context {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn identity(&self) -> String {
        let mut cuda_version = 0;
        // SAFETY: it writes one number.
        unsafe { sys::cuDriverGetVersion(&mut cuda_version) };
        // Many releases of the driver have the same version of CUDA.
        let release = std::fs::read_to_string("/proc/driver/nvidia/version").unwrap_or_default();
        format!("{} {cuda_version} {release}", self.info.name)
    }

    fn is_lost(&self) -> bool {
        self.lost.load(Ordering::Relaxed) || self.watchdog.has_fired()
    }

    fn executor(self: Arc<Self>, program: Program, cpu: Cpu) -> Result<Box<dyn Executor>> {
        program.check_size(&self.info)?;
        Ok(GpuExecutor::boxed(
            queue::CudaQueue::new(self, program.clone())?,
            &program,
            cpu,
        ))
    }
}

#[cfg(test)]
mod tests {
    use crate::backend::gpu::built_kernels;

    #[test]
    fn the_version_of_ptx_is_one_that_any_driver_takes() {
        for file in built_kernels(crate::Backend::Cuda) {
            let ptx = std::fs::read_to_string(&file).unwrap();
            // No driver for a card with matrix units is older than version 7.0.
            let version = if ptx.contains("mma.sync") {
                "7.0"
            } else {
                "4."
            };
            assert!(
                ptx.contains(&format!("\n.version {version}")),
                "{}",
                file.display()
            );
        }
    }
}
