//! Compares the encodes of one source: their scores, the convex hull, and each group's BD-rate.

mod bd_rate;
mod csv;
mod curve;
mod group;

use std::collections::BTreeMap;

use serde::Serialize;

use crate::extractor::Better;
use crate::meter::Results;
use crate::{Percentiles, Precision, Result};
pub use bd_rate::BdRate;
use curve::Point;
pub use group::Group;

/// The table of several encodes. It serialises as the member `comparison` of a JSON report.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The models, then the metrics that were asked for.
    pub metrics: Vec<Metric>,
    /// In the order of the results.
    pub encodes: Vec<Encode>,
    /// For each group but the first, and each metric that has a better end.
    pub bd_rates: Vec<BdRate>,
    /// Reasons why the encodes may not be comparable.
    pub warnings: Vec<String>,
}

/// One column of scores.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Metric {
    /// Its key in the results.
    pub key: String,
    /// `None` if neither end is better, as with `si`.
    pub better: Option<Better>,
    /// The positions of the encodes on the convex hull of bit rate and score, from the lowest rate up.
    pub hull: Vec<usize>,
}

/// One row. What its results do not hold is `None`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Encode {
    /// The name of its input.
    pub name: String,
    /// The name of its group.
    pub group: String,
    /// Before any scaling.
    pub width: Option<u32>,
    /// Before any scaling.
    pub height: Option<u32>,
    /// Such as `h264`.
    pub codec: Option<String>,
    /// The size of its file.
    pub bytes: Option<u64>,
    /// In bits per second.
    pub bit_rate: Option<u64>,
    /// How many frames were scored.
    pub frames: u64,
    /// False if it failed, wholly or in part.
    pub complete: bool,
    /// Whether it counts for the hulls and the BD-rates. It must be complete, have a reference, and
    /// have about as many pairs as the longest encode, since a score leaves out the frames that are absent.
    pub comparable: bool,
    /// Whether it lies on the first metric's hull.
    pub on_hull: bool,
    /// By their keys.
    pub scores: BTreeMap<String, Score>,
    /// All that its results warn of, with the reason if it failed.
    pub warnings: Vec<String>,
}

/// What one metric makes of one encode.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Score {
    /// The mean, or the result of the metric's [own pooling](Results::own_pooling).
    pub value: f64,
    /// Of any frame.
    pub min: f64,
    /// The first percentile of the frames.
    pub p1: Option<f64>,
    /// The fifth.
    pub p5: Option<f64>,
    /// Of any frame.
    pub max: f64,
}

impl Comparison {
    /// Without `groups`, the encodes are grouped by their codec.
    pub fn of(all: &[Results], groups: &[Group]) -> Self {
        let mut keys = Vec::new();
        for (key, better) in all.iter().flat_map(Results::main_metrics) {
            if keys.iter().all(|&(known, _)| known != key) {
                keys.push((key, better));
            }
        }
        let rows = all.iter().enumerate();
        let mut encodes =
            Vec::from_iter(rows.map(|(position, results)| Encode::of(position, results, groups)));
        let mut warnings = differences(all);
        warnings.extend(mark_comparable(&mut encodes, all));
        let metrics = Vec::from_iter(keys.into_iter().map(|(key, better)| {
            Metric {
                key: key.to_owned(),
                better,
                hull: Vec::from_iter(
                    curve::convex_hull(&curve::front(points(&encodes, key, better, None)))
                        .iter()
                        .map(|point| point.encode),
                ),
            }
        }));
        for &position in metrics.iter().take(1).flat_map(|metric| &metric.hull) {
            encodes[position].on_hull = true;
        }
        let names = group::in_order(groups, encodes.iter().filter(|encode| encode.frames > 0));
        if let ([only], [_, ..]) = (&names[..], groups) {
            warnings.push(format!(
                "all the encodes are in the group {only}, so there is no BD-rate"
            ));
        }
        let mut bd_rates = Vec::new();
        for name in names.iter().skip(1) {
            for Metric { key, better, .. } in
                metrics.iter().filter(|metric| metric.better.is_some())
            {
                let curves = [names[0], name]
                    .map(|group| (group, points(&encodes, key, *better, Some(group))));
                bd_rates.push(BdRate::of(key, curves));
            }
        }
        Self {
            metrics,
            encodes,
            bd_rates,
            warnings,
        }
    }

    /// A row for each encode, which also has its group's BD-rates.
    pub fn to_csv(&self, precision: Precision) -> Result<Vec<u8>> {
        csv::table(self, precision)
            .map_err(|cause| crate::error::error!(Io, "cannot write the table: {cause}"))
    }
}

