//! Decides which buffers one rendition takes next, and gives them to the meter.
//!
//! It sees only its own pad and the reference, so it pairs the frames as it would alone.

use std::time::Duration;

use gst::FlowError;
use gst_base::{Aggregator, prelude::*};
use vmaf_twin::meter::{Input, Side, Timing};

use crate::{
    input::Meter,
    intake::{Head, Intake, Taken},
    live::Liveness,
    logging::CAT,
    pads::Slot,
    presenter::Presenter,
    reporter::Halt,
    settings::Pairing,
};

/// How many more frames of a live input one step may take, so that a burst cannot hold up the output.
const MOST_AT_ONCE: usize = 16;

/// How many references are kept for a live rendition that is behind the others.
pub const LONGEST_BACKLOG: usize = 128;

/// One rendition's part of the stream, for the length of a step.
pub struct Rendition<'a> {
    pub element: &'a Aggregator,
    pub meter: &'a mut Meter,
    pub presenter: &'a mut Presenter,
    pub intake: &'a mut Intake,
    pub liveness: &'a mut Liveness,
    pub position: usize,
    /// Whether it has to wait for another rendition before it takes a reference from the pad.
    pub is_ahead: bool,
}

impl Rendition<'_> {
    pub fn step(&mut self) -> Result<(), Halt> {
        if self.intake.has_finished(self.position) {
            // A tee may feed the other renditions too, so this pad must not block it.
            self.intake.pad(self.slot(Side::Distorted)).drop_buffer();
            return Ok(());
        }
        while self.intake.backlog(self.position) > LONGEST_BACKLOG
            && !self.presenter.settings.pairs_by_content()
            && let Some(oldest) = self.head(Side::Reference)
        {
            self.pass_unscored(Side::Reference, oldest)?;
        }
        let mut heads = Side::BOTH.map(|side| self.head(side));
        let has_reference = !self.presenter.settings.no_reference;
        for side in Side::BOTH
            .into_iter()
            .filter(|&side| has_reference || side == Side::Distorted)
        {
            let timing = heads[side as usize].as_ref().map(Head::timing);
            let pad = self.intake.pad(self.slot(side));
            self.liveness.watch(self.meter, side, pad, timing)?;
        }
        // The order in which the inputs are read bears on pairing by content, so a file waits too.
        if heads[0].take_if(|_| self.is_ahead).is_some()
            && !self.liveness.is_live_input(Side::Distorted)
        {
            return Ok(());
        }
        match heads {
            [_, head] if !has_reference => self.take_only(head),
            heads if self.presenter.settings.pairs_by_content() => self.take_wanted(heads),
            [Some(reference), Some(distorted)] => self.take_both([reference, distorted]),
            [Some(head), None] => self.take_alone(Side::Reference, head),
            [None, Some(head)] => self.take_alone(Side::Distorted, head),
            [None, None]
                if self.has_ended(self.presenter.settings.output_side())
                    && Side::BOTH.iter().all(|&side| self.is_gone(side)) =>
            {
                self.finish()
            }
            [None, None] => Ok(()),
        }
    }

    /// Adds the sets of pads on whose buffers it would act at once, whatever the other pads have.
    pub fn add_triggers(&self, triggers: &mut Vec<[Option<Slot>; 2]>) {
        let settings = &self.presenter.settings;
        let distorted = Some(self.slot(Side::Distorted));
        if self.intake.has_finished(self.position) || settings.no_reference {
            return triggers.push([None, distorted]);
        }
        let suffices = |side: Side| match settings.pairs_by_content() {
            true => self.is_wanted(side),
            false => self.liveness.is_stalled(side.other()) && self.liveness.is_live_input(side),
        };
        if self.is_ahead {
            let may_go_on = self.liveness.is_live_input(Side::Distorted);
            triggers.extend((may_go_on && suffices(Side::Distorted)).then_some([None, distorted]));
            return;
        }
        let reference = (self.intake.backlog(self.position) == 0).then_some(Slot::REFERENCE);
        triggers.push([reference, distorted]);
        triggers.extend(suffices(Side::Reference).then_some([reference, None]));
        triggers.extend(suffices(Side::Distorted).then_some([None, distorted]));
    }

    fn slot(&self, side: Side) -> Slot {
        Slot::of(self.position, side)
    }

    fn input(&self, side: Side) -> Input {
        Input::of(self.position, side)
    }

    fn head(&self, side: Side) -> Option<Head> {
        self.intake.head(self.position, side)
    }

    fn has_ended(&self, side: Side) -> bool {
        self.intake.has_ended(self.position, side)
    }

    /// Whether nothing is to be expected of an input for now.
    fn is_gone(&self, side: Side) -> bool {
        self.has_ended(side) || self.liveness.is_stalled(side)
    }

    /// A frame whose partner is yet to come stays on its pad, so that we hold no more than we must.
    fn take_both(&mut self, heads: [Head; 2]) -> Result<(), Halt> {
        let timings = heads.each_ref().map(Head::timing);
        let gap = Side::BOTH
            .into_iter()
            .find(|&side| heads[side as usize].is_gap());
        let too_early = match gap {
            // A gap goes first unless the other frame is earlier.
            Some(gap) if timings[gap as usize].start <= timings[gap.other() as usize].start => None,
            _ => self.meter.look_ahead(self.position, timings[0], timings[1]),
        };
        let mut each = Side::BOTH.into_iter().zip(heads);
        let Some(side) = too_early.or(gap) else {
            return each.try_for_each(|(side, head)| self.score(side, head));
        };
        // After a jump, the later frame would hold up its live source for as long as the jump. One
        // that is on time waits, since the other input may only be catching up.
        let max_offset = Duration::from_secs_f64(self.presenter.settings.max_offset);
        let both_go = self.presenter.settings.pairing == Pairing::Timestamp
            && are_further_apart(timings, max_offset)
            && self
                .liveness
                .is_off_the_clock(timings[side.other() as usize], max_offset);
        each.filter(|(own, _)| *own == side || both_go)
            .try_for_each(|(own, head)| self.pass_unscored(own, head))
    }

    /// For a video that has no reference.
    fn take_only(&mut self, head: Option<Head>) -> Result<(), Halt> {
        match head {
            Some(head) if head.is_gap() => self.pass_unscored(Side::Distorted, head),
            Some(head) => self.score(Side::Distorted, head),
            None if self.has_ended(Side::Distorted) => self.finish(),
            None => Ok(()),
        }
    }

    /// Deals with a buffer on `side` while the other has none.
    fn take_alone(&mut self, side: Side, head: Head) -> Result<(), Halt> {
        if self.has_ended(side.other()) {
            self.meter.end(self.input(side.other()))?;
            if side != self.presenter.settings.output_side() && !head.is_gap() {
                self.meter.end_unread(self.input(side), None)?;
                return self.finish();
            }
        } else if !(self.liveness.is_stalled(side.other())
            && self.liveness.is_due(side, head.timing()))
        {
            gst::log!(
                CAT,
                obj = self.intake.pad(self.slot(Side::Distorted)),
                "the {side} frame waits for the other input"
            );
            return Ok(());
        }
        self.pass_unscored(side, head)
    }

    /// Whether the meter would take this input's next frame. A file is read only as far as needed.
    fn is_wanted(&self, side: Side) -> bool {
        self.liveness.is_live_input(side)
            || (side == Side::Reference && self.must_catch_up())
            || (self.meter.wanted_by(self.position)).is_none_or(|wanted| wanted == side)
    }

    /// Whether it has a backlog that does not hold the others back, and so would grow.
    fn must_catch_up(&self) -> bool {
        self.intake.backlog(self.position) > 0 && self.liveness.has_live_input()
    }

    /// For pairing by content, which takes each input at its own pace.
    fn take_wanted(&mut self, heads: [Option<Head>; 2]) -> Result<(), Halt> {
        let has_ended =
            Side::BOTH.map(|side| heads[side as usize].is_none() && self.has_ended(side));
        for (side, head) in Side::BOTH.into_iter().zip(heads) {
            match head {
                Some(head) if head.is_gap() => self.pass_unscored(side, head)?,
                Some(head) if self.is_wanted(side) => {
                    self.score(side, head)?;
                    self.take_burst(side)?;
                }
                None if has_ended[side as usize]
                    || (has_ended[side.other() as usize] && self.is_gone(side)) =>
                {
                    self.meter.end(self.input(side))?
                }
                _ => {}
            }
        }
        let output = self.presenter.settings.output_side();
        if !(self.meter.is_exhausted_for(self.position) && has_ended[output as usize]) {
            return Ok(());
        }
        if !has_ended[output.other() as usize] {
            self.meter.end_unread(self.input(output.other()), None)?;
        }
        self.finish()
    }

    /// A sink that keeps time lets one step through for each frame of the output, and another input may
    /// be faster.
    fn take_burst(&mut self, side: Side) -> Result<(), Halt> {
        while side == Side::Reference
            && self.must_catch_up()
            && let Some(next) = self.head(side)
        {
            match next.is_gap() {
                true => self.pass_unscored(side, next)?,
                false => self.score(side, next)?,
            }
        }
        let may_be_faster = self.slot(side) != self.presenter.settings.output_slot()
            && self.liveness.is_live_input(side);
        for _ in 0..MOST_AT_ONCE * usize::from(may_be_faster) {
            let Some(next) = self.head(side).filter(|next| !next.is_gap()) else {
                break;
            };
            self.score(side, next)?;
        }
        Ok(())
    }

    fn take(&mut self, side: Side, head: Head, is_scored: bool) -> Result<Taken, Halt> {
        let input = (self.position, side);
        (self.intake)
            .take(self.element, self.presenter, input, head, is_scored)
            .map_err(|halt| self.presenter.names.blame(self.slot(side), halt))
    }

    fn score(&mut self, side: Side, head: Head) -> Result<(), Halt> {
        let taken = self.take(side, head, true)?;
        let (frame, tag) = taken.frame.zip(taken.tag).ok_or(FlowError::NotNegotiated)?;
        let pushed = self.meter.push(self.input(side), frame, taken.timing, tag);
        let own = self.slot(Side::Distorted);
        pushed.map_err(|error| self.presenter.names.blame(own, error.into()))
    }

    fn pass_unscored(&mut self, side: Side, head: Head) -> Result<(), Halt> {
        let Taken { timing, tag, .. } = self.take(side, head, false)?;
        let input = self.input(side);
        Ok(tag.map_or(Ok(()), |tag| self.meter.skip_unmatched(input, timing, tag))?)
    }

    fn finish(&mut self) -> Result<(), Halt> {
        self.intake.finish(self.position);
        if !self.presenter.settings.no_reference {
            self.meter.end(self.input(Side::Reference))?;
        }
        Ok(self.meter.end(self.input(Side::Distorted))?)
    }
}

fn are_further_apart([reference, distorted]: [Timing; 2], limit: Duration) -> bool {
    let starts = reference.start.zip(distorted.start);
    starts.is_some_and(|(a, b)| u128::from(a.abs_diff(b)) > limit.as_nanos())
}
