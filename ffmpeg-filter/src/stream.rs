//! A running stream. Its frames go to the meter, paired by framesync or still to be paired.

use std::rc::Rc;

use vmaf_twin::Frame;
use vmaf_twin::meter::{Input, InputInfo, Pairing, Results, Side, Timing};

use crate::av::{Log, OwnedFrame, nanoseconds, rescale};
use crate::failure::Result;
use crate::framesync::{self, Framesync};
use crate::hardware::{Hardware, is_from_fixed_pool};
use crate::intake::{Intake, Link};
use crate::names::Names;
use crate::options::Settings;
use crate::pad::Pad;
use crate::presenter::Presenter;
use crate::timeline::{Match, Timeline};

/// A frame's place in the outbox, if it is passed on.
pub type Ticket = Option<u64>;
pub type Meter = vmaf_twin::Meter<Ticket>;

/// A frame that has been imported, for as many pairs as it comes to be in.
#[derive(Clone)]
struct Arrival {
    frame: Frame,
    timing: Timing,
    /// FFmpeg's own, if it is passed on.
    outgoing: Option<Rc<OwnedFrame>>,
}

struct Rendition {
    framesync: Framesync,
    /// If it is one of several, and is not paired by content.
    timeline: Option<Timeline<Arrival>>,
    has_finished: bool,
}

#[derive(Clone, Copy, Default)]
struct Progress {
    frames: u64,
    /// Not known while framesync reads the inputs.
    has_ended: bool,
}

pub struct Stream {
    pub meter: Meter,
    presenter: Presenter,
    intake: Intake,
    names: Names,
    renditions: Vec<Rendition>,
    /// One for each pad.
    progress: Vec<Progress>,
    /// The position of the rendition that was read last.
    latest: usize,
    by_content: bool,
    has_reference: bool,
    has_started_scorer: bool,
    has_fixed_pool: bool,
}

impl Stream {
    /// The links are in the order of the pads.
    pub fn start(
        log: Log,
        settings: &Settings,
        links: &[Link],
        hardware: Hardware,
    ) -> Result<Self> {
        let names = settings.names.clone();
        let intake = Intake::new(links, hardware, settings.meter.preparation.is_some())?;
        let by_content = settings.meter.pairing == Pairing::Content;
        let mut wanted = settings.meter.clone();
        wanted.may_hold_more_cuda_frames = true;
        let reference = settings.has_reference.then(InputInfo::default);
        let mut meter = Meter::new(wanted, reference, names.infos())?;
        settings
            .warnings
            .iter()
            .for_each(|warning| meter.warn(warning.clone()));
        let rendition = |position| Rendition {
            framesync: Framesync::new(position),
            timeline: (names.count() > 1 && !by_content)
                .then(|| Timeline::new(links[Pad::of(position, Side::Distorted).0].rules)),
            has_finished: false,
        };
        let mut stream = Self {
            presenter: Presenter::new(log, settings, by_content || meter.may_skip()),
            meter,
            intake,
            renditions: (0..names.count()).map(rendition).collect(),
            names,
            progress: vec![Progress::default(); links.len()],
            latest: 0,
            by_content,
            has_reference: settings.has_reference,
            has_started_scorer: false,
            has_fixed_pool: false,
        };
        stream.start_scorer()?;
        Ok(stream)
    }

    /// Starts the scorer as soon as all inputs are known.
    fn start_scorer(&mut self) -> Result<()> {
        if !self.has_started_scorer
            && let Some((format, devices)) = self.intake.format_and_devices(&self.names)?
        {
            self.meter.prepare(format, &devices)?;
            self.has_started_scorer = true;
        }
        Ok(())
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
        let reference = reference.map(|frame| self.import(Pad::REFERENCE, frame, numbers[0]));
        let distorted = self.import(Pad::MAIN, distorted, numbers[1])?;
        self.add_pair(0, distorted, reference.transpose()?, pairing)
    }

    /// The pad to read next, until no rendition can go on. A reference goes to all of them, so it
    /// comes only when none needs a frame of its own. Each thus gets its frames as it would alone.
    pub fn wanted_input(&self) -> Option<Pad> {
        let count = self.renditions.len();
        // In turn, since one filter upstream may feed several.
        let positions = (1..=count).map(|step| (self.latest + step) % count);
        let wishes = positions.filter_map(|own| Some(Pad::of(own, self.wanted_by(own)?)));
        wishes.min_by_key(|&pad| pad == Pad::REFERENCE)
    }

