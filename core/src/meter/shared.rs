//! What all the distorted inputs of a meter have in common.

use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use super::mismatches::Suitability;
use super::outputs::Outputs;
use super::pacer::Pacer;
use super::prepare::PreparedReference;
use super::survey::Recorders;
use super::{InputInfo, ModelInfo, Overload, Pairing, Settings};
use crate::backend::cpu::Cpu;
use crate::backend::{InFlight, Sharing};
use crate::dispatch::Resolved;
use crate::error::bail;
use crate::extractor::Stream;
use crate::scorer::Setup;
use crate::{BackendChoice, BorrowedDevice, Format, Result, Threads};
use crate::{Description, Ratio};

pub(super) struct Shared {
    pub settings: Settings,
    pub reference: Option<InputInfo>,
    pub models: Vec<ModelInfo>,
    /// The range with the pairs around it that motion needs, or all of the stream.
    pub needed: Range<u64>,
    pub outputs: Outputs,
    pub is_live: bool,
    /// When the host received the latest frame, if it says.
    pub arrival: Option<Instant>,
    pub renditions: usize,
    /// Whether any extractor, or the host, reads U and V.
    pub reads_chroma: bool,
    pub suitability: Suitability,
    sharing: Arc<Sharing>,
    /// The latest reference that a rendition has prepared, for the others.
    pub prepared_reference: Option<PreparedReference>,
    pub reference_recorders: Recorders,
}

/// How many pairs around a range bear on its values. That can depend on the frames' rate, and no frame
/// has come yet, so this allows for any rate up to the one that the host states.
fn widest_context(settings: &Settings, reference: &Option<InputInfo>) -> Result<(usize, usize)> {
    if settings.range.is_none() {
        return Ok((0, 0));
    }
    let stated = reference.as_ref().and_then(|info| info.description?.rate);
    let description = Description {
        rate: stated.or(Ratio::new(Stream::MAX_RATE, 1)),
        ..Description::default()
    };
    let mut resolved = Resolved::new(&settings.request)?;
    let with_no_rate = resolved.reads();
    resolved.describe([description; 2], &settings.request);
    Ok(resolved.reads().and(with_no_rate).context())
}

impl Shared {
    pub fn new(
        settings: Settings,
        reference: Option<InputInfo>,
        renditions: usize,
    ) -> Result<Self> {
        let resolved = Resolved::new(&settings.request)?;
        settings.check_limits()?;
        if renditions == 0 {
            bail!(Request, "there is no distorted input to measure");
        }
        if reference.is_none()
            && let Some(subject) = resolved.first_to_ask(|instance| instance.reads().reference)
        {
            bail!(Request, "{subject} needs a reference, and there is none");
        }
        if renditions > 1
            && let Some(subject) = resolved.first_to_ask(|instance| instance.options.writes_files())
        {
            bail!(
                Request,
                "{subject} would write the files of every distorted input to one folder"
            );
        }
        if settings.pairing == Pairing::Survey {
            if settings.surveys.len() != renditions {
                bail!(
                    Request,
                    "pairing by a survey needs one for each of the {renditions} distorted inputs"
                );
            }
            if settings.range.is_some()
                && (renditions > 1 || settings.surveys[0].missing().is_none())
            {
                bail!(
                    Request,
                    "a range needs one distorted input, and a survey of the whole videos"
                );
            }
        }
        let models = resolved.models.iter().zip(&settings.request.models);
        let models = models.map(|(bound, spec)| ModelInfo {
            key: bound.name.clone(),
            source: spec.source(),
            sha256: bound.model.sha256.clone(),
            options: spec.options(),
        });
        let (range, (before, after)) = (
            settings.scored_range(),
            widest_context(&settings, &reference)?,
        );
        Ok(Self {
            models: models.collect(),
            // One more pair shows whether the stream goes on after the range.
            needed: range.start.saturating_sub(before as u64)
                ..range.end.saturating_add(after.max(1) as u64),
            outputs: Outputs::open(&settings, renditions)?,
            reads_chroma: resolved.reads().chroma || settings.returns_pictures,
            settings,
            reference,
            is_live: false,
            arrival: None,
            renditions,
            suitability: Suitability::of(&resolved),
            sharing: Arc::new(Sharing::new(renditions)),
            prepared_reference: None,
            reference_recorders: Recorders::default(),
        })
    }

    /// Whether a measurement that begins now would skip pairs under overload.
    pub fn would_skip(&self) -> bool {
        match self.settings.overload {
            Overload::Auto => self.is_live && self.settings.range.is_none(),
            overload => overload == Overload::Skip,
        }
    }

    /// Of the devices that the frames lie on, the one to score on: that of the back end which the
    /// request names, or else the first.
    pub fn pick_device(
        &self,
        devices: impl IntoIterator<Item = BorrowedDevice>,
    ) -> Option<BorrowedDevice> {
        let is_named = |device: &BorrowedDevice| {
            self.settings.request.backend == BackendChoice::Named(device.backend())
        };
        devices.into_iter().min_by_key(|device| !is_named(device))
    }

    /// The threads of every rendition. With one thread the caller computes, unless it must never wait.
    fn threads(&mut self) -> Result<Option<Threads>> {
        let count = self.settings.request.threads;
        if self.settings.threads.is_none()
            && (self.would_skip() || Threads::resolve_count(count)? > 1)
        {
            self.settings.threads = Some(Threads::new(count)?);
        }
        Ok(self.settings.threads.clone())
    }

    pub fn cpu(&mut self) -> Result<Cpu> {
        Ok(Cpu::on(self.threads()?, self.settings.request.cpumask))
    }

    pub fn start_pacer(
        &mut self,
        format: Format,
        device: Option<&BorrowedDevice>,
    ) -> Result<Pacer> {
        let may_skip = self.would_skip();
        // More pairs keep a card busy while the host's thread does other work. Features can need too much
        // memory for that.
        let deepens = self.settings.may_hold_more_cuda_frames
            && device.is_some_and(|device| device.backend() == crate::Backend::Cuda)
            && self.settings.request.features.is_empty()
            && !(may_skip || self.is_live || self.settings.pairing == Pairing::Content);
        let setup = Setup {
            threads: self.threads()?,
            in_flight: match self.settings.pairs_in_flight {
                Some(pairs) => InFlight::Exactly(pairs),
                None if self.settings.may_hold_many_frames && !may_skip => InFlight::Many,
                None if deepens => InFlight::Exactly(8),
                None => InFlight::Usual,
            },
            // Live renditions are seldom at the same frame, and one must never wait for another.
            sharing: (self.renditions > 1 && !may_skip).then(|| self.sharing.clone()),
            first_index: self.needed.start,
            range: self.settings.scored_range(),
            descriptions: Default::default(),
        };
        Pacer::new(&self.settings.request, format, device, setup, may_skip)
    }
}
