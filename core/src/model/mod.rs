//! Models: support vector regression from features to a score.

mod bootstrap;
mod built_in;
mod file;
mod predictor;
mod regression;
mod svm;
mod transform;

use std::io::Read;
use std::path::Path;

pub(crate) use built_in::{is_built_in, parameters};
pub use predictor::{Predictor, feature_key};

use crate::dispatch::ModelSource;
use crate::error::{bail, error};
use crate::{ModelSpec, Result, memory};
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
    /// Of its file, in hexadecimal.
    pub sha256: String,
}

impl Model {
    pub fn load(spec: &ModelSpec) -> Result<Self> {
        let bytes = match &spec.source {
            ModelSource::BuiltIn(version) => built_in::bytes(version)?,
            ModelSource::File(path) => read(path)?.into(),
            ModelSource::Kept(_, bytes) => bytes[..].into(),
        };
        memory::require_for_parsing(&bytes, &format!("for model {}", spec.source()))?;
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
    let name = path.display();
    let unreadable = |cause| error!(Model, "cannot read model {name}: {cause}");
    let (file, mut bytes) = (std::fs::File::open(path).map_err(unreadable)?, Vec::new());
    // A pipe states no length, so what is read has the limit too.
    let stated = file.metadata().map_err(unreadable)?.len();
    if stated <= MAX_FILE_BYTES {
        let mut start = file.take(MAX_FILE_BYTES + 1);
        start.read_to_end(&mut bytes).map_err(unreadable)?;
    }
    if stated.max(bytes.len() as u64) > MAX_FILE_BYTES {
        let limit = MAX_FILE_BYTES >> 20;
        bail!(Model, "model {name} is over the limit of {limit} MiB");
    }
    Ok(bytes)
}
