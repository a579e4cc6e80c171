//! Images of our own, for pictures that kernels cannot read where they are.

use std::sync::Arc;

use ash::vk::{self, ImageLayout};

use super::commands::{COPY, Commands, SAMPLING};
use super::held::Held;
use super::import::VulkanPicture;
use super::memory::{Image, MappedBuffer, Plane, plane_extent};
use super::{Context, Owned};
use crate::backend::gpu::{Program, Surface};
use crate::{Layout, Result};

pub(super) struct VulkanSurface {
    layout: Layout,
    staging: MappedBuffer,
    pub views: Vec<Owned<vk::ImageView>>,
    planes: Vec<Image>,
}

impl Surface for VulkanSurface {
    fn layout(&self) -> Layout {
        self.layout
    }

    fn staging(&mut self) -> &mut [u8] {
        self.staging.as_mut()
    }
}

impl VulkanSurface {
    pub fn new(context: &Arc<Context>, program: &Program, layout: Layout) -> Result<Self> {
        let format = program.format;
        let images = (0..program.planes(layout).count())
            .map(|plane| context.plane_image(format, layout, plane));
        let planes = images.collect::<Result<Vec<_>>>()?;
        let whole: Vec<_> = planes
            .iter()
            .map(|image| Plane::whole(image.handle.raw))
            .collect();
        Ok(Self {
            layout,
            staging: context.mapped_buffer(program.packed_planes(layout).1)?,
            // SAFETY: the images are made for such views, and are dropped after them.
            views: unsafe { context.views(format, layout, &whole) }?,
            planes,
        })
    }

    /// Fills it from its staging memory, or from a held picture on the device.
    ///
    /// # Safety
    ///
    /// The commands must be recording, and nothing in flight may use it.
    pub unsafe fn fill(
        &self,
        commands: &Commands,
        program: &Program,
        source: Option<&VulkanPicture>,
        held: &Held,
    ) {
        let (device, target) = (commands.device(), ImageLayout::TRANSFER_DST_OPTIMAL);
        let (starts, _) = program.packed_planes(self.layout);
        for (index, image) in self.planes.iter().map(|plane| plane.handle.raw).enumerate() {
            let (layers, extent) = (
                Plane::whole(image).layers(),
                plane_extent(program.format, index),
            );
            // SAFETY: the caller vouches for the state, and either source holds the plane.
            unsafe {
                commands.transition([(image, (SAMPLING, ImageLayout::UNDEFINED), (COPY, target))]);
                if let Some(from) = source.map(|picture| picture.planes[index]) {
                    let region = vk::ImageCopy::default()
                        .src_subresource(from.layers())
                        .dst_subresource(layers)
                        .extent(extent);
                    device.cmd_copy_image(
                        commands.raw,
                        from.image,
                        held.layout(from.image),
                        image,
                        target,
                        &[region],
                    );
                } else {
                    let region = vk::BufferImageCopy::default()
                        .buffer_offset(starts[index].0 as u64)
                        .image_subresource(layers)
                        .image_extent(extent);
                    device.cmd_copy_buffer_to_image(
                        commands.raw,
                        self.staging.raw(),
                        image,
                        target,
                        &[region],
                    );
                }
                commands.transition([(
                    image,
                    (COPY, target),
                    (SAMPLING, ImageLayout::SHADER_READ_ONLY_OPTIMAL),
                )]);
            }
        }
    }
}
