//! VIF on vectors. A tile stays in the cache from its samples to its sums, and goes eight rows at a
//! step. Every filter runs on 16-bit values: wider ones go as their two halves.

mod columns;
mod filter;
mod information;
mod rows;

use super::Strip;
use crate::backend::cpu::Workspace;
use crate::backend::cpu::simd::{MAX_LANES, Vector, prefetch};
use columns::{Columns, Filtered, Step};
use information::{DistortedSums, Pending, ReferenceSums};
use rows::ReferenceBlock;

/// Columns of output in a tile, and of input.
const TILE: usize = 640;
const SPAN: usize = TILE + 4 * MAX_LANES;
const ROWS: usize = 8;

/// Neighbouring columns in four phases: lane `i` of phase `k` is column `4 i + k`. A filter along a
/// row thus uses each vector that it loads for four outputs.
type Block<V> = [V; 4];
/// A row of samples, with room for a block at any position.
type SampleLine = [u16; SPAN + 4 * MAX_LANES];
/// A row of 16-bit values: the first two phases of its blocks, and the other two.
type Line = [[u16; SPAN / 2 + 2 * MAX_LANES]; 2];

/// The first column of each block, in a form that tells the compiler that it is inside a line.
#[inline(always)]
fn blocks<V: Vector>(width: usize) -> impl Iterator<Item = usize> {
    (0..width.div_ceil(4 * V::LANES)).map(|block| (4 * V::LANES * block).min(SPAN - 4 * V::LANES))
}

#[inline(always)]
pub(super) fn run<V: Vector>(strip: Strip) {
    match (strip.scale.window.len().div_ceil(2), strip.scale.depth) {
        (9, 8) => run_tiles::<V, false, 9>(strip),
        (9, _) => run_tiles::<V, true, 9>(strip),
        (5, _) => run_tiles::<V, true, 5>(strip),
        (3, _) => run_tiles::<V, true, 3>(strip),
        _ => run_tiles::<V, true, 2>(strip),
    }
}

#[inline(always)]
fn run_tiles<V: Vector, const WIDE: bool, const PAIRS: usize>(strip: Strip) {
    let Strip {
        scale,
        gain_limits,
        pictures,
        rows,
        shrunk,
        sums,
        losses,
    } = strip;
    let (radius, most_blocks, shrunk_width) = (PAIRS - 1, SPAN / 4 / V::LANES, scale.width / 2);
    // Constants, where they can be.
    let depth = match (WIDE, PAIRS) {
        (false, _) => 8,
        (_, 9) => scale.depth,
        _ => 16,
    };
    let for_a_block = pictures.len() * size_of::<[Columns<V>; 2]>()
        + ROWS * size_of::<ReferenceBlock<V>>()
        + size_of::<Pending<V>>();
    let for_a_row = size_of::<SampleLine>() + 6 * size_of::<Line>();
    let mut workspace = Workspace::new(most_blocks * for_a_block + ROWS * for_a_row);
    let mut room = workspace.room();
    let rings = room.take::<[Columns<V>; 2]>(pictures.len() * most_blocks);
    let kept = room.take::<ReferenceBlock<V>>(ROWS * most_blocks);
    let pending = room.take::<Pending<V>>(most_blocks);
    let samples = &mut room.take::<[SampleLine; ROWS]>(1)[0];
    let mut filtered = Filtered {
        lines: &mut room.take(1)[0],
        shrunk: &mut room.take(1)[0],
    };

    let steps_ahead = (2 * radius).div_ceil(ROWS);
    for left in (0..scale.width).step_by(TILE) {
        let width = TILE.min(scale.width - left);
        for number in 0..steps_ahead + rows.len().div_ceil(ROWS) {
            let first_row = number.checked_sub(steps_ahead).map(|step| step * ROWS);
            let step = Step {
                order: [(number + 1) % 3, (number + 2) % 3, number % 3],
                depth,
                span: width + 2 * radius,
                shrinks: first_row.is_some() && !shrunk.is_empty(),
                scores: first_row.is_some() && scale.is_scored,
            };
            let top =
                (rows.start + radius + number * ROWS) as isize - (steps_ahead * ROWS) as isize;
            let first_row = first_row.unwrap_or(0);
            for (index, picture) in pictures.iter().enumerate() {
                for (y, line) in (top..).zip(&mut *samples) {
                    picture.read_reflected(
                        left as isize - radius as isize,
                        y,
                        &mut line[..step.span],
                    );
                }
                let (earlier, ring) = rings.split_at_mut(index * most_blocks);
                step.filter::<V, WIDE, PAIRS>(
                    samples,
                    ring,
                    earlier.get(..most_blocks),
                    &mut filtered,
                );
                for (row, line) in filtered.shrunk.iter().enumerate().filter(|_| step.shrinks) {
                    let at = |row| {
                        ((first_row / 2 + row) * pictures.len() + index) * shrunk_width + left / 2
                    };
                    let (here, below) = (at(row), at(row + ROWS / 2));
                    prefetch(shrunk.get(below..below + width / 2).unwrap_or_default());
                    if let Some(out) = shrunk.get_mut(here..here + width / 2) {
                        rows::shrink::<V, PAIRS>(line, out);
                    }
                }
                if !step.scores {
                    continue;
                }
                let each_row = filtered
                    .lines
                    .iter()
                    .zip(kept.chunks_exact_mut(most_blocks));
                let each_row = each_row.take(rows.len() - first_row);
                if index == 0 {
                    let mut own = ReferenceSums::<V>::new();
                    for (lines, kept) in each_row {
                        rows::reference::<V, PAIRS>(lines, width, kept, &mut own);
                    }
                    own.add_to(sums);
                } else {
                    let mut own = DistortedSums::<V>::new(gain_limits);
                    for (lines, kept) in each_row {
                        rows::distorted::<V, PAIRS>(lines, width, kept, pending, &mut own);
                    }
                    own.add_to(&mut sums[index - 1]);
                    if let Some(losses) = &losses {
                        let each_row = filtered.lines.iter().zip(kept.chunks_exact(most_blocks));
                        for (y, (lines, kept)) in (rows.start + first_row..rows.end).zip(each_row) {
                            rows::for_map::<V, PAIRS>(lines, width, kept, |x, moments| {
                                losses.add(index - 1, left + x, y, moments);
                            });
                        }
                    }
                }
            }
        }
    }
}
