use super::params::{
    CONTRAST_BITS, CONTRAST_HEIGHT, CONTRAST_SPAN, DIGIT_BITS, LEVELS_HEIGHT, LEVELS_WIDTH,
    MAP_CELLS, MODE_GROUPS_ACROSS, MODE_PIXELS, Measurement, POOL_PIXELS, RECIPROCALS, SCALES,
};
use crate::backend::gpu::Passes;
use crate::extractor::map::Cells;

mod levels {
    include!(concat!(env!("OUT_DIR"), "/cambi_levels.rs"));
}
mod mode {
    include!(concat!(env!("OUT_DIR"), "/cambi_mode.rs"));
}
mod contrast {
    include!(concat!(env!("OUT_DIR"), "/cambi_contrast.rs"));
}
mod map {
    include!(concat!(env!("OUT_DIR"), "/cambi_map.rs"));
}
mod pool {
    include!(concat!(env!("OUT_DIR"), "/cambi_pool.rs"));
}

/// The memory that measurements use in turn. scales.h describes the two planes.
struct Buffers {
    levels: u32,
    /// It first holds the levels that are not yet filtered.
    contrasts: u32,
    reciprocals: u32,
    histograms: u32,
    searches: u32,
}

/// The room that a scale takes in a plane.
fn padded((width, height): (usize, usize)) -> usize {
    (width * height).next_multiple_of(2)
}

pub(super) fn add_passes<'a>(
    passes: &mut Passes,
    measurements: impl Iterator<Item = &'a Measurement> + Clone,
    first_sum: usize,
) {
    let pixels = |measurement: &Measurement| measurement.scale_sizes().map(padded).iter().sum();
    let pixels: usize = measurements.clone().map(pixels).max().unwrap_or(0);
    let buffers = Buffers {
        levels: passes.reserve(pixels / 2),
        contrasts: passes.reserve(pixels),
        reciprocals: passes.table(bytemuck::cast_slice(&RECIPROCALS[..]).to_vec()),
        histograms: passes.reserve((2 * SCALES as usize) << DIGIT_BITS),
        searches: passes.reserve(2 * SCALES as usize),
    };
    for (index, measurement) in measurements.enumerate() {
        let sums = passes.sum(first_sum + index * SCALES as usize);
        add_levels(passes, measurement, &buffers);
        add_modes(passes, measurement, &buffers);
        add_contrasts(passes, measurement, &buffers);
        add_pooling(passes, measurement, &buffers, sums);
        add_map(passes, measurement, &buffers);
    }
}

fn add_levels(passes: &mut Passes, measurement: &Measurement, buffers: &Buffers) {
    let size = measurement.size();
    let params = levels::Params {
        width: size.0 as i32,
        height: size.1 as i32,
        columns: passes.table(measurement.columns.clone()),
        rows: passes.table(measurement.rows.clone()),
        depth: measurement.depth,
        smooths_dither: measurement.smooths_dither.into(),
        flat_threshold: measurement.flat_threshold.into(),
        halvings: measurement.starts_halved.into(),
        levels: buffers.contrasts,
    };
    let entry = [&levels::OF_REFERENCE, &levels::OF_DISTORTED][measurement.picture];
    let tile = (LEVELS_WIDTH as u32, LEVELS_HEIGHT as u32);
    passes.add(entry, size, tile, params);
}

fn add_modes(passes: &mut Passes, measurement: &Measurement, buffers: &Buffers) {
    let sizes = measurement.scale_sizes();
    let (mut source, mut source_width, mut levels) =
        (buffers.contrasts, sizes[0].0, buffers.levels);
    for (width, height) in sizes {
        let params = mode::Params {
            width: width as i32,
            height: height as i32,
            source,
            source_pitch: 2 * source_width as i32,
            levels,
        };
        let groups = (width * height).div_ceil(MODE_PIXELS as usize);
        let area = (MODE_GROUPS_ACROSS as usize, groups);
        passes.add(&mode::MODE, area, (1, MODE_GROUPS_ACROSS as u32), params);
        (source, source_width) = (levels, width);
        levels += padded((width, height)) as u32 / 2;
    }
}

fn add_contrasts(passes: &mut Passes, measurement: &Measurement, buffers: &Buffers) {
    let (sizes, radius) = (measurement.scale_sizes(), measurement.window as i32 / 2);
    let (darkest, brightest) = measurement.visible_levels();
    let steps = (measurement.steps.iter())
        .flat_map(|step| [step.weight, step.darkest, step.brightest].map(u32::from));
    let params = contrast::Params {
        width: sizes[0].0 as i32,
        height: sizes[0].1 as i32,
        radius,
        levels: buffers.levels,
        contrasts: buffers.contrasts,
        darkest: darkest.into(),
        brightest: brightest.into(),
        steps: passes.table(steps.collect()),
        step_count: measurement.steps.len() as u32,
        reciprocals: buffers.reciprocals,
        unit: measurement.unit(),
    };
    let tile_rows = sizes.map(|(_, height)| height.div_ceil(CONTRAST_HEIGHT as usize));
    let area = (sizes[0].0, tile_rows.iter().sum());
    let tile = ((CONTRAST_SPAN - 2 * radius) as u32, 1);
    passes.add(&contrast::CONTRAST, area, tile, params);
}

fn add_pooling(passes: &mut Passes, measurement: &Measurement, buffers: &Buffers, sums: u32) {
    let (width, height) = measurement.scale_sizes()[0];
    let mut params = pool::Params {
        width: width as i32,
        height: height as i32,
        contrasts: buffers.contrasts,
        pooled: passes.table(measurement.pooled_counts().into()),
        histograms: buffers.histograms,
        searches: buffers.searches,
        shift: CONTRAST_BITS,
        sums,
    };
    let (area, tile) = ((width * height, SCALES as usize), (POOL_PIXELS as u32, 1));
    while params.shift > 0 {
        params.shift -= DIGIT_BITS;
        passes.add(&pool::COUNT, area, tile, params);
        passes.add(&pool::CHOOSE, (1, area.1), tile, params);
    }
    passes.add(&pool::TOTAL, area, tile, params);
}

fn add_map(passes: &mut Passes, measurement: &Measurement, buffers: &Buffers) {
    let Some((format, first)) = measurement.map else {
        return;
    };
    let ((width, height), cells) = (measurement.scale_sizes()[0], Cells::of(format));
    let params = map::Params {
        width: width as i32,
        height: height as i32,
        contrasts: buffers.contrasts,
        picture_size: [format.width() as i32, format.height() as i32],
        cells: passes.sum(first),
    };
    passes.add(
        &map::MAP,
        (cells.columns, cells.rows()),
        (MAP_CELLS, 1),
        params,
    );
}
