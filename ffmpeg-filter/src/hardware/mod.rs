//! FFmpeg's devices and their frames, as the core's.

mod cuda;
mod vulkan;

use std::ffi::c_int;

use ffmpeg_sys_next::{AVHWFramesContext, AVPixelFormat};
use vmaf_twin::{BorrowedDevice, Frame};

use crate::av::{DeviceRef, OwnedFrame};
use crate::failure::{Failure, Result};
use crate::picture::{Input, Shape};

/// `VmafTwinHardware`: the C half's access to each kind of device that this FFmpeg was built with.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Hardware {
    cuda: Option<&'static cuda::Access>,
    vulkan: Option<&'static vulkan::Access>,
}

enum Api {
    Cuda(cuda::Importer),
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
                let (borrowed, importer) = unsafe { access.borrow(DeviceRef::of(pool)?) }?;
                (borrowed, Api::Cuda(importer))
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
        let (began, now) = (shape.input, visible_part(&frame)?);
        if now != began {
            return Err(Failure::invalid(format!(
                "the stream began as {began}, but a frame is {now}; scale it before this filter"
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
                Api::Cuda(importer) => importer.import(&self.borrowed, frame, shape),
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

/// The picture in a hardware frame. FFmpeg crops such a frame by noting margins on it.
pub fn visible_part(frame: &OwnedFrame) -> Result<Input> {
    let pool = pool_of(frame)?;
    let visible = |whole: c_int, surface: c_int, before: usize, after: usize| {
        let margins = c_int::try_from(before.checked_add(after)?).ok()?;
        (margins < whole && whole <= surface).then(|| whole - margins)
    };
    let width = visible(frame.width, pool.width, frame.crop_left, frame.crop_right);
    let height = visible(frame.height, pool.height, frame.crop_top, frame.crop_bottom);
    let (width, height) = width.zip(height).ok_or_else(|| {
        Failure::invalid(format!(
            "a {}x{} frame, with its cropping, is not a part of its {}x{} surface",
            frame.width, frame.height, pool.width, pool.height
        ))
    })?;
    Ok(Input {
        width,
        height,
        format: pool.sw_format,
    })
}

/// Whether holding many such frames could starve their source: its pool was given a size, or the
/// frame is NVDEC's own surface, whose mapping is its second buffer.
pub fn is_from_fixed_pool(frame: &OwnedFrame) -> bool {
    frame.hardware_pool().is_some_and(|pool| {
        pool.initial_pool_size > 0
            || (pool.format == AVPixelFormat::AV_PIX_FMT_CUDA && !frame.buf[1].is_null())
    })
}
