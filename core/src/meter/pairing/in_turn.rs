//! Pairing that only ever looks at each input's next frame.

use std::collections::VecDeque;

use super::{Matched, Pairer};
use crate::meter::time::Decision;
use crate::meter::{Origin, Side, Timing};
use crate::{Frame, Result};

pub(super) struct InTurn<T> {
    decide: Box<dyn Fn(Timing, Timing) -> Decision + Send>,
    /// Each with the timing that it is decided by.
    waiting: [VecDeque<(Timing, Frame, Origin<T>)>; 2],
    has_ended: [bool; 2],
}

impl<T> InTurn<T> {
    /// `decide` takes the timings of the next reference and the next distorted frame.
    pub fn new(decide: impl Fn(Timing, Timing) -> Decision + Send + 'static) -> Self {
        Self {
            decide: Box::new(decide),
            waiting: Default::default(),
            has_ended: [false; 2],
        }
    }

    /// Takes a frame that is to be decided by another timing than its own.
    pub fn push_as(&mut self, side: Side, frame: Frame, timing: Timing, origin: Origin<T>) {
        self.has_ended[side as usize] = false;
        self.waiting[side as usize].push_back((timing, frame, origin));
    }

    /// Whether an input has no frame waiting, and none to come.
    fn is_spent(&self, side: Side) -> bool {
        self.has_ended[side as usize] && self.waiting[side as usize].is_empty()
    }
}

impl<T: Send> Pairer<T> for InTurn<T> {
    fn push(&mut self, side: Side, frame: Frame, origin: Origin<T>) -> Result<()> {
        self.push_as(side, frame, origin.timing, origin);
        Ok(())
    }

    fn end(&mut self, side: Side) {
        self.has_ended[side as usize] = true;
    }

    fn has_ended(&self, side: Side) -> bool {
        self.has_ended[side as usize]
    }

    fn pull(&mut self) -> Option<Matched<T>> {
        let next = self
            .waiting
            .each_ref()
            .map(|waiting| waiting.front().map(|(timing, ..)| *timing));
        let [Some(reference), Some(distorted)] = next else {
            let side = Side::BOTH
                .into_iter()
                .find(|side| self.is_spent(side.other()) && next[*side as usize].is_some())?;
            return Some(Matched::Unmatched(
                side,
                self.waiting[side as usize].pop_front()?.2,
            ));
        };
        let mut take = |side: Side| {
            self.waiting[side as usize]
                .pop_front()
                .map(|(_, frame, origin)| (frame, origin))
        };
        Some(match (self.decide)(reference, distorted) {
            Decision::Pair => Matched::Pair([take(Side::Reference)?, take(Side::Distorted)?]),
            Decision::Unmatched(side) => Matched::TooEarly(side, take(side)?.1),
        })
    }

    fn wants(&self) -> Option<Side> {
        let open = Side::BOTH.into_iter().filter(|&side| !self.has_ended(side));
        open.min_by_key(|&side| self.waiting[side as usize].len())
    }

    fn is_exhausted(&self) -> bool {
        Side::BOTH.into_iter().any(|side| self.is_spent(side))
    }
}
