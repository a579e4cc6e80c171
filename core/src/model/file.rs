//! libvmaf's JSON model format.

use serde::Deserialize;
use serde_json::{Map, Value};

use sha2::{Digest, Sha256};

use super::regression::{ChromaFromLuma, Regression, Rescale};
use super::svm::{MAX_NUMBERS, Svm};
use super::transform::Transform;
use super::{Bootstrap, Input, Model};
use crate::ModelSpec;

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
    chroma_correction_parameter: Option<f64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Normalisation {
    None,
    LinearRescale,
}

pub(super) fn parse(bytes: &[u8], spec: &ModelSpec) -> Result<Model, String> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let file: Value = serde_json::from_str(&text).map_err(not_a_model)?;
    let (mut inputs, mut room) = (Vec::new(), MAX_NUMBERS);
    let mut read = |holder: &Value| {
        let definition = holder
            .get("model_dict")
            .ok_or_else(|| not_a_model("no model_dict"))?;
        let definition = Definition::deserialize(definition).map_err(not_a_model)?;
        definition.into_regression(spec, &mut inputs, &mut room)
    };

    // A collection holds whole models under the keys "0", "1" and so on. The first gives the score.
    let is_collection = file.get("model_dict").is_none();
    let mut numbered =
        (0..).map_while(|number: usize| file.get(number.to_string()).filter(|_| is_collection));
    let regression = read(numbered.next().unwrap_or(&file))?;
    let members = numbered.map(read).collect::<Result<Vec<_>, _>>()?;
    if members.is_empty() && spec.conf_interval {
        return Err(
            "a confidence interval needs a bootstrap collection, such as vmaf_b_v0.6.3".into(),
        );
    }
    Ok(Model {
        inputs,
        regression,
        bootstrap: (!members.is_empty()).then_some(Bootstrap(members)),
        sha256: format!("{:x}", Sha256::digest(bytes)),
    })
}

fn not_a_model(cause: impl std::fmt::Display) -> String {
    format!("it is not a libvmaf JSON model ({cause})")
}

impl Definition {
    /// Adds to `inputs` those of its features that are not there yet.
    fn into_regression(
        self,
        spec: &ModelSpec,
        inputs: &mut Vec<Input>,
        room: &mut usize,
    ) -> Result<Regression, String> {
        if self.feature_names.is_empty() {
            return Err("it names no feature".into());
        }
        if self.score_clip.is_some_and(|[low, high]| low > high) {
            return Err("its score_clip has the larger bound first".into());
        }
        let svm = Svm::parse(&self.model, self.feature_names.len(), room)?;
        let mut features = Vec::new();
        for (index, feature) in self.feature_names.iter().enumerate() {
            let options = self.feature_opts_dicts.get(index).into_iter().flatten();
            let input = Input {
                feature: feature.clone(),
                options: options
                    .map(|(key, value)| (key.clone(), option_text(value)))
                    .collect(),
            };
            let known = inputs.iter().position(|known| *known == input);
            features.push((known.unwrap_or(inputs.len()), self.rescale(index + 1)?));
            inputs.extend(known.is_none().then_some(input));
        }
        let (score_scale, chroma_from_luma) = (self.rescale(0)?, self.chroma_from_luma()?);
        if score_scale.slope == 0.0 {
            return Err("its score's slope is zero".into());
        }
        let transform = self
            .score_transform
            .filter(|t| t.enabled || spec.enable_transform);
        transform.as_ref().map(Transform::check).transpose()?;
        Ok(Regression {
            features,
            chroma_from_luma,
            svm,
            score_scale,
            transform,
            clip: self.score_clip.filter(|_| !spec.disable_clip),
        })
    }

    fn chroma_from_luma(&self) -> Result<Option<ChromaFromLuma>, String> {
        let Some(factor) = self.chroma_correction_parameter else {
            return Ok(None);
        };
        let only = |part: &str| {
            let names = &self.feature_names;
            let mut found = (0..names.len()).filter(|&index| names[index].contains(part));
            let only = found.next().filter(|_| found.next().is_none());
            only.ok_or_else(|| {
                format!("its chroma_correction_parameter needs exactly one {part} feature")
            })
        };
        let (luma, chroma) = (only("adm3")?, only("speed_chroma")?);
        Ok(Some(ChromaFromLuma {
            factor,
            luma,
            chroma,
        }))
    }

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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// A model that adds its two features, the second times `weight`.
    fn sum(features: [&str; 2], weight: u32) -> Value {
        let header = "svm_type nu_svr\nkernel_type linear\ntotal_sv 1\nrho 0\nSV";
        let model = format!("{header}\n1 1:1 2:{weight}");
        json!({"model_dict": {"norm_type": "none", "feature_names": features, "model": model}})
    }

    fn load(file: &Value) -> Result<Model, String> {
        parse(file.to_string().as_bytes(), &ModelSpec::default())
    }

    #[test]
    fn the_members_of_a_collection_may_take_other_features() {
        let file = json!({"0": sum(["a", "b"], 1), "1": sum(["c", "a"], 2), "note": 7});
        let (model, inputs) = (load(&file).unwrap(), [1.0, 10.0, 100.0]);
        assert_eq!((model.inputs().len(), model.predict(&inputs)), (3, 11.0));
        let mut values = Vec::new();
        model
            .bootstrap
            .unwrap()
            .predict(&inputs, &mut Vec::new(), &mut values);
        assert_eq!(values, [102.0, 102.0, 0.0, 102.0, 102.0]);
    }

    #[test]
    fn only_zero_chroma_is_estimated_from_luma() {
        let corrected = |features| {
            let mut file = sum(features, 1);
            file["model_dict"]["chroma_correction_parameter"] = 120.into();
            load(&file)
        };
        let model = corrected(["speed_chroma_uv", "adm3"]).unwrap();
        assert_eq!(
            [0.0, 2.0].map(|chroma| model.predict(&[chroma, 0.75])),
            [30.75, 2.75]
        );
        let refusal = corrected(["speed_chroma_uv", "adm2"]).err().unwrap();
        assert!(refusal.ends_with("exactly one adm3 feature"));
    }
}
