//! Decides from fingerprints and times alone which frames are partners.
//!
//! While the lock holds, the times name the next pair and three distances confirm it. Any doubt
//! holds the frames back until a [search](super::search) of all that wait has settled it.

use std::collections::VecDeque;
use std::time::Duration;

use super::fingerprint::Fingerprint;
use super::freeze::Freezes;
use super::gaps::Gaps;
use super::search::{Cell, LEAST_CONTRAST, Mark, NOISE_JUMP, Row, Table};
use crate::meter::time::{SECOND, SteadyClock, Timing};
use crate::meter::{Event, Side};

/// The evidence that finds a lock, and that settles a doubt while it holds.
const TO_LOCK: f32 = 2.5;
const TO_SLIP: f32 = 1.2;
/// How long a doubt may last, and how long frames wait beyond the largest offset.
const PATIENCE: i64 = SECOND / 2;
/// Both inputs go on for this long without a pair before the lock is lost.
const TO_LOSE: i64 = SECOND;
/// At low rates, each of those times is at least this many frames.
const FEWEST_FRAMES: i64 = 6;
const RECENT_PAIRS: usize = 16;
/// On the way to the true partner, steady motion brings a reference at most ln 4 nearer than the
/// last. With well over that, the next reference need not be seen.
const SURE_CONTRAST: f32 = 2.3;
/// Evidence against the lock adds up, less this much for each pair, and past the limit is a doubt.
const SUSPICION_LEAK: f32 = 0.15;
const SUSPICION_LIMIT: f32 = 0.2;
/// Compression alone moves no cell by more than this. A logo does, and so does a picture from
/// another turn of a video that nearly repeats itself.
const COMPRESSION_PEAK: f32 = 56.0;
/// How many cells of the search each frame pays for. A long offset is searched less often.
const CELLS_FOR_A_FRAME: usize = 8_000;

/// What became of the oldest waiting frames.
#[derive(Debug, PartialEq)]
pub(super) enum Verdict {
    Pair,
    Unmatched(Side),
    Event(Event),
}

#[derive(Default)]
struct Feed {
    clock: SteadyClock,
    gaps: Gaps,
    /// Its time at the latest pair.
    paired_at: i64,
    /// The other input's time when this one ended.
    ended_at: Option<i64>,
}

impl Feed {
    fn unpaired_for(&self) -> i64 {
        self.clock.now - self.paired_at
    }

    fn has_run_for(&self, time: i64) -> bool {
        self.unpaired_for() >= time.max(FEWEST_FRAMES * self.clock.frame)
    }
}

#[derive(Default)]
pub(super) struct Aligner {
    /// How long a frame waits, on its own input's clock.
    hold: i64,
    feeds: [Feed; 2],
    marks: [VecDeque<Mark>; 2],
    /// One for each waiting distorted frame.
    rows: VecDeque<Row>,
    /// The latest reference that waits no more.
    departed: Option<Fingerprint>,
    /// The latest pair's reference, while the lock holds.
    locked_on: Option<Fingerprint>,
    recent_levels: VecDeque<f32>,
    latest_peak: f32,
    suspicion: f32,
    freezes: Freezes,
    search_credit: usize,
    pub verdicts: VecDeque<Verdict>,
}

impl Aligner {
    pub fn new(max_offset: Duration) -> Self {
        Self {
            hold: max_offset.as_nanos() as i64 + PATIENCE,
            ..Self::default()
        }
    }

    pub fn push(&mut self, side: Side, print: Fingerprint, timing: Timing) {
        let feed = &mut self.feeds[side as usize];
        let left_out = feed.clock.advance(timing);
        feed.ended_at = None;
        let (time, duration) = (feed.clock.now, feed.clock.frame);
        feed.gaps.suspect(time, left_out);
        feed.gaps.believe(time - self.hold);
        self.freezes.see(side, &print, duration);
        self.marks[side as usize].push_back(Mark {
            time,
            duration,
            print,
        });
        self.rows.resize_with(self.marks[1].len(), Row::default);
        self.search_credit = self.search_credit.saturating_add(CELLS_FOR_A_FRAME);
        self.decide();
        // Without a lock, the other input may only be ahead, on its way out of a still scene. With
        // one, a frame's partner may be yet to come.
        let is_behind = self.feeds[side.other() as usize].has_run_for(PATIENCE);
        let limit = if self.locked_on.is_some() && is_behind {
            PATIENCE
        } else {
            self.hold
        };
        if self
            .freezes
            .has_begun(side, limit.max(FEWEST_FRAMES * duration))
        {
            self.verdicts
                .push_back(Verdict::Event(Event::Frozen { input: side }));
        }
    }

    pub fn note_pause(&mut self, side: Side, pause: Duration) {
        let Feed { clock, gaps, .. } = &mut self.feeds[side as usize];
        gaps.suspect(clock.now, pause.as_nanos() as i64);
    }

