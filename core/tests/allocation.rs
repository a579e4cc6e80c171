//! Once a stream runs, a pair allocates its scores and nothing else.

use std::alloc::{GlobalAlloc, Layout, System};
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};

use vmaf_twin::{Backend, BackendChoice, Chroma, Format, Request, Scorer};
use vmaf_twin_testkit::libtest_mimic::{self, Arguments, Failed, Trial};
use vmaf_twin_testkit::{Clip, Content, device_trial};

const PAIRS: usize = 40;

struct Counting(AtomicUsize);

// SAFETY: it only counts what it passes on.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.0.fetch_add(1, Ordering::Relaxed);
        // SAFETY: the caller keeps the same rules.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATIONS: Counting = Counting(AtomicUsize::new(0));

fn check(backend: Backend) -> Result<(), Failed> {
    let format = Format::new(320, 180, Chroma::Yuv420, 8)?;
    let (reference, distorted) = Clip::new(format, Content::Natural, 1).pair(0);
    let (reference, distorted) = (reference.frame(), distorted.frame());
    let mut request = Request::default();
    (request.backend, request.threads) = (BackendChoice::Named(backend), 1);
    request.models.push("vmaf_b_v0.6.3:name=bootstrap".parse()?);
    let mut scorer = Scorer::new(&request, format)?;
    let mut allocations = |pairs| -> Result<usize, Failed> {
        let before = ALLOCATIONS.0.load(Ordering::Relaxed);
        for _ in 0..pairs {
            scorer.push(reference.clone(), distorted.clone())?;
            scorer.wait()?;
            while scorer.pull()?.is_some() {}
        }
        Ok(ALLOCATIONS.0.load(Ordering::Relaxed) - before)
    };
    allocations(8)?;
    assert_eq!(allocations(PAIRS)?, PAIRS);
    Ok(())
}

fn main() -> ExitCode {
    vmaf_twin_testkit::provide_models();
    let mut trials = vec![Trial::test("cpu", || check(Backend::Cpu))];
    trials.extend(
        [Backend::Cuda, Backend::Vulkan]
            .map(|backend| device_trial(backend.to_string(), backend, move || check(backend))),
    );
    // The count is the whole process's.
    let arguments = Arguments {
        test_threads: Some(1),
        ..Arguments::from_args()
    };
    libtest_mimic::run(&arguments, trials).exit_code()
}
