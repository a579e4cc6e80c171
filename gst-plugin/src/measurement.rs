//! One unbroken run of the scorer: pairs of one format, their messages, and their results file.

use std::collections::VecDeque;

use vmaf_twin::{Format, Frame, Report, Request, Result, Scorer};

use crate::{
    hardware::Device,
    message::{Composer, Times},
    settings::Settings,
};

pub struct Measurement {
    format: Format,
    /// The frames' device when it began.
    device: Option<Device>,
    pub scorer: Scorer,
    pub report: Option<Report>,
    composer: Composer,
    /// The times of the pairs whose scores are still to come.
    in_flight: VecDeque<Times>,
    /// The times of the first pair and of the latest.
    span: Option<(Times, Times)>,
    pairs: u64,
    scored: u64,
    finished: bool,
}

impl Measurement {
    pub fn new(
        settings: &Settings,
        request: &Request,
        format: Format,
        device: Option<Device>,
    ) -> Result<Self> {
        let scorer = match &device {
            Some(device) => Scorer::on_device(request, format, &device.host),
            None => Scorer::new(request, format),
        }?;
        Ok(Measurement {
            format,
            device,
            composer: Composer::new(scorer.receipt(), settings.shortcuts()),
            scorer,
            report: None,
            in_flight: VecDeque::new(),
            span: None,
            pairs: 0,
            scored: 0,
            finished: false,
        })
    }

    /// The most frames kept back for their scores: what the scorer needs, and room for one frame
    /// without a partner among them.
    pub fn hold_limit(&self) -> usize {
        self.scorer.max_delay() + 1
    }

    pub fn takes(&self, format: Format) -> bool {
        !self.finished && self.format == format
    }

    pub fn is_on(&self, device: Option<&Device>) -> bool {
        self.device.as_ref() == device
    }

    pub fn pairs(&self) -> u64 {
        self.pairs
    }

    /// Returns the pair's index.
    pub fn push(&mut self, reference: Frame, distorted: Frame, times: Times) -> Result<u64> {
        self.scorer.push(reference, distorted)?;
        self.in_flight.push_back(times);
        self.span = Some((self.span.map_or(times, |(first, _)| first), times));
        self.pairs += 1;
        Ok(self.pairs - 1)
    }

    /// The index of the next finished pair, with its message unless subsampling left it out.
    pub fn pull(&mut self) -> Result<Option<(u64, Option<gst::Structure>)>> {
        let Some(scores) = self.scorer.pull()? else {
            return Ok(None);
        };
        if let Some(report) = &mut self.report {
            report.add(&scores)?;
        }
        let times = self.in_flight.pop_front().unwrap_or_default();
        let message = scores.is_scored().then(|| {
            self.scored += 1;
            self.composer.frame(&scores, times, self.scorer.receipt())
        });
        Ok(Some((scores.index(), message)))
    }

    /// No pair follows, so the last ones can be pulled.
    pub fn finish(&mut self) -> Result<()> {
        if !std::mem::replace(&mut self.finished, true) {
            self.scorer.finish()?;
        }
        Ok(())
    }

    /// Writes the results file and gives the pooled message. Every pair must have been pulled.
    pub fn conclude(
        mut self,
        settings: &Settings,
        request: &Request,
        unmatched: u64,
    ) -> Result<gst::Structure> {
        let summary = self.scorer.summary();
        if let Some(report) = self.report {
            report.finish(&summary)?;
        }
        let (first, last) = self.span.unwrap_or_default();
        let model = request.models.first().map(|model| model.name());
        let (method, times) = (settings.pool_method.into(), Times::spanning(first, last));
        let mut message = self.composer.pooled(&summary, method, model, times);
        message.set("frames-scored", self.scored);
        message.set("frames-unmatched", unmatched);
        Ok(message)
    }
}
