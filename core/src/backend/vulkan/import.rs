//! A host's Vulkan device, and its frames.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use ash::vk::{self, Handle, ImageAspectFlags as Aspect, ImageUsageFlags as Usage};

use super::commands::{COPY, Commands, HOST};
use super::held::{Held, Reading};
use super::host::{VulkanHandles, VulkanImage, VulkanImageLock, VulkanQueueLock};
use super::keepers::{Keepers, Lock};
use super::memory::{MappedBuffer, OWN_USAGE, Plane, plane_extent, plane_format};
use super::surface::{self, Filling, OwnImages};
use super::{Context, Owned, usable_features};
use crate::error::bail;
use crate::frame::DevicePicture;
use crate::{BorrowedDevice, Format, Frame, FrameImport, Layout, Result, memory};

pub(super) struct Importer {
    /// Kept from one download to the next.
    download: Mutex<Option<(Commands, MappedBuffer)>>,
    pub context: Arc<Context>,
}

impl BorrowedDevice {
    /// Borrows a Vulkan device. `lock` is dropped once nothing of ours is left on the device.
    ///
    /// # Safety
    ///
    /// The handles must be as described, and stay valid for as long as `lock` lives. `lock` must
    /// keep all others from the queue, as its trait says.
    pub unsafe fn vulkan(handles: &VulkanHandles, lock: impl VulkanQueueLock) -> Result<Self> {
        if let Err(cause) = crate::Backend::Vulkan.check_built() {
            bail!(Unavailable, "the vulkan backend cannot start: {cause}");
        }
        let VulkanHandles {
            get_instance_proc_addr,
            instance,
            physical_device,
            device,
            queue,
            ..
        } = *handles;
        if get_instance_proc_addr.is_null()
            || [instance, physical_device, device, queue]
                .iter()
                .any(|h| h.is_null())
        {
            bail!(
                Unavailable,
                "the vulkan backend cannot start: a handle of the host's device is null"
            );
        }
        let features = usable_features(handles.shader_int64, handles.shader_float64);
        // SAFETY: the caller vouches for every handle.
        let context = Arc::new(unsafe {
            let get_instance_proc_addr = std::mem::transmute::<
                *const std::ffi::c_void,
                vk::PFN_vkGetInstanceProcAddr,
            >(get_instance_proc_addr);
            let instance = ash::Instance::load(
                &ash::StaticFn {
                    get_instance_proc_addr,
                },
                Handle::from_raw(instance as u64),
            );
            let device = ash::Device::load(instance.fp_v1_0(), Handle::from_raw(device as u64));
            let queue = (handles.queue_family, Handle::from_raw(queue as u64));
            Context::new(
                &instance,
                Handle::from_raw(physical_device as u64),
                device,
                queue,
                features,
                Box::new(lock),
            )
        });
        Ok(Importer::new(context).device())
    }
}

impl Importer {
    pub fn new(context: Arc<Context>) -> Arc<Self> {
        Arc::new(Self {
            download: Mutex::default(),
            context,
        })
    }

    fn device(self: &Arc<Self>) -> BorrowedDevice {
        BorrowedDevice {
            device: self.context.clone(),
            importer: self.clone(),
        }
    }

    /// A frame with new images, still to be filled.
    pub fn own_frame(self: &Arc<Self>, format: Format, layout: Layout) -> Result<Frame> {
        let (mut planes, mut images) = (Vec::new(), Vec::new());
        for plane in 0..format.planes(layout).count() {
            let image = self.context.plane_image(format, layout, plane)?;
            images.push(VulkanImage {
                image: image.handle.raw.as_raw(),
                format: plane_format(format, layout, plane).as_raw(),
                usage: OWN_USAGE.as_raw(),
                flags: 0,
            });
            planes.push(image);
        }
        let owner = OwnImages { _planes: planes };
        // SAFETY: the images are as described, and the frame owns them.
        unsafe { Frame::vulkan(&self.device(), format, layout, &images, owner) }
    }
}

pub(super) struct VulkanPicture {
    /// For each component, or none if kernels may not read the images. Destroyed before `lock`.
    pub views: Vec<Owned<vk::ImageView>>,
    pub planes: Vec<Plane>,
    /// One for each plane, or one for all.
    pub images: Vec<vk::Image>,
    can_be_copied: bool,
    pub lock: Lock,
    pub importer: Arc<Importer>,
    /// The copy that is read once the host has [taken the images back](crate::VulkanLoan).
    pub stand_in: OnceLock<Frame>,
}

impl Drop for VulkanPicture {
    fn drop(&mut self) {
        if self.importer.context.watchdog.has_fired() {
            std::mem::forget(self.lock.clone());
        }
    }
}

