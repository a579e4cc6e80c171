//! Keeps a few pairs in flight on the CPU, so that no core waits at the end of a pass.

use std::any::Any;
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicI64;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, OnceLock};

use super::pair_threads::PairThreads;
use super::{Cpu, Work};
use crate::backend::{Executor, History, Job, Kernels, MAX_HISTORY};
use crate::error::{bail, error};
use crate::frame::HostFrame;
use crate::{Error, FrameImport, Result, memory};

const MAX_DEFAULT_LAG: usize = 16;
/// Up to this many threads, [`PairThreads`] take longer to wake than they save.
const FEW_THREADS: usize = 4;

/// How many pairs stay in flight when the next is submitted.
fn lag(cpu: &Cpu, pairs_in_flight: Option<usize>) -> usize {
    match (pairs_in_flight, cpu.threads()) {
        _ if cpu.pool.is_none() => 0,
        (Some(pairs), _) => pairs - 1,
        (None, ..=FEW_THREADS) => 1,
        (None, threads) => MAX_DEFAULT_LAG.min(threads / 2),
    }
}

/// The memory of one pair in flight. Slots are reused, to avoid allocating for each frame.
struct Slot {
    sums: Vec<AtomicI64>,
    /// One for each kernel.
    scratch: Vec<Vec<u32>>,
    failure: OnceLock<Error>,
}

/// A job's number, and its slot unless a kernel panicked.
type Done = (u64, Result<Slot>);

pub(crate) struct CpuExecutor {
    cpu: Cpu,
    lag: usize,
    pair_threads: Option<PairThreads>,
    kernels: Arc<Kernels>,
    history: History<HostFrame>,
    distorted_history: History<HostFrame>,
    free: Vec<Slot>,
    /// The jobs in flight, oldest first, each with its outcome once that has come.
    outcomes: VecDeque<Option<Done>>,
    submitted: u64,
    costliest_import: FrameImport,
    sender: SyncSender<Done>,
    receiver: Receiver<Done>,
}

impl CpuExecutor {
    pub fn new(cpu: Cpu, kernels: Kernels, pairs_in_flight: Option<usize>) -> Result<Self> {
        let lag = lag(&cpu, pairs_in_flight);
        let pair_threads = (cpu.threads() > FEW_THREADS).then(|| PairThreads::new(lag + 1));
        let (sender, receiver) = sync_channel(lag + 1);
        Ok(Self {
            pair_threads: pair_threads.transpose()?,
            cpu,
            lag,
            history: History::new(kernels.reads.earlier_references),
            distorted_history: History::new(kernels.reads.earlier_distorted.into()),
            kernels: Arc::new(kernels),
            free: Vec::new(),
            outcomes: VecDeque::new(),
            submitted: 0,
            costliest_import: FrameImport::Direct,
            sender,
            receiver,
        })
    }

    fn slot(&mut self) -> Result<Slot> {
        if let Some(slot) = self.free.pop() {
            return Ok(slot);
        }
        let entries = self.kernels.entries.iter();
        let scratch = entries.map(|entry| memory::zeroed(entry.kernel.scratch_words()));
        Ok(Slot {
            sums: (0..self.kernels.sums())
                .map(|_| AtomicI64::new(0))
                .collect(),
            scratch: scratch.collect::<Result<_>>()?,
            failure: OnceLock::new(),
        })
    }

    fn record(&mut self, done: Done) {
        let oldest = self.submitted - self.outcomes.len() as u64;
        let position = (done.0 - oldest) as usize;
        self.outcomes[position] = Some(done);
    }

    fn oldest_is_running(&self) -> bool {
        matches!(self.outcomes.front(), Some(None))
    }
}

/// A job whose pictures are in system memory.
struct HostJob {
    reference: HostFrame,
    distorted: HostFrame,
    earlier: [HostFrame; MAX_HISTORY],
    earlier_distorted: HostFrame,
    scored: bool,
    frame: u64,
}

fn compute(cpu: &Cpu, kernels: &Kernels, job: &HostJob, slot: &mut Slot) {
    let Slot {
        sums,
        scratch,
        failure,
    } = slot;
    let run = |index: usize, scratch: &mut [Vec<u32>]| {
        let entry = &kernels.entries[index];
        if job.scored || entry.every_frame {
            let HostJob {
                reference,
                distorted,
                earlier,
                earlier_distorted,
                ..
            } = job;
            let work = Work {
                cpu,
                reference,
                distorted,
                earlier,
                frame: job.frame,
                earlier_distorted,
                sums: &sums[entry.sums.clone()],
                failure,
            };
            entry.kernel.run_on_cpu(&work, &mut scratch[0]);
        }
    };
    if cpu.threads() > FEW_THREADS {
        scratch
            .chunks_mut(1)
            .enumerate()
            .for_each(|(index, scratch)| run(index, scratch));
    } else {
        cpu.each_chunk(scratch, 1, run);
    }
}

