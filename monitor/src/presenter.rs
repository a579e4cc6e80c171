//! Takes one rendition's outcomes to the screen, the metrics and the status page.

use std::ops::RangeInclusive;
use std::sync::Arc;

use anyhow::{Error, Result};
use indicatif::ProgressBar;
use vmaf_twin::meter::{Alarm, Counts, Crossing, Event, Outcome, Pair, Results, Side, Window};
use vmaf_twin::{Better, Frame, Meter};

use crate::{board::Entry, channel::Channel, screen::Screen, state::Link};

/// How far the offset can drift, in seconds, before a lock announces it anew.
const DRIFT: f64 = 0.5;

pub struct Presenter {
    entry: Arc<Entry>,
    screen: Screen,
    status_line: Option<ProgressBar>,
    has_reference: bool,
    model_key: Option<String>,
    max_offset: f64,
    /// That of the latest lock, unless a feed has stalled since.
    offset: Option<f64>,
    /// The distorted feed's latest, for the picture of an alarm.
    frame: Option<Frame>,
    score: Option<f64>,
    /// The main metric's values in the open window.
    values: Vec<f64>,
    /// Whether `frozen` was said since the latest lock.
    has_said_frozen: bool,
    failure: Option<String>,
    pub failed_thresholds: Vec<String>,
}

impl Presenter {
    pub fn new(entry: Arc<Entry>, screen: Screen, channel: &Channel) -> Self {
        let settings = &channel.settings;
        Self {
            entry,
            status_line: screen.status_line(),
            screen,
            model_key: settings
                .request
                .models
                .first()
                .map(|model| model.name().to_owned()),
            max_offset: settings.max_offset,
            has_reference: !channel.flags.no_reference,
            offset: None,
            frame: None,
            score: None,
            values: Vec::new(),
            has_said_frozen: false,
            failure: None,
            failed_thresholds: Vec::new(),
        }
    }

    pub fn has_scored(&self) -> bool {
        self.entry
            .scores
            .as_ref()
            .is_some_and(|metrics| metrics.scored.get() > 0)
    }

    /// By how much the rendition may lag behind its source, in seconds.
    pub fn delays(&self) -> RangeInclusive<f64> {
        self.offset
            .map_or(-self.max_offset..=self.max_offset, |offset| {
                offset - DRIFT..=offset + DRIFT
            })
    }

    pub fn note_frame(&mut self, frame: &Frame) {
        self.frame = Some(frame.clone());
        self.entry.set_stalled(false, frame);
    }

    pub fn announce(
        &mut self,
        meter: &mut Meter,
        alarm: Alarm,
        is_raised: bool,
        frame: &Frame,
    ) -> Result<()> {
        self.entry.set_alarm(alarm, is_raised, frame);
        // Pairing notices a freeze sooner, and one freeze is one event.
        if !(alarm == Alarm::Frozen && is_raised && self.has_said_frozen) {
            meter.announce(0, alarm.event(is_raised))?;
        }
        Ok(())
    }

    /// It is said once, since the same is likely to happen on the next try.
    pub fn fail(&mut self, error: &Error) {
        let text = format!("{error:#}; trying again");
        self.entry.set_link(Link::Failed);
        if self.failure.replace(text.clone()).as_ref() != Some(&text) {
            self.screen.warn(text);
        }
    }

    pub fn present(&mut self, meter: &mut Meter) -> Result<()> {
        while let Some((_, outcome)) = meter.poll()? {
            match outcome {
                Outcome::Started(start) => {
                    let key = (self.model_key.as_ref()).or(start
                        .feature_keys
                        .iter()
                        .min_by_key(|key| Better::of_key(key).is_none()));
                    self.entry.state().key = key.cloned().unwrap_or_default();
                }
                Outcome::Scored(pair) if pair.scores.is_scored() => self.present_pair(&pair),
                Outcome::Window(window) => self.present_window(&window),
                Outcome::Event(timed) => self.present_event(&timed.event),
                Outcome::Warning(warning) if self.failure.is_none() => self.screen.warn(warning),
                Outcome::Concluded(results) => self.present_results(&results),
                _ => {}
            }
        }
        self.draw();
        Ok(())
    }

