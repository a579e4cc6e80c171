//! Clips that suit an extractor.

use vmaf_twin::Chroma::{Yuv420, Yuv444};
use vmaf_twin::{Chroma, Format};

use crate::{Clip, Content};

/// Smaller planes have too few blocks for a regular matrix, and score zero. This size still has
/// enough at the prescale of the examples, and its matrices are the worst conditioned.
const TELLING_PLANE: u32 = 216;

/// Three frames.
pub fn clip(size: (u32, u32), chroma: Chroma, depth: u32, content: Content) -> Clip {
    Clip::new(
        Format::new(size.0, size.1, chroma, depth).unwrap(),
        content,
        3,
    )
}

/// A side that is too short grows in steps of 16, so that it stays odd or even at every scale.
pub fn at_least(min_size: u32, clip: Clip) -> Clip {
    let grown = |side: u32| side + min_size.saturating_sub(side).next_multiple_of(16);
    let old = clip.format;
    let format = Format::new(
        grown(old.width()),
        grown(old.height()),
        old.chroma(),
        old.depth(),
    );
    Clip {
        format: format.unwrap(),
        ..clip
    }
}

pub fn banded(size: (u32, u32), depth: u32, frames: usize) -> Clip {
    let clip = clip(size, Yuv420, depth, Content::Banded);
    Clip { frames, ..clip }
}

pub fn grown_for_speed(extractor: &str, clip: Clip) -> Clip {
    let is_halved = extractor == "speed_chroma" && clip.format.chroma() != Yuv444;
    at_least(TELLING_PLANE << u32::from(is_halved), clip)
}