    fn wanted_by(&self, position: usize) -> Option<Side> {
        let rendition = &self.renditions[position];
        let is_done = rendition.has_finished
            || (self.has_ended(position, Side::Distorted) && self.meter.is_exhausted_for(position));
        match &rendition.timeline {
            Some(timeline) => timeline.wants(),
            None => self.meter.wanted_by(position).filter(|_| !is_done),
        }
    }

    fn has_ended(&self, position: usize, side: Side) -> bool {
        self.progress[Pad::of(position, side).0].has_ended
    }

    /// Takes the next frame of the pad that is wanted, or its end.
    pub fn send_one(&mut self, pad: Pad, frame: Option<OwnedFrame>) -> Result<()> {
        let progress = &mut self.progress[pad.0];
        let number = progress.frames;
        (progress.frames, progress.has_ended) = (number + 1, frame.is_none());
        self.latest = pad.position().unwrap_or(self.latest);
        let frame =
            frame.map(|frame| -> Result<_> { Ok((frame.pts, self.import(pad, frame, number)?)) });
        let frame = frame.transpose()?;
        for position in 0..self.renditions.len() {
            if self.renditions[position].has_finished || Pad::of(position, pad.side()) != pad {
                continue;
            }
            match self.renditions[position].timeline.is_some() {
                true => self.pair_by_time(position, pad, frame.clone())?,
                false => self.push_unpaired(position, pad.side(), frame.clone())?,
            }
            if self.wanted_by(position).is_none() {
                self.finish(position, None)?;
            }
        }
        // The other inputs have only been waiting for this one.
        if let Some((_, Arrival { timing, .. })) = frame {
            for pad in (0..self.progress.len()).map(Pad) {
                self.meter.note_activity(pad.input(), timing);
            }
        }
        Ok(())
    }

    fn push_unpaired(
        &mut self,
        position: usize,
        side: Side,
        frame: Option<(i64, Arrival)>,
    ) -> Result<()> {
        let input = Input::of(position, side);
        let Some((_, arrival)) = frame else {
            return Ok(self.meter.end(input)?);
        };
        // A filter runs only when a frame comes, so it learns of a stall when that is over.
        if self.meter.may_skip() {
            self.meter.check_stall(input)?;
        }
        self.push(position, side, arrival)
    }

    fn pair_by_time(
        &mut self,
        position: usize,
        pad: Pad,
        frame: Option<(i64, Arrival)>,
    ) -> Result<()> {
        let own = self.intake.link(Pad::of(position, Side::Distorted));
        let (common, from) = (own.rules.time_base, self.intake.link(pad).time_base);
        if let Some(timeline) = &mut self.renditions[position].timeline {
            let frame = frame.map(|(pts, arrival)| (rescale(pts, from, common), arrival));
            timeline.push(pad.side(), frame);
        }
        while let Some(found) =
            (self.renditions[position].timeline.as_mut()).and_then(Timeline::pull)
        {
            let Match {
                distorted: (time, mut distorted),
                reference,
                pairing,
            } = found;
            // A frame that is repeated takes the time of its reference.
            let pts = rescale(time, common, own.time_base);
            distorted.timing.start = nanoseconds(pts, own.time_base);
            if let Some(outgoing) = distorted.outgoing.as_mut().filter(|frame| frame.pts != pts) {
                let mut repeated = outgoing.try_clone()?;
                // SAFETY: the frame is valid, and only ours.
                unsafe { (*repeated.as_mut_ptr()).pts = pts };
                *outgoing = Rc::new(repeated);
            }
            let reference = reference.map(|(time, mut reference)| {
                reference.timing.start = nanoseconds(time, common);
                reference
            });
            self.add_pair(position, distorted, reference, pairing)?;
        }
        Ok(())
    }

