use super::params::{TILE_HEIGHT, TILE_WIDTH};
use crate::backend::gpu::Passes;

include!(concat!(env!("OUT_DIR"), "/float_moment_powers.rs"));

pub(super) fn add_pass(passes: &mut Passes, size: (usize, usize)) {
    let params = Params {
        width: size.0 as i32,
        height: size.1 as i32,
        sums: passes.sum(0),
    };
    passes.add(&POWERS, size, (TILE_WIDTH, TILE_HEIGHT), params);
}
