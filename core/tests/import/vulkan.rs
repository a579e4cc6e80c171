//! What holds for Vulkan frames alone.

use ash::vk::ImageUsageFlags as Usage;
use vmaf_twin::{Backend, ErrorKind, FrameImport, Layout, Scorer};
use vmaf_twin_testkit::{CallKind, Host, VulkanHost, Watch};

use crate::checks::{FRAME_SIZED, check, clip, frames, request};

pub fn missing_multi_planar_images() -> Option<String> {
    (!VulkanHost::<true>::open().has_multi_planar_images())
        .then(|| "the Vulkan device has no multi-planar images".into())
}

pub fn unsampled_are_copied_on_the_device<const MULTI_PLANAR: bool>(watch: &Watch) {
    let host = VulkanHost::<MULTI_PLANAR>::open();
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
    let host = VulkanHost::<MULTI_PLANAR>::open();
    let (device, picture) = (host.lend_without_doubles(), clip(8).pair(0).0);
    let error = host
        .frame_for(Usage::empty(), &device, &picture, Layout::SemiPlanar)
        .unwrap_err();
    assert!(
        error.kind() == ErrorKind::Picture && error.to_string().contains("TRANSFER_SRC"),
        "{error}"
    );

    // The device has shaderFloat64, but the program does not lend it.
    let mut request = request();
    (request.features, request.fallback) = (vec!["ciede".parse().unwrap()], false);
    let error = Scorer::on_device(&request, picture.format(), &device)
        .err()
        .unwrap();
    assert!(error.to_string().contains("shaderFloat64"), "{error}");
}

pub fn missing_second_family() -> Option<String> {
    (VulkanHost::<false>::open().families() < 2)
        .then(|| "the Vulkan device has only one queue family".into())
}

pub fn of_another_queue_family_are_handed_over<const MULTI_PLANAR: bool>(_: &Watch) {
    let host = VulkanHost::<MULTI_PLANAR>::open();
    let device = host.lend();
    for family in 1..host.families() {
        let pairs = frames(clip(8), |picture| {
            host.frame_of_family(
                family,
                Usage::SAMPLED | Usage::TRANSFER_SRC,
                &device,
                picture,
                Layout::SemiPlanar,
            )
            .unwrap()
        });
        assert_eq!(
            check(&request(), &device, clip(8), pairs),
            (Backend::Vulkan, FrameImport::DeviceCopy)
        );
    }
}
