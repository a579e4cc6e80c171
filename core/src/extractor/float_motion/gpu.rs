use super::Term;
use super::params::{TILE_HEIGHT, TILE_WIDTH};
use crate::Format;
use crate::backend::gpu::Passes;
use crate::extractor::float::sample_unit;

mod difference {
    include!(concat!(env!("OUT_DIR"), "/float_motion_difference.rs"));
}

mod halved {
    include!(concat!(env!("OUT_DIR"), "/float_motion_halved.rs"));
}

const TILE: (u32, u32) = (TILE_WIDTH, TILE_HEIGHT);

pub(super) fn add_passes(passes: &mut Passes, term: &Term, first_sum: usize, format: Format) {
    use difference::{U, V, Y};
    let blurred = match term.stored_words() {
        0 => 0,
        words => passes.reserve(words),
    };
    let params = difference::Params {
        width: term.size.0 as i32,
        height: term.size.1 as i32,
        unit: sample_unit(format),
        taps: std::array::from_fn(|index| term.blur.taps[index]),
        blurred,
        sum: passes.sum(first_sum),
    };
    passes.add([&Y, &U, &V][term.component], term.size, TILE, params);

    let Some(halver) = &term.halver else { return };
    let params = halved::Params {
        width: halver.size.0 as i32,
        height: halver.size.1 as i32,
        blurred,
        blurred_width: term.size.0 as i32,
        tables: halver.tables(passes),
        tap_count: halver.tap_count() as i32,
        sum: passes.sum(first_sum + 1),
    };
    passes.add(&halved::HALVED, halver.size, TILE, params);
}
