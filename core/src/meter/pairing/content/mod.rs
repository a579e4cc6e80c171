//! Pairing by content: frames wait here until their partners are known.

mod aligner;
mod damage;
mod excerpt;
mod fingerprint;
mod fingerprinter;
mod freeze;
mod gaps;
mod search;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::time::Duration;

use aligner::{Aligner, Output};
pub(crate) use aligner::{GRACE_PERIOD, LOCK_TIMEOUT};
pub(crate) use fingerprint::{Distance, Fingerprint};
pub(crate) use fingerprinter::{Fingerprinter, View};
pub(crate) use freeze::Freezes;
pub(crate) use search::NOISE_JUMP;

use super::offset::Announcer;
use super::{Matched, Pairer};
use crate::frame::Copier;
use crate::meter::prepare::{Cut, crop};
use crate::meter::{Crop, Origin, Preparation, Side};
use crate::{Frame, Result};

/// How many frames from a fixed-size buffer pool may wait on one input. Older ones are copied, to free
/// their buffers.
pub(in crate::meter) const MOST_POOL_FRAMES_HELD: usize = 3;

/// Pairs frames by their pictures. Timestamps are used only to measure time within each input.
pub(super) struct Matcher<T> {
    aligner: Aligner,
    max_offset: Duration,
    fingerprinters: [Fingerprinter; 2],
    /// Until it is known which part of each picture the other input shows.
    uncropped: Option<Preparation>,
    copiers: [Copier; 2],
    waiting: [VecDeque<(Frame, Origin<T>)>; 2],
    announcer: Announcer,
    /// It follows the announcement of its offset.
    next: Option<Matched<T>>,
}

impl<T> Matcher<T> {
    pub fn new(max_offset: Duration, preparation: Option<Preparation>) -> Self {
        let view = View {
            is_upright: preparation.is_some(),
            ..View::default()
        };
        Self {
            aligner: Aligner::new(max_offset),
            max_offset,
            fingerprinters: [view.clone(), view].map(Fingerprinter::new),
            uncropped: preparation,
            copiers: Default::default(),
            waiting: Default::default(),
            announcer: Announcer::default(),
            next: None,
        }
    }

    /// What the newest frames show of the crop, once they are bright enough.
    fn cuts(&self, preparation: &Preparation) -> Result<Option<[Option<Cut>; 2]>> {
        let [Some((reference, _)), Some((distorted, _))] =
            self.waiting.each_ref().map(VecDeque::back)
        else {
            return Ok(None);
        };
        if preparation.crop != Crop::Auto || !crop::have_other_shapes([reference, distorted]) {
            return Ok(Some([preparation.given_cut(reference)?, None]));
        }
        let are_detailed = self
            .fingerprinters
            .iter()
            .all(Fingerprinter::has_just_seen_detail);
        are_detailed
            .then(|| crop::guess([reference, distorted]))
            .transpose()
    }

    /// Starts again with the waiting frames, and looks only at these parts of them.
    fn look_within(&mut self, cuts: [Option<Cut>; 2]) -> Result<()> {
        let ended = Side::BOTH.map(|side| self.aligner.has_ended(side));
        self.aligner = Aligner::new(self.max_offset);
        self.fingerprinters = cuts.map(|cut| {
            Fingerprinter::new(View {
                is_upright: true,
                cut,
                conversion: None,
            })
        });
        for side in Side::BOTH {
            for (frame, origin) in &self.waiting[side as usize] {
                let (fingerprint, _) = self.fingerprinters[side as usize].fingerprint(frame)?;
                self.aligner.push(side, fingerprint, origin.timing);
            }
        }
        Side::BOTH
            .into_iter()
            .filter(|&side| ended[side as usize])
            .for_each(|side| self.aligner.end(side));
        Ok(())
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
            *older = self.copiers[side as usize].copy(older)?;
        }
        self.aligner.push(side, fingerprint, origin.timing);
        waiting.push_back((frame.copied(import), origin));
        if let Some(cuts) = self
            .uncropped
            .as_ref()
            .map_or(Ok(None), |preparation| self.cuts(preparation))?
        {
            self.uncropped = None;
            if cuts != [None; 2] {
                self.look_within(cuts)?;
            }
        }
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
        if let Some(next) = self.next.take() {
            return Some(next);
        }
        let mut take = |side: Side| self.waiting[side as usize].pop_front();
        Some(match self.aligner.outputs.pop_front()? {
            Output::Pair => {
                let pair = [take(Side::Reference)?, take(Side::Distorted)?];
                let lock = self
                    .announcer
                    .add_pair(pair.each_ref().map(|(_, origin)| origin.timing));
                self.next = Some(Matched::Pair(pair));
                lock.map(Matched::Event).or_else(|| self.next.take())?
            }
            Output::Damaged => Matched::Damaged([take(Side::Reference)?, take(Side::Distorted)?]),
            Output::Unmatched(side) => {
                self.announcer.add_unmatched();
                Matched::Unmatched(side, take(side)?.1)
            }
            Output::Event(event) => {
                self.announcer.forget();
                Matched::Event(event)
            }
        })
    }

    fn wants(&self) -> Option<Side> {
        self.aligner.wants()
    }

    fn waiting(&self) -> usize {
        self.waiting.iter().map(VecDeque::len).sum()
    }

    fn is_exhausted(&self) -> bool {
        self.aligner.is_exhausted()
    }
}
