//! libvmaf's JSON model format.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::{Input, Model, Rescale, Svm, Transform};
use crate::ModelSpec;

#[derive(Deserialize)]
struct File {
    model_dict: Option<Definition>,
    /// The first model of a bootstrap collection.
    #[serde(rename = "0")]
    collection: Option<serde::de::IgnoredAny>,
}

#[derive(Deserialize)]
struct Definition {
    model: String,
    feature_names: Vec<String>,
    #[serde(default)]
    feature_opts_dicts: Vec<Map<String, Value>>,
    norm_type: Normalisation,
    /// The score's, then each feature's.
    #[serde(default)]
    slopes: Vec<f64>,
    #[serde(default)]
    intercepts: Vec<f64>,
    score_clip: Option<[f64; 2]>,
    score_transform: Option<Transform>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Normalisation {
    None,
    LinearRescale,
}

pub(super) fn parse(bytes: &[u8], spec: &ModelSpec) -> Result<Model, String> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let file: File = serde_json::from_str(&text)
        .map_err(|cause| format!("it is not a libvmaf JSON model ({cause})"))?;
    let definition = match (file.model_dict, file.collection) {
        (Some(definition), _) => definition,
        (None, Some(_)) => return Err("bootstrap collections are not supported".into()),
        (None, None) => return Err("it is not a libvmaf JSON model (no model_dict)".into()),
    };
    if definition.feature_names.is_empty() {
        return Err("it names no feature".into());
    }
    if definition.score_clip.is_some_and(|[low, high]| low > high) {
        return Err("its score_clip has the larger bound first".into());
    }
    let inputs = definition
        .feature_names
        .iter()
        .enumerate()
        .map(|(index, feature)| {
            let options = definition
                .feature_opts_dicts
                .get(index)
                .into_iter()
                .flatten();
            Ok(Input {
                feature: feature.clone(),
                options: options
                    .map(|(key, value)| (key.clone(), option_text(value)))
                    .collect(),
                scale: definition.rescale(index + 1)?,
            })
        });
    let inputs = inputs.collect::<Result<Vec<_>, String>>()?;
    let score_scale = definition.rescale(0)?;
    let transform = definition
        .score_transform
        .filter(|t| t.enabled || spec.enable_transform);
    transform.as_ref().map(Transform::check).transpose()?;
    Ok(Model {
        svm: Svm::parse(&definition.model, inputs.len())?,
        inputs,
        score_scale,
        transform,
        clip: definition.score_clip.filter(|_| !spec.disable_clip),
    })
}

impl Definition {
    fn rescale(&self, index: usize) -> Result<Rescale, String> {
        match (
            &self.norm_type,
            self.slopes.get(index),
            self.intercepts.get(index),
        ) {
            (Normalisation::None, ..) => Ok(Rescale {
                slope: 1.0,
                intercept: 0.0,
            }),
            (_, Some(&slope), Some(&intercept)) => Ok(Rescale { slope, intercept }),
            _ => Err("it needs a slope and an intercept for the score and each feature".into()),
        }
    }
}

fn option_text(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
}
