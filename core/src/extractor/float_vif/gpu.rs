use super::params::{TILE_HEIGHT, TILE_SPAN};
use super::{Pyramid, SCALE_SUMS};
use crate::Format;
use crate::backend::gpu::Passes;
use crate::extractor::float::{CENTRED, DevicePair};

include!(concat!(env!("OUT_DIR"), "/float_vif_information.rs"));

pub(super) fn add_passes(passes: &mut Passes, pyramid: &Pyramid, first_sum: usize, format: Format) {
    let mut pair = DevicePair::of_pictures(format, 0, CENTRED);
    if let Some(rescaler) = &pyramid.rescaler {
        pair = pair.rescaled(passes, rescaler);
    }
    let limits = &pyramid.gain_limits;
    for (index, scale) in pyramid.scales.iter().enumerate() {
        if index > 0 {
            pair = pair.filtered(passes, &scale.filter, scale.size);
        }
        if !scale.is_scored {
            continue;
        }
        let mut taps = bytemuck::cast_slice(&scale.filter.taps).to_vec();
        let tile_width = (TILE_SPAN + 1 - taps.len() as u32) / TILE_HEIGHT * TILE_HEIGHT;
        taps.resize(taps.len() + TILE_HEIGHT as usize - 1, 0);
        let params = Params {
            width: pair.size.0 as i32,
            height: pair.size.1 as i32,
            planes: pair.planes,
            unit: pair.unit,
            offset: pair.offset,
            tap_count: scale.filter.taps.len() as i32,
            taps: passes.table(taps),
            tile_width: tile_width as i32,
            noise: pyramid.noise,
            flat_loss: pyramid.flat_loss,
            variants: limits.len() as i32,
            gain_limits: [0, 1].map(|variant| limits[variant % limits.len()]),
            sums: passes.sum(first_sum + index * SCALE_SUMS),
        };
        let entry = pair.component.map_or(&PLANES, |_| &LUMA);
        passes.add(entry, pair.size, (tile_width, TILE_HEIGHT), params);
    }
}
