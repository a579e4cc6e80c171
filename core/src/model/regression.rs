//! One trained regression, from features to a score.

use super::svm::{MAX_FEATURES, Svm};
use super::transform::Transform;

/// A linear map from a value's own range to the one that the regression was trained in.
#[derive(Clone, Copy)]
pub(super) struct Rescale {
    pub slope: f64,
    pub intercept: f64,
}

impl Rescale {
    fn apply(self, value: f64) -> f64 {
        self.slope * value + self.intercept
    }

    fn undo(self, value: f64) -> f64 {
        (value - self.intercept) / self.slope
    }
}

/// Where speed_chroma is zero, as on grey video, the v1 models estimate it from the loss in adm3.
pub(super) struct ChromaFromLuma {
    pub factor: f64,
    /// Positions among the regression's features.
    pub luma: usize,
    pub chroma: usize,
}

pub(super) struct Regression {
    /// For each of its features, the position among the model's inputs, and the scale.
    pub features: Vec<(usize, Rescale)>,
    pub chroma_from_luma: Option<ChromaFromLuma>,
    pub svm: Svm,
    pub score_scale: Rescale,
    pub transform: Option<Transform>,
    pub clip: Option<[f64; 2]>,
}

impl Regression {
    /// The score before [`Self::finish`].
    pub fn raw_score(&self, inputs: &[f64]) -> f64 {
        let point = &mut [0.0; MAX_FEATURES][..self.features.len()];
        for (value, &(input, scale)) in point.iter_mut().zip(&self.features) {
            *value = scale.apply(inputs[input]);
        }
        if let Some(ChromaFromLuma {
            factor,
            luma,
            chroma,
        }) = self.chroma_from_luma
        {
            let (luma_scale, chroma_scale) = (self.features[luma].1, self.features[chroma].1);
            if chroma_scale.undo(point[chroma]) == 0.0 {
                point[chroma] = chroma_scale.apply(factor - factor * luma_scale.undo(point[luma]));
            }
        }
        self.score_scale.undo(self.svm.predict(point))
    }

    /// Transforms and clips.
    pub fn finish(&self, raw: f64) -> f64 {
        let transform = self.transform.as_ref();
        let score = transform.map_or(raw, |transform| transform.apply(raw));
        self.clip
            .map_or(score, |[low, high]| score.clamp(low, high))
    }
}
