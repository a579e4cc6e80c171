//! Finds where a surveyed video freezes, or stops showing the reference's pictures.

use std::ops::Range;

use super::track::Track;
use crate::Result;
use crate::meter::pairing::{Fingerprint, Freezes, GRACE_PERIOD, LOCK_TIMEOUT};
use crate::meter::{Event, Side};

/// Fewer frames that fit badly are just a poor encode.
const FEWEST_FRAMES: i64 = 5;

/// A stretch of pairs that were made by their place, and not by their pictures.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub(crate) struct Disruption {
    /// Each with the number of the distorted frame at which it happens.
    pub events: Vec<(u32, Event)>,
    /// Its distorted frames.
    pub frames: Range<u32>,
}

/// `None` if it is too short, or if its pictures match all the same, as two black ones do.
pub(super) fn in_stretch(tracks: &[Track; 2], pairs: &[[u32; 2]]) -> Result<Option<Disruption>> {
    let (mut freezes, mut events, mut unlike_for) = (Freezes::default(), Vec::new(), 0);
    let length = tracks.iter().map(Track::frame_length).fold(0.0, f64::max) as i64;
    let mut first_source = None;
    for pair in pairs {
        let picture = |side: usize| tracks[side].fingerprint(pair[side] as usize, None);
        let pictures: [Fingerprint; 2] = [picture(0)?, picture(1)?];
        for (input, picture) in Side::BOTH.into_iter().zip(&pictures) {
            freezes.see(input, picture, length);
            events.extend(
                freezes
                    .has_begun(input, GRACE_PERIOD)
                    .then_some((pair[1], Event::Frozen { input })),
            );
        }
        let [source, picture] = pictures;
        // A still offers no evidence for its pairs, however well it is encoded.
        let is_a_good_still = first_source
            .as_ref()
            .is_some_and(|first_source| source.is_unchanged_from(first_source))
            && picture.is_the_same(picture.distance(&source));
        let is_alike = is_a_good_still || picture.is_unchanged_from(&source);
        first_source.get_or_insert(source);
        if !is_alike {
            events.extend(
                (unlike_for < LOCK_TIMEOUT && unlike_for + length >= LOCK_TIMEOUT)
                    .then_some((pair[1], Event::Lost)),
            );
            unlike_for += length;
        }
    }
    let ends = pairs
        .first()
        .zip(pairs.last())
        .filter(|_| !events.is_empty() || unlike_for >= FEWEST_FRAMES * length);
    Ok(ends.map(|(first, last)| Disruption {
        events,
        frames: first[1]..last[1] + 1,
    }))
}
