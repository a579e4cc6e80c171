//! Tells the meter what FFmpeg's framesync did to make its pairs: it repeats and drops frames.

use vmaf_twin::meter::{Input, Side, Timing};
use vmaf_twin::{Result, Warning, WarningKind};

use crate::stream::Meter;

/// `VmafTwinPairing`: how framesync came to put two frames together.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pairing {
    SameTime,
    DifferentTimes,
    DistortedEnded,
    ReferenceEnded,
}

impl Pairing {
    fn ended_input(self) -> Option<Side> {
        match self {
            Self::DistortedEnded => Some(Side::Distorted),
            Self::ReferenceEnded => Some(Side::Reference),
            Self::SameTime | Self::DifferentTimes => None,
        }
    }
}

/// For one rendition. Gives each warning once.
#[derive(Default)]
pub struct Framesync {
    position: usize,
    pairs: u64,
    next_reference: u64,
    has_seen_hole: bool,
    pairings_seen: Vec<Pairing>,
}

impl Framesync {
    pub fn new(position: usize) -> Self {
        Self {
            position,
            ..Self::default()
        }
    }

    /// Comes before the meter gets a distorted frame, whose reference has this number if it has one.
    pub fn note(
        &mut self,
        meter: &mut Meter,
        pairing: Pairing,
        reference: Option<u64>,
    ) -> Result<()> {
        let (position, pairs) = (self.position, self.pairs);
        if !self.pairings_seen.contains(&pairing) {
            self.pairings_seen.push(pairing);
            match pairing.ended_input() {
                Some(ended) if reference.is_some() => {
                    meter.warn_about(position, repeats_last_frame(ended, pairs))
                }
                None if pairing == Pairing::DifferentTimes => {
                    meter.warn_about(position, different_times(pairs))
                }
                _ => {}
            }
        }
        let Some(reference) = reference else {
            // Once the reference has ended, the last pair must not wait for a next one: it would
            // hold up every frame behind it.
            return if pairing == Pairing::ReferenceEnded {
                self.end(meter, None)
            } else {
                Ok(())
            };
        };
        let dropped = self.next_reference..reference;
        if pairing == Pairing::SameTime
            && !dropped.is_empty()
            && !std::mem::replace(&mut self.has_seen_hole, true)
        {
            meter.warn_about(position, hole(pairs));
        }
        (self.pairs, self.next_reference) = (pairs + 1, reference + 1);
        dropped.into_iter().try_for_each(|_| {
            meter.skip_unmatched(Input::ReferenceOf(position), Timing::default(), None)
        })
    }

    /// No more pairs will come. `surplus` tells if one input has ended while the other had frames left.
    pub fn end(&self, meter: &mut Meter, surplus: Option<Pairing>) -> Result<()> {
        let input = |side| Input::of(self.position, side);
        let unseen = surplus.filter(|surplus| !self.pairings_seen.contains(surplus));
        if let Some(ended) = unseen.and_then(Pairing::ended_input) {
            meter.end_unread(input(ended.other()), None)?;
        }
        Side::BOTH
            .into_iter()
            .try_for_each(|side| meter.end(input(side)))
    }
}

fn repeats_last_frame(ended: Side, pairs: u64) -> Warning {
    let other = ended.other();
    let text = format!(
        "the frame counts differ: the {ended} video ended before the {other} video; pairs scored: {pairs}. \
         Its last frame is repeated, and scored against the rest of the other input: set shortest=1 to stop \
         there, pairing=order if only their timestamps differ, or pairing=content if frames were dropped"
    );
    Warning::new(WarningKind::FrameCounts, text)
}

fn hole(pairs: u64) -> Warning {
    let text = format!(
        "the frame counts differ: after {pairs} pairs the distorted video has no frame at the time of a \
         reference. Such references are not scored; if the timestamps do not show every drop, use pairing=content"
    );
    Warning::new(WarningKind::FrameCounts, text)
}

fn different_times(pairs: u64) -> Warning {
    let text = format!(
        "the inputs' timestamps differ after {pairs} pairs, so frames may be scored against the wrong \
         reference; if both inputs hold the same frames, set pairing=order, and otherwise pairing=content"
    );
    Warning::new(WarningKind::Timestamps, text)
}
