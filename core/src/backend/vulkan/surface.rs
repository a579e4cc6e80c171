//! Images of our own, for pictures that kernels cannot read where they are.

use std::sync::Arc;

use ash::vk::{self, ImageLayout};

use super::commands::{COPY, Commands, SAMPLING};
use super::held::Held;
use super::import::VulkanPicture;
use super::memory::{Image, MappedBuffer, Plane, plane_extent};
use super::{Context, Owned};
use crate::backend::gpu::{Program, Surface};
use crate::{Format, Layout, Result, VulkanImageLock, VulkanImageState};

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
        let source = match source {
            Some(picture) => Filling::Picture(picture, held),
            None => Filling::Buffer(self.staging.raw(), program.packed_planes(self.layout).0),
        };
        let images = self.planes.iter().map(|plane| plane.handle.raw);
        // SAFETY: the caller vouches for the state, and either source holds the planes.
        unsafe { fill(commands, program.format, images, source) }
    }
}

pub(super) enum Filling<'a, 'b> {
    Picture(&'a VulkanPicture, &'a Held<'b>),
    /// With each plane's start and pitch.
    Buffer(vk::Buffer, [(usize, usize); 3]),
}

/// Fills an image of ours for each plane, and leaves them ready for kernels.
///
/// # Safety
///
/// The commands must be recording, the source must hold the planes, and nothing in flight may use
/// the images.
pub(super) unsafe fn fill(
    commands: &Commands,
    format: Format,
    images: impl Iterator<Item = vk::Image>,
    source: Filling,
) {
    let (device, target) = (commands.device(), ImageLayout::TRANSFER_DST_OPTIMAL);
    for (index, image) in images.enumerate() {
        let (layers, extent) = (Plane::whole(image).layers(), plane_extent(format, index));
        // SAFETY: the caller's promise.
        unsafe {
            commands.transition([(image, (SAMPLING, ImageLayout::UNDEFINED), (COPY, target))]);
            match source {
                Filling::Picture(picture, held) => {
                    let from = picture.planes[index];
                    let region = vk::ImageCopy::default()
                        .src_subresource(from.layers())
                        .dst_subresource(layers)
                        .extent(extent);
                    let (from, layout) = (from.image, held.layout(from.image));
                    device.cmd_copy_image(commands.raw, from, layout, image, target, &[region]);
                }
                Filling::Buffer(buffer, starts) => {
                    let region = vk::BufferImageCopy::default()
                        .buffer_offset(starts[index].0 as u64)
                        .image_subresource(layers)
                        .image_extent(extent);
                    device.cmd_copy_buffer_to_image(commands.raw, buffer, image, target, &[region]);
                }
            }
            commands.transition([(image, (COPY, target), (SAMPLING, FILLED))]);
        }
    }
}

/// The layout in which [`fill`] leaves an image.
const FILLED: ImageLayout = ImageLayout::SHADER_READ_ONLY_OPTIMAL;

/// The images of a frame of our own. All their work goes through our queue.
pub(super) struct OwnImages {
    pub _planes: Vec<Image>,
}

impl VulkanImageLock for OwnImages {
    fn lock(&self) -> [VulkanImageState; 3] {
        let layout = FILLED.as_raw();
        [VulkanImageState {
            layout,
            ..Default::default()
        }; 3]
    }

    fn unlock(&self, _submitted: bool) {}

    fn is_nested_by_host(&self) -> bool {
        false
    }
}
