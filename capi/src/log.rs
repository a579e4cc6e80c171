//! Messages on the standard error. As in libvmaf, the latest context sets the level for the process.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::atomic::{AtomicU32, Ordering};

#[derive(Clone, Copy)]
pub enum Level {
    Error = 1,
    Warning = 2,
    Debug = 4,
}

static MOST_VERBOSE: AtomicU32 = AtomicU32::new(Level::Warning as u32);

pub fn set_level(level: u32) {
    MOST_VERBOSE.store(level, Ordering::Relaxed);
}

pub fn log(level: Level, message: impl Display) {
    let label = match level {
        Level::Error => "ERROR",
        Level::Warning => "WARNING",
        Level::Debug => "DEBUG",
    };
    if level as u32 <= MOST_VERBOSE.load(Ordering::Relaxed) {
        // A program with no standard error still gets the return code.
        let _ = io::stderr().write_all(format!("libvmaf {label} {message}\n").as_bytes());
    }
}
