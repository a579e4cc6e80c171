use super::params::{TILE_HEIGHT, TILE_WIDTH, stabilisers};
use crate::Format;
use crate::backend::gpu::Passes;

include!(concat!(env!("OUT_DIR"), "/ssim_loss.rs"));

pub(super) fn add_pass(passes: &mut Passes, format: Format) {
    let size = format.component_size(0);
    let params = Params {
        width: size.0 as i32,
        height: size.1 as i32,
        stabilisers: stabilisers(format).map(|value| value as f32),
        sum: passes.sum(0),
    };
    passes.add(&LOSS, size, (TILE_WIDTH as u32, TILE_HEIGHT as u32), params);
}
