use super::Moments;
use super::params::{TILE_HEIGHT, TILE_WIDTH};
use crate::backend::gpu::Passes;

include!(concat!(env!("OUT_DIR"), "/siti_moments.rs"));

pub(super) fn add_pass(Moments { format, levels }: &Moments, passes: &mut Passes) {
    let size = format.component_size(0);
    let params = Params {
        width: size.0 as i32,
        height: size.1 as i32,
        levels: passes.table(bytemuck::cast_slice(levels).to_vec()),
        sums: passes.sum(0),
    };
    passes.add(&MOMENTS, size, (TILE_WIDTH, TILE_HEIGHT), params);
}
