//! Notices a live input that has stopped sending.

use std::time::{Duration, Instant};

use super::{Event, Moment, Side};

const LONGEST_PAUSE: Duration = Duration::from_secs(1);

/// When each input was last heard from, by the wall clock.
pub struct Silence {
    /// When each counts as stalled, or `None` once it does.
    deadlines: [Option<Instant>; 2],
}

impl Default for Silence {
    fn default() -> Self {
        Self {
            deadlines: [Some(Instant::now() + LONGEST_PAUSE); 2],
        }
    }
}

impl Silence {
    /// A frame has come, or is waiting to be read.
    pub fn hear(&mut self, side: Side, moment: Moment) {
        // A slide show is not a stall.
        let frame = Duration::from_nanos(moment.duration.unwrap_or(0).max(0) as u64);
        self.deadlines[side as usize] = Instant::now().checked_add(LONGEST_PAUSE.max(3 * frame));
    }

    /// The event, once for each stall.
    pub fn check(&mut self, input: Side) -> Option<Event> {
        let passed = self.deadlines[input as usize].take_if(|deadline| Instant::now() > *deadline);
        passed.map(|_| Event::Stalled { input })
    }

    /// Whether a stall was reported, and nothing was heard since.
    pub fn is_stalled(&self, side: Side) -> bool {
        self.deadlines[side as usize].is_none()
    }
}
