//! Warnings about pairs that get a score which may not be the one that the user wants.

use vmaf_twin::Warning;
use vmaf_twin::live::Side;

use crate::av::Log;

/// `VmafTwinPairing`: how framesync came to put two frames together.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq)]
#[expect(dead_code, reason = "the C half makes the values")]
pub enum Pairing {
    SameTime,
    DifferentTimes,
    DistortedEnded,
    ReferenceEnded,
    /// At the same time, but after references that no distorted frame met.
    AfterHole,
}

/// Gives each warning once.
#[derive(Default)]
pub struct Caveats {
    pairs: u64,
    pairings_seen: Vec<Pairing>,
}

impl Caveats {
    pub fn check(&mut self, log: Log, pairing: Pairing, is_scored: bool) {
        if !self.pairings_seen.contains(&pairing) {
            self.pairings_seen.push(pairing);
            if let Some(warning) = self.about(pairing, is_scored) {
                log.warning(&warning);
            }
        }
        self.pairs += u64::from(is_scored);
    }

    fn about(&self, pairing: Pairing, is_scored: bool) -> Option<String> {
        let pairs = self.pairs;
        let ended = |input| {
            let rest = if is_scored {
                "Its last frame is repeated, and scored against the rest of the other input: set \
                 shortest=1 to stop there, or pairing=order if only their timestamps differ"
            } else {
                "The rest of the other input is not scored"
            };
            format!(
                "{}. {rest}",
                Warning::of_early_end(input, pairs, "pairing=content")
            )
        };
        match pairing {
            Pairing::SameTime => None,
            Pairing::DistortedEnded => Some(ended(Side::Distorted)),
            Pairing::ReferenceEnded => Some(ended(Side::Reference)),
            Pairing::AfterHole => Some(format!(
                "the frame counts differ: after {pairs} pairs the distorted video has no frame at the time of a \
                 reference. Such references are not scored; pairing=content counts them"
            )),
            Pairing::DifferentTimes => Some(format!(
                "the inputs' timestamps differ after {pairs} pairs, so frames may be scored against the wrong \
                 reference; if both inputs hold the same frames, set pairing=order, and otherwise pairing=content"
            )),
        }
    }
}
