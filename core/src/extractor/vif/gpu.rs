use std::sync::LazyLock;

use super::Vif;
use super::losses::FIRST_CELL;
use super::params::{
    EPSILON, LOG_FRACTIONS, LOG_LINES, MATRIX_SIDE, STEP_HEIGHT, Sums, TILE_WIDTH, product_shift,
};
use crate::backend::gpu::Passes;

include!(concat!(env!("OUT_DIR"), "/vif_scale.rs"));

mod matrices {
    include!(concat!(env!("OUT_DIR"), "/vif_matrices.rs"));
}

/// Longer walks load fewer samples twice, as long as they leave this many groups to fill the card.
const ENOUGH_GROUPS: usize = 300;
const ENOUGH_MATRIX_GROUPS: usize = 128;
const MAX_STEPS: usize = 8;

/// Below this gain, the drift in `quick_channel` is less than a third.
const QUICK_GAIN: f64 = 200.0;

/// For each stretch of the table of logarithms, a line that gives all its values exactly. A word is
/// the line's start, with 20 fraction bits, and its last 9 bits are also the slope.
static LINES: LazyLock<Vec<u32>> = LazyLock::new(|| {
    let line = |fractions: &[u16]| {
        let with_slope = |slope: u32| {
            let rises = (0..).map(|step| step * (slope << 8));
            let points = fractions
                .iter()
                .map(|&fraction| u32::from(fraction))
                .zip(rises);
            let least = points
                .clone()
                .map(|(fraction, rise)| (fraction << 20).saturating_sub(rise))
                .max()?;
            let word = least.next_multiple_of(512) + slope;
            points
                .into_iter()
                .all(|(fraction, rise)| (word + rise) >> 20 == fraction)
                .then_some(word)
        };
        (0..512)
            .find_map(with_slope)
            .expect("every stretch has a line")
    };
    LOG_FRACTIONS
        .chunks(LOG_FRACTIONS.len() / LOG_LINES as usize)
        .map(line)
        .collect()
});

/// The parameters that information.h reads.
pub(super) fn information_params(gain_limits: &[f64], passes: &mut Passes) -> Params {
    let limits = [0, 1].map(|variant| gain_limits[variant % gain_limits.len()]);
    // Whole limits are applied in integers. Gains near any other one take the long way.
    let squared_limits = limits.map(|limit| limit.ceil().powi(2) as u32);
    let fractional = limits.into_iter().filter(|limit| limit.fract() != 0.0);
    Params {
        variants: gain_limits.len() as i32,
        limits: bytemuck::cast(limits),
        squared_limits,
        largest_references: squared_limits.map(|square| u32::MAX / square),
        quick_gain: (0.99999 * fractional.fold(QUICK_GAIN, f64::min)) as f32,
        epsilon: (EPSILON * (1u64 << 45) as f64) as u32,
        log_lines: passes.table(LINES.clone()),
        ..bytemuck::Zeroable::zeroed()
    }
}

pub(super) fn add_passes(vif: &Vif, passes: &mut Passes) {
    let mut common = information_params(&vif.gain_limits, passes);
    if let Some(cells) = vif.cells {
        common.cells = passes.sum(FIRST_CELL);
        common.cell_counts = [cells.columns as i32, cells.count() as i32];
    }
    // The kernel for tensor cores makes no map.
    let uses_matrices = passes.tuning.has_matrix_units && vif.cells.is_none();
    let mut source = 0;
    for (index, scale) in vif.scales.iter().enumerate() {
        let shrunk = passes.reserve(scale.shrunk_pixels());
        let size = (scale.width, scale.height);
        let (step, enough) = match uses_matrices {
            true => ((MATRIX_SIDE, 4 * MATRIX_SIDE), ENOUGH_MATRIX_GROUPS),
            false => ((TILE_WIDTH, STEP_HEIGHT), ENOUGH_GROUPS),
        };
        let steps =
            (size.0 * size.1 / (step.0 * step.1) as usize / enough).clamp(1, MAX_STEPS) as u32;
        let params = Params {
            width: scale.width as i32,
            height: scale.height as i32,
            steps: steps as i32,
            depth: scale.depth,
            product_shift: product_shift(scale.depth),
            variants: if scale.is_scored { common.variants } else { 0 },
            source,
            shrunk,
            sums: passes.sum(index * Sums::COUNT),
            scale: index as i32,
            ..common
        };
        if uses_matrices {
            use matrices::*;
            let entry = [&SCALE0, &SCALE1, &SCALE2, &SCALE3][index];
            passes.add(
                entry,
                size,
                (steps * step.0, step.1),
                bytemuck::cast(params),
            );
        } else {
            let entry = match vif.cells {
                None => [&SCALE0, &SCALE1, &SCALE2, &SCALE3][index],
                Some(_) => [&MAPPED0, &MAPPED1, &MAPPED2, &MAPPED3][index],
            };
            passes.add(entry, size, (step.0, steps * step.1), params);
        }
        source = shrunk;
    }
}
