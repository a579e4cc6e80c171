//! The pictures of a context, from the first on: their order, and their way through the scorer.

use std::sync::Arc;

use vmaf_twin::meter::Inspector;
use vmaf_twin::{BorrowedDevice, Chroma, Format, Request, Scorer};

use crate::boundary::{Failure, Result};
use crate::history::History;
use crate::log::{Level, log};
use crate::picture::Picture;

pub struct Stream {
    pub scorer: Scorer,
    inspector: Inspector,
    first_index: u32,
    pushed: u64,
    /// The name of a feature that reads U and V. Set only with a CUDA device, whose pictures may lack them.
    pub chroma_reader: Option<String>,
}

impl Stream {
    pub fn start(
        request: &Request,
        format: Format,
        device: Option<&BorrowedDevice>,
        first_index: u32,
    ) -> Result<Self> {
        if !first_index.is_multiple_of(request.subsample) {
            return Err(Failure::invalid(format!(
                "the first picture has index {first_index}, which n_subsample={} leaves out",
                request.subsample
            )));
        }
        let (scorer, chroma_reader) = match device {
            Some(device) => (
                Scorer::on_device(request, format, device)?,
                request
                    .chroma_reader()?
                    .filter(|_| format.chroma() != Chroma::Yuv400),
            ),
            None => (Scorer::new(request, format)?, None),
        };
        for warning in scorer.warnings() {
            log(Level::Warning, warning);
        }
        Ok(Self {
            scorer,
            inspector: Inspector::new(Some("leave out those that have no partner".into())),
            first_index,
            pushed: 0,
            chroma_reader,
        })
    }

    /// It fails only before the scorer has the pair, since the caller then keeps the pictures and may
    /// write to them. A scorer repeats its failure, so the next call reports one that comes later.
    pub fn push(&mut self, pair: [Arc<Picture>; 2], index: u32, history: &mut History) -> Result {
        self.collect(history)?;
        let next = u64::from(self.first_index) + self.pushed;
        if u64::from(index) != next {
            return Err(Failure::invalid(format!(
                "picture {index} is out of order: the next must be {next}"
            )));
        }
        let [reference, distorted] =
            pair.map(|picture| picture.frame(self.chroma_reader.as_deref()));
        let (reference, distorted) = (reference?, distorted?);
        if let Err(refusal) = self.scorer.push(reference.clone(), distorted.clone())
            && self.scorer.wait().is_ok()
        {
            return Err(refusal.into());
        }
        for warning in self.inspector.inspect([&reference, &distorted]) {
            log(Level::Warning, warning);
        }
        self.pushed += 1;
        Ok(())
    }

    /// Moves the scores that are ready into the history.
    pub fn collect(&mut self, history: &mut History) -> Result {
        while let Some(scores) = self.scorer.pull()? {
            // This cannot overflow, since each pair was pushed with a `u32` index.
            let index = self.first_index + scores.index() as u32;
            for (key, value) in scores.iter() {
                history.record(key, index, value);
            }
        }
        Ok(())
    }

    /// Waits for a value that the history lacks, if the pictures so far can give it.
    pub fn wait_for(
        &mut self,
        history: &mut History,
        key: &str,
        index: u32,
    ) -> Result<Option<f64>> {
        let position = index.checked_sub(self.first_index).map(u64::from);
        let Some(position) = position.filter(|&position| position < self.pushed) else {
            return Ok(None);
        };
        self.scorer.wait()?;
        self.collect(history)?;
        let early = || self.scorer.peek(key, position);
        Ok(history.get(key, index).or_else(early))
    }
}