    fn present_pair(&mut self, pair: &Pair<()>) {
        // Only pairing by content says `locked` for its first pair.
        if matches!(self.entry.state().link, Link::Waiting | Link::Failed) {
            self.entry.set_link(Link::Locked(None));
            self.failure = None;
        }
        self.entry
            .scores
            .iter()
            .for_each(|metrics| metrics.record_pair(pair));
        self.score = pair.scores.get(&self.entry.state().key);
        self.values
            .extend(self.score.filter(|score| score.is_finite()));
    }

    fn present_window(&mut self, window: &Window) {
        self.entry
            .scores
            .iter()
            .for_each(|metrics| metrics.record_window(window));
        let values = std::mem::take(&mut self.values);
        let mean = (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64);
        self.entry.state().add_window(mean, window.counts);
        if self.status_line.is_none() {
            let scores = window
                .statistics
                .map(|all| format!("mean {:.2}, min {:.2}; ", all.mean, all.min));
            let scores =
                scores.or(mean.map(|mean| format!("{} {mean:.2}; ", self.entry.state().key)));
            self.screen.line(format_args!(
                "window: {}{}",
                scores.unwrap_or_default(),
                in_words(window.counts)
            ));
        }
    }

    fn present_event(&mut self, event: &Event) {
        match event {
            Event::Locked { .. } if !self.has_reference => {
                self.screen.line("locked: frames come again")
            }
            _ => self.screen.line(event),
        }
        self.entry
            .scores
            .iter()
            .for_each(|metrics| metrics.record_event(event));
        let plain = |threshold| format!("mean >= {threshold}");
        let frame = self.frame.as_ref();
        match event {
            Event::Locked { offset } => {
                (self.offset, self.has_said_frozen) = (Some(*offset), false);
                self.entry
                    .set_link(Link::Locked(self.has_reference.then_some(*offset)));
            }
            Event::Lost => self.entry.set_link(Link::Lost),
            // The alarm of the same name says nothing of the pairing.
            Event::Frozen { input }
                if !(*input == Side::Distorted
                    && self.entry.state().alarms[Alarm::Frozen as usize]) =>
            {
                self.has_said_frozen |= *input == Side::Distorted;
                self.entry.set_link(Link::Frozen(*input));
            }
            Event::Stalled { input } => {
                (self.offset, self.score) = (None, None);
                self.entry.set_link(Link::Stalled(*input));
                if *input == Side::Distorted {
                    self.entry.set_stalled(true, frame);
                }
            }
            Event::BelowThreshold { threshold, .. } => {
                self.entry.set_threshold(&plain(threshold), true, frame)
            }
            Event::Recovered { threshold, .. } => {
                self.entry.set_threshold(&plain(threshold), false, frame)
            }
            Event::Crossed { event, rule, .. } => {
                self.entry
                    .set_threshold(rule, *event != Crossing::Recovered, frame)
            }
            _ => {}
        }
    }

    fn present_results(&mut self, results: &Results) {
        self.failed_thresholds.extend(results.failed_gates());
        if let Some(receipt) = &results.receipt {
            let score = results
                .score()
                .map(|pooled| format!("mean {:.6}; ", pooled.mean));
            let (score, counts) = (score.unwrap_or_default(), in_words(results.counts));
            self.screen.line(format_args!(
                "summary: {score}{counts}; on {}",
                receipt.backend_used.name()
            ));
        }
    }

    fn draw(&self) {
        let Some((line, metrics)) = self.status_line.as_ref().zip(self.entry.scores.as_ref())
        else {
            return;
        };
        let state = self.entry.state();
        let [score, mean] = [self.score, state.means.back().copied().flatten()]
            .map(|score| score.map_or("-".to_owned(), |score| format!("{score:.1}")));
        let key = if ["vmaf", ""].contains(&state.key.as_str()) {
            "VMAF"
        } else {
            &state.key
        };
        line.set_message(format!(
            "{key} {score}, window {mean} | {} | {} scored, {} skipped, {} unmatched",
            state
                .faults()
                .into_iter()
                .next()
                .unwrap_or(state.link.to_string()),
            metrics.scored.get(),
            state.counts.frames_skipped,
            state.counts.frames_unmatched,
        ));
    }
}

fn in_words(counts: Counts) -> String {
    format!(
        "{} scored, {} skipped, {} reference and {} distorted unmatched",
        counts.frames_scored,
        counts.frames_skipped,
        counts.reference_unmatched,
        counts.distorted_unmatched
    )
}
