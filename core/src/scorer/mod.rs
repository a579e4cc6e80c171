//! The streaming scorer: push a pair, pull finished scores. Memory does not grow with the stream.

mod lane;
mod pacing;
mod pooling;
mod scores;
mod start;
mod table;

use std::collections::VecDeque;
use std::time::{Duration, Instant};

pub use pooling::{Percentiles, PoolMethod, Pooled, Summary};
pub use scores::FrameScores;
pub(crate) use start::Setup;

use crate::backend::Job;
use crate::error::bail;
use crate::extractor::{Aggregate, Reads};
use crate::{
    Backend, BorrowedDevice, Error, FeatureBackend, Format, Frame, FrameImport, Receipt, Request,
    Result, Warning,
};
use lane::Lane;
use table::Table;

/// What is done with a pair.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Scored,
    /// Not scored, but read for the motion of a scored neighbour.
    Context,
    /// Not read at all.
    Omitted,
}

/// Scores a stream of pairs of one format.
pub struct Scorer {
    format: Format,
    subsample: u64,
    lanes: Vec<Lane>,
    table: Table,
    warnings: Vec<Warning>,
    /// Where each feature is planned to run. This moves into the receipt when the first pair is submitted.
    planned: Vec<FeatureBackend>,
    receipt: Receipt,
    reads: Reads,
    setup: Setup,
    /// What it takes to start again, until the first pair has been described.
    undescribed: Option<(Request, Option<BorrowedDevice>)>,
    follows_tags: bool,
    /// If an extractor turns samples into light: for each input, what it takes for the missing tags.
    pub(crate) assumed_colors: Option<[Option<String>; 2]>,
    /// The pairs that are pushed and not yet pulled.
    pending: VecDeque<Role>,
    /// The index of the oldest of those.
    next_pulled: u64,
    started: Option<Instant>,
    /// How long the stream took, once it has ended.
    duration: Option<Duration>,
    /// A back end's failure. It leaves the lanes out of step, so every later push returns the same error.
    failure: Option<Error>,
}

impl Scorer {
    /// Loads the models, starts the devices, and decides what runs where.
    pub fn new(request: &Request, format: Format) -> Result<Self> {
        Self::start(request, format, None, Setup::default())
    }

    /// As [`Self::new`], for frames on a device of the host's. The twins run on that device, unless
    /// the request names another back end or a device. Frames from anywhere else work too, by a copy.
    pub fn on_device(request: &Request, format: Format, device: &BorrowedDevice) -> Result<Self> {
        Self::start(request, format, Some(device), Setup::default())
    }

    /// The fallbacks, and any other part of the request that is not met as it asked.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// Starts work on the next pair. Blocks while too many pairs are in flight.
    pub fn push(&mut self, reference: Frame, distorted: Frame) -> Result<()> {
        self.submit([reference, distorted], Role::Scored)?;
        self.in_each_lane(|lane| lane.collect(lane.executor.lag()))
    }

    /// Starts work on a pair for which there is room. Subsampling and the range overrule `role`.
    pub(crate) fn submit(&mut self, [reference, distorted]: [Frame; 2], role: Role) -> Result<()> {
        self.check(&reference, &distorted)?;
        self.describe([reference.description(), distorted.description()])?;
        self.started.get_or_insert_with(Instant::now);
        let index = self.next_pulled + self.pending.len() as u64;
        let role = if self.is_wanted(index) {
            role
        } else {
            Role::Context
        };
        let is_in_range = self.setup.range.contains(&index);
        let import = reference.import.max(distorted.import);
        let job = Job {
            scored: role == Role::Scored,
            ..Job::new(reference, distorted, index)
        };
        // Devices come first among the lanes, so they work while the CPU does.
        self.in_each_lane(|lane| lane.submit(&job, is_in_range))?;
        self.pending.push_back(role);
        self.update_receipt(import);
        Ok(())
    }

    /// The next pair's scores, if they are ready. Each pushed pair gives exactly one, in order.
    ///
    /// After a device has failed, this first gives the scores that were finished before.
    pub fn pull(&mut self) -> Result<Option<FrameScores>> {
        let collected = self.in_each_lane(|lane| lane.collect(usize::MAX));
        let take = |&role| self.table.take(&mut self.lanes, self.next_pulled, role);
        let Some(mut scores) = self.pending.front().and_then(take) else {
            return collected.map(|()| None);
        };
        self.pending.pop_front();
        scores.is_skipped = !scores.is_scored() && self.is_wanted(self.next_pulled);
        self.next_pulled += 1;
        Ok(Some(scores))
    }

    /// Blocks until every pushed pair is computed. Motion still needs the pair after each.
    pub fn wait(&mut self) -> Result<()> {
        self.in_each_lane(|lane| lane.collect(0))
    }

