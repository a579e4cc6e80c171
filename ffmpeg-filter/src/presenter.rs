//! Takes the meter's outcomes to FFmpeg's log and onto the frames, and lets the frames out in order.

use std::collections::VecDeque;

use serde::Serialize;
use vmaf_twin::WarningKind;
use vmaf_twin::meter::{Outcome, Pair, Results};

use crate::annotate::Annotator;
use crate::av::{Log, OwnedFrame, c_text};
use crate::failure::Result;
use crate::further::FurtherScores;
use crate::names::Names;
use crate::options::Settings;
use crate::outbox::Outbox;
use crate::stream::{Meter, Ticket};

/// How many frames may wait for the scores of a further rendition, which may have a long hole.
const MOST_WAITING: usize = 128;
const MOST_POOL_FRAMES_WAITING: usize = 3;

/// Bounds the memory while no frames are passed on.
const MOST_NOTICES: usize = 1024;

/// A window or an event.
#[derive(Serialize)]
struct Notice<'a, T> {
    #[serde(skip_serializing_if = "Option::is_none")]
    rendition: Option<&'a str>,
    #[serde(flatten)]
    fields: T,
}

/// Each rendition's annotator, from its first scores on.
struct Annotators {
    names: Names,
    side_data: bool,
    each: Vec<Option<Annotator>>,
}

impl Annotators {
    fn annotate(
        &mut self,
        frame: &mut OwnedFrame,
        position: usize,
        pair: &Pair<Ticket>,
    ) -> Result<()> {
        let annotator = match &mut self.each[position] {
            Some(current) if current.is_for(&pair.receipt) => current,
            stale => stale.insert(Annotator::new(
                self.names.label(position),
                &pair.scores,
                pair.receipt.clone(),
            )?),
        };
        annotator.add_metadata(frame, &pair.scores)?;
        if self.side_data {
            annotator.add_side_data(frame, &pair.scores)?;
        }
        Ok(())
    }
}

pub struct Presenter {
    log: Log,
    names: Names,
    /// Under framesync, frames without a partner have had a warning of their own.
    warns_of_unmatched: bool,
    annotators: Annotators,
    /// Of each rendition after the first.
    further: Vec<FurtherScores>,
    /// Windows and events in JSON, for the next frame that goes out.
    notices: VecDeque<String>,
    /// By how many pairs the scores lag.
    delay: usize,
    pub outbox: Outbox,
    /// One for each rendition.
    pub results: Vec<Results>,
}

impl Presenter {
    pub fn new(log: Log, settings: &Settings, warns_of_unmatched: bool) -> Self {
        let (names, count) = (&settings.names, settings.names.count());
        Self {
            log,
            names: names.clone(),
            warns_of_unmatched,
            annotators: Annotators {
                names: names.clone(),
                side_data: settings.side_data,
                each: (0..count).map(|_| None).collect(),
            },
            further: (1..count).map(|_| FurtherScores::default()).collect(),
            notices: VecDeque::new(),
            delay: 0,
            outbox: Outbox::default(),
            results: vec![Results::default(); count],
        }
    }

    /// No frame need wait for this rendition any more.
    pub fn note_finished(&mut self, position: usize) {
        if let Some(position) = position.checked_sub(1) {
            self.further[position].has_finished = true;
        }
    }

    /// The next frame that is ready. With `must_not_hold`, frames do not wait longer than the scorer
    /// needs when it keeps up, and leave without their scores after that.
    pub fn receive(
        &mut self,
        meter: &mut Meter,
        must_not_hold: bool,
        has_fixed_pool: bool,
    ) -> Result<Option<OwnedFrame>> {
        self.poll_until_ready(meter)?;
        // One more for a frame without a partner, and one that pairing by content looks ahead.
        let is_overdue = must_not_hold && self.outbox.frames_held() > self.delay + 2;
        if is_overdue {
            meter.wait()?;
            self.poll_until_ready(meter)?;
        }
        let reference = self.outbox.oldest_reference();
        let most = if has_fixed_pool {
            MOST_POOL_FRAMES_WAITING
        } else {
            MOST_WAITING
        };
        let is_complete = self.outbox.frames_held() > most
            || reference
                .is_none_or(|number| self.further.iter().all(|own| own.has_reached(number)));
        let is_due = is_overdue || (self.outbox.has_one_ready() && is_complete);
        let Some(mut frame) = is_due.then(|| self.outbox.take_oldest()).flatten() else {
            return Ok(None);
        };
        for (position, scores) in (1..).zip(&mut self.further) {
            if let Some(pair) = reference.and_then(|number| scores.against(number)) {
                self.annotators.annotate(&mut frame, position, pair)?;
            }
        }
        if !self.notices.is_empty() {
            let list = format!("[{}]", Vec::from_iter(self.notices.drain(..)).join(","));
            frame.set_metadata(c"lavfi.vmaf.notices", &c_text(&list), false)?;
        }
        Ok(Some(frame))
    }

    /// A pair that is polled is pooled, so none is polled ahead of the frames that go out. Further
    /// renditions go on whether or not frames do.
    fn poll_until_ready(&mut self, meter: &mut Meter) -> Result<()> {
        while !(self.further.is_empty() && self.outbox.has_one_ready()) && self.poll(meter)? {}
        Ok(())
    }

    pub fn poll_all(&mut self, meter: &mut Meter) -> Result<()> {
        while self.poll(meter)? {}
        Ok(())
    }

    /// Presents one outcome, and returns whether there was one.
    fn poll(&mut self, meter: &mut Meter) -> Result<bool> {
        let Some((position, outcome)) = meter.poll()? else {
            return Ok(false);
        };
        match outcome {
            Outcome::Started(start) => self.delay = start.buffering.delay,
            Outcome::Scored(pair) if position > 0 => self.further[position - 1].add(pair),
            Outcome::Scored(pair) => self.annotate(&pair)?,
            Outcome::Unmatched(frame) => {
                _ = frame
                    .origin
                    .tag
                    .map(|ticket| self.outbox.resolve(ticket, None))
            }
            Outcome::Warning(warning)
                if self.warns_of_unmatched || warning.kind() != WarningKind::UnmatchedFrames =>
            {
                self.log.warning(&self.names.introduce(position, warning))
            }
            Outcome::Window(window) => self.announce(position, "window", window)?,
            Outcome::Event(event) => self.announce(position, "event", event)?,
            Outcome::Concluded(results) => self.results[position] = *results,
            _ => {}
        }
        Ok(true)
    }

    fn annotate(&mut self, pair: &Pair<Ticket>) -> Result<()> {
        let reference = pair.reference.as_ref().map(|origin| origin.number);
        let frame = (pair.distorted.tag).and_then(|ticket| self.outbox.resolve(ticket, reference));
        match frame.filter(|_| pair.scores.is_scored()) {
            Some(frame) => self.annotators.annotate(frame, 0, pair),
            None => Ok(()),
        }
    }

    fn announce(&mut self, position: usize, kind: &str, fields: impl Serialize) -> Result<()> {
        let rendition = self.names.label(position);
        let json = serde_json::to_string(&Notice { rendition, fields })?;
        let line = format!("VMAF {kind}: {json}");
        self.log.info(&self.names.introduce(position, line));
        self.notices
            .drain(..self.notices.len().saturating_sub(MOST_NOTICES));
        self.notices.push_back(json);
        Ok(())
    }
}
