//! The `VMAF` structures that go on the bus and on buffers.

use std::sync::Arc;

use gst::{ClockTime, glib::gstr, prelude::*};
use serde_json::{Value, json};
use vmaf_twin::meter::{Event, Results, Window};
use vmaf_twin::{FrameScores, PoolMethod, Receipt};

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

/// The message of an event while the frame at `latest` came in.
pub fn event(event: &Event, latest: Times) -> gst::Structure {
    let mut message = gst::Structure::new_empty("VMAF");
    set_kind(&mut message, "event", latest);
    set_members(&mut message, json!(event));
    message
}

pub fn window(window: &Window) -> gst::Structure {
    let time = |nanoseconds: i64| nanoseconds.try_into().ok().map(ClockTime::from_nseconds);
    let times = Times {
        running_time: window.start.and_then(time),
        duration: time(window.duration),
        ..Times::default()
    };
    let mut message = gst::Structure::new_empty("VMAF");
    set_kind(&mut message, "window", times);
    message.set_if_some("score", window.statistics.map(|statistics| statistics.mean));
    set_members(&mut message, json!(window.statistics));
    set_members(&mut message, json!(window.counts));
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

fn receipt_fields(receipt: &Receipt) -> gst::Structure {
    let extractors = receipt.feature_backends.iter().map(|feature| {
        gst::Structure::builder("feature")
            .field("extractor", &feature.extractor)
            .field("backend", feature.backend.name())
            .field_if_some("fallback", feature.fallback.as_ref())
            .build()
    });
    gst::Structure::builder("VMAF")
        .field("backend-used", receipt.backend_used.name())
        .field("device", &receipt.device)
        .field("frame-import", receipt.frame_import.to_string())
        .field("feature-backends", gst::Array::new(extractors))
        .build()
}

/// Builds the messages that have scores.
pub struct Composer {
    shortcuts: Vec<Shortcut>,
    /// Kept from one frame to the next, for speed.
    receipt: Option<(Arc<Receipt>, gst::Structure)>,
}

impl Composer {
    pub fn new(shortcuts: Vec<Shortcut>) -> Self {
        Composer {
            shortcuts,
            receipt: None,
        }
    }

    pub fn frame(
        &mut self,
        scores: &FrameScores,
        times: Times,
        receipt: &Arc<Receipt>,
    ) -> gst::Structure {
        self.receipt
            .take_if(|(known, _)| !Arc::ptr_eq(known, receipt));
        let (_, fields) = self
            .receipt
            .get_or_insert_with(|| (receipt.clone(), receipt_fields(receipt)));
        let fields = fields.clone();
        let mut message = self.compose(fields, "frame", times, scores.score(), scores.iter());
        let index = i32::try_from(scores.index()).unwrap_or(i32::MAX);
        message.set(gstr!("index"), index);
        message
    }

    /// `None` if there was no pair.
    pub fn pooled(
        &self,
        results: &Results,
        method: PoolMethod,
        times: Times,
    ) -> Option<gst::Structure> {
        let fields = receipt_fields(results.receipt.as_ref()?);
        let score = results.score().map(|pooled| pooled.get(method));
        let pooled = results.metrics.iter().map(|(key, pooled)| {
            let own = results
                .own_pooling(key)
                .filter(|_| method == PoolMethod::Mean);
            (key.as_str(), own.unwrap_or(pooled.get(method)))
        });
        let aggregates = results
            .aggregates
            .iter()
            .filter(|(key, _)| results.get(key).is_none())
            .map(|(key, value)| (key.as_str(), *value));
        let mut message = self.compose(fields, "pooled", times, score, pooled.chain(aggregates));
        set_members(&mut message, json!(results.counts));
        message.set_if_some("complete", results.complete);
        Some(message)
    }

    /// Adds to the receipt's fields.
    fn compose<'a>(
        &self,
        mut message: gst::Structure,
        kind: &str,
        times: Times,
        score: Option<f64>,
        values: impl Iterator<Item = (&'a str, f64)>,
    ) -> gst::Structure {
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
