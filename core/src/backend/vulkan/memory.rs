//! Buffers, images and views. A scorer makes a few dozen at its start, so each has its own memory.

use std::ptr::NonNull;
use std::sync::Arc;

use ash::vk::{self, MemoryPropertyFlags as Memory};

use super::{Context, Owned};
use crate::error::error;
use crate::{Format, Layout, Result};

/// What can be done with an image of ours.
pub const OWN_USAGE: vk::ImageUsageFlags = vk::ImageUsageFlags::from_raw(
    vk::ImageUsageFlags::SAMPLED.as_raw()
        | vk::ImageUsageFlags::TRANSFER_SRC.as_raw()
        | vk::ImageUsageFlags::TRANSFER_DST.as_raw(),
);

pub struct Buffer {
    pub handle: Owned<vk::Buffer>,
    memory: Owned<vk::DeviceMemory>,
}

/// A buffer that the host can read and write.
pub struct MappedBuffer {
    buffer: Buffer,
    bytes: NonNull<[u8]>,
}

// SAFETY: the mapping is reached only through `&mut self`.
unsafe impl Send for MappedBuffer {}
// SAFETY: as above.
unsafe impl Sync for MappedBuffer {}

impl MappedBuffer {
    pub fn raw(&self) -> vk::Buffer {
        self.buffer.handle.raw
    }

    pub fn len(&self) -> usize {
        self.bytes.len()
    }

    /// No command that uses it may be in flight.
    pub fn as_mut(&mut self) -> &mut [u8] {
        // SAFETY: the mapping lasts as long as the memory, and `self` is borrowed.
        unsafe { self.bytes.as_mut() }
    }
}

pub struct Image {
    pub handle: Owned<vk::Image>,
    _memory: Owned<vk::DeviceMemory>,
}

/// The format in which kernels read a plane.
pub fn plane_format(format: Format, layout: Layout, plane: usize) -> vk::Format {
    match (format.sample_bytes(), format.placement(layout, plane).step) {
        (1, 1) => vk::Format::R8_UNORM,
        (1, _) => vk::Format::R8G8_UNORM,
        (_, 1) => vk::Format::R16_UNORM,
        _ => vk::Format::R16G16_UNORM,
    }
}

pub fn plane_extent(format: Format, plane: usize) -> vk::Extent3D {
    let (width, height) = format.component_size(plane);
    vk::Extent3D {
        width: width as u32,
        height: height as u32,
        depth: 1,
    }
}

/// One plane of a picture: a whole image, or a part of a multi-planar one.
#[derive(Clone, Copy)]
pub struct Plane {
    pub image: vk::Image,
    pub aspect: vk::ImageAspectFlags,
}

impl Plane {
    pub fn whole(image: vk::Image) -> Self {
        Self {
            image,
            aspect: vk::ImageAspectFlags::COLOR,
        }
    }

    pub fn range(self) -> vk::ImageSubresourceRange {
        vk::ImageSubresourceRange::default()
            .aspect_mask(self.aspect)
            .level_count(1)
            .layer_count(1)
    }

    pub fn layers(self) -> vk::ImageSubresourceLayers {
        vk::ImageSubresourceLayers::default()
            .aspect_mask(self.aspect)
            .layer_count(1)
    }
}

impl Context {
    /// Memory with the `required` properties, and if possible the `preferred` ones.
    fn allocate(
        self: &Arc<Self>,
        needs: vk::MemoryRequirements,
        required: Memory,
        preferred: Memory,
    ) -> Result<Owned<vk::DeviceMemory>> {
        let find = |flags| {
            let mut types = (0..).zip(self.memory_types.memory_types_as_slice());
            types.find(|(index, kind)| {
                needs.memory_type_bits >> index & 1 == 1 && kind.property_flags.contains(flags)
            })
        };
        let (index, _) =
            (find(required | preferred).or_else(|| find(required))).ok_or_else(|| {
                error!(
                    Device,
                    "Vulkan on {}: there is no {required:?} memory", self.info.name
                )
            })?;
        let description = vk::MemoryAllocateInfo::default()
            .allocation_size(needs.size)
            .memory_type_index(index);
        // SAFETY: the type is one of the device's.
        let made = unsafe { self.device.allocate_memory(&description, None) };
        self.own("allocate memory", made, ash::Device::free_memory)
    }

