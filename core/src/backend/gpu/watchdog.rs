//! Limits every wait for a device.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use crate::error::error;
use crate::{Error, Result};

const VARIABLE: &str = "VMAF_DEVICE_TIMEOUT";

/// Once it has fired, work may still be running. All that the work uses must then be leaked: to free
/// it would be unsafe, and drivers and hosts would wait for the work without a limit.
pub(crate) struct Watchdog {
    pub limit: Duration,
    has_fired: AtomicBool,
}

impl crate::BorrowedDevice {
    /// How long a GPU may take for one piece of work: 30 seconds, or `VMAF_DEVICE_TIMEOUT`.
    pub fn timeout() -> Duration {
        Watchdog::new(false).limit
    }
}

impl Watchdog {
    pub fn new(is_software: bool) -> Self {
        let given = std::env::var(VARIABLE)
            .ok()
            .and_then(|text| text.trim().parse().ok());
        let given = given.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        let usual = Duration::from_secs(if is_software { 900 } else { 30 });
        Self {
            limit: given.filter(|limit| !limit.is_zero()).unwrap_or(usual),
            has_fired: AtomicBool::new(false),
        }
    }

    pub fn has_fired(&self) -> bool {
        self.has_fired.load(Ordering::Relaxed)
    }

    /// How much longer work that was submitted at this time may take.
    pub fn time_left(&self, submitted: Instant) -> Duration {
        match self.has_fired() {
            true => Duration::ZERO,
            false => self.limit.saturating_sub(submitted.elapsed()),
        }
    }

    /// For work that is not done. It fires if the time for that is up.
    pub fn check(&self, submitted: Instant, device: &str) -> Result<()> {
        if !self.time_left(submitted).is_zero() {
            return Ok(());
        }
        self.has_fired.store(true, Ordering::Relaxed);
        Err(self.failure(device))
    }

    /// Asks whether work is done: once, or with `wait` until it is. It spins briefly, and then sleeps
    /// for a fraction of the time waited so far.
    pub fn poll(
        &self,
        submitted: Instant,
        device: &str,
        wait: bool,
        is_done: impl Fn() -> Result<bool>,
    ) -> Result<bool> {
        const SPIN: Duration = Duration::from_micros(300);
        const LONGEST_SLEEP: Duration = Duration::from_millis(1);
        let start = Instant::now();
        while !is_done()? {
            self.check(submitted, device)?;
            match start.elapsed() {
                _ if !wait => return Ok(false),
                waited if waited < SPIN => thread::yield_now(),
                waited => thread::sleep(LONGEST_SLEEP.min(waited / 8)),
            }
        }
        Ok(true)
    }

    pub fn failure(&self, device: &str) -> Error {
        let seconds = self.limit.as_secs_f64();
        error!(
            Device,
            "{device} has not finished its work in {seconds} s; if it is only slow, set {VARIABLE} to more seconds"
        )
    }
}
