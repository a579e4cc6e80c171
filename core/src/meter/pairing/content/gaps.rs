//! Tracks the timestamp jumps that an input's steady clock ignores, in case they are real gaps in the video.
//!
//! A long step in the timestamps is first assumed to be a jump, with no video missing. If no pairs
//! follow, it was a real gap, and the other input, if it is read on demand, must be read ahead by that
//! much.

use std::collections::VecDeque;

use crate::meter::time::SECOND;

/// Longer gaps are ignored: a sender that restarts picks random timestamps, and reading ahead cannot be undone.
const LONGEST: i64 = 3600 * SECOND;
/// The uncertainty in a gap's position: a decoder holds back the last frames before a gap until it is over.
const TIME_UNCERTAINTY: i64 = SECOND / 2;

struct Gap {
    /// On the steady clock.
    time: i64,
    length: i64,
}

#[derive(Default)]
pub(super) struct Gaps {
    unconfirmed: VecDeque<Gap>,
    /// The total length of the gaps that were confirmed since the latest pair.
    pub confirmed: i64,
}

impl Gaps {
    /// Records a possible gap. The wall clock and the timestamps may both report the same one, so
    /// reports that are close in time are merged.
    pub fn add_unconfirmed(&mut self, time: i64, length: i64) {
        match self.unconfirmed.back_mut() {
            _ if !(1..=LONGEST).contains(&length) => {}
            Some(same) if time - same.time < TIME_UNCERTAINTY => {
                same.length = same.length.max(length)
            }
            _ => self.unconfirmed.push_back(Gap { time, length }),
        }
    }

    /// Confirms the gaps up to `time`, since the search found no pair after them in the time allowed.
    pub fn confirm_until(&mut self, time: i64) {
        while let Some(gap) = self.unconfirmed.pop_front_if(|gap| gap.time <= time) {
            self.confirmed = self.confirmed.saturating_add(gap.length);
        }
    }

    /// Forgets the gaps before `time`, because the frame at that time has been paired.
    pub fn clear_until(&mut self, time: i64) {
        self.confirmed = 0;
        self.unconfirmed
            .retain(|gap| gap.time + TIME_UNCERTAINTY > time);
    }
}
