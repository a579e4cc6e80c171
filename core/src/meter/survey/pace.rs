//! How far the reference moves on for each distorted frame, when no frame is dropped or repeated.

use super::track::Track;
use crate::Result;

/// Rates or lengths that differ by less are taken for the same.
const SAME_RATE: f64 = 0.01;

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(super) enum Pace {
    /// By this many frames, whatever the timestamps say.
    Steady(f64),
    /// By the distorted frames' timestamps, where a reference frame lasts this many nanoseconds.
    Timed(f64),
}

/// The reference's stated rate over the distorted video's.
pub(super) fn rate_ratio([reference, distorted]: &[Track; 2]) -> f64 {
    let ratio = reference
        .rate
        .zip(distorted.rate)
        .map(|(reference, distorted)| reference.value() / distorted.value());
    ratio
        .filter(|ratio| (ratio - 1.0).abs() > SAME_RATE)
        .unwrap_or(1.0)
}

impl Pace {
    /// Those worth trying, with the one to take if the pictures cannot tell in front.
    pub fn candidates(tracks: &[Track; 2]) -> Vec<Self> {
        let (by_rates, by_lengths) = (
            rate_ratio(tracks),
            tracks[0].frames as f64 / tracks[1].frames as f64,
        );
        let mut paces = vec![Self::Steady(1.0), Self::Timed(tracks[0].frame_length())];
        if by_rates != 1.0 {
            paces.reverse();
        }
        // A raw stream states no rate, or a wrong one.
        if (0.125..=8.0).contains(&by_lengths)
            && [1.0, by_rates]
                .iter()
                .all(|known| (by_lengths / known - 1.0).abs() > 0.15)
        {
            paces.push(Self::Steady(by_lengths));
        }
        paces
    }

    /// How many reference frames pass until a distorted frame that has this number and this time.
    pub fn position_at(self, frame: usize, time: i64) -> f64 {
        match self {
            Self::Steady(step) => frame as f64 * step,
            Self::Timed(frame_length) => time as f64 / frame_length,
        }
    }

    pub fn position(self, distorted: &Track, frame: usize) -> Result<f64> {
        Ok(self.position_at(frame, distorted.time(frame)?))
    }
}
