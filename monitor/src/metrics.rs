//! What Prometheus is told. docs/live.md lists it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use prometheus::{
    Gauge, GaugeVec, Histogram, HistogramOpts, IntCounter, IntCounterVec, IntGauge, IntGaugeVec,
    Opts, Registry, Result, core::Collector,
};
use vmaf_twin::Receipt;
use vmaf_twin::meter::{Alarm, Event, Pair, Side, Window};

use crate::{board::Labels, source::Source};

pub const STALLED: &str = "stalled";
/// Each event's series is created at the start, or Prometheus's `increase` would miss its first occurrence.
const EVENTS: [&str; 7] = [
    "locked",
    "lost",
    STALLED,
    "below-threshold",
    "above-threshold",
    "recovered",
    "device-lost",
];
const SCORE_BUCKETS: [f64; 11] = [20., 40., 50., 60., 70., 75., 80., 85., 90., 93., 96.];

pub fn registry(labels: &Labels) -> Result<Registry> {
    let each = [
        ("channel", &labels.channel),
        ("rendition", &labels.rendition),
    ]
    .into_iter();
    let labels: HashMap<_, _> = each
        .filter_map(|(label, name)| Some((label.to_owned(), name.clone()?)))
        .collect();
    Registry::new_custom(
        Some("vmaf".to_owned()),
        Some(labels).filter(|labels| !labels.is_empty()),
    )
}

fn add<C: Collector + Clone + 'static>(registry: &Registry, metric: Result<C>) -> Result<C> {
    let metric = metric?;
    registry.register(Box::new(metric.clone()))?;
    Ok(metric)
}

#[derive(Clone)]
pub struct FeedMetrics {
    pub is_up: IntGauge,
    pub frames: IntCounter,
    pub reconnects: IntCounter,
    alarms: IntGaugeVec,
    decoder: IntGaugeVec,
}

impl FeedMetrics {
    pub fn new(registry: &Registry, side: Side, source: &Source) -> Result<Self> {
        let opts = |name, help| Opts::new(name, help).const_label("input", side.to_string());
        let gauge = |opts| add(registry, IntGauge::with_opts(opts));
        let gauges = |opts, label| add(registry, IntGaugeVec::new(opts, &[label]));
        let counter = |name, help| add(registry, IntCounter::with_opts(opts(name, help)));
        gauge(opts("feed_info", "Where the feed comes from.").const_label("uri", &source.name))?
            .set(1);
        let metrics = FeedMetrics {
            is_up: gauge(opts(
                "feed_up",
                "Whether the feed's connection has given frames.",
            ))?,
            frames: counter("feed_frames_total", "Frames decoded.")?,
            reconnects: counter("feed_reconnects_total", "Times the feed was opened anew.")?,
            alarms: gauges(
                opts("alarm", "Whether the feed has this fault now."),
                "alarm",
            )?,
            decoder: gauges(opts("decoder_info", "What decodes the feed."), "decoder")?,
        };
        Alarm::ALL
            .iter()
            .for_each(|alarm| metrics.set_alarm(&alarm.to_string(), false));
        if side == Side::Distorted {
            metrics.set_alarm(STALLED, false);
        }
        Ok(metrics)
    }

    pub fn set_alarm(&self, name: &str, is_raised: bool) {
        self.alarms.with_label_values(&[name]).set(is_raised.into());
    }

    pub fn set_decoder(&self, name: Option<String>) {
        self.decoder.reset();
        self.decoder
            .with_label_values(&[name.as_deref().unwrap_or("none")])
            .set(1);
    }
}

pub struct ScoreMetrics {
    pub scored: IntCounter,
    pub is_locked: IntGauge,
    pub is_below: IntGauge,
    pub thresholds: IntGaugeVec,
    skipped: IntCounter,
    unmatched: IntCounterVec,
    scores: Histogram,
    window: GaugeVec,
    latest: GaugeVec,
    events: IntCounterVec,
    offset: Gauge,
    backend: IntGaugeVec,
    /// What `backend` shows.
    receipt: Mutex<Option<Arc<Receipt>>>,
}

