//! What holds for CUDA frames alone.

use std::ptr::null_mut;

use vmaf_twin::{Backend, ErrorKind, Frame, FrameImport, Layout};
use vmaf_twin_testkit::{CudaHost, Host, Watch};

use crate::checks::{check, clip, request};

pub fn wait_for_their_stream(_: &Watch) {
    let mut host = CudaHost::open();
    host.is_slow = true;
    let device = host.lend();
    let frame = |picture| host.frame(&device, &picture, Layout::SemiPlanar);
    // Each pair is pushed as soon as it is made.
    let pairs = clip(8)
        .pairs()
        .map(|(reference, distorted)| (frame(reference), frame(distorted)));
    assert_eq!(
        check(&request(), &device, clip(8), pairs),
        (Backend::Cuda, FrameImport::Direct)
    );
}

pub fn unusable_are_refused(_: &Watch) {
    let device = CudaHost::open().lend();
    let (address, pitch) = (0x10000, 256);
    let cases: [&[_]; 4] = [
        &[(address, pitch)],
        &[(address, pitch), (address, 198)],
        &[(address + 1, pitch), (address, pitch)],
        &[(address, 1 << 31), (address, pitch)],
    ];
    for planes in cases {
        // SAFETY: no frame is pushed, so the addresses are never used.
        let made = unsafe {
            Frame::cuda(
                &device,
                clip(10).format,
                Layout::SemiPlanar,
                planes,
                null_mut(),
                (),
            )
        };
        assert_eq!(
            made.err().map(|error| error.kind()),
            Some(ErrorKind::Picture),
            "{planes:?}"
        );
    }
}
