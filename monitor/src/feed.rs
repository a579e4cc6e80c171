//! Keeps one feed coming: opens it, watches it, and opens it again.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use gst::MessageView;
use vmaf_twin::meter::Side;

use crate::connection::{Connection, Recipient};
use crate::inlet::{Arrival, Inlet};
use crate::playlist::{self, Variant};
use crate::{
    POLL, Process, channel::Channel, metrics::FeedMetrics, screen::Screen, source::Source,
};

/// Attempts begin no closer together than this.
const BETWEEN_ATTEMPTS: Duration = Duration::from_millis(500);
const BETWEEN_MANIFESTS: Duration = Duration::from_secs(1);

pub struct Feed<'a> {
    pub process: &'a Process,
    pub channel: &'a Channel,
    pub side: Side,
    pub source: Source,
    pub inlet: Inlet,
    pub recipient: Recipient,
    pub metrics: FeedMetrics,
    pub screen: Screen,
}

impl Feed<'_> {
    /// Returns when it is told to stop, or when a file ends or fails. A live feed that turns out to be a
    /// playlist of several renditions returns those.
    pub fn run(&self) -> Vec<Variant> {
        let (mut said, mut played) = (Vec::new(), None);
        if !self.channel.is_live() {
            let failure = self.attempt(&self.source, &mut said).err();
            let failure =
                failure.map(|cause| format!("cannot read {}: {cause:#}", self.source.name));
            self.inlet.push(&Arrival::End(failure));
            return Vec::new();
        }
        loop {
            let began = Instant::now();
            let outcome = match playlist::variants(&self.source, &|| self.must_stop()) {
                Ok(all) if all.len() > 1 && self.side == Side::Distorted => return all,
                Ok(all) => self.play_anew(
                    all.first().map_or(&self.source, |best| &best.source),
                    &mut played,
                    &mut said,
                ),
                Err(cause) => {
                    self.say_waiting(&mut said);
                    Err(cause)
                }
            };
            self.metrics.is_up.set(0);
            if self.must_stop() {
                return Vec::new();
            }
            let cause = match self.source.check_port() {
                Err(taken) if self.process.board.renditions() == 1 => {
                    self.process.fail(taken);
                    return Vec::new();
                }
                Err(taken) => taken.to_string(),
                Ok(()) => {
                    outcome.map_or_else(|error| format!("{error:#}"), |()| "it ended".to_owned())
                }
            };
            self.say_once(&mut said, format!("{cause}; trying again"));
            std::thread::sleep(BETWEEN_ATTEMPTS.saturating_sub(began.elapsed()));
            self.metrics.reconnects.inc();
        }
    }

    /// The playlist of an encoder that has died still lists its last segments. They are not played again,
    /// or the feed would seem to be alive.
    fn play_anew(
        &self,
        source: &Source,
        played: &mut Option<Vec<u8>>,
        said: &mut Vec<String>,
    ) -> Result<()> {
        let listing = || playlist::listing(source, &|| self.must_stop());
        let before = listing()?;
        if before.is_some() && before == *played && !source.is_file() {
            bail!("its playlist has nothing new");
        }
        let frames = self.metrics.frames.get();
        let outcome = self.attempt(source, said);
        if self.metrics.frames.get() > frames && !self.must_stop() {
            *played = listing().unwrap_or(before);
        }
        outcome
    }

    fn must_stop(&self) -> bool {
        self.process.must_stop() || !(self.channel.is_live() || self.inlet.is_read())
    }

    fn attempt(&self, source: &Source, said: &mut Vec<String>) -> Result<()> {
        let (channel, mut refreshed) = (self.channel, Instant::now());
        let connection = Connection::open(
            source,
            &channel.decoders,
            channel.timeline.as_ref(),
            self.recipient.clone(),
        )?;
        let (is_watched, timeout) = (channel.is_live(), channel.flags.timeout());
        if is_watched {
            self.say_waiting(said);
        }
        let mut is_up = false;
        while !self.must_stop() {
            let message = connection.next_message(POLL);
            let progress = connection.progress();
            if progress.has_frames && !std::mem::replace(&mut is_up, true) {
                self.metrics.set_decoder(connection.decoding.decoder());
                if is_watched {
                    self.metrics.is_up.set(1);
                    said.clear();
                    self.say_once(said, "receiving".to_owned());
                }
            }
            match message.as_ref().map(|message| message.view()) {
                Some(MessageView::Eos(_)) => break,
                Some(MessageView::Error(error)) => {
                    bail!(source.describe(&error.error(), error.debug()))
                }
                // Streams that we do not want need no decoder.
                Some(MessageView::Warning(warning))
                    if !warning.error().matches(gst::StreamError::CodecNotFound) =>
                {
                    self.say_once(said, source.describe(&warning.error(), None));
                }
                _ => {}
            }
            if is_watched && progress.silence() > timeout {
                bail!("no frame for {} s", timeout.as_secs_f64());
            }
            if source
                .excerpt
                .as_ref()
                .is_some_and(|excerpt| excerpt.is_live())
                && refreshed.elapsed() > BETWEEN_MANIFESTS
            {
                // The segments that it has listed can still be played.
                if let Err(cause) = playlist::listing(source, &|| self.must_stop()) {
                    self.say_once(said, format!("{cause:#}"));
                }
                refreshed = Instant::now();
            }
        }
        Ok(())
    }

    fn say_waiting(&self, said: &mut Vec<String>) {
        self.say_once(said, format!("waiting for {}", self.source.name));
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
