use super::params::{TILE_HEIGHT, TILE_WIDTH};
use crate::Format;
use crate::backend::gpu::Passes;

include!(concat!(env!("OUT_DIR"), "/motion_difference.rs"));

pub(super) fn add_pass(passes: &mut Passes, back: usize, format: Format) {
    let size = format.component_size(0);
    let (width, height) = (size.0 as i32, size.1 as i32);
    let params = Params {
        width,
        height,
        depth: format.depth(),
        sum: passes.sum(back),
    };
    passes.add([&ONE, &TWO][back], size, (TILE_WIDTH, TILE_HEIGHT), params);
}
