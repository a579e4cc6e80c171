//! Counts what became of the frames.

use serde::{Deserialize, Serialize};

use super::Side;
use crate::warning::warning;
use crate::{FrameScores, Warning};

/// What became of the frames. Pairs that subsampling leaves out are in none of these.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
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
    pub(super) fn warnings(&self) -> impl Iterator<Item = Warning> + use<> {
        const SUBJECT: &str = "not every frame was scored";
        let (reference, distorted) = (self.reference_unmatched, self.distorted_unmatched);
        let unmatched = (self.frames_unmatched > 0).then(|| {
            warning!(
                UnmatchedFrames,
                "{SUBJECT}: {reference} reference and {distorted} distorted frames had no partner"
            )
        });
        let skipped = self.frames_skipped;
        let skipped = (skipped > 0).then(|| {
            warning!(
                SkippedFrames,
                "{SUBJECT}: {skipped} pairs were skipped, since scoring could not keep up"
            )
        });
        unmatched.into_iter().chain(skipped)
    }

    pub(super) fn add_pair(&mut self, scores: &FrameScores) {
        self.frames_scored += u64::from(scores.is_scored());
        self.frames_skipped += u64::from(scores.is_skipped());
    }

    pub(super) fn add_unmatched(&mut self, side: Side, frames: u64) {
        self.frames_unmatched += frames;
        match side {
            Side::Reference => self.reference_unmatched += frames,
            Side::Distorted => self.distorted_unmatched += frames,
        }
    }

    /// Adds the counts of another stretch of the stream.
    pub(crate) fn add(&mut self, other: Self) {
        for (own, more) in [
            (&mut self.frames_scored, other.frames_scored),
            (&mut self.frames_skipped, other.frames_skipped),
            (&mut self.frames_unmatched, other.frames_unmatched),
            (&mut self.reference_unmatched, other.reference_unmatched),
            (&mut self.distorted_unmatched, other.distorted_unmatched),
        ] {
            *own = own.saturating_add(more);
        }
    }
}
