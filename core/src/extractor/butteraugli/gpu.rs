//! Each size is worked through in bands of rows, since its 14 planes would not fit a buffer. A pass also
//! makes the rows beyond the band that later passes read. The half size comes first, so that the last
//! pass of the full size can pool.

use super::params::{EROSION_RADIUS, PLANES, TILE};
use super::{Butteraugli, FIRST_CELL, RADII};
use crate::backend::gpu::Passes;

mod respond {
    include!(concat!(env!("OUT_DIR"), "/butteraugli_respond.rs"));
}
mod split {
    include!(concat!(env!("OUT_DIR"), "/butteraugli_split.rs"));
}
mod distance {
    include!(concat!(env!("OUT_DIR"), "/butteraugli_distance.rs"));
}
mod total {
    include!(concat!(env!("OUT_DIR"), "/butteraugli_total.rs"));
}

/// The most words in a plane. With the first, 2160p fits the 128 MiB that Vulkan promises. The second is
/// for speed where buffers may be larger: it takes 1080p in one band, and 2160p in two.
const MAX_PLANE_WORDS: [usize; 2] = [1_200_000, 4_500_000];
const SIDE: usize = TILE as usize;
const GROUP: (u32, u32) = (TILE as u32, TILE as u32);

/// How many rows beyond a band are needed of what comes from a Gaussian.
fn reach(gaussian: usize) -> i32 {
    EROSION_RADIUS + RADII[gaussian + 1..].iter().sum::<i32>()
}

/// The rows of a band, which are whole tiles, and the words of a plane.
fn band_shape((width, height): (usize, usize), most_words: usize) -> (usize, usize) {
    let beyond = 2 * reach(0) as usize;
    let most_tiles = ((most_words / width).saturating_sub(beyond) / SIDE).max(1);
    let tiles = height.div_ceil(SIDE);
    let rows = SIDE * tiles.div_ceil(tiles.div_ceil(most_tiles));
    (
        rows,
        (width * height.min(rows + beyond)).next_multiple_of(32),
    )
}

pub(super) fn add_passes(butteraugli: &Butteraugli, passes: &mut Passes) {
    let Butteraugli { size, halved, .. } = *butteraugli;
    let most_words = MAX_PLANE_WORDS[usize::from(passes.tuning.has_large_buffers)];
    let sizes = halved.into_iter().chain([size]);
    let plane_words = sizes
        .clone()
        .map(|size| band_shape(size, most_words).1)
        .fold(0, usize::max);
    let planes = passes.reserve(PLANES as usize * plane_words);
    let half_distances = halved.map_or(0, |size| passes.reserve(size.0 * size.1));
    let tiles = size.0.div_ceil(SIDE) * size.1.div_ceil(SIDE);
    let pools = passes.reserve(FIRST_CELL * tiles);
    let lights = butteraugli
        .lights
        .each_ref()
        .map(|light| light.table(passes));

    for own in sizes {
        let (band, _) = band_shape(own, most_words);
        let [width, height, plane_words] = [own.0, own.1, plane_words].map(|value| value as i32);
        for start in (0..height).step_by(band) {
            let rows = |reach: i32| {
                let (top, bottom) = (
                    0.max(start - reach),
                    height.min(start + band as i32 + reach),
                );
                (top, bottom, (own.0, (bottom - top) as usize))
            };
            let (first_row, bottom, area) = rows(reach(0));
            let params = respond::Params {
                width,
                height,
                top: first_row,
                bottom,
                planes,
                plane_words,
                first_row,
                picture_size: [size.0 as i32, size.1 as i32],
                taps: std::array::from_fn(|tap| butteraugli.gaussians[0][tap]),
                lights,
            };
            let is_full = own == size;
            passes.add(
                if is_full {
                    &respond::FULL
                } else {
                    &respond::HALF
                },
                area,
                GROUP,
                params,
            );

            for (index, entry) in
                (1..).zip([&split::LOW, &split::MIDDLE, &split::HIGH, &split::MASK])
            {
                let ((top, bottom, area), taps) =
                    (rows(reach(index)), &butteraugli.gaussians[index]);
                let params = split::Params {
                    width,
                    height,
                    top,
                    bottom,
                    planes,
                    plane_words,
                    first_row,
                    taps: std::array::from_fn(|tap| taps.get(tap).copied().unwrap_or(0.0)),
                };
                passes.add(entry, area, GROUP, params);
            }

            let (top, bottom, area) = rows(0);
            let params = distance::Params {
                width,
                height,
                top,
                bottom,
                planes,
                plane_words,
                first_row,
                halved: half_distances,
                pools,
                cells: butteraugli.cells.map_or(0, |_| passes.sum(FIRST_CELL)),
            };
            passes.add(
                if is_full {
                    &distance::FULL
                } else {
                    &distance::HALF
                },
                area,
                GROUP,
                params,
            );
        }
    }
    let params = total::Params {
        pools,
        count: tiles as i32,
        sums: passes.sum(0),
    };
    passes.add(&total::TOTAL, (1, 1), (1, 1), params);
}
