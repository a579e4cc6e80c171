//! A whole run's numbers, in one shape for the core and the oracle.

use vmaf_twin::{Format, Frame, Request, Result, Scorer, Summary};

/// Report keys and their values, in the report's order.
pub type Values = Vec<(String, f64)>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scores {
    /// The number and the values of each frame that subsampling left in.
    pub frames: Vec<(u64, Values)>,
    /// Each key's minimum, maximum, mean and harmonic mean.
    pub pooled: Vec<(String, [f64; 4])>,
    pub aggregates: Values,
}

impl Scores {
    /// One key's value in each frame.
    pub fn series(&self, key: &str) -> Vec<f64> {
        let values = self.frames.iter().flat_map(|(_, values)| values);
        values
            .filter(|entry| entry.0 == key)
            .map(|entry| entry.1)
            .collect()
    }

    pub fn mean(&self, key: &str) -> Option<f64> {
        let (_, [_, _, mean, _]) = self.pooled.iter().find(|entry| entry.0 == key)?;
        Some(*mean)
    }
}

/// Scores pairs of frames with the core.
pub fn score(
    request: &Request,
    format: Format,
    pairs: impl IntoIterator<Item = (Frame, Frame)>,
) -> Result<(Scores, Summary)> {
    let mut scorer = Scorer::new(request, format)?;
    for (reference, distorted) in pairs {
        scorer.push(reference, distorted)?;
    }
    scorer.finish()?;
    let mut frames = Vec::new();
    while let Some(frame) = scorer.pull()? {
        if frame.is_scored() {
            let values = frame.iter().map(|(key, value)| (key.to_owned(), value));
            frames.push((frame.index(), values.collect()));
        }
    }
    let summary = scorer.summary();
    let pooled = (summary.metrics.iter())
        .map(|(key, pool)| {
            (
                key.clone(),
                [pool.min, pool.max, pool.mean, pool.harmonic_mean],
            )
        })
        .collect();
    let aggregates = summary.aggregates.clone();
    Ok((
        Scores {
            frames,
            pooled,
            aggregates,
        },
        summary,
    ))
}
