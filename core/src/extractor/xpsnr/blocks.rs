//! The grid of blocks, and the weight that each gets from its activity.

use std::ops::Range;

use super::params::{SPATIAL, SUMS_OF_BLOCK, TEMPORAL};
use crate::Format;

const UHD_PIXELS: f64 = 3840.0 * 2160.0;
/// Larger pictures have their activity measured on cells of 2x2 pixels.
const MOST_PIXELS_AT_FULL_SIZE: usize = 2048 * 1152;
/// Larger pictures do not have their weights smoothed.
const MOST_PIXELS_SMOOTHED: usize = 640 * 480;
/// With cells of 2x2, FFmpeg takes a last column of blocks that is no wider for spatially flat.
const NARROW_BLOCK: usize = 14;

pub(super) type BlockSums = [i64; SUMS_OF_BLOCK as usize];

#[derive(Clone, Copy)]
pub(super) struct Blocks {
    pub format: Format,
    /// In luma pixels.
    pub side: usize,
    pub columns: usize,
    pub rows: usize,
    /// The side of the cells whose activity is measured: 1 or 2.
    pub cell: usize,
    /// False for pictures of under 2025 pixels, which get plain PSNR.
    is_weighted: bool,
}

impl Blocks {
    pub fn new(format: Format) -> Self {
        let (width, height) = format.component_size(0);
        // 128 at 2160p, so that every size has about as many blocks.
        let side = 4 * (32.0 * (format.pixels() as f64 / UHD_PIXELS).sqrt()).round() as usize;
        let (is_weighted, side) = (side > 0, if side > 0 { side } else { 64 });
        Self {
            format,
            side,
            columns: width.div_ceil(side),
            rows: height.div_ceil(side),
            cell: 1 + usize::from(format.pixels() > MOST_PIXELS_AT_FULL_SIZE),
            is_weighted,
        }
    }

    pub fn count(&self) -> usize {
        self.columns * self.rows
    }

    pub fn components(&self) -> usize {
        if self.format.has_chroma() { 3 } else { 1 }
    }

    /// A block's width and height in one component.
    pub fn size(&self, component: usize) -> (usize, usize) {
        let (across, down) = match component {
            0 => (0, 0),
            _ => self.format.chroma().shifts(),
        };
        (self.side >> across, self.side >> down)
    }

    /// The part of a span of luma at which the spatial filter stays inside a picture of this length.
    pub fn interior(&self, span: Range<usize>, length: usize) -> Range<usize> {
        span.start.max(self.cell)..span.end.min(length.saturating_sub(self.cell))
    }

    /// Fills `weights` for a frame that has this many frames before it, of at most two.
    pub fn weigh(&self, sums: &[BlockSums], earlier: usize, weights: &mut [f64]) {
        if !self.is_weighted {
            return weights.fill(1.0);
        }
        for (index, (weight, sums)) in weights.iter_mut().zip(sums).enumerate() {
            *weight = self.activity(index, sums, earlier).recip();
        }
        if self.format.pixels() <= MOST_PIXELS_SMOOTHED {
            smooth(weights, self.columns);
        }
    }

    /// The activity of a typical picture, by which the weighted errors are multiplied.
    pub fn typical_activity(&self) -> f64 {
        if !self.is_weighted {
            return 1.0;
        }
        let scale = (self.format.pixels() as f64 / UHD_PIXELS).sqrt();
        (f64::from(1 << (2 * self.format.depth() - 5)) / scale).sqrt()
    }

    fn activity(&self, index: usize, sums: &BlockSums, earlier: usize) -> f64 {
        let (width, height) = self.format.component_size(0);
        let span =
            |place: usize, length: usize| place * self.side..length.min((place + 1) * self.side);
        let (across, down) = (
            span(index % self.columns, width),
            span(index / self.columns, height),
        );
        // Only a block at the edge loses a margin, even if that block is narrower than the margin.
        let measured = |span: &Range<usize>, length| {
            let edges = usize::from(span.start == 0) + usize::from(span.end == length);
            span.len().saturating_sub(edges * self.cell)
        };
        let filtered = measured(&across, width) * measured(&down, height);
        if filtered == 0 {
            return 1.0;
        }
        let spatial = match self.cell == 2 && across.len() <= NARROW_BLOCK {
            true => 0.0,
            false => sums[SPATIAL as usize] as f64 / filtered as f64,
        };
        let temporal =
            sums[TEMPORAL as usize + earlier] as f64 / (across.len() * down.len()) as f64;
        (spatial + 2.0 * temporal).max(f64::from(1 << (self.format.depth() - 6)))
    }
}

/// Lowers each weight, in reading order, to the largest of those to its left, to its right and above it.
fn smooth(weights: &mut [f64], columns: usize) {
    let last = weights.len() - 1;
    for index in 0..=last {
        let column = index % columns;
        // FFmpeg leaves the last block of a single row as it is.
        if index == last && last <= columns {
            break;
        }
        let neighbours = [
            (column > 0).then(|| index - 1),
            (column + 1 < columns).then_some(index + 1),
            index.checked_sub(columns),
        ];
        let largest = neighbours.into_iter().flatten().map(|at| weights[at]);
        if let Some(largest) = largest.reduce(f64::max) {
            weights[index] = weights[index].min(largest);
        }
    }
}
