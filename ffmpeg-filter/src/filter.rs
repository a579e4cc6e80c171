//! The life of one filter instance, from its options to the printed score.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use vmaf_twin::meter::Results;
use vmaf_twin::{Precision, ReportFormat};

use crate::av::{Log, OwnedFrame};
use crate::failure::{Failure, Result};
use crate::framesync::Pairing;
use crate::hardware::Hardware;
use crate::intake::Link;
use crate::options::Settings;
use crate::pad::Pad;
use crate::stream::Stream;

/// The reports of this process's filters that were closed in mid-stream.
fn cut_short() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    static PATHS: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
    PATHS.lock().unwrap_or_else(PoisonError::into_inner)
}

pub struct Filter {
    pub log: Log,
    settings: Settings,
    /// From configuration until the output ends or something fails.
    stream: Option<Stream>,
    /// One for each rendition, once the output has ended.
    results: Vec<Results>,
}

impl Filter {
    pub fn new(log: Log, settings: Settings) -> Self {
        Self {
            log,
            settings,
            stream: None,
            results: Vec::new(),
        }
    }

    pub fn renditions(&self) -> usize {
        self.settings.names.count()
    }

    /// The links are in the order of the pads.
    pub fn configure(&mut self, links: &[Link], hardware: Hardware) -> Result<()> {
        let mut stream = Stream::start(self.log, &self.settings, links, hardware)?;
        if self
            .report_path()
            .is_some_and(|path| cut_short().remove(path))
        {
            stream.meter.mark_incomplete("ffmpeg has made the filter anew, as it does when a stream changes size, and the earlier frames are lost");
        }
        self.stream = Some(stream);
        Ok(())
    }

    /// A log is left out, since it keeps the frames of an earlier filter.
    fn report_path(&self) -> Option<&PathBuf> {
        let output = self.settings.meter.outputs.first()?;
        (output.format != ReportFormat::JsonLines).then_some(&output.path)
    }

    pub fn running(&mut self) -> Result<&mut Stream> {
        let stopped = || Failure::invalid("scoring has stopped after an earlier error".into());
        self.stream.as_mut().ok_or_else(stopped)
    }

    pub fn wanted_input(&self) -> Option<Pad> {
        self.stream.as_ref()?.wanted_input()
    }

    pub fn receive(&mut self) -> Result<Option<OwnedFrame>> {
        self.stream.as_mut().map_or(Ok(None), Stream::receive)
    }

    pub fn end_input(&mut self, surplus: Pairing) -> Result<()> {
        self.stream
            .as_mut()
            .map_or(Ok(()), |stream| stream.end_input(surplus))
    }

    /// `interruption` is the reason, if the inputs did not run to their end.
    pub fn end_output(&mut self, interruption: Option<&str>) -> Result<()> {
        if let Some(mut stream) = self.stream.take() {
            interruption
                .into_iter()
                .for_each(|reason| stream.meter.mark_incomplete(reason));
            self.results = stream.conclude()?;
            for (position, results) in self.results.iter().enumerate() {
                if results.pairs == 0 {
                    let text = "no pair of frames was found, so there is no score";
                    self.log
                        .warning(&self.settings.names.introduce(position, text));
                }
            }
            let each = self.results.iter().enumerate();
            let failures = each.filter_map(|(position, results)| {
                Some(
                    self.settings
                        .names
                        .introduce(position, results.failed_gates()?),
                )
            });
            if let Some(text) = failures.reduce(|all, next| format!("{all}; {next}")) {
                return Err(Failure::invalid(text));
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
        self.end_output(Some("the filter was closed before its inputs had ended"))?;
        let is_cut_short = |results: &Results| results.pairs > 0 && results.complete == Some(false);
        if self.results.iter().any(is_cut_short) {
            cut_short().extend(self.report_path().cloned());
        }
        let mut each = self.results.iter().enumerate();
        each.try_for_each(|(position, results)| self.print(position, results))
    }

    fn print(&self, position: usize, results: &Results) -> Result<()> {
        let say = |line| {
            self.log
                .info(&self.settings.names.introduce(position, line))
        };
        if let Some(receipt) = &results.receipt {
            say(format!("VMAF receipt: {}", serde_json::to_string(receipt)?));
        }
        let (pool, digits) = (self.settings.pool, Precision::Legacy);
        for pooled in results
            .models
            .iter()
            .filter_map(|model| results.get(&model.key))
        {
            say(format!("VMAF score: {}", digits.display(pooled.get(pool))));
        }
        for (key, pooled) in &results.metrics {
            // Without a model, the features are the result.
            let plain = results.models.is_empty().then(|| pooled.get(pool));
            if let Some(value) = results.own_pooling(key).or(plain) {
                say(format!("{key}: {}", digits.display(value)));
            }
        }
        Ok(())
    }
}