    fn import(&mut self, pad: Pad, frame: OwnedFrame, number: u64) -> Result<Arrival> {
        self.has_fixed_pool |= is_from_fixed_pool(&frame);
        let timing = self.intake.timing(pad, &frame, number);
        let outgoing = (pad == Pad::MAIN).then(|| frame.try_clone()).transpose()?;
        let frame = self
            .intake
            .import(pad, frame)
            .map_err(|failure| match pad.position() {
                Some(position) => self.names.blame(position, failure),
                None => failure,
            })?;
        self.start_scorer()?;
        Ok(Arrival {
            frame,
            timing,
            outgoing: outgoing.map(Rc::new),
        })
    }

    fn add_pair(
        &mut self,
        position: usize,
        distorted: Arrival,
        reference: Option<Arrival>,
        pairing: framesync::Pairing,
    ) -> Result<()> {
        let number = reference.as_ref().and_then(|own| own.timing.number);
        (self.renditions[position].framesync).note(&mut self.meter, pairing, number)?;
        let Some(reference) = reference else {
            let (input, ticket) = (Input::Distorted(position), self.hold(distorted.outgoing)?);
            return Ok(self.meter.skip_unmatched(input, distorted.timing, ticket)?);
        };
        self.push(position, Side::Reference, reference)?;
        self.push(position, Side::Distorted, distorted)
    }

    /// Puts a frame that is passed on into the outbox.
    fn hold(&mut self, outgoing: Option<Rc<OwnedFrame>>) -> Result<Ticket> {
        let own = outgoing.map(|frame| Rc::try_unwrap(frame).or_else(|shared| shared.try_clone()));
        Ok(own
            .transpose()?
            .map(|frame| self.presenter.outbox.add(frame)))
    }

    fn push(&mut self, position: usize, side: Side, arrival: Arrival) -> Result<()> {
        let (input, ticket) = (Input::of(position, side), self.hold(arrival.outgoing)?);
        (self
            .meter
            .push(input, arrival.frame, arrival.timing, ticket))
        .map_err(|error| self.names.blame(position, error.into()))?;
        // A fixed pool cannot spare the frames that would otherwise stay in flight.
        if self.has_fixed_pool {
            self.meter.wait()?;
        }
        Ok(())
    }

    pub fn receive(&mut self) -> Result<Option<OwnedFrame>> {
        let must_not_hold = self.meter.may_skip() || (self.has_fixed_pool && self.by_content);
        (self.presenter).receive(&mut self.meter, must_not_hold, self.has_fixed_pool)
    }

    /// Scores what is left of one rendition. `surplus` is framesync's, if that made the pairs.
    fn finish(&mut self, position: usize, surplus: Option<framesync::Pairing>) -> Result<()> {
        let has_ended = Side::BOTH.map(|side| self.has_ended(position, side));
        let rendition = &mut self.renditions[position];
        if std::mem::replace(&mut rendition.has_finished, true) {
            return Ok(());
        }
        // A meter that may skip never waits for the last scores, so those are still to come.
        if !self.meter.may_skip() {
            self.presenter.note_finished(position);
        }
        if !self.has_reference {
            return Ok(());
        }
        if self.by_content && has_ended == [false, true] {
            self.meter.end_unread(Input::ReferenceOf(position), None)?;
        }
        let of_timeline = rendition.timeline.take().map(|timeline| timeline.surplus);
        Ok((rendition.framesync).end(&mut self.meter, of_timeline.or(surplus))?)
    }

    pub fn end_input(&mut self, surplus: framesync::Pairing) -> Result<()> {
        (0..self.renditions.len()).try_for_each(|position| self.finish(position, Some(surplus)))?;
        self.meter.flush()?;
        (0..self.renditions.len()).for_each(|position| self.presenter.note_finished(position));
        Ok(())
    }

    /// Pools the frames that were received. Further renditions have no frames that leave, so with
    /// those it pools every pair that has come.
    pub fn conclude(mut self) -> Result<Vec<Results>> {
        let reported = match self.renditions.len() {
            1 => self.meter.finish_at_polled(),
            _ => self.meter.finish(),
        };
        self.presenter.poll_all(&mut self.meter)?;
        reported?;
        Ok(self.presenter.results)
    }

    /// Logs the event that tells of a failure. That failure matters more than any that follows from it.
    pub fn abandon(mut self) {
        let _ = self.presenter.poll_all(&mut self.meter);
    }
}
