//! Turns files and FFmpeg's frames into vmaf-twin's, through libav 5.1 or later.
//!
//! The command and the filter share this crate. Its API is theirs alone, and may change.

#[cfg(feature = "decode")]
mod decode;
mod description;
mod frame;
mod hardware;
mod shape;

#[cfg(feature = "decode")]
pub use decode::{Decoder, Nvdec, Options, Outline, Parallelism, Spare, Stock};
pub use description::describe;
pub use frame::{OwnedFrame, SoftwareFrame};
pub use hardware::{DeviceRef, lend_cuda};
pub use shape::{Extent, Shape, Storage, sampling_of};

pub(crate) fn unreadable(cause: impl Into<String>) -> Error {
    Error::Unreadable(cause.into())
}

pub type Result<T> = std::result::Result<T, Error>;

/// Its message is a cause, for the caller to put after the name of the file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("there is not enough memory")]
    OutOfMemory,
    #[error("{0}")]
    Unreadable(String),
    #[error(transparent)]
    Picture(#[from] vmaf_twin::Error),
}
