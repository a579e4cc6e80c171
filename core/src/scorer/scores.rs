use std::sync::Arc;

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
    /// Whether it has no values because scoring could not keep up.
    pub(crate) is_skipped: bool,
}

impl FrameScores {
    /// The pair's position in the stream, from zero.
    pub fn index(&self) -> u64 {
        self.index
    }

    /// False for a pair that subsampling left out, which has no values.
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

    /// The first model's score.
    pub fn score(&self) -> Option<f64> {
        self.values.get(self.keys.first_model).copied()
    }
}
