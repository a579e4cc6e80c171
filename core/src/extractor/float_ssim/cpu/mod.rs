//! The definition, in loops that the compiler vectorises for each instruction set.

mod shrink;
mod window;

use super::pyramid::{Level, SUMS};
use crate::backend::cpu::Work;
use crate::extractor::float::{Component, Plane, Stored};

/// The values that are summed at once, in registers.
const BLOCK: usize = 32;

pub(super) fn run(work: &Work, levels: &[Level], mut scratch: &mut [f32]) {
    let pictures =
        [work.reference, work.distorted].map(|frame| Component::new(work.cpu.isa, frame, 0, 0.0));
    let mut stored = None;
    for (index, level) in levels.iter().enumerate() {
        if let Some(shrink) = level.shrink {
            let size = level.size;
            stored = Some(latest(&pictures, &stored).map(|source| {
                let values;
                (values, scratch) = std::mem::take(&mut scratch).split_at_mut(size.0 * size.1);
                shrink::run(work.cpu, shrink, source, size.0, values);
                Stored { values, size }
            }));
        }
        window::run(work, latest(&pictures, &stored), level, SUMS * index);
    }
}

fn latest<'a>(pictures: &'a [Component; 2], stored: &'a Option<[Stored; 2]>) -> [&'a dyn Plane; 2] {
    match stored {
        Some([reference, distorted]) => [reference, distorted],
        None => [&pictures[0], &pictures[1]],
    }
}

/// Adds the products of single precision in double, so that a filter's sum is rounded only once.
#[inline(always)]
fn add_products(sums: &mut [f64; BLOCK], tap: f32, values: &[f32]) {
    let values = &values[..BLOCK];
    for i in 0..BLOCK {
        sums[i] += f64::from(tap * values[i]);
    }
}
