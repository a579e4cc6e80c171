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

/// With `primary_ctx=1`, FFmpeg refuses an active context that has any other flags.
pub fn leave_the_primary_context_fit_for_ffmpeg(_: &Watch) {
    use cudarc::driver::sys::{CUctx_flags, cuDevicePrimaryCtxGetState};
    let _device = vmaf_twin::BorrowedDevice::primary_cuda().unwrap();
    let (mut flags, mut is_active) = (0, 0);
    // SAFETY: it writes two numbers.
    unsafe { cuDevicePrimaryCtxGetState(0, &mut flags, &mut is_active) };
    assert_eq!(
        (flags, is_active),
        (CUctx_flags::CU_CTX_SCHED_BLOCKING_SYNC as u32, 1)
    );
}
