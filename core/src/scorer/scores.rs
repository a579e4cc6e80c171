//! The values of one pair.

use std::sync::Arc;

use crate::DamageMap;

/// The keys of a run, shared by all its frames.
#[derive(Debug)]
pub(super) struct Keys {
    pub names: Vec<String>,
    /// Where the models' keys start. They come last.
    pub first_model: usize,
}

/// The scores of one pair of frames.
#[derive(Debug, Clone)]
pub struct FrameScores {
    pub(super) index: u64,
    pub(super) keys: Arc<Keys>,
    pub(super) values: Vec<f64>,
    pub(super) maps: Vec<DamageMap>,
    pub(super) is_skipped: bool,
}

impl FrameScores {
    /// Values from elsewhere, for a [`Report`](crate::Report). None of them counts as a model's score.
    pub fn new(index: u64, values: impl IntoIterator<Item = (String, f64)>) -> Self {
        let (names, values): (Vec<_>, _) = values.into_iter().unzip();
        let first_model = names.len();
        Self {
            index,
            keys: Arc::new(Keys { names, first_model }),
            values,
            maps: Vec::new(),
            is_skipped: false,
        }
    }

    /// Says which key has the first model's score. To save memory, it shares the keys of `earlier`
    /// if they are the same.
    pub(crate) fn with_model(mut self, model: Option<&str>, earlier: Option<&Self>) -> Self {
        let names = &self.keys.names;
        let first_model = names.iter().position(|name| Some(name.as_str()) == model);
        let first_model = first_model.unwrap_or(names.len());
        self.keys = match earlier.map(|earlier| &earlier.keys) {
            Some(keys) if keys.names == *names && keys.first_model == first_model => keys.clone(),
            _ => Arc::new(Keys {
                names: names.clone(),
                first_model,
            }),
        };
        self
    }

    /// The pair's position in the stream, from zero.
    pub fn index(&self) -> u64 {
        self.index
    }

    /// Whether it has no values because scoring could not keep up.
    pub fn is_skipped(&self) -> bool {
        self.is_skipped
    }

    /// False for a pair that subsampling left out or that was skipped, which has no values.
    pub fn is_scored(&self) -> bool {
        !self.values.is_empty()
    }

    /// Each value under libvmaf's key, in libvmaf's order: features first, then models.
    pub fn iter(&self) -> impl Iterator<Item = (&str, f64)> {
        self.keys
            .names
            .iter()
            .map(String::as_str)
            .zip(self.values.iter().copied())
    }

    /// The value of one key.
    pub fn get(&self, key: &str) -> Option<f64> {
        self.iter()
            .find(|(name, _)| *name == key)
            .map(|(_, value)| value)
    }

    /// Where the damage is, if [`Request::maps`](crate::Request::maps) asks for that.
    pub fn maps(&self) -> &[DamageMap] {
        &self.maps
    }

    pub(crate) fn model_key(&self) -> Option<&str> {
        self.keys
            .names
            .get(self.keys.first_model)
            .map(String::as_str)
    }

    /// The first model's score.
    pub fn score(&self) -> Option<f64> {
        self.values.get(self.keys.first_model).copied()
    }
}
