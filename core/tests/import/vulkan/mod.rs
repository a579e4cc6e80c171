//! Frames in Vulkan images.

mod device;
mod images;

use std::sync::Arc;

use ash::vk::ImageUsageFlags as Usage;
use vmaf_twin::{Backend, ErrorKind, Frame, FrameImport, HostDevice, Layout, Result, Scorer};
use vmaf_twin_testkit::{CallKind, Picture, Watch};

use crate::Host;
use crate::checks::{FRAME_SIZED, check, clip, frames, request};
use crate::surface::Surface;
use device::Device;
use images::Images;

pub fn missing_multi_planar_images() -> Option<String> {
    (!Device::open().has_multi_planar_images)
        .then(|| "the Vulkan device has no multi-planar images".into())
}

pub struct Gpu<const MULTI_PLANAR: bool>(Arc<Device>);

impl<const MULTI_PLANAR: bool> Gpu<MULTI_PLANAR> {
    fn frame_for(
        &self,
        usage: Usage,
        device: &HostDevice,
        picture: &Picture,
        layout: Layout,
    ) -> Result<Frame> {
        let images = Images::upload(
            &self.0,
            &Surface::new(picture, layout, 0),
            layout,
            MULTI_PLANAR,
            usage,
        );
        let described = images.described.clone();
        // SAFETY: the images are as described, and the lock owns them.
        unsafe { Frame::vulkan(device, picture.format(), layout, &described, images) }
    }
}

impl<const MULTI_PLANAR: bool> Host for Gpu<MULTI_PLANAR> {
    const BACKEND: Backend = Backend::Vulkan;

    fn open() -> Self {
        Self(Device::open())
    }

    fn lend(&self) -> HostDevice {
        self.0.lend()
    }

    fn frame(&self, device: &HostDevice, picture: &Picture, layout: Layout) -> Frame {
        self.frame_for(
            Usage::SAMPLED | Usage::TRANSFER_SRC,
            device,
            picture,
            layout,
        )
        .unwrap()
    }

    fn loans(&self) -> usize {
        Arc::strong_count(&self.0) - 1
    }

    fn free_bytes(&self) -> Option<usize> {
        None
    }
}

pub fn unsampled_are_copied_on_the_device<const MULTI_PLANAR: bool>(watch: &Watch) {
    let host = Gpu::<MULTI_PLANAR>::open();
    let device = host.lend();
    for (depth, layout, planes) in [(8, Layout::Planar, 3), (10, Layout::SemiPlanar, 2)] {
        let pairs = frames(clip(depth), |picture| {
            host.frame_for(Usage::TRANSFER_SRC, &device, picture, layout)
                .unwrap()
        });
        watch.clear_trace();
        assert_eq!(
            check(&request(), &device, clip(depth), pairs),
            (Backend::Vulkan, FrameImport::DeviceCopy)
        );
        let trace = watch.take_trace();
        let kinds: Vec<_> = trace
            .copies(FRAME_SIZED)
            .iter()
            .map(|call| call.kind)
            .collect();
        assert_eq!(kinds, vec![CallKind::Copy; 2 * planes * clip(depth).frames]);
    }
}

pub fn unusable_are_refused<const MULTI_PLANAR: bool>(_: &Watch) {
    let host = Gpu::<MULTI_PLANAR>::open();
    let (device, picture) = (host.lend(), clip(8).pair(0).0);
    let error = host
        .frame_for(Usage::empty(), &device, &picture, Layout::SemiPlanar)
        .unwrap_err();
    assert!(
        error.kind() == ErrorKind::Picture && error.to_string().contains("TRANSFER_SRC"),
        "{error}"
    );

    // The device has shaderFloat64, but the program did not enable it.
    let mut request = request();
    (request.features, request.fallback) = (vec!["ciede".parse().unwrap()], false);
    let error = Scorer::on_device(&request, picture.format(), &device)
        .err()
        .unwrap();
    assert!(error.to_string().contains("shaderFloat64"), "{error}");
}
