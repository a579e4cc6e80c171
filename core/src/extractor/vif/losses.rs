//! VIF's map: the bits of the reference's information that each pixel loses, added over the scales.

use super::params::{SCALES, Sums};
use super::scalar::add_pixel;
use crate::backend::cpu::Work;
use crate::extractor::MAX_VARIANTS;
use crate::extractor::map::{CELL, Cells};

/// The first sum of the maps. Each gain limit has one.
pub const FIRST_CELL: usize = SCALES * Sums::COUNT;

/// Where one scale adds to the maps of some pairs.
#[derive(Clone, Copy)]
pub struct Losses<'a> {
    pub works: &'a [Work<'a>],
    pub cells: Cells,
    pub scale: usize,
    pub gain_limits: &'a [f64],
}

impl Losses<'_> {
    /// Takes what [`add_pixel`] takes, for pixels from `left` on, which is the start of a cell.
    pub fn add(&self, pair: usize, left: usize, y: usize, moments: &[[i32; 3]]) {
        let side = CELL >> self.scale;
        let first = FIRST_CELL + y / side * self.cells.columns + left / side;
        for (cell, pixels) in (first..).zip(moments.chunks(side)) {
            let mut lost = [0; MAX_VARIANTS];
            for &pixel in pixels {
                let mut sums = Sums::default();
                add_pixel(&mut sums, pixel, self.gain_limits);
                for (lost, kept) in lost.iter_mut().zip(sums.kept) {
                    *lost += (sums.information - kept).max(0) << (2 * self.scale);
                }
            }
            for (variant, &lost) in lost[..self.gain_limits.len()].iter().enumerate() {
                if lost > 0 {
                    self.works[pair].add(cell + variant * self.cells.count(), &[lost]);
                }
            }
        }
    }
}
