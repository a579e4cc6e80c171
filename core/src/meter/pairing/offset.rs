//! Decides when the offset between the inputs is announced.

use crate::meter::time::{Decision, SECOND, SteadyClock, by_timestamp, seconds};
use crate::meter::{Event, Timing};

/// An offset that keeps changing is announced no more often than this.
const BETWEEN_ANNOUNCEMENTS: i64 = SECOND / 2;
/// While every frame finds its partner, a smaller change of the offset is the timestamps' jitter.
const LEAST_DRIFT: u64 = SECOND as u64 / 4;

#[derive(Default)]
pub(super) struct Announcer {
    /// Advances with each reference frame that is paired.
    clock: SteadyClock,
    /// The offset that was last announced, and when.
    announced: Option<(i64, i64)>,
    /// Whether a frame has been unmatched since that announcement.
    has_slipped: bool,
}

impl Announcer {
    /// The event that must come before a pair with these timings, if any.
    pub fn add_pair(&mut self, [reference, distorted]: [Timing; 2]) -> Option<Event> {
        let (offset, now) = (distorted.lag_behind(reference), self.clock.now);
        self.clock.advance(reference);
        if let Some((known, when)) = self.announced {
            let start = reference.start.map(|start| start.saturating_add(known));
            let is_the_same = match self.has_slipped {
                true => by_timestamp(Timing { start, ..reference }, distorted) == Decision::Pair,
                false => offset.abs_diff(known) < LEAST_DRIFT,
            };
            if is_the_same || now - when < BETWEEN_ANNOUNCEMENTS {
                return None;
            }
        }
        (self.announced, self.has_slipped) = (Some((offset, now)), false);
        Some(Event::Locked {
            offset: seconds(offset),
        })
    }

    pub fn add_unmatched(&mut self) {
        self.has_slipped = true;
    }

    /// After a disruption, the next pair is announced in any case.
    pub fn forget(&mut self) {
        self.announced = None;
    }
}
