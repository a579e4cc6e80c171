//! Pairing by content: frames wait here until their partners are known.

use std::collections::VecDeque;
use std::time::Duration;

use super::aligner::{Aligner, Verdict};
use super::fingerprinter::Fingerprinter;
use super::ring::Ring;
use super::time::{Decision, Moment, SECOND, SteadyClock, by_timestamp, seconds};
use super::{Event, Options, Side};
use crate::{Frame, Result};

/// An offset that keeps changing is announced no more often than this.
const BETWEEN_ANNOUNCEMENTS: i64 = SECOND / 2;
/// While every frame finds its partner, a smaller change of the offset is the timestamps' jitter.
const LEAST_DRIFT: u64 = SECOND as u64 / 4;

/// What became of frames, each with the note that it was pushed with. Each input's keep their order.
pub enum Matched<T> {
    /// The reference, then the distorted frame.
    Pair([(Frame, T); 2]),
    /// It has no partner.
    Unmatched(Side, T),
    /// The lock was found or lost, or an input froze.
    Event(Event),
}

struct Waiting<T> {
    frame: Frame,
    moment: Moment,
    note: T,
}

/// Finds each frame's partner from the pictures. Of the times it uses only each input's own pace.
pub struct Matcher<T> {
    aligner: Aligner,
    fingerprinters: [Fingerprinter; 2],
    rings: [Ring; 2],
    waiting: [VecDeque<Waiting<T>>; 2],
    /// Runs with the paired references.
    clock: SteadyClock,
    /// The offset that was last announced, and when.
    announced: Option<(i64, i64)>,
    /// Whether a frame has gone without a partner since then.
    has_slipped: bool,
}

impl<T> Matcher<T> {
    /// How many of an input's scarce frames it holds. Older ones are copied.
    pub const MOST_SCARCE_HELD: usize = 3;

    /// A matcher with no lock.
    pub fn new(options: &Options) -> Self {
        Self {
            aligner: Aligner::new(options.max_offset),
            fingerprinters: Default::default(),
            rings: Default::default(),
            waiting: Default::default(),
            clock: SteadyClock::default(),
            announced: None,
            has_slipped: false,
        }
    }

    /// The input to read next, for a host that may choose: then the fewest frames wait. `None`
    /// once both have ended.
    pub fn wants(&self) -> Option<Side> {
        self.aligner.wants()
    }

    /// Whether no pair can follow, unless an input that has ended returns.
    pub fn is_exhausted(&self) -> bool {
        self.aligner.is_exhausted()
    }

    /// Takes an input's next frame. The two inputs may differ in format.
    pub fn push(&mut self, side: Side, frame: Frame, moment: Moment, note: T) -> Result<()> {
        let (print, import) = self.fingerprinters[side as usize].print(&frame)?;
        let import = import.max(frame.import);
        let frame = frame.copied(import);
        let waiting = &mut self.waiting[side as usize];
        let scarce = waiting
            .iter_mut()
            .rev()
            .filter(|older| older.frame.is_scarce);
        for older in scarce.skip(Self::MOST_SCARCE_HELD - 1) {
            older.frame = self.rings[side as usize].copy(&older.frame)?;
        }
        waiting.push_back(Waiting {
            frame,
            moment,
            note,
        });
        self.aligner.push(side, print, moment);
        Ok(())
    }

    /// An input was silent for this long, which its timestamps may not show.
    pub fn note_pause(&mut self, side: Side, pause: Duration) {
        self.aligner.note_pause(side, pause);
    }

    /// An input has ended. It may still return.
    pub fn end(&mut self, side: Side) {
        self.aligner.end(side);
    }

    /// Whether an input has ended, and has not returned.
    pub fn has_ended(&self, side: Side) -> bool {
        self.aligner.has_ended(side)
    }

    /// The next decision, if there is one.
    pub fn pull(&mut self) -> Option<Matched<T>> {
        if self.aligner.verdicts.front() == Some(&Verdict::Pair)
            && let Some(offset) = self.new_offset()
        {
            return Some(Matched::Event(Event::Locked { offset }));
        }
        let mut take = |side: Side| self.waiting[side as usize].pop_front();
        Some(match self.aligner.verdicts.pop_front()? {
            Verdict::Pair => {
                let pair = [take(Side::Reference)?, take(Side::Distorted)?];
                self.clock.advance(pair[0].moment);
                Matched::Pair(pair.map(|waiting| (waiting.frame, waiting.note)))
            }
            Verdict::Unmatched(side) => {
                self.has_slipped = true;
                Matched::Unmatched(side, take(side)?.note)
            }
            Verdict::Event(event) => {
                self.announced = None;
                Matched::Event(event)
            }
        })
    }

    /// The oldest frames' offset in seconds, if that is news.
    fn new_offset(&mut self) -> Option<f64> {
        let [reference, distorted] = [
            self.waiting[0].front()?.moment,
            self.waiting[1].front()?.moment,
        ];
        let offset = distorted.lag_behind(reference);
        if let Some((known, when)) = self.announced {
            let start = reference.start.map(|start| start.saturating_add(known));
            let is_the_same = match self.has_slipped {
                true => by_timestamp(Moment { start, ..reference }, distorted) == Decision::Pair,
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
