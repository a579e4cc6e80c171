//! Finds the likeliest pairs among all the waiting frames: a local alignment of two sequences.
//!
//! The evidence for a pair is how much nearer the distorted frame is to this reference than to the
//! references before and after it. This needs no knowledge of the encode's noise, and a still scene
//! gives no evidence. Distances are only compared for the same distorted frame, since noise differs
//! between frames.

use std::collections::VecDeque;

use super::fingerprint::{Distance, Fingerprint};
use crate::meter::Side;
use crate::meter::time::{Decision, Timing, by_timestamp};

/// The most evidence that one pair can give, so that a single pair never decides the offset.
const MOST_EVIDENCE: f32 = 1.0;
/// A reference that is this much further away than the nearest one counts as evidence against the pair.
const NOISE_MARGIN: f32 = 0.3;
/// A pair's contrast is how much nearer its reference is than the neighbouring ones. Below this, the
/// motion is so slow that the encoder's lag may decide which reference is nearest.
pub(super) const LEAST_CONTRAST: f32 = 0.6;
/// A reference that is this much further away than the nearest one is never the partner.
pub(super) const REJECTION_MARGIN: f32 = 0.6;
/// A frame counts as a repeat if its change is this many levels below the change next to it.
pub(super) const REPEAT: f32 = 3.0;
/// A pair's distance may exceed that of the pairs around it by this much and still count as noise.
pub(crate) const NOISE_JUMP: f32 = 0.9;
/// The penalties for a slip (a change of offset) of one frame, and of more. One pair's evidence is not
/// enough to outweigh the second.
const SHORT_SLIP: f32 = 0.6;
const LONG_SLIP: f32 = 1.5;
/// How many frames back to look for the previous pair. This covers frame rate ratios of up to 1:6.
const MOST_STEPS: usize = 8;

/// A waiting frame.
#[derive(Clone)]
pub(super) struct WaitingFrame {
    /// On its input's steady clock.
    pub time: i64,
    pub duration: i64,
    pub fingerprint: Fingerprint,
    /// The level of the least change over a few frames around it. Infinite until enough have come.
    pub motion: f32,
}

/// The positions of a reference and a distorted frame among those that wait.
pub(super) type Cell = [usize; 2];

/// A distorted frame's distances.
#[derive(Default)]
pub(super) struct Row {
    /// The distance to each waiting reference, filled in when a search needs it.
    pub distances: VecDeque<Distance>,
    /// The distance level to the reference that most recently left the queue.
    pub before: Option<f32>,
    /// The lowest distance level to any reference.
    pub best: f32,
}

impl Row {
    /// Computes the distances that are still missing.
    pub fn extend(&mut self, distorted: &WaitingFrame, references: &VecDeque<WaitingFrame>) {
        let new = references.range(self.distances.len()..);
        self.distances
            .extend(new.map(|reference| distorted.fingerprint.distance(&reference.fingerprint)));
    }

    /// Takes the levels of the reference that left the queue last, and of the one that was paired last.
    pub fn rank(&mut self, before: Option<f32>, paired: Option<f32>) {
        let levels = self.distances.iter().map(|distance| distance.level);
        self.best = levels
            .chain(before)
            .chain(paired)
            .fold(f32::INFINITY, f32::min);
        self.before = before;
    }
}

pub(super) struct Table<'a> {
    pub frames: &'a [VecDeque<WaitingFrame>; 2],
    pub rows: &'a VecDeque<Row>,
    /// Each input's time at the latest pair, if there is a lock.
    pub anchor: Option<[i64; 2]>,
    /// Whether the reference input has ended. Until then its newest frame is not paired, since a better
    /// match could follow.
    pub is_complete: bool,
}

#[derive(Clone, Copy)]
struct Link {
    score: f32,
    previous: Option<Cell>,
}

