//! A model without a scorer, for a program that keeps the features' values itself.

use crate::dispatch::{BoundModel, Resolved, provider};
use crate::{ModelSpec, Request, Result};

/// Turns the values of features into a model's score.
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

    /// The model's score, for one value of each of [`Self::input_keys`].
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
pub fn feature_key(name: &str) -> &str {
    provider(name).map_or(name, |(_, key)| key)
}
