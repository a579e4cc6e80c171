//! What must hold for the frames of any host.

use std::thread;

use vmaf_twin::{
    Backend, BackendChoice, BorrowedDevice, Chroma, ErrorKind, Format, Frame, FrameImport, Layout,
    Receipt, Request, Result, Scorer,
};
use vmaf_twin_testkit::{CallKind, Clip, Content, Fault, Host, Picture, Watch, banded, score};

/// The samples in the smallest plane. The sums that are read back take fewer bytes.
pub const FRAME_SIZED: u64 = 50 * 38;

pub type Pairs = Vec<(Frame, Frame)>;

/// More pairs than a device has in flight.
pub fn clip(depth: u32) -> Clip {
    Clip::new(
        Format::new(100, 76, Chroma::Yuv420, depth).unwrap(),
        Content::Natural,
        7,
    )
}

/// Reads every plane and earlier frames, with kernels that a software device compiles quickly.
pub fn request() -> Request {
    let mut request = Request::default();
    request.models.clear();
    request.features = ["psnr", "motion"].map(|name| name.parse().unwrap()).into();
    request
}

pub fn frames(clip: Clip, frame: impl Fn(&Picture) -> Frame) -> Pairs {
    clip.pairs()
        .map(|(reference, distorted)| (frame(&reference), frame(&distorted)))
        .collect()
}

/// Each pair's values, and the receipt.
fn run(
    request: &Request,
    device: &BorrowedDevice,
    pairs: impl IntoIterator<Item = (Frame, Frame)>,
    format: Format,
) -> Result<(Vec<Vec<f64>>, Receipt)> {
    let mut scorer = Scorer::on_device(request, format, device)?;
    for (reference, distorted) in pairs {
        scorer.push(reference, distorted)?;
    }
    scorer.finish()?;
    let mut values = Vec::new();
    while let Some(scores) = scorer.pull()? {
        values.push(scores.iter().map(|(_, value)| value).collect());
    }
    Ok((values, scorer.receipt().clone()))
}

/// Scores the pairs, which hold this clip, and holds them against the CPU's scores of it.
#[track_caller]
pub fn check(
    request: &Request,
    device: &BorrowedDevice,
    clip: Clip,
    pairs: impl IntoIterator<Item = (Frame, Frame)>,
) -> (Backend, FrameImport) {
    let (values, receipt) = run(request, device, pairs, clip.format).unwrap();
    let mut on_cpu = request.clone();
    on_cpu.backend = BackendChoice::Named(Backend::Cpu);
    let (expected, _) = score(&on_cpu, clip.format, frames(clip, Picture::frame)).unwrap();
    let expected = expected
        .frames
        .iter()
        .map(|(_, values)| values.iter().map(|entry| entry.1).collect());
    assert_eq!(values, expected.collect::<Vec<Vec<_>>>(), "{clip}");
    (receipt.backend_used, receipt.frame_import)
}

pub fn are_read_in_place<H: Host>(watch: &Watch) {
    let host = H::open();
    let device = host.lend();
    for depth in [8, 10, 16] {
        for layout in [Layout::SemiPlanar, Layout::Planar] {
            let pairs = frames(clip(depth), |picture| host.frame(&device, picture, layout));
            watch.clear_trace();
            // The second time shows that the first left the frames fit for use.
            for pairs in [pairs.clone(), pairs] {
                assert_eq!(
                    check(&request(), &device, clip(depth), pairs),
                    (H::BACKEND, FrameImport::Direct)
                );
            }
            let trace = watch.take_trace();
            assert!(
                trace.copies(FRAME_SIZED).is_empty(),
                "{:?}",
                trace.copies(FRAME_SIZED)
            );
        }
    }
    drop(device);
    assert_eq!(host.loans(), 0);
}

pub fn are_downloaded_once_for_the_cpu<H: Host>(watch: &Watch) {
    let host = H::open();
    let device = host.lend();
    let mut request = request();
    request.backend = BackendChoice::Named(Backend::Cpu);
    for (depth, layout, planes) in [(8, Layout::Planar, 3), (10, Layout::SemiPlanar, 2)] {
        let pairs = frames(clip(depth), |picture| host.frame(&device, picture, layout));
        watch.clear_trace();
        assert_eq!(
            check(&request, &device, clip(depth), pairs),
            (Backend::Cpu, FrameImport::HostCopy)
        );
        let trace = watch.take_trace();
        assert_eq!(
            trace.count(CallKind::Download),
            2 * planes * clip(depth).frames
        );
    }
}

