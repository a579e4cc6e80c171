//! Keeps the core's log for Python to fetch. A thread that took the GIL to log could deadlock its owner.

use std::sync::{Mutex, PoisonError};

use log::{Level, LevelFilter, Log, Metadata, Record};
use pyo3::prelude::*;

const MOST_LINES: usize = 1000;

struct Lines(Mutex<Vec<(u8, String)>>);

static LINES: Lines = Lines(Mutex::new(Vec::new()));

impl Log for Lines {
    fn enabled(&self, _: &Metadata) -> bool {
        true
    }

    fn log(&self, record: &Record) {
        let level = match record.level() {
            Level::Error => 40,
            Level::Warn => 30,
            Level::Info => 20,
            Level::Debug | Level::Trace => 10,
        };
        let mut lines = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if lines.len() < MOST_LINES {
            lines.push((level, record.args().to_string()));
        }
    }

    fn flush(&self) {}
}

pub fn start() {
    if log::set_logger(&LINES).is_ok() {
        log::set_max_level(LevelFilter::Debug);
    }
}

/// Each line with its level in Python's numbers.
#[pyfunction]
pub fn take_logs() -> Vec<(u8, String)> {
    std::mem::take(&mut LINES.0.lock().unwrap_or_else(PoisonError::into_inner))
}
