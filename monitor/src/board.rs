//! The state and the metrics of every feed, which the channels write and the server reads.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use anyhow::Result;
use prometheus::{Registry, proto::MetricFamily};
use vmaf_twin::Frame;
use vmaf_twin::meter::{Alarm, Side};

use crate::metrics::{self, FeedMetrics, ScoreMetrics};
use crate::source::Source;
use crate::state::{LatestAlarm, Link, State};

/// A rendition's thread that has not gone round for this long is stuck.
const LONGEST_STEP: Duration = Duration::from_secs(60);

/// Both are left out where there is only one.
#[derive(Clone, PartialEq)]
pub struct Labels {
    pub channel: Option<String>,
    pub rendition: Option<String>,
}

impl Labels {
    pub fn title(&self) -> Option<String> {
        let names = self.channel.iter().chain(&self.rendition).cloned();
        names.reduce(|channel, rendition| format!("{channel}/{rendition}"))
    }
}

/// One feed.
pub struct Entry {
    pub labels: Labels,
    /// It has no part of the URI that could be a secret.
    pub origin: String,
    pub feed: FeedMetrics,
    /// `None` for a source.
    pub scores: Option<ScoreMetrics>,
    registry: Registry,
    state: Mutex<State>,
}

impl Entry {
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn set_link(&self, link: Link) {
        self.state().link = link;
        self.scores.iter().for_each(|metrics| {
            metrics
                .is_locked
                .set(matches!(link, Link::Locked(_)).into())
        });
    }

    pub fn set_alarm(&self, alarm: Alarm, is_raised: bool, frame: &Frame) {
        if is_raised {
            self.note_alarm(alarm.to_string(), Some(frame));
        }
        self.state().alarms[alarm as usize] = is_raised;
        self.feed.set_alarm(&alarm.to_string(), is_raised);
    }

    pub fn set_stalled<'a>(&self, is_stalled: bool, latest: impl Into<Option<&'a Frame>>) {
        if std::mem::replace(&mut self.state().is_stalled, is_stalled) != is_stalled {
            self.feed.set_alarm(metrics::STALLED, is_stalled);
            // A feed that has yet to begin has nothing to look back on.
            if let Some(frame) = latest.into().filter(|_| is_stalled) {
                self.note_alarm(metrics::STALLED.to_owned(), Some(frame));
            }
        }
    }

    pub fn set_threshold(&self, rule: &str, has_failed: bool, latest: Option<&Frame>) {
        // A fault of the picture says more than the low scores that follow from it.
        if has_failed && self.state().faults().is_empty() {
            self.note_alarm(format!("{rule} fails"), latest);
        }
        let mut state = self.state();
        match has_failed {
            true => state.thresholds.insert(rule.to_owned()),
            false => state.thresholds.remove(rule),
        };
        if let Some(metrics) = &self.scores {
            metrics
                .thresholds
                .with_label_values(&[rule])
                .set(has_failed.into());
            metrics.is_below.set((!state.thresholds.is_empty()).into());
        }
    }

    fn note_alarm(&self, cause: String, frame: Option<&Frame>) {
        let alarm = LatestAlarm::new(cause, frame);
        self.state().latest_alarm = Some(alarm);
    }
}

#[derive(Default)]
pub struct Board {
    entries: Mutex<Vec<Arc<Entry>>>,
}

impl Board {
    /// A name that the channel has already gets a number.
    pub fn add(&self, given: Labels, side: Side, source: &Source) -> Result<Arc<Entry>> {
        let (mut entries, mut labels) = (self.entries.lock().unwrap(), given.clone());
        for number in 2.. {
            if labels.rendition.is_none() || entries.iter().all(|entry| entry.labels != labels) {
                break;
            }
            labels.rendition = given
                .rendition
                .as_ref()
                .map(|name| format!("{name}-{number}"));
        }
        let registry = metrics::registry(&labels)?;
        let entry = Arc::new(Entry {
            labels,
            origin: source.short_name().to_owned(),
            feed: FeedMetrics::new(&registry, side, source)?,
            scores: (side == Side::Distorted)
                .then(|| ScoreMetrics::new(&registry))
                .transpose()?,
            registry,
            state: Mutex::default(),
        });
        entries.push(entry.clone());
        Ok(entry)
    }

    pub fn remove(&self, entry: &Arc<Entry>) {
        entry.state().is_removed = true;
        self.entries
            .lock()
            .unwrap()
            .retain(|other| !Arc::ptr_eq(other, entry));
    }

    /// By channel, and then in the order in which they were given.
    pub fn entries(&self) -> Vec<Arc<Entry>> {
        let mut entries = self.entries.lock().unwrap().clone();
        entries.sort_by_key(|entry| entry.labels.channel.clone());
        entries
    }

    pub fn renditions(&self) -> usize {
        self.entries()
            .iter()
            .filter(|entry| entry.scores.is_some())
            .count()
    }

    /// Whether the monitor itself works, however its feeds are.
    pub fn is_healthy(&self) -> bool {
        let is_stuck = |entry: &Arc<Entry>| {
            entry
                .state()
                .heartbeat
                .is_some_and(|beat| beat.elapsed() > LONGEST_STEP)
        };
        !self.entries().iter().any(is_stuck)
    }

    /// Each feed has a registry with its own labels, but Prometheus wants all series of one name together.
    pub fn metrics(&self) -> Vec<MetricFamily> {
        let mut families = BTreeMap::<String, MetricFamily>::new();
        for mut family in self
            .entries()
            .iter()
            .flat_map(|entry| entry.registry.gather())
        {
            match families.get_mut(family.name()) {
                Some(known) => known.mut_metric().append(family.mut_metric()),
                None => _ = families.insert(family.name().to_owned(), family),
            }
        }
        families.into_values().collect()
    }
}
