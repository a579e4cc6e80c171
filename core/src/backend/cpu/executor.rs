//! Keeps a few pairs in flight on the CPU, so that no core waits at the end of a pass.

use std::any::Any;
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicI64;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, OnceLock};

use arrayvec::ArrayVec;

use super::pair_threads::PairThreads;
use super::state::{Handover, Relay};
use super::{Cpu, Work};
use crate::backend::{
    Demand, Executor, InFlight, Job, KernelEntry, Kernels, MAX_HISTORY, MAX_TOGETHER, Renditions,
};
use crate::error::{bail, error};
use crate::frame::HostFrame;
use crate::{Error, FrameImport, Result, memory};

const MAX_DEFAULT_LAG: usize = 16;
/// Up to this many threads, [`PairThreads`] take longer to wake than they save.
const FEW_THREADS: usize = 4;
/// The most scratch memory that giving each thread a pair of its own may take.
const BYTES_FOR_MANY: usize = 1 << 30;
/// That starts only after this many pairs for each thread, since it leaves threads idle at the end.
const PAIRS_BEFORE_WHOLE: usize = 2;
/// Pairs update the kernels' state one at a time, so more of them would only take memory.
const PAIRS_WITH_STATE: usize = 3;

/// The memory of the pairs of one task. Slots are reused, to avoid allocating for each frame.
#[derive(Default)]
struct Slot {
    /// One pair's after another's.
    sums: Vec<AtomicI64>,
    /// One for each kernel.
    scratch: Vec<Vec<u32>>,
    failure: OnceLock<Error>,
    pairs: usize,
    collected: usize,
}

/// A task's number, and its slot unless a kernel panicked.
type Done = (u64, Result<Slot>);

pub(crate) struct CpuExecutor {
    cpu: Cpu,
    lag: usize,
    pair_threads: Option<PairThreads>,
    /// From this task on, one thread does all of a task, which saves the waits between its passes.
    first_whole_task: u64,
    kernels: Arc<Kernels>,
    state: Option<Relay>,
    renditions: Renditions<HostFrame>,
    free: Vec<Slot>,
    /// The tasks in flight, oldest first, each with its outcome once that has come.
    outcomes: VecDeque<Option<Done>>,
    submitted: u64,
    sender: SyncSender<Done>,
    receiver: Receiver<Done>,
}

impl CpuExecutor {
    pub fn new(cpu: Cpu, kernels: Kernels) -> Result<Self> {
        Self::for_renditions(cpu, kernels, InFlight::Usual, 1)
    }

    pub fn for_renditions(
        cpu: Cpu,
        kernels: Kernels,
        in_flight: InFlight,
        renditions: usize,
    ) -> Result<Self> {
        let (threads, together) = (cpu.threads(), renditions.min(MAX_TOGETHER));
        let words = kernels
            .entries
            .iter()
            .map(|entry| entry.kernel.scratch_words_together(together));
        let many = threads + threads.div_ceil(4);
        let takes_whole_tasks = matches!(in_flight, InFlight::Many)
            && threads > FEW_THREADS
            && !kernels.keep_state()
            && 4 * words.sum::<usize>() * many <= BYTES_FOR_MANY;
        let tasks = match in_flight {
            _ if takes_whole_tasks => many,
            InFlight::Exactly(pairs) if cpu.pool.is_some() || renditions > 1 => pairs,
            // A pair must be able to wait for those of the other renditions.
            _ if cpu.pool.is_none() => renditions.min(2),
            _ if threads <= FEW_THREADS => 2,
            _ if kernels.keep_state() => PAIRS_WITH_STATE,
            _ => 1 + MAX_DEFAULT_LAG.min(threads / 2),
        };
        // A pool worker must not wait for the state: the pair that has it may be lower on its stack.
        let waits_for_state = kernels.keep_state() && cpu.pool.is_some();
        let pair_threads = (waits_for_state || threads > FEW_THREADS && !takes_whole_tasks)
            .then(|| PairThreads::new(tasks));
        let (sender, receiver) = sync_channel(tasks * renditions);
        Ok(Self {
            pair_threads: pair_threads.transpose()?,
            first_whole_task: if takes_whole_tasks {
                (PAIRS_BEFORE_WHOLE * threads) as u64
            } else {
                u64::MAX
            },
            cpu,
            lag: tasks * renditions - 1,
            renditions: Renditions::new(kernels.reads),
            state: Relay::new(&kernels)?,
            kernels: Arc::new(kernels),
            free: Vec::new(),
            outcomes: VecDeque::new(),
            submitted: 0,
            sender,
            receiver,
        })
    }

