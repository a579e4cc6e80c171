//! Time that an input's steady clock has left out, in case the video really went on meanwhile.
//!
//! A long step in the timestamps is first taken for a jump. If no pairs follow, it was a gap, and
//! an input that is read only on demand must be read ahead by as much.

use std::collections::VecDeque;

use crate::meter::time::SECOND;

/// Senders that restart pick their timestamps at random, and reading ahead cannot be undone.
const LONGEST: i64 = 3600 * SECOND;
/// A decoder keeps the last frames before a gap until after it, so its place is only this exact.
const BLUR: i64 = SECOND / 2;

struct Gap {
    /// On the steady clock.
    time: i64,
    length: i64,
}

#[derive(Default)]
pub(super) struct Gaps {
    doubtful: VecDeque<Gap>,
    /// The length of those since the latest pair that have proved real.
    pub real: i64,
}

impl Gaps {
    /// The wall clock and the timestamps may both tell of one gap.
    pub fn suspect(&mut self, time: i64, length: i64) {
        match self.doubtful.back_mut() {
            _ if !(1..=LONGEST).contains(&length) => {}
            Some(same) if time - same.time < BLUR => same.length = same.length.max(length),
            _ => self.doubtful.push_back(Gap { time, length }),
        }
    }

    /// The search has had its chance with the frames up to this time.
    pub fn believe(&mut self, time: i64) {
        while let Some(gap) = self.doubtful.pop_front_if(|gap| gap.time <= time) {
            self.real = self.real.saturating_add(gap.length);
        }
    }

    /// The frame at this time has found its partner.
    pub fn dismiss(&mut self, time: i64) {
        self.real = 0;
        self.doubtful.retain(|gap| gap.time + BLUR > time);
    }
}
