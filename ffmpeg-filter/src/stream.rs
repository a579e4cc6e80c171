//! A running stream: distorted frames wait here, in order, until their scores are out.

use std::collections::VecDeque;

use vmaf_twin::{Precision, Report, Scorer, Summary};

use crate::annotate;
use crate::av::{Log, OwnedFrame};
use crate::failure::Result;
use crate::options::Settings;
use crate::picture::Importer;

struct Held {
    frame: OwnedFrame,
    has_partner: bool,
}

pub struct Stream {
    importer: Importer,
    scorer: Scorer,
    report: Option<Report>,
    side_data: bool,
    held: VecDeque<Held>,
}

impl Stream {
    pub fn start(log: Log, settings: &Settings, importer: Importer) -> Result<Self> {
        let scorer = Scorer::new(&settings.request, importer.format())?;
        for warning in scorer.warnings() {
            log.warning(&warning.to_string());
        }
        let create = |path| Report::create(path, settings.log_format, Precision::Legacy);
        let report = settings.log_path.as_deref().map(create).transpose()?;
        Ok(Self {
            importer,
            scorer,
            report,
            side_data: settings.side_data,
            held: VecDeque::new(),
        })
    }

    pub fn send(&mut self, frame: OwnedFrame, reference: Option<OwnedFrame>) -> Result<()> {
        let has_partner = reference.is_some();
        if let Some(reference) = reference {
            self.scorer.push(
                self.importer.import(reference)?,
                self.importer.import(frame.try_clone()?)?,
            )?;
        }
        self.held.push_back(Held { frame, has_partner });
        Ok(())
    }

    pub fn receive(&mut self) -> Result<Option<OwnedFrame>> {
        let Some(Held { frame, has_partner }) = self.held.front_mut() else {
            return Ok(None);
        };
        if *has_partner {
            let Some(scores) = self.scorer.pull()? else {
                return Ok(None);
            };
            if let Some(report) = &mut self.report {
                report.add(&scores)?;
            }
            if scores.is_scored() {
                annotate::add_metadata(frame, &scores, self.scorer.receipt())?;
                if self.side_data {
                    annotate::add_side_data(frame, &scores, self.scorer.receipt())?;
                }
            }
        }
        Ok(self.held.pop_front().map(|held| held.frame))
    }

    pub fn end_input(&mut self) -> Result<()> {
        Ok(self.scorer.finish()?)
    }

    /// Pools the frames that were received. With none, an earlier report stays as it is.
    pub fn conclude(self) -> Result<Summary> {
        let summary = self.scorer.summary();
        if let Some(report) = self.report.filter(|_| summary.frames > 0) {
            report.finish(&summary)?;
        }
        Ok(summary)
    }
}
