//! A real Prometheus and its `promtool`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde_json::{Value, json};
use vmaf_twin::meter::Side::{Distorted, Reference};

use crate::net::{self, free_port};
use crate::program::{Monitor, Process, lines};
use crate::show::Show;
use crate::video::{Video, shots};

const RULES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/alerts.yml");

/// Where `scripts/setup --tests` unpacks Debian's package.
fn tool(name: &str) -> PathBuf {
    let cache = env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    let cache = cache.unwrap_or_else(|| env::home_dir().unwrap().join(".cache"));
    cache.join("vmaf-twin/prometheus/usr/bin").join(name)
}

pub struct Prometheus {
    pub process: Process,
    port: u16,
}

impl Prometheus {
    pub fn scraping(monitor: &Monitor) -> Self {
        let (folder, port) = (monitor.process.folder.path(), free_port());
        // The example's minutes would be minutes of waiting, so only its expressions are the same.
        let rules = fs::read_to_string(RULES)
            .unwrap()
            .replace("for: 1m", "for: 0s")
            .replace("[1m]", "[1h]");
        fs::write(folder.join("rules.yml"), rules).unwrap();
        let target = format!("127.0.0.1:{}", monitor.port);
        let configuration = json!({
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": ["rules.yml"],
            "scrape_configs": [{"job_name": "vmaf-monitor", "static_configs": [{"targets": [target]}]}],
        });
        fs::write(folder.join("prometheus.yml"), configuration.to_string()).unwrap();
        let process = Process::start(Command::new(tool("prometheus")).args([
            format!("--config.file={}/prometheus.yml", folder.display()),
            format!("--web.listen-address=127.0.0.1:{port}"),
            "--storage.tsdb.path=data".to_owned(),
        ]));
        Self { process, port }
    }

    /// Null until it has started.
    fn query(&self, expression: &str) -> Value {
        let answer = net::get(self.port, &format!("/api/v1/query?query={expression}"));
        let mut answer: Value =
            serde_json::from_str(&answer.unwrap_or_default()).unwrap_or_default();
        answer["data"]["result"].take()
    }

    /// The labels of each alert.
    pub fn firing(&self) -> Vec<Value> {
        let alerts = self.query("ALERTS%7Balertstate=%22firing%22%7D");
        alerts
            .as_array()
            .into_iter()
            .flatten()
            .map(|alert| alert["metric"].clone())
            .collect()
    }
}

#[test]
fn the_rules_are_sound_and_fire() {
    let cases = Path::new(RULES).with_file_name("tests/monitor/alerts_test.yml");
    Process::start(Command::new(tool("promtool")).args(["check", "rules", "--lint-fatal", RULES]))
        .succeed();
    Process::start(
        Command::new(tool("promtool"))
            .args(["test", "rules"])
            .arg(cases),
    )
    .succeed();
}

#[test]
fn it_scrapes_a_scaled_feed_whose_reference_came_late_and_alerts() {
    let (early, distorted) = (Video::small(shots(500..540)), Video::small(shots(0..100)));
    let reference = Video::reference(shots(0..100));
    let ports = [free_port(), free_port()];
    let uris = ports.map(|port| format!("udp://127.0.0.1:{port}"));
    let mut monitor = Monitor::start([&uris[0], &uris[1]], "--timeout 1000 --threshold 80");

    let (folder, prometheus) = (
        monitor.process.folder.path(),
        Prometheus::scraping(&monitor),
    );
    let is_firing = |name| {
        prometheus
            .firing()
            .iter()
            .any(|alert| alert["alertname"] == name)
    };

    let mut show = Show::new(&monitor);
    show.add(Distorted, &early, 0, net::udp(ports[1]));
    show.finish();
    prometheus
        .process
        .wait_until("the alert of no scores", || is_firing("VmafNotScoring"));
    show.add(Reference, &reference, 40, net::udp(ports[0]));
    show.add(Distorted, &distorted, 45, net::udp(ports[1]));
    show.finish();
    drop(show);
    prometheus
        .process
        .wait_until("the alert of low scores", || is_firing("VmafLow"));
    monitor.process.wait_until("the same count everywhere", || {
        let logged = lines(&monitor.log(), "type", "frame").count();
        logged >= 30
            && prometheus.query("vmaf_frames_scored_total")[0]["value"][1].as_str()
                == Some(&logged.to_string())
    });

    let log = monitor.log();
    let scores: Vec<_> = lines(&log, "type", "frame")
        .map(|line| line["score"].as_f64().unwrap())
        .collect();
    assert!(
        scores.iter().all(|score| (30.0..80.0).contains(score)),
        "{scores:?}"
    );
    let has_event = |name| monitor.metric(&format!("vmaf_events_total{{event=\"{name}\"}}")) > 0.0;
    monitor.process.wait_until("a low window", || {
        has_event("below-threshold") && monitor.metric("vmaf_below_threshold") == 1.0
    });
    assert!(has_event("locked") && monitor.metric("vmaf_offset_seconds").is_finite());
    assert!(monitor.metric("vmaf_frames_unmatched_total{input=\"distorted\"}") > 0.0);

    fs::write(folder.join("metrics"), monitor.metrics()).unwrap();
    let check = format!(
        "{:?} check metrics <{:?}",
        tool("promtool"),
        folder.join("metrics")
    );
    Process::start(Command::new("sh").args(["-c", &check])).succeed();
    monitor.stop("INT");
}
