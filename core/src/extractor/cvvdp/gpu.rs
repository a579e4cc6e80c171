//! The twins' passes: the temporal filters, one for each halving, and then three for all levels.

use super::Cvvdp;
use super::calibration::KNOTS;
use super::model::Level;
use super::params::{COLUMNS, LEVEL_WORDS, MASKING_COLUMNS, MASKING_ROWS, ROWS};
use crate::backend::gpu::Passes;

mod temporal {
    include!(concat!(env!("OUT_DIR"), "/cvvdp_temporal.rs"));
}

mod reduce {
    include!(concat!(env!("OUT_DIR"), "/cvvdp_reduce.rs"));
}

mod contrast {
    include!(concat!(env!("OUT_DIR"), "/cvvdp_contrast.rs"));
}

mod masking {
    include!(concat!(env!("OUT_DIR"), "/cvvdp_masking.rs"));
}

mod baseband {
    include!(concat!(env!("OUT_DIR"), "/cvvdp_baseband.rs"));
}

mod map {
    include!(concat!(env!("OUT_DIR"), "/cvvdp_map.rs"));
}

/// Reserves a level's planes, and gives its row of the table in levels.h.
fn table_row(passes: &mut Passes, level: &Level, is_finest: bool, wants_map: bool) -> Vec<u32> {
    let pictures = passes.reserve(8 * level.pixels());
    // No other band reads the finest level, so its contrasts can replace it.
    let contrasts = if is_finest {
        pictures
    } else {
        passes.reserve(8 * level.pixels())
    };
    let damage = if wants_map {
        passes.reserve(level.pixels())
    } else {
        0
    };
    let mut row = vec![
        level.width as u32,
        level.height as u32,
        pictures,
        contrasts,
        damage,
    ];
    let sensitivity =
        (0..KNOTS).flat_map(|knot| level.sensitivity.each_ref().map(|table| table[knot]));
    let floats = level
        .blur
        .into_iter()
        .chain(level.weights)
        .chain([level.gain; 4]);
    row.extend(floats.chain(sensitivity).map(f32::to_bits));
    debug_assert_eq!(row.len(), LEVEL_WORDS as usize);
    row
}

pub(super) fn add_passes(cvvdp: &Cvvdp, passes: &mut Passes) {
    let (model, bands) = (&*cvvdp.model, cvvdp.model.bands());
    let (finest, knot_scale) = (&model.levels[0], model.knot_scale);
    let mut table = Vec::new();
    for (index, level) in model.levels.iter().enumerate() {
        table.extend(table_row(passes, level, index == 0, cvvdp.cells.is_some()));
    }
    let levels = passes.table(table);

    let params = temporal::Params {
        levels,
        lights: cvvdp.lights.each_ref().map(|light| light.table(passes)),
        taps: passes.table(bytemuck::cast_slice(&model.taps).to_vec()),
        frames: model.history() as u32,
        history: passes.reserve_state(model.history() * finest.pixels()),
    };
    passes.add(
        &temporal::TEMPORAL,
        (finest.width, finest.height),
        (COLUMNS as u32, 4),
        params,
    );
    passes.give_state_to_last();

    for (index, pair) in (0..).zip(model.levels.windows(2)) {
        let params = reduce::Params {
            levels,
            index,
            last_column_taps: pair[0].last_column_taps(),
        };
        passes.add(
            &reduce::REDUCE,
            (pair[1].width, pair[1].height),
            (COLUMNS as u32, ROWS as u32),
            params,
        );
    }

    let all_bands = |rows: i32| {
        let heights = model.levels[..bands]
            .iter()
            .map(|level| level.height.next_multiple_of(rows as usize));
        (finest.width, heights.sum())
    };
    let params = contrast::Params { levels, knot_scale };
    passes.add(
        &contrast::CONTRAST,
        all_bands(2 * ROWS),
        (COLUMNS as u32, 2 * ROWS as u32),
        params,
    );
    let params = masking::Params {
        levels,
        sums: passes.sum(0),
        difference_exponent: model.difference_exponent,
        max_difference: model.max_difference,
        mask_exponents: model.mask_exponents,
        mask_weights: model.mask_weights,
    };
    passes.add(
        &masking::MASKING,
        all_bands(MASKING_ROWS),
        (MASKING_COLUMNS as u32, MASKING_ROWS as u32),
        params,
    );
    let params = baseband::Params {
        levels,
        index: bands as i32,
        sums: passes.sum(4 * bands),
        knot_scale,
    };
    passes.add(&baseband::BASEBAND, (1, 1), (1, 1), params);

    if let Some(cells) = cvvdp.grid() {
        let params = map::Params {
            levels,
            count: model.levels.len() as i32,
            across: cells.0 as i32,
            sums: passes.sum(4 * model.levels.len()),
        };
        passes.add(&map::MAP, cells, (64, 1), params);
    }
}
