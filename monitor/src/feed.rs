//! Keeps one feed coming: opens it, watches it, and opens it again.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use gst::MessageView;
use vmaf_twin::meter::Side;

use crate::{POLL, connection::Connection, scoring::Inlet, screen::Screen, source::Source};

/// Attempts begin no closer together than this.
const BETWEEN_ATTEMPTS: Duration = Duration::from_millis(500);

pub struct Feed {
    pub side: Side,
    pub source: Source,
    pub inlet: Inlet,
    pub timeout: Duration,
    pub screen: Screen,
    pub must_stop: Arc<AtomicBool>,
}

impl Feed {
    /// Returns when it is told to stop, or when one of two files ends or fails.
    pub fn run(self) -> Result<()> {
        let mut said = Vec::new();
        if self.inlet.timeline.is_none() {
            let outcome = self.attempt(&mut said);
            return outcome
                .map(|()| self.inlet.end())
                .with_context(|| format!("cannot read {}", self.source.name));
        }
        loop {
            let began = Instant::now();
            let outcome = self.attempt(&mut said);
            self.inlet.metrics.is_up.set(0);
            if self.must_stop() {
                return Ok(());
            }
            self.source.check_port()?;
            let cause = outcome.map_or_else(|error| error.to_string(), |()| "it ended".to_owned());
            self.say_once(&mut said, format!("{cause}; trying again"));
            std::thread::sleep(BETWEEN_ATTEMPTS.saturating_sub(began.elapsed()));
            self.inlet.metrics.reconnects.inc();
        }
    }

    fn must_stop(&self) -> bool {
        self.must_stop.load(Ordering::Relaxed) || crate::interrupt::has_come()
    }

    fn attempt(&self, said: &mut Vec<String>) -> Result<()> {
        let connection = Connection::open(&self.source, &self.inlet)?;
        let is_watched = self.inlet.timeline.is_some();
        if is_watched {
            self.say_once(said, format!("waiting for {}", self.source.name));
        }
        let mut is_up = false;
        while !self.must_stop() {
            let message = connection.next_message(POLL);
            let progress = connection.progress();
            if is_watched && progress.has_frames && !std::mem::replace(&mut is_up, true) {
                self.inlet.metrics.is_up.set(1);
                said.clear();
                self.say_once(said, "receiving".to_owned());
            }
            match message.as_ref().map(|message| message.view()) {
                Some(MessageView::Eos(_)) => break,
                Some(MessageView::Error(error)) => {
                    bail!(self.source.describe(&error.error(), error.debug()))
                }
                // Streams that we do not want need no decoder.
                Some(MessageView::Warning(warning))
                    if !warning.error().matches(gst::StreamError::CodecNotFound) =>
                {
                    self.say_once(said, self.source.describe(&warning.error(), None));
                }
                _ => {}
            }
            if is_watched && progress.silence() > self.timeout {
                bail!("no frame for {} s", self.timeout.as_secs_f64());
            }
        }
        Ok(())
    }

    /// Prints `text` unless it was printed recently, so that a long outage does not fill the screen.
    fn say_once(&self, said: &mut Vec<String>, text: String) {
        const REMEMBERED: usize = 16;
        if !said.contains(&text) {
            self.screen.line(format_args!("{}: {text}", self.side));
            said.insert(0, text);
            said.truncate(REMEMBERED);
        }
    }
}
