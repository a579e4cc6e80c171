//! Visual information fidelity at four scales, in libvmaf's fixed point.
//!
//! After Sheikh and Bovik, "Image information and visual quality" (2006), in the pixel domain:
//! the distorted picture is taken as the reference with a local gain and added noise, and the
//! score is the share of the reference's information that passes through.

mod gpu;
#[cfg(test)]
mod hard_cases;
mod losses;
pub(super) mod options;
mod params;
#[cfg(test)]
mod probe;
mod scalar;
mod simd;

use std::collections::VecDeque;

use super::map::{Cells, DamageMap};
use super::{Extraction, ExtractorInfo, Feature, Finisher, Kernel, Options, Twins};
use super::{append, keys_with_ratio_parts};
use crate::backend::MAX_TOGETHER;
use crate::backend::cpu::simd::{Vector, Vectorised};
use crate::backend::cpu::{Samples, Work};
use crate::backend::gpu::Passes;
use crate::{Format, Result};
use losses::{FIRST_CELL, Losses};
use params::{LOG_UNIT, SCALES, Scale, Sums};

pub(super) const INFO: ExtractorInfo = ExtractorInfo {
    about: "The share of the reference's information that is kept at each of four scales: 1 is all.",
    options: options::ALL,
    min_size: 16,
    features: &[
        Feature::new(
            "VMAF_integer_feature_vif_scale0_score",
            "integer_vif_scale0",
        ),
        Feature::new(
            "VMAF_integer_feature_vif_scale1_score",
            "integer_vif_scale1",
        ),
        Feature::new(
            "VMAF_integer_feature_vif_scale2_score",
            "integer_vif_scale2",
        ),
        Feature::new(
            "VMAF_integer_feature_vif_scale3_score",
            "integer_vif_scale3",
        ),
    ],
    twins: Some(Twins::COMPLETE),
    ..ExtractorInfo::new("vif", prepare)
};

/// Rows in a CPU task. Even, so that each makes whole rows of the next scale.
const STRIP: usize = 72;

fn prepare(variants: &[&Options], format: Format) -> Result<Extraction> {
    let skips = |options: &&Options| options.flag(&options::SKIP_SCALE0);
    let scales = Scale::all(format, variants.iter().all(skips));
    let cells = (variants[0].stream().wants_map).then(|| Cells::of(format));
    let finisher = |(variant, options): (usize, &&Options)| {
        Box::new(Ratios {
            variant,
            pixels: scales
                .each_ref()
                .map(|scale| (scale.width * scale.height) as i64),
            skip_first: skips(options),
            debug: options.flag(&options::DEBUG),
            cells,
        }) as _
    };
    let finishers = variants.iter().enumerate().map(finisher).collect();
    let gain_limits = variants
        .iter()
        .map(|options| options.number(&options::GAIN_LIMIT))
        .collect();
    Ok(Extraction {
        kernel: Box::new(Vif {
            scales,
            gain_limits,
            cells,
        }),
        finishers,
    })
}

/// Its sums are one [`Sums`] for each scale, and then any maps.
struct Vif {
    scales: [Scale; SCALES],
    gain_limits: Vec<f64>,
    cells: Option<Cells>,
}

impl Kernel for Vif {
    fn sums(&self) -> usize {
        FIRST_CELL + self.gain_limits.len() * self.cells.map_or(0, |cells| cells.count())
    }

    fn scratch_words(&self) -> usize {
        self.scratch_words_together(1)
    }

    fn scratch_words_together(&self, pairs: usize) -> usize {
        let pixels: usize = self.scales.iter().map(Scale::shrunk_pixels).sum();
        (pixels * (1 + pairs)).div_ceil(2)
    }

    fn add_passes(&self, passes: &mut Passes) {
        gpu::add_passes(self, passes);
    }

    fn run_on_cpu(&self, work: &Work, scratch: &mut [u32]) {
        self.run_together_on_cpu(std::slice::from_ref(work), scratch);
    }

