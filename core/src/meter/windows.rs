//! Cuts the stream into windows of a fixed length, and checks each against the thresholds.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::threshold::{Sentry, Threshold};
use super::time::{SECOND, SteadyClock, Timing, seconds};
use super::{Counts, Event, Settings, Side, percentiles};
use crate::{FrameScores, Pooled};

/// Timestamps are rounded, and a frame that starts this early still opens the next window.
const ROUNDING: i64 = SECOND / 1000;

/// The scores and counts of a stretch of video. It serialises as its line in the log.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Window {
    /// The host's time of its first frame, in nanoseconds.
    pub start: Option<i64>,
    /// How much video it covers, in nanoseconds.
    pub duration: i64,
    /// `None` if no frame was scored, or there is no model.
    pub statistics: Option<Statistics>,
    /// What became of its frames.
    pub counts: Counts,
}

/// The first model's scores in a window, pooled. The percentiles are as in [`crate::Percentiles`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Statistics {
    pub min: f64,
    pub mean: f64,
    pub harmonic_mean: f64,
    pub percentile_1: f64,
    pub percentile_5: f64,
}

impl Statistics {
    fn of(scores: Vec<f64>) -> Option<Self> {
        let pooled = Pooled::of(scores.iter().copied())?;
        let percentiles = percentiles::of(scores)?;
        Some(Self {
            min: pooled.min,
            mean: pooled.mean,
            harmonic_mean: pooled.harmonic_mean,
            percentile_1: percentiles.p1,
            percentile_5: percentiles.p5,
        })
    }
}

/// Each input's frame, if it has one here: two for a pair, and one for a frame without a partner.
type Frames = [Option<Timing>; 2];

#[derive(Default)]
struct OpenWindow {
    start: Option<i64>,
    /// On each input's steady clock, the start of its first frame here and the end of its latest.
    spans: [Option<(i64, i64)>; 2],
    scores: Vec<f64>,
    counts: Counts,
}

pub(super) struct Windows {
    /// In nanoseconds.
    length: i64,
    pub sentries: Vec<Sentry>,
    /// A pair that awaits its scores, and all behind it, so that windows do not depend on how fast
    /// the scores come.
    queue: VecDeque<Frames>,
    clocks: [SteadyClock; 2],
    open: OpenWindow,
    /// Each with the events of the thresholds that it crossed.
    closed: VecDeque<(Window, Vec<Event>)>,
}

impl Windows {
    /// `None` if the settings ask for no windows.
    pub fn new(settings: &Settings) -> Option<Self> {
        Some(Self {
            length: settings.window_length()?.as_nanos() as i64,
            sentries: Threshold::all_of(settings)
                .into_iter()
                .map(Sentry::new)
                .collect(),
            queue: VecDeque::new(),
            clocks: Default::default(),
            open: OpenWindow::default(),
            closed: VecDeque::new(),
        })
    }

    /// A pair has gone to the scorer.
    pub fn add_pair(&mut self, timings: [Timing; 2]) {
        self.queue.push_back(timings.map(Some));
    }

    pub fn add_unmatched(&mut self, side: Side, timing: Timing) {
        self.queue
            .push_back(Side::BOTH.map(|own| (own == side).then_some(timing)));
        self.count_unmatched();
    }

    /// Takes the scores of the oldest pair that had none. Call [`Self::count_unmatched`] next.
    pub fn add_scores(&mut self, scores: &FrameScores) {
        let frames = self.queue.pop_front().unwrap_or_default();
        self.enter(frames);
        self.open.counts.add_pair(scores);
        self.open.scores.extend(scores.score());
        self.sentries
            .iter_mut()
            .for_each(|sentry| sentry.add(scores));
    }

    /// Forgets the pairs whose scores have not come, and all behind them.
    pub fn truncate(&mut self) {
        self.queue.clear();
    }

    /// The next window that is closed.
    pub fn pull(&mut self) -> Option<(Window, Vec<Event>)> {
        self.closed.pop_front()
    }

    /// Counts the frames without a partner that no earlier pair holds up.
    pub fn count_unmatched(&mut self) {
        while let Some(frames) = self
            .queue
            .pop_front_if(|frames| frames.iter().any(Option::is_none))
        {
            self.enter(frames);
            let side = Side::BOTH[usize::from(frames[0].is_none())];
            self.open.counts.add_unmatched(side, 1);
        }
    }

    /// Moves on to these frames. A window is full once either input has run for its length.
    fn enter(&mut self, frames: Frames) {
        let present = || (0..2).filter_map(|side| Some((side, frames[side]?)));
        let mut is_full = false;
        for (side, timing) in present() {
            self.clocks[side].advance(timing);
            let began = self.open.spans[side].map(|(began, _)| began);
            is_full |=
                began.is_some_and(|began| self.clocks[side].now - began >= self.length - ROUNDING);
        }
        if is_full {
            self.close();
        }
        for (side, timing) in present() {
            let SteadyClock { now, frame, .. } = self.clocks[side];
            self.open.spans[side].get_or_insert((now, now)).1 = now + frame;
            self.open.start = self.open.start.or(timing.start);
        }
    }

    /// Closes the open window, unless it has no frame.
    pub fn close(&mut self) {
        let open = std::mem::take(&mut self.open);
        let lengths = open.spans.iter().flatten().map(|(began, end)| end - began);
        let Some(duration) = lengths.max() else {
            return;
        };
        let window = Window {
            start: open.start,
            duration,
            statistics: Statistics::of(open.scores),
            counts: open.counts,
        };
        let sentries = self.sentries.iter_mut();
        let events = sentries.filter_map(|sentry| sentry.close_window(open.start.map(seconds)));
        self.closed.push_back((window, events.collect()));
    }
}
