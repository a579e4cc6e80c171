//! Accounts for every frame, and turns the scores into windows, threshold events and log lines.

use std::collections::VecDeque;

use super::time::{Moment, SECOND, SteadyClock, seconds};
use super::window::{Counts, Statistics, Window};
use super::{Event, Journal, Options, Side};
use crate::{FrameScores, Receipt, Result, Summary};

/// The latest pair waits for the next, for its motion, behind this much video without one.
const LONGEST_HOLE: i64 = SECOND;
/// Timestamps are rounded, and a frame that starts this early still opens the next window.
const ROUNDING: i64 = SECOND / 1000;

/// Something for the host to pass on to its user.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Notice {
    Window(Window),
    Event {
        event: Event,
        /// Of each input's latest frame that was paired or given up, in seconds.
        times: [Option<f64>; 2],
    },
}

/// Each input's frame, if it has one here.
type Frames = [Option<Moment>; 2];

#[derive(Default)]
struct OpenWindow {
    start: Option<i64>,
    /// On each input's steady clock, the start of its first frame here and the end of its latest.
    spans: [Option<(i64, i64)>; 2],
    scores: Vec<f64>,
    counts: Counts,
}

/// Follows a stream, across any number of scorers.
pub struct Tracker {
    options: Options,
    journal: Option<Journal>,
    /// A pair that awaits its scores, and all behind it, so that windows do not depend on timing.
    queue: VecDeque<Frames>,
    clocks: [SteadyClock; 2],
    window: OpenWindow,
    is_below: bool,
    /// From a stall until the lock that ends it.
    has_stalled: bool,
    latest_times: [Option<f64>; 2],
    totals: Counts,
    /// How much of each input has had no partner since the latest pair.
    holes: [i64; 2],
    notices: VecDeque<Notice>,
}

impl Tracker {
    /// Every frame, window and event also goes to the journal, if there is one.
    pub fn new(options: &Options, journal: Option<Journal>) -> Self {
        Self {
            options: *options,
            journal,
            queue: VecDeque::new(),
            clocks: Default::default(),
            window: OpenWindow::default(),
            is_below: false,
            has_stalled: false,
            latest_times: [None; 2],
            totals: Counts::default(),
            holes: [0; 2],
            notices: VecDeque::new(),
        }
    }

    /// Forgets the frames so far, as after a seek. The journal goes on.
    pub fn restart(&mut self) {
        *self = Self::new(&self.options, self.journal.take());
    }

    /// A reference and a distorted frame have gone to the scorer.
    pub fn pair(&mut self, moments: [Moment; 2]) -> Result<()> {
        self.holes = [0; 2];
        self.latest_times = moments.map(Moment::seconds);
        self.queue.push_back(moments.map(Some));
        if self.has_stalled {
            let offset = seconds(moments[1].lag_behind(moments[0]));
            self.event(Event::Locked { offset })?;
        }
        Ok(())
    }

    /// A frame has no partner.
    pub fn unmatched(&mut self, side: Side, moment: Moment) -> Result<()> {
        self.totals.add_unmatched(side);
        self.latest_times[side as usize] = moment.seconds();
        let hole = &mut self.holes[side as usize];
        *hole = hole.saturating_add(moment.duration.unwrap_or(Moment::USUAL_DURATION));
        if self.options.window.is_some() {
            self.queue
                .push_back(Side::BOTH.map(|own| (own == side).then_some(moment)));
        }
        self.count_unmatched()
    }

    /// Whether the latest pair's scores, and with them the windows, are held up by a long run of
    /// frames with no partner.
    pub fn is_held_up(&self) -> bool {
        !self.queue.is_empty() && self.holes.iter().any(|&hole| hole > LONGEST_HOLE)
    }

    /// The result of the oldest pair that had none.
    pub fn scores(&mut self, scores: &FrameScores, receipt: &Receipt) -> Result<()> {
        let frames = self.queue.pop_front().unwrap_or_default();
        self.totals.add_pair(scores);
        if self.options.window.is_some() {
            self.enter(frames)?;
            self.window.counts.add_pair(scores);
            self.window.scores.extend(scores.score());
        }
        if let Some(journal) = self.journal.as_mut().filter(|_| scores.is_scored()) {
            journal.frame(scores, frames.map(Option::unwrap_or_default), receipt)?;
        }
        self.count_unmatched()
    }

    /// Logs an event, and queues it for the host.
    pub fn event(&mut self, event: Event) -> Result<()> {
        match event {
            Event::Stalled { .. } => self.has_stalled = true,
            Event::Locked { .. } => self.has_stalled = false,
            _ => {}
        }
        let times = self.latest_times;
        self.give(Notice::Event { event, times })
    }

    /// The next window or event.
    pub fn pull(&mut self) -> Option<Notice> {
        self.notices.pop_front()
    }

    /// Ends a scorer's run, all of whose results are in, and returns the counts since the last.
    pub fn conclude(&mut self, summary: Option<&Summary>) -> Result<Counts> {
        self.close_window()?;
        let totals = std::mem::take(&mut self.totals);
        if let Some(journal) = &mut self.journal {
            journal.pooled(summary, totals)?;
        }
        Ok(totals)
    }

    fn count_unmatched(&mut self) -> Result<()> {
        while let Some(frames) = self
            .queue
            .pop_front_if(|frames| frames.iter().any(Option::is_none))
        {
            self.enter(frames)?;
            let side = Side::BOTH[usize::from(frames[0].is_none())];
            self.window.counts.add_unmatched(side);
        }
        Ok(())
    }

    /// Moves on to these frames. A window is full once either input has run for its length.
    fn enter(&mut self, frames: Frames) -> Result<()> {
        let length = self.options.window.unwrap_or_default().as_nanos() as i64;
        let present = || (0..2).filter_map(|side| Some((side, frames[side]?)));
        let mut is_full = false;
        for (side, moment) in present() {
            self.clocks[side].advance(moment);
            let began = self.window.spans[side].map(|(began, _)| began);
            is_full |=
                began.is_some_and(|began| self.clocks[side].now - began >= length - ROUNDING);
        }
        if is_full {
            self.close_window()?;
        }
        for (side, moment) in present() {
            let SteadyClock { now, frame, .. } = self.clocks[side];
            self.window.spans[side].get_or_insert((now, now)).1 = now + frame;
            self.window.start = self.window.start.or(moment.start);
        }
        Ok(())
    }

    fn close_window(&mut self) -> Result<()> {
        let mut open = std::mem::take(&mut self.window);
        let lengths = open.spans.iter().flatten().map(|(began, end)| end - began);
        let Some(duration) = lengths.max() else {
            return Ok(());
        };
        let statistics = Statistics::of(&mut open.scores);
        self.give(Notice::Window(Window {
            start: open.start,
            duration,
            statistics,
            counts: open.counts,
        }))?;
        let Some((Statistics { mean, .. }, threshold)) = statistics.zip(self.options.threshold)
        else {
            return Ok(());
        };
        match (
            std::mem::replace(&mut self.is_below, mean < threshold),
            mean < threshold,
        ) {
            (false, true) => self.event(Event::BelowThreshold { mean, threshold }),
            (true, false) => self.event(Event::Recovered { mean, threshold }),
            _ => Ok(()),
        }
    }

    fn give(&mut self, notice: Notice) -> Result<()> {
        let logged = self
            .journal
            .as_mut()
            .map_or(Ok(()), |journal| journal.notice(&notice));
        self.notices.push_back(notice);
        logged
    }
}
