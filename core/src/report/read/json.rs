//! Reads JSON reports, and the members that a log's last line shares with them.

use indexmap::IndexMap;
use serde::Deserialize;

use super::{Result, number};
use crate::meter::Results;
use crate::report::details::Details;
use crate::report::{FORMAT_VERSION, StoredReport};
use crate::{Percentiles, Pooled, Receipt};

/// Values by their keys. One that is not finite is `null`.
pub(super) type Values = IndexMap<String, Option<f64>>;

pub(super) fn numbers(values: Values) -> impl Iterator<Item = (String, f64)> {
    values
        .into_iter()
        .map(|(key, value)| (key, value.unwrap_or(f64::NAN)))
}

#[derive(Deserialize)]
struct Document {
    version: Option<String>,
    fps: Option<f64>,
    frames: Option<Vec<Frame>>,
    renditions: Option<Vec<Document>>,
    /// What the command leaves in place of a report when its back end cannot run.
    error: Option<String>,
    #[serde(flatten)]
    ending: Ending,
}

#[derive(Deserialize)]
struct Frame {
    #[serde(rename = "frameNum")]
    index: u64,
    time: Option<f64>,
    reference_frame: Option<u64>,
    distorted_frame: Option<u64>,
    #[serde(default)]
    infinite: IndexMap<String, String>,
    metrics: Values,
}

/// What follows the frames.
#[derive(Deserialize)]
pub(super) struct Ending {
    format_version: Option<u32>,
    #[serde(default)]
    pooled_metrics: IndexMap<String, Values>,
    #[serde(default)]
    aggregate_metrics: Values,
    #[serde(flatten)]
    receipt: Option<Receipt>,
    #[serde(flatten)]
    details: Option<Details>,
}

impl Ending {
    fn version(&self) -> Result<u32> {
        match self.format_version.unwrap_or(1) {
            version @ 1..=FORMAT_VERSION => Ok(version),
            version => Err(format!(
                "it has format version {version}, and this program reads up to version {FORMAT_VERSION}"
            )),
        }
    }

    /// The format version and the results.
    pub fn into_results(self) -> Result<(u32, Results)> {
        let version = self.version()?;
        let results = Results {
            metrics: self
                .pooled_metrics
                .into_iter()
                .map(|(key, values)| (key, pooled(&values)))
                .collect(),
            aggregates: numbers(self.aggregate_metrics).collect(),
            receipt: self.receipt,
            ..Results::default()
        };
        match (version, self.details) {
            (1, _) => Ok((version, results)),
            (_, Some(details)) => Ok((version, details.add_to(results))),
            (_, None) => Err(format!(
                "a member of format version {version}, such as inputs or counts, is missing or damaged"
            )),
        }
    }
}

pub(super) fn pooled(values: &Values) -> Pooled {
    let get = |name: &str| values.get(name).copied().flatten().unwrap_or(f64::NAN);
    let percentiles = Percentiles::from_array(Percentiles::NAMED.map(|(name, _)| get(name)));
    Pooled {
        min: get("min"),
        max: get("max"),
        mean: get("mean"),
        harmonic_mean: get("harmonic_mean"),
        percentiles: values.contains_key("median").then_some(percentiles),
    }
}

pub(super) fn parse(text: &str) -> Result<Vec<StoredReport>> {
    let mut document: Document = serde_json::from_str(text)
        .map_err(|cause| format!("it is not a whole JSON report: {cause}"))?;
    document.ending.version()?;
    let documents = document.renditions.take().unwrap_or_else(|| vec![document]);
    documents.into_iter().map(one_report).collect()
}

fn one_report(document: Document) -> Result<StoredReport> {
    let frames = document.frames.ok_or_else(|| match document.error {
        Some(error) => format!("it holds no scores, only the error of a run: {error}"),
        None => "it is JSON, but has no list of frames".to_owned(),
    })?;
    let (format_version, results) = document.ending.into_results()?;
    let model = results.models.first().map(|model| model.key.clone());
    let mut report = StoredReport {
        format_version,
        program: document.version,
        results: Results {
            fps: document.fps,
            ..results
        },
        ..StoredReport::empty()
    };
    for mut frame in frames {
        for (key, text) in frame.infinite {
            frame.metrics.insert(key, Some(number(&text)?));
        }
        let record = report.add_frame(frame.index, numbers(frame.metrics), model.as_deref());
        (record.reference_frame, record.distorted_frame) =
            (frame.reference_frame, frame.distorted_frame);
        match frame.reference_frame {
            Some(_) => record.reference_time = frame.time,
            None => record.distorted_time = frame.time,
        }
    }
    Ok(report)
}
