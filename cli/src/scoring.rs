//! Pairs the inputs' frames, in order or by content, and takes them through the scorer.

use vmaf_twin::live::{Inspector, Matched, Matcher, Moment, Options, Pacer, Side};
use vmaf_twin::{Format, Frame};

use crate::failure::Failure;
use crate::input::{Input, Next};
use crate::interrupt;
use crate::outputs::Outputs;

/// For raw video, as FFmpeg assumes it.
const USUAL_RATE: f64 = 25.0;

/// Why no more pairs came.
pub enum Ending {
    Together,
    /// This input ended first.
    Uneven(Side),
    Broken(Failure),
}

pub struct Scoring<'a> {
    pub pacer: Pacer,
    pub outputs: Outputs<'a>,
    inputs: &'a [Input; 2],
    format: Format,
    /// The number of each input's next frame.
    positions: [u64; 2],
    inspector: Inspector,
}

/// A frame or the end. The error is the input's, and leaves the frames before it good.
type Arrival = Result<Option<(Frame, Moment)>, Failure>;

impl<'a> Scoring<'a> {
    pub fn new(pacer: Pacer, outputs: Outputs<'a>, inputs: &'a [Input; 2], format: Format) -> Self {
        let positions = inputs.each_ref().map(|input| input.skip);
        Self {
            pacer,
            outputs,
            inputs,
            format,
            positions,
            inspector: Inspector::default(),
        }
    }

    pub fn in_order(&mut self) -> Result<Ending, Failure> {
        self.inspector = Inspector::new(Some("use --pairing content"));
        loop {
            match (self.next(Side::Reference)?, self.next(Side::Distorted)?) {
                (Ok(Some(reference)), Ok(Some(distorted))) => self.push([reference, distorted])?,
                (Err(failure), _) | (_, Err(failure)) => return Ok(Ending::Broken(failure)),
                (Ok(None), Ok(None)) => return Ok(Ending::Together),
                (Ok(None), _) => return Ok(Ending::Uneven(Side::Reference)),
                (_, Ok(None)) => return Ok(Ending::Uneven(Side::Distorted)),
            }
        }
    }

    /// Once no pair can follow, a file's remaining frames are counted. A pipe may never end, so it
    /// is left.
    pub fn by_content(&mut self, options: &Options) -> Result<Ending, Failure> {
        let (mut matcher, mut ending) = (Matcher::new(options), Ending::Together);
        while let Some(side) = matcher.wants() {
            let is_left = matcher.is_exhausted() && self.inputs[side as usize].frames.is_none();
            match self.next(side)? {
                Ok(Some(_)) if is_left && matches!(ending, Ending::Broken(_)) => break,
                Ok(Some(_)) if is_left => return Ok(Ending::Uneven(side.other())),
                Ok(Some((frame, moment))) => matcher.push(side, frame, moment, moment)?,
                Ok(None) => matcher.end(side),
                Err(failure) => {
                    matcher.end(side);
                    ending = Ending::Broken(failure);
                }
            }
            while let Some(matched) = matcher.pull() {
                match matched {
                    Matched::Pair(pair) => self.push(pair)?,
                    Matched::Unmatched(side, moment) => self.outputs.unmatched(side, moment)?,
                    Matched::Event(event) => {
                        if event.breaks_stream() {
                            self.pacer.interrupt()?;
                        }
                        self.outputs.event(event)?;
                    }
                }
            }
        }
        Ok(ending)
    }

    pub fn finish(&mut self) -> Result<(), Failure> {
        self.pacer.finish()?;
        self.collect()
    }

    fn push(&mut self, [reference, distorted]: [(Frame, Moment); 2]) -> Result<(), Failure> {
        let tags = self.inputs.each_ref().map(|input| {
            let is_full = input.header.has_full_range;
            is_full.map(|is_full| is_full && !input.is_stretched_grey())
        });
        for warning in self.inspector.inspect(tags, [&reference.0, &distorted.0]) {
            self.outputs.warn(warning);
        }
        self.outputs.pair([reference.1, distorted.1])?;
        self.pacer.push(reference.0, distorted.0)?;
        self.collect()
    }

    fn next(&mut self, side: Side) -> Result<Arrival, Failure> {
        while !interrupt::has_come() {
            match self.inputs[side as usize].next(self.format) {
                Ok(Next::Frame(frame)) => return Ok(Ok(Some((frame, self.advance(side))))),
                Ok(Next::Late) => self.collect()?,
                Ok(Next::End) => break,
                Err(failure) => return Ok(Err(failure)),
            }
        }
        Ok(Ok(None))
    }

    /// The time of the frame that has just come.
    fn advance(&mut self, side: Side) -> Moment {
        let [own, other] = [side, side.other()].map(|side| self.inputs[side as usize].header.rate);
        let duration = 1e9 / own.or(other).unwrap_or(USUAL_RATE);
        let start = self.positions[side as usize] as f64 * duration;
        self.positions[side as usize] += 1;
        Moment {
            start: Some(start.round() as i64),
            duration: Some(duration.round() as i64),
        }
    }

    fn collect(&mut self) -> Result<(), Failure> {
        while let Some(frame) = self.pacer.pull()? {
            self.outputs.add(&frame, self.pacer.scorer().receipt())?;
        }
        Ok(())
    }
}
