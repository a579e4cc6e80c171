use super::losses::FIRST_CELL;
use super::params::{
    COARSE_MAP_SHIFT, MAP_WORDS, ROW_SUMS, SCALES, Scale, Sums, TILE_HEIGHT, TILE_WIDTH,
};
use crate::backend::gpu::Passes;
use crate::extractor::map::Cells;

mod scale {
    include!(concat!(env!("OUT_DIR"), "/adm_scale.rs"));
}
mod total {
    include!(concat!(env!("OUT_DIR"), "/adm_total.rs"));
}

pub(super) fn add_passes(scales: &[Scale; SCALES], cells: Option<Cells>, passes: &mut Passes) {
    const { assert!(ROW_SUMS as usize == Sums::COUNT) };
    let rows = scales.each_ref().map(|scale| {
        let words = 2 * Sums::COUNT * scale.scored.rows.len();
        let Some(cells) = cells else {
            return passes.reserve(words);
        };
        let shift = COARSE_MAP_SHIFT[scale.index.saturating_sub(1)];
        let [columns, rows, index] = [cells.columns, cells.rows(), scale.index].map(|n| n as u32);
        let mut table = vec![passes.sum(FIRST_CELL), columns, rows, index, shift];
        table.resize(MAP_WORDS as usize + words, 0);
        passes.table(table) + MAP_WORDS
    });
    let mut source = 0;
    for scale in scales {
        let (scored, computed) = (&scale.scored, &scale.computed);
        let is_read = scale.low_band_words() > 0;
        let low_band = if is_read {
            passes.reserve(2 * scale.size.0 * scale.size.1)
        } else {
            0
        };
        let mut weights = [0; 4];
        for (pair, variant) in weights.as_chunks_mut().0.iter_mut().zip(&scale.variants) {
            *pair = [variant.weights.fixed[0], variant.weights.fixed[2]];
        }
        let signed = |pair: [usize; 2]| pair.map(|number| number as i32);
        let params = scale::Params {
            input_size: signed(scale.input.into()),
            border: signed([scored.columns.start, scored.rows.start]),
            start: signed([computed.columns.start, computed.rows.start]),
            end: signed([computed.columns.end, computed.rows.end]),
            wavelet_shifts: scale.wavelet_shifts,
            detail_shifts: [scale.detail_shifts[0], scale.detail_shifts[1]],
            visible_shifts: [scale.visible_shifts[0][1], scale.visible_shifts[2][1]],
            variants: scale.variants.len() as i32,
            weights,
            limits: limit_words(scale.variants.iter().map(|variant| variant.gain_limit)),
            source,
            low_band,
            rows: rows[scale.index],
        };
        let entry = match (scale.is_finest(), cells) {
            (true, None) => &scale::FINEST,
            (false, None) => &scale::COARSER,
            (true, Some(_)) => &scale::FINEST_MAPPED,
            (false, Some(_)) => &scale::COARSER_MAPPED,
        };
        passes.add(
            entry,
            (computed.columns.len(), computed.rows.len()),
            (TILE_WIDTH, TILE_HEIGHT),
            params,
        );
        source = low_band;
    }
    let params = total::Params {
        rows,
        row_counts: scales
            .each_ref()
            .map(|scale| scale.scored.rows.len() as i32),
        detail_shifts: scales.each_ref().map(|scale| scale.detail_shifts[2]),
        visible_shifts: scales.each_ref().map(|scale| scale.visible_shifts[0][2]),
        sums: passes.sum(0),
    };
    passes.add(&total::TOTAL, (Sums::COUNT, SCALES), (1, 1), params);
}

/// Gain limits for kernels that have no doubles. Each takes three words: its value if that is a
/// whole number, else zero, then the low and the high half of its bits.
pub(super) fn limit_words(limits: impl IntoIterator<Item = f64>) -> [u32; 6] {
    let mut words = [0; 6];
    for (words, limit) in words.as_chunks_mut().0.iter_mut().zip(limits) {
        let whole = if limit.fract() == 0.0 {
            limit as u32
        } else {
            0
        };
        *words = [
            whole,
            limit.to_bits() as u32,
            (limit.to_bits() >> 32) as u32,
        ];
    }
    words
}
