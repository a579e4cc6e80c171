//! The life of one filter instance, from its options to the printed score.

use vmaf_twin::live::Side;
use vmaf_twin::{Precision, Summary};

use crate::av::{Log, OwnedFrame};
use crate::caveats::{Caveats, Pairing};
use crate::failure::{Failure, Result};
use crate::hardware::Hardware;
use crate::intake::Link;
use crate::options::Settings;
use crate::stream::Stream;

pub struct Filter {
    pub log: Log,
    settings: Settings,
    caveats: Caveats,
    /// From configuration until the output ends or something fails.
    stream: Option<Stream>,
    /// Once the output has ended, if any pair went out.
    summary: Option<Summary>,
}

impl Filter {
    pub fn new(log: Log, settings: Settings) -> Self {
        Self {
            log,
            settings,
            caveats: Caveats::default(),
            stream: None,
            summary: None,
        }
    }

    /// The reference's link comes first.
    pub fn configure(&mut self, links: [Link; 2], hardware: Hardware) -> Result<()> {
        self.stream = Some(Stream::start(self.log, &self.settings, links, hardware)?);
        Ok(())
    }

    fn running(&mut self) -> Result<&mut Stream> {
        let stopped = || Failure::invalid("scoring has stopped after an earlier error".into());
        self.stream.as_mut().ok_or_else(stopped)
    }

    pub fn send(
        &mut self,
        distorted: OwnedFrame,
        reference: Option<OwnedFrame>,
        pairing: Pairing,
    ) -> Result<()> {
        self.caveats.check(self.log, pairing, reference.is_some());
        let stream = self.running()?;
        if reference.is_none() && pairing == Pairing::ReferenceEnded {
            // The last pair waits for a next one, and would hold up every frame behind it.
            stream.end_input()?;
        }
        stream.send(distorted, reference)
    }

    pub fn wanted_input(&self) -> Option<Side> {
        self.stream.as_ref()?.wanted_input()
    }

    pub fn send_one(&mut self, side: Side, frame: Option<OwnedFrame>) -> Result<()> {
        self.running()?.send_one(side, frame)
    }

    pub fn receive(&mut self) -> Result<Option<OwnedFrame>> {
        self.stream.as_mut().map_or(Ok(None), Stream::receive)
    }

    pub fn end_input(&mut self, surplus: Pairing) -> Result<()> {
        self.caveats.check(self.log, surplus, false);
        self.stream.as_mut().map_or(Ok(()), Stream::end_input)
    }

    pub fn end_output(&mut self) -> Result<()> {
        if let Some(stream) = self.stream.take() {
            self.summary = stream.conclude()?;
            if self.summary.is_none() {
                self.log
                    .warning("no pair of frames was found, so there is no score");
            }
        }
        Ok(())
    }

    pub fn abandon(&mut self) {
        if let Some(stream) = self.stream.take() {
            stream.abandon();
        }
    }

    pub fn close(mut self) -> Result<()> {
        // A graph may be freed in mid-stream. The held frames can no longer go out, but they count.
        self.end_input(Pairing::SameTime)?;
        while self.receive()?.is_some() {}
        self.end_output()?;
        self.summary
            .as_ref()
            .map_or(Ok(()), |summary| self.print(summary))
    }

    fn print(&self, summary: &Summary) -> Result<()> {
        self.log.info(&format!(
            "VMAF receipt: {}",
            serde_json::to_string(&summary.receipt)?
        ));
        for pooled in self
            .settings
            .request
            .models
            .iter()
            .filter_map(|model| summary.get(model.name()))
        {
            self.log.info(&format!(
                "VMAF score: {}",
                Precision::Legacy.display(pooled.get(self.settings.pool))
            ));
        }
        Ok(())
    }
}