    fn run_together_on_cpu(&self, works: &[Work], scratch: &mut [u32]) {
        let mut scratch: &mut [u16] = bytemuck::cast_slice_mut(scratch);
        let (mut pictures, count, cpu) = (Work::lumas(works), 1 + works.len(), works[0].cpu);
        for (index, scale) in self.scales.iter().enumerate() {
            let (shrunk, rest) = scratch.split_at_mut(count * scale.shrunk_pixels());
            let size = (scale.width / 2, scale.height / 2);
            let share = STRIP / 2 * count * size.0;
            let losses = self.cells.map(|cells| Losses {
                works,
                cells,
                scale: index,
                gain_limits: &self.gain_limits,
            });
            cpu.each_strip_into(0..scale.height, STRIP, shrunk, share, |rows, shrunk| {
                let sums = &mut [Sums::default(); MAX_TOGETHER][..works.len()];
                cpu.isa.run(Strip {
                    scale,
                    gain_limits: &self.gain_limits,
                    pictures: &pictures,
                    rows,
                    shrunk,
                    sums,
                    losses,
                });
                for (work, sums) in works.iter().zip(sums.chunks(1)) {
                    work.add(index * Sums::COUNT, bytemuck::cast_slice(sums));
                }
            });
            let shrunk = &*shrunk;
            pictures = (0..count)
                .map(|picture| Samples::interleaved(shrunk, size, picture, count))
                .collect();
            scratch = rest;
        }
    }
}

/// A CPU task: to sum some rows of a scale, and to make the next scale's rows from them.
struct Strip<'a> {
    scale: &'a Scale,
    gain_limits: &'a [f64],
    /// The reference comes first.
    pictures: &'a [Samples<'a>],
    rows: std::ops::Range<usize>,
    /// The pictures' rows take turns in it.
    shrunk: &'a mut [u16],
    /// For each distorted picture.
    sums: &'a mut [Sums],
    losses: Option<Losses<'a>>,
}

impl Vectorised for Strip<'_> {
    type Output = ();

    fn scalar(self) {
        scalar::run(self);
    }

    #[inline(always)]
    fn vector<V: Vector>(self) {
        simd::run::<V>(self);
    }
}

struct Ratios {
    variant: usize,
    pixels: [i64; SCALES],
    skip_first: bool,
    debug: bool,
    cells: Option<Cells>,
}

impl Finisher for Ratios {
    fn keys(&self) -> Vec<String> {
        keys_with_ratio_parts(INFO.features, self.debug, "integer_vif")
    }

    fn map(&self, sums: &[i64]) -> Option<DamageMap> {
        let cells = self.cells?;
        let own = &sums[FIRST_CELL + self.variant * cells.count()..];
        Some(cells.map(|cell| own[cell] as f32 / (LOG_UNIT as usize * cells.pixels(cell)) as f32))
    }

    fn push(&mut self, sums: &[i64], queues: &mut [VecDeque<f64>]) {
        let sums: &[Sums] = bytemuck::cast_slice(&sums[..FIRST_CELL]);
        let parts: [[f32; 2]; SCALES] = std::array::from_fn(|scale| {
            let Sums {
                textured,
                flat_variance,
                information,
                kept,
            } = sums[scale];
            // A flat pixel counts as one, less its share of the largest possible variance.
            let flat = (self.pixels[scale] - textured) as f64;
            let flat_kept = flat - flat_variance as f64 / 16384.0 / 65025.0;
            let bits = |logs: i64| logs as f64 / f64::from(LOG_UNIT);
            [
                (bits(kept[self.variant]) + flat_kept) as f32,
                (bits(information) + flat) as f32,
            ]
        });
        let ratios = parts.map(|[kept, all]| f64::from(kept / all));
        append_scores(
            queues,
            ratios,
            parts.map(|part| part.map(f64::from)),
            self.skip_first,
        );
    }
}

/// Appends each scale's ratio, then the values of `debug`, from each scale's kept and whole information.
pub(super) fn append_scores(
    queues: &mut [VecDeque<f64>],
    mut ratios: [f64; SCALES],
    mut parts: [[f64; 2]; SCALES],
    skip_first: bool,
) {
    if skip_first {
        (parts[0], ratios[0]) = ([0.0, -1.0], 0.0);
    }
    let scored = &parts[usize::from(skip_first)..];
    let [kept, all] = [0, 1].map(|side| scored.iter().map(|part| part[side]).sum());
    let overall = [if all == 0.0 { 1.0 } else { kept / all }, kept, all];
    let parts = parts.into_iter().flatten();
    append(queues, ratios.into_iter().chain(overall).chain(parts));
}
