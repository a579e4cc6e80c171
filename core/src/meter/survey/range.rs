//! Tells whether a video that states no range has the other's full range. By convention it would
//! have limited range, but encoders often just lose the tag.

use super::track::Track;
use crate::meter::prepare::Conversion;
use crate::{Frame, Result};

/// The pictures must differ by this much, as a mean square, and the other range must explain most of it.
const LEAST_DIFFERENCE: f32 = 4.0;
const MOST_LEFT: f32 = 0.25;

/// The tracks are those of frames like `firsts`, after these conversions.
pub(super) fn is_tag_lost(
    firsts: &[Frame; 2],
    conversions: &[Option<Conversion>; 2],
    tracks: &[Track; 2],
    anchors: &[[u32; 2]],
) -> Result<bool> {
    let is_narrowed = |side: usize| {
        conversions[side].as_ref().is_some_and(|conversion| {
            conversion.from.is_full && !conversion.from.is_rgb() && !conversion.to.is_full
        })
    };
    let Some(untagged) = (0..2)
        .find(|&side| firsts[side].description().color.range.is_none() && is_narrowed(1 - side))
    else {
        return Ok(false);
    };
    let (mut as_limited, mut as_full, mut cells) = (0.0, 0.0, 0.0);
    for anchor in anchors {
        let picture = |side: usize| tracks[side].fingerprint(anchor[side] as usize, None);
        for (own, other) in picture(untagged)?
            .levels()
            .zip(picture(1 - untagged)?.levels())
        {
            as_limited += (own - other).powi(2);
            as_full += (16.0 + own * 219.0 / 255.0 - other).powi(2);
            cells += 1.0;
        }
    }
    Ok(as_limited > LEAST_DIFFERENCE * cells && as_full < MOST_LEFT * as_limited)
}
