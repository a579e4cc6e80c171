//! Starts one pass of a program.
//!
//! For speed, later stages get a higher priority. Otherwise a pair's small last passes queue behind the
//! large first ones of newer pairs, all the pairs end together, and the card idles until the host sends
//! more.

use std::ffi::c_void;
use std::ptr::null_mut;

use cudarc::driver::sys;

use super::Context;
use super::driver::{Current, call};
use crate::Result;
use crate::backend::gpu::Launch;

/// CUDA 11.8, whose driver is the first that takes a priority for each launch.
const FIRST_VERSION_WITH_PRIORITY: i32 = 11080;

pub(super) struct Pass {
    function: sys::CUfunction,
    threads: u32,
    groups: [u32; 2],
    priority: Option<i32>,
}

impl Pass {
    pub fn new(context: &Context, launch: &Launch) -> Result<Self> {
        let (function, threads) = context.function(launch.code)?;
        let _current = Current::push(context)?;
        let (mut version, mut lowest, mut highest) = (0, 0, 0);
        // SAFETY: each call writes its numbers and nothing else.
        unsafe {
            call!(context, cuDriverGetVersion(&mut version))?;
            call!(
                context,
                cuCtxGetStreamPriorityRange(&mut lowest, &mut highest)
            )?;
        }
        // A smaller number is a higher priority.
        let priority = (lowest - launch.stage as i32).max(highest);
        Ok(Self {
            function,
            threads,
            groups: launch.groups,
            priority: (version >= FIRST_VERSION_WITH_PRIORITY).then_some(priority),
        })
    }

    /// # Safety
    ///
    /// The context must be current, and the arguments those of the kernel.
    pub unsafe fn start(
        &self,
        context: &Context,
        stream: sys::CUstream,
        arguments: &mut [*mut c_void],
    ) -> Result<()> {
        let ([across, down], arguments) = (self.groups, arguments.as_mut_ptr());
        let Some(priority) = self.priority else {
            // SAFETY: the caller's promise. The arguments are copied during the call.
            return unsafe {
                call!(
                    context,
                    cuLaunchKernel(
                        self.function,
                        across,
                        down,
                        1,
                        self.threads,
                        1,
                        1,
                        0,
                        stream,
                        arguments,
                        null_mut()
                    )
                )
            };
        };
        let mut attribute = sys::CUlaunchAttribute {
            id: sys::CUlaunchAttributeID::CU_LAUNCH_ATTRIBUTE_PRIORITY,
            pad: [0; 4],
            value: sys::CUlaunchAttributeValue { priority },
        };
        let config = sys::CUlaunchConfig {
            gridDimX: across,
            gridDimY: down,
            gridDimZ: 1,
            blockDimX: self.threads,
            blockDimY: 1,
            blockDimZ: 1,
            sharedMemBytes: 0,
            hStream: stream,
            attrs: &raw mut attribute,
            numAttrs: 1,
        };
        // SAFETY: as above.
        unsafe {
            call!(
                context,
                cuLaunchKernelEx(&config, self.function, arguments, null_mut())
            )
        }
    }
}
