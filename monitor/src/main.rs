//! `vmaf-monitor`: scores a live feed against its source. docs/live.md is its manual.
//!
//! ```text
//! Feed: Connection, Connection, ... -> Inlet -> twinvmaf -> log
//! Feed: Connection, Connection, ... -> Inlet -/          -> messages -> Metrics, Status
//! ```

#![deny(unsafe_code)]

mod connection;
mod decoding;
mod feed;
mod flags;
mod message;
mod metrics;
mod pace;
mod scoring;
mod screen;
mod server;
mod source;
mod survey;

use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;

use anyhow::{Error, Result, ensure};
use clap::Parser;
use gst::{ClockTime, MessageView};
use signal_hook::consts::{SIGINT, SIGTERM};
use vmaf_twin::meter::Side;

use crate::{
    feed::Feed,
    flags::{DEFAULT_LISTEN, Flags},
    message::Message,
    metrics::Metrics,
    scoring::Scoring,
    screen::{Screen, Status},
    source::Source,
};

/// How long a thread waits for a message before it looks at other things.
const POLL: ClockTime = ClockTime::from_mseconds(50);

fn main() -> ExitCode {
    match run(&Flags::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("vmaf-monitor: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(flags: &Flags) -> Result<()> {
    let must_stop = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, must_stop.clone())?;
    }
    gst::init()?;
    gstvmaf::plugin_register_static()?;

    let sources = [
        Source::new(&flags.reference)?,
        Source::new(&flags.distorted)?,
    ];
    let is_live = !sources.iter().all(Source::is_file);
    let (screen, mut metrics) = (Screen::new()?, Metrics::new(&sources)?);
    if is_live && flags.pairing != "content" {
        screen.warn(format_args!(
            "--pairing {} goes by when live frames arrive, so any delay between the feeds gives wrong scores",
            flags.pairing
        ));
    }
    let element = scoring::element(flags)?;
    if flags.pairing == "content" && sources.iter().all(Source::can_be_read_again) {
        let survey = survey::of_files(&flags.preparation()?, &sources, &must_stop)?;
        gstvmaf::follow_survey(&element, survey);
    }
    let scoring = Scoring::start(element, is_live, metrics.feeds.clone())?;
    if let Some(address) = flags.listen.or(is_live.then_some(DEFAULT_LISTEN)) {
        server::start(address, metrics.registry.clone())?;
        screen.line(format_args!("metrics: http://{address}/metrics"));
    }

    let (fail, failures) = mpsc::channel();
    let was_stopped = thread::scope(|scope| {
        for (side, source) in Side::BOTH.into_iter().zip(sources) {
            let feed = Feed {
                side,
                source,
                inlet: scoring.inlets[side as usize].clone(),
                timeout: flags.timeout(),
                screen: screen.clone(),
                must_stop: must_stop.clone(),
            };
            scope.spawn(|| feed.run().map_err(|error| fail.send(error)));
        }
        let outcome = watch(&scoring, &mut metrics, &screen, &must_stop, &failures);
        let was_stopped = must_stop.swap(true, Ordering::Relaxed);
        // This unblocks any feed that is waiting to push to the element.
        drop(scoring);
        outcome.map(|()| was_stopped)
    })?;
    ensure!(is_live || !was_stopped, "stopped before the files' end");
    ensure!(is_live || metrics.scored.get() > 0, "no frame was scored");
    Ok(())
}

/// Passes the element's messages to the metrics and the screen, until the stream ends or fails.
fn watch(
    scoring: &Scoring,
    metrics: &mut Metrics,
    screen: &Screen,
    must_stop: &AtomicBool,
    failures: &mpsc::Receiver<Error>,
) -> Result<()> {
    let mut status = Status::new(screen.clone());
    let mut is_ending = false;
    loop {
        if let Ok(error) = failures.try_recv() {
            return Err(error);
        }
        if must_stop.load(Ordering::Relaxed) && !std::mem::replace(&mut is_ending, true) {
            scoring.interrupt();
        }
        let message = scoring.next_message(POLL);
        match message.as_ref().map(|message| message.view()) {
            Some(MessageView::Eos(_)) => return Ok(()),
            Some(MessageView::Error(error)) => return Err(error.error().into()),
            Some(MessageView::Warning(warning)) => screen.warn(warning.error()),
            Some(MessageView::Element(element)) => {
                if let Some(message) = element.structure().map(Message) {
                    metrics.record(message);
                    status.record(message);
                }
            }
            _ => {}
        }
        status.draw(metrics);
    }
}
