//! What Prometheus is told. docs/live.md lists it.

use prometheus::{
    Gauge, GaugeVec, Histogram, HistogramOpts, IntCounter, IntCounterVec, IntGauge, IntGaugeVec,
    Opts, Registry, Result, core::Collector,
};
use vmaf_twin::meter::Side;

use crate::{message::Message, source::Source};

const STATISTICS: [&str; 5] = [
    "min",
    "mean",
    "harmonic-mean",
    "percentile-1",
    "percentile-5",
];
/// Each event's series is created at the start, or Prometheus's `increase` would miss its first occurrence.
const EVENTS: [&str; 7] = [
    "locked",
    "lost",
    "frozen",
    "stalled",
    "below-threshold",
    "recovered",
    "device-lost",
];
const SCORE_BUCKETS: [f64; 11] = [20., 40., 50., 60., 70., 75., 80., 85., 90., 93., 96.];

#[derive(Clone)]
pub struct FeedMetrics {
    pub is_up: IntGauge,
    pub frames: IntCounter,
    pub reconnects: IntCounter,
    pub unmatched: IntCounter,
}

pub struct Metrics {
    pub registry: Registry,
    pub feeds: [FeedMetrics; 2],
    pub scored: IntCounter,
    pub skipped: IntCounter,
    scores: Histogram,
    window: GaugeVec,
    latest: GaugeVec,
    events: IntCounterVec,
    is_locked: IntGauge,
    offset: Gauge,
    is_below: IntGauge,
    backend: IntGaugeVec,
    /// The labels of `backend`.
    receipt: Vec<String>,
}

fn add<C: Collector + Clone + 'static>(registry: &Registry, metric: Result<C>) -> Result<C> {
    let metric = metric?;
    registry.register(Box::new(metric.clone()))?;
    Ok(metric)
}

impl FeedMetrics {
    fn new(registry: &Registry, side: Side, source: &Source) -> Result<Self> {
        let opts = |name, help| Opts::new(name, help).const_label("input", side.to_string());
        let gauge = |opts| add(registry, IntGauge::with_opts(opts));
        let counter = |name, help| add(registry, IntCounter::with_opts(opts(name, help)));
        gauge(opts("feed_info", "Where the feed comes from.").const_label("uri", &source.name))?
            .set(1);
        Ok(FeedMetrics {
            is_up: gauge(opts(
                "feed_up",
                "Whether the feed's connection has given frames.",
            ))?,
            frames: counter("feed_frames_total", "Frames decoded.")?,
            reconnects: counter("feed_reconnects_total", "Times the feed was opened anew.")?,
            unmatched: counter("frames_unmatched_total", "Frames that had no partner.")?,
        })
    }
}

impl Metrics {
    pub fn new([reference, distorted]: &[Source; 2]) -> Result<Metrics> {
        let registry = &Registry::new_custom(Some("vmaf".to_owned()), None)?;
        let counter = |name, help| add(registry, IntCounter::new(name, help));
        let flag = |name, help| add(registry, IntGauge::new(name, help));
        let gauges =
            |name, help, label| add(registry, GaugeVec::new(Opts::new(name, help), &[label]));
        let scores = HistogramOpts::new("score", "The first model's score of each frame.");
        let events = Opts::new("events_total", "Events of the measurement.");
        let offset = Gauge::new(
            "offset_seconds",
            "How far the distorted feed lagged at the latest lock.",
        );
        let backend = Opts::new("backend_info", "Where the scores are computed.");
        let metrics = Metrics {
            feeds: [
                FeedMetrics::new(registry, Side::Reference, reference)?,
                FeedMetrics::new(registry, Side::Distorted, distorted)?,
            ],
            scored: counter("frames_scored_total", "Pairs that were scored.")?,
            skipped: counter(
                "frames_skipped_total",
                "Pairs that scoring had no time for.",
            )?,
            scores: add(
                registry,
                Histogram::with_opts(scores.buckets(SCORE_BUCKETS.into())),
            )?,
            window: gauges("window_score", "The latest window's scores.", "statistic")?,
            latest: gauges("frame_metric", "Every score of the latest frame.", "key")?,
            events: add(registry, IntCounterVec::new(events, &["event"]))?,
            is_locked: flag("locked", "Whether frames are finding their partners.")?,
            offset: add(registry, offset)?,
            is_below: flag(
                "below_threshold",
                "Whether the latest mean was below the threshold.",
            )?,
            backend: add(registry, IntGaugeVec::new(backend, &["backend", "device"]))?,
            receipt: Vec::new(),
            registry: registry.clone(),
        };
        metrics.offset.set(f64::NAN);
        for event in EVENTS {
            metrics.events.with_label_values(&[event]);
        }
        Ok(metrics)
    }

    pub fn record(&mut self, message: Message) {
        match message.text("type") {
            "frame" => self.record_frame(message),
            "window" => self.record_window(message),
            "event" => self.record_event(message),
            _ => {}
        }
    }

    fn record_frame(&mut self, frame: Message) {
        // Only pairing by content sends `locked` for its first pair, so the first score sets the gauge too.
        if self.scored.get() == 0 {
            self.is_locked.set(1);
        }
        self.scored.inc();
        if let Some(score) = frame.number("score") {
            self.scores.observe(score);
        }
        for (key, value) in frame.metrics() {
            self.latest.with_label_values(&[key]).set(value);
        }
        let receipt = [frame.text("backend-used"), frame.text("device")];
        if self.receipt != receipt {
            self.backend.reset();
            self.backend.with_label_values(&receipt).set(1);
            self.receipt = receipt.map(str::to_owned).into();
        }
    }

    fn record_window(&self, window: Message) {
        self.skipped.inc_by(window.count("frames-skipped"));
        for (side, feed) in Side::BOTH.into_iter().zip(&self.feeds) {
            feed.unmatched.inc_by(window.unmatched(side));
        }
        for statistic in STATISTICS {
            let label = statistic.replace('-', "_");
            let gauge = self.window.with_label_values(&[label]);
            gauge.set(window.number(statistic).unwrap_or(f64::NAN));
        }
    }

    fn record_event(&self, event: Message) {
        let name = event.text("event");
        self.events.with_label_values(&[name]).inc();
        match name {
            "locked" => self.is_locked.set(1),
            "lost" | "frozen" | "stalled" => self.is_locked.set(0),
            "below-threshold" => self.is_below.set(1),
            "recovered" => self.is_below.set(0),
            _ => {}
        }
        if let Some(offset) = event.number("offset") {
            self.offset.set(offset);
        }
    }
}
