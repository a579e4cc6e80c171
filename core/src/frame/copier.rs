//! Copies frames so that their buffers can go back to their owners. A copy stays in the same memory
//! as its original: on the same GPU, or in system memory.

use crate::{Frame, FrameImport, Result, memory};

/// How many unused GPU frames are kept for reuse, since freeing device memory can stall the device.
const SPARE: usize = 4;

#[derive(Default)]
pub(crate) struct Copier {
    on_device: Vec<Frame>,
}

impl Copier {
    pub fn copy(&mut self, frame: &Frame) -> Result<Frame> {
        Ok(self
            .copy_pixels(frame)?
            .with_description(frame.description()))
    }

    fn copy_pixels(&mut self, frame: &Frame) -> Result<Frame> {
        let Some(picture) = frame.on_any_device() else {
            return copy_in_system_memory(frame);
        };
        let (kind, mut free) = (frame.kind(), 0);
        self.on_device.retain(|own| {
            free += usize::from(own.is_only_view());
            !own.is_only_view() || (own.kind() == kind && free <= SPARE)
        });
        let target = match self
            .on_device
            .iter()
            .position(|own| own.is_only_view() && own.kind() == kind)
        {
            Some(position) => self.on_device.swap_remove(position),
            None => picture.new_like(frame.format(), frame.layout())?,
        };
        picture.copy_to(&target)?;
        self.on_device.push(target.clone());
        Ok(target.copied(frame.import.max(FrameImport::DeviceCopy)))
    }
}

fn copy_in_system_memory(frame: &Frame) -> Result<Frame> {
    let (format, layout, source) = (frame.format(), frame.layout(), frame.to_host()?);
    let mut bytes = memory::zeroed(format.packed_size(layout))?;
    bytes.clear();
    for (index, size) in format.planes(layout).enumerate() {
        let (plane, stride) = source.planes.plane(index);
        for row in plane.chunks(stride).take(size.rows) {
            bytes.extend_from_slice(&row[..size.row_bytes]);
        }
    }
    Ok(Frame::packed(format, layout, bytes)?.copied(FrameImport::HostCopy))
}
