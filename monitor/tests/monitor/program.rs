//! The monitor as a child process, and what it puts out.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;
use vmaf_twin::meter::Side;

use crate::net;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_vmaf-monitor");
const PATIENCE: Duration = Duration::from_secs(120);

/// A child that does not outlive its test, in a folder of its own.
pub struct Process {
    child: Child,
    pub folder: TempDir,
}

impl Process {
    pub fn start(command: &mut Command) -> Process {
        vmaf_twin_testkit::provide_models();
        let folder = TempDir::new().unwrap();
        let output = File::create(folder.path().join("output")).unwrap();
        command.current_dir(&folder).env("no_proxy", "127.0.0.1");
        command.stdin(std::process::Stdio::null());
        let child = command
            .stdout(output.try_clone().unwrap())
            .stderr(output)
            .spawn();
        let child =
            child.unwrap_or_else(|error| panic!("{command:?}: {error}; run scripts/setup --tests"));
        Process { child, folder }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Standard output and standard error.
    pub fn output(&self) -> String {
        fs::read_to_string(self.folder.path().join("output")).unwrap()
    }

    pub fn wait_until(&self, what: &str, condition: impl FnMut() -> bool) {
        assert!(
            comes_true(condition),
            "gave up waiting for {what}:\n{}",
            self.output()
        );
    }

    pub fn wait_for_text(&self, text: &str) {
        self.wait_until(text, || self.output().contains(text));
    }

    pub fn wait(&mut self) -> ExitStatus {
        let has_ended = comes_true(|| self.child.try_wait().unwrap().is_some());
        assert!(has_ended, "it does not end:\n{}", self.output());
        self.child.wait().unwrap()
    }

    pub fn succeed(&mut self) {
        let status = self.wait();
        assert!(status.success(), "{status}:\n{}", self.output());
    }

    pub fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.id());
        assert!(
            Command::new("sh")
                .args(["-c", &kill])
                .status()
                .unwrap()
                .success()
        );
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn comes_true(mut condition: impl FnMut() -> bool) -> bool {
    let began = Instant::now();
    while began.elapsed() < PATIENCE {
        if condition() {
            return true;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    false
}

/// The whole lines of a log.
pub fn read_log(path: &Path) -> Vec<Value> {
    let text = fs::read_to_string(path).unwrap();
    let whole = text
        .split_inclusive('\n')
        .filter(|line| line.ends_with('\n'));
    whole
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

pub fn lines<'a>(
    log: &'a [Value],
    field: &'a str,
    value: &'a str,
) -> impl Iterator<Item = &'a Value> {
    log.iter().filter(move |line| line[field] == value)
}

pub fn run(arguments: &[&dyn AsRef<OsStr>]) -> Process {
    Process::start(Command::new(PROGRAM).args(arguments))
}

/// A monitor of live feeds.
pub struct Monitor {
    pub process: Process,
    pub port: u16,
}

impl Monitor {
    /// Returns once both feeds have been opened.
    pub fn start(uris: [&str; 2], flags: &str) -> Monitor {
        // A busy machine must neither skip frames nor hold one feed back for too long.
        let flags = format!("--log log.jsonl --window 1 --overload block --max-offset 20 {flags}");
        let monitor = Monitor::of(&uris, &flags);
        for side in Side::BOTH {
            monitor
                .process
                .wait_for_text(&format!("{side}: waiting for"));
        }
        monitor
    }

    /// Returns once it serves its metrics.
    pub fn of(arguments: &[impl AsRef<OsStr>], flags: &str) -> Monitor {
        let port = net::free_port();
        let mut command = Command::new(PROGRAM);
        command.args(arguments).args(flags.split_whitespace());
        let process = Process::start(command.args(["--listen", &port.to_string()]));
        process.wait_for_text("metrics: ");
        Monitor { process, port }
    }

    /// The values of a metric's series that have all of these labels.
    pub fn values(&self, name: &str, labels: &[(&str, &str)]) -> Vec<f64> {
        let has_labels = |line: &str| {
            labels
                .iter()
                .all(|(label, value)| line.contains(&format!("{label}=\"{value}\"")))
        };
        let metrics = self.metrics();
        let lines = metrics
            .lines()
            .filter(|line| line.split(['{', ' ']).next() == Some(name) && has_labels(line));
        lines
            .map(|line| line.rsplit(' ').next().unwrap().parse().unwrap())
            .collect()
    }

    pub fn log(&self) -> Vec<Value> {
        read_log(&self.process.folder.path().join("log.jsonl"))
    }

    pub fn metrics(&self) -> String {
        let metrics = net::get(self.port, "/metrics");
        metrics.unwrap_or_else(|error| panic!("{error}:\n{}", self.process.output()))
    }

    pub fn metric(&self, series: &str) -> f64 {
        let metrics = self.metrics();
        let value = metrics
            .lines()
            .find_map(|line| line.strip_prefix(series)?.strip_prefix(' '));
        value
            .unwrap_or_else(|| panic!("no {series} in\n{metrics}"))
            .parse()
            .unwrap()
    }

    pub fn feed_metric(&self, name: &str, side: Side) -> usize {
        self.metric(&format!("vmaf_feed_{name}{{input=\"{side}\"}}")) as usize
    }

    pub fn received(&self, side: Side) -> usize {
        self.feed_metric("frames_total", side)
    }

    /// Ends it, and returns the whole log.
    pub fn stop(&mut self, signal: &str) -> Vec<Value> {
        self.process.signal(signal);
        self.process.succeed();
        self.log()
    }
}
