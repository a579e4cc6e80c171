//! The videos of one run.

use std::ops::{Deref, DerefMut};
use std::path::PathBuf;

use vmaf_twin::meter::{Input, Side};

use super::video::Video;
use crate::args::Args;
use crate::failure::Failure;

/// As a slice, it has the reference first, if there is one.
pub struct Videos {
    all: Vec<Video>,
    /// None or one.
    references: usize,
}

impl Videos {
    pub fn new(args: &Args, paths: &[PathBuf]) -> Self {
        let references = usize::from(!args.inspects());
        let video = |(position, path): (usize, &PathBuf)| {
            Video::new(args, Side::BOTH[usize::from(position >= references)], path)
        };
        Self {
            all: paths.iter().enumerate().map(video).collect(),
            references,
        }
    }

    pub fn reference(&self) -> Option<&Video> {
        self.all[..self.references].first()
    }

    pub fn distorted(&self) -> &[Video] {
        &self.all[self.references..]
    }

    /// The meter's name for the video at a position of the slice.
    pub fn input(&self, position: usize) -> Input {
        position
            .checked_sub(self.references)
            .map_or(Input::Reference, Input::Distorted)
    }

    /// Notes why the video at a position cannot be scored. That fails the run only if no other can go on.
    pub fn refuse(&self, position: usize, failure: Failure) -> Result<(), Failure> {
        let failure = self.all[position].refusal.get_or_init(|| failure);
        match self.input(position) {
            Input::Reference => Err(failure.clone()),
            _ if self
                .distorted()
                .iter()
                .any(|video| video.refusal.get().is_none()) =>
            {
                Ok(())
            }
            _ => Failure::join(
                self.distorted()
                    .iter()
                    .filter_map(|video| video.refusal.get().cloned()),
            ),
        }
    }

    pub fn has_a_stream(&self) -> bool {
        self.all.iter().any(Video::is_a_stream)
    }
}

impl Deref for Videos {
    type Target = [Video];

    fn deref(&self) -> &[Video] {
        &self.all
    }
}

impl DerefMut for Videos {
    fn deref_mut(&mut self) -> &mut [Video] {
        &mut self.all
    }
}
