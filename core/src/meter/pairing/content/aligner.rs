//! Decides which frames to pair, from their fingerprints and timestamps alone.
//!
//! While there is a lock (the offset is known), the timestamps predict the next pair. It is confirmed
//! by comparing the distorted frame with that reference and its two neighbours. If that check fails,
//! frames wait until a [search](super::search) of all the waiting frames finds the pairs. A frame
//! that no search can place is paired by its timestamp if it is [damaged](super::damage).

use std::collections::VecDeque;
use std::time::Duration;

use super::damage::{self, Damage, Motion, STANDSTILL};
use super::excerpt::{self, Excerpt, FRAMES_BETWEEN_SEARCHES};
use super::fingerprint::Fingerprint;
use super::freeze::Freezes;
use super::gaps::Gaps;
use super::search::{Cell, LEAST_CONTRAST, NOISE_JUMP, Row, Table, WaitingFrame};
use crate::meter::time::{Decision, SECOND, SteadyClock, Timing};
use crate::meter::{Event, Side};

/// The evidence that a search needs to get a lock, and the smaller amount that it needs while locked.
const EVIDENCE_TO_LOCK: f32 = 2.5;
const EVIDENCE_WHILE_LOCKED: f32 = 1.2;
/// How long a predicted pair may stay unconfirmed, and how long frames wait beyond the largest offset.
pub(crate) const GRACE_PERIOD: i64 = SECOND / 2;
/// The lock is lost when both inputs have run for this long without a pair.
pub(crate) const LOCK_TIMEOUT: i64 = SECOND;
/// At low frame rates, the timeouts above are extended to at least this many frames.
const FEWEST_FRAMES: i64 = 6;
const RECENT_PAIRS: usize = 16;
/// A reference that is this much nearer than the previous one is paired without waiting for the next.
/// In steady motion, a reference before the true partner is at most ln 4 nearer than the previous one.
const SURE_CONTRAST: f32 = 2.3;
/// Evidence against the lock adds up from pair to pair, less the leak each time. Past the limit, the
/// predicted pair is not accepted, and a search decides.
const COUNTER_EVIDENCE_LEAK: f32 = 0.15;
const COUNTER_EVIDENCE_LIMIT: f32 = 0.2;
/// Compression alone changes no fingerprint cell by more than this. A logo does, and so does a frame
/// from another repetition of a video that nearly loops.
const COMPRESSION_PEAK: f32 = 56.0;
/// Limits the search's CPU time: each new frame adds this many candidate pairs to its budget. So with a
/// long offset, where many frames wait, the search runs less often.
const CELLS_FOR_A_FRAME: usize = 8_000;

/// What was decided about the oldest waiting frames, or an event to report.
#[derive(Debug, PartialEq)]
pub(super) enum Output {
    Pair,
    Damaged,
    Unmatched(Side),
    Event(Event),
}

#[derive(Default)]
struct Feed {
    clock: SteadyClock,
    gaps: Gaps,
    motion: Motion,
    /// The time of its latest pause, or jump in its timestamps. The offset may have changed there.
    disturbed_at: Option<i64>,
    /// This input's time at the latest pair.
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
    frames: [VecDeque<WaitingFrame>; 2],
    /// One for each waiting distorted frame.
    rows: VecDeque<Row>,
    /// The reference that most recently left the queue, whether paired or unmatched.
    last_removed: Option<Fingerprint>,
    /// The latest pair's reference, while the lock holds.
    locked_on: Option<Fingerprint>,
    /// The times of the latest pair that the pictures vouched for. It outlasts the lock, to place damaged frames.
    origin: Option<[i64; 2]>,
    /// That pair's reference.
    latest_good: Option<Fingerprint>,
    recent_levels: VecDeque<f32>,
    latest_peak: f32,
    counter_evidence: f32,
    freezes: Freezes,
    search_credit: usize,
    /// While this is set, the rows hold no distances.
    uses_excerpts: bool,
    pub outputs: VecDeque<Output>,
}

