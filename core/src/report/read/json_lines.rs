//! Reads logs. A log can hold many runs, each of which ends with a `pooled` line unless it was killed.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::Result;
use super::json::{Ending, Values, numbers};
use crate::Receipt;
use crate::meter::time::SECOND;
use crate::meter::{Counts, Event, InputInfo, Statistics, TimedEvent, Window};
use crate::report::{Label, Logged, StoredReport, Subject};
use crate::warning::warning;

#[derive(Deserialize)]
struct Stamped {
    #[serde(flatten)]
    subject: Subject,
    unix_time: f64,
    #[serde(flatten)]
    line: Line,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Line {
    Frame {
        #[serde(rename = "frameNum")]
        index: u64,
        reference_time: Option<f64>,
        distorted_time: Option<f64>,
        reference_frame: Option<u64>,
        distorted_frame: Option<u64>,
        score: Option<f64>,
        metrics: Values,
        #[serde(flatten)]
        receipt: Receipt,
    },
    Window {
        time: Option<f64>,
        duration: f64,
        #[serde(flatten)]
        statistics: Option<Statistics>,
        #[serde(flatten)]
        counts: Counts,
    },
    Event {
        #[serde(flatten)]
        event: Event,
        reference_time: Option<f64>,
        distorted_time: Option<f64>,
    },
    Pooled {
        #[serde(flatten)]
        counts: Counts,
        #[serde(flatten)]
        ending: Box<Ending>,
    },
}

/// The first line may be one that a full disk has cut.
pub(super) fn is_log(text: &str) -> bool {
    text.lines()
        .take(2)
        .any(|line| serde_json::from_str::<Stamped>(line).is_ok())
}

pub(super) fn parse(text: &str) -> Result<Vec<StoredReport>> {
    // For each rendition, the run that has not ended yet.
    let (mut ended, mut open) = (Vec::new(), BTreeMap::new());
    let mut latest_rendition = Subject::default();
    for (line_number, text) in (1..)
        .zip(text.lines())
        .filter(|(_, line)| !line.trim().is_empty())
    {
        let parsed = serde_json::from_str::<Stamped>(text);
        latest_rendition = parsed
            .as_ref()
            .map_or(latest_rendition, |stamped| stamped.subject.clone());
        // Frames count from 0 again after a seek, and in a run that follows one which was killed.
        let latest = open
            .get(&latest_rendition)
            .and_then(|report: &StoredReport| report.frames.last());
        if let (
            Ok(Stamped {
                line: Line::Frame { index, .. },
                ..
            }),
            Some(latest),
        ) = (&parsed, latest)
            && *index <= latest.scores.index()
        {
            ended.extend(open.remove(&latest_rendition).map(cut_off));
        }
        let report = open
            .entry(latest_rendition.clone())
            .or_insert_with_key(named);
        match parsed {
            Ok(Stamped {
                line, unix_time, ..
            }) => {
                if add_line(report, line, unix_time)? {
                    ended.extend(open.remove(&latest_rendition));
                }
            }
            // A full disk can cut a line, and the next run then appends after it.
            Err(cause) if cause.is_eof() => {
                report.results.warnings.push(warning!(
                    Incomplete,
                    "line {line_number} of the log is cut short"
                ));
            }
            Err(cause) => {
                return Err(format!(
                    "line {line_number} is not a line of a log: {cause}"
                ));
            }
        }
    }
    ended.extend(open.into_values().map(cut_off));
    Ok(ended)
}

/// A run that is cut off has no other name than that on its lines.
fn named(subject: &Subject) -> StoredReport {
    let mut report = StoredReport::empty();
    if let Some(Label::Name(name)) = &subject.rendition {
        let channel = subject
            .channel
            .as_ref()
            .map(|channel| format!("{channel}/"));
        report.results.distorted = Some(InputInfo::named(channel.unwrap_or_default() + name));
    }
    report
}

/// A run that has no `pooled` line.
fn cut_off(mut report: StoredReport) -> StoredReport {
    report.results.complete = Some(false);
    report
}

/// Returns whether the line ends its run.
fn add_line(report: &mut StoredReport, line: Line, unix_time: f64) -> Result<bool> {
    match line {
        Line::Frame {
            index,
            reference_time,
            distorted_time,
            reference_frame,
            distorted_frame,
            score,
            metrics,
            receipt,
        } => {
            // A line has the first model's score, but not its key.
            let has_score = |key: &str| score.is_some() && metrics.get(key) == Some(&score);
            let earlier = report
                .frames
                .last()
                .and_then(|frame| frame.scores.model_key());
            let keys = earlier
                .into_iter()
                .chain(metrics.keys().rev().map(String::as_str));
            let model = keys
                .into_iter()
                .find(|key| has_score(key))
                .map(str::to_owned);
            let record = report.add_frame(index, numbers(metrics), model.as_deref());
            (record.reference_time, record.distorted_time) = (reference_time, distorted_time);
            (record.reference_frame, record.distorted_frame) = (reference_frame, distorted_frame);
            record.unix_time = Some(unix_time);
            report.results.receipt = Some(receipt);
        }
        Line::Window {
            time,
            duration,
            statistics,
            counts,
        } => {
            let nanoseconds = |seconds: f64| (seconds * SECOND as f64).round() as i64;
            let window = Window {
                start: time.map(nanoseconds),
                duration: nanoseconds(duration),
                statistics,
                counts,
            };
            report.windows.push(Logged {
                unix_time,
                line: window,
            });
        }
        Line::Event {
            event,
            reference_time,
            distorted_time,
        } => {
            report.events.push(Logged {
                unix_time,
                line: TimedEvent {
                    event,
                    reference_time,
                    distorted_time,
                },
            });
        }
        Line::Pooled { counts, ending } => {
            let cut_lines = std::mem::take(&mut report.results.warnings);
            (report.format_version, report.results) = ending.into_results()?;
            (report.results.counts, report.unix_time) = (counts, Some(unix_time));
            report.results.warnings.extend(cut_lines);
            let (present, all) = (report.frames.len() as u64, counts.frames_scored);
            report.results.warnings.extend((present > 0 && present < all).then(|| warning!(
                Incomplete,
                "the log has only {present} of the run's {all} frames, as after a rotation, but the pooled values \
                 of its last line cover them all; join the run's logs to read it whole"
            )));
            // The line has its keys in the order of the alphabet.
            if let Some(first) = report.frames.first() {
                let position = |key: &str| first.scores.iter().position(|(name, _)| name == key);
                report.results.metrics.sort_by_key(|(key, _)| position(key));
            }
            return Ok(true);
        }
    }
    Ok(false)
}
