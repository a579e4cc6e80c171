//! Takes the meter's outcomes to FFmpeg's log and onto the frames, and lets the frames out in order.

use vmaf_twin::WarningKind;
use vmaf_twin::meter::{Outcome, Pair, Results};

use crate::annotate::Annotator;
use crate::av::{Log, OwnedFrame, c_text};
use crate::failure::Result;
use crate::outbox::Outbox;
use crate::stream::{Meter, Ticket};

pub struct Presenter {
    log: Log,
    side_data: bool,
    /// Under framesync, frames without a partner have had a warning of their own.
    warns_of_unmatched: bool,
    annotator: Option<Annotator>,
    /// Windows and events in JSON, for the next frame that goes out.
    notices: Vec<String>,
    /// By how many pairs the scores lag.
    delay: usize,
    pub outbox: Outbox,
    pub results: Option<Results>,
}

impl Presenter {
    pub fn new(log: Log, side_data: bool, warns_of_unmatched: bool) -> Self {
        Self {
            log,
            side_data,
            warns_of_unmatched,
            annotator: None,
            notices: Vec::new(),
            delay: 0,
            outbox: Outbox::default(),
            results: None,
        }
    }

    /// The next frame that is ready. With `must_not_hold`, frames do not wait longer than the scorer
    /// needs when it keeps up, and leave without their scores after that.
    pub fn receive(
        &mut self,
        meter: &mut Meter,
        must_not_hold: bool,
    ) -> Result<Option<OwnedFrame>> {
        self.poll_until_ready(meter)?;
        // One more for a frame without a partner, and one that pairing by content looks ahead.
        let is_overdue = must_not_hold && self.outbox.frames_held() > self.delay + 2;
        if is_overdue {
            meter.wait()?;
            self.poll_until_ready(meter)?;
        }
        let is_due = is_overdue || self.outbox.has_one_ready();
        let Some(mut frame) = is_due.then(|| self.outbox.take_oldest()).flatten() else {
            return Ok(None);
        };
        if !self.notices.is_empty() {
            let list = format!("[{}]", std::mem::take(&mut self.notices).join(","));
            frame.set_metadata(c"lavfi.vmaf.notices", &c_text(&list), false)?;
        }
        Ok(Some(frame))
    }

    /// A pair that is polled is pooled, so none is polled ahead of the frames that go out.
    fn poll_until_ready(&mut self, meter: &mut Meter) -> Result<()> {
        while !self.outbox.has_one_ready() && self.poll(meter)? {}
        Ok(())
    }

    pub fn poll_all(&mut self, meter: &mut Meter) -> Result<()> {
        while self.poll(meter)? {}
        Ok(())
    }

    /// Presents one outcome, and returns whether there was one.
    fn poll(&mut self, meter: &mut Meter) -> Result<bool> {
        let Some((_, outcome)) = meter.poll()? else {
            return Ok(false);
        };
        match outcome {
            Outcome::Started(start) => self.delay = start.buffering.delay,
            Outcome::Scored(pair) => self.annotate(&pair)?,
            Outcome::Unmatched(frame) => {
                _ = frame.origin.tag.map(|ticket| self.outbox.resolve(ticket))
            }
            Outcome::Warning(warning)
                if self.warns_of_unmatched || warning.kind() != WarningKind::UnmatchedFrames =>
            {
                self.log.warning(&warning.to_string())
            }
            Outcome::Window(window) => self.announce("window", serde_json::to_string(&window)?),
            Outcome::Event(event) => self.announce("event", serde_json::to_string(&event)?),
            Outcome::Concluded(results) => self.results = Some(*results),
            _ => {}
        }
        Ok(true)
    }

    fn annotate(&mut self, pair: &Pair<Ticket>) -> Result<()> {
        let frame = pair
            .distorted
            .tag
            .and_then(|ticket| self.outbox.resolve(ticket));
        let Some(frame) = frame.filter(|_| pair.scores.is_scored()) else {
            return Ok(());
        };
        let annotator = match &mut self.annotator {
            Some(current) if current.is_for(&pair.receipt) => current,
            stale => stale.insert(Annotator::new(&pair.scores, pair.receipt.clone())?),
        };
        annotator.add_metadata(frame, &pair.scores)?;
        if self.side_data {
            annotator.add_side_data(frame, &pair.scores)?;
        }
        Ok(())
    }

    fn announce(&mut self, kind: &str, json: String) {
        self.log.info(&format!("VMAF {kind}: {json}"));
        self.notices.push(json);
    }
}