    pub fn end(&mut self, side: Side) {
        if !self.has_ended(side) {
            self.feeds[side as usize].ended_at = Some(self.feeds[side.other() as usize].clock.now);
            self.search_credit = usize::MAX;
            self.decide();
        }
    }

    pub fn has_ended(&self, side: Side) -> bool {
        self.feeds[side as usize].ended_at.is_some()
    }

    /// Whether an input has ended and none of its frames wait, so that no pair can follow.
    pub fn is_exhausted(&self) -> bool {
        let is_spent = |side| self.has_ended(side) && self.marks[side as usize].is_empty();
        Side::BOTH.into_iter().any(is_spent)
    }

    /// The input that is behind since the latest pair, unless it has ended.
    pub fn wants(&self) -> Option<Side> {
        let open = Side::BOTH.into_iter().filter(|&side| !self.has_ended(side));
        open.min_by_key(|&side| {
            let feed = &self.feeds[side as usize];
            (feed.unpaired_for() + feed.clock.frame).saturating_add(feed.gaps.real)
        })
    }

    fn decide(&mut self) {
        while self.follow() || self.search() {}

        if self.locked_on.is_some() && self.feeds.iter().all(|feed| feed.has_run_for(TO_LOSE)) {
            self.locked_on = None;
            self.verdicts.push_back(Verdict::Event(Event::Lost));
        }
        for side in Side::BOTH {
            let (own, other) = (
                &self.feeds[side as usize],
                &self.feeds[side.other() as usize],
            );
            let is_over =
                |ended_at| other.ended_at.is_some() || other.clock.now - ended_at > self.hold;
            let oldest_kept = match own.ended_at {
                Some(ended_at) if is_over(ended_at) => i64::MAX,
                _ => own.clock.now - self.hold - FEWEST_FRAMES * own.clock.frame,
            };
            while self.marks[side as usize]
                .front()
                .is_some_and(|mark| mark.time < oldest_kept)
            {
                self.give_up(side);
            }
        }
        for side in Side::BOTH {
            while self.is_exhausted() && !self.marks[side as usize].is_empty() {
                self.give_up(side);
            }
        }
    }