impl Table<'_> {
    /// How much further this reference is from the distorted frame than the nearest reference is.
    fn excess(&self, [reference, distorted]: Cell) -> f32 {
        let row = &self.rows[distorted];
        row.distances[reference].level - row.best
    }

    pub fn peak(&self, [reference, distorted]: Cell) -> f32 {
        let reference = &self.frames[0][reference].fingerprint;
        self.frames[1][distorted]
            .fingerprint
            .peak_difference(reference)
    }

    pub fn plain_level(&self, [reference, distorted]: Cell) -> f32 {
        self.rows[distorted].distances[reference].plain_level
    }

    /// Removes pairs whose distance is far above the others'. Such a frame's partner was dropped, and
    /// it was matched with the nearest one left. Between good pairs at the same offset it is a damaged
    /// frame instead, and is kept.
    pub fn without_outliers(&self, path: &[Cell], noise: f32) -> Vec<Cell> {
        let proven = path.iter().filter(|&&cell| self.evidence(cell) > 0.0);
        let mut levels: Vec<_> = proven.map(|&cell| self.plain_level(cell)).collect();
        levels.sort_unstable_by(f32::total_cmp);
        let typical = levels.get(levels.len().saturating_sub(1) / 2).copied();
        let limit = noise.max(typical.unwrap_or(noise)) + NOISE_JUMP;
        let is_good = |cell: &&Cell| self.plain_level(**cell) <= limit;
        let is_kept = |&(position, cell): &(usize, &Cell)| {
            let times = |good: Option<&Cell>| good.map(|&good| self.times(good));
            let is_in_step = |times: Option<[i64; 2]>| {
                times.is_some_and(|times| self.compare(*cell, times) == Decision::Pair)
            };
            is_good(&cell)
                || (self.repeats(cell[0]) == [false; 2]
                    && is_in_step(times(path[..position].iter().rfind(is_good)).or(self.anchor))
                    && is_in_step(times(path[position..].iter().find(is_good))))
        };
        path.iter()
            .enumerate()
            .filter(is_kept)
            .map(|(_, &cell)| cell)
            .collect()
    }

    pub fn is_plausible(&self, cell: Cell) -> bool {
        self.rows[cell[1]].distances[cell[0]].resembles && self.excess(cell) <= REJECTION_MARGIN
    }

    /// Whether a reference is the same picture as the one before it, and as the one after it.
    fn repeats(&self, reference: usize) -> [bool; 2] {
        let step = |position| {
            self.frames[0]
                .get(position)
                .map(|frame: &WaitingFrame| frame.fingerprint.step)
        };
        let steps = step(reference).zip(step(reference + 1));
        steps.map_or([false; 2], |(to_here, onward)| {
            [to_here < onward - REPEAT, onward < to_here - REPEAT]
        })
    }

    fn evidence(&self, cell @ [reference, distorted]: Cell) -> f32 {
        let row = &self.rows[distorted];
        let own = row.distances[reference];
        if !own.resembles {
            return -MOST_EVIDENCE;
        }
        if self.excess(cell) > NOISE_MARGIN {
            return -self.excess(cell).min(MOST_EVIDENCE);
        }
        let level = |position| row.distances.get(position).map(|d: &Distance| d.level);
        let before = reference.checked_sub(1).map_or(row.before, level);
        let after = level(reference + 1);
        let Some((before, after)) = before.or(after).zip(after.or(before)) else {
            return 0.0;
        };
        // Ignore a neighbour that shows the same picture as this reference. Of two such, prefer the first.
        let contrast = match self.repeats(reference) {
            [_, true] => before - own.level,
            [true, _] => 0.9 * (after - own.level),
            _ => before.min(after) - own.level,
        };
        // The last term breaks ties: if two frames match one reference, the nearer one gets it.
        (contrast - LEAST_CONTRAST).clamp(-LEAST_CONTRAST / 8.0, MOST_EVIDENCE) + contrast / 256.0
    }

    pub fn times(&self, cell: Cell) -> [i64; 2] {
        [0, 1].map(|side| self.frames[side][cell[side]].time)
    }

    /// Whether the timestamps pair these two frames, given the times `origin` of a pair known to be right.
    pub fn compare(&self, cell: Cell, origin: [i64; 2]) -> Decision {
        let frames = [0, 1].map(|side| &self.frames[side][cell[side]]);
        // At equal frame rates any other frame is a whole frame away, so more jitter can be allowed.
        let has_one_rate =
            (frames[0].duration - frames[1].duration).abs() * 16 < frames[0].duration;
        let [reference, distorted] = [0, 1].map(|side| {
            let WaitingFrame { time, duration, .. } = *frames[side];
            let widened = duration + i64::from(has_one_rate) * duration / 2;
            Timing::new(Some(time - origin[side]), Some(widened))
        });
        by_timestamp(reference, distorted)
    }

    /// The pair before this one, assuming that the offset did not change.
    pub fn predecessor(&self, cell: Cell) -> Option<Cell> {
        let mut earlier = [cell[0].checked_sub(1)?, cell[1].checked_sub(1)?];
        for _ in 0..MOST_STEPS {
            let Decision::Unmatched(side) = self.compare(earlier, self.times(cell)) else {
                return Some(earlier);
            };
            let later = &mut earlier[side.other() as usize];
            *later = later.checked_sub(1)?;
        }
        None
    }

    /// The pairs that the timestamps predict after the anchor, assuming that the offset does not change.
    pub fn expected(&self) -> impl Iterator<Item = Cell> {
        self.in_step_with(self.anchor)
    }

    /// The same, for the offset of a pair that has these times.
    pub fn in_step_with(&self, origin: Option<[i64; 2]>) -> impl Iterator<Item = Cell> {
        let mut next = [0, 0];
        std::iter::from_fn(move || {
            let anchor = origin?;
            while Side::BOTH
                .iter()
                .all(|&s| next[s as usize] < self.frames[s as usize].len())
            {
                match self.compare(next, anchor) {
                    Decision::Unmatched(side) => next[side as usize] += 1,
                    Decision::Pair => {
                        next = next.map(|position| position + 1);
                        return Some(next.map(|position| position - 1));
                    }
                }
            }
            None
        })
    }

    /// How many of the waiting references may be paired.
    pub fn columns(&self) -> usize {
        self.frames[0]
            .len()
            .saturating_sub(usize::from(!self.is_complete))
    }

    fn cost_of_starting_at(&self, cell: Cell) -> f32 {
        let Some(anchor) = self.anchor else {
            return 0.0;
        };
        let [reference, distorted] = self.times(cell);
        let slip = (reference - anchor[0]) - (distorted - anchor[1]);
        let frame = self.frames[0][cell[0]]
            .duration
            .max(self.frames[1][cell[1]].duration);
        match self.compare(cell, anchor) {
            Decision::Pair => 0.0,
            _ if 2 * slip.abs() <= 3 * frame || cell[0] + cell[1] <= 1 => SHORT_SLIP,
            _ => LONG_SLIP,
        }
    }

    /// The sequence of pairs with the highest score (evidence minus slip penalties), and that score.
    pub fn best_path(&self) -> (Vec<Cell>, f32) {
        let columns = self.columns();
        let mut links: Vec<Link> = Vec::with_capacity(columns * self.rows.len());
        let link = |links: &[Link], cell: Cell| links[cell[1] * columns + cell[0]];
        let better = |a: Link, b: Link| if b.score > a.score { b } else { a };
        let nothing = Link {
            score: f32::NEG_INFINITY,
            previous: None,
        };
        // For each reference, the best end of a path at or before it, in the rows so far.
        let mut best_ends = vec![nothing; columns];
        for distorted in 0..self.rows.len() {
            let mut best_before = nothing;
            for (reference, best_end) in best_ends.iter_mut().enumerate() {
                let cell = [reference, distorted];
                let from = |previous: Option<Cell>, cost: f32| Link {
                    score: previous.map_or(f32::NEG_INFINITY, |p| link(&links, p).score - cost),
                    previous,
                };
                let back =
                    |by: Cell| Some([reference.checked_sub(by[0])?, distorted.checked_sub(by[1])?]);
                let short_slips = [[1, 1], [2, 1], [1, 2]].map(|by| from(back(by), SHORT_SLIP));
                let others = [
                    from(best_before.previous, LONG_SLIP),
                    Link {
                        score: -self.cost_of_starting_at(cell),
                        previous: None,
                    },
                ];
                let ways = short_slips.into_iter().chain(others);
                let mut best = ways.fold(from(self.predecessor(cell), 0.0), better);
                best.score += self.evidence(cell);
                links.push(best);
                best_before = *best_end;
                let previous = Some(cell);
                *best_end = better(*best_end, Link { previous, ..best });
            }
            for reference in 1..columns {
                best_ends[reference] = better(best_ends[reference - 1], best_ends[reference]);
            }
        }
        let end = best_ends.last().copied().unwrap_or(nothing);
        let mut path: Vec<_> =
            std::iter::successors(end.previous, |&cell| link(&links, cell).previous).collect();
        // Extend the path backwards at the same offset, to cover a still scene before the first evidence.
        while let Some(earlier) = path.last().and_then(|&first| self.predecessor(first))
            && self.is_plausible(earlier)
        {
            path.push(earlier);
        }
        path.reverse();
        path.retain(|&cell| self.is_plausible(cell));
        (path, end.score)
    }
}
