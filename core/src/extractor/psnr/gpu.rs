use super::params::{TILE_HEIGHT, TILE_WIDTH};
use crate::backend::gpu::Passes;

include!(concat!(env!("OUT_DIR"), "/psnr_errors.rs"));

pub(super) fn add_pass(passes: &mut Passes, component: usize, size: (usize, usize)) {
    let params = Params {
        width: size.0 as i32,
        height: size.1 as i32,
        sum: passes.sum(component),
    };
    passes.add(
        [&Y, &U, &V][component],
        size,
        (TILE_WIDTH, TILE_HEIGHT),
        params,
    );
}
