//! The sizes at which the pictures are compared, and how each comes from the one before.

use super::params::SIDE;
use super::{cpu, gpu};
use crate::Format;
use crate::backend::cpu::Work;
use crate::backend::gpu::Passes;
use crate::extractor::Kernel;

/// For each level: what luminance, contrast, structure and their product lack from 1.
pub(super) const SUMS: usize = 4;

#[derive(Clone, Copy)]
pub(super) enum Shrink {
    /// The mean of squares with this side.
    Average(usize),
    /// The wavelet's low-pass filter at every second place.
    Halve,
}

#[derive(Clone, Copy)]
pub(super) struct Level {
    pub size: (usize, usize),
    /// None for the pictures as they are.
    pub shrink: Option<Shrink>,
}

impl Level {
    fn of_pictures(format: Format) -> Self {
        Self {
            size: format.component_size(0),
            shrink: None,
        }
    }

    fn shrunk(self, shrink: Shrink) -> Self {
        let factor = match shrink {
            Shrink::Average(side) => side,
            Shrink::Halve => 2,
        };
        // As in libvmaf, an odd length gains one whatever the factor.
        let length = |length: usize| length / factor + length % 2;
        Self {
            size: (length(self.size.0), length(self.size.1)),
            shrink: Some(shrink),
        }
    }

    /// The places across and down at which the whole window fits.
    pub fn windows(&self) -> (usize, usize) {
        (
            self.size.0 + 1 - SIDE as usize,
            self.size.1 + 1 - SIDE as usize,
        )
    }
}

pub(super) struct Pyramid {
    pub format: Format,
    pub levels: Vec<Level>,
}

impl Pyramid {
    /// One level, smaller than the pictures by a factor.
    pub fn shrunk(format: Format, factor: usize) -> Self {
        let level = match (Level::of_pictures(format), factor) {
            (level, 1) => level,
            (level, _) => level.shrunk(Shrink::Average(factor)),
        };
        Self {
            format,
            levels: vec![level],
        }
    }

    pub fn halving(format: Format, count: usize) -> Self {
        let next = |level: &Level| Some(level.shrunk(Shrink::Halve));
        let levels = std::iter::successors(Some(Level::of_pictures(format)), next);
        Self {
            format,
            levels: levels.take(count).collect(),
        }
    }
}

impl Kernel for Pyramid {
    fn sums(&self) -> usize {
        SUMS * self.levels.len()
    }

    fn scratch_words(&self) -> usize {
        let stored = self.levels.iter().filter(|level| level.shrink.is_some());
        stored.map(|level| 2 * level.size.0 * level.size.1).sum()
    }

    fn run_on_cpu(&self, work: &Work, scratch: &mut [u32]) {
        cpu::run(work, &self.levels, bytemuck::cast_slice_mut(scratch));
    }

    fn add_passes(&self, passes: &mut Passes) {
        gpu::add_passes(self, passes);
    }
}
