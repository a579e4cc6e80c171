//! A pool of CPU threads, which any number of scorers can share.

use std::sync::Arc;

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::WORKER_STACK_BYTES;
use crate::Result;
use crate::error::{bail, error};

/// CPU threads for scoring. Clones share them, and they end with the last clone.
#[derive(Clone, Debug)]
pub struct Threads(pub(super) Arc<ThreadPool>);

impl Threads {
    const MAX: usize = 1024;

    /// Starts up to 1024 threads. Zero starts one for each core.
    pub fn new(count: usize) -> Result<Self> {
        let count = Self::resolve_count(count)?;
        let pool = ThreadPoolBuilder::new()
            .num_threads(count)
            .stack_size(WORKER_STACK_BYTES)
            .thread_name(|index| format!("vmaf-{index}"))
            .build();
        let pool = pool.map_err(|cause| error!(Device, "cannot start {count} threads: there is not enough memory, or too many are running ({cause})"))?;
        Ok(Self(Arc::new(pool)))
    }

    /// The number of threads that a request for `count` stands for.
    pub(crate) fn resolve_count(count: usize) -> Result<usize> {
        match count {
            0 => Ok(std::thread::available_parallelism()
                .map_or(1, usize::from)
                .min(Self::MAX)),
            1..=Self::MAX => Ok(count),
            _ => bail!(
                Request,
                "cannot run {count} threads: the limit is {}",
                Self::MAX
            ),
        }
    }
}
