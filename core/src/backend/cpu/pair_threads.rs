//! A thread for each pair in flight, which takes the pair from pass to pass while the pool computes.
//!
//! This exists for speed. If a pool worker drove a pair, it would start a newer pair while waiting for
//! a pass, and the older pair, whose scores are due first, would stall. With many cores, some would
//! then be idle.

use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread;

use super::WORKER_STACK_BYTES;
use crate::Result;
use crate::error::error;

type Task = Box<dyn FnOnce() + Send>;

/// Its threads end when it is dropped.
pub(super) struct PairThreads {
    queues: Vec<SyncSender<Task>>,
    next: usize,
}

impl PairThreads {
    pub fn new(count: usize) -> Result<Self> {
        let start = |index| {
            let (queue, tasks) = sync_channel::<Task>(1);
            let builder = thread::Builder::new()
                .name(format!("vmaf-pair-{index}"))
                .stack_size(WORKER_STACK_BYTES);
            let started = builder.spawn(move || tasks.into_iter().for_each(|task| task()));
            started
                .map(|_| queue)
                .map_err(|cause| error!(Device, "cannot start a thread: {cause}"))
        };
        Ok(Self {
            queues: (0..count).map(start).collect::<Result<_>>()?,
            next: 0,
        })
    }

    pub fn give(&mut self, task: Task) {
        // A thread ends only with its queue, so this cannot fail.
        let _ = self.queues[self.next].send(task);
        self.next = (self.next + 1) % self.queues.len();
    }
}
