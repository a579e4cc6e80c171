//! Ctrl-C and SIGTERM end the scoring early, so that the frames so far are still reported.

use std::ffi::c_int;
use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

static SIGNAL: AtomicUsize = AtomicUsize::new(0);

/// A second signal does no more than the first: `timeout` and `sudo` deliver one twice.
pub fn catch() -> io::Result<()> {
    for signal in [SIGINT, SIGTERM] {
        flag::register_usize(signal, &SIGNAL, signal as usize)?;
    }
    Ok(())
}

pub fn has_come() -> bool {
    SIGNAL.load(Ordering::Relaxed) != 0
}

/// Dies of the signal, if one came. Only that makes a shell leave the loop that runs the command.
pub fn pass_on() {
    if has_come() {
        let _ = low_level::emulate_default_handler(SIGNAL.load(Ordering::Relaxed) as c_int);
    }
}
