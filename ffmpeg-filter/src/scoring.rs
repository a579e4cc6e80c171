//! What becomes of frames once they are paired: their scores, the log, and their way out.

use std::collections::VecDeque;

use vmaf_twin::live::{Event, Journal, Moment, Notice, Overload, Pacer, Side, Tracker};
use vmaf_twin::{Frame, Precision, Report, Request, Summary};

use crate::annotate::Annotator;
use crate::av::{Log, OwnedFrame, c_text};
use crate::failure::Result;
use crate::intake::Intake;
use crate::options::{LogFormat, Settings};
use crate::outbox::Outbox;

/// What is kept of a frame beside its picture.
pub struct Arrival {
    pub moment: Moment,
    /// A distorted frame's place in the outbox.
    pub ticket: Option<u64>,
}

pub struct Scoring {
    log: Log,
    request: Request,
    overload: Overload,
    side_data: bool,
    /// From when both inputs are known.
    pacer: Option<Pacer>,
    tracker: Tracker,
    report: Option<Report>,
    annotator: Option<Annotator>,
    /// The tickets of the pairs whose scores are still to come.
    in_flight: VecDeque<Option<u64>>,
    /// For the next frame that goes out.
    notices: Vec<Notice>,
    pub outbox: Outbox,
}

impl Scoring {
    pub fn new(log: Log, settings: &Settings) -> Result<Self> {
        let (mut report, mut journal) = (None, None);
        match (&settings.log_path, settings.log_format) {
            (Some(path), LogFormat::Report(format)) => {
                report = Some(Report::create(path, format, Precision::Legacy)?)
            }
            (Some(path), LogFormat::JsonLines) => journal = Some(Journal::open(path, false)?),
            (None, _) => {}
        }
        Ok(Self {
            log,
            request: settings.request.clone(),
            overload: settings.overload,
            side_data: settings.side_data,
            pacer: None,
            tracker: Tracker::new(&settings.live, journal),
            report,
            annotator: None,
            in_flight: VecDeque::new(),
            notices: Vec::new(),
            outbox: Outbox::default(),
        })
    }

    /// Starts the scorer as soon as both inputs are known.
    pub fn prepare(&mut self, intake: &Intake) -> Result<()> {
        if self.pacer.is_none()
            && let Some((format, device)) = intake.place(self.request.backend)?
        {
            let pacer = Pacer::new(&self.request, format, device, self.overload)?;
            for warning in pacer.scorer().warnings() {
                self.log.warning(&warning.to_string());
            }
            self.pacer = Some(pacer);
        }
        Ok(())
    }

    pub fn may_skip(&self) -> bool {
        self.overload == Overload::Skip
    }

    /// Does something with the pacer, if it has been started.
    pub fn pace(&mut self, work: impl FnOnce(&mut Pacer) -> vmaf_twin::Result<()>) -> Result<()> {
        Ok(self.pacer.as_mut().map_or(Ok(()), work)?)
    }

    pub fn score(&mut self, [reference, distorted]: [(Frame, Arrival); 2]) -> Result<()> {
        self.tracker
            .pair([reference.1.moment, distorted.1.moment])?;
        self.in_flight.push_back(distorted.1.ticket);
        self.pace(|pacer| pacer.push(reference.0, distorted.0))
    }

    pub fn unmatched(&mut self, side: Side, arrival: Arrival) -> Result<()> {
        if let Some(ticket) = arrival.ticket {
            self.outbox.resolve(ticket);
        }
        Ok(self.tracker.unmatched(side, arrival.moment)?)
    }

    pub fn event(&mut self, event: Event) -> Result<()> {
        if event.breaks_stream() {
            self.pace(Pacer::interrupt)?;
        }
        Ok(self.tracker.event(event)?)
    }

    /// The next frame that is ready. With `is_pressed`, frames do not wait longer than the scorer
    /// needs when it keeps up, and leave without their scores after that.
    pub fn receive(&mut self, is_pressed: bool) -> Result<Option<OwnedFrame>> {
        // A pair that is pulled is pooled, so none is pulled ahead of the frames that go out.
        while !self.outbox.has_one_ready() && self.pull()? {}
        // One more for a frame without a partner, and one that a match by content looks ahead.
        let limit = self
            .pacer
            .as_ref()
            .map_or(0, |pacer| pacer.scorer().max_delay())
            + 2;
        let is_overdue = is_pressed && self.outbox.frames_held() > limit;
        if is_overdue {
            self.pace(Pacer::wait)?;
            while !self.outbox.has_one_ready() && self.pull()? {}
        }
        self.announce()?;
        let is_due = is_overdue || self.outbox.has_one_ready();
        let Some(mut frame) = is_due.then(|| self.outbox.take_oldest()).flatten() else {
            return Ok(None);
        };
        if !self.notices.is_empty() {
            let notices = serde_json::to_string(&std::mem::take(&mut self.notices))?;
            frame.set_metadata(c"lavfi.vmaf.notices", &c_text(&notices), false)?;
        }
        Ok(Some(frame))
    }

    /// Takes the next pair's scores to the log and to their frame, if they are ready.
    fn pull(&mut self) -> Result<bool> {
        let Some(pacer) = &mut self.pacer else {
            return Ok(false);
        };
        let Some(scores) = pacer.pull()? else {
            return Ok(false);
        };
        let receipt = pacer.scorer().receipt();
        self.tracker.scores(&scores, receipt)?;
        if let Some(report) = &mut self.report {
            report.add(&scores)?;
        }
        let ticket = self.in_flight.pop_front().flatten();
        if let Some(frame) = ticket.and_then(|ticket| self.outbox.resolve(ticket))
            && scores.is_scored()
        {
            let annotator = match &mut self.annotator {
                Some(current) if current.is_for(receipt) => current,
                stale => stale.insert(Annotator::new(&scores, receipt.clone())?),
            };
            annotator.add_metadata(frame, &scores)?;
            if self.side_data {
                annotator.add_side_data(frame, &scores)?;
            }
        }
        Ok(true)
    }

    /// Logs the windows and events.
    pub fn announce(&mut self) -> Result<()> {
        if let Some(loss) = self.pacer.as_mut().and_then(Pacer::take_loss) {
            self.tracker.event(loss)?;
        }
        while let Some(notice) = self.tracker.pull() {
            let kind = match notice {
                Notice::Window(_) => "window",
                Notice::Event { .. } => "event",
            };
            self.log
                .info(&format!("VMAF {kind}: {}", serde_json::to_string(&notice)?));
            self.notices.push(notice);
        }
        Ok(())
    }

    /// Pools the frames that were received. With none, an earlier report stays as it is.
    pub fn conclude(mut self, warn_of_counts: bool) -> Result<Option<Summary>> {
        let summary = self.pacer.as_ref().map(|pacer| pacer.scorer().summary());
        let summary = summary.filter(|summary| summary.frames > 0);
        let counts = self.tracker.conclude(summary.as_ref())?;
        self.announce()?;
        for warning in counts.warnings().filter(|_| warn_of_counts) {
            self.log.warning(&warning.to_string());
        }
        if let Some((report, summary)) = self.report.zip(summary.as_ref()) {
            report.finish(summary)?;
        }
        Ok(summary)
    }
}
