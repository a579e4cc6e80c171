use super::params::{BLOCKS_ACROSS, BLOCKS_DOWN, weights};
use crate::backend::gpu::Passes;

include!(concat!(env!("OUT_DIR"), "/psnr_hvs_blocks.rs"));

pub(super) fn add_pass(passes: &mut Passes, component: usize, blocks: (usize, usize)) {
    let params = Params {
        across: blocks.0 as i32,
        down: blocks.1 as i32,
        weights: passes.table(bytemuck::cast_slice(&weights(component)).to_vec()),
        sums: passes.sum(2 * component),
    };
    let tile = (BLOCKS_ACROSS as u32, BLOCKS_DOWN as u32);
    passes.add([&Y, &U, &V][component], blocks, tile, params);
}
