//! Pairing by content: frames wait here until their partners are known.

mod aligner;
mod fingerprint;
mod fingerprinter;
mod freeze;
mod gaps;
mod ring;
mod search;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::time::Duration;

use aligner::{Aligner, Output};
pub(in crate::meter) use fingerprint::Fingerprint;
use fingerprinter::Fingerprinter;
use ring::Ring;

use super::{Matched, Pairer};
use crate::meter::time::{Decision, SECOND, SteadyClock, Timing, by_timestamp, seconds};
use crate::meter::{Event, Origin, Side};
use crate::{Frame, Result};

/// How many frames from a fixed-size buffer pool may wait on one input. Older ones are copied, to free
/// their buffers.
pub(in crate::meter) const MOST_POOL_FRAMES_HELD: usize = 3;
/// An offset that keeps changing is announced no more often than this.
const BETWEEN_ANNOUNCEMENTS: i64 = SECOND / 2;
/// While every frame finds its partner, a smaller change of the offset is the timestamps' jitter.
const LEAST_DRIFT: u64 = SECOND as u64 / 4;

/// Pairs frames by their pictures. Timestamps are used only to measure time within each input.
pub(super) struct Matcher<T> {
    aligner: Aligner,
    fingerprinters: [Fingerprinter; 2],
    rings: [Ring; 2],
    waiting: [VecDeque<(Frame, Origin<T>)>; 2],
    /// Advances with each reference frame that is paired.
    clock: SteadyClock,
    /// The offset that was last announced, and when.
    announced: Option<(i64, i64)>,
    /// Whether a frame has been unmatched since that announcement.
    has_slipped: bool,
}

impl<T> Matcher<T> {
    pub fn new(max_offset: Duration) -> Self {
        Self {
            aligner: Aligner::new(max_offset),
            fingerprinters: Default::default(),
            rings: Default::default(),
            waiting: Default::default(),
            clock: SteadyClock::default(),
            announced: None,
            has_slipped: false,
        }
    }

    /// The offset between the two oldest waiting frames in seconds, if it should be announced.
    fn new_offset(&mut self) -> Option<f64> {
        let [reference, distorted] = [
            self.waiting[0].front()?.1.timing,
            self.waiting[1].front()?.1.timing,
        ];
        let offset = distorted.lag_behind(reference);
        if let Some((known, when)) = self.announced {
            let start = reference.start.map(|start| start.saturating_add(known));
            let is_the_same = match self.has_slipped {
                true => by_timestamp(Timing { start, ..reference }, distorted) == Decision::Pair,
                false => offset.abs_diff(known) < LEAST_DRIFT,
            };
            if is_the_same || self.clock.now - when < BETWEEN_ANNOUNCEMENTS {
                return None;
            }
        }
        (self.announced, self.has_slipped) = (Some((offset, self.clock.now)), false);
        Some(seconds(offset))
    }
}

impl<T: Send> Pairer<T> for Matcher<T> {
    /// The two inputs may differ in format.
    fn push(&mut self, side: Side, frame: Frame, origin: Origin<T>) -> Result<()> {
        let (fingerprint, import) = self.fingerprinters[side as usize].fingerprint(&frame)?;
        let import = import.max(frame.import);
        let waiting = &mut self.waiting[side as usize];
        let newest_first = waiting.iter_mut().rev().map(|(older, _)| older);
        let from_pool = newest_first.filter(|older| older.is_from_fixed_pool);
        for older in from_pool.skip(MOST_POOL_FRAMES_HELD - 1) {
            *older = self.rings[side as usize]
                .copy(older)?
                .with_description(older.description());
        }
        self.aligner.push(side, fingerprint, origin.timing);
        waiting.push_back((frame.copied(import), origin));
        Ok(())
    }

    fn end(&mut self, side: Side) {
        self.aligner.end(side);
    }

    fn has_ended(&self, side: Side) -> bool {
        self.aligner.has_ended(side)
    }

    fn note_pause(&mut self, side: Side, pause: Duration) {
        self.aligner.note_pause(side, pause);
    }

    fn pull(&mut self) -> Option<Matched<T>> {
        if self.aligner.outputs.front() == Some(&Output::Pair)
            && let Some(offset) = self.new_offset()
        {
            return Some(Matched::Event(Event::Locked { offset }));
        }
        let mut take = |side: Side| self.waiting[side as usize].pop_front();
        Some(match self.aligner.outputs.pop_front()? {
            Output::Pair => {
                let pair = [take(Side::Reference)?, take(Side::Distorted)?];
                self.clock.advance(pair[0].1.timing);
                Matched::Pair(pair)
            }
            Output::Unmatched(side) => {
                self.has_slipped = true;
                Matched::Unmatched(side, take(side)?.1)
            }
            Output::Event(event) => {
                self.announced = None;
                Matched::Event(event)
            }
        })
    }

    fn wants(&self) -> Option<Side> {
        self.aligner.wants()
    }

    fn is_exhausted(&self) -> bool {
        self.aligner.is_exhausted()
    }
}
