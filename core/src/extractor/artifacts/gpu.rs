use super::Detectors;
use super::params::{EDGES_WIDTH, SCAN_WIDTH, TILE_HEIGHT};
use crate::backend::gpu::Passes;

mod scan {
    include!(concat!(env!("OUT_DIR"), "/artifacts_scan.rs"));
}
mod edges {
    include!(concat!(env!("OUT_DIR"), "/artifacts_edges.rs"));
}

pub(super) fn add_passes(&Detectors { format, black }: &Detectors, passes: &mut Passes) {
    let size = format.component_size(0);
    let (width, height) = (size.0 as i32, size.1 as i32);
    // The smoothed picture has four samples in a word.
    let pitch = size.0.div_ceil(4);
    let (smoothed, sums) = (passes.reserve(pitch * size.1), passes.sum(0));
    let (across, down) = format.chroma().shifts();
    let params = scan::Params {
        width,
        height,
        has_chroma: format.has_chroma().into(),
        chroma_shifts: [across as i32, down as i32],
        depth: format.depth(),
        black: black.into(),
        smoothed,
        pitch: pitch as i32,
        sums,
    };
    passes.add(&scan::SCAN, size, (SCAN_WIDTH, TILE_HEIGHT), params);
    let params = edges::Params {
        width,
        height,
        smoothed,
        pitch: pitch as i32,
        sums,
    };
    passes.add(&edges::CANNY, size, (EDGES_WIDTH, TILE_HEIGHT), params);
}
