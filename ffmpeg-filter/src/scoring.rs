//! A scorer, with the way to it from each input.

use vmaf_twin::{BackendChoice, FrameImport, HostDevice, Receipt, Request, Scorer, Summary};

use crate::av::{Log, OwnedFrame};
use crate::failure::{Failure, Result};
use crate::hardware::is_scarce;
use crate::import::Importer;

pub struct Scoring {
    pub scorer: Scorer,
    distorted: Importer,
    reference: Importer,
}

impl Scoring {
    pub fn start(
        log: Log,
        request: &Request,
        distorted: Importer,
        reference: Importer,
    ) -> Result<Self> {
        let format = distorted.shape.format;
        if format != reference.shape.format {
            return Err(Failure::invalid(format!(
                "the inputs must have the same size and format, but the distorted (first) one is \
                 {} and the reference (second) is {}; scale one to match the other",
                distorted.shape.input, reference.shape.input
            )));
        }
        let devices = [distorted.device(), reference.device()]
            .into_iter()
            .flatten();
        let is_not_named =
            |device: &&HostDevice| request.backend != BackendChoice::Named(device.backend());
        let scorer = match devices.min_by_key(is_not_named) {
            Some(device) => Scorer::on_device(request, format, device),
            None => Scorer::new(request, format),
        }?;
        for warning in scorer.warnings() {
            log.warning(&warning.to_string());
        }
        Ok(Self {
            scorer,
            distorted,
            reference,
        })
    }

    pub fn push(&mut self, distorted: OwnedFrame, reference: OwnedFrame) -> Result<()> {
        let must_return_frames = is_scarce(&distorted) || is_scarce(&reference);
        self.scorer.push(
            self.reference.import(reference)?,
            self.distorted.import(distorted)?,
        )?;
        if must_return_frames {
            self.scorer.wait()?;
        }
        Ok(())
    }

    /// The core's account, and the copies that it cannot know of.
    pub fn frame_import(&self) -> FrameImport {
        if self.distorted.has_copied || self.reference.has_copied {
            FrameImport::HostCopy
        } else {
            self.scorer.receipt().frame_import
        }
    }

    pub fn receipt(&self) -> Receipt {
        let mut receipt = self.scorer.receipt().clone();
        receipt.frame_import = self.frame_import();
        receipt
    }

    pub fn summary(&self) -> Summary {
        let mut summary = self.scorer.summary();
        summary.receipt = self.receipt();
        summary
    }
}
