//! Lends the frames of one input to the core.

use vmaf_twin::{BorrowedDevice, Frame};

use crate::av::OwnedFrame;
use crate::failure::{Failure, Result};
use crate::hardware::{Device, Hardware, is_from_fixed_pool};
use vmaf_twin_media::{Shape, SoftwareFrame, Storage};

pub struct Importer {
    pub shape: Shape,
    device: Option<Device>,
}

impl Importer {
    pub fn for_software(link: Storage) -> Result<Self> {
        Ok(Self {
            shape: Shape::new(link)?,
            device: None,
        })
    }

    /// For hardware frames that are like this one.
    pub fn for_device_of(frame: &OwnedFrame, hardware: Hardware) -> Result<Self> {
        Ok(Self {
            shape: Shape::new(frame.visible_part()?)?,
            device: Some(Device::of(frame, hardware)?),
        })
    }

    /// Whether it is made for frames of this one's size and format.
    pub fn suits(&self, frame: &OwnedFrame) -> bool {
        self.shape.input == frame.visible_part().unwrap_or(frame.storage())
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

    fn import_software(&self, frame: OwnedFrame) -> Result<Frame> {
        if frame.storage() != self.shape.input {
            return Err(Failure::invalid(format!(
                "the stream began as {}, but a {}x{} frame has another size or format; \
                 set prepare=1",
                self.shape.input, frame.width, frame.height
            )));
        }
        // SAFETY: it has that size and format, which is not one of a device.
        Ok(unsafe { SoftwareFrame::lend(frame, &self.shape) }?)
    }
}
