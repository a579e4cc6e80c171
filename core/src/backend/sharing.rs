//! One executor for the scorers of several renditions, so that their reference's work is done once.
//!
//! A pair waits until every rendition has brought one with the same reference. It stops waiting when
//! another reference comes, or when its scores are due.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use super::{Executor, Job, Kernels, MAX_HISTORY, MAX_TOGETHER};
use crate::extractor::Stream;
use crate::{Error, Format, FrameImport, Result};

/// Scorers can share an executor if they agree in all of this.
#[derive(PartialEq)]
pub(crate) struct Purpose {
    pub format: Format,
    pub stream: Stream,
    /// The address of the device, unless it is the CPU.
    pub device: Option<usize>,
    /// The requests that it computes, by their place in the order of registration.
    pub instances: Vec<usize>,
}

/// The executors of one meter's renditions.
pub(crate) struct Sharing {
    pub renditions: usize,
    hubs: Mutex<Vec<(Purpose, Weak<Mutex<Hub>>)>>,
}

struct Hub {
    executor: Box<dyn Executor>,
    /// The sums of the kernels that read only references.
    reference_sums: Vec<Range<usize>>,
    /// By their number in the executor.
    members: Vec<Option<Member>>,
    waiting: Vec<Job>,
    /// The jobs in the executor, oldest first.
    running: VecDeque<Running>,
    /// The sums of the latest job that was the first of its group.
    first_sums: Vec<i64>,
    groups: u64,
    failure: Option<Error>,
}

struct Running {
    rendition: usize,
    is_first: bool,
    repeats_references: bool,
}

#[derive(Default)]
struct Member {
    /// The numbers of its latest groups. Where these agree, so do the earlier references.
    groups: [Option<u64>; MAX_HISTORY],
    done: VecDeque<Vec<i64>>,
}

/// One scorer's use of a hub.
struct Share {
    hub: Arc<Mutex<Hub>>,
    rendition: usize,
    lag: usize,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Sharing {
    pub fn new(renditions: usize) -> Self {
        Self {
            renditions,
            hubs: Mutex::default(),
        }
    }

    /// `start` is called only for the first scorer with this purpose. Its executor must have room for
    /// the pairs of all the renditions.
    pub fn executor(
        &self,
        purpose: Purpose,
        kernels: Kernels,
        start: impl FnOnce(Kernels) -> Result<Box<dyn Executor>>,
    ) -> Result<Box<dyn Executor>> {
        let mut hubs = locked(&self.hubs);
        hubs.retain(|(_, hub)| hub.strong_count() > 0);
        let known = hubs.iter().find(|(own, _)| *own == purpose);
        let hub = match known.and_then(|(_, hub)| hub.upgrade()) {
            Some(hub) => hub,
            None => {
                let shared = kernels
                    .entries
                    .iter()
                    .filter(|entry| entry.schedule.reads_only_references);
                let hub = Arc::new(Mutex::new(Hub {
                    reference_sums: shared.map(|entry| entry.sums.clone()).collect(),
                    executor: start(kernels)?,
                    members: Vec::new(),
                    waiting: Vec::new(),
                    running: VecDeque::new(),
                    first_sums: Vec::new(),
                    groups: 0,
                    failure: None,
                }));
                hubs.push((purpose, Arc::downgrade(&hub)));
                hub
            }
        };
        let mut own = locked(&hub);
        let free = own.members.iter().position(Option::is_none);
        let rendition = free.unwrap_or(own.members.len());
        own.members.extend(free.is_none().then_some(None));
        own.members[rendition] = Some(Member::default());
        let lag = (own.executor.lag() + 1) / self.renditions - 1;
        drop(own);
        Ok(Box::new(Share {
            hub,
            rendition,
            lag,
        }))
    }
}

impl Hub {
    fn member(&mut self, rendition: usize) -> &mut Member {
        self.members[rendition].get_or_insert_default()
    }

    /// A failure leaves the executor out of step, so every rendition gets it.
    fn unless_failed<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outcome = self.failure.clone().map_or_else(|| work(self), Err);
        outcome.inspect_err(|failure| self.failure = Some(failure.clone()))
    }

    fn add(&mut self, job: Job) -> Result<()> {
        let excludes = |other: &Job| {
            other.rendition == job.rendition
                || other.scored != job.scored
                || !other.reference.frame.is_same_picture(&job.reference.frame)
        };
        if self.waiting.iter().any(excludes) {
            self.start_waiting()?;
        }
        self.waiting.push(job);
        match self.waiting.len() >= MAX_TOGETHER.min(self.members.iter().flatten().count()) {
            true => self.start_waiting(),
            false => Ok(()),
        }
    }

    fn start_waiting(&mut self) -> Result<()> {
        let (mut jobs, mut of_first) = (std::mem::take(&mut self.waiting), None);
        self.groups += 1;
        for job in &mut jobs {
            let (group, member) = (self.groups, self.member(job.rendition));
            let (earlier, is_first) = (member.groups, of_first.is_none());
            member.groups.rotate_right(1);
            member.groups[0] = Some(group);
            job.repeats_references = *of_first.get_or_insert(earlier) == earlier && !is_first;
            self.running.push_back(Running {
                rendition: job.rendition,
                is_first,
                repeats_references: job.repeats_references,
            });
        }
        let submitted = self.executor.submit_together(&jobs);
        jobs.clear();
        self.waiting = jobs;
        submitted
    }

    fn collect(&mut self, rendition: usize, wait: bool) -> Result<Option<Vec<i64>>> {
        while self.member(rendition).done.is_empty() {
            if self.running.iter().all(|job| job.rendition != rendition) {
                if !wait || self.waiting.is_empty() {
                    return Ok(None);
                }
                self.start_waiting()?;
            }
            let mut sums = Vec::new();
            let is_done = self.executor.collect(wait, &mut sums)?;
            let Some(job) = self.running.pop_front_if(|_| is_done) else {
                return Ok(None);
            };
            if job.is_first {
                self.first_sums.clone_from(&sums);
            }
            for shared in self
                .reference_sums
                .iter()
                .filter(|_| job.repeats_references)
            {
                sums[shared.clone()].copy_from_slice(&self.first_sums[shared.clone()]);
            }
            self.member(job.rendition).done.push_back(sums);
        }
        Ok(self.member(rendition).done.pop_front())
    }
}

impl Executor for Share {
    fn lag(&self) -> usize {
        self.lag
    }

    fn submit_together(&mut self, jobs: &[Job]) -> Result<()> {
        let rendition = self.rendition;
        let mut own = jobs.iter().map(|job| Job {
            rendition,
            ..job.clone()
        });
        locked(&self.hub).unless_failed(|hub| own.try_for_each(|job| hub.add(job)))
    }

    fn collect(&mut self, wait: bool, sums: &mut Vec<i64>) -> Result<bool> {
        let done = locked(&self.hub).unless_failed(|hub| hub.collect(self.rendition, wait))?;
        Ok(done.map(|done| *sums = done).is_some())
    }

    fn forget_history(&mut self, _: usize) {
        let mut hub = locked(&self.hub);
        hub.executor.forget_history(self.rendition);
        hub.member(self.rendition).groups = Default::default();
    }

    fn costliest_import(&self, _: usize) -> FrameImport {
        locked(&self.hub).executor.costliest_import(self.rendition)
    }
}

impl Drop for Share {
    /// Waits for its jobs, as any executor does.
    fn drop(&mut self) {
        while let Ok(true) = self.collect(true, &mut Vec::new()) {}
        self.forget_history(0);
        locked(&self.hub).members[self.rendition] = None;
    }
}
