//! The members that make a JSON report stand alone, as they are written and read.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::extractor::Aggregate;
use crate::meter::{Counts, GateResult, InputInfo, ModelInfo, Pairing, Results, Side};
use crate::{Backend, Chroma, Description, Format, Warning};

#[derive(Serialize, Deserialize)]
pub(crate) struct Details {
    complete: Option<bool>,
    inputs: Inputs,
    models: IndexMap<String, Model>,
    #[serde(skip_serializing_if = "Option::is_none")]
    features: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    feature_keys: Option<Vec<String>>,
    preparation: Preparation,
    warnings: Vec<Warning>,
    counts: AllCounts,
    #[serde(default)]
    gates: Vec<GateResult>,
    #[serde(skip_serializing_if = "Option::is_none")]
    range: Option<Range>,
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    aggregate_sums: IndexMap<String, Aggregate>,
}

#[derive(Serialize, Deserialize)]
struct Inputs {
    reference: Option<Input>,
    distorted: Option<Input>,
}

#[derive(Serialize, Deserialize)]
struct Input {
    name: Option<String>,
    size: Option<Size>,
    format: Option<Sampling>,
    #[serde(flatten)]
    description: Description,
    codec: Option<String>,
    decoder: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    software_frames: Option<u64>,
    bit_rate: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    bytes: Option<u64>,
    frames: Option<u64>,
    prepared_on: Option<Backend>,
}

#[derive(Serialize, Deserialize)]
struct Size {
    width: u32,
    height: u32,
}

#[derive(Serialize, Deserialize)]
struct Sampling {
    chroma: Chroma,
    depth: u32,
}

#[derive(Serialize, Deserialize)]
struct Model {
    model: String,
    sha256: String,
    options: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct Preparation {
    steps: Vec<Step>,
    /// That at which the pictures were scored.
    size: Option<Size>,
    pairing: Option<Pairing>,
    offset: Option<f64>,
    subsample: Option<u32>,
}

#[derive(Serialize, Deserialize)]
struct Step {
    input: Side,
    step: String,
}

#[derive(Serialize, Deserialize)]
struct AllCounts {
    pairs: u64,
    #[serde(flatten)]
    counts: Counts,
}

#[derive(Serialize, Deserialize)]
struct Range {
    first: u64,
    /// `None` for the end of the stream.
    end: Option<u64>,
}

impl Details {
    pub fn of(results: &Results) -> Self {
        let infos = [&results.reference, &results.distorted];
        let steps = Side::BOTH.into_iter().zip(infos).flat_map(|(input, info)| {
            let steps = info.iter().flat_map(|info| info.preparation.clone());
            steps.map(move |step| Step { input, step })
        });
        let [reference, distorted] = infos.map(|info| info.as_ref().map(Input::of));
        let models = results.models.iter().cloned();
        Self {
            complete: results.complete,
            features: results.features.clone(),
            feature_keys: results.feature_keys.clone(),
            inputs: Inputs {
                reference,
                distorted,
            },
            models: models
                .map(|info| {
                    (
                        info.key,
                        Model {
                            model: info.source,
                            sha256: info.sha256,
                            options: info.options,
                        },
                    )
                })
                .collect(),
            preparation: Preparation {
                steps: steps.collect(),
                size: results.size.map(|(width, height)| Size { width, height }),
                pairing: results.pairing,
                offset: results.offset,
                subsample: results.subsample,
            },
            warnings: results.warnings.clone(),
            gates: results.gates.clone(),
            counts: AllCounts {
                pairs: results.pairs,
                counts: results.counts,
            },
            range: results.range.as_ref().map(|range| Range {
                first: range.start,
                end: Some(range.end).filter(|&end| end < u64::MAX),
            }),
            aggregate_sums: results.aggregate_sums.iter().cloned().collect(),
        }
    }

    /// Adds them to the members that version 1 has too.
    pub fn add_to(self, results: Results) -> Results {
        let Preparation {
            steps,
            size,
            pairing,
            offset,
            subsample,
        } = self.preparation;
        let info = |input: Option<Input>, side| {
            let own = steps.iter().filter(|step| step.input == side);
            input.map(|input| input.into_info(own.map(|step| step.step.clone()).collect()))
        };
        let models = self.models.into_iter();
        Results {
            complete: self.complete,
            features: self.features,
            feature_keys: self.feature_keys,
            reference: info(self.inputs.reference, Side::Reference),
            distorted: info(self.inputs.distorted, Side::Distorted),
            models: models
                .map(
                    |(
                        key,
                        Model {
                            model,
                            sha256,
                            options,
                        },
                    )| ModelInfo {
                        key,
                        source: model,
                        sha256,
                        options,
                    },
                )
                .collect(),
            size: size.map(|size| (size.width, size.height)),
            pairing,
            offset,
            subsample,
            warnings: self.warnings,
            gates: self.gates,
            pairs: self.counts.pairs,
            counts: self.counts.counts,
            range: self
                .range
                .map(|range| range.first..range.end.unwrap_or(u64::MAX)),
            aggregate_sums: self.aggregate_sums.into_iter().collect(),
            ..results
        }
    }
}

impl Input {
    fn of(info: &InputInfo) -> Self {
        Self {
            name: info.name.clone(),
            size: info.format.map(|format| Size {
                width: format.width(),
                height: format.height(),
            }),
            format: info.format.map(|format| Sampling {
                chroma: format.chroma(),
                depth: format.depth(),
            }),
            description: info.description.unwrap_or_default(),
            codec: info.codec.clone(),
            decoder: info.decoder.clone(),
            software_frames: info.software_frames,
            bit_rate: info.bit_rate,
            bytes: info.bytes,
            frames: info.frames,
            prepared_on: info.prepared_on,
        }
    }

    fn into_info(self, preparation: Vec<String>) -> InputInfo {
        let format = self.size.zip(self.format).and_then(|(size, sampling)| {
            Format::new(size.width, size.height, sampling.chroma, sampling.depth).ok()
        });
        InputInfo {
            name: self.name,
            codec: self.codec,
            decoder: self.decoder,
            software_frames: self.software_frames,
            bit_rate: self.bit_rate,
            bytes: self.bytes,
            format,
            description: format.map(|_| self.description),
            preparation,
            frames: self.frames,
            prepared_on: self.prepared_on,
        }
    }
}
