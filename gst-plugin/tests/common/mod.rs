//! Scores from the element and from the core, in one form.

use vmaf_twin::{Format, Frame, Request, Scorer};

/// Only a hang takes this long.
pub const TIMEOUT: gst::ClockTime = gst::ClockTime::from_seconds(120);

/// Every value of one frame, by key.
pub type Metrics = Vec<(String, f64)>;

pub fn metrics(message: &gst::StructureRef) -> Metrics {
    let metrics = message.get::<gst::Structure>("metrics").unwrap();
    metrics
        .iter()
        .map(|(key, value)| (key.to_string(), value.get().unwrap()))
        .collect()
}

pub fn core_scores(
    request: &Request,
    format: Format,
    pairs: impl Iterator<Item = (Frame, Frame)>,
) -> Vec<Metrics> {
    let mut scorer = Scorer::new(request, format).unwrap();
    for (reference, distorted) in pairs {
        scorer.push(reference, distorted).unwrap();
    }
    scorer.finish().unwrap();
    std::iter::from_fn(|| scorer.pull().unwrap())
        .filter(|scores| scores.is_scored())
        .map(|scores| {
            scores
                .iter()
                .map(|(key, value)| (key.to_owned(), value))
                .collect()
        })
        .collect()
}

pub fn request(features: &[&str]) -> Request {
    let mut request = Request::default();
    request.features = features
        .iter()
        .map(|feature| feature.parse().unwrap())
        .collect();
    request
}
