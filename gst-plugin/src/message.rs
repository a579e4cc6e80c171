//! The `VMAF` structures that go on the bus and on buffers.

use gst::{ClockTime, glib::gstr, prelude::*};
use serde_json::{Value, json};
use vmaf_twin::live::{Counts, Notice};
use vmaf_twin::{FrameScores, PoolMethod, Receipt, Summary};

use crate::settings::Shortcut;

#[derive(Clone, Copy, Debug, Default)]
pub struct Times {
    pub timestamp: Option<ClockTime>,
    pub stream_time: Option<ClockTime>,
    pub running_time: Option<ClockTime>,
    pub duration: Option<ClockTime>,
}

impl Times {
    /// A pooled message's times: where `last` ends, and the running time since `first` began.
    pub fn spanning(first: Times, last: Times) -> Times {
        let end = |time: Option<ClockTime>| time?.checked_add(last.duration.unwrap_or_default());
        let running_time = end(last.running_time);
        Times {
            timestamp: end(last.timestamp),
            stream_time: end(last.stream_time),
            running_time,
            duration: running_time.opt_saturating_sub(first.running_time),
        }
    }
}

/// A window's message, or that of an event while the frame at `latest` came in.
pub fn notice(notice: &Notice, latest: Times) -> gst::Structure {
    let mut message = gst::Structure::new_empty("VMAF");
    match notice {
        Notice::Event { event, .. } => {
            set_kind(&mut message, "event", latest);
            set_members(&mut message, json!(event));
        }
        Notice::Window(window) => {
            let time = |nanoseconds: i64| nanoseconds.try_into().ok().map(ClockTime::from_nseconds);
            let times = Times {
                running_time: window.start.and_then(time),
                duration: time(window.duration),
                ..Times::default()
            };
            set_kind(&mut message, "window", times);
            message.set_if_some("score", window.statistics.map(|statistics| statistics.mean));
            set_members(&mut message, json!(window.statistics));
            set_members(&mut message, json!(window.counts));
        }
    }
    message
}

fn set_kind(message: &mut gst::Structure, kind: &str, times: Times) {
    message.set(gstr!("type"), kind);
    message.set(gstr!("timestamp"), times.timestamp);
    message.set(gstr!("stream-time"), times.stream_time);
    message.set(gstr!("running-time"), times.running_time);
    message.set(gstr!("duration"), times.duration);
}

/// The fields are the log's, so that they are named once.
fn set_members(message: &mut gst::Structure, object: Value) {
    for (name, value) in object.as_object().into_iter().flatten() {
        let name = name.replace('_', "-");
        match value.as_u64() {
            Some(count) => message.set(&name, count),
            None => message.set_if_some(&name, value.as_f64()),
        }
        message.set_if_some(&name, value.as_str());
    }
}

/// Builds messages, and keeps the receipt's fields from one to the next.
pub struct Composer {
    shortcuts: Vec<Shortcut>,
    receipt: Receipt,
    receipt_fields: gst::Structure,
}

impl Composer {
    pub fn new(receipt: &Receipt, shortcuts: Vec<Shortcut>) -> Self {
        let extractors = receipt.feature_backends.iter().map(|feature| {
            gst::Structure::builder("feature")
                .field("extractor", &feature.extractor)
                .field("backend", feature.backend.to_string())
                .field_if_some("fallback", feature.fallback.as_ref())
                .build()
        });
        let receipt_fields = gst::Structure::builder("VMAF")
            .field("backend-used", receipt.backend_used.to_string())
            .field("device", &receipt.device)
            .field("frame-import", receipt.frame_import.to_string())
            .field("feature-backends", gst::Array::new(extractors))
            .build();
        Composer {
            shortcuts,
            receipt: receipt.clone(),
            receipt_fields,
        }
    }

    pub fn frame(
        &mut self,
        scores: &FrameScores,
        times: Times,
        receipt: &Receipt,
    ) -> gst::Structure {
        let mut message = self.compose("frame", times, scores.score(), scores.iter(), receipt);
        let index = i32::try_from(scores.index()).unwrap_or(i32::MAX);
        message.set(gstr!("index"), index);
        message
    }

    /// `model` is the key of the first model's score.
    pub fn pooled(
        &mut self,
        summary: &Summary,
        method: PoolMethod,
        model: Option<&str>,
        counts: Counts,
        times: Times,
    ) -> gst::Structure {
        let score = model.and_then(|key| Some(summary.get(key)?.get(method)));
        let pooled = summary.metrics.iter();
        let aggregates = summary.aggregates.iter();
        let metrics = pooled
            .map(|(key, pooled)| (key.as_str(), pooled.get(method)))
            .chain(aggregates.map(|(key, value)| (key.as_str(), *value)));
        let mut message = self.compose("pooled", times, score, metrics, &summary.receipt);
        set_members(&mut message, json!(counts));
        message
    }

    fn compose<'a>(
        &mut self,
        kind: &str,
        times: Times,
        score: Option<f64>,
        values: impl Iterator<Item = (&'a str, f64)>,
        receipt: &Receipt,
    ) -> gst::Structure {
        if *receipt != self.receipt {
            *self = Composer::new(receipt, std::mem::take(&mut self.shortcuts));
        }
        let mut message = self.receipt_fields.clone();
        set_kind(&mut message, kind, times);
        message.set_if_some(gstr!("score"), score);
        let mut metrics = gst::Structure::new_empty(gstr!("metrics"));
        for (key, value) in values {
            metrics.set(key, value);
            if let Some(shortcut) = self.shortcuts.iter().find(|shortcut| shortcut.key == key) {
                message.set(shortcut.field, value);
            }
        }
        message.set(gstr!("metrics"), metrics);
        message
    }
}
