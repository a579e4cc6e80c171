//! Models: support vector regression from features to a score.

mod built_in;
mod file;
mod svm;
mod transform;

use std::io::Read;
use std::path::Path;

pub(crate) use built_in::is_built_in;

use crate::dispatch::ModelSource;
use crate::error::{bail, error};
use crate::{ModelSpec, Result};
use svm::Svm;
use transform::Transform;

/// Thirty times the largest of Netflix's model collections.
const MAX_FILE_BYTES: u64 = 64 << 20;

/// A feature that a model takes, with the options that it wants it computed with.
pub(crate) struct Input {
    pub feature: String,
    pub options: Vec<(String, String)>,
    scale: Rescale,
}

/// A linear map from a value's own range to the one that the regression was trained in.
#[derive(Clone, Copy)]
struct Rescale {
    slope: f64,
    intercept: f64,
}

pub(crate) struct Model {
    inputs: Vec<Input>,
    svm: Svm,
    score_scale: Rescale,
    transform: Option<Transform>,
    clip: Option<[f64; 2]>,
}

impl Model {
    pub fn load(spec: &ModelSpec) -> Result<Self> {
        let bytes = match &spec.source {
            ModelSource::BuiltIn(version) => built_in::bytes(version)?,
            ModelSource::File(path) => read(path)?.into(),
        };
        file::parse(&bytes, spec)
            .map_err(|cause| error!(Model, "cannot use model {}: {cause}", spec.source()))
    }

    pub fn inputs(&self) -> &[Input] {
        &self.inputs
    }

    /// The score for one value of each input. The values are rescaled in place.
    pub fn predict(&self, features: &mut [f64]) -> f64 {
        for (value, input) in features.iter_mut().zip(&self.inputs) {
            *value = input.scale.slope * *value + input.scale.intercept;
        }
        let raw =
            (self.svm.predict(features) - self.score_scale.intercept) / self.score_scale.slope;
        let score = self
            .transform
            .as_ref()
            .map_or(raw, |transform| transform.apply(raw));
        self.clip
            .map_or(score, |[low, high]| score.clamp(low, high))
    }
}

fn read(path: &Path) -> Result<Vec<u8>> {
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
