use super::params::{TILE_HEIGHT, TILE_WIDTH};
use crate::Format;
use crate::backend::gpu::Passes;

include!(concat!(env!("OUT_DIR"), "/ciede_difference.rs"));

pub(super) fn add_pass(passes: &mut Passes, format: Format) {
    let (size, (across, down)) = (format.component_size(0), format.chroma().shifts());
    let params = Params {
        width: size.0 as i32,
        height: size.1 as i32,
        chroma_shifts: [across, down],
        to_16_bits: 16 - format.depth(),
        sum: passes.sum(0),
    };
    passes.add(&DIFFERENCE, size, (TILE_WIDTH, TILE_HEIGHT), params);
}
