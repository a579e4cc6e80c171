use super::params::{TILE_HEIGHT, TILE_WIDTH};
use super::{FloatAdm, SCALE_SUMS, VARIANT_SUMS};
use crate::backend::gpu::Passes;
use crate::extractor::adm::{Area, SCALES};
use crate::extractor::float::{Border, CENTRED, DevicePair};

mod scale {
    include!(concat!(env!("OUT_DIR"), "/float_adm_scale.rs"));
}

mod total {
    include!(concat!(env!("OUT_DIR"), "/float_adm_total.rs"));
}

fn edges(Area { columns, rows }: &Area) -> [i32; 4] {
    [columns.start, rows.start, columns.end, rows.end].map(|edge| edge as i32)
}

pub(super) fn add_passes(adm: &FloatAdm, passes: &mut Passes) {
    let mut inputs = [DevicePair::of_pictures(adm.format, 0, CENTRED); SCALES];
    for (input, scale) in inputs[1..].iter_mut().zip(&adm.scales) {
        *input = DevicePair::reserve(passes, scale.size);
    }
    for (index, variant) in adm.variants.iter().enumerate() {
        let mut totals = total::Params {
            exponent: variant.exponent,
            sums: passes.sum(index * VARIANT_SUMS),
            ..bytemuck::Zeroable::zeroed()
        };
        for (scale, input) in adm.scales.iter().zip(inputs) {
            let next = inputs.get(scale.index + 1).filter(|_| index == 0);
            let area = next.map_or(&scale.scored, |_| &scale.computed);
            let size = (area.columns.len(), area.rows.len());
            let across = size.0.div_ceil(TILE_WIDTH as usize);
            let tiles = across * size.1.div_ceil(TILE_HEIGHT as usize);
            let params = scale::Params {
                width: input.size.0 as i32,
                height: input.size.1 as i32,
                planes: input.planes,
                unit: input.unit,
                offset: input.offset,
                border: Border::Lopsided as u32,
                area: edges(area),
                scored: edges(&scale.scored),
                low_band: next.map_or(0, |next| next.planes),
                weights: variant.weights[scale.index],
                gain_limit: variant.gain_limit,
                masking: variant.masking,
                exponent: variant.exponent,
                tiles_across: across as i32,
                tile_norms: passes.reserve(SCALE_SUMS * tiles),
            };
            totals.tile_norms[scale.index] = params.tile_norms;
            totals.tiles[scale.index] = tiles as i32;
            let entry = input.component.map_or(&scale::PLANES, |_| &scale::LUMA);
            passes.add(entry, size, (TILE_WIDTH, TILE_HEIGHT), params);
        }
        passes.add(&total::TOTAL, (SCALE_SUMS, SCALES), (1, 1), totals);
    }
}
