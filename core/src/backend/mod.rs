//! Back ends run kernels. They know no extractor by name.

pub(crate) mod cpu;
pub(crate) mod cuda;
pub(crate) mod gpu;
pub(crate) mod vulkan;

use std::cell::OnceCell;
use std::fmt;
use std::ops::Range;
use std::str::FromStr;

pub(crate) use gpu::{DeviceFeature, DeviceInfo};

use crate::error::bail;
use crate::extractor::Kernel;
use crate::frame::HostFrame;
use crate::{Error, ErrorKind, Frame, FrameImport, Result};

/// A place where extractors run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Backend {
    /// The processor.
    Cpu,
    /// An NVIDIA card, through its driver.
    Cuda,
    /// Any card with a Vulkan driver.
    Vulkan,
}

impl Backend {
    /// The device back ends, in the order in which `auto` tries them.
    pub const DEVICES: &[Self] = &[Self::Cuda, Self::Vulkan];

    /// The names of its devices, in the order of the indices that [`Request::device`] takes.
    /// The error says why a driver cannot start.
    ///
    /// [`Request::device`]: crate::Request::device
    pub fn devices(self) -> Result<Vec<String>> {
        match self {
            Self::Cpu => Ok(vec![cpu::name()]),
            Self::Cuda => cuda::devices().map(|(_, names)| names),
            Self::Vulkan => vulkan::device_names(),
        }
        .map_err(|cause| Error::new(ErrorKind::Unavailable, cause))
    }

    /// Refuses a back end whose kernels the build left out.
    pub(crate) fn check_built(self) -> Result<(), String> {
        match option_env!("VMAF_WITHOUT_BACKENDS") {
            Some(names) if names.contains(&self.to_string()) => {
                Err("this build left it out".into())
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn refuse_reserved(name: &str) -> Result<()> {
        if matches!(name, "sycl" | "metal" | "hip") {
            bail!(
                Unavailable,
                "the {name} backend is unavailable; use vulkan for this card"
            );
        }
        Ok(())
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Cpu => "cpu",
            Self::Cuda => "cuda",
            Self::Vulkan => "vulkan",
        })
    }
}

impl FromStr for Backend {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let name = text.trim().to_ascii_lowercase();
        Self::refuse_reserved(&name)?;
        match Self::DEVICES
            .iter()
            .copied()
            .chain([Self::Cpu])
            .find(|b| b.to_string() == name)
        {
            Some(backend) => Ok(backend),
            None => bail!(
                Request,
                "unknown backend '{text}'; the backends are cpu, cuda and vulkan"
            ),
        }
    }
}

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
}

impl Kernels {
    pub fn add(&mut self, kernel: Box<dyn Kernel>, every_frame: bool) -> Range<usize> {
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

    pub fn history(&self) -> usize {
        self.entries
            .iter()
            .map(|entry| entry.kernel.history())
            .max()
            .unwrap_or(0)
    }

    pub fn distorted_history(&self) -> usize {
        let mut kernels = self.entries.iter().map(|entry| &entry.kernel);
        kernels
            .any(|kernel| kernel.reads_earlier_distorted())
            .into()
    }
}

/// Runs one back end's kernels on a stream of pairs, several at a time.
pub(crate) trait Executor: Send {
    /// How many jobs may stay uncollected when the next is submitted.
    fn lag(&self) -> usize;

    fn submit(&mut self, job: &Job) -> Result<()>;

    /// Gives the sums of the oldest job, or false if it is not done and `wait` is not set.
    fn collect(&mut self, wait: bool, sums: &mut Vec<i64>) -> Result<bool>;

    /// Lets go of the earlier frames, once every job is collected.
    fn forget_history(&mut self);

    /// The costliest copy that it has made.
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

    /// Records a frame, and returns those before it. Where the stream has none, it stands in itself.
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
