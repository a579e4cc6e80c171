//! The earlier frames that kernels read.

use super::MAX_HISTORY;
use crate::FrameImport;
use crate::extractor::Reads;

/// What an executor remembers of each rendition.
pub(crate) struct Renditions<T> {
    reads: Reads,
    all: Vec<Rendition<T>>,
}

pub(crate) struct Rendition<T> {
    pub references: History<T>,
    pub distorted: History<T>,
    pairs: u32,
    costliest_import: FrameImport,
}

impl<T> Rendition<T> {
    /// Counts a pair, and returns its age: how many came before it since the history was forgotten.
    pub fn next_age(&mut self) -> u32 {
        let age = self.pairs;
        self.pairs = age.wrapping_add(1);
        age
    }
}

impl<T: Clone> Renditions<T> {
    pub fn new(reads: Reads) -> Self {
        Self {
            reads,
            all: Vec::new(),
        }
    }

    pub fn get(&mut self, rendition: usize) -> &mut Rendition<T> {
        while self.all.len() <= rendition {
            self.all.push(Rendition {
                references: History::new(self.reads.earlier_references),
                distorted: History::new(self.reads.earlier_distorted.into()),
                pairs: 0,
                costliest_import: FrameImport::Direct,
            });
        }
        &mut self.all[rendition]
    }

    pub fn note_import(&mut self, rendition: usize, import: FrameImport) {
        let own = self.get(rendition);
        own.costliest_import = own.costliest_import.max(import);
    }

    pub fn costliest_import(&self, rendition: usize) -> FrameImport {
        self.all
            .get(rendition)
            .map_or(FrameImport::Direct, |own| own.costliest_import)
    }

    pub fn forget_history(&mut self, rendition: usize) {
        let own = self.get(rendition);
        own.references.clear();
        own.distorted.clear();
        own.pairs = 0;
    }
}

/// The latest frames of one input, in whatever form a back end reads them.
pub(crate) struct History<T> {
    newest_first: [Option<T>; MAX_HISTORY],
    depth: usize,
}

impl<T: Clone> History<T> {
    pub fn new(depth: usize) -> Self {
        Self {
            newest_first: [const { None }; MAX_HISTORY],
            depth,
        }
    }

    /// Records a frame, and returns those before it. `current` takes the place of any that do not exist.
    pub fn advance(&mut self, current: &T) -> [T; MAX_HISTORY] {
        let earlier = self
            .newest_first
            .clone()
            .map(|frame| frame.unwrap_or_else(|| current.clone()));
        if let Some(oldest) = self.newest_first[..self.depth].last_mut() {
            *oldest = Some(current.clone());
            self.newest_first[..self.depth].rotate_right(1);
        }
        earlier
    }

    pub fn clear(&mut self) {
        *self = Self::new(self.depth);
    }
}
