//! A running stream. Its frames go to the meter, paired by framesync or still to be paired by content.

use vmaf_twin::meter::{InputInfo, Overload, Pairing, Results, Side, Timing};
use vmaf_twin::{Warning, WarningKind};

use crate::av::{Log, OwnedFrame};
use crate::failure::Result;
use crate::framesync::{self, Framesync};
use crate::hardware::{Hardware, is_from_fixed_pool};
use crate::intake::{Intake, Link};
use crate::options::Settings;
use crate::presenter::Presenter;

/// A distorted frame's place in the outbox. A reference has none.
pub type Ticket = Option<u64>;
pub type Meter = vmaf_twin::Meter<Ticket>;

pub struct Stream {
    meter: Meter,
    presenter: Presenter,
    intake: Intake,
    framesync: Framesync,
    by_content: bool,
    has_started_scorer: bool,
    has_fixed_pool: bool,
    /// Known only when pairing by content.
    has_ended: [bool; 2],
}

impl Stream {
    pub fn start(
        log: Log,
        settings: &Settings,
        links: [Link; 2],
        hardware: Hardware,
    ) -> Result<Self> {
        let intake = Intake::new(links, hardware, settings.meter.preparation.is_some())?;
        let by_content = settings.meter.pairing == Pairing::Content;
        let mut wanted = settings.meter.clone();
        // More pairs keep a card busy while FFmpeg's thread does other work. Features can need too much
        // memory for that, and the other modes hold frames of a fixed pool.
        let is_on_a_device = intake
            .format_and_devices()?
            .is_some_and(|(_, devices)| devices.len() == 2);
        if is_on_a_device
            && wanted.request.features.is_empty()
            && !by_content
            && wanted.overload != Overload::Skip
        {
            wanted.pairs_in_flight = Some(8);
        }
        let mut meter = Meter::new(
            wanted,
            settings.has_reference.then(InputInfo::default),
            vec![InputInfo::default()],
        )?;
        settings
            .warnings
            .iter()
            .for_each(|warning| meter.warn(warning.clone()));
        let mut stream = Self {
            presenter: Presenter::new(log, settings.side_data, by_content || meter.may_skip()),
            meter,
            intake,
            framesync: Framesync::default(),
            by_content,
            has_started_scorer: false,
            has_fixed_pool: false,
            has_ended: [!settings.has_reference, false],
        };
        stream.start_scorer()?;
        Ok(stream)
    }

    /// Starts the scorer as soon as both inputs are known.
    fn start_scorer(&mut self) -> Result<()> {
        if !self.has_started_scorer
            && let Some((format, devices)) = self.intake.format_and_devices()?
        {
            self.meter.prepare(format, &devices)?;
            self.has_started_scorer = true;
        }
        Ok(())
    }

    pub fn mark_incomplete(&mut self, reason: &str) {
        self.meter.mark_incomplete(reason);
    }

    pub fn note_conversion(&mut self, side: Side, [from, to]: [String; 2]) {
        if let Some(info) = self.meter.info_mut(side) {
            info.preparation.push(format!(
                "converted by FFmpeg from the matrix {from} to {to}"
            ));
        }
        let text = format!(
            "the colour matrices differ: FFmpeg converts the {side} video from {from} to {to}. If only the tags \
             differ, the score is too low: set prepare=1, which converts only if both inputs have a tag"
        );
        self.meter
            .warn(Warning::new(WarningKind::ColorMatrix, text));
    }

    pub fn note_range_conversion(&mut self, side: Side, to_full: bool) {
        let range = if to_full { "full" } else { "limited" };
        if let Some(info) = self.meter.info_mut(side) {
            info.preparation
                .push(format!("brought to {range} range by FFmpeg"));
        }
        let mut text =
            format!("the colour ranges differ: FFmpeg converts the {side} video to {range} range");
        if to_full {
            text += ". The models are made for limited range; set prepare=1 to have both scored in that";
        }
        self.meter.warn(Warning::new(WarningKind::ColorRange, text));
    }