    fn slot(&mut self, pairs: usize) -> Result<Slot> {
        let mut slot = self.free.pop().unwrap_or_default();
        slot.sums
            .resize_with(pairs * self.kernels.sums(), Default::default);
        slot.scratch.resize(self.kernels.entries.len(), Vec::new());
        for (scratch, entry) in slot.scratch.iter_mut().zip(&self.kernels.entries) {
            let words = entry.kernel.scratch_words_together(pairs);
            if scratch.len() < words {
                *scratch = memory::zeroed(words)?;
            }
        }
        Ok(Slot {
            pairs,
            collected: 0,
            ..slot
        })
    }

    fn on_host(&mut self, job: &Job, first: &Job) -> Result<HostJob> {
        // An input that no kernel reads is not downloaded: the other takes its place.
        let read = &[&first.reference, &job.distorted][self.kernels.reads.inputs()];
        let (reference, distorted) = (read[0].on_host()?, read[read.len() - 1].on_host()?);
        if !read.iter().all(|source| source.frame.is_on_host()) {
            self.renditions
                .note_import(job.rendition, FrameImport::HostCopy);
        }
        let rendition = self.renditions.get(job.rendition);
        let [earlier_distorted, _] = rendition.distorted.advance(&distorted);
        Ok(HostJob {
            earlier: rendition.references.advance(&reference),
            reference,
            distorted,
            earlier_distorted,
            demand: job.demand(),
            frame: job.index,
            age: rendition.next_age(),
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
    demand: Demand,
    frame: u64,
    age: u32,
}

fn compute(
    cpu: &Cpu,
    kernels: &Kernels,
    jobs: &[HostJob],
    state: Option<Handover>,
    slot: &mut Slot,
) {
    let Slot {
        sums,
        scratch,
        failure,
        ..
    } = slot;
    let work = |place: usize, entry: &KernelEntry| {
        let job: &HostJob = &jobs[place];
        Work {
            cpu,
            reference: &job.reference,
            distorted: &job.distorted,
            earlier: &job.earlier,
            frame: job.frame,
            age: job.age,
            earlier_distorted: &job.earlier_distorted,
            sums: &sums[place * kernels.sums()..][entry.sums.clone()],
            failure,
        }
    };
    if let Some(state) = state {
        state.update(|states| {
            for ((entry, state), scratch) in kernels.entries.iter().zip(states).zip(&mut *scratch) {
                let scratch = entry
                    .schedule
                    .meets(jobs[0].demand)
                    .then_some(&mut scratch[..]);
                entry
                    .kernel
                    .update_state_on_cpu(&work(0, entry), state, scratch);
            }
        });
    }
    let run = |index: usize, scratch: &mut [Vec<u32>]| {
        let entry = &kernels.entries[index];
        let wanted = (0..jobs.len()).filter(|&place| entry.schedule.meets(jobs[place].demand));
        let works = ArrayVec::<_, MAX_TOGETHER>::from_iter(wanted.map(|place| work(place, entry)));
        if !works.is_empty() {
            entry.kernel.run_together_on_cpu(&works, &mut scratch[0]);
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

    fn submit_together(&mut self, jobs: &[Job]) -> Result<()> {
        let on_host = jobs.iter().map(|job| self.on_host(job, &jobs[0]));
        let jobs = on_host.collect::<Result<ArrayVec<_, MAX_TOGETHER>>>()?;
        let (mut slot, number) = (self.slot(jobs.len())?, self.submitted);
        let (mut cpu, kernels, sender) =
            (self.cpu.clone(), self.kernels.clone(), self.sender.clone());
        cpu.pool.take_if(|_| number >= self.first_whole_task);
        let state = self.state.as_mut().map(Relay::next_pair);
        let task = move || {
            let outcome = catch_unwind(AssertUnwindSafe(move || {
                compute(&cpu, &kernels, &jobs, state, &mut slot);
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
        let Some(Some((number, outcome))) = self.outcomes.pop_front() else {
            bail!(Internal, "no pair is in flight on the CPU");
        };
        let mut slot = outcome?;
        if let Some(failure) = slot.failure.take() {
            return Err(failure);
        }
        let own = &mut slot.sums[slot.collected * self.kernels.sums()..][..self.kernels.sums()];
        sums.clear();
        sums.extend(own.iter_mut().map(|sum| std::mem::take(sum.get_mut())));
        slot.collected += 1;
        match slot.collected < slot.pairs {
            true => self.outcomes.push_front(Some((number, Ok(slot)))),
            false => self.free.push(slot),
        }
        Ok(true)
    }

    fn forget_history(&mut self, rendition: usize) {
        self.renditions.forget_history(rendition);
    }

    fn costliest_import(&self, rendition: usize) -> FrameImport {
        self.renditions.costliest_import(rendition)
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
            let mut executor = CpuExecutor::new(Cpu::new(threads, 0).unwrap(), kernels).unwrap();
            executor.submit(&Job::of_one(&frame)).unwrap();
            let failure = executor.collect(true, &mut Vec::new()).unwrap_err();
            assert_eq!(failure.kind(), ErrorKind::Internal);
            assert!(failure.to_string().ends_with("at frame 0"), "{failure}");
        }
    }
}
