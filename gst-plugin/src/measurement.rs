//! One unbroken run of the scorer: pairs of one format, their messages, and their results file.

use std::collections::VecDeque;

use vmaf_twin::live::{Counts, Matcher, Overload, Pacer, Tracker};
use vmaf_twin::{Format, Frame, Report, Request, Result, Summary};

use crate::{
    hardware::Device,
    input::Arrival,
    message::{Composer, Times},
    settings::{Pairing, Settings},
};

pub struct Measurement {
    format: Format,
    /// The frames' device when it began.
    device: Option<Device>,
    by_content: bool,
    pub pacer: Pacer,
    pub report: Option<Report>,
    composer: Composer,
    /// The outgoing frames' tickets and times, for the pairs whose scores are still to come.
    in_flight: VecDeque<(Option<u64>, Times)>,
    /// The times of the first pair and of the latest.
    span: Option<(Times, Times)>,
}

impl Measurement {
    pub fn new(
        settings: &Settings,
        request: &Request,
        format: Format,
        device: Option<Device>,
        overload: Overload,
    ) -> Result<Self> {
        let host = device.as_ref().map(|device| &device.host);
        let pacer = Pacer::new(request, format, host, overload)?;
        Ok(Measurement {
            format,
            device,
            by_content: settings.pairing == Pairing::Content,
            composer: Composer::new(pacer.scorer().receipt(), settings.shortcuts()),
            pacer,
            report: None,
            in_flight: VecDeque::new(),
            span: None,
        })
    }

    /// The most frames kept back for their scores: what the scorer needs, room for one frame
    /// without a partner among them, and the one that a match by content looks ahead.
    pub fn hold_limit(&self) -> usize {
        self.pacer.scorer().max_delay() + 1 + usize::from(self.by_content)
    }

    /// The most of an input's buffers that are in use, whether or not they have gone on.
    pub fn most_held(&self) -> usize {
        let unpaired = usize::from(self.by_content) * Matcher::<()>::MOST_SCARCE_HELD;
        self.hold_limit() + self.pacer.most_scarce_held() + unpaired
    }

    pub fn takes(&self, format: Format) -> bool {
        self.format == format
    }

    pub fn is_on(&self, device: Option<&Device>) -> bool {
        self.device.as_ref() == device
    }

    /// `output` is the one of the two that goes on.
    pub fn push(&mut self, [reference, distorted]: [Frame; 2], output: &Arrival) -> Result<()> {
        let times = output.times;
        self.in_flight.push_back((output.ticket, times));
        self.span = Some((self.span.map_or(times, |(first, _)| first), times));
        self.pacer.push(reference, distorted)
    }

    /// The ticket of the next finished pair, with its message if it was scored.
    pub fn pull(
        &mut self,
        tracker: &mut Tracker,
    ) -> Result<Option<(Option<u64>, Option<gst::Structure>)>> {
        let Some(scores) = self.pacer.pull()? else {
            return Ok(None);
        };
        if let Some(report) = &mut self.report {
            report.add(&scores)?;
        }
        let receipt = self.pacer.scorer().receipt();
        tracker.scores(&scores, receipt)?;
        let (ticket, times) = self.in_flight.pop_front().unwrap_or_default();
        let message = scores
            .is_scored()
            .then(|| self.composer.frame(&scores, times, receipt));
        Ok(Some((ticket, message)))
    }

    /// Writes the results file and gives the pooled message. Every pair must have been pulled.
    pub fn conclude(
        mut self,
        settings: &Settings,
        request: &Request,
        summary: &Summary,
        counts: Counts,
    ) -> Result<gst::Structure> {
        if let Some(report) = self.report {
            report.finish(summary)?;
        }
        let (first, last) = self.span.unwrap_or_default();
        let model = request.models.first().map(|model| model.name());
        let (method, times) = (settings.pool_method.into(), Times::spanning(first, last));
        Ok(self.composer.pooled(summary, method, model, counts, times))
    }
}
