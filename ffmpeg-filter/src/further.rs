//! The scores of a rendition that is not passed on. They go onto the frame that has the same reference.

use std::collections::VecDeque;

use vmaf_twin::meter::Pair;

use crate::stream::Ticket;

/// Bounds the memory while no frames are passed on.
const MOST_KEPT: usize = 1024;

#[derive(Default)]
pub struct FurtherScores {
    /// The scored pairs, each with its reference's number.
    pairs: VecDeque<(u64, Pair<Ticket>)>,
    /// That of the latest pair, scored or not.
    latest: Option<u64>,
    pub has_finished: bool,
}

impl FurtherScores {
    pub fn add(&mut self, pair: Pair<Ticket>) {
        self.latest = pair.reference.as_ref().map(|origin| origin.number);
        if let Some(reference) = self.latest.filter(|_| pair.scores.is_scored()) {
            self.pairs
                .drain(..self.pairs.len().saturating_sub(MOST_KEPT));
            self.pairs.push_back((reference, pair));
        }
    }

    /// Whether it is known if there are scores against the reference of this number.
    pub fn has_reached(&self, reference: u64) -> bool {
        self.has_finished || self.latest >= Some(reference)
    }

    /// The first pair with this reference. Those before it are forgotten.
    pub fn against(&mut self, reference: u64) -> Option<&Pair<Ticket>> {
        while self
            .pairs
            .pop_front_if(|(own, _)| *own < reference)
            .is_some()
        {}
        let (own, pair) = self.pairs.front()?;
        (*own == reference).then_some(pair)
    }
}
