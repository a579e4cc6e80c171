//! The CPU back end: threads, instruction sets, and the reading of samples.

mod executor;
mod pair_threads;
mod samples;
pub(crate) mod simd;
mod state;
mod threads;
mod workspace;

use std::ops::Range;
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use arrayvec::ArrayVec;
pub(crate) use executor::CpuExecutor;
use rayon::ThreadPool;
use rayon::prelude::*;
pub(crate) use samples::{ROWS_AHEAD, Samples, reflect};
use simd::Isa;
pub use threads::Threads;
pub(crate) use workspace::{Room, Workspace};

use super::{MAX_HISTORY, MAX_TOGETHER};
use crate::frame::HostFrame;
use crate::{Error, Result};

/// Large, because kernels keep their tiles on the stack, and a waiting worker may start another frame on top.
const WORKER_STACK_BYTES: usize = 8 << 20;

/// The processor's name, for the receipt. Arm's have none that a program can ask for.
pub(crate) fn name(cpumask: u64) -> String {
    #[cfg(target_arch = "x86_64")]
    if let Some(brand) = raw_cpuid::CpuId::new().get_processor_brand_string() {
        return brand.as_str().trim().to_owned();
    }
    let is_neon = cfg!(target_arch = "aarch64") && Isa::best(cpumask) == Isa::best(0);
    std::env::consts::ARCH.to_owned() + if is_neon { " with NEON" } else { "" }
}

/// One scorer's threads and instruction set.
#[derive(Clone)]
pub(crate) struct Cpu {
    pub isa: Isa,
    pool: Option<Arc<ThreadPool>>,
}

impl Cpu {
    pub fn new(threads: usize, cpumask: u64) -> Result<Self> {
        let count = Threads::resolve_count(threads)?;
        let pool = (count > 1).then(|| Threads::new(count)).transpose()?;
        Ok(Self::on(pool, cpumask))
    }

    /// With no `threads`, the work runs on the calling thread.
    pub fn on(threads: Option<Threads>, cpumask: u64) -> Self {
        Self {
            isa: Isa::best(cpumask),
            pool: threads.map(|threads| threads.0),
        }
    }

    pub fn threads(&self) -> usize {
        self.pool
            .as_ref()
            .map_or(1, |pool| pool.current_num_threads())
    }

    /// Runs a task for each chunk of `items`, with the chunk's index.
    pub fn each_chunk<T: Send>(
        &self,
        items: &mut [T],
        chunk: usize,
        task: impl Fn(usize, &mut [T]) + Sync,
    ) {
        let task = |(index, items)| task(index, items);
        match &self.pool {
            Some(pool) if items.len() > chunk => pool.install(|| {
                items
                    .par_chunks_mut(chunk)
                    .with_max_len(1)
                    .enumerate()
                    .for_each(task);
            }),
            _ => items.chunks_mut(chunk).enumerate().for_each(task),
        }
    }

    /// Runs short tasks on at most `threads` threads, including the caller's. For speed it wakes them
    /// all at once, whereas in [`Self::each_chunk`] each thread wakes the next.
    pub fn share_out<T>(
        &self,
        threads: usize,
        tasks: impl Iterator<Item = T> + Send,
        run: impl Fn(T) + Sync,
    ) {
        let Some(pool) = self.pool.as_ref().filter(|_| threads > 1) else {
            return tasks.for_each(run);
        };
        let tasks = Mutex::new(tasks);
        let work = || std::iter::from_fn(|| tasks.lock().ok()?.next()).for_each(&run);
        pool.in_place_scope(|scope| {
            (1..threads.min(self.threads())).for_each(|_| scope.spawn(|_| work()));
            work();
        });
    }

    /// Runs a task for each strip of `height` rows.
    pub fn each_strip(
        &self,
        rows: Range<usize>,
        height: usize,
        task: impl Fn(Range<usize>) + Sync,
    ) {
        self.each_strip_into::<()>(rows, height, &mut [], 1, |strip, _| task(strip));
    }

    /// As [`Self::each_strip`], and each strip gets its own `share` of `output`, or what is left.
    pub fn each_strip_into<T: Send>(
        &self,
        rows: Range<usize>,
        height: usize,
        output: &mut [T],
        share: usize,
        task: impl Fn(Range<usize>, &mut [T]) + Sync,
    ) {
        let strip = |index: usize| {
            let first = rows.start + index * height;
            first..rows.end.min(first + height)
        };
        let strips = rows.len().div_ceil(height);
        let with_output = output.len().div_ceil(share);
        self.each_chunk(output, share, |index, output| task(strip(index), output));
        // The remaining strips have no output. A `Vec<()>` counts them without allocating.
        let rest = &mut vec![(); strips - with_output];
        self.each_chunk(rest, 1, |index, _| {
            task(strip(with_output + index), &mut [])
        });
    }
}

/// A reference, then the distorted pictures that are compared with it.
pub(crate) type Pictures<'a> = ArrayVec<Samples<'a>, { 1 + MAX_TOGETHER }>;

/// What a kernel gets for one pair.
pub(crate) struct Work<'a> {
    pub cpu: &'a Cpu,
    pub reference: &'a HostFrame,
    pub distorted: &'a HostFrame,
    /// The reference frames before this one, newest first.
    pub earlier: &'a [HostFrame; MAX_HISTORY],
    /// The pair's position in the stream.
    pub frame: u64,
    /// How many pairs the kernels have seen since the stream began or was interrupted.
    pub age: u32,
    pub earlier_distorted: &'a HostFrame,
    sums: &'a [AtomicI64],
    failure: &'a OnceLock<Error>,
}

impl Work<'_> {
    /// Y (0), U (1) or V (2) of the reference and the distorted picture.
    pub fn pair(&self, component: usize) -> [Samples<'_>; 2] {
        [self.reference, self.distorted].map(|frame| Samples::of(frame, component))
    }

    /// Y of the reference that these pairs have in common, then of each distorted picture.
    pub fn lumas(works: &[Self]) -> Pictures<'_> {
        let distorted = works.iter().map(|work| work.distorted);
        let frames = [works[0].reference].into_iter().chain(distorted);
        frames.map(|frame| Samples::of(frame, 0)).collect()
    }

    /// Records a failure to write a kernel's own output, which ends the stream at this pair.
    pub fn report(&self, outcome: Result<()>) {
        if let Err(failure) = outcome {
            self.failure.get_or_init(|| failure);
        }
    }

    /// Adds to the kernel's sums from position `first` on.
    pub fn add(&self, first: usize, values: &[i64]) {
        for (sum, &value) in self.sums[first..].iter().zip(values) {
            sum.fetch_add(value, Ordering::Relaxed);
        }
    }
}
