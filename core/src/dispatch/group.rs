//! The requests for one extractor that share a kernel.

use super::{Placed, Resolved};
use crate::backend::Kernels;
use crate::extractor::{Extraction, Finisher, MAX_VARIANTS, Options, Reads};
use crate::{Backend, ExtractorInfo, Format, Result};

pub(crate) struct Group<'a> {
    pub extractor: &'static ExtractorInfo,
    /// The instances' positions in the order of registration.
    pub instances: Vec<usize>,
    pub options: Vec<&'a Options>,
    pub reads: Reads,
}

impl<'a> Group<'a> {
    /// Those of the instances that were placed on a back end.
    pub fn all_on(backend: Backend, resolved: &'a Resolved, placed: &[Placed]) -> Vec<Self> {
        let mut groups = Vec::new();
        for extractor in crate::extractors() {
            let is_here = |&index: &usize| {
                placed[index].backend == backend
                    && resolved.instances[index].extractor.name == extractor.name
            };
            let here = Vec::from_iter((0..placed.len()).filter(is_here));
            groups.extend(here.chunks(MAX_VARIANTS).map(|instances| {
                let each = instances.iter().map(|&index| &resolved.instances[index]);
                Self {
                    extractor,
                    instances: instances.to_vec(),
                    options: each.clone().map(|instance| &instance.options).collect(),
                    reads: each
                        .map(|instance| instance.reads())
                        .fold(Reads::default(), Reads::and),
                }
            }));
        }
        groups
    }

    pub fn prepare(&self, format: Format) -> Result<Extraction> {
        (self.extractor.prepare)(&self.options, format)
    }

    /// As if nothing else were asked for.
    pub fn prepare_alone(&self, format: Format) -> Result<(Kernels, Vec<Box<dyn Finisher>>)> {
        let Extraction { kernel, finishers } = self.prepare(format)?;
        Ok((Kernels::of_one(kernel, self.reads), finishers))
    }
}
