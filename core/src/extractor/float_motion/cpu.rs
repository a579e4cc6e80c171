//! The definition, in loops that the compiler vectorises for each instruction set.

use super::Term;
use crate::backend::cpu::Work;
use crate::backend::cpu::simd::Isa;
use crate::extractor::float::{Component, Difference, MAX_SPAN, Plane, Stored, fixed_sum};

const STRIP: usize = 128;

fn absolute_sum(isa: Isa, values: &[f32]) -> i64 {
    isa.compile(
        #[inline(always)]
        || fixed_sum(values, f32::abs),
    )
}

pub(super) fn run(work: &Work, term: &Term, first_sum: usize, stored: &mut [f32]) {
    let (cpu, isa, (width, height)) = (work.cpu, work.cpu.isa, term.size);
    let frames = [work.reference, &work.earlier[0]];
    let difference =
        Difference(frames.map(|frame| Component::new(isa, frame, term.component, 0.0)));
    cpu.each_strip_into(0..height, STRIP, stored, STRIP * width, |rows, stored| {
        let (top, mut sum) = (rows.start, 0);
        term.blur
            .run(isa, &difference, width, rows, &mut |x, y, values| {
                sum += absolute_sum(isa, values);
                if !stored.is_empty() {
                    stored[(y - top) * width + x..][..values.len()].copy_from_slice(values);
                }
            });
        work.add(first_sum, &[sum]);
    });

    let Some(halver) = &term.halver else { return };
    let blurred = Stored {
        values: stored,
        size: term.size,
    };
    let (halved, (width, height)) = (halver.of(isa, &blurred), halver.size);
    cpu.each_strip(0..height, STRIP, |rows| {
        let (mut values, mut sum) = ([0.0; MAX_SPAN], 0);
        for y in rows {
            for x in (0..width).step_by(MAX_SPAN) {
                let values = &mut values[..MAX_SPAN.min(width - x)];
                halved.read(x, y, values);
                sum += absolute_sum(isa, values);
            }
        }
        work.add(first_sum + 1, &[sum]);
    });
}
