//! VMAF and its sister metrics on the CPU, CUDA and Vulkan, with libvmaf's numbers.
//!
//! Describe the work in a [`Request`], push pairs of [`Frame`]s into a [`Scorer`], and pull
//! [`FrameScores`] as they finish. The [`Receipt`] says what really ran where.
//!
//! ```
//! use vmaf_twin::{Chroma, Format, Frame, Layout, Request, Scorer};
//!
//! let format = Format::new(320, 240, Chroma::Yuv420, 8)?;
//! let grey = |level| Frame::packed(format, Layout::Planar, vec![level; 320 * 240 * 3 / 2]);
//!
//! let mut request = Request::default();
//! request.models.clear();
//! request.features.push("psnr=enable_mse=true".parse()?);
//!
//! let mut scorer = Scorer::new(&request, format)?;
//! scorer.push(grey(100)?, grey(102)?)?;
//! scorer.finish()?;
//! while let Some(scores) = scorer.pull()? {
//!     assert_eq!(scores.get("mse_y"), Some(4.0));
//! }
//! # Ok::<(), vmaf_twin::Error>(())
//! ```

#![deny(unsafe_code)]
#![warn(missing_docs)]

mod backend;
mod dispatch;
mod error;
mod extractor;
mod frame;
#[doc(hidden)]
pub mod live;
mod model;
mod report;
mod scorer;

pub use backend::Backend;
pub use backend::vulkan::host::{
    VulkanHandles, VulkanImage, VulkanImageLock, VulkanImageState, VulkanQueueLock,
};
pub use dispatch::{
    BackendChoice, FeatureBackend, FeatureSpec, FrameImport, ModelSpec, Receipt, Request, Warning,
};
pub use error::{Error, ErrorKind, Result};
pub use extractor::{ExtractorInfo, OptionInfo, OptionKind, extractors};
pub use frame::{BorrowedDevice, Chroma, Format, Frame, HostPlanes, Layout};
#[doc(hidden)]
pub use report::OutputFile;
pub use report::{Precision, Report, ReportFormat};
#[doc(hidden)]
pub use scorer::for_c;
pub use scorer::{FrameScores, PoolMethod, Pooled, Scorer, Summary};

#[cfg(doctest)]
#[doc = include_str!("../../docs/rust-api.md")]
struct Guide;
