//! brisque's support vector regression, from OpenCV's two files.

use std::borrow::Cow;
use std::path::Path;

use crate::error::error;
use crate::{Result, model};

pub const FEATURES: usize = 36;

pub struct Model {
    /// Each feature's least value in training, then its greatest.
    ranges: [[f64; FEATURES]; 2],
    gamma: f64,
    rho: f64,
    weights: Vec<f64>,
    vectors: Vec<[f64; FEATURES]>,
}

/// The numbers from a key up to the next. OpenCV's dialect is not YAML that a library would take.
fn numbers(text: &str, key: &str) -> Option<Vec<f64>> {
    let words = text
        .split_once(&format!(" {key}:"))?
        .1
        .split(|c: char| c.is_whitespace() || "[],".contains(c));
    let words = words
        .filter(|word| !["", "-"].contains(word))
        .take_while(|word| !word.ends_with(':'));
    words
        .map(|word| word.parse().ok().filter(|number: &f64| number.is_finite()))
        .collect()
}

impl Model {
    /// A path names the model's file. That of the ranges lies beside it, with `range` for `model` in its name.
    pub fn load(path: Option<&Path>) -> Result<Self> {
        let read = |kind: &str| match path {
            None => model::parameters(
                &format!("brisque_{kind}_live"),
                "install opencv-data, or set the option model_path",
            ),
            Some(path) => {
                let name = path
                    .file_name()
                    .unwrap_or_default()
                    .to_string_lossy()
                    .replace("model", kind);
                model::read(&path.with_file_name(name)).map(Cow::Owned)
            }
        };
        let (regression, ranges) = (read("model")?, read("range")?);
        Self::parse(&String::from_utf8_lossy(&regression), &String::from_utf8_lossy(&ranges)).ok_or_else(|| {
            error!(
                Model,
                "brisque's model_path must name an RBF regression on {FEATURES} features as OpenCV writes it, such as \
                 brisque_model_live.yml, with its ranges beside it, such as brisque_range_live.yml"
            )
        })
    }

    fn parse(regression: &str, ranges: &str) -> Option<Self> {
        let rows = |text, key| {
            Some(
                bytemuck::try_cast_slice::<_, [f64; FEATURES]>(&numbers(text, key)?)
                    .ok()?
                    .to_vec(),
            )
        };
        let model = Self {
            ranges: rows(ranges, "data")?.try_into().ok()?,
            gamma: *numbers(regression, "gamma")?.first()?,
            rho: *numbers(regression, "rho")?.first()?,
            weights: numbers(regression, "alpha")?,
            vectors: rows(regression, "support_vectors")?,
        };
        (regression.contains("type: RBF") && model.weights.len() == model.vectors.len())
            .then_some(model)
    }

    pub fn predict(&self, features: &[f64]) -> f64 {
        let [least, most] = &self.ranges;
        let point: [f64; FEATURES] = std::array::from_fn(|at| {
            2.0 * (features[at] - least[at]) / (most[at] - least[at]) - 1.0
        });
        let distance = |vector: &[f64]| {
            vector
                .iter()
                .zip(point)
                .map(|(own, other)| (own - other).powi(2))
                .sum::<f64>()
        };
        let terms = self.vectors.iter().zip(&self.weights);
        terms
            .map(|(vector, weight)| weight * (-self.gamma * distance(vector)).exp())
            .sum::<f64>()
            - self.rho
    }
}
