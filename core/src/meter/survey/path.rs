//! The likeliest way through the reference for one pace: Viterbi's algorithm, kept to the best few ways.
//!
//! A way pays for each distorted frame that is clearly nearer to another reference than to its own,
//! and for each step that departs from the pace. So it keeps to the pace unless the pictures object.

use std::collections::VecDeque;

use super::pace::Pace;

/// What it costs to depart from the pace by one frame, by a few, and by any number.
const SLIP: f64 = 1.2;
const SHORT_JUMP: f64 = 1.6;
const LONG_JUMP: f64 = 3.0;
/// The longest short jump.
const REACH: usize = 4;
/// To stay on one reference for yet another frame, as a frozen picture does.
const STAY: f64 = 0.6;
/// To round a fractional step the other way, or to wait at either end of the reference.
const TRIFLE: f64 = 0.05;
/// Ways that cost this much more than the best are dropped, and so are all but the best few.
const BEAM: (f64, usize) = (8.0, 12);
/// Frames further back than this are decided, so that memory does not grow with the video.
const UNDECIDED: usize = 1024;

/// How well a distorted frame fits one reference.
#[derive(Clone, Copy)]
pub(super) struct Fit {
    pub cost: f64,
    /// The level of their distance, if the pictures are evidence that they belong together.
    pub evidence: Option<f32>,
    /// The level of the distorted frame's change from the one before it.
    pub change: f32,
}

/// One way's step at one distorted frame.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub reference: usize,
    cost: f64,
    /// Its position in the row before.
    previous: usize,
    has_stayed: bool,
    is_a_jump: bool,
    fit: Option<Fit>,
}

pub(super) struct Path {
    pub pace: Pace,
    /// For each undecided distorted frame, the steps that are still in the running, the best first.
    rows: VecDeque<Vec<Step>>,
    position: f64,
    decided: usize,
    /// The pairs that the pictures vouch for, as the numbers of a reference and a distorted frame.
    anchors: Vec<[u32; 2]>,
    latest_level: f32,
}

impl Path {
    pub fn new(pace: Pace) -> Self {
        Self {
            pace,
            rows: VecDeque::new(),
            position: 0.0,
            decided: 0,
            anchors: Vec::new(),
            latest_level: 0.0,
        }
    }

    /// The end of the best way so far.
    pub fn best(&self) -> Option<Step> {
        self.rows.back()?.first().copied()
    }

    pub fn cost(&self) -> f64 {
        self.best().map_or(0.0, |step| step.cost)
    }

    /// The steps that need no search, for the next distorted frame.
    pub fn near_steps(&self, frame: usize, time: i64, references: usize) -> Vec<Step> {
        let step = |reference, cost, previous, has_stayed| Step {
            reference,
            cost,
            previous,
            has_stayed,
            is_a_jump: false,
            fit: None,
        };
        let Some(row) = self.rows.back() else {
            let starts = (0..references.min(REACH + 1))
                .map(|first| step(first, if first == 0 { 0.0 } else { SLIP }, 0, false));
            return starts.collect();
        };
        let position = self.pace.position_at(frame, time);
        let (exact, due) = (
            position - self.position,
            (position.round() - self.position.round()).max(0.0) as usize,
        );
        let mut steps = Vec::new();
        for (previous, from) in row.iter().enumerate() {
            let lengths = (due.saturating_sub(REACH).max(1)..=due + REACH).chain([0]);
            for length in lengths.filter(|length| from.reference + length < references) {
                let cost = match length {
                    _ if length == due => 0.0,
                    0 if from.reference + due >= references => TRIFLE / 2.0,
                    0 if from.reference == 0 => TRIFLE,
                    _ if (length as f64 - exact).abs() < 0.95 => TRIFLE,
                    0 if from.has_stayed => STAY,
                    _ if length.abs_diff(due) == 1 => SLIP,
                    _ => SHORT_JUMP,
                };
                steps.push(step(
                    from.reference + length,
                    from.cost + cost,
                    previous,
                    length == 0,
                ));
            }
        }
        steps
    }

    /// A step from the best way to a reference that a search has found.
    pub fn jump_to(&self, reference: usize) -> Step {
        let cost = self.best().map_or(SLIP, |best| best.cost + LONG_JUMP);
        Step {
            reference,
            cost,
            previous: 0,
            has_stayed: false,
            is_a_jump: true,
            fit: None,
        }
    }

    /// Moves on by a distorted frame, with one of these steps.
    pub fn advance(
        &mut self,
        frame: usize,
        time: i64,
        mut steps: Vec<Step>,
        fit: impl Fn(usize) -> Fit,
    ) {
        steps.sort_by(|a, b| {
            a.reference
                .cmp(&b.reference)
                .then(a.cost.total_cmp(&b.cost))
        });
        steps.dedup_by_key(|step| step.reference);
        for step in &mut steps {
            step.cost += step.fit.insert(fit(step.reference)).cost;
        }
        steps.sort_by(|a, b| a.cost.total_cmp(&b.cost));
        let limit = steps.first().map_or(0.0, |best| best.cost + BEAM.0);
        steps.retain(|step| step.cost <= limit);
        // A jump that the pictures vouch for costs more than one mismatch, and must outlive this frame to win.
        let mut rank = 0;
        steps.retain(|step| {
            rank += 1;
            rank <= BEAM.1 || (step.is_a_jump && step.fit.is_some_and(|fit| fit.evidence.is_some()))
        });
        self.position = self.pace.position_at(frame, time);
        self.rows.push_back(steps);
        if self.rows.len() == 2 * UNDECIDED {
            self.decide(UNDECIDED);
        }
    }

    /// Takes the best way's steps for this many of the oldest undecided frames.
    fn decide(&mut self, frames: usize) {
        let mut way = Vec::new();
        self.rows.iter().rev().fold(0, |position, row: &Vec<Step>| {
            way.push(row[position]);
            row[position].previous
        });
        for step in way.into_iter().rev().take(frames) {
            self.rows.pop_front();
            let anchor = [step.reference as u32, self.decided as u32];
            self.decided += 1;
            let Some(Fit {
                evidence: Some(level),
                change,
                ..
            }) = step.fit
            else {
                continue;
            };
            match self
                .anchors
                .last_mut()
                .filter(|latest| latest[0] == anchor[0])
            {
                None => self.anchors.push(anchor),
                // Of frames that want one reference the first gets it, unless a new picture fits clearly better.
                Some(latest)
                    if level < self.latest_level - 0.7 && change > self.latest_level - 1.0 =>
                {
                    *latest = anchor
                }
                Some(_) => continue,
            }
            self.latest_level = level;
        }
    }

    /// The anchors of the best way, in rising order on both sides.
    pub fn into_anchors(mut self) -> Vec<[u32; 2]> {
        self.decide(usize::MAX);
        let mut rising: Vec<[u32; 2]> = Vec::new();
        for run in self.anchors.chunk_by(|a, b| a[0] < b[0]) {
            // The way has jumped back. Of the two stretches that overlap, the shorter one is dropped.
            let earlier_kept = rising.partition_point(|anchor| anchor[0] < run[0][0]);
            let later_lost = run
                .partition_point(|anchor| rising.last().is_some_and(|last| anchor[0] <= last[0]));
            if rising.len() - earlier_kept < later_lost {
                rising.truncate(earlier_kept);
                rising.extend(run);
            } else {
                rising.extend(&run[later_lost..]);
            }
        }
        rising
    }
}
