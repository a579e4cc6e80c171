//! The source's recent findings, to tell which states a rendition has only passed on.

use std::collections::VecDeque;
use std::ops::RangeInclusive;

use vmaf_twin::meter::Alarm;

use super::finding::{Finding, Level};

/// About two minutes.
const MOST_FINDINGS: usize = 512;

/// The latest findings of one feed, in the order of their times.
#[derive(Default)]
pub struct History(VecDeque<Finding>);

impl History {
    /// A time that goes back begins the history anew.
    pub fn add(&mut self, finding: Finding) {
        if self.latest().is_some_and(|latest| finding.seconds < latest) {
            self.0.clear();
        }
        if self.0.len() == MOST_FINDINGS {
            self.0.pop_front();
        }
        self.0.push_back(finding);
    }

    pub(super) fn latest(&self) -> Option<f64> {
        self.0.back().map(|finding| finding.seconds)
    }

    /// Whether the state lasted for `seconds` at some time in `span`. `None` if nothing of that span was seen.
    pub(super) fn shows(
        &self,
        alarm: Alarm,
        seconds: f64,
        span: RangeInclusive<f64>,
    ) -> Option<bool> {
        let (mut since, mut was_seen) = (None, false);
        for finding in self
            .0
            .iter()
            .filter(|finding| span.contains(&finding.seconds))
        {
            was_seen = true;
            if finding.level(alarm) == Level::Absent {
                since = None;
            } else if finding.seconds - *since.get_or_insert(finding.seconds) >= seconds {
                return Some(true);
            }
        }
        was_seen.then_some(false)
    }
}