impl Encode {
    fn of(position: usize, results: &Results, groups: &[Group]) -> Self {
        let info = results.distorted.clone().unwrap_or_default();
        let size = info
            .format
            .map(|format| (format.width(), format.height()))
            .or(results.size);
        let score = |(key, _): (&str, _)| {
            let pooled = results.get(key)?;
            let percentile = |get: fn(Percentiles) -> f64| pooled.percentiles.map(get);
            let score = Score {
                value: results.own_pooling(key).unwrap_or(pooled.mean),
                min: pooled.min,
                p1: percentile(|at| at.p1),
                p5: percentile(|at| at.p5),
                max: pooled.max,
            };
            Some((key.to_owned(), score))
        };
        let mut encode = Self {
            name: info
                .name
                .unwrap_or_else(|| format!("encode {}", position + 1)),
            group: String::new(),
            width: size.map(|size| size.0),
            height: size.map(|size| size.1),
            codec: info.codec,
            bytes: info.bytes,
            bit_rate: info.bit_rate,
            frames: results.counts.frames_scored,
            complete: results.complete != Some(false) && results.pairs > 0,
            comparable: false,
            on_hull: false,
            scores: results
                .main_metrics()
                .into_iter()
                .filter_map(score)
                .collect(),
            warnings: results.warnings.iter().map(ToString::to_string).collect(),
        };
        encode.group = group::name_of(groups, &encode);
        encode
    }
}

/// Returns a warning if a complete encode is left out.
fn mark_comparable(encodes: &mut [Encode], all: &[Results]) -> Option<String> {
    const LEAST_SHARE: f64 = 0.95;
    let rated = encodes
        .iter()
        .zip(all)
        .filter(|(encode, _)| encode.complete && encode.bit_rate.is_some());
    let most = rated.map(|(_, results)| results.pairs).max().unwrap_or(0);
    let mut short = Vec::new();
    for (encode, results) in encodes.iter_mut().zip(all) {
        let is_judged =
            encode.complete && (results.reference.is_some() || encode.bit_rate.is_none());
        let is_short =
            encode.bit_rate.is_some() && (results.pairs as f64) < LEAST_SHARE * most as f64;
        encode.comparable = is_judged && !is_short;
        short.extend(
            (is_judged && is_short).then(|| format!("{} ({})", encode.name, results.pairs)),
        );
    }
    (!short.is_empty()).then(|| format!(
        "the hull and the BD-rates leave out encodes with clearly fewer than {most} frames, because absent frames do not lower a score: {}",
        short.join(", ")
    ))
}

/// Those of one group, or of all.
fn points(
    encodes: &[Encode],
    key: &str,
    better: Option<Better>,
    group: Option<&str>,
) -> Vec<Point> {
    let point = |(position, encode): (usize, &Encode)| {
        let is_wanted = encode.comparable && group.is_none_or(|group| group == encode.group);
        let point = Point {
            encode: position,
            rate: encode.bit_rate.filter(|&rate| rate > 0)? as f64,
            quality: better?.as_quality(encode.scores.get(key)?.value),
        };
        (is_wanted && point.quality.is_finite()).then_some(point)
    };
    encodes.iter().enumerate().filter_map(point).collect()
}

/// Stored reports can come from runs that have little in common.
fn differences(all: &[Results]) -> Vec<String> {
    type Fact = fn(&Results) -> Option<String>;
    let facts: [(&str, Fact); 5] = [
        ("with different options", |results| {
            results.feature_options().map(|options| options.join(" "))
        }),
        ("against different references", |results| {
            results.reference.as_ref()?.name.clone()
        }),
        ("at different sizes", |results| {
            Some(format!("{:?}", results.size?))
        }),
        ("with different models", |results| {
            results
                .models
                .first()
                .map(|model| format!("{} {:?}", model.sha256, model.options))
        }),
        ("over different parts", |results| {
            results.pairing.map(|_| format!("{:?}", results.range))
        }),
    ];
    let differs = |fact: &Fact| {
        let found = Vec::from_iter(
            all.iter()
                .filter(|results| results.pairs > 0)
                .filter_map(fact),
        );
        found.iter().any(|own| *own != found[0])
    };
    let differing = facts.iter().filter(|(_, fact)| differs(fact));
    differing
        .map(|(how, _)| {
            format!("the encodes were scored {how}, so their scores may not be comparable")
        })
        .collect()
}
