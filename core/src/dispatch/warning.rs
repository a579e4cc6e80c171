//! Warnings, and the wording of those that every front end gives.

use std::fmt;

use crate::live::Side;

/// A part of the request that is met in another way than it asked, such as a fallback, or a reason
/// to doubt the scores.
#[derive(Debug, Clone, PartialEq)]
pub struct Warning {
    pub(crate) subject: String,
    pub(crate) message: String,
}

impl Warning {
    /// By convention, an input that states no range has limited range.
    pub(crate) fn of_range_tags(is_full: [Option<bool>; 2]) -> Option<Self> {
        let range = |is_full| match is_full {
            Some(true) => "full range (pc)",
            Some(false) => "limited range (tv)",
            None => "no stated range, which usually means limited range (tv)",
        };
        let differ = (is_full[0] == Some(true)) != (is_full[1] == Some(true));
        let [reference, distorted] = is_full.map(range);
        let finding =
            format!("the reference has {reference}, but the distorted video has {distorted}");
        differ.then(|| Self::of_ranges(&finding))
    }

    pub(crate) fn of_levels(stretched: Side) -> Self {
        Self::of_ranges(&format!(
            "by its pictures the {stretched} video seems to have full range (pc), and the other limited range (tv)"
        ))
    }

    pub(crate) fn of_depth(side: Side, depth: u32, finding: &str) -> Self {
        Self {
            subject: format!("the {side} video does not seem to have its stated format"),
            message: format!("as {depth}-bit video it has {finding}"),
        }
    }

    pub(crate) fn of_slip(pair: u64, cure: &str) -> Self {
        Self {
            subject: "the inputs seem to be out of step".to_owned(),
            message: format!(
                "near pair {pair}, distorted frames match other references better than their own. If \
                 one input starts later, or frames were dropped or repeated, {cure}"
            ),
        }
    }

    pub(crate) fn of_strangers(pair: u64, cure: &str) -> Self {
        Self {
            subject: "the inputs seem to show different pictures".to_owned(),
            message: format!(
                "near pair {pair}, no distorted frame resembles its reference. Check that they are \
                 the same video; if one starts later, {cure}"
            ),
        }
    }

    fn of_ranges(finding: &str) -> Self {
        Self {
            subject: "the colour ranges differ".to_owned(),
            message: format!(
                "{finding}; the samples are scored as they are, so convert one first, as FFmpeg's \
                 scale=out_range does"
            ),
        }
    }

    /// For an input that ended before the other. The first two arguments name them, and `option` is
    /// how the front end spells pairing by content.
    #[doc(hidden)]
    pub fn of_frame_counts(shorter: &str, longer: &str, pairs: u64, option: &str) -> Self {
        Self {
            subject: "the frame counts differ".to_owned(),
            message: format!(
                "{shorter} ended before {longer}; pairs scored: {pairs}. If frames were dropped on \
                 the way, the later ones met the wrong reference: use {option}"
            ),
        }
    }

    /// [`Self::of_frame_counts`], for inputs that have no names.
    #[doc(hidden)]
    pub fn of_early_end(input: Side, pairs: u64, option: &str) -> Self {
        let [shorter, longer] = [input, input.other()].map(|side| format!("the {side} video"));
        Self::of_frame_counts(&shorter, &longer, pairs, option)
    }

    pub(crate) fn of_subsampling(step: u32) -> Option<Self> {
        (step > 0 && step.is_multiple_of(2)).then(|| Self {
            subject: format!("subsample {step}"),
            message: "an even step can miss the bad frames, because encoders alternate better and \
                      worse ones; use an odd step"
                .to_owned(),
        })
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.subject, self.message)
    }
}
