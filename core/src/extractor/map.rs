//! Maps of where the damage is. A kernel gives one as further sums, one for each cell of a grid.

use crate::Format;

/// The side of a cell, in pixels.
pub(crate) const CELL: usize = 8;

/// Where one metric finds damage in a picture. Higher values are worse, and zero is none.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct DamageMap {
    /// The extractor's name, with any suffix that its options give its keys.
    pub metric: String,
    /// The side of a cell, in pixels. The cells at the right and at the bottom may be cut off.
    pub cell_size: u32,
    /// How many cells a row has.
    pub columns: u32,
    /// Row after row, in the metric's own unit.
    pub values: Vec<f32>,
}

/// The grid over a picture.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Cells {
    pub columns: usize,
    size: (usize, usize),
}

impl Cells {
    pub fn of(format: Format) -> Self {
        let size = format.component_size(0);
        Self {
            columns: size.0.div_ceil(CELL),
            size,
        }
    }

    pub fn rows(self) -> usize {
        self.size.1.div_ceil(CELL)
    }

    pub fn count(self) -> usize {
        self.columns * self.rows()
    }

    /// How many pixels a cell has.
    pub fn pixels(self, cell: usize) -> usize {
        let (left, top) = (cell % self.columns * CELL, cell / self.columns * CELL);
        CELL.min(self.size.0 - left) * CELL.min(self.size.1 - top)
    }

    /// `value` takes a cell's number. The scorer names the map.
    pub fn map(self, value: impl FnMut(usize) -> f32) -> DamageMap {
        DamageMap {
            metric: String::new(),
            cell_size: CELL as u32,
            columns: self.columns as u32,
            values: (0..self.count()).map(value).collect(),
        }
    }
}
