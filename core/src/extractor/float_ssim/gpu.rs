use super::params::{
    HALVED_RUN, LOW_PASS, SHRUNK_HEIGHT, SHRUNK_WIDTH, STEADIERS, TILE_HEIGHT, TILE_WIDTH,
};
use super::pyramid::{Pyramid, SUMS, Shrink};
use crate::backend::gpu::Passes;
use crate::extractor::float::{Border, DevicePair};

mod shrink {
    include!(concat!(env!("OUT_DIR"), "/float_ssim_shrink.rs"));
}

mod window {
    include!(concat!(env!("OUT_DIR"), "/float_ssim_window.rs"));
}

pub(super) fn add_passes(pyramid: &Pyramid, passes: &mut Passes) {
    let mut pair = DevicePair::of_pictures(pyramid.format, 0, 0.0);
    for (index, level) in pyramid.levels.iter().enumerate() {
        if let Some(shrink) = level.shrink {
            pair = shrunk(passes, pair, shrink, level.size);
        }
        let params = window::Params {
            width: pair.size.0 as i32,
            height: pair.size.1 as i32,
            planes: pair.planes,
            unit: pair.unit,
            offset: pair.offset,
            steadiers: STEADIERS,
            sums: passes.sum(SUMS * index),
        };
        let entry = match pair.component {
            Some(_) => &window::OF_PICTURES,
            None => &window::OF_PLANES,
        };
        passes.add(entry, level.windows(), (TILE_WIDTH, TILE_HEIGHT), params);
    }
}

fn shrunk(
    passes: &mut Passes,
    pair: DevicePair,
    shrink: Shrink,
    size: (usize, usize),
) -> DevicePair {
    let result = DevicePair::reserve(passes, size);
    let mut params = shrink::Params {
        width: pair.size.0 as i32,
        height: pair.size.1 as i32,
        planes: pair.planes,
        unit: pair.unit,
        offset: pair.offset,
        border: Border::Symmetric as u32,
        result: result.planes,
        result_width: size.0 as i32,
        result_height: size.1 as i32,
        ..bytemuck::Zeroable::zeroed()
    };
    let (entry, run) = match shrink {
        Shrink::Average(side) => {
            (params.side, params.tap) = (side as i32, 1.0 / (side * side) as f32);
            (&shrink::AVERAGE, 1)
        }
        Shrink::Halve => {
            params.taps = passes.table(bytemuck::cast_slice(&LOW_PASS).to_vec());
            match pair.component {
                Some(_) => (&shrink::HALVE_PICTURES, HALVED_RUN),
                None => (&shrink::HALVE_PLANES, HALVED_RUN),
            }
        }
    };
    passes.add(entry, size, (run * SHRUNK_WIDTH, SHRUNK_HEIGHT), params);
    result
}
