//! The scores and counts of a stretch of video.

use serde::Serialize;

use super::Side;
use crate::scorer::Pool;
use crate::{FrameScores, Warning};

/// What became of the frames. Pairs that subsampling leaves out are in none of these.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Counts {
    /// Pairs that have scores.
    pub frames_scored: u64,
    /// Pairs that were passed over because scoring could not keep up.
    pub frames_skipped: u64,
    /// Frames of both inputs that had no partner.
    pub frames_unmatched: u64,
    /// The references among those.
    pub reference_unmatched: u64,
    /// The distorted frames among those.
    pub distorted_unmatched: u64,
}

impl Counts {
    /// What a user should know of the frames that have no scores.
    pub fn warnings(&self) -> impl Iterator<Item = Warning> {
        let (reference, distorted) = (self.reference_unmatched, self.distorted_unmatched);
        let unmatched =
            format!("{reference} reference and {distorted} distorted frames had no partner");
        let skipped = format!(
            "{} pairs were skipped, since scoring could not keep up",
            self.frames_skipped
        );
        let causes = [
            (self.frames_unmatched, unmatched),
            (self.frames_skipped, skipped),
        ];
        let causes = causes.into_iter().filter(|&(count, _)| count > 0);
        causes.map(|(_, message)| Warning {
            subject: "not every frame was scored".to_owned(),
            message,
        })
    }

    pub(super) fn add_pair(&mut self, scores: &FrameScores) {
        self.frames_scored += u64::from(scores.is_scored());
        self.frames_skipped += u64::from(scores.is_skipped);
    }

    pub(super) fn add_unmatched(&mut self, side: Side) {
        self.frames_unmatched += 1;
        match side {
            Side::Reference => self.reference_unmatched += 1,
            Side::Distorted => self.distorted_unmatched += 1,
        }
    }
}

/// Of the first model's scores.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[allow(missing_docs)]
pub struct Statistics {
    pub min: f64,
    pub mean: f64,
    pub harmonic_mean: f64,
    pub percentile_1: f64,
    pub percentile_5: f64,
}

impl Statistics {
    /// Sorts the scores.
    pub(super) fn of(scores: &mut [f64]) -> Option<Self> {
        let mut pool = Pool::default();
        scores.iter().for_each(|&score| pool.add(score));
        let pooled = pool.pooled()?;
        scores.sort_unstable_by(f64::total_cmp);
        // The nearest rank, so that it is a score that some frame had.
        let percentile = |percent: usize| scores[(scores.len() * percent).div_ceil(100) - 1];
        Some(Self {
            min: pooled.min,
            mean: pooled.mean,
            harmonic_mean: pooled.harmonic_mean,
            percentile_1: percentile(1),
            percentile_5: percentile(5),
        })
    }
}

/// A finished window.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Window {
    /// The host's time of its first frame, in nanoseconds.
    pub start: Option<i64>,
    /// How much video it covers, in nanoseconds.
    pub duration: i64,
    /// `None` if no frame was scored, or there is no model.
    pub statistics: Option<Statistics>,
    /// What became of its frames.
    pub counts: Counts,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_by_the_nearest_rank() {
        let mut scores: Vec<_> = (1..=250).rev().map(f64::from).collect();
        let of_250 = Statistics::of(&mut scores).unwrap();
        assert_eq!(
            [
                of_250.min,
                of_250.percentile_1,
                of_250.percentile_5,
                of_250.mean
            ],
            [1.0, 3.0, 13.0, 125.5]
        );
        assert_eq!(Statistics::of(&mut [7.0]).unwrap().percentile_5, 7.0);
        assert_eq!(Statistics::of(&mut []), None);
    }
}
