//! A sentence for the log, and the error code that FFmpeg gets.

use std::ffi::c_int;

use ffmpeg_sys_next::{AVERROR, AVERROR_BUG, AVERROR_EXTERNAL, EINVAL, EIO, ENODEV, ENOMEM};
use vmaf_twin::ErrorKind;

pub type Result<T> = std::result::Result<T, Failure>;

pub struct Failure {
    pub code: c_int,
    pub message: String,
}

impl Failure {
    pub fn invalid(message: String) -> Self {
        Self {
            code: AVERROR(EINVAL),
            message,
        }
    }

    pub fn out_of_memory() -> Self {
        Self {
            code: AVERROR(ENOMEM),
            message: "out of memory".into(),
        }
    }

    pub fn bug() -> Self {
        Self {
            code: AVERROR_BUG,
            message: "internal error in vmaf-twin; no score is given".into(),
        }
    }
}

impl From<vmaf_twin::Error> for Failure {
    fn from(error: vmaf_twin::Error) -> Self {
        let code = match error.kind() {
            ErrorKind::Unavailable => AVERROR(ENODEV),
            ErrorKind::Device | ErrorKind::Internal => AVERROR_EXTERNAL,
            ErrorKind::Memory => AVERROR(ffmpeg_sys_next::ENOMEM),
            ErrorKind::Io => AVERROR(EIO),
            _ => AVERROR(EINVAL),
        };
        Self {
            code,
            message: error.to_string(),
        }
    }
}

impl From<vmaf_twin_media::Error> for Failure {
    fn from(error: vmaf_twin_media::Error) -> Self {
        match error {
            vmaf_twin_media::Error::OutOfMemory => Self::out_of_memory(),
            other => Self::invalid(other.to_string()),
        }
    }
}

impl From<serde_json::Error> for Failure {
    fn from(error: serde_json::Error) -> Self {
        Self {
            code: AVERROR_BUG,
            message: format!("cannot write the scores as JSON: {error}"),
        }
    }
}
