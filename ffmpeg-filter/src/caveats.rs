//! Warnings about pairs that get a score which may not be the one that the user wants.

use ffmpeg_sys_next::{AVColorRange, AVFrame};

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
}

/// Gives each warning once.
#[derive(Default)]
pub struct Caveats {
    pairs: u64,
    pairings_seen: Vec<Pairing>,
    ranges_differed: bool,
}

impl Caveats {
    pub fn check(
        &mut self,
        log: Log,
        distorted: &AVFrame,
        reference: Option<&AVFrame>,
        pairing: Pairing,
    ) {
        if !self.pairings_seen.contains(&pairing) {
            self.pairings_seen.push(pairing);
            if let Some(warning) = self.about_pairing(pairing, reference.is_some()) {
                log.warning(&warning);
            }
        }
        let Some(reference) = reference else { return };
        self.pairs += 1;

        let (distorted, reference) = (range(distorted), range(reference));
        if distorted != reference && !self.ranges_differed {
            self.ranges_differed = true;
            log.warning(&format!(
                "the distorted input has {distorted} colour range and the reference has {reference}; \
                 convert one with scale=out_range"
            ));
        }
    }

    fn about_pairing(&self, pairing: Pairing, is_scored: bool) -> Option<String> {
        let pairs = self.pairs;
        let ended = |input| {
            let rest = if is_scored {
                "its last frame is scored against the rest of the other input. Set shortest=1 to \
                 stop there, or pairing=order if only their timestamps differ"
            } else {
                "the rest of the other input is not scored"
            };
            format!(
                "the inputs differ in length: the {input} input ended after {pairs} pairs; {rest}"
            )
        };
        match pairing {
            Pairing::SameTime => None,
            Pairing::DistortedEnded => Some(ended("distorted")),
            Pairing::ReferenceEnded => Some(ended("reference")),
            Pairing::DifferentTimes => Some(format!(
                "the inputs' timestamps differ after {pairs} pairs, so frames may be scored against the wrong \
                 reference; if both inputs hold the same frames, set pairing=order"
            )),
        }
    }
}

/// Video that does not state its range is limited, by convention.
fn range(frame: &AVFrame) -> &'static str {
    if frame.color_range == AVColorRange::AVCOL_RANGE_JPEG {
        "full (pc)"
    } else {
        "limited (tv)"
    }
}
