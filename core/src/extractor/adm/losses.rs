//! ADM's map: how much of the reference's weighted detail is lost or masked, added over bands and scales.
//! It is zero in the borders that ADM does not score.

use super::params::{COARSE_MAP_SHIFT, FINE_MAP_SHIFT, SCALES, Scale, Sums};
use super::scalar::{Bands, excess, weigh};
use crate::backend::cpu::Work;
use crate::extractor::map::Cells;

/// The first sum of the maps. Each variant has one.
pub const FIRST_CELL: usize = SCALES * Sums::COUNT;
/// A cell's sum if each of its 16 finest positions loses one unit of weighted detail.
pub const UNIT: f32 = (16 << 16) as f32;

/// One position of a scale, for one variant.
pub struct Position {
    pub reference: Bands,
    /// The weighted magnitudes of what is kept, and the threshold that the added part sets for them.
    pub kept: Bands,
    pub threshold: i32,
}

/// Where the scales add to the maps of some pairs.
#[derive(Clone, Copy)]
pub struct Losses<'a> {
    pub works: &'a [Work<'a>],
    pub cells: Cells,
}

impl Losses<'_> {
    pub fn add(
        &self,
        scale: &Scale,
        [pair, variant]: [usize; 2],
        [x, y]: [usize; 2],
        at: Position,
    ) {
        let detail = weigh(scale, at.reference, scale.variants[variant].weights.fixed).magnitudes;
        let lost = |band: usize| {
            let visible = excess(scale, band, at.kept[band], at.threshold);
            let shift = match scale.index {
                0 => FINE_MAP_SHIFT[band],
                index => COARSE_MAP_SHIFT[index - 1],
            };
            (i64::from(detail[band]) - visible).max(0) >> shift
        };
        let lost = (lost(0) + lost(1) + lost(2)) << (2 * scale.index.min(2));
        if lost == 0 {
            return;
        }
        // A position of the coarsest scale covers two by two cells.
        let cells = |at: usize| (at << scale.index) / 4..=(((at + 1) << scale.index) - 1) / 4;
        let first = FIRST_CELL + variant * self.cells.count();
        for row in cells(y).filter(|&row| row < self.cells.rows()) {
            for column in cells(x).filter(|&column| column < self.cells.columns) {
                self.works[pair].add(first + row * self.cells.columns + column, &[lost]);
            }
        }
    }
}
