//! All that is shown of one distorted video, from a run or from a stored report.

use std::path::Path;

use vmaf_twin::meter::{Outcome, Results};
use vmaf_twin::{FrameScores, Request, StoredReport};

use crate::series::{Moment, Place, Series};

#[derive(Default)]
pub struct Measured {
    pub results: Results,
    /// The first decides which moments are the worst.
    pub series: Vec<Series>,
    /// Only the page needs every frame.
    pub trace: Option<Trace>,
    /// Those of the features that were asked for by name.
    feature_keys: Vec<String>,
}

#[derive(Default)]
pub struct Trace {
    /// Not a number where a frame has no time.
    pub times: Vec<f64>,
    pub frames: Vec<f64>,
    /// For each series.
    pub values: Vec<Vec<f32>>,
}

impl Measured {
    pub fn new(keeps_frames: bool) -> Self {
        Self {
            trace: keeps_frames.then(Trace::default),
            ..Self::default()
        }
    }

    pub fn of_report(report: StoredReport, keeps_frames: bool) -> Self {
        let mut measured = Self::new(keeps_frames);
        measured.series.extend(
            report
                .results
                .main_metrics()
                .into_iter()
                .map(|(key, better)| Series::new(key, better)),
        );
        for record in &report.frames {
            measured.add(Place::of_record(record), &record.scores);
        }
        Self {
            results: report.results,
            ..measured
        }
    }

    pub fn take(&mut self, request: &Request, outcome: Outcome<()>) {
        match outcome {
            Outcome::Started(start) => self.feature_keys = start.feature_keys,
            Outcome::Scored(pair) if pair.scores.is_scored() => {
                if self.series.is_empty() {
                    self.series = Series::of_run(request, &pair.scores, &self.feature_keys);
                }
                self.add(Place::of_pair(&pair), &pair.scores);
            }
            Outcome::Concluded(results) => self.results = *results,
            _ => {}
        }
    }

    fn add(&mut self, place: Place, scores: &FrameScores) {
        self.series
            .iter_mut()
            .for_each(|series| series.add(place, scores));
        if let Some(trace) = &mut self.trace {
            trace.times.push(place.time.unwrap_or(f64::NAN));
            trace.frames.push(place.frame() as f64);
            trace.values.resize(self.series.len(), Vec::new());
            for (values, series) in trace.values.iter_mut().zip(&self.series) {
                values.push(scores.get(&series.key).unwrap_or(f64::NAN) as f32);
            }
        }
    }

    pub fn name(&self) -> &str {
        self.results
            .distorted
            .as_ref()
            .and_then(|info| info.name.as_deref())
            .unwrap_or("the distorted video")
    }

    pub fn series_of(&self, key: &str) -> Option<&Series> {
        self.series.iter().find(|series| series.key == key)
    }

    pub fn moments(&self, count: usize) -> Vec<Moment> {
        self.series
            .first()
            .map(|series| series.moments(count))
            .unwrap_or_default()
    }
}

/// Whether all can share an axis of time.
pub fn are_timed(all: &[Measured]) -> bool {
    all.iter().flat_map(|one| &one.series).all(Series::is_timed)
}

/// The names without their folders, unless only those tell them apart.
pub fn short_names(all: &[Measured]) -> Vec<&str> {
    let is_clear = |one: &Measured| {
        all.iter().all(|other| {
            other.name() == one.name() || file_name(other.name()) != file_name(one.name())
        })
    };
    let are_clear = all.iter().all(is_clear);
    all.iter()
        .map(|one| {
            if are_clear {
                file_name(one.name())
            } else {
                one.name()
            }
        })
        .collect()
}

pub fn file_name(name: &str) -> &str {
    Path::new(name)
        .file_name()
        .and_then(|name| name.to_str())
        .unwrap_or(name)
}

/// Such as `a.mp4 against source.mov`.
pub fn title(all: &[Measured]) -> String {
    let reference = all
        .iter()
        .find_map(|one| one.results.reference.as_ref()?.name.as_deref());
    match (all, reference.map(file_name)) {
        ([one], Some(reference)) => format!("{} against {reference}", file_name(one.name())),
        ([one], None) => file_name(one.name()).to_owned(),
        (_, Some(reference)) => format!("{} encodes of {reference}", all.len()),
        (_, None) => format!("{} videos", all.len()),
    }
}
