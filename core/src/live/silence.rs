//! Notices a live input that has stopped sending.

use std::time::{Duration, Instant};

use super::{Event, Moment, Side};

const LONGEST_PAUSE: Duration = Duration::from_secs(1);

/// When each input was last heard from, by the wall clock.
pub struct Silence {
    /// When each counts as stalled, or `None` once it does.
    deadlines: [Option<Instant>; 2],
    heard: [Instant; 2],
}

impl Default for Silence {
    fn default() -> Self {
        Self {
            deadlines: [Some(Instant::now() + LONGEST_PAUSE); 2],
            heard: [Instant::now(); 2],
        }
    }
}

impl Silence {
    /// A frame has come, or is waiting to be read.
    pub fn hear(&mut self, side: Side, moment: Moment) {
        // A slide show is not a stall.
        let frame = Duration::from_nanos(moment.duration.unwrap_or(0).max(0) as u64);
        let now = Instant::now();
        self.heard[side as usize] = now;
        self.deadlines[side as usize] = now.checked_add(LONGEST_PAUSE.max(3 * frame));
    }

    /// How long an input has been silent.
    pub fn pause(&self, side: Side) -> Duration {
        self.heard[side as usize].elapsed()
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
