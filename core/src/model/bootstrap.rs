//! Confidence intervals, from regressions that were trained on resampled data.

use super::regression::Regression;

/// Half the step over which the slope of the transform and the clip is measured.
const SLOPE_STEP: f64 = 0.01;

/// The other regressions of a collection. There is at least one.
pub(crate) struct Bootstrap(pub(super) Vec<Regression>);

impl Bootstrap {
    /// The keys of what [`Self::predict`] appends, for a model of this name.
    pub fn keys(&self, name: &str) -> impl Iterator<Item = String> {
        let members = (1..=self.0.len()).map(|number| format!("{number:04}"));
        let statistics = ["bagging", "stddev", "ci_p95_lo", "ci_p95_hi"].map(str::to_owned);
        members
            .chain(statistics)
            .map(move |ending| format!("{name}_{ending}"))
    }

    /// Appends each member's score, then their mean, their deviation and their middle 95%.
    pub fn predict(&self, inputs: &[f64], raw: &mut Vec<f64>, values: &mut Vec<f64>) {
        raw.clear();
        raw.extend(self.0.iter().map(|member| member.raw_score(inputs)));
        values.extend(
            self.0
                .iter()
                .zip(&*raw)
                .map(|(member, &raw)| member.finish(raw)),
        );

        // The statistics are of the raw scores, which no clip has squeezed together.
        let count = raw.len() as f64;
        let mean = raw.iter().sum::<f64>() / count;
        let variance = raw.iter().map(|raw| (raw - mean).powi(2)).sum::<f64>() / count;
        raw.sort_unstable_by(f64::total_cmp);
        let finish = |raw| self.0[0].finish(raw);
        let slope = (finish(mean + SLOPE_STEP) - finish(mean - SLOPE_STEP)) / (2.0 * SLOPE_STEP);
        values.extend([finish(mean), variance.sqrt() * slope]);
        values.extend([2.5, 97.5].map(|percent| finish(percentile(raw, percent))));
    }
}

/// Interpolates between the two nearest ranks.
fn percentile(sorted: &[f64], percent: f64) -> f64 {
    let rank = percent * (sorted.len() - 1) as f64 / 100.0;
    let (below, above) = (sorted[rank as usize], sorted[rank.ceil() as usize]);
    below + (above - below) * rank.fract()
}
