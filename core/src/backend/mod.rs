//! Back ends run kernels. They know no extractor by name.

mod catalogue;
pub(crate) mod cpu;
pub(crate) mod cuda;
pub(crate) mod gpu;
mod table;
pub(crate) mod vulkan;

use std::cell::OnceCell;
use std::ops::Range;

pub use catalogue::Backend;
use catalogue::Driver;
pub(crate) use gpu::{DeviceFeature, DeviceInfo};

use crate::error::error;
use crate::extractor::{Kernel, Reads};
use crate::frame::HostFrame;
use crate::{Frame, FrameImport, Result};

/// The most earlier reference frames that a kernel can read.
pub(crate) const MAX_HISTORY: usize = 2;

/// A frame for the back ends to share. However many need it in system memory, it is downloaded once.
pub(crate) struct Source {
    pub frame: Frame,
    on_host: OnceCell<Result<HostFrame>>,
}

impl Source {
    pub fn new(frame: Frame) -> Self {
        Self {
            frame,
            on_host: OnceCell::new(),
        }
    }

    pub fn on_host(&self) -> Result<HostFrame> {
        self.on_host.get_or_init(|| self.frame.to_host()).clone()
    }
}

/// One pair to work on.
pub(crate) struct Job {
    pub reference: Source,
    pub distorted: Source,
    /// False if subsampling leaves it out, so that only the kernels that need every frame run.
    pub scored: bool,
    /// The pair's position in the stream.
    pub index: u64,
}

impl Job {
    /// A job for kernels that read one picture.
    pub fn of_one(frame: &Frame) -> Self {
        Self {
            reference: Source::new(frame.clone()),
            distorted: Source::new(frame.clone()),
            scored: true,
            index: 0,
        }
    }
}

/// A kernel, and where its sums lie among those of its back end.
pub(crate) struct KernelEntry {
    pub kernel: Box<dyn Kernel>,
    pub sums: Range<usize>,
    pub every_frame: bool,
}

/// The kernels that one back end runs on each pair.
#[derive(Default)]
pub(crate) struct Kernels {
    pub entries: Vec<KernelEntry>,
    /// What any of them reads.
    pub reads: Reads,
}

impl Kernels {
    /// One kernel, for every frame.
    pub fn of_one(kernel: Box<dyn Kernel>, reads: Reads) -> Self {
        let mut kernels = Self::default();
        kernels.add(kernel, reads, true);
        kernels
    }

    pub fn add(
        &mut self,
        kernel: Box<dyn Kernel>,
        reads: Reads,
        every_frame: bool,
    ) -> Range<usize> {
        self.reads = self.reads.and(reads);
        let sums = self.sums()..self.sums() + kernel.sums();
        self.entries.push(KernelEntry {
            kernel,
            sums: sums.clone(),
            every_frame,
        });
        sums
    }

    pub fn sums(&self) -> usize {
        self.entries.last().map_or(0, |entry| entry.sums.end)
    }
}

/// Runs one back end's kernels on a stream of pairs, several at a time.
pub(crate) trait Executor: Send {
    /// How many jobs may stay uncollected when the next is submitted.
    fn lag(&self) -> usize;

    fn submit(&mut self, job: &Job) -> Result<()>;

    /// Gives the sums of the oldest job, or false if it is not done and `wait` is not set.
    fn collect(&mut self, wait: bool, sums: &mut Vec<i64>) -> Result<bool>;

    /// Runs a job, and returns the picture that it makes. Only a device's program makes one.
    fn make_picture(&mut self, _job: &Job) -> Result<Frame> {
        Err(error!(Device, "these kernels make no picture"))
    }

    /// Releases the earlier frames that were kept. Every job must have been collected first.
    fn forget_history(&mut self);

    /// The most expensive kind of frame copy that this executor has made.
    fn costliest_import(&self) -> FrameImport;
}

/// The latest frames of one input, in whatever form a back end reads them.
pub(crate) struct History<T> {
    newest_first: [Option<T>; MAX_HISTORY],
    depth: usize,
}

impl<T: Clone> History<T> {
    pub fn new(depth: usize) -> Self {
        Self {
            newest_first: [const { None }; MAX_HISTORY],
            depth,
        }
    }

    /// Records a frame, and returns those before it. `current` takes the place of any that do not exist.
    pub fn advance(&mut self, current: &T) -> [T; MAX_HISTORY] {
        let earlier = self
            .newest_first
            .clone()
            .map(|frame| frame.unwrap_or_else(|| current.clone()));
        if let Some(oldest) = self.newest_first[..self.depth].last_mut() {
            *oldest = Some(current.clone());
            self.newest_first[..self.depth].rotate_right(1);
        }
        earlier
    }

    pub fn clear(&mut self) {
        *self = Self::new(self.depth);
    }
}