    /// Ends the stream and lets go of its frames. All remaining scores can then be pulled.
    pub fn finish(&mut self) -> Result<()> {
        if self.duration.is_none() {
            self.interrupt()?;
            self.duration = Some(self.elapsed());
        }
        Ok(())
    }

    /// Scores the latest pairs as if the stream ended here, so that they need not wait for another. The
    /// next pair is then scored as if it began a stream.
    pub(crate) fn interrupt(&mut self) -> Result<()> {
        self.wait()?;
        for lane in &mut self.lanes {
            lane.executor.forget_history(0);
            for unit in &mut lane.units {
                unit.finisher.end(&mut unit.queues);
            }
        }
        Ok(())
    }

    /// Once pair `n` is pushed, the scores of pair `n - max_delay()` can be pulled.
    pub fn max_delay(&self) -> usize {
        let lag = self.lanes.iter().map(|lane| lane.executor.lag()).max();
        lag.unwrap_or(0) + self.table.delay
    }

    /// What has run so far, and where.
    pub fn receipt(&self) -> &Receipt {
        &self.receipt
    }

    /// The pooled scores of the pairs pulled so far.
    pub fn summary(&self) -> Summary {
        let frames = self.next_pulled - self.setup.first_index;
        let aggregates = self.aggregates().into_iter();
        Summary {
            format: self.format,
            frames,
            fps: frames as f64 / self.elapsed().as_secs_f64().max(1e-9),
            metrics: self.table.pooled(),
            aggregates: aggregates.map(|(key, sums)| (key, sums.value())).collect(),
            receipt: self.receipt.clone(),
        }
    }

    /// One feature's value for a pair that cannot be pulled yet, because another feature of it is
    /// waiting for a later pair. Call [`Self::wait`] first.
    pub fn peek(&self, key: &str, index: u64) -> Option<f64> {
        let ahead = index.checked_sub(self.next_pulled)?;
        let value = self.table.peek(&self.lanes, key, ahead as usize);
        value.filter(|_| self.is_wanted(index))
    }

    pub(crate) fn keys(&self) -> &[String] {
        self.table.keys()
    }

    pub(crate) fn named_keys(&self) -> &[String] {
        &self.table.named_keys
    }

    pub(crate) fn format(&self) -> Format {
        self.format
    }

    pub(crate) fn aggregates(&self) -> Vec<(String, Aggregate)> {
        let units = self.lanes.iter().flat_map(|lane| &lane.units);
        units.flat_map(|unit| unit.finisher.aggregates()).collect()
    }

    fn is_wanted(&self, index: u64) -> bool {
        index.is_multiple_of(self.subsample) && self.setup.range.contains(&index)
    }

    fn elapsed(&self) -> Duration {
        self.duration
            .or(self.started.map(|started| started.elapsed()))
            .unwrap_or_default()
    }

    pub(crate) fn check(&self, reference: &Frame, distorted: &Frame) -> Result<()> {
        let (reference, distorted) = (reference.format(), distorted.format());
        if self.duration.is_some() {
            bail!(
                Request,
                "cannot push a pair after the stream has been finished"
            );
        }
        if reference != distorted {
            bail!(
                Picture,
                "the reference is {reference}, but the distorted picture is {distorted}"
            );
        }
        if reference != self.format {
            bail!(
                Picture,
                "the pictures are {reference}, but the stream is {}",
                self.format
            );
        }
        Ok(())
    }

    fn in_each_lane(&mut self, step: impl FnMut(&mut Lane) -> Result<()>) -> Result<()> {
        if self.failure.is_none() {
            self.failure = self.lanes.iter_mut().try_for_each(step).err();
            let imports = self
                .lanes
                .iter()
                .map(|lane| lane.executor.costliest_import(0));
            self.receipt.frame_import = imports.fold(self.receipt.frame_import, FrameImport::max);
        }
        self.failure.clone().map_or(Ok(()), Err)
    }

    fn update_receipt(&mut self, import: FrameImport) {
        let receipt = &mut self.receipt;
        receipt.frame_import = receipt.frame_import.max(import);
        if !self.planned.is_empty() {
            receipt.feature_backends = std::mem::take(&mut self.planned);
            let mut backends = receipt.feature_backends.iter().map(|line| line.backend);
            receipt.backend_used = backends
                .find(|&b| b != Backend::Cpu)
                .unwrap_or(Backend::Cpu);
            if let Some(lane) = self
                .lanes
                .iter()
                .find(|lane| lane.backend == receipt.backend_used)
            {
                receipt.device = lane.device_name.clone();
            }
        }
    }
}
