//! A loaded model or collection.

use vmaf_twin::{ModelSpec, Predictor};

use crate::boundary::{Failure, Result};

pub struct Model {
    pub spec: ModelSpec,
    /// Overloads may come one option at a time and be valid only together, so an error in them is
    /// stored here and reported when the model is used.
    predictor: vmaf_twin::Result<Predictor>,
}

impl Model {
    pub fn new(spec: ModelSpec, collection: bool) -> Result<Self> {
        let (predictor, source) = (Predictor::new(&spec)?, spec.source());
        if predictor.is_collection() != collection {
            // Programs try one kind and then the other.
            let kind = if collection { "not " } else { "" };
            return Err(Failure::invalid(format!("{source} is {kind}a model collection")).quiet());
        }
        let predictor = Ok(predictor);
        Ok(Self { spec, predictor })
    }

    /// The model that gives this collection's own score.
    pub fn first_member(&self) -> Self {
        Self {
            spec: self.spec.clone(),
            predictor: Predictor::new(&self.spec),
        }
    }

    pub fn overload(&mut self, extractor: &str, options: &[(String, String)]) -> Result {
        for (key, value) in options {
            self.spec.set(&format!("{extractor}.{key}"), value)?;
        }
        self.predictor = Predictor::new(&self.spec);
        Ok(())
    }

    pub fn predictor(&self) -> Result<&Predictor> {
        (self.predictor.as_ref()).map_err(|error| error.clone().into())
    }
}
