use super::Vif;
use super::params::{EPSILON, LOG_FRACTIONS, STEP_HEIGHT, Sums, TILE_WIDTH};
use crate::backend::gpu::{Passes, limit_words};

include!(concat!(env!("OUT_DIR"), "/vif_scale.rs"));

/// Taller tiles load fewer rows twice, as long as they leave this many groups to fill the card.
const ENOUGH_GROUPS: usize = 600;
const MAX_STEPS: usize = 8;

pub(super) const FIXED_EPSILON: u32 = (EPSILON * (1u64 << 45) as f64) as u32;

pub(super) fn add_passes(vif: &Vif, passes: &mut Passes) {
    let log_table = passes.table(bytemuck::pod_collect_to_vec(&LOG_FRACTIONS));
    let mut source = 0;
    for (index, scale) in vif.scales.iter().enumerate() {
        let shrunk = passes.reserve(scale.shrunk_words());
        let single_steps = scale.width * scale.height / (TILE_WIDTH * STEP_HEIGHT) as usize;
        let steps = (single_steps / ENOUGH_GROUPS).clamp(1, MAX_STEPS) as u32;
        let params = Params {
            width: scale.width as i32,
            height: scale.height as i32,
            steps: steps as i32,
            depth: scale.depth,
            product_shift: scale.product_shift(),
            variants: if scale.is_scored {
                vif.gain_limits.len() as i32
            } else {
                0
            },
            limits: limit_words(vif.gain_limits.iter().copied().cycle()),
            epsilon: FIXED_EPSILON,
            log_table,
            source,
            shrunk,
            sums: passes.sum(index * Sums::COUNT),
        };
        let entry = [&SCALE0, &SCALE1, &SCALE2, &SCALE3][index];
        passes.add(
            entry,
            (scale.width, scale.height),
            (TILE_WIDTH, steps * STEP_HEIGHT),
            params,
        );
        source = shrunk;
    }
}