impl ScoreMetrics {
    pub fn new(registry: &Registry) -> Result<Self> {
        let counter = |name, help| add(registry, IntCounter::new(name, help));
        let counters = |name, help, label| {
            add(
                registry,
                IntCounterVec::new(Opts::new(name, help), &[label]),
            )
        };
        let flag = |name, help| add(registry, IntGauge::new(name, help));
        let flags =
            |name, help, labels| add(registry, IntGaugeVec::new(Opts::new(name, help), labels));
        let gauges =
            |name, help, label| add(registry, GaugeVec::new(Opts::new(name, help), &[label]));
        let scores = HistogramOpts::new("score", "The first model's score of each frame.");
        let offset = Gauge::new(
            "offset_seconds",
            "How far the distorted feed lagged at the latest lock.",
        );
        let metrics = Self {
            scored: counter("frames_scored_total", "Pairs that were scored.")?,
            skipped: counter(
                "frames_skipped_total",
                "Pairs that scoring had no time for.",
            )?,
            unmatched: counters(
                "frames_unmatched_total",
                "Frames that had no partner.",
                "input",
            )?,
            scores: add(
                registry,
                Histogram::with_opts(scores.buckets(SCORE_BUCKETS.into())),
            )?,
            window: gauges("window_score", "The latest window's scores.", "statistic")?,
            latest: gauges("frame_metric", "Every score of the latest frame.", "key")?,
            events: counters("events_total", "Events of the measurement.", "event")?,
            is_locked: flag("locked", "Whether frames are finding their partners.")?,
            offset: add(registry, offset)?,
            is_below: flag("below_threshold", "Whether any threshold fails now.")?,
            thresholds: flags(
                "threshold_failed",
                "Whether this threshold fails now.",
                &["rule"][..],
            )?,
            backend: flags(
                "backend_info",
                "Where the scores are computed.",
                &["backend", "device"],
            )?,
            receipt: Mutex::default(),
        };
        metrics.offset.set(f64::NAN);
        let of_alarms = Alarm::ALL
            .iter()
            .flat_map(|alarm| [true, false].map(|is_raised| name_of(&alarm.event(is_raised))));
        for event in of_alarms.chain(EVENTS.map(String::from)) {
            metrics.events.with_label_values(&[event]);
        }
        for side in Side::BOTH {
            metrics.unmatched.with_label_values(&[side.to_string()]);
        }
        Ok(metrics)
    }

    pub fn record_pair(
        &self,
        Pair {
            scores, receipt, ..
        }: &Pair<()>,
    ) {
        self.scored.inc();
        if let Some(score) = scores.score() {
            self.scores.observe(score);
        }
        for (key, value) in scores.iter() {
            self.latest.with_label_values(&[key]).set(value);
        }
        let earlier = self.receipt.lock().unwrap().replace(receipt.clone());
        if !earlier.is_some_and(|earlier| Arc::ptr_eq(&earlier, receipt)) {
            self.backend.reset();
            self.backend
                .with_label_values(&[receipt.backend_used.name(), &receipt.device])
                .set(1);
        }
    }

    pub fn record_window(
        &self,
        Window {
            counts, statistics, ..
        }: &Window,
    ) {
        self.skipped.inc_by(counts.frames_skipped);
        for (side, count) in Side::BOTH
            .into_iter()
            .zip([counts.reference_unmatched, counts.distorted_unmatched])
        {
            self.unmatched
                .with_label_values(&[side.to_string()])
                .inc_by(count);
        }
        let values = statistics.map_or([f64::NAN; 5], |all| {
            [
                all.min,
                all.mean,
                all.harmonic_mean,
                all.percentile_1,
                all.percentile_5,
            ]
        });
        for (label, value) in [
            "min",
            "mean",
            "harmonic_mean",
            "percentile_1",
            "percentile_5",
        ]
        .into_iter()
        .zip(values)
        {
            self.window.with_label_values(&[label]).set(value);
        }
    }

    pub fn record_event(&self, event: &Event) {
        self.events.with_label_values(&[name_of(event)]).inc();
        if let Event::Locked { offset } = event {
            self.offset.set(*offset);
        }
    }
}

/// An event's words begin with its name.
fn name_of(event: &Event) -> String {
    event
        .to_string()
        .split(':')
        .next()
        .unwrap_or_default()
        .to_owned()
}
