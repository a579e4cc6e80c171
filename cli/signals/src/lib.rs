//! Ctrl-C and SIGTERM ask a program to stop, so that the frames so far are still reported.
//!
//! The program is killed if a second signal comes, or if it stops working without having ended: it
//! is then waiting for a pipe or a device, which may be for good.

use std::sync::atomic::{AtomicI32, Ordering};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::low_level;
pub use signal_hook::low_level::exit as exit_at_once;

/// `timeout` and `sudo` deliver one signal twice, within this time.
const ECHO: Duration = Duration::from_millis(100);
const BETWEEN_LOOKS: Duration = Duration::from_millis(20);
const LONGEST_IDLE: Duration = Duration::from_millis(1200);
/// A thread that only polls is seldom seen running twice in a row.
const LOOKS_THAT_SHOW_WORK: u32 = 3;

static SIGNAL: AtomicI32 = AtomicI32::new(0);

pub fn catch() -> io::Result<()> {
    let mut signals = Signals::new([SIGINT, SIGTERM])?;
    for signal in [SIGINT, SIGTERM] {
        // The thread below may wake too late: Ctrl-C also ends the program that feeds a pipe.
        // SAFETY: a store to an atomic is allowed in a signal handler.
        unsafe { low_level::register(signal, move || SIGNAL.store(signal, Ordering::Relaxed)) }?;
    }
    let watch = move || {
        signals.forever().next();
        thread::sleep(ECHO);
        signals.pending().for_each(drop);
        let (mut last_work, mut looks) = (Instant::now(), 0);
        while signals.pending().next().is_none() && last_work.elapsed() < LONGEST_IDLE {
            looks = if is_another_thread_working() {
                looks + 1
            } else {
                0
            };
            if looks >= LOOKS_THAT_SHOW_WORK {
                last_work = Instant::now();
            }
            thread::sleep(BETWEEN_LOOKS);
        }
        pass_on();
    };
    thread::Builder::new()
        .name("signals".into())
        .spawn(watch)
        .map(drop)
}

pub fn has_come() -> bool {
    SIGNAL.load(Ordering::Relaxed) != 0
}

/// Dies of the signal, if one came. Only that makes a shell leave the loop that runs the command.
pub fn pass_on() {
    if has_come() {
        let _ = low_level::emulate_default_handler(SIGNAL.load(Ordering::Relaxed));
    }
}

/// Whether one is running or waiting for a disk. If that cannot be told, it is taken to be so.
fn is_another_thread_working() -> bool {
    let Ok(threads) = fs::read_dir("/proc/self/task") else {
        return true;
    };
    let is_working = |stat: &String| {
        stat.rsplit_once(") ")
            .is_some_and(|(_, fields)| fields.starts_with(['R', 'D']))
    };
    let stats = threads
        .flatten()
        .flat_map(|thread| fs::read_to_string(thread.path().join("stat")));
    stats.filter(is_working).count() > 1
}
