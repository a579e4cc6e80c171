//! A running stream: distorted frames wait here, in order, until their scores are out.

use std::collections::VecDeque;

use vmaf_twin::{Precision, Report, Request, Summary};

use crate::annotate::Annotator;
use crate::av::{Log, OwnedFrame};
use crate::failure::Result;
use crate::hardware::Hardware;
use crate::import::Importer;
use crate::options::Settings;
use crate::picture::Input;
use crate::scoring::Scoring;

struct Held {
    frame: OwnedFrame,
    has_partner: bool,
}

pub struct Stream {
    log: Log,
    request: Request,
    /// The distorted input, then the reference.
    links: [Input; 2],
    hardware: Hardware,
    /// With an input on a device, from the first pair on: only its frames tell how they are cropped.
    scoring: Option<Scoring>,
    report: Option<Report>,
    side_data: bool,
    annotator: Option<Annotator>,
    held: VecDeque<Held>,
}

impl Stream {
    pub fn start(
        log: Log,
        settings: &Settings,
        links: [Input; 2],
        hardware: Hardware,
    ) -> Result<Self> {
        let request = settings.request.clone();
        let scoring = if links.into_iter().any(Input::is_on_device) {
            None
        } else {
            let [distorted, reference] = links.map(Importer::for_software);
            Some(Scoring::start(log, &request, distorted?, reference?)?)
        };
        let create = |path| Report::create(path, settings.log_format, Precision::Legacy);
        let report = settings.log_path.as_deref().map(create).transpose()?;
        Ok(Self {
            log,
            request,
            links,
            hardware,
            scoring,
            report,
            side_data: settings.side_data,
            annotator: None,
            held: VecDeque::new(),
        })
    }

    pub fn send(&mut self, frame: OwnedFrame, reference: Option<OwnedFrame>) -> Result<()> {
        let has_partner = reference.is_some();
        if let Some(reference) = reference {
            let scoring = match &mut self.scoring {
                Some(scoring) => scoring,
                unstarted => unstarted.insert(Scoring::start(
                    self.log,
                    &self.request,
                    Importer::for_frames_like(&frame, self.links[0], self.hardware)?,
                    Importer::for_frames_like(&reference, self.links[1], self.hardware)?,
                )?),
            };
            scoring.push(frame.try_clone()?, reference)?;
        }
        self.held.push_back(Held { frame, has_partner });
        Ok(())
    }

    pub fn receive(&mut self) -> Result<Option<OwnedFrame>> {
        if let Some(Held {
            frame,
            has_partner: true,
        }) = self.held.front_mut()
            && let Some(scoring) = &mut self.scoring
        {
            let Some(scores) = scoring.scorer.pull()? else {
                return Ok(None);
            };
            if let Some(report) = &mut self.report {
                report.add(&scores)?;
            }
            if scores.is_scored() {
                // Nothing else in a receipt changes once the first pair is in.
                let annotator = match &mut self.annotator {
                    Some(current) if current.frame_import() == scoring.frame_import() => current,
                    stale => stale.insert(Annotator::new(&scores, scoring.receipt())?),
                };
                annotator.add_metadata(frame, &scores)?;
                if self.side_data {
                    annotator.add_side_data(frame, &scores)?;
                }
            }
        }
        Ok(self.held.pop_front().map(|held| held.frame))
    }

    pub fn end_input(&mut self) -> Result<()> {
        Ok(self
            .scoring
            .as_mut()
            .map_or(Ok(()), |scoring| scoring.scorer.finish())?)
    }

    /// Pools the frames that were received. With none, an earlier report stays as it is.
    pub fn conclude(self) -> Result<Option<Summary>> {
        let summary = self
            .scoring
            .as_ref()
            .map(Scoring::summary)
            .filter(|summary| summary.frames > 0);
        if let Some((report, summary)) = self.report.zip(summary.as_ref()) {
            report.finish(summary)?;
        }
        Ok(summary)
    }
}
