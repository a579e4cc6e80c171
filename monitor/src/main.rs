//! `vmaf-monitor`: watches live feeds, with or without their source. docs/live.md is its manual.
//!
//! ```text
//! Channel: Feed of the source -> Inlet -+-> Rendition: Meter, Alarms -> log, screen, Board -> server
//!          Feed of a rendition -> Inlet -/
//! ```

#![deny(unsafe_code)]

mod alarms;
mod board;
mod channel;
mod config;
mod connection;
mod decoding;
mod feed;
mod flags;
mod inlet;
mod metrics;
mod nvdec;
mod pace;
mod page;
mod playlist;
mod presenter;
mod rendition;
mod screen;
mod server;
mod source;
mod state;
mod survey;
mod watcher;

use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

use anyhow::{Error, Result, ensure};
use gst::ClockTime;
use signal_hook::consts::SIGHUP;
use vmaf_twin::Threads;
use vmaf_twin::meter::Log;
use vmaf_twin_signals as interrupt;

use crate::{board::Board, channel::Channel, flags::DEFAULT_LISTEN, screen::Screen};

/// How long a thread waits for a message before it looks at other things.
const POLL: ClockTime = ClockTime::from_mseconds(50);
/// The exit status of the `vmaf` command when a gate fails.
const THRESHOLD_FAILED: u8 = 103;

/// What all the channels have in common.
struct Process {
    screen: Screen,
    board: Arc<Board>,
    log: Option<Log>,
    threads: Threads,
    has_to_stop: AtomicBool,
    failures: Mutex<Vec<Error>>,
    failed_thresholds: Mutex<Vec<String>>,
}

impl Process {
    fn must_stop(&self) -> bool {
        self.has_to_stop.load(Ordering::Relaxed) || interrupt::has_come()
    }

    /// The rest goes on, but the run will end as a failure.
    fn note_failure(&self, error: Error) {
        self.failures.lock().unwrap().push(error);
    }

    fn fail(&self, error: Error) {
        if !self.has_to_stop.swap(true, Ordering::Relaxed) {
            self.note_failure(error);
        }
    }

    fn exit_code(self) -> ExitCode {
        let failures = self.failures.into_inner().unwrap();
        let thresholds = self.failed_thresholds.into_inner().unwrap();
        thresholds
            .iter()
            .for_each(|text| eprintln!("vmaf-monitor: {text}"));
        failures
            .iter()
            .for_each(|error| eprintln!("vmaf-monitor: {error:#}"));
        match (failures.is_empty(), thresholds.is_empty()) {
            (false, _) => ExitCode::FAILURE,
            (_, false) => THRESHOLD_FAILED.into(),
            _ => ExitCode::SUCCESS,
        }
    }
}

fn main() -> ExitCode {
    run().unwrap_or_else(|error| {
        eprintln!("vmaf-monitor: {error:#}");
        ExitCode::FAILURE
    })
}

fn run() -> Result<ExitCode> {
    let plans = config::channels()?;
    let common = plans[0].flags.common.clone();
    interrupt::catch()?;
    let must_reopen = Arc::new(AtomicBool::new(false));
    if common.log.is_some() || common.config.is_some() {
        signal_hook::flag::register(SIGHUP, must_reopen.clone())?;
    }
    gst::init()?;
    // The plugin sends the meter's log to GStreamer's.
    gstvmaf::plugin_register_static()?;

    let channels = plans
        .into_iter()
        .map(Channel::new)
        .collect::<Result<Vec<_>>>()?;
    let sources = Vec::from_iter(channels.iter().flat_map(Channel::sources));
    source::check_ports_differ(&sources)?;
    if let Some(log) = &common.log {
        ensure!(
            !sources.iter().any(|source| source.is_at(log)),
            "the log would be written to the input '{}'",
            log.display()
        );
    }
    let log = common.log.as_ref().map(Log::append_to).transpose()?;
    let process = Process {
        screen: Screen::new(),
        board: Arc::default(),
        log: log.map(|log| {
            if common.no_log_frames {
                log.without_frames()
            } else {
                log
            }
        }),
        threads: Threads::new(common.threads.into())?,
        has_to_stop: AtomicBool::new(false),
        failures: Mutex::default(),
        failed_thresholds: Mutex::default(),
    };
    let is_live = channels.iter().any(Channel::is_live);
    if let Some(address) = common.listen.or(is_live.then_some(DEFAULT_LISTEN)) {
        server::start(address, process.board.clone())?;
        process
            .screen
            .line(format_args!("metrics: http://{address}/metrics"));
        process
            .screen
            .line(format_args!("status: http://{address}/"));
    }

    thread::scope(|scope| {
        let running = Vec::from_iter(channels.iter().map(|channel| {
            scope.spawn(|| {
                channel
                    .run(&process)
                    .unwrap_or_else(|error| process.fail(error))
            })
        }));
        while !running.iter().all(|thread| thread.is_finished()) {
            thread::sleep(POLL.into());
            if must_reopen.swap(false, Ordering::Relaxed)
                && let Some(Err(error)) = process.log.as_ref().map(Log::reopen)
            {
                process
                    .screen
                    .warn(format_args!("{error}; the lines go on to the earlier file"));
            }
        }
    });
    Ok(process.exit_code())
}
