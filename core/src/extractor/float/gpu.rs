//! The passes that filter and rescale both pictures' planes on a device.

use super::params::{FILTER_ROWS, FILTER_SPAN, RESCALE_HEIGHT, RESCALE_WIDTH};
use super::{Filter, Rescaler, sample_unit, scored_size};
use crate::Format;
use crate::backend::gpu::Passes;

mod filter {
    include!(concat!(env!("OUT_DIR"), "/float_filter.rs"));
}

mod rescale {
    include!(concat!(env!("OUT_DIR"), "/float_rescale.rs"));
}

/// A plane of the reference and one of the distorted picture, as `pair_value` reads them.
#[derive(Debug, Clone, Copy)]
pub struct DevicePair {
    pub size: (usize, usize),
    /// The pictures' component, or none for planes in the arena.
    pub component: Option<usize>,
    /// The word at which the reference's plane starts. The other follows it.
    pub planes: u32,
    pub unit: f32,
    pub offset: f32,
}

impl DevicePair {
    /// What [`super::Component`] is on the CPU.
    pub fn of_pictures(format: Format, component: usize, offset: f32) -> Self {
        Self {
            size: scored_size(format, component),
            component: Some(component),
            planes: 0,
            unit: sample_unit(format),
            offset,
        }
    }

    pub fn reserve(passes: &mut Passes, size: (usize, usize)) -> Self {
        Self {
            size,
            component: None,
            planes: passes.reserve(2 * size.0 * size.1),
            unit: 1.0,
            offset: 0.0,
        }
    }

    /// Adds a pass that makes a result of the given size, with the CPU's bits.
    pub fn filtered(self, passes: &mut Passes, filter: &Filter, size: (usize, usize)) -> Self {
        use filter::{PLANES, Params, U, V, Y};
        let result = Self::reserve(passes, size);
        let tile_width = (FILTER_SPAN as usize - filter.taps.len()) / filter.step + 1;
        let params = Params {
            width: self.size.0 as i32,
            height: self.size.1 as i32,
            planes: self.planes,
            unit: self.unit,
            offset: self.offset,
            taps: passes.table(bytemuck::cast_slice(&filter.taps).to_vec()),
            tap_count: filter.taps.len() as i32,
            border: filter.border as u32,
            stride: filter.step as i32,
            tile_width: tile_width as i32,
            result: result.planes,
            result_width: size.0 as i32,
            result_height: size.1 as i32,
        };
        let entry = self.component.map_or(&PLANES, |index| [&Y, &U, &V][index]);
        passes.add(entry, size, (tile_width as u32, FILTER_ROWS), params);
        result
    }

    /// Adds a pass that rescales them, with the CPU's bits.
    pub fn rescaled(self, passes: &mut Passes, rescaler: &Rescaler) -> Self {
        use rescale::{PLANES, Params, U, V, Y};
        let result = Self::reserve(passes, rescaler.size);
        let params = Params {
            width: self.size.0 as i32,
            height: self.size.1 as i32,
            planes: self.planes,
            unit: self.unit,
            offset: self.offset,
            tables: rescaler.tables(passes),
            tap_count: rescaler.tap_count() as i32,
            normalises: rescaler.normalises.into(),
            result: result.planes,
            result_width: result.size.0 as i32,
            result_height: result.size.1 as i32,
        };
        let entry = self.component.map_or(&PLANES, |index| [&Y, &U, &V][index]);
        passes.add(entry, result.size, (RESCALE_WIDTH, RESCALE_HEIGHT), params);
        result
    }
}

impl Rescaler {
    /// The taps of the columns and of the rows. Entry `tap * length + position` is one tap's.
    pub fn tables(&self, passes: &mut Passes) -> [u32; 2] {
        self.axes.each_ref().map(|axis| {
            let words = |&(position, weight): &(u32, f32)| [position, weight.to_bits()];
            passes.table(axis.iter().flatten().flat_map(words).collect())
        })
    }
}