impl Aligner {
    pub fn new(max_offset: Duration) -> Self {
        Self {
            hold: max_offset.as_nanos() as i64 + GRACE_PERIOD,
            ..Self::default()
        }
    }

    pub fn push(&mut self, side: Side, fingerprint: Fingerprint, timing: Timing) {
        let feed = &mut self.feeds[side as usize];
        let left_out = feed.clock.advance(timing);
        feed.ended_at = None;
        let (time, duration) = (feed.clock.now, feed.clock.frame);
        if left_out != 0 {
            feed.disturbed_at = Some(time);
        }
        feed.gaps.add_unconfirmed(time, left_out);
        feed.gaps.confirm_until(time - self.hold);
        self.freezes.see(side, &fingerprint, duration);
        self.frames[side as usize].push_back(WaitingFrame {
            time,
            duration,
            fingerprint,
            motion: f32::INFINITY,
        });
        feed.motion.measure(&mut self.frames[side as usize]);
        self.rows.resize_with(self.frames[1].len(), Row::default);
        self.search_credit = self.search_credit.saturating_add(CELLS_FOR_A_FRAME);
        self.decide();
        // With a lock, report a freeze early, but only once the other input has also run without a
        // pair: until then, the partner may still arrive. Without a lock, wait for the full time, since
        // the other input may just be ahead and already past a still scene.
        let is_behind = self.feeds[side.other() as usize].has_run_for(GRACE_PERIOD);
        let limit = if self.locked_on.is_some() && is_behind {
            GRACE_PERIOD
        } else {
            self.hold
        };
        if self
            .freezes
            .has_begun(side, limit.max(FEWEST_FRAMES * duration))
        {
            self.outputs
                .push_back(Output::Event(Event::Frozen { input: side }));
        }
    }

    pub fn note_pause(&mut self, side: Side, pause: Duration) {
        let Feed {
            clock,
            gaps,
            disturbed_at,
            ..
        } = &mut self.feeds[side as usize];
        *disturbed_at = Some(clock.now);
        gaps.add_unconfirmed(clock.now, pause.as_nanos() as i64);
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
        let is_spent = |side| self.has_ended(side) && self.frames[side as usize].is_empty();
        Side::BOTH.into_iter().any(is_spent)
    }

    /// The input to read next: of those that have not ended, the one that has advanced least since the
    /// latest pair.
    pub fn wants(&self) -> Option<Side> {
        let open = Side::BOTH.into_iter().filter(|&side| !self.has_ended(side));
        open.min_by_key(|&side| {
            let feed = &self.feeds[side as usize];
            (feed.unpaired_for() + feed.clock.frame).saturating_add(feed.gaps.confirmed)
        })
    }

    #[cfg(test)]
    pub fn distances_kept(&self) -> usize {
        self.rows.iter().map(|row| row.distances.capacity()).sum()
    }

    fn decide(&mut self) {
        while self.follow() || self.search() {}

        if self.locked_on.is_some() && self.feeds.iter().all(|feed| feed.has_run_for(LOCK_TIMEOUT))
        {
            self.locked_on = None;
            self.outputs.push_back(Output::Event(Event::Lost));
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
            while self.frames[side as usize]
                .front()
                .is_some_and(|frame| frame.time < oldest_kept)
            {
                self.expire(side);
            }
        }
        for side in Side::BOTH {
            while self.is_exhausted() && !self.frames[side as usize].is_empty() {
                self.give_up(side);
            }
        }
    }

