//! The life of one filter instance, from its options to the printed score.

use vmaf_twin::{Precision, Summary};

use crate::av::{Log, OwnedFrame};
use crate::caveats::{Caveats, Pairing};
use crate::failure::{Failure, Result};
use crate::hardware::Hardware;
use crate::options::Settings;
use crate::picture::Input;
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

    pub fn configure(&mut self, links: [Input; 2], hardware: Hardware) -> Result<()> {
        self.stream = Some(Stream::start(self.log, &self.settings, links, hardware)?);
        Ok(())
    }

    pub fn send(
        &mut self,
        distorted: OwnedFrame,
        reference: Option<OwnedFrame>,
        pairing: Pairing,
    ) -> Result<()> {
        let stopped = || Failure::invalid("scoring has stopped after an earlier error".into());
        let stream = self.stream.as_mut().ok_or_else(stopped)?;
        self.caveats
            .check(self.log, &distorted, reference.as_deref(), pairing);
        if reference.is_none() && pairing == Pairing::ReferenceEnded {
            // The last pair waits for a next one, and would hold up every frame behind it.
            stream.end_input()?;
        }
        stream.send(distorted, reference)
    }

    pub fn receive(&mut self) -> Result<Option<OwnedFrame>> {
        self.stream.as_mut().map_or(Ok(None), Stream::receive)
    }

    pub fn end_input(&mut self) -> Result<()> {
        self.stream.as_mut().map_or(Ok(()), Stream::end_input)
    }

    pub fn end_output(&mut self) -> Result<()> {
        if let Some(stream) = self.stream.take() {
            self.summary = stream.conclude()?;
            if self.summary.is_none() {
                self.log
                    .warning("no pair of frames arrived, so there is no score");
            }
        }
        Ok(())
    }

    pub fn abandon(&mut self) {
        self.stream = None;
    }

    pub fn close(mut self) -> Result<()> {
        // A graph may be freed in mid-stream. The held frames can no longer go out, but they count.
        self.end_input()?;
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