fn failure_of(panic: &dyn Any) -> Error {
    let formatted = panic.downcast_ref().map(String::as_str);
    let cause = formatted.or(panic.downcast_ref().copied());
    error!(
        Internal,
        "an extractor failed on the CPU, which is a bug in vmaf-twin: {}",
        cause.unwrap_or("it panicked")
    )
}

impl Executor for CpuExecutor {
    fn lag(&self) -> usize {
        self.lag
    }

    fn submit(&mut self, job: &Job) -> Result<()> {
        // An input that no kernel reads is not downloaded: the other takes its place.
        let read = &[&job.reference, &job.distorted][self.kernels.reads.inputs()];
        let (reference, distorted) = (read[0].on_host()?, read[read.len() - 1].on_host()?);
        if !read.iter().all(|source| source.frame.is_on_host()) {
            self.costliest_import = FrameImport::HostCopy;
        }
        let earlier = self.history.advance(&reference);
        let [earlier_distorted, _] = self.distorted_history.advance(&distorted);
        let job = HostJob {
            reference,
            distorted,
            earlier,
            earlier_distorted,
            scored: job.scored,
            frame: job.index,
        };
        let (mut slot, number) = (self.slot()?, self.submitted);
        let (cpu, kernels, sender) = (self.cpu.clone(), self.kernels.clone(), self.sender.clone());
        let task = move || {
            let outcome = catch_unwind(AssertUnwindSafe(move || {
                compute(&cpu, &kernels, &job, &mut slot);
                slot
            }));
            // The frames are dropped by now. The executor outlives its jobs, so this cannot fail.
            let _ = sender.send((number, outcome.map_err(|panic| failure_of(&*panic))));
        };
        self.outcomes.push_back(None);
        self.submitted += 1;
        match (&mut self.pair_threads, &self.cpu.pool) {
            (Some(pair_threads), _) => pair_threads.give(Box::new(task)),
            (None, Some(pool)) => pool.spawn_fifo(task),
            (None, None) => task(),
        }
        Ok(())
    }

    fn collect(&mut self, wait: bool, sums: &mut Vec<i64>) -> Result<bool> {
        while self.oldest_is_running() {
            let done = if wait {
                self.receiver.recv().ok()
            } else {
                self.receiver.try_recv().ok()
            };
            let Some(done) = done else { return Ok(false) };
            self.record(done);
        }
        let Some(Some((_, outcome))) = self.outcomes.pop_front() else {
            bail!(Internal, "no pair is in flight on the CPU");
        };
        let mut slot = outcome?;
        if let Some(failure) = slot.failure.take() {
            return Err(failure);
        }
        sums.clear();
        sums.extend(
            slot.sums
                .iter_mut()
                .map(|sum| std::mem::take(sum.get_mut())),
        );
        self.free.push(slot);
        Ok(true)
    }

    fn forget_history(&mut self) {
        self.history.clear();
        self.distorted_history.clear();
    }

    fn costliest_import(&self) -> FrameImport {
        self.costliest_import
    }
}

impl Drop for CpuExecutor {
    /// Waits for the jobs in flight, so that a host has all its frames back once the scorer is gone.
    fn drop(&mut self) {
        let running = self
            .outcomes
            .iter()
            .filter(|outcome| outcome.is_none())
            .count();
        self.receiver.iter().take(running).for_each(drop);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::extractor::{Kernel, Reads};
    use crate::{Chroma, ErrorKind, Format, Frame, Layout};

    struct Panics;

    impl Kernel for Panics {
        fn sums(&self) -> usize {
            1
        }

        fn run_on_cpu(&self, work: &Work, _: &mut [u32]) {
            panic!("at frame {}", work.frame)
        }
    }

    #[test]
    fn a_panic_is_a_bug_and_not_a_lost_device() {
        let format = Format::new(8, 8, Chroma::Yuv400, 8).unwrap();
        let frame = Frame::packed(format, Layout::Planar, [0; 64]).unwrap();
        for threads in [1, 2] {
            let kernels = Kernels::of_one(Box::new(Panics), Reads::LUMA);
            let mut executor =
                CpuExecutor::new(Cpu::new(threads, 0).unwrap(), kernels, None).unwrap();
            executor.submit(&Job::of_one(&frame)).unwrap();
            let failure = executor.collect(true, &mut Vec::new()).unwrap_err();
            assert_eq!(failure.kind(), ErrorKind::Internal);
            assert!(failure.to_string().ends_with("at frame 0"), "{failure}");
        }
    }
}