/// cambi reads no reference, and motion no distorted picture.
pub fn move_only_if_they_are_read<H: Host>(watch: &Watch) {
    let host = H::open();
    let device = host.lend();
    let clip = banded((321, 203), 8, 6);
    for feature in ["cambi", "motion"] {
        let mut request = request();
        request.features = vec![feature.parse().unwrap()];
        watch.clear_trace();
        assert_eq!(
            check(&request, &device, clip, frames(clip, Picture::frame)),
            (H::BACKEND, FrameImport::HostCopy)
        );
        assert_eq!(
            watch.take_trace().copies(321 * 203).len(),
            clip.frames,
            "{feature}"
        );

        request.backend = BackendChoice::Named(Backend::Cpu);
        let pairs = frames(clip, |picture| {
            host.frame(&device, picture, Layout::SemiPlanar)
        });
        watch.clear_trace();
        check(&request, &device, clip, pairs);
        assert_eq!(
            watch.take_trace().count(CallKind::Download),
            2 * clip.frames,
            "{feature}"
        );
    }
}

pub fn from_elsewhere_are_copied<H: Host>(_: &Watch) {
    let (host, other_host) = (H::open(), H::open());
    let (device, other_device) = (host.lend(), other_host.lend());
    let pairs = clip(10)
        .pairs()
        .enumerate()
        .map(|(index, (reference, distorted))| {
            let here = |picture| host.frame(&device, picture, Layout::SemiPlanar);
            let there = |picture| other_host.frame(&other_device, picture, Layout::Planar);
            match index % 3 {
                0 => (there(&reference), here(&distorted)),
                1 => (here(&reference), distorted.frame()),
                _ => (reference.frame(), there(&distorted)),
            }
        });
    assert_eq!(
        check(&request(), &device, clip(10), pairs),
        (H::BACKEND, FrameImport::HostCopy)
    );
}

pub fn may_be_shared_by_four_scorers<H: Host>(_: &Watch) {
    let host = H::open();
    let device = host.lend();
    let pairs = frames(clip(8), |picture| {
        host.frame(&device, picture, Layout::SemiPlanar)
    });
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                for _ in 0..5 {
                    assert_eq!(
                        check(&request(), &device, clip(8), pairs.clone()),
                        (H::BACKEND, FrameImport::Direct)
                    );
                }
            });
        }
    });
}

pub fn come_back_after_a_failure<H: Host>(watch: &Watch) {
    let host = H::open();
    for fault in [
        Fault::Allocation(1),
        Fault::Allocation(6),
        Fault::Submit(7),
        Fault::Wait(7),
    ] {
        let device = host.lend();
        let pairs = frames(clip(8), |picture| {
            host.frame(&device, picture, Layout::SemiPlanar)
        });
        watch.fail(fault, "");
        let outcome = run(&request(), &device, pairs.clone(), clip(8).format);
        watch.heal();
        assert_eq!(
            outcome.err().map(|error| error.kind()),
            Some(ErrorKind::Device),
            "{fault:?}"
        );
        drop((pairs, device));
        assert_eq!(host.loans(), 0, "{fault:?}");
    }
}

pub fn leave_memory_flat_over_500_starts<H: Host>(watch: &Watch) {
    let host = H::open();
    let clip = Clip {
        frames: 1,
        ..clip(8)
    };
    let mut free = vec![host.free_bytes()];
    for _ in 0..10 {
        watch.clear_trace();
        let device = host.lend();
        let pairs = frames(clip, |picture| {
            host.frame(&device, picture, Layout::SemiPlanar)
        });
        for _ in 0..50 {
            run(&request(), &device, pairs.clone(), clip.format).unwrap();
        }
        drop((pairs, device));
        assert_eq!(
            (watch.take_trace().live_allocations(), host.loans()),
            (0, 0)
        );
        free.push(host.free_bytes());
    }
    // Other programs take memory too, but a leak would take some in every round.
    assert!(
        free.windows(2).any(|round| round[1] >= round[0]),
        "{free:?}"
    );
}
