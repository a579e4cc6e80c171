//! The filter's inputs: the first rendition, the reference, and then any further renditions.

use vmaf_twin::meter::{Input, Side};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Pad(pub usize);

impl Pad {
    /// The one that is passed on.
    pub const MAIN: Self = Self(0);
    pub const REFERENCE: Self = Self(1);

    /// One side of the pairs of the rendition at this position.
    pub fn of(position: usize, side: Side) -> Self {
        match (side, position) {
            (Side::Reference, _) => Self::REFERENCE,
            (_, 0) => Self::MAIN,
            _ => Self(position + 1),
        }
    }

    /// The position of its rendition, unless it is the reference.
    pub fn position(self) -> Option<usize> {
        (self != Self::REFERENCE).then_some(self.0.saturating_sub(1))
    }

    pub fn input(self) -> Input {
        self.position().map_or(Input::Reference, Input::Distorted)
    }

    pub fn side(self) -> Side {
        self.input().side()
    }
}
