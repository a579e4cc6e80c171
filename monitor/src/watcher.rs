//! Applies the alarms' rules to one feed's frames.

use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex};

use anyhow::Result;
use vmaf_twin::Frame;
use vmaf_twin::meter::{Alarm, Timing};

use crate::alarms::{Alarms, Examiner, Finding, History};
use crate::{channel::Channel, screen::Screen};

/// What the source has shown of late. Its renditions are not blamed for the same.
pub type SourceHistory = Arc<Mutex<History>>;

pub struct Watcher {
    /// `None` with `--no-alarms`.
    examiner: Option<Examiner>,
    alarms: Alarms,
    screen: Screen,
    /// The latest frame's time, in nanoseconds.
    time: i64,
    has_failed: bool,
}

impl Watcher {
    pub fn new(channel: &Channel, screen: Screen) -> Result<Self> {
        let examiner = (!channel.flags.no_alarms).then(|| Examiner::new(&channel.settings.request));
        Ok(Self {
            examiner: examiner.transpose()?,
            alarms: channel.flags.alarms(),
            screen,
            time: 0,
            has_failed: false,
        })
    }

    /// Returns the alarms that this frame raises or ends.
    pub fn watch_source(
        &mut self,
        frame: &Frame,
        timing: Timing,
        history: &SourceHistory,
    ) -> Vec<(Alarm, bool)> {
        let Some(finding) = self.examine(frame, timing) else {
            return Vec::new();
        };
        history.lock().unwrap().add(finding);
        self.alarms.update(finding, None)
    }

    /// The same for a rendition, which lags behind its source by one of `delays`, in seconds.
    pub fn watch(
        &mut self,
        frame: &Frame,
        timing: Timing,
        source: Option<&SourceHistory>,
        delays: RangeInclusive<f64>,
    ) -> Vec<(Alarm, bool)> {
        let Some(finding) = self.examine(frame, timing) else {
            return Vec::new();
        };
        let history = source.map(|history| history.lock().unwrap());
        self.alarms
            .update(finding, history.as_deref().map(|history| (history, delays)))
    }

    /// Its failure is no reason to stop scoring.
    fn examine(&mut self, frame: &Frame, timing: Timing) -> Option<Finding> {
        self.time = timing
            .start
            .unwrap_or(self.time + timing.duration.unwrap_or(Timing::USUAL_DURATION));
        let examined = self
            .examiner
            .as_mut()?
            .examine(frame, self.time as f64 / 1e9);
        examined.unwrap_or_else(|cause| {
            if !std::mem::replace(&mut self.has_failed, true) {
                self.screen.warn(format_args!(
                    "the pictures cannot be examined for alarms: {cause:#}"
                ));
            }
            None
        })
    }
}
