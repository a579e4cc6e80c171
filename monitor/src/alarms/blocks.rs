//! Measures how plainly the edges of an encoder's blocks show.
//!
//! The `blockiness` of `artifacts` does not serve here. It is a ratio, and is higher for a clean
//! shot of a plain wall than for a starved H.264 encode of a busy scene.

use super::picture::Picture;

pub const MACROBLOCK: usize = 16;
/// The side of the transform blocks, which the common codecs share.
const BLOCK: usize = 8;
/// A step counts as no more than this, so that the edges of objects do not drown those of blocks.
const LARGEST_STEP: f32 = 9.0;

/// By how many levels the mean step between two pixels is larger at the edge of a block than elsewhere.
pub fn block_step(patch: &Picture) -> f32 {
    let (mut across, mut down) = ([0.0; MACROBLOCK], [0.0; MACROBLOCK]);
    let step = |a: f32, b: f32| (a - b).abs().min(LARGEST_STEP);
    let rows = || patch.luma.chunks(patch.width);
    // Without the first macroblock of each row and column, every place in one is counted equally often.
    let pairs = rows().skip(MACROBLOCK).zip(rows().skip(MACROBLOCK - 1));
    let mut count = 0;
    for (y, (row, above)) in pairs.enumerate() {
        for x in MACROBLOCK..patch.width {
            across[x % MACROBLOCK] += step(row[x], row[x - 1]);
            down[y % MACROBLOCK] += step(row[x], above[x]);
        }
        count += patch.width / MACROBLOCK - 1;
    }
    (excess(across) + excess(down)) / 2.0 / count as f32
}

/// How far the sums at the edges of blocks are above the median of all.
fn excess(mut sums: [f32; MACROBLOCK]) -> f32 {
    let at_edges = (sums[0] + sums[BLOCK]) / 2.0;
    at_edges
        - *sums
            .select_nth_unstable_by(MACROBLOCK / 2, f32::total_cmp)
            .1
}
