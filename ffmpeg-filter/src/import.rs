//! Lends the frames of one input to the core.

use std::ffi::c_int;
use std::slice;

use vmaf_twin::{Frame, HostDevice, HostPlanes};

use crate::av::OwnedFrame;
use crate::failure::{Failure, Result};
use crate::hardware::{Device, Hardware, visible_part};
use crate::picture::{Extent, Input, Shape};

pub struct Importer {
    pub shape: Shape,
    device: Option<Device>,
    /// Whether a frame had to be copied before the core could read it.
    pub has_copied: bool,
}

impl Importer {
    pub fn for_software(link: Input) -> Result<Self> {
        Ok(Self {
            shape: Shape::new(link)?,
            device: None,
            has_copied: false,
        })
    }

    /// For frames in any memory that are like this one.
    pub fn for_frames_like(frame: &OwnedFrame, link: Input, hardware: Hardware) -> Result<Self> {
        if !link.is_on_device() {
            return Self::for_software(link);
        }
        Ok(Self {
            shape: Shape::new(visible_part(frame)?)?,
            device: Some(Device::of(frame, hardware)?),
            has_copied: false,
        })
    }

    pub fn device(&self) -> Option<&HostDevice> {
        self.device.as_ref().map(|device| &device.borrowed)
    }

    pub fn import(&mut self, frame: OwnedFrame) -> Result<Frame> {
        match &self.device {
            Some(device) => device.import(frame, &self.shape),
            None => self.import_software(frame),
        }
    }

    /// Only rows that run backwards, as after `vflip`, are copied.
    fn import_software(&mut self, mut frame: OwnedFrame) -> Result<Frame> {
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
        if !planes.iter().zip(frame.linesize).all(runs_forward) {
            frame = frame.copy_pixels()?;
            self.has_copied = true;
        }
        Ok(Frame::host(
            format,
            layout,
            SoftwareFrame { frame, planes },
        )?)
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
