//! What the user is told about where the work ran.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Backend;

/// What really ran where.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Receipt {
    /// The back end of the first extractor that ran on a device, or the CPU if none did.
    pub backend_used: Backend,
    /// The name of that back end's device.
    pub device: String,
    /// The costliest way by which any extractor got its pixels.
    pub frame_import: FrameImport,
    /// Every extractor, in the order of registration.
    pub feature_backends: Vec<FeatureBackend>,
}

/// One extractor's line in the [`Receipt`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FeatureBackend {
    /// The extractor or twin that ran.
    pub extractor: String,
    /// Where it ran.
    pub backend: Backend,
    /// Why it ran on the CPU when a device was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fallback: Option<String>,
}

/// How pixels reached an extractor, from the cheapest way to the costliest.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum FrameImport {
    /// Read where the host left them.
    #[default]
    Direct,
    /// Copied within the device.
    DeviceCopy,
    /// Moved between host and device, in either direction.
    HostCopy,
}

impl fmt::Display for FrameImport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Direct => "direct",
            Self::DeviceCopy => "device-copy",
            Self::HostCopy => "host-copy",
        })
    }
}
