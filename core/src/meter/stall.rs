//! Notices a live input that has stopped sending.

use std::time::{Duration, Instant};

use super::Timing;

const LONGEST_PAUSE: Duration = Duration::from_secs(1);

/// When one input last had a frame, by the wall clock.
pub(super) struct StallDetector {
    last_frame: Instant,
    /// When it counts as stalled, or `None` once it does.
    deadline: Option<Instant>,
}

impl StallDetector {
    /// Starts from a frame that has just come.
    pub fn after(timing: Timing) -> Self {
        // A slide show is not a stall.
        let frame = Duration::from_nanos(timing.duration.unwrap_or(0).max(0) as u64);
        let now = Instant::now();
        Self {
            last_frame: now,
            deadline: now.checked_add(LONGEST_PAUSE.max(3 * frame)),
        }
    }

    /// True once, when the deadline has passed.
    pub fn has_just_stalled(&mut self) -> bool {
        self.deadline
            .take_if(|deadline| Instant::now() > *deadline)
            .is_some()
    }

    /// How long the input has been silent, if it has stalled.
    pub fn pause(&self) -> Option<Duration> {
        self.deadline.is_none().then(|| self.last_frame.elapsed())
    }
}
