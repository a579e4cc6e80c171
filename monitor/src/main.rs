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
use vmaf_twin::meter::Side;
use vmaf_twin_signals as interrupt;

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
    interrupt::catch()?;
    gst::init()?;
    gstvmaf::plugin_register_static()?;

    let sources = [
        Source::new(&flags.reference)?,
        Source::new(&flags.distorted)?,
    ];
    if let Some(log) = &flags.log {
        ensure!(
            !sources.iter().any(|source| source.is_at(log.as_ref())),
            "the log would be written to the input '{log}'"
        );
    }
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
        let survey = survey::of_files(&flags.preparation()?, &sources)?;
        gstvmaf::follow_survey(&element, survey);
    }
    let scoring = Scoring::start(element, is_live, metrics.feeds.clone())?;
    if let Some(address) = flags.listen.or(is_live.then_some(DEFAULT_LISTEN)) {
        server::start(address, metrics.registry.clone())?;
        screen.line(format_args!("metrics: http://{address}/metrics"));
    }

    let ((fail, failures), must_stop) = (mpsc::channel(), Arc::new(AtomicBool::new(false)));
    thread::scope(|scope| {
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
        let outcome = watch(&scoring, &mut metrics, &screen, &failures);
        must_stop.store(true, Ordering::Relaxed);
        // This unblocks any feed that is waiting to push to the element.
        drop(scoring);
        outcome
    })?;
    ensure!(
        is_live || !interrupt::has_come(),
        "stopped before the files' end"
    );
    ensure!(is_live || metrics.scored.get() > 0, "no frame was scored");
    Ok(())
}

/// Passes the element's messages to the metrics and the screen, until the stream ends or fails.
fn watch(
    scoring: &Scoring,
    metrics: &mut Metrics,
    screen: &Screen,
    failures: &mpsc::Receiver<Error>,
) -> Result<()> {
    let mut status = Status::new(screen.clone());
    let mut is_ending = false;
    loop {
        if let Ok(error) = failures.try_recv() {
            return Err(error);
        }
        if interrupt::has_come() && !std::mem::replace(&mut is_ending, true) {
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
