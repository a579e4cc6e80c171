//! Notices an input that repeats one picture while the other moves.

use super::fingerprint::Fingerprint;
use crate::meter::Side;
use crate::meter::time::SECOND;

/// An input that has changed within this time is moving.
const LATELY: i64 = SECOND / 4;

struct Showing {
    picture: Fingerprint,
    shown_for: i64,
    /// How much of `shown_for` came after the latest pair and while the other input was moving.
    frozen_for: i64,
    is_reported: bool,
}

#[derive(Default)]
pub(crate) struct Freezes([Option<Showing>; 2]);

impl Freezes {
    pub fn see(&mut self, side: Side, fingerprint: &Fingerprint, duration: i64) {
        let other = &self.0[side.other() as usize];
        let other_moves = other.as_ref().is_some_and(|other| other.shown_for < LATELY);
        match &mut self.0[side as usize] {
            Some(showing) if fingerprint.is_unchanged_from(&showing.picture) => {
                showing.shown_for = showing.shown_for.saturating_add(duration);
                showing.frozen_for += if other_moves && !showing.is_reported {
                    duration
                } else {
                    0
                };
            }
            changed => {
                *changed = Some(Showing {
                    picture: fingerprint.clone(),
                    shown_for: 0,
                    frozen_for: 0,
                    is_reported: false,
                });
            }
        }
    }

    /// For how long an input has shown its latest picture.
    pub fn shown_for(&self, side: Side) -> i64 {
        self.0[side as usize]
            .as_ref()
            .map_or(0, |showing| showing.shown_for)
    }

    /// Resets the freeze timers. Call it when a pair is found, since the repeats before that were no freeze.
    pub fn clear(&mut self) {
        for showing in self.0.iter_mut().flatten() {
            showing.frozen_for = 0;
        }
    }

    /// True once for each freeze, when it has lasted for `limit`.
    pub fn has_begun(&mut self, side: Side, limit: i64) -> bool {
        self.0[side as usize].as_mut().is_some_and(|showing| {
            showing.frozen_for >= limit && !std::mem::replace(&mut showing.is_reported, true)
        })
    }
}
