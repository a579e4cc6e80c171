//! Reads the inputs' frames into the meter.

use vmaf_twin::meter::{Side, Timing};
use vmaf_twin::{Format, Frame, Meter, Ratio, Warning, WarningKind};

use crate::failure::Failure;
use crate::input::{Input, Next};
use crate::interrupt;
use crate::presenter::Presenter;

/// Frames a second of raw video, as FFmpeg assumes it.
const USUAL_RATE: u32 = 25;

/// Why no more pairs came.
pub enum Ending {
    Together,
    /// This input ended first.
    Uneven(Side),
    Broken(Failure),
}

pub struct Feeder<'a> {
    pub meter: Meter,
    pub presenter: Presenter<'a>,
    inputs: &'a [Input; 2],
    format: Format,
    /// How many frames of each input have gone to the meter.
    pushed: [u64; 2],
}

/// A frame or the end. The error is the input's, and leaves the frames before it good.
type Arrival = Result<Option<Frame>, Failure>;

impl<'a> Feeder<'a> {
    pub fn new(
        meter: Meter,
        presenter: Presenter<'a>,
        inputs: &'a [Input; 2],
        format: Format,
    ) -> Self {
        Self {
            meter,
            presenter,
            inputs,
            format,
            pushed: [0; 2],
        }
    }

    /// As libvmaf's tool, it stops at the end of the shorter input.
    pub fn in_step(&mut self) -> Result<Ending, Failure> {
        loop {
            match (self.next(Side::Reference)?, self.next(Side::Distorted)?) {
                (Ok(Some(reference)), Ok(Some(distorted))) => {
                    self.push(Side::Reference, reference)?;
                    self.push(Side::Distorted, distorted)?;
                }
                (Err(failure), _) | (_, Err(failure)) => return Ok(Ending::Broken(failure)),
                (Ok(None), Ok(None)) => return Ok(Ending::Together),
                (Ok(None), _) => return self.leave(Side::Distorted),
                (_, Ok(None)) => return self.leave(Side::Reference),
            }
        }
    }

    /// Reads the input that the meter wants. Once no pair can follow, a file's remaining frames are
    /// counted. A pipe may never end, so it is left.
    pub fn on_demand(&mut self) -> Result<Ending, Failure> {
        let mut ending = Ending::Together;
        while let Some(side) = self.meter.wants().map(|input| input.side()) {
            let is_left = self.meter.is_exhausted() && self.inputs[side as usize].frames.is_none();
            match self.next(side)? {
                Ok(Some(_)) if is_left && matches!(ending, Ending::Broken(_)) => break,
                Ok(Some(frame)) if is_left => {
                    self.push(side, frame)?;
                    self.meter.flush()?;
                    self.presenter.poll(&mut self.meter)?;
                    let [shorter, longer] =
                        [side.other(), side].map(|side| &self.inputs[side as usize]);
                    let text = format!(
                        "the frame counts differ: {shorter} ended before {longer}, whose rest was not read; pairs scored: {}",
                        self.presenter.pairs()
                    );
                    self.meter
                        .warn(Warning::new(WarningKind::FrameCounts, text));
                    return self.leave(side);
                }
                Ok(Some(frame)) => self.push(side, frame)?,
                Ok(None) => self.meter.end(side)?,
                Err(failure) => {
                    self.meter.end(side)?;
                    ending = Ending::Broken(failure);
                }
            }
        }
        Ok(ending)
    }

    /// Leaves the rest of the longer input unread.
    fn leave(&mut self, longer: Side) -> Result<Ending, Failure> {
        // Ctrl-C also stops the program that feeds a pipe, which is then not the shorter input.
        if !interrupt::has_come() {
            let frames = self.inputs[longer as usize].frames;
            let unread = frames.map(|frames| frames.saturating_sub(self.pushed[longer as usize]));
            self.meter.end_unread(longer, unread)?;
        }
        Ok(Ending::Uneven(longer.other()))
    }

    fn push(&mut self, side: Side, frame: Frame) -> Result<(), Failure> {
        let [own, other] =
            [side, side.other()].map(|side| self.inputs[side as usize].header.description.rate);
        let rate = own.or(other).or(Ratio::new(USUAL_RATE, 1));
        let number = self.inputs[side as usize].skip + self.pushed[side as usize];
        self.pushed[side as usize] += 1;
        let timing = rate.map(|rate| Timing::at_rate(number, rate));
        self.meter
            .push(side, frame, timing.unwrap_or_default(), ())
            .map_err(Failure::of_push)?;
        self.presenter.poll(&mut self.meter)
    }

    fn next(&mut self, side: Side) -> Result<Arrival, Failure> {
        while !interrupt::has_come() {
            match self.inputs[side as usize].next(self.format) {
                Ok(Next::Frame(frame)) => return Ok(Ok(Some(frame))),
                Ok(Next::Late) => self.presenter.poll(&mut self.meter)?,
                Ok(Next::End) => break,
                Err(failure) => return Ok(Err(failure)),
            }
        }
        Ok(Ok(None))
    }
}
