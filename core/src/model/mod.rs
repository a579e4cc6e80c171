//! Models: support vector regression from features to a score.

mod bootstrap;
mod built_in;
mod file;
mod regression;
mod svm;
mod transform;

use std::io::Read;
use std::path::Path;

pub(crate) use built_in::is_built_in;

use crate::dispatch::ModelSource;
use crate::error::{bail, error};
use crate::{ModelSpec, Result};
use bootstrap::Bootstrap;
use regression::Regression;

/// Thirty times the largest of Netflix's model collections.
const MAX_FILE_BYTES: u64 = 64 << 20;

/// A feature that a model takes, with the options that it wants it computed with.
#[derive(PartialEq)]
pub(crate) struct Input {
    pub feature: String,
    pub options: Vec<(String, String)>,
}

pub(crate) struct Model {
    inputs: Vec<Input>,
    regression: Regression,
    /// A collection has one.
    pub bootstrap: Option<Bootstrap>,
}

impl Model {
    pub fn load(spec: &ModelSpec) -> Result<Self> {
        let bytes = match &spec.source {
            ModelSource::BuiltIn(version) => built_in::bytes(version)?,
            ModelSource::File(path) => read(path)?.into(),
            ModelSource::Kept(_, bytes) => (**bytes).into(),
        };
        file::parse(&bytes, spec)
            .map_err(|cause| error!(Model, "cannot use model {}: {cause}", spec.source()))
    }

    pub fn inputs(&self) -> &[Input] {
        &self.inputs
    }

    /// The score for one value of each input.
    pub fn predict(&self, inputs: &[f64]) -> f64 {
        self.regression.finish(self.regression.raw_score(inputs))
    }
}

pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|cause| error!(Model, "cannot read model {}: {cause}", path.display()))?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        bail!(
            Model,
            "model {} is over the limit of {} MiB",
            path.display(),
            MAX_FILE_BYTES >> 20
        );
    }
    Ok(bytes)
}
