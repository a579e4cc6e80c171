//! The kernel behind pairing by content: the sum of each cell of a grid over a part of one picture.
//! It gives no score, so it is not in the registry.

mod params;

use std::ops::Range;

use super::Kernel;
use crate::backend::cpu::Work;
use crate::backend::gpu::Passes;
use crate::meter::Area;

include!(concat!(env!("OUT_DIR"), "/fingerprint_cells.rs"));

pub(crate) const GRID: usize = params::GRID as usize;

pub(crate) struct Cells {
    pub component: usize,
    /// In that component's own samples.
    pub area: Area,
}

/// A cell's columns or rows. In a picture smaller than the grid, cells share them.
pub(crate) fn span(cell: usize, size: usize) -> Range<usize> {
    let start = cell * size / GRID;
    start..((cell + 1) * size / GRID).max(start + 1)
}

impl Cells {
    /// What makes each cell's sum its mean, on the scale of 8 bits.
    pub fn divisors(area: Area, depth: u32) -> Vec<f32> {
        let (width, height) = area.size();
        let samples = |cell| span(cell % GRID, width).len() * span(cell / GRID, height).len();
        Vec::from_iter((0..GRID * GRID).map(|cell| (samples(cell) << (depth - 8)) as f32))
    }
}

impl Kernel for Cells {
    fn sums(&self) -> usize {
        GRID * GRID
    }

    fn scratch_words(&self) -> usize {
        2 * self.area.width
    }

    fn run_on_cpu(&self, work: &Work, scratch: &mut [u32]) {
        let ([picture, _], area) = (work.pair(self.component), self.area);
        let (columns, row) = scratch.split_at_mut(area.width);
        let row = &mut bytemuck::cast_slice_mut(row)[..area.width];
        for cell_row in 0..GRID {
            columns.fill(0);
            work.cpu.isa.compile(
                #[inline(always)]
                || {
                    for y in span(cell_row, area.height) {
                        picture.read(area.x, area.y + y, row);
                        for (column, &sample) in columns.iter_mut().zip(&*row) {
                            *column += u32::from(sample);
                        }
                    }
                },
            );
            let sums: [i64; GRID] = std::array::from_fn(|cell| {
                let columns = &columns[span(cell, area.width)];
                columns.iter().copied().map(i64::from).sum()
            });
            work.add(cell_row * GRID, &sums);
        }
    }

    fn add_passes(&self, passes: &mut Passes) {
        let params = Params {
            component: self.component as i32,
            left: self.area.x as i32,
            top: self.area.y as i32,
            width: self.area.width as i32,
            height: self.area.height as i32,
            sums: passes.sum(0),
        };
        passes.add(&CELLS, (GRID, GRID), (1, 1), params);
    }
}