    /// Takes a distorted frame from framesync, with its partner if it has one. The reference's
    /// number comes first.
    pub fn send(
        &mut self,
        distorted: OwnedFrame,
        reference: Option<OwnedFrame>,
        pairing: framesync::Pairing,
        numbers: [u64; 2],
    ) -> Result<()> {
        self.framesync.note(
            &mut self.meter,
            pairing,
            reference.as_ref().map(|_| numbers[0]),
        )?;
        let Some(reference) = reference else {
            let timing = self
                .intake
                .timing(Side::Distorted, &distorted, Some(numbers[1]));
            let ticket = Some(self.presenter.outbox.add(distorted));
            return Ok(self.meter.skip_unmatched(Side::Distorted, timing, ticket)?);
        };
        for (side, frame) in Side::BOTH.into_iter().zip([reference, distorted]) {
            let timing = self
                .intake
                .timing(side, &frame, Some(numbers[side as usize]));
            self.push(side, frame, timing)?;
        }
        Ok(())
    }

    /// The input that pairing by content would read next, until no frame could go out any more.
    pub fn wanted_input(&self) -> Option<Side> {
        let is_done = self.has_ended[Side::Distorted as usize] && self.meter.is_exhausted();
        self.meter
            .wants()
            .filter(|_| !is_done)
            .map(|input| input.side())
    }

    /// Takes an input's next frame, or its end, to pair by content.
    pub fn send_one(&mut self, side: Side, frame: Option<OwnedFrame>) -> Result<()> {
        let Some(frame) = frame else {
            self.has_ended[side as usize] = true;
            return Ok(self.meter.end(side)?);
        };
        let timing = self.intake.timing(side, &frame, None);
        // A filter runs only when a frame comes, so it learns of a stall when that is over.
        if self.meter.may_skip() {
            self.meter.check_stall(side)?;
        }
        self.push(side, frame, timing)?;
        // The other input has only been waiting for this one.
        Side::BOTH
            .into_iter()
            .for_each(|side| self.meter.note_activity(side, timing));
        Ok(())
    }

    fn push(&mut self, side: Side, frame: OwnedFrame, timing: Timing) -> Result<()> {
        self.has_fixed_pool |= is_from_fixed_pool(&frame);
        let outgoing = (side == Side::Distorted)
            .then(|| frame.try_clone())
            .transpose()?;
        let frame = self.intake.import(side, frame)?;
        self.start_scorer()?;
        let ticket = outgoing.map(|outgoing| self.presenter.outbox.add(outgoing));
        self.meter.push(side, frame, timing, ticket)?;
        // A fixed pool cannot spare the frames that would otherwise stay in flight.
        if self.has_fixed_pool {
            self.meter.wait()?;
        }
        Ok(())
    }

    pub fn receive(&mut self) -> Result<Option<OwnedFrame>> {
        let must_not_hold = self.meter.may_skip() || (self.has_fixed_pool && self.by_content);
        self.presenter.receive(&mut self.meter, must_not_hold)
    }

    pub fn end_input(&mut self, surplus: framesync::Pairing) -> Result<()> {
        if self.has_ended == [false, true] {
            self.meter.end_unread(Side::Reference, None)?;
        }
        self.framesync.end(&mut self.meter, surplus)?;
        Ok(self.meter.flush()?)
    }

    /// Pools the frames that were received.
    pub fn conclude(mut self) -> Result<Results> {
        let reported = self.meter.finish_at_polled();
        self.presenter.poll_all(&mut self.meter)?;
        reported?;
        Ok(self.presenter.results.unwrap_or_default())
    }

    /// Logs the event that tells of a failure. That failure matters more than any that follows from it.
    pub fn abandon(mut self) {
        let _ = self.presenter.poll_all(&mut self.meter);
    }
}
