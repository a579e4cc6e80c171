//! The Bjøntegaard delta rate (VCEG-M33), with the piecewise cubic curves (PCHIP) that JVET's tests use.

use serde::Serialize;

use super::curve::{Point, front};

const LEAST_POINTS: usize = 4;
/// With less of their joint range in common, the figure says little about either curve.
const GOOD_OVERLAP: f64 = 0.5;

/// How many more bits one group of encodes needs than the first group, for the same score.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct BdRate {
    /// The group that is judged.
    pub group: String,
    /// The first group.
    pub anchor: String,
    /// The metric's key.
    pub key: String,
    /// Below zero, the group needs fewer bits. `None` if the curves give no answer.
    pub percent: Option<f64>,
    /// Why there is no answer, or what limits it.
    pub message: Option<String>,
}

impl BdRate {
    /// The anchor's name and points come first.
    pub(super) fn of(key: &str, groups: [(&str, Vec<Point>); 2]) -> Self {
        let (percent, message) = match compare(&groups) {
            Ok((percent, limits)) => (
                Some(percent),
                Some(limits.join("; ")).filter(|text| !text.is_empty()),
            ),
            Err(reason) => (None, Some(reason)),
        };
        Self {
            group: groups[1].0.to_owned(),
            anchor: groups[0].0.to_owned(),
            key: key.to_owned(),
            percent,
            message,
        }
    }
}

fn compare(groups: &[(&str, Vec<Point>); 2]) -> Result<(f64, Vec<String>), String> {
    let (curves, mut limits) = (
        groups.each_ref().map(|(_, points)| front(points.clone())),
        Vec::new(),
    );
    for ((name, points), curve) in groups.iter().zip(&curves) {
        if curve.len() < LEAST_POINTS {
            return Err(format!(
                "too few points: a BD-rate needs {LEAST_POINTS} encodes whose score improves with the bit rate, and {name} has {}",
                curve.len()
            ));
        }
        if curve.len() < points.len() {
            limits.push(format!("it uses {} of the {} encodes of {name}, since the others are no better than a smaller one", curve.len(), points.len()));
        }
    }
    let [anchor, test] = curves
        .each_ref()
        .map(|curve| (curve[0].quality, curve[curve.len() - 1].quality));
    let (low, high) = (anchor.0.max(test.0), anchor.1.min(test.1));
    if low >= high {
        return Err(format!(
            "the curves do not overlap: {} and {} have no range of scores in common",
            groups[0].0, groups[1].0
        ));
    }
    let overlap = (high - low) / (anchor.1.max(test.1) - anchor.0.min(test.0));
    limits.extend((overlap < GOOD_OVERLAP).then(|| {
        format!(
            "the curves share only {:.0}% of their range of scores",
            100.0 * overlap
        )
    }));
    let [anchor, test] = curves.map(|curve| integral_of_log_rate(&curve, low, high));
    Ok((100.0 * ((test - anchor) / (high - low)).exp_m1(), limits))
}

/// Over the qualities from `low` to `high`. Both the rate and the quality of a front rise strictly.
fn integral_of_log_rate(curve: &[Point], low: f64, high: f64) -> f64 {
    // The width and the mean slope of each piece.
    let pieces = Vec::from_iter(curve.windows(2).map(|ends| {
        let width = ends[1].quality - ends[0].quality;
        (width, (ends[1].rate / ends[0].rate).ln() / width)
    }));
    // The slopes of Fritsch and Butland keep the curve from overshooting.
    let between = |(h0, s0): (f64, f64), (h1, s1): (f64, f64)| {
        3.0 * (h0 + h1) / ((h0 + 2.0 * h1) / s0 + (2.0 * h0 + h1) / s1)
    };
    let at_end = |(h0, s0): (f64, f64), (h1, s1): (f64, f64)| {
        (((2.0 * h0 + h1) * s0 - h0 * s1) / (h0 + h1)).max(0.0)
    };
    let slope = |point: usize| match point {
        0 => at_end(pieces[0], pieces[1]),
        _ if point == pieces.len() => at_end(pieces[point - 1], pieces[point - 2]),
        _ => between(pieces[point - 1], pieces[point]),
    };
    let area = |(index, &(width, mean)): (usize, &(f64, f64))| {
        let (start, first, last) = (curve[index], slope(index), slope(index + 1));
        let (square, cube) = (
            (3.0 * mean - 2.0 * first - last) / width,
            (first + last - 2.0 * mean) / (width * width),
        );
        let up_to = |quality: f64| {
            let x = (quality - start.quality).clamp(0.0, width);
            x * (start.rate.ln() + x * (first / 2.0 + x * (square / 3.0 + x * cube / 4.0)))
        };
        up_to(high) - up_to(low)
    };
    pieces.iter().enumerate().map(area).sum()
}
