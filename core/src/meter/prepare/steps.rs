//! The steps that a recipe is made of. The CPU carries them out, and a device lists them as passes.

use super::area::Area;
use super::bicubic::Taps;
use super::params::WEIGHT_BITS;
use crate::{Orientation, Result};

/// One component of the source picture, upright.
#[derive(Clone, Copy)]
pub(super) struct Part {
    pub component: usize,
    pub orientation: Orientation,
    /// The size of all of the upright component, and what is kept of it.
    pub whole: (usize, usize),
    pub area: Area,
}

/// Planes are on the scale of 16 bits. Every step is in integers, so that all processors give the same bits.
pub(super) trait Steps {
    type Plane;

    fn load(&mut self, part: Part) -> Result<Self::Plane>;

    /// The sum of planes of this size, each times its weight, and a constant. Those are from [`fixed`].
    fn mix(
        &mut self,
        size: (usize, usize),
        terms: &[(&Self::Plane, i64)],
        constant: i64,
    ) -> Result<Self::Plane>;

    fn scale_across(&mut self, plane: &Self::Plane, taps: &Taps) -> Result<Self::Plane>;

    fn scale_down(&mut self, plane: &Self::Plane, taps: &Taps) -> Result<Self::Plane>;

    /// Rounds it to the target's depth, as this component of the result.
    fn store(&mut self, plane: &Self::Plane, component: usize);
}

pub(super) fn fixed(weight: f64) -> i64 {
    (weight * f64::from(1 << WEIGHT_BITS)).round() as i64
}
