//! What an extractor declares that it reads. Only that is uploaded, downloaded or kept.

use std::ops::Range;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Reads {
    pub reference: bool,
    pub distorted: bool,
    /// U and V, besides Y.
    pub chroma: bool,
    /// How many reference frames before the current one.
    pub earlier_references: usize,
    /// The distorted frame before the current one.
    pub earlier_distorted: bool,
    /// How many earlier pairs bear on it through its own state, for which no frame is kept.
    pub remembered: usize,
}

impl Reads {
    /// Y of both pictures.
    pub const LUMA: Self = Self {
        reference: true,
        distorted: true,
        chroma: false,
        earlier_references: 0,
        earlier_distorted: false,
        remembered: 0,
    };

    /// Y of the current reference, and of this many before it.
    pub const fn references(earlier: usize) -> Self {
        Self {
            distorted: false,
            earlier_references: earlier,
            ..Self::LUMA
        }
    }

    pub const fn with_chroma(self, chroma: bool) -> Self {
        Self { chroma, ..self }
    }

    /// All that either reads.
    pub fn and(self, other: Self) -> Self {
        Self {
            reference: self.reference || other.reference,
            distorted: self.distorted || other.distorted,
            chroma: self.chroma || other.chroma,
            earlier_references: self.earlier_references.max(other.earlier_references),
            earlier_distorted: self.earlier_distorted || other.earlier_distorted,
            remembered: self.remembered.max(other.remembered),
        }
    }

    /// The pictures of a pair that are read: 0 is the reference, and 1 the distorted one.
    pub fn inputs(self) -> Range<usize> {
        usize::from(!self.reference)..1 + usize::from(self.distorted)
    }

    /// How many pairs before a scored one, and how many after it, bear on its values. Motion is
    /// smoothed over neighbours on both sides, whose own motion looks back as far again.
    pub fn context(self) -> (usize, usize) {
        let history = self.earlier_references.max(self.earlier_distorted.into());
        (self.remembered.max(2 * history), history)
    }
}
