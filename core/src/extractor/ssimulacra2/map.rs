//! The map of the damage: the weighted error that the picture would have if all of it were like one cell.

use super::params::MAP_UNIT;
use super::weights::WEIGHTS;
use super::{ERRORS, Pyramid, SUMS_OF_SCALE};
use crate::DamageMap;
use crate::extractor::map::{CELL, Cells};

/// Where one scale adds up its pixels' weighted errors.
#[derive(Clone, Copy)]
pub(super) struct Grid {
    pub first_sum: usize,
    /// In the scale's own pixels. At the coarsest scales one pixel covers several cells of the map.
    pub side: usize,
    pub columns: usize,
    rows: usize,
}

impl Grid {
    pub fn of_scales(sizes: &[(usize, usize)]) -> Vec<Self> {
        let mut next_sum = sizes.len() * SUMS_OF_SCALE;
        let grid = |(scale, &(width, height)): (usize, &(usize, usize))| {
            let side = (CELL >> scale).max(1);
            let (first_sum, columns, rows) =
                (next_sum, width.div_ceil(side), height.div_ceil(side));
            next_sum += columns * rows;
            Self {
                first_sum,
                side,
                columns,
                rows,
            }
        };
        sizes.iter().enumerate().map(grid).collect()
    }

    pub fn end(&self) -> usize {
        self.first_sum + self.columns * self.rows
    }

    /// The sum that holds a pixel of this scale.
    pub fn sum_at(&self, x: usize, y: usize) -> usize {
        self.first_sum + y / self.side * self.columns + x / self.side
    }
}

/// An error that is the same everywhere is both its own mean and its own 4-norm.
pub(super) fn weights(channel: usize, scale: usize) -> [f32; ERRORS / 2] {
    let both = WEIGHTS[channel][scale];
    std::array::from_fn(|kind| (both[kind] + both[ERRORS / 2 + kind]) as f32 * MAP_UNIT)
}

pub(super) fn of_sums(pyramid: &Pyramid, sums: &[i64]) -> DamageMap {
    let cells = Cells::of(pyramid.format);
    cells.map(|cell| {
        let scales = pyramid.grids.iter().zip(&pyramid.sizes).enumerate();
        let errors = scales.map(|(scale, (grid, &(width, height)))| {
            let [x, y] =
                [cell % cells.columns, cell / cells.columns].map(|at| (at * CELL) >> scale);
            let pixels = grid.side.min(width - x) * grid.side.min(height - y);
            sums[grid.sum_at(x, y)] as f32 / pixels as f32
        });
        errors.sum::<f32>() / MAP_UNIT
    })
}
