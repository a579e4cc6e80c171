//! The colour difference of ITU-R BT.2124, as a mean over the picture.

mod params;

use std::collections::VecDeque;

use super::float::WideSum;
use super::light::options::{MATRIX, PRIMARIES, RANGE, TRANSFER};
use super::light::standards::{PQ_PEAK, TO_CONES, pq_signal, product};
use super::light::{Curve, Display, Light, RUN, mixed};
use super::{
    Extraction, ExtractorInfo, Feature, Finisher, Kernel, Options, Reads, Twins, append, keys_of,
};
use crate::backend::cpu::Work;
use crate::backend::gpu::Passes;
use crate::{Format, Primaries, Result};
use params::{TILE_HEIGHT, TILE_WIDTH, TO_ITP};

include!(concat!(env!("OUT_DIR"), "/delta_e_itp_difference.rs"));

pub(super) const INFO: ExtractorInfo = ExtractorInfo {
    about: "The mean colour error of HDR or SDR pictures: 0 is none, and 1 is just noticeable.",
    options: &[RANGE, MATRIX, TRANSFER, PRIMARIES],
    tolerance: 1e-4,
    twin_tolerance: 1e-5,
    relative_tolerance: true,
    features: &[Feature::plain("delta_e_itp")],
    reads: |_| Reads::LUMA.with_chroma(true),
    twins: Some(Twins::COMPLETE),
    follows_tags: true,
    better: Some(super::Better::Lower),
    ..ExtractorInfo::new("delta_e_itp", prepare)
};

const STRIP: usize = 32;

/// No option renames the key, so there is only ever one variant.
fn prepare(variants: &[&Options], format: Format) -> Result<Extraction> {
    let mut display = Display::REFERENCE.in_rgb(Primaries::Bt2020, PQ_PEAK);
    display.from_xyz = product(TO_CONES, display.from_xyz);
    Ok(Extraction {
        kernel: Box::new(Difference {
            size: format.component_size(0),
            lights: Light::pair(variants[0], format, display)?,
            // PQ is so steep at black that it takes this many octaves to come near its value at zero.
            pq: Curve::new(-64, 2.0, pq_signal),
        }),
        finishers: vec![Box::new(Mean(format))],
    })
}

/// Its sums are one [`WideSum`].
struct Difference {
    size: (usize, usize),
    /// They give the cones' light.
    lights: [Light; 2],
    pq: Curve,
}

impl Difference {
    #[inline(always)]
    fn of_run(&self, work: &Work, x: usize, y: usize) -> [f32; RUN] {
        let mut steps = [[0.0; RUN]; 3];
        for (light, frame) in self.lights.iter().zip([work.reference, work.distorted]) {
            for (steps, cone) in steps.iter_mut().zip(&mut light.read(frame, x, y)) {
                self.pq.apply(cone);
                steps
                    .iter_mut()
                    .zip(cone)
                    .for_each(|(step, signal)| *step = *signal - *step);
            }
        }
        let [mut i, t, p] = mixed::<3>(bytemuck::cast(TO_ITP), &steps);
        for (at, i) in i.iter_mut().enumerate() {
            *i = (*i * *i + t[at] * t[at] + p[at] * p[at]).sqrt();
        }
        i
    }
}

impl Kernel for Difference {
    fn sums(&self) -> usize {
        2
    }

    fn run_on_cpu(&self, work: &Work, _: &mut [u32]) {
        let (width, height) = self.size;
        work.cpu.each_strip(0..height, STRIP, |rows| {
            let mut sum = WideSum::default();
            work.cpu.isa.compile(
                #[inline(always)]
                || {
                    for y in rows {
                        for x in (0..width).step_by(RUN) {
                            sum.add(&self.of_run(work, x, y)[..RUN.min(width - x)]);
                        }
                    }
                },
            );
            work.add(0, &sum.0);
        });
    }

    fn add_passes(&self, passes: &mut Passes) {
        let params = Params {
            width: self.size.0 as i32,
            height: self.size.1 as i32,
            lights: self.lights.each_ref().map(|light| light.table(passes)),
            pq: passes.table(self.pq.table()),
            sum: passes.sum(0),
        };
        passes.add(&DIFFERENCE, self.size, (TILE_WIDTH, TILE_HEIGHT), params);
    }
}

struct Mean(Format);

impl Finisher for Mean {
    fn keys(&self) -> Vec<String> {
        keys_of(INFO.features)
    }

    fn push(&mut self, sums: &[i64], queues: &mut [VecDeque<f64>]) {
        append(queues, [WideSum::value(sums) / self.0.pixels() as f64]);
    }
}
