//! FFmpeg's devices and their frames, as the core's.

mod cuda;
mod vulkan;

use std::ffi::c_void;

use ffmpeg_sys_next::{AVHWFramesContext, AVPixelFormat};
use vmaf_twin::{BorrowedDevice, Frame};

use crate::av::{DeviceRef, OwnedFrame};
use crate::failure::{Failure, Result};
use vmaf_twin_media::{Shape, lend_cuda};

/// `VmafTwinHardware`: the C half's access to each kind of device that this FFmpeg was built with.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Hardware {
    cuda: Option<&'static cuda::Access>,
    vulkan: Option<&'static vulkan::Access>,
}

enum Api {
    /// With its stream.
    Cuda(*mut c_void),
    Vulkan(vulkan::Importer),
}

/// The device that holds an input's frames.
pub struct Device {
    pub borrowed: BorrowedDevice,
    api: Api,
    reference: DeviceRef,
}

impl Device {
    pub fn of(frame: &OwnedFrame, hardware: Hardware) -> Result<Self> {
        let pool = pool_of(frame)?;
        let (borrowed, api) = match (pool.format, hardware.cuda, hardware.vulkan) {
            (AVPixelFormat::AV_PIX_FMT_CUDA, Some(access), _) => {
                // SAFETY: a pool of CUDA frames belongs to a CUDA device.
                let (borrowed, stream) = unsafe { access.borrow(DeviceRef::of(pool)?) }?;
                (borrowed, Api::Cuda(stream))
            }
            (AVPixelFormat::AV_PIX_FMT_VULKAN, _, Some(access)) => {
                // SAFETY: a pool of Vulkan frames belongs to a Vulkan device.
                let (borrowed, importer) = unsafe { access.borrow(DeviceRef::of(pool)?) }?;
                (borrowed, Api::Vulkan(importer))
            }
            (format, ..) => {
                return Err(Failure::invalid(format!(
                    "this build cannot read {format:?} frames; put hwdownload before this filter"
                )));
            }
        };
        Ok(Self {
            borrowed,
            api,
            reference: DeviceRef::of(pool)?,
        })
    }

    pub fn import(&self, frame: OwnedFrame, shape: &Shape) -> Result<Frame> {
        let (began, now) = (shape.input, frame.visible_part()?);
        if now != began {
            return Err(Failure::invalid(format!(
                "the stream began as {began}, but a frame is {now}; set prepare=1"
            )));
        }
        if pool_of(&frame)?.device_ctx != self.reference.context() {
            return Err(Failure::invalid(
                "an input has moved to another device in mid-stream".into(),
            ));
        }
        // SAFETY: the frame is on this device, and has this shape.
        unsafe {
            match &self.api {
                Api::Cuda(stream) => Ok(lend_cuda(&self.borrowed, *stream, frame, shape)?),
                Api::Vulkan(importer) => importer.import(&self.borrowed, frame, shape),
            }
        }
    }
}

fn pool_of(frame: &OwnedFrame) -> Result<&AVHWFramesContext> {
    frame
        .hardware_pool()
        .ok_or_else(|| Failure::invalid("a hardware frame has no hw_frames_ctx".into()))
}

/// Whether holding many such frames could starve their source: its pool was given a size, or the
/// frame is NVDEC's own surface, whose mapping is its second buffer.
pub fn is_from_fixed_pool(frame: &OwnedFrame) -> bool {
    frame.hardware_pool().is_some_and(|pool| {
        pool.initial_pool_size > 0
            || (pool.format == AVPixelFormat::AV_PIX_FMT_CUDA && !frame.buf[1].is_null())
    })
}
