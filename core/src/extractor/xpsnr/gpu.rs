use super::Activity;
use super::params::BAND;
use crate::backend::gpu::Passes;

include!(concat!(env!("OUT_DIR"), "/xpsnr_blocks.rs"));

pub(super) fn add_pass(&Activity { blocks, order }: &Activity, passes: &mut Passes) {
    let (format, bands) = (blocks.format, blocks.side.div_ceil(BAND as usize));
    let (across, down) = format.chroma().shifts();
    let params = Params {
        width: format.width() as i32,
        height: format.height() as i32,
        has_chroma: format.has_chroma().into(),
        chroma_shifts: [across as i32, down as i32],
        side: blocks.side as i32,
        columns: blocks.columns as i32,
        bands: bands as i32,
        order: order as i32,
        sums: passes.sum(0),
    };
    let entry = [&PIXELS, &CELLS][blocks.cell - 1];
    passes.add(entry, (blocks.columns, blocks.rows * bands), (1, 1), params);
}
