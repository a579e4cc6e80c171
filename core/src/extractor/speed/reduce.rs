//! From the pictures to a plane's details, on the CPU.

use super::plan::{Plan, Subject};
use crate::backend::cpu::Work;
use crate::extractor::float::{CENTRED, Component, Difference, Plane, Stored};

/// Fills `reduced`, and `details` with that less its local mean.
pub(super) fn run(
    plan: &Plan,
    work: &Work,
    plane: usize,
    reduced: &mut [f32],
    details: &mut [f32],
) {
    let (isa, side) = (work.cpu.isa, plane % 2);
    let current = [work.reference, work.distorted];
    let mut reduce = |source: &dyn Plane| {
        let rescaled = (plan.rescaler.as_ref()).map(|rescaler| rescaler.of(isa, source));
        let source = rescaled.as_ref().map_or(source, |plane| plane);
        (plan.reduction).store(work.cpu, source, plan.reduced_size.0, reduced);
    };
    match plan.subject {
        Subject::Chroma => reduce(&Component::new(isa, current[side], 1 + plane / 2, CENTRED)),
        Subject::Change { to_reference } => {
            let earlier = [&work.earlier[0], work.earlier_distorted][side];
            let later = current[if to_reference { 0 } else { side }];
            reduce(&Difference(
                [earlier, later].map(|frame| Component::new(isa, frame, 0, 0.0)),
            ));
        }
    }
    let (width, height) = plan.size;
    let source = Stored {
        values: reduced,
        size: plan.reduced_size,
    };
    (plan.local_mean).run(isa, &source, width, 0..height, &mut |x, y, means| {
        let samples = &reduced[y * plan.reduced_size.0 + x..];
        for ((detail, sample), mean) in details[y * width + x..].iter_mut().zip(samples).zip(means)
        {
            *detail = sample - mean;
        }
    });
}
