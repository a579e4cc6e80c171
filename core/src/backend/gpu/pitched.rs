//! How the kernels that are compiled as C++ find their pictures: by addresses and pitches.

use super::{PICTURES, Picture, Submission};
use crate::{Format, Layout, Result};

/// `Picture` in cpp.h.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct Components {
    components: [u64; 3],
    pitches: [u32; 3],
    chroma_step: u32,
    shift: u32,
    max: u32,
}

impl Components {
    /// Takes each plane's address and pitch.
    pub fn new(format: Format, layout: Layout, planes: [(u64, usize); 3]) -> Self {
        let placements = [0, 1, 2].map(|component| format.placement(layout, component));
        Self {
            components: placements
                .map(|at| planes[at.plane].0 + (at.first * format.sample_bytes()) as u64),
            pitches: placements.map(|at| planes[at.plane].1 as u32),
            chroma_step: placements[1].step as u32,
            shift: placements[0].shift,
            max: format.max_sample(),
        }
    }

    /// Takes a buffer's address, and each plane's start in it and pitch.
    pub fn in_buffer(
        format: Format,
        layout: Layout,
        address: u64,
        planes: [(usize, usize); 3],
    ) -> Self {
        Self::new(
            format,
            layout,
            planes.map(|(start, pitch)| (address + start as u64, pitch)),
        )
    }
}

/// `Pictures` in cpp.h.
#[repr(C)]
pub(crate) struct Inputs {
    pictures: [Components; PICTURES],
    state: u64,
    age: u32,
}

impl Inputs {
    /// Takes the state's address, or zero if there is no state.
    pub fn new<S>(
        submission: &Submission<S>,
        state: u64,
        locate: impl Fn(&Picture<S>) -> Result<Components>,
    ) -> Result<Self> {
        let mut pictures = [Components::default(); PICTURES];
        for (components, picture) in pictures.iter_mut().zip(&submission.pictures) {
            *components = locate(picture)?;
        }
        Ok(Self {
            pictures,
            state,
            age: submission.age,
        })
    }
}
