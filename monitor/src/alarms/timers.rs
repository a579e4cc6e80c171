//! Raises an alarm once its state has lasted, and ends it.

use std::ops::RangeInclusive;

use vmaf_twin::meter::Alarm;

use super::History;
use super::examiner::INTERVAL;
use super::finding::{Finding, Level};

/// The seconds that a state must last. Black between programmes is shorter.
pub const DEFAULT_AFTER: f64 = 4.0;
/// The seconds that a still picture may last if it seems to be a slide.
pub const DEFAULT_LONGEST_SLIDE: f64 = 60.0;

/// A state that is gone for this many seconds is over.
const RECOVERY: f64 = 0.7;
/// A gap in a feed counts as no more than this many seconds, since nothing was seen in it.
const LONGEST_STEP: f64 = 1.0;
/// A source with no new finding for this many seconds is away.
const SOURCE_TIMEOUT: f64 = 2.0;

/// The alarms of one feed.
pub struct Alarms {
    after: f64,
    longest_slide: f64,
    timers: [Timer; Alarm::ALL.len()],
    previous_seconds: Option<f64>,
    /// The time of the source's latest finding, and for how long it has been the latest.
    source_latest: (Option<f64>, f64),
}

#[derive(Clone, Copy, Default)]
struct Timer {
    /// For how long the state has been present, less the time in between. `None` once it is over.
    lasted: Option<f64>,
    /// For how long it has been absent.
    absent: f64,
    is_raised: bool,
}

impl Alarms {
    /// A state must last for `after` seconds, and a slide with no source beside it for `longest_slide`.
    pub fn new(after: f64, longest_slide: f64) -> Self {
        Self {
            after,
            longest_slide: longest_slide.max(after),
            timers: Default::default(),
            previous_seconds: None,
            source_latest: (None, 0.0),
        }
    }

    /// Takes the feed's next finding, and returns the alarms that it raises (true) or ends (false).
    ///
    /// The source comes with the delays that are possible: this feed's seconds minus the source's.
    pub fn update(
        &mut self,
        finding: Finding,
        source: Option<(&History, RangeInclusive<f64>)>,
    ) -> Vec<(Alarm, bool)> {
        let previous = self.previous_seconds.replace(finding.seconds);
        let step = previous.map_or(0.0, |previous| {
            (finding.seconds - previous).clamp(0.0, LONGEST_STEP)
        });
        let latest = source.as_ref().and_then(|(history, _)| history.latest());
        self.source_latest = match self.source_latest {
            (known, age) if known == latest => (known, age + step),
            _ => (latest, 0.0),
        };

        let mut changes = Vec::new();
        for alarm in Alarm::ALL {
            let mut timer = self.timers[alarm as usize];
            let (level, recovery) = match (alarm, finding.level(alarm)) {
                // Stillness has its own memory, and any motion breaks it.
                (Alarm::Frozen, _) if finding.level(Alarm::Black) == Level::Present => {
                    (Level::Absent, 0.0)
                }
                (Alarm::Frozen, Level::Borderline) if !timer.is_raised => (Level::Absent, 0.0),
                (Alarm::Frozen, level) => (level, 0.0),
                (_, level) => (level, RECOVERY.min(self.after / 2.0)),
            };
            timer.advance(level, step, recovery);
            let is_raised = timer.lasted.is_some_and(|lasted| {
                timer.is_raised
                    || (level == Level::Present && self.is_due(alarm, lasted, &finding, &source))
            });
            if std::mem::replace(&mut timer.is_raised, is_raised) != is_raised {
                changes.push((alarm, is_raised));
            }
            self.timers[alarm as usize] = timer;
        }
        changes
    }

    fn is_due(
        &self,
        alarm: Alarm,
        lasted: f64,
        finding: &Finding,
        source: &Option<(&History, RangeInclusive<f64>)>,
    ) -> bool {
        if lasted < self.after {
            return false;
        }
        let is_due_alone =
            alarm != Alarm::Frozen || !finding.is_slide || lasted >= self.longest_slide;
        let (Some((history, delays)), (Some(latest), age)) = (source, self.source_latest) else {
            return is_due_alone;
        };
        let is_away = age >= SOURCE_TIMEOUT;
        // A source that is the later one has yet to show the last seconds.
        let lag = if is_away {
            0.0
        } else {
            (finding.seconds - delays.end() - latest).max(0.0)
        };
        if lasted - lag < self.after {
            return false;
        }
        let end = finding.seconds - lag;
        let span = end - self.after - delays.end() - INTERVAL..=end - delays.start() + INTERVAL;
        // The two feeds are not looked at on the same frames, so half the time is enough for the source.
        match history.shows(alarm, self.after / 2.0, span) {
            Some(true) => false,
            Some(false) if !is_away => true,
            _ => is_due_alone,
        }
    }
}

impl Timer {
    fn advance(&mut self, level: Level, step: f64, recovery: f64) {
        self.absent = if level == Level::Absent {
            self.absent + step
        } else {
            0.0
        };
        match level {
            Level::Present => self.lasted = Some(self.lasted.map_or(0.0, |lasted| lasted + step)),
            Level::Absent if self.absent >= recovery => self.lasted = None,
            // Otherwise rare moments of a state would add up to an alarm.
            _ => self.lasted = self.lasted.map(|lasted| (lasted - step).max(0.0)),
        }
    }
}
