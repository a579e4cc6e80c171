//! Lends the frames of one input to the core.

use std::ffi::c_int;
use std::slice;

use vmaf_twin::{BorrowedDevice, Frame, FrameImport, HostPlanes};

use crate::av::OwnedFrame;
use crate::failure::{Failure, Result};
use crate::hardware::{Device, Hardware, is_from_fixed_pool, visible_part};
use crate::picture::{Extent, Input, Shape};

pub struct Importer {
    pub shape: Shape,
    device: Option<Device>,
}

impl Importer {
    pub fn for_software(link: Input) -> Result<Self> {
        Ok(Self {
            shape: Shape::new(link)?,
            device: None,
        })
    }

    /// For hardware frames that are like this one.
    pub fn for_device_of(frame: &OwnedFrame, hardware: Hardware) -> Result<Self> {
        Ok(Self {
            shape: Shape::new(visible_part(frame)?)?,
            device: Some(Device::of(frame, hardware)?),
        })
    }

    pub fn device(&self) -> Option<&BorrowedDevice> {
        self.device.as_ref().map(|device| &device.borrowed)
    }

    pub fn import(&self, frame: OwnedFrame) -> Result<Frame> {
        let is_from_fixed_pool = is_from_fixed_pool(&frame);
        match &self.device {
            Some(device) => Ok(device
                .import(frame, &self.shape)?
                .with_fixed_pool(is_from_fixed_pool)),
            None => self.import_software(frame),
        }
    }

    /// Only rows that run backwards, as after `vflip`, are copied.
    fn import_software(&self, mut frame: OwnedFrame) -> Result<Frame> {
        let Shape {
            input,
            format,
            layout,
            planes,
            ..
        } = self.shape;
        if (frame.width, frame.height, frame.format)
            != (input.width, input.height, input.format as c_int)
        {
            return Err(Failure::invalid(format!(
                "the stream began as {input}, but a {}x{} frame has another size or format; \
                 put scale and format before this filter",
                frame.width, frame.height
            )));
        }
        let runs_forward = |(plane, stride): (&Extent, c_int)| {
            plane.row_bytes == 0 || stride as isize >= plane.row_bytes as isize
        };
        let mut import = FrameImport::Direct;
        if !planes.iter().zip(frame.linesize).all(runs_forward) {
            frame = frame.copy_pixels()?;
            import = FrameImport::HostCopy;
        }
        Ok(Frame::host(format, layout, SoftwareFrame { frame, planes })?.copied(import))
    }
}

/// A frame in system memory whose planes have these extents, and strides no smaller than their rows.
struct SoftwareFrame {
    frame: OwnedFrame,
    planes: [Extent; 3],
}

impl HostPlanes for SoftwareFrame {
    fn plane(&self, index: usize) -> (&[u8], usize) {
        let Some(extent) = self.planes.get(index).filter(|extent| extent.row_bytes > 0) else {
            return (&[], 0);
        };
        let stride = self.frame.linesize[index] as usize;
        // A cropped frame's last row may have no padding after it.
        let length = stride * (extent.rows - 1) + extent.row_bytes;
        // SAFETY: the plane has `rows` rows, `stride` apart. Our reference keeps its buffer alive, and
        // makes it read-only for all other holders.
        let bytes = unsafe { slice::from_raw_parts(self.frame.data[index], length) };
        (bytes, stride)
    }
}
