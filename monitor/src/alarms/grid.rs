//! A picture as the mean luma of a few thousand cells, in which noise averages out.

use super::picture::Picture;
use super::viewer::THUMBNAIL;

/// The side of a cell, in pixels of the thumbnail.
const SIDE: usize = 4;
const COLUMNS: usize = THUMBNAIL.0 / SIDE;
const ROWS: usize = THUMBNAIL.1 / SIDE;
const CELLS: usize = COLUMNS * ROWS;

/// The brightest level that is black. It allows for limited range that is tagged as full.
const BLACK: f32 = 20.0;
/// A cell that is this much above or below the rest of a black picture shows something.
const VISIBLE: f32 = 3.0;
/// The most cells that a logo or a clock takes.
const LOGO: usize = CELLS / 20;
/// A cell whose pixels are within this of each other is flat.
const FLAT: f32 = 1.5;

/// The cells, row after row.
#[derive(Clone)]
pub struct Grid {
    cells: Vec<f32>,
    /// The share of the cells that are flat.
    pub flatness: f32,
}

impl Grid {
    pub fn of(thumbnail: &Picture) -> Self {
        let mut flat = 0;
        let cells = Vec::from_iter((0..CELLS).map(|cell| {
            let corner = (cell / COLUMNS * thumbnail.width + cell % COLUMNS) * SIDE;
            let rows = thumbnail.luma[corner..].chunks(thumbnail.width).take(SIDE);
            let (mut sum, mut least, mut most) = (0.0, f32::MAX, 0.0);
            for &luma in rows.flat_map(|row| &row[..SIDE]) {
                (sum, least, most) = (sum + luma, luma.min(least), luma.max(most));
            }
            flat += usize::from(most - least < FLAT);
            sum / (SIDE * SIDE) as f32
        }));
        Self {
            cells,
            flatness: flat as f32 / CELLS as f32,
        }
    }

    /// Whether it is dark and shows nothing, except for something small in a corner.
    pub fn is_black(&self) -> bool {
        let median = self.quartile(2);
        let mut visible = (0..CELLS).filter(|&cell| (self.cells[cell] - median).abs() > VISIBLE);
        let is_in_corner = |cell: usize| {
            let is_outer = |at: usize, size: usize| at < size / 3 || at >= size - size / 3;
            is_outer(cell % COLUMNS, COLUMNS) && is_outer(cell / COLUMNS, ROWS)
        };
        median <= BLACK && visible.clone().count() <= LOGO && visible.all(is_in_corner)
    }

    /// The interquartile range of the cells. It is small in a dark scene and on a plain background.
    pub fn contrast(&self) -> f32 {
        self.quartile(3) - self.quartile(1)
    }

    fn quartile(&self, number: usize) -> f32 {
        let mut cells = self.cells.clone();
        *cells
            .select_nth_unstable_by(number * CELLS / 4, f32::total_cmp)
            .1
    }

    /// The share of the cells that have changed by more than `limit` since `earlier`.
    pub fn changed_share(&self, earlier: &Self, limit: f32) -> f32 {
        let changed = self.changes(earlier).filter(|change| change.abs() > limit);
        changed.count() as f32 / CELLS as f32
    }

    /// What each cell has gained since `earlier`.
    pub fn changes<'a>(&'a self, earlier: &'a Self) -> impl Iterator<Item = f32> + Clone + 'a {
        self.cells
            .iter()
            .zip(&earlier.cells)
            .map(|(now, before)| now - before)
    }

    /// Each cell less the mean of all.
    pub fn detail(&self) -> impl Iterator<Item = f32> + Clone {
        let mean = self.cells.iter().sum::<f32>() / CELLS as f32;
        self.cells.iter().map(move |cell| cell - mean)
    }
}