impl Frame {
    /// A picture in Vulkan images: one for each plane, or a single multi-planar one. The images may
    /// be larger than `format`.
    ///
    /// Kernels read them in place if they have `SAMPLED` usage, and either the `MUTABLE_FORMAT` flag
    /// or one of the formats `R8`, `R8G8`, `R16` and `R16G16` `UNORM`. Otherwise each takes one copy
    /// on the device. That, and any work away from the device, needs `TRANSFER_SRC` usage.
    /// `lock` is dropped once the device has finished with the picture.
    ///
    /// # Safety
    ///
    /// The images must be as described, hold such a picture, be usable by the device's queue family
    /// or their [owner's](VulkanImageLock::owner), and stay valid for as long as `lock` lives. Nothing
    /// may write to them from the push until then. `lock` must give their true states, and keep all
    /// others from them, as its trait says.
    pub unsafe fn vulkan(
        device: &BorrowedDevice,
        format: Format,
        layout: Layout,
        images: &[VulkanImage],
        lock: impl VulkanImageLock,
    ) -> Result<Self> {
        let Ok(importer) = device.importer.clone().downcast::<Importer>() else {
            bail!(
                Picture,
                "a Vulkan frame needs a Vulkan device, not a {} one",
                device.backend()
            );
        };
        let count = format.planes(layout).count();
        let handles: Vec<_> = images
            .iter()
            .map(|image| vk::Image::from_raw(image.image))
            .collect();
        let planes: Vec<_> = match handles[..] {
            _ if handles.len() == count => handles.iter().copied().map(Plane::whole).collect(),
            [image] => [Aspect::PLANE_0, Aspect::PLANE_1, Aspect::PLANE_2][..count]
                .iter()
                .map(|&aspect| Plane { image, aspect })
                .collect(),
            _ => bail!(
                Picture,
                "a {format} picture needs 1 or {count} Vulkan images, not {}",
                images.len()
            ),
        };
        let all_allow = |usage| {
            images
                .iter()
                .all(|image| Usage::from_raw(image.usage).contains(usage))
        };
        let has_views = |(plane, image): (usize, &VulkanImage)| {
            vk::ImageCreateFlags::from_raw(image.flags)
                .contains(vk::ImageCreateFlags::MUTABLE_FORMAT)
                || image.format == plane_format(format, layout, plane).as_raw()
        };
        let views = if all_allow(Usage::SAMPLED) && images.iter().enumerate().all(has_views) {
            // SAFETY: the images allow these views, and `lock` keeps them until the views are gone.
            unsafe { importer.context.views(format, layout, &planes) }?
        } else {
            Vec::new()
        };
        let can_be_copied = all_allow(Usage::TRANSFER_SRC);
        let picture = VulkanPicture {
            views,
            planes,
            images: handles,
            can_be_copied,
            lock: Arc::new(lock),
            importer,
            stand_in: OnceLock::new(),
        };
        let owner = picture
            .lock
            .owner()
            .and_then(|owner| owner.importer.downcast::<Importer>().ok());
        if let Some(owner) =
            owner.filter(|owner| owner.context.family != picture.importer.context.family)
        {
            let copy = picture.copy_from_owner(&owner.context, format, layout)?;
            return Ok(copy.copied(FrameImport::DeviceCopy));
        }
        if picture.views.is_empty() {
            picture.check_copy()?;
        }
        Ok(Self::on_device(format, layout, picture))
    }
}

impl VulkanPicture {
    /// What is read of a frame, if that is in Vulkan images.
    pub fn of(frame: &Frame) -> Option<&Self> {
        frame.device_picture().map(Self::current)
    }

    fn current(&self) -> &Self {
        self.stand_in
            .get()
            .and_then(Frame::device_picture)
            .unwrap_or(self)
    }

    fn check_copy(&self) -> Result<()> {
        if !self.can_be_copied {
            bail!(
                Picture,
                "these Vulkan images must be copied to be scored, but lack TRANSFER_SRC usage"
            );
        }
        Ok(())
    }
}

impl DevicePicture for VulkanPicture {
    fn download(&self, format: Format, layout: Layout) -> Result<Frame> {
        let (source, mut keepers) = (self.current(), Keepers::default());
        source.check_copy()?;
        let context = &self.importer.context;
        let (starts, size) = format.staged_planes(layout, self.planes.len());
        let mut kept = self
            .importer
            .download
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let (commands, buffer) = match kept.take().filter(|(_, buffer)| buffer.len() >= size) {
            Some(reused) => kept.insert(reused),
            None => kept.insert((Commands::new(context)?, context.mapped_buffer(size)?)),
        };
        commands.begin()?;
        // SAFETY: it is recording, the images are held, and all is waited for before this returns.
        unsafe {
            let held = Held::take(commands, &mut keepers, [(source, Reading::Copy)])?;
            for (index, plane) in source.planes.iter().enumerate() {
                let region = vk::BufferImageCopy::default()
                    .buffer_offset(starts[index].0 as u64)
                    .image_subresource(plane.layers())
                    .image_extent(plane_extent(format, index));
                context.device.cmd_copy_image_to_buffer(
                    commands.raw,
                    plane.image,
                    held.layout(plane.image),
                    buffer.raw(),
                    &[region],
                );
            }
            commands.barrier(COPY, HOST);
            held.submit(commands)?;
        }
        commands.is_done(true)?;
        let mut bytes = memory::zeroed(size)?;
        bytes.copy_from_slice(&buffer.as_mut()[..size]);
        Frame::staged(format, layout, bytes, starts)
    }

    fn device(&self) -> BorrowedDevice {
        self.importer.device()
    }

    fn is_recalled(&self) -> bool {
        self.stand_in.get().is_some()
    }

    fn new_like(&self, format: Format, layout: Layout) -> Result<Frame> {
        self.importer.own_frame(format, layout)
    }

    fn copy_to(&self, target: &Frame) -> Result<()> {
        let (source, mut keepers) = (self.current(), Keepers::default());
        source.check_copy()?;
        let Some(Self { images, .. }) = target.device_picture() else {
            bail!(Device, "a Vulkan picture can be copied only to another");
        };
        let mut commands = Commands::new(&self.importer.context)?;
        commands.begin()?;
        // SAFETY: it is recording, nothing reads the target, and the copy is waited for.
        unsafe {
            let held = Held::take(&commands, &mut keepers, [(source, Reading::Copy)])?;
            let source = Filling::Picture(source, &held);
            surface::fill(&commands, target.format(), images.iter().copied(), source);
            held.submit(&mut commands)?;
        }
        commands.is_done(true).map(drop)
    }
}
