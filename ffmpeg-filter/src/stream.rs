//! A running stream: frames come in, paired by the C half or still to be paired by content.

use vmaf_twin::live::{Event, Matched, Matcher, Pacer, Side, Silence};
use vmaf_twin::{Frame, Summary};

use crate::av::{Log, OwnedFrame};
use crate::failure::Result;
use crate::hardware::{Hardware, is_scarce};
use crate::intake::{Intake, Link};
use crate::options::Settings;
use crate::scoring::{Arrival, Scoring};

pub struct Stream {
    intake: Intake,
    /// With `pairing=content`.
    matcher: Option<Matcher<Arrival>>,
    /// From a live stream's first frame on.
    silence: Option<Silence>,
    has_scarce_frames: bool,
    scoring: Scoring,
}

impl Stream {
    pub fn start(
        log: Log,
        settings: &Settings,
        links: [Link; 2],
        hardware: Hardware,
    ) -> Result<Self> {
        let intake = Intake::new(log, links, hardware, settings.by_content)?;
        let mut scoring = Scoring::new(log, settings)?;
        scoring.prepare(&intake)?;
        Ok(Self {
            intake,
            matcher: settings.by_content.then(|| Matcher::new(&settings.live)),
            silence: None,
            has_scarce_frames: false,
            scoring,
        })
    }

    /// Takes a distorted frame, with its partner if it has one.
    pub fn send(&mut self, distorted: OwnedFrame, reference: Option<OwnedFrame>) -> Result<()> {
        let Some(reference) = reference else {
            let moment = self.intake.moment(Side::Distorted, &distorted);
            let ticket = Some(self.scoring.outbox.add(distorted));
            return self
                .scoring
                .unmatched(Side::Distorted, Arrival { moment, ticket });
        };
        let pair = [
            self.take(Side::Reference, reference)?,
            self.take(Side::Distorted, distorted)?,
        ];
        self.score(pair)
    }

    /// The input that pairing by content would read next, until no frame could go out any more.
    pub fn wanted_input(&self) -> Option<Side> {
        let is_done =
            |matcher: &&Matcher<_>| matcher.is_exhausted() && matcher.has_ended(Side::Distorted);
        self.matcher
            .as_ref()
            .filter(|matcher| !is_done(matcher))?
            .wants()
    }

    /// Takes an input's next frame, or its end, to pair by content.
    pub fn send_one(&mut self, side: Side, frame: Option<OwnedFrame>) -> Result<()> {
        let taken = frame.map(|frame| self.take(side, frame)).transpose()?;
        let Some(matcher) = &mut self.matcher else {
            return Ok(());
        };
        match taken {
            Some((frame, arrival)) => {
                // A filter runs only when a frame comes, so it learns of a stall when that is over.
                if self.scoring.may_skip() {
                    let silence = self.silence.get_or_insert_default();
                    if let Some(stall) = silence.check(side) {
                        matcher.note_pause(side, silence.pause(side));
                        self.scoring.event(stall)?;
                    }
                    Side::BOTH
                        .into_iter()
                        .for_each(|side| silence.hear(side, arrival.moment));
                }
                let pushed = matcher.push(side, frame, arrival.moment, arrival);
                if let Some(loss) = pushed.as_ref().err().and_then(Event::of_failure) {
                    self.scoring.event(loss)?;
                }
                pushed?;
            }
            None => matcher.end(side),
        }
        self.score_matches()
    }

    fn score_matches(&mut self) -> Result<()> {
        while let Some(matched) = self.matcher.as_mut().and_then(Matcher::pull) {
            match matched {
                Matched::Pair(pair) => self.score(pair)?,
                Matched::Unmatched(side, arrival) => self.scoring.unmatched(side, arrival)?,
                Matched::Event(event) => self.scoring.event(event)?,
            }
        }
        match self.matcher.as_ref().is_some_and(Matcher::is_exhausted) {
            true => self.scoring.pace(Pacer::interrupt),
            false => Ok(()),
        }
    }

    fn take(&mut self, side: Side, frame: OwnedFrame) -> Result<(Frame, Arrival)> {
        self.has_scarce_frames |= is_scarce(&frame);
        let moment = self.intake.moment(side, &frame);
        let outgoing = (side == Side::Distorted)
            .then(|| frame.try_clone())
            .transpose()?;
        let frame = self.intake.import(side, frame)?;
        self.scoring.prepare(&self.intake)?;
        let ticket = outgoing.map(|outgoing| self.scoring.outbox.add(outgoing));
        Ok((frame, Arrival { moment, ticket }))
    }

    fn score(&mut self, pair: [(Frame, Arrival); 2]) -> Result<()> {
        self.intake.inspect([&pair[0].0, &pair[1].0]);
        self.scoring.score(pair)?;
        match self.has_scarce_frames {
            true => self.scoring.pace(Pacer::wait),
            false => Ok(()),
        }
    }

    pub fn receive(&mut self) -> Result<Option<OwnedFrame>> {
        let is_pressed =
            self.scoring.may_skip() || (self.has_scarce_frames && self.matcher.is_some());
        self.scoring.receive(is_pressed)
    }

    pub fn end_input(&mut self) -> Result<()> {
        if let Some(matcher) = &mut self.matcher {
            Side::BOTH.into_iter().for_each(|side| matcher.end(side));
        }
        self.score_matches()?;
        self.scoring.pace(Pacer::finish)
    }

    pub fn conclude(self) -> Result<Option<Summary>> {
        // Under framesync, what had no partner has had a warning of its own.
        let warn_of_counts = self.matcher.is_some() || self.scoring.may_skip();
        self.scoring.conclude(warn_of_counts)
    }

    /// After a failure, which matters more than one to log the event that tells of it.
    pub fn abandon(mut self) {
        let _ = self.scoring.announce();
    }
}
