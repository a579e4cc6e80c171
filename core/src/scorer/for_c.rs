//! What the C library needs beyond the public API. It is no part of that, and may change.
//!
//! libvmaf's API keeps every value, takes more from the caller, and predicts, pools and reports
//! on demand. So the steps that a [`Scorer`] takes in one go are offered here one by one.

use std::path::Path;
use std::sync::Arc;

use super::pooling::Pool;
use super::scores::Keys;
use super::start::open_devices;
pub use crate::backend::cuda::{CudaMemory, primary_cuda_device};
use crate::dispatch::{BoundModel, ModelSource, Resolved, plan, provider};
use crate::{
    Backend, BackendChoice, BorrowedDevice, FeatureBackend, Format, FrameScores, ModelSpec, Pooled,
    Request, Result, Scorer,
};

/// The model in this file, which is read now and never again.
pub fn read_model(path: &Path) -> Result<ModelSpec> {
    let mut spec = ModelSpec::default();
    spec.source = ModelSource::Kept(path.to_owned(), crate::model::read(path)?.into());
    Ok(spec)
}

/// A model on its own.
pub struct Predictor(BoundModel);

impl Predictor {
    /// Loads the model, and checks its features and their options.
    pub fn new(spec: &ModelSpec) -> Result<Self> {
        let request = Request {
            models: vec![spec.clone()],
            ..Request::default()
        };
        Ok(Self(Resolved::new(&request)?.models.remove(0)))
    }

    /// The keys of the values that it takes, in their order.
    pub fn input_keys(&self) -> &[String] {
        &self.0.input_keys
    }

    /// Whether it gives a confidence interval.
    pub fn is_collection(&self) -> bool {
        self.0.model.bootstrap.is_some()
    }

    /// The model's score.
    pub fn score(&self, inputs: &[f64]) -> f64 {
        self.0.model.predict(inputs)
    }

    /// A collection's further keys and values. The last four are the mean, the deviation and the
    /// two ends of the interval.
    pub fn collection_scores(&self, inputs: &[f64]) -> Vec<(String, f64)> {
        let Some(bootstrap) = &self.0.model.bootstrap else {
            return Vec::new();
        };
        let mut values = Vec::new();
        bootstrap.predict(inputs, &mut Vec::new(), &mut values);
        bootstrap.keys(&self.0.name).zip(values).collect()
    }
}

/// The key in reports of a feature that model files know by this name. Any other name is its own key.
pub fn key_of(name: &str) -> &str {
    provider(name).map_or(name, |(_, key)| key)
}

/// One feature's value for a pair that cannot be pulled yet, because another feature's is missing.
pub fn peek(scorer: &Scorer, key: &str, index: u64) -> Option<f64> {
    let ahead = index.checked_sub(scorer.pulled)?;
    let value = scorer.table.peek(&scorer.lanes, key, ahead as usize);
    value.filter(|_| index.is_multiple_of(scorer.subsample))
}

/// The back end of the first hardware device, or the CPU if there is none.
pub fn first_hardware() -> Result<Backend> {
    let request = Request {
        backend: BackendChoice::FirstHardware,
        ..Request::default()
    };
    Ok(open_devices(&request, &Resolved::default(), None)?.0)
}

/// Where a scorer would run each extractor.
pub fn placement(
    request: &Request,
    format: Format,
    host: Option<&BorrowedDevice>,
) -> Result<Vec<FeatureBackend>> {
    let mut resolved = Resolved::new(request)?;
    let (chosen, devices) = open_devices(request, &resolved, host)?;
    let descriptions: Vec<_> = devices.iter().map(|device| device.info()).collect();
    plan(request, &mut resolved, format, chosen, &descriptions)
}

/// Who asked for the first extractor that reads U and V, if one does.
pub fn chroma_reader(request: &Request, format: Format) -> Result<Option<String>> {
    for instance in Resolved::new(request)?.instances {
        let extraction = (instance.extractor.prepare)(&[&instance.options], format)?;
        if format.has_chroma() && extraction.kernel.reads_chroma() {
            return Ok(Some(instance.subject));
        }
    }
    Ok(None)
}

/// Pools values, if there are any.
pub fn pool(values: impl IntoIterator<Item = f64>) -> Option<Pooled> {
    let mut pool = Pool::default();
    values.into_iter().for_each(|value| pool.add(value));
    pool.pooled()
}

/// A frame for a [`Report`](crate::Report).
pub fn frame_scores(index: u64, scores: impl IntoIterator<Item = (String, f64)>) -> FrameScores {
    let (names, values): (Vec<_>, _) = scores.into_iter().unzip();
    let first_model = names.len();
    FrameScores {
        index,
        keys: Arc::new(Keys { names, first_model }),
        values,
        is_skipped: false,
    }
}