    fn table(&self) -> Table<'_> {
        Table {
            frames: &self.frames,
            rows: &self.rows,
            anchor: self
                .locked_on
                .as_ref()
                .map(|_| [0, 1].map(|side| self.feeds[side].paired_at)),
            is_complete: self.has_ended(Side::Reference),
        }
    }

    /// Pairs the next frames that the timestamps predict, if the fingerprints confirm them.
    fn follow(&mut self) -> bool {
        let Some(cell @ [reference, distorted]) = self.table().expected().next() else {
            return false;
        };
        let fingerprint = &self.frames[1][distorted].fingerprint;
        let own = fingerprint.distance(&self.frames[0][reference].fingerprint);
        let contrast = |other: Option<&Fingerprint>| {
            other.map(|other| fingerprint.distance(other).level - own.level)
        };
        let waiting = |position| {
            self.frames[0]
                .get(position)
                .map(|frame: &WaitingFrame| &frame.fingerprint)
        };
        let before = contrast(
            reference
                .checked_sub(1)
                .map_or(self.last_removed.as_ref(), waiting),
        );
        let after = contrast(waiting(reference + 1));
        let weakest = [before, after, contrast(self.locked_on.as_ref())]
            .into_iter()
            .flatten();
        let weakest = weakest.fold(f32::INFINITY, f32::min);
        let counter_evidence = (self.counter_evidence - weakest - COUNTER_EVIDENCE_LEAK).max(0.0);
        let noise = self.noise();
        let has_seen_enough =
            after.is_some() || self.has_ended(Side::Reference) || weakest >= SURE_CONTRAST;
        let is_sound = own.resembles
            && own.plain_level <= noise + NOISE_JUMP
            && counter_evidence <= COUNTER_EVIDENCE_LIMIT;
        // A frame whose partner was dropped lies midway between two references that do differ.
        let is_midway = before.is_some_and(|before| before < LEAST_CONTRAST)
            && self.frames[0][reference].fingerprint.step > noise;
        let is_sound = is_sound && !is_midway;
        if has_seen_enough && is_sound {
            self.counter_evidence = counter_evidence;
            self.pair(&[cell]);
        }
        has_seen_enough && is_sound
    }

    /// Estimates the compression noise, as the largest distance within any recent pair.
    fn noise(&self) -> f32 {
        self.recent_levels.iter().copied().fold(f32::MIN, f32::max)
    }

    /// Searches all the waiting frames, and pairs those for which there is enough evidence.
    fn search(&mut self) -> bool {
        let used_excerpts = self.uses_excerpts;
        self.uses_excerpts = excerpt::is_needed(&self.frames, used_excerpts);
        if self.uses_excerpts && !used_excerpts {
            self.rows.iter_mut().for_each(|row| *row = Row::default());
        }
        let path = match self.uses_excerpts {
            true => self.search_excerpts(),
            false => self.search_all(),
        };
        let Some(path) = path else {
            return false;
        };
        self.counter_evidence = 0.0;
        self.pair(&path);
        true
    }

    fn search_excerpts(&mut self) -> Option<Vec<Cell>> {
        if self.search_credit < FRAMES_BETWEEN_SEARCHES * CELLS_FOR_A_FRAME {
            return None;
        }
        self.search_credit = 0;
        let whole = self.table();
        let path = (0..2).find_map(|side| {
            let excerpt = Excerpt::around_a_recent_frame(&self.frames, side)?;
            let path = self
                .proven_path(&excerpt.table(&whole))
                .filter(|path| !path.is_empty())?;
            Some(excerpt.place(path, &whole))
        })?;
        // What is left may need a search at once, if an input has ended.
        self.search_credit = usize::MAX;
        Some(path)
    }

    fn search_all(&mut self) -> Option<Vec<Cell>> {
        let cells = self.table().columns() * self.rows.len();
        if cells == 0 {
            return None;
        }
        // Computing the distances as frames arrive spreads out the search's cost.
        for (row, frame) in self.rows.iter_mut().zip(&self.frames[1]) {
            row.extend(frame, &self.frames[0]);
        }
        if cells > self.search_credit {
            return None;
        }
        self.search_credit = self.search_credit.min(CELLS_FOR_A_FRAME.max(cells)) - cells;
        self.rank_rows();
        let path = self
            .proven_path(&self.table())
            .or_else(|| Some(vec![self.undisputed_pair()?]));
        let path = path.filter(|path| !path.is_empty())?;
        self.search_credit += cells;
        Some(path)
    }

    fn proven_path(&self, table: &Table) -> Option<Vec<Cell>> {
        let (mut path, evidence) = table.best_path();
        let needed = if table.anchor.is_some() {
            EVIDENCE_WHILE_LOCKED
        } else {
            EVIDENCE_TO_LOCK
        };
        // If every pair differs by more than compression explains, wait until the whole range of
        // offsets has been seen, in case a better match comes.
        let is_clean =
            |&cell: &Cell| table.peak(cell) <= COMPRESSION_PEAK.max(1.5 * self.latest_peak);
        if evidence < needed
            || !(path.iter().any(is_clean) || self.have_both_run_for(self.hold - GRACE_PERIOD))
        {
            return None;
        }
        // Leave the newest distorted frame for later: the next one may match its reference better.
        path.pop_if(|last| last[1] + 1 == table.rows.len() && !self.has_ended(Side::Distorted));
        Some(table.without_outliers(&path, self.noise()))
    }

    /// The next predicted pair, if the grace period has passed with no evidence for or against the lock.
    fn undisputed_pair(&self) -> Option<Cell> {
        let (table, locked_on) = (self.table(), self.locked_on.as_ref()?);
        let expected = || table.expected().filter(|cell| cell[0] < table.columns());
        let last = expected()
            .last()
            .filter(|_| self.have_both_run_for(GRACE_PERIOD))?;
        let first = expected().find(|&cell| table.is_plausible(cell))?;
        // A distance above the usual noise can come from the encoder, after a cut or in a still scene.
        // But if the reference is moving smoothly, it means that the distorted video has jumped.
        let moved = |cell: Cell| {
            locked_on
                .distance(&self.frames[0][cell[0]].fingerprint)
                .plain_level
        };
        let (level, limit) = (table.plain_level(first), self.noise() + NOISE_JUMP);
        let is_explained = level <= limit
            || self.frames[0][first[0]].fingerprint.step > level + SURE_CONTRAST
            || moved(last) <= limit;
        (is_explained && table.is_plausible(last)).then_some(first)
    }

    fn have_both_run_for(&self, time: i64) -> bool {
        let mut feeds = self.feeds.iter();
        feeds.all(|feed| feed.ended_at.is_some() || feed.has_run_for(time))
    }

    fn rank_rows(&mut self) {
        for (row, frame) in self.rows.iter_mut().zip(&self.frames[1]) {
            let level = |fingerprint: &Option<_>| {
                fingerprint
                    .as_ref()
                    .map(|fingerprint| frame.fingerprint.distance(fingerprint).level)
            };
            row.rank(level(&self.last_removed), level(&self.locked_on));
        }
    }

    /// Lets go of an input's oldest frame, for which no search has found a partner in time.
    fn expire(&mut self, side: Side) {
        // Without any offset, frames go by their order, once both inputs have had their time.
        let fronts = self.frames[0].front().zip(self.frames[1].front());
        let by_order = fronts.filter(|_| self.have_both_run_for(self.hold - GRACE_PERIOD));
        let origin = self
            .origin
            .or(by_order.map(|(reference, distorted)| [reference.time, distorted.time]));
        let cell = self.table().in_step_with(origin).next();
        let Some(cell) = cell.filter(|cell| cell[side as usize] == 0) else {
            return self.give_up(side);
        };
        let [reference, distorted] = [0, 1].map(|side| &self.frames[side][cell[side]].fingerprint);
        let source_stands = self.is_still(Side::Reference)
            || damage::motion_from(&self.frames[0], cell[0]) <= STANDSTILL;
        let is_one_still = self.origin.is_none()
            && source_stands
            && distorted.is_close(distorted.distance(reference));
        if is_one_still || damage::is_near(distorted, reference, self.noise()) {
            return self.pair(&[cell]);
        }
        let is_undisturbed = |origin: [i64; 2]| {
            (0..2).all(|side| {
                self.feeds[side]
                    .disturbed_at
                    .is_none_or(|time| time < origin[side])
            })
        };
        let (free, latest) = (self.frames[0].len(), self.latest_good.as_ref());
        match damage::of(&self.frames, cell, free, self.noise(), latest) {
            Some(_) if self.origin.is_some_and(is_undisturbed) => self.pair_damaged(cell),
            // Of two videos that have never matched, one may just move less.
            Some(Damage::BlackOrFrozen)
                if self.origin.is_some()
                    || distorted.is_flat()
                    || self.is_still(Side::Distorted) =>
            {
                self.pair_damaged(cell)
            }
            _ => self.give_up(side),
        }
    }

    /// Whether an input has shown one picture from its start, or for as long as frames wait.
    fn is_still(&self, side: Side) -> bool {
        let clock = self.feeds[side as usize].clock;
        self.freezes.shown_for(side) + clock.frame / 2 >= clock.now.min(self.hold)
    }

    /// Pairs the damaged ones among the frames before a pair, and gives up the rest.
    fn clear_up_to(&mut self, mut end: Cell, noise: f32) {
        let origin = self.origin.unwrap_or(self.table().times(end));
        let is_in_step = self.table().compare(end, origin) == Decision::Pair;
        loop {
            let is_damaged = |&cell: &Cell| {
                damage::of(&self.frames, cell, end[0], noise, self.latest_good.as_ref())
                    .is_some_and(|damage| is_in_step || damage == Damage::BlackOrFrozen)
            };
            let before_end = |cell: &Cell| cell[0] < end[0] && cell[1] < end[1];
            let Some(cell) = self
                .table()
                .in_step_with(Some(origin))
                .take_while(before_end)
                .find(is_damaged)
            else {
                return self.give_up_before(end);
            };
            self.pair_damaged(cell);
            end = [0, 1].map(|side| end[side] - cell[side] - 1);
        }
    }

    fn pair_damaged(&mut self, cell: Cell) {
        self.give_up_before(cell);
        Side::BOTH
            .into_iter()
            .for_each(|side| self.remove_oldest(side));
        self.outputs.push_back(Output::Damaged);
    }

    fn give_up_before(&mut self, cell: Cell) {
        for side in Side::BOTH {
            (0..cell[side as usize]).for_each(|_| self.give_up(side));
        }
    }

    /// Pairs the frames of `path` in order.
    fn pair(&mut self, path: &[Cell]) {
        let mut taken = [0, 0];
        for cell in path {
            let end = [0, 1].map(|side| cell[side] - taken[side]);
            taken = cell.map(|position| position + 1);
            let level = self.frames[1][end[1]]
                .fingerprint
                .distance(&self.frames[0][end[0]].fingerprint)
                .plain_level;
            self.clear_up_to(end, self.noise().max(level));
            self.origin = Some(self.table().times([0, 0]));
            self.latest_peak = self.table().peak([0, 0]);
            if self.recent_levels.len() == RECENT_PAIRS {
                self.recent_levels.pop_front();
            }
            self.recent_levels.push_back(level);
            for side in Side::BOTH {
                let feed = &mut self.feeds[side as usize];
                feed.paired_at = self.frames[side as usize][0].time;
                feed.gaps.clear_until(feed.paired_at);
                self.remove_oldest(side);
            }
            self.freezes.clear();
            self.locked_on.clone_from(&self.last_removed);
            self.latest_good.clone_from(&self.last_removed);
            self.outputs.push_back(Output::Pair);
        }
    }

    fn give_up(&mut self, side: Side) {
        self.remove_oldest(side);
        self.outputs.push_back(Output::Unmatched(side));
    }

    fn remove_oldest(&mut self, side: Side) {
        let frame = self.frames[side as usize].pop_front();
        match side {
            Side::Reference => {
                self.last_removed = frame.map(|frame| frame.fingerprint);
                self.rows
                    .iter_mut()
                    .for_each(|row| _ = row.distances.pop_front());
            }
            Side::Distorted => _ = self.rows.pop_front(),
        }
    }
}