    fn table(&self) -> Table<'_> {
        Table {
            marks: &self.marks,
            rows: &self.rows,
            anchor: self
                .locked_on
                .as_ref()
                .map(|_| [0, 1].map(|side| self.feeds[side].paired_at)),
            is_complete: self.has_ended(Side::Reference),
        }
    }

    /// Pairs the frames that the times name, if nothing speaks against them.
    fn follow(&mut self) -> bool {
        let Some(cell @ [reference, distorted]) = self.table().expected().next() else {
            return false;
        };
        let print = &self.marks[1][distorted].print;
        let own = print.distance(&self.marks[0][reference].print);
        let contrast = |other: Option<&Fingerprint>| {
            other.map(|other| print.distance(other).level - own.level)
        };
        let waiting = |position| self.marks[0].get(position).map(|mark: &Mark| &mark.print);
        let before = contrast(
            reference
                .checked_sub(1)
                .map_or(self.departed.as_ref(), waiting),
        );
        let after = contrast(waiting(reference + 1));
        let weakest = [before, after, contrast(self.locked_on.as_ref())]
            .into_iter()
            .flatten();
        let weakest = weakest.fold(f32::INFINITY, f32::min);
        let suspicion = (self.suspicion - weakest - SUSPICION_LEAK).max(0.0);
        let noise = self.noise();
        let has_seen_enough =
            after.is_some() || self.has_ended(Side::Reference) || weakest >= SURE_CONTRAST;
        let is_sound =
            own.resembles && own.plain_level <= noise + NOISE_JUMP && suspicion <= SUSPICION_LIMIT;
        // A frame whose partner was dropped lies midway between two references that do differ.
        let is_midway = before.is_some_and(|before| before < LEAST_CONTRAST)
            && self.marks[0][reference].print.step > noise;
        let is_sound = is_sound && !is_midway;
        if has_seen_enough && is_sound {
            self.suspicion = suspicion;
            self.pair(&[cell]);
        }
        has_seen_enough && is_sound
    }

    /// The highest level of a recent pair.
    fn noise(&self) -> f32 {
        self.recent_levels.iter().copied().fold(f32::MIN, f32::max)
    }

    /// Pairs what a search of all the waiting frames is sure of.
    fn search(&mut self) -> bool {
        let cells = self.table().columns() * self.rows.len();
        if cells == 0 {
            return false;
        }
        self.extend_rows();
        if cells > self.search_credit {
            return false;
        }
        self.search_credit = self.search_credit.min(CELLS_FOR_A_FRAME.max(cells)) - cells;
        self.rank_rows();
        let path = self
            .proven_path()
            .or_else(|| Some(vec![self.undisputed_pair()?]));
        let Some(path) = path.filter(|path| !path.is_empty()) else {
            return false;
        };
        self.suspicion = 0.0;
        self.search_credit += cells;
        self.pair(&path);
        true
    }

    fn proven_path(&self) -> Option<Vec<Cell>> {
        let table = self.table();
        let (mut path, evidence) = table.best_path();
        let needed = if table.anchor.is_some() {
            TO_SLIP
        } else {
            TO_LOCK
        };
        // A match that is not clean waits until the whole range has been seen, for a better one.
        let is_clean =
            |&cell: &Cell| self.peak(cell) <= COMPRESSION_PEAK.max(1.5 * self.latest_peak);
        if evidence < needed
            || !(path.iter().any(is_clean) || self.have_both_run_for(self.hold - PATIENCE))
        {
            return None;
        }
        // The newest distorted frame may only be on its way to the reference that it wants.
        path.pop_if(|last| last[1] + 1 == self.rows.len() && !self.has_ended(Side::Distorted));
        Some(table.without_outliers(&path, self.noise()))
    }

    /// With no evidence either way for long enough, the lock stands.
    fn undisputed_pair(&self) -> Option<Cell> {
        let (table, locked_on) = (self.table(), self.locked_on.as_ref()?);
        let expected = || table.expected().filter(|cell| cell[0] < table.columns());
        let last = expected()
            .last()
            .filter(|_| self.have_both_run_for(PATIENCE))?;
        let first = expected().find(|&cell| table.is_plausible(cell))?;
        // Greater noise is the encoder's own doing after a cut or in a still scene. While the
        // reference moves on smoothly, it means that the distorted video has jumped.
        let moved = |cell: Cell| {
            locked_on
                .distance(&self.marks[0][cell[0]].print)
                .plain_level
        };
        let (level, limit) = (table.plain_level(first), self.noise() + NOISE_JUMP);
        let is_explained = level <= limit
            || self.marks[0][first[0]].print.step > level + SURE_CONTRAST
            || moved(last) <= limit;
        (is_explained && table.is_plausible(last)).then_some(first)
    }

    fn have_both_run_for(&self, time: i64) -> bool {
        let mut feeds = self.feeds.iter();
        feeds.all(|feed| feed.ended_at.is_some() || feed.has_run_for(time))
    }

    fn peak(&self, [reference, distorted]: Cell) -> f32 {
        let reference = &self.marks[0][reference].print;
        self.marks[1][distorted].print.peak_difference(reference)
    }

    /// Measures what is new since the last frame, so that no one search has it all to do.
    fn extend_rows(&mut self) {
        for (row, mark) in self.rows.iter_mut().zip(&self.marks[1]) {
            let new = self.marks[0].range(row.distances.len()..);
            row.distances
                .extend(new.map(|reference| mark.print.distance(&reference.print)));
        }
    }

    fn rank_rows(&mut self) {
        for (row, mark) in self.rows.iter_mut().zip(&self.marks[1]) {
            let level =
                |print: &Option<_>| print.as_ref().map(|print| mark.print.distance(print).level);
            row.before = level(&self.departed);
            let levels = row.distances.iter().map(|distance| distance.level);
            row.best = levels
                .chain(row.before)
                .chain(level(&self.locked_on))
                .fold(f32::INFINITY, f32::min);
        }
    }

    /// Pairs these frames, in order. Those that they pass over have no partner.
    fn pair(&mut self, path: &[Cell]) {
        let mut taken = [0, 0];
        for cell in path {
            for side in Side::BOTH {
                (taken[side as usize]..cell[side as usize]).for_each(|_| self.give_up(side));
            }
            taken = cell.map(|position| position + 1);
            let level = self.marks[1][0]
                .print
                .distance(&self.marks[0][0].print)
                .plain_level;
            self.latest_peak = self.peak([0, 0]);
            if self.recent_levels.len() == RECENT_PAIRS {
                self.recent_levels.pop_front();
            }
            self.recent_levels.push_back(level);
            for side in Side::BOTH {
                let feed = &mut self.feeds[side as usize];
                feed.paired_at = self.marks[side as usize][0].time;
                feed.gaps.dismiss(feed.paired_at);
                self.remove_oldest(side);
            }
            self.freezes.clear();
            self.locked_on.clone_from(&self.departed);
            self.verdicts.push_back(Verdict::Pair);
        }
    }

    fn give_up(&mut self, side: Side) {
        self.remove_oldest(side);
        self.verdicts.push_back(Verdict::Unmatched(side));
    }

    fn remove_oldest(&mut self, side: Side) {
        let mark = self.marks[side as usize].pop_front();
        match side {
            Side::Reference => {
                self.departed = mark.map(|mark| mark.print);
                self.rows
                    .iter_mut()
                    .for_each(|row| _ = row.distances.pop_front());
            }
            Side::Distorted => _ = self.rows.pop_front(),
        }
    }
}
