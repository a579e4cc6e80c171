//! Each scale is worked through in bands of rows, since 21 whole planes would not fit a buffer.

use super::colour::{Source, YuvMatrix};
use super::params::{AHEAD, BATCH, BEHIND, COLUMN_THREADS, MOMENTS, ROW_THREADS};
use super::weights::needs_variances;
use super::{Pyramid, SUMS_OF_SCALE, map};
use crate::backend::gpu::Passes;

mod convert {
    include!(concat!(env!("OUT_DIR"), "/ssimulacra2_convert.rs"));
}

mod rows {
    include!(concat!(env!("OUT_DIR"), "/ssimulacra2_rows.rs"));
}

mod columns {
    include!(concat!(env!("OUT_DIR"), "/ssimulacra2_columns.rs"));
}

/// The planes of ring.h.
const PLANES: usize = 6 + 3 * MOMENTS as usize;
/// The most words in one of them. With it, 2160p fits the 128 MiB that Vulkan promises. Larger bands
/// are also slower, since fewer pairs can then be in flight.
const MAX_PLANE_WORDS: usize = 680_000;
/// The rows of the band before that the blur still reads.
const KEPT_ROWS: usize = (AHEAD + BEHIND) as usize;

/// The rows of a band, which are even, and the words of a plane of the ring.
fn band_shape((width, height): (usize, usize)) -> (usize, usize) {
    // Rows are blurred in whole batches, and read one batch ahead.
    let pitch = (width + (AHEAD + BATCH) as usize).next_multiple_of(BATCH as usize);
    let rows = (MAX_PLANE_WORDS / pitch - KEPT_ROWS).min(height + 1) / 2 * 2;
    (rows, pitch * (rows + KEPT_ROWS))
}

pub(super) fn add_passes(pyramid: &Pyramid, passes: &mut Passes) {
    let Pyramid {
        format,
        sources,
        sizes,
        grids,
    } = pyramid;
    let largest = sizes.iter().map(|&size| band_shape(size).1).max();
    let ring = passes.reserve(PLANES * largest.unwrap_or(0));
    let states = passes.reserve(3 * MOMENTS as usize * 6 * sizes[0].0);
    let inputs = sources.each_ref().map(|source| match source {
        Source::Usual(matrix) => (*matrix, 0),
        Source::Other(light) => (YuvMatrix::default(), light.table(passes)),
    });
    let matrices = inputs.map(|(matrix, _)| [matrix.ranges, matrix.gains]);
    let matrices = passes.table(bytemuck::cast_slice(&matrices).to_vec());
    let mut source = 0;
    for (scale, &size) in sizes.iter().enumerate() {
        let halved = (sizes.get(scale + 1)).map_or(0, |next| passes.reserve(6 * next.0 * next.1));
        let (band, plane_words) = band_shape(size);
        let [width, height, ring_rows, plane_words] =
            [size.0, size.1, band + KEPT_ROWS, plane_words].map(|value| value as i32);
        let has_variances = (0..3)
            .map(|channel| u32::from(needs_variances(channel, scale)) << channel)
            .sum();
        let grid = grids.get(scale);
        let weights = [0, 1, 2].map(|channel| map::weights(channel, scale));
        let map_weights = grid.map_or(0, |_| passes.table(bytemuck::cast_slice(&weights).to_vec()));
        for top in (0..height).step_by(band) {
            let bottom = height.min(top + band as i32);
            let count = (bottom - top) as usize;
            let params = convert::Params {
                width,
                height,
                top,
                ring,
                ring_rows,
                plane_words,
                source,
                halved,
                has_chroma: format.has_chroma().into(),
                chroma_shifts: format.chroma().shifts().into(),
                matrices,
                lights: inputs.map(|(_, light)| light),
            };
            let entry = if scale == 0 {
                &convert::FIRST
            } else {
                &convert::LATER
            };
            passes.add(entry, (size.0, count), (2 * COLUMN_THREADS, 2), params);

            let params = rows::Params {
                width,
                top,
                bottom,
                ring,
                ring_rows,
                plane_words,
                has_variances,
            };
            passes.add(
                &rows::ROWS,
                (count, 3 * MOMENTS as usize),
                (ROW_THREADS, 1),
                params,
            );

            let sums = passes.sum(scale * SUMS_OF_SCALE);
            let params = columns::Params {
                width,
                height,
                top,
                bottom,
                ring,
                ring_rows,
                plane_words,
                has_variances,
                states,
                sums,
                map: grid.map_or(0, |grid| passes.sum(grid.first_sum)),
                map_side: grid.map_or(0, |grid| grid.side as i32),
                map_columns: grid.map_or(0, |grid| grid.columns as i32),
                map_weights,
            };
            let entry = grid.map_or(&columns::COLUMNS, |_| &columns::COLUMNS_AND_MAP);
            passes.add(entry, (size.0, 3), (COLUMN_THREADS, 1), params);
        }
        source = halved;
    }
}