    fn buffer(
        self: &Arc<Self>,
        bytes: usize,
        usage: vk::BufferUsageFlags,
        required: Memory,
        preferred: Memory,
    ) -> Result<Buffer> {
        let usage = usage | vk::BufferUsageFlags::TRANSFER_SRC | vk::BufferUsageFlags::TRANSFER_DST;
        // SAFETY: the memory is made to the buffer's own needs.
        unsafe {
            let made = self.device.create_buffer(
                &vk::BufferCreateInfo::default()
                    .size(bytes as u64)
                    .usage(usage),
                None,
            );
            let handle = self.own("make a buffer", made, ash::Device::destroy_buffer)?;
            let memory = self.allocate(
                self.device.get_buffer_memory_requirements(handle.raw),
                required,
                preferred,
            )?;
            self.check(
                "bind memory",
                self.device.bind_buffer_memory(handle.raw, memory.raw, 0),
            )?;
            Ok(Buffer { handle, memory })
        }
    }

    pub(super) fn storage_buffer(self: &Arc<Self>, bytes: usize) -> Result<Buffer> {
        self.buffer(
            bytes,
            vk::BufferUsageFlags::STORAGE_BUFFER,
            Memory::empty(),
            Memory::DEVICE_LOCAL,
        )
    }

    pub(super) fn mapped_buffer(self: &Arc<Self>, bytes: usize) -> Result<MappedBuffer> {
        let visible = Memory::HOST_VISIBLE | Memory::HOST_COHERENT;
        let buffer = self.buffer(
            bytes,
            vk::BufferUsageFlags::empty(),
            visible,
            Memory::HOST_CACHED,
        )?;
        // SAFETY: the memory is visible to the host, and not yet mapped.
        let mapped = unsafe {
            self.device
                .map_memory(buffer.memory.raw, 0, vk::WHOLE_SIZE, Default::default())
        };
        let mapped =
            mapped.and_then(|start| NonNull::new(start).ok_or(vk::Result::ERROR_MEMORY_MAP_FAILED));
        let bytes = NonNull::slice_from_raw_parts(self.check("map memory", mapped)?.cast(), bytes);
        Ok(MappedBuffer { buffer, bytes })
    }

    pub(super) fn plane_image(
        self: &Arc<Self>,
        format: Format,
        layout: Layout,
        plane: usize,
    ) -> Result<Image> {
        let description = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(plane_format(format, layout, plane))
            .extent(plane_extent(format, plane))
            .mip_levels(1)
            .array_layers(1)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(OWN_USAGE);
        // SAFETY: the plan has checked the size, and the memory is made to the image's own needs.
        unsafe {
            let handle = self.own(
                "make an image",
                self.device.create_image(&description, None),
                ash::Device::destroy_image,
            )?;
            let needs = self.device.get_image_memory_requirements(handle.raw);
            let memory = self.allocate(needs, Memory::empty(), Memory::DEVICE_LOCAL)?;
            self.check(
                "bind memory",
                self.device.bind_image_memory(handle.raw, memory.raw, 0),
            )?;
            Ok(Image {
                handle,
                _memory: memory,
            })
        }
    }

    /// A view for each of Y, U and V that the planes hold, which shows that component as red.
    ///
    /// # Safety
    ///
    /// The planes must allow sampled views in their [`plane_format`], and outlive the views.
    pub(super) unsafe fn views(
        self: &Arc<Self>,
        format: Format,
        layout: Layout,
        planes: &[Plane],
    ) -> Result<Vec<Owned<vk::ImageView>>> {
        let placements = (0..3).map(|component| format.placement(layout, component));
        let view = |at: crate::frame::Placement| {
            let red = [vk::ComponentSwizzle::IDENTITY, vk::ComponentSwizzle::G][at.first];
            let mut usage =
                vk::ImageViewUsageCreateInfo::default().usage(vk::ImageUsageFlags::SAMPLED);
            let description = vk::ImageViewCreateInfo::default()
                .image(planes[at.plane].image)
                .view_type(vk::ImageViewType::TYPE_2D)
                .format(plane_format(format, layout, at.plane))
                .components(vk::ComponentMapping::default().r(red))
                .subresource_range(planes[at.plane].range())
                .push_next(&mut usage);
            // SAFETY: the caller vouches for the image.
            let made = unsafe { self.device.create_image_view(&description, None) };
            self.own("make an image view", made, ash::Device::destroy_image_view)
        };
        placements
            .filter(|at| at.plane < planes.len())
            .map(view)
            .collect()
    }
}
