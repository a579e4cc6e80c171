//! Measures one rendition. It has a meter of its own, so that nothing about it can disturb the others.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail, ensure};
use crossbeam_channel::Select;
use vmaf_twin::meter::{InputInfo, Settings, Side, Timing};
use vmaf_twin::{ErrorKind, Format, Frame, Meter};

use crate::inlet::{Arrival, Queue};
use crate::watcher::{SourceHistory, Watcher};
use crate::{
    POLL, Process, board::Entry, channel::Channel, presenter::Presenter, screen::Screen,
    source::Source,
};

/// How often it looks for finished scores while no frame comes.
const WHILE_SCORING: Duration = Duration::from_millis(5);
const AFTER_A_FAILURE: Duration = Duration::from_secs(5);

pub struct Rendition<'a> {
    pub process: &'a Process,
    pub channel: &'a Channel,
    pub source: Source,
    pub entry: Arc<Entry>,
    pub screen: Screen,
    pub references: Option<Queue>,
    pub frames: Queue,
    pub source_history: SourceHistory,
}

/// What a rendition works with.
struct Instruments {
    settings: Settings,
    meter: Meter,
    watcher: Watcher,
    presenter: Presenter,
    /// That of the latest distorted frame.
    format: Option<Format>,
}

impl Rendition<'_> {
    pub fn run(self) {
        let outcome = self
            .instruments()
            .and_then(|mut own| match self.channel.is_live() {
                true => self.watch(&mut own),
                false => self.score_files(&mut own),
            });
        self.entry.state().heartbeat = None;
        if let Err(error) = outcome {
            let error = self
                .entry
                .labels
                .title()
                .into_iter()
                .fold(error, anyhow::Error::context);
            match self.channel.is_live() {
                true => self.process.fail(error),
                false => self.process.note_failure(error),
            }
        }
    }

    fn instruments(&self) -> Result<Instruments> {
        let (mut settings, labels) = (
            self.channel.settings_for(&self.source)?,
            self.entry.labels.clone(),
        );
        settings.threads = Some(self.process.threads.clone());
        let log = self.process.log.clone();
        settings
            .logs
            .extend(log.map(|log| log.about(labels.channel, labels.rendition)));
        Ok(Instruments {
            meter: self.meter(&settings)?,
            settings,
            watcher: Watcher::new(self.channel, self.screen.clone())?,
            presenter: Presenter::new(self.entry.clone(), self.screen.clone(), self.channel),
            format: None,
        })
    }

    fn meter(&self, settings: &Settings) -> Result<Meter> {
        let mut distorted = InputInfo::default();
        distorted.name = self.entry.labels.title();
        let reference = self.references.as_ref().map(|_| InputInfo::default());
        let mut meter = Meter::new(settings.clone(), reference, vec![distorted])?;
        meter.set_live(self.channel.is_live());
        Ok(meter)
    }

    /// The new one's thresholds begin as if they held.
    fn renew_meter(&self, own: &mut Instruments) -> Result<()> {
        let failed = self.entry.state().thresholds.clone();
        failed
            .iter()
            .for_each(|rule| self.entry.set_threshold(rule, false, None));
        own.meter = self.meter(&own.settings)?;
        Ok(())
    }

    fn queues(&self) -> impl Iterator<Item = (Side, &Queue)> {
        let references = self.references.iter().map(|queue| (Side::Reference, queue));
        references.chain([(Side::Distorted, &self.frames)])
    }

    /// Among several renditions, one whose pictures cannot be scored is tried again and again.
    fn watch(&self, own: &mut Instruments) -> Result<()> {
        while !self.process.must_stop() {
            if self.entry.state().is_removed {
                return Ok(());
            }
            let Err(error) = self.take_live(own) else {
                continue;
            };
            let concluded = self.conclude(own, Some(&error.to_string()));
            let kind = error.downcast_ref().map(vmaf_twin::Error::kind);
            if self.process.board.renditions() == 1
                || !matches!(
                    kind,
                    Some(
                        ErrorKind::Picture
                            | ErrorKind::Request
                            | ErrorKind::Memory
                            | ErrorKind::Internal
                    )
                )
            {
                return Err(error);
            }
            concluded?;
            own.presenter.fail(&error);
            let failed = Instant::now();
            while failed.elapsed() < AFTER_A_FAILURE && !self.process.must_stop() {
                self.await_arrival(POLL.into());
                self.queues()
                    .for_each(|(_, queue)| queue.arrivals.try_iter().for_each(drop));
            }
            self.renew_meter(own)?;
        }
        // What has arrived by now is counted, and so must be accounted for.
        let waiting = self.queues().map(|(_, queue)| queue.arrivals.len()).max();
        (0..waiting.unwrap_or(0)).try_for_each(|_| self.take_live(own))?;
        self.conclude(own, Some("the monitor was stopped"))
    }

    fn await_arrival(&self, longest: Duration) {
        self.entry.state().heartbeat = Some(Instant::now());
        let mut select = Select::new();
        self.queues()
            .for_each(|(_, queue)| _ = select.recv(&queue.arrivals));
        let _ = select.ready_timeout(longest);
    }

    fn take_live(&self, own: &mut Instruments) -> Result<()> {
        self.await_arrival(if own.meter.is_busy() {
            WHILE_SCORING
        } else {
            POLL.into()
        });
        for (side, queue) in self.queues() {
            for _ in 0..queue.passed_over.swap(0, Ordering::Relaxed) {
                own.meter.skip_unmatched(side, Timing::default(), ())?;
            }
            match queue.arrivals.try_recv() {
                Ok(Arrival::Frame(frame, timing, when)) => {
                    own.meter.note_arrival(when);
                    own.meter.note_activity(side, timing);
                    self.push(own, side, frame, timing)?;
                }
                _ => _ = own.meter.check_stall(side)?,
            }
        }
        own.presenter.present(&mut own.meter)
    }

    fn push(&self, own: &mut Instruments, side: Side, frame: Frame, timing: Timing) -> Result<()> {
        if side == Side::Distorted {
            self.suit_features(own, frame.format())?;
            let source = self.references.as_ref().map(|_| &self.source_history);
            own.presenter.note_frame(&frame);
            for (alarm, is_raised) in
                own.watcher
                    .watch(&frame, timing, source, own.presenter.delays())
            {
                own.presenter
                    .announce(&mut own.meter, alarm, is_raised, &frame)?;
            }
        }
        Ok(own.meter.push(side, frame, timing, ())?)
    }

    /// The features that a feed gets by default must not fail it for being small.
    fn suit_features(&self, own: &mut Instruments, format: Format) -> Result<()> {
        let earlier = own.format.replace(format);
        if earlier == Some(format)
            || self.references.is_some()
            || !self.channel.flags.feature.is_empty()
        {
            return Ok(());
        }
        let mut request = self.channel.settings.request.clone();
        let warnings = request.keep_suited_features(format);
        if request.features != own.settings.request.features {
            if earlier.is_some() {
                self.conclude(own, None)?;
            }
            own.settings.request = request;
            self.renew_meter(own)?;
            warnings
                .into_iter()
                .for_each(|warning| own.meter.warn(warning));
        }
        Ok(())
    }

    fn score_files(&self, own: &mut Instruments) -> Result<()> {
        let read = self.read_files(own);
        let interruption = read.as_ref().err().map(|error| error.to_string());
        let concluded = self.conclude(own, interruption.as_deref());
        read.and(concluded)?;
        ensure!(own.presenter.has_scored(), "no frame was scored");
        let prefix = self
            .entry
            .labels
            .title()
            .map(|title| title + ": ")
            .unwrap_or_default();
        let failures = own
            .presenter
            .failed_thresholds
            .drain(..)
            .map(|text| format!("{prefix}{text}"));
        self.process
            .failed_thresholds
            .lock()
            .unwrap()
            .extend(failures);
        Ok(())
    }

    /// Files are scored until the reference ends.
    fn read_files(&self, own: &mut Instruments) -> Result<()> {
        let mut has_ended = [false; 2];
        while let Some(side) = own.meter.wanted_by(0) {
            let is_surplus = has_ended[Side::Reference as usize] && own.meter.is_exhausted();
            match self.next_of_file(side)? {
                Some(_) if is_surplus => return Ok(own.meter.end_unread(side, None)?),
                Some((frame, timing)) => self.push(own, side, frame, timing)?,
                None => {
                    has_ended[side as usize] = true;
                    own.meter.end(side)?;
                }
            }
            own.presenter.present(&mut own.meter)?;
        }
        Ok(())
    }

    fn next_of_file(&self, side: Side) -> Result<Option<(Frame, Timing)>> {
        let queue = self
            .references
            .as_ref()
            .filter(|_| side == Side::Reference)
            .unwrap_or(&self.frames);
        loop {
            self.entry.state().heartbeat = Some(Instant::now());
            let arrival = queue.arrivals.recv_timeout(POLL.into());
            if self.process.must_stop() {
                bail!("stopped before the files' end");
            }
            match arrival {
                Ok(Arrival::Frame(frame, timing, _)) => return Ok(Some((frame, timing))),
                Ok(Arrival::End(failure)) => {
                    return failure.map_or(Ok(None), |text| Err(anyhow!(text)));
                }
                Err(_) => {}
            }
        }
    }

    fn conclude(&self, own: &mut Instruments, interruption: Option<&str>) -> Result<()> {
        interruption
            .into_iter()
            .for_each(|reason| own.meter.mark_incomplete(reason));
        let finished = own.meter.finish();
        own.presenter.present(&mut own.meter)?;
        Ok(finished?)
    }
}
