//! What the device back ends share.

mod info;

use std::sync::Arc;

pub(crate) use info::{DeviceFeature, DeviceInfo};

use crate::error::bail;
use crate::{Backend, Result};

pub(crate) trait Device: Send + Sync {
    fn info(&self) -> &DeviceInfo;
}

pub(crate) struct Selection<'a> {
    pub wanted: Option<&'a str>,
    pub hardware_only: bool,
}

pub(crate) fn open(backend: Backend, _: Selection) -> Result<Arc<dyn Device>> {
    bail!(Unavailable, "the {backend} backend is not in this build")
}
