//! The detail loss metric and the additive impairment measure, in libvmaf's fixed point.
//!
//! After Li, Zhang, Ma and Ngan, "Image quality assessment by separately evaluating detail losses
//! and additive impairments" (2011). At four wavelet scales the distorted picture is split into
//! the reference's detail that it keeps and what it adds. Each is weighted by the eye's
//! sensitivity and masks the other. `adm2` is the visible kept detail over the reference's, `aim`
//! the visible added part over the same, and `adm3` a mix of the two.

mod gpu;
#[cfg(test)]
mod hard_cases;
mod losses;
pub(super) mod options;
mod params;
#[cfg(test)]
mod probe;
mod scalar;
pub(super) mod sensitivity;
mod simd;

use std::collections::VecDeque;
use std::ops::Range;

use super::map::{Cells, DamageMap};
use super::{Extraction, ExtractorInfo, Feature, Finisher, Kernel, Options, Twins};
use super::{append, keys_with_ratio_parts};
use crate::backend::MAX_TOGETHER;
use crate::backend::cpu::simd::{Vector, Vectorised};
use crate::backend::cpu::{Samples, Work};
use crate::backend::gpu::Passes;
use crate::{Format, Result};
use losses::{FIRST_CELL, Losses};
pub(super) use params::{Area, SCALES, Scale};
use params::{Sums, Variant};

pub(super) const INFO: ExtractorInfo = ExtractorInfo {
    about: "The share of the reference's visible detail that is kept: 1 is all. aim is added impairment: 0 is none.",
    options: options::ALL,
    min_size: 17,
    features: &[
        Feature::new("VMAF_integer_feature_adm2_score", "integer_adm2"),
        Feature::new("VMAF_integer_feature_aim_score", "integer_aim"),
        Feature::new("VMAF_integer_feature_adm3_score", "integer_adm3"),
        Feature::plain("integer_adm_scale0"),
        Feature::plain("integer_adm_scale1"),
        Feature::plain("integer_adm_scale2"),
        Feature::plain("integer_adm_scale3"),
    ],
    twins: Some(Twins::COMPLETE),
    check: |options| sensitivity::weights(options).map(drop),
    ..ExtractorInfo::new("adm", prepare)
};

/// Rows of a band in a CPU task.
const STRIP: usize = 48;

fn prepare(variants: &[&Options], format: Format) -> Result<Extraction> {
    let weights = variants.iter().map(|options| sensitivity::weights(options));
    let weights = weights.collect::<Result<Vec<_>>>()?;
    let skip_first = variants
        .iter()
        .all(|options| options.flag(&options::SKIP_SCALE0));
    let scales = Scale::all(format, |scale| {
        let variant = |(options, weights): (&&Options, &[_; SCALES])| Variant {
            gain_limit: options.number(&options::GAIN_LIMIT),
            weights: weights[scale],
        };
        variants
            .iter()
            .zip(&weights)
            .filter(|_| scale > 0 || !skip_first)
            .map(variant)
            .collect()
    });
    let cells = (variants[0].stream().wants_map).then(|| Cells::of(format));
    let finisher = |(variant, &options): (usize, &&Options)| {
        Box::new(Ratios {
            variant,
            scales: scales.clone(),
            options: options.clone(),
            format,
            cells,
        }) as _
    };
    let finishers = variants.iter().enumerate().map(finisher).collect();
    Ok(Extraction {
        kernel: Box::new(Adm {
            scales,
            format,
            cells,
        }),
        finishers,
    })
}

/// Its sums are one [`Sums`] for each scale, and then any maps.
struct Adm {
    scales: [Scale; SCALES],
    format: Format,
    cells: Option<Cells>,
}

impl Kernel for Adm {
    fn sums(&self) -> usize {
        let variants = self.scales[SCALES - 1].variants.len();
        FIRST_CELL + variants * self.cells.map_or(0, |cells| cells.count())
    }

    fn scratch_words(&self) -> usize {
        self.scratch_words_together(1)
    }

    fn scratch_words_together(&self, pairs: usize) -> usize {
        (1 + pairs) * self.scales.iter().map(Scale::low_band_words).sum::<usize>()
    }

    fn add_passes(&self, passes: &mut Passes) {
        gpu::add_passes(&self.scales, self.cells, passes);
    }

    fn run_on_cpu(&self, work: &Work, scratch: &mut [u32]) {
        self.run_together_on_cpu(std::slice::from_ref(work), scratch);
    }

    fn run_together_on_cpu(&self, works: &[Work], scratch: &mut [u32]) {
        let mut scratch: &mut [i32] = bytemuck::cast_slice_mut(scratch);
        let (lumas, pictures, cpu) = (Work::lumas(works), 1 + works.len(), works[0].cpu);
        let mut input = Input::Pictures(&lumas, self.format.depth());
        for scale in &self.scales {
            let (low_band, rest) = scratch.split_at_mut(pictures * scale.low_band_words());
            let area @ Area { columns, rows } = &scale.computed;
            let share = STRIP * pictures * columns.len();
            cpu.each_strip_into(rows.clone(), STRIP, low_band, share, |rows, low_band| {
                let sums = &mut [Sums::default(); MAX_TOGETHER][..works.len()];
                cpu.isa.run(Strip {
                    scale,
                    input,
                    rows,
                    low_band,
                    sums,
                    losses: self.cells.map(|cells| Losses { works, cells }),
                });
                for (work, sums) in works.iter().zip(sums.chunks(1)) {
                    work.add(scale.index * Sums::COUNT, bytemuck::cast_slice(sums));
                }
            });
            input = Input::LowBand(LowBand {
                words: low_band,
                area,
                pictures,
            });
            scratch = rest;
        }
    }
}

/// What a scale's wavelet reads.
#[derive(Clone, Copy)]
enum Input<'a> {
    /// With their depth.
    Pictures(&'a [Samples<'a>], u32),
    LowBand(LowBand<'a>),
}

/// The computed area of the low-pass band of the scale before.
#[derive(Clone, Copy)]
struct LowBand<'a> {
    words: &'a [i32],
    area: &'a Area,
    /// Their rows take turns.
    pictures: usize,
}

impl LowBand<'_> {
    /// The computed columns of a row of the reference (0), or of a distorted picture.
    #[inline(always)]
    fn row(&self, side: usize, y: usize) -> &[i32] {
        let width = self.area.columns.len();
        &self.words[(self.pictures * (y - self.area.rows.start) + side) * width..][..width]
    }
}

/// A CPU task: to sum some rows of a scale, and to store their low-pass band for the next.
struct Strip<'a> {
    scale: &'a Scale,
    input: Input<'a>,
    rows: Range<usize>,
    low_band: &'a mut [i32],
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
    scales: [Scale; SCALES],
    options: Options,
    format: Format,
    cells: Option<Cells>,
}

impl Ratios {
    /// One scale's kept detail, reference detail and added impairment: each the sum of its bands'
    /// cubic norms. The mix of single and double precision is libvmaf's.
    fn norms(&self, scale: &Scale, sums: &Sums) -> [f32; 3] {
        if scale.is_finest() && self.options.flag(&options::SKIP_SCALE0) {
            return SKIPPED_NORMS;
        }
        let cube_root = |x: f32| x.powf(1.0 / 3.0);
        let norm =
            |cubes: [f32; 3], noise: f32| cubes.into_iter().map(|x| cube_root(x) + noise).sum();
        let coefficients = scale.scored.count();
        let noise = cube_root((coefficients * self.options.number(&options::NOISE_WEIGHT)) as f32);

        let weights = scale.variants[self.variant].weights.real;
        let detail = [0, 1, 2].map(|band| {
            let cubes = sums.detail[band] as u64 as f64 / 2f64.powi(scale.detail_fraction_bits());
            (cubes * f64::from(weights[band]).powf(3.0)) as f32
        });
        let [kept, added] = sums.visible[self.variant].map(|sums| {
            [0, 1, 2].map(|band| {
                let sum = if scale.is_finest() {
                    sums[band] as f64 as f32
                } else {
                    sums[band] as f32
                };
                sum / 2f32.powi(scale.visible_fraction_bits(band))
            })
        });
        let added = if self.options.flag(&options::SKIP_AIM) {
            0.0
        } else {
            norm(added, 0.0)
        };
        [norm(kept, noise), norm(detail, noise), added]
    }
}

impl Finisher for Ratios {
    fn keys(&self) -> Vec<String> {
        keys_with_ratio_parts(
            INFO.features,
            self.options.flag(&options::DEBUG),
            "integer_adm",
        )
    }

    fn map(&self, sums: &[i64]) -> Option<DamageMap> {
        let cells = self.cells?;
        let own = &sums[FIRST_CELL + self.variant * cells.count()..];
        Some(cells.map(|cell| own[cell] as f32 / losses::UNIT))
    }

    fn push(&mut self, sums: &[i64], queues: &mut [VecDeque<f64>]) {
        let sums: &[Sums] = bytemuck::cast_slice(&sums[..FIRST_CELL]);
        let norms = self
            .scales
            .each_ref()
            .map(|s| self.norms(s, &sums[s.index]).map(f64::from));
        let [detail, added] = [1, 2].map(|part| norms.iter().map(|n| n[part]).sum::<f64>());
        append_scores(queues, norms, added / detail, self.format, |adm2, aim| {
            weighted_mix(&self.options, adm2, aim)
        });
    }
}

/// The norms of a scale that is left out.
pub(super) const SKIPPED_NORMS: [f32; 3] = [0.0, 1e-10, 0.0];

/// adm3 as a weighted mean, with its floor.
pub(super) fn weighted_mix(options: &Options, adm2: f64, aim: f64) -> f64 {
    let weight = options.number(&options::DLM_WEIGHT);
    (adm2 * weight + (1.0 - aim) * (1.0 - weight)).max(options.number(&options::MIN_VAL))
}

/// Appends every output, from each scale's norms. `mix` makes adm3 from adm2 and aim.
pub(super) fn append_scores(
    queues: &mut [VecDeque<f64>],
    norms: [[f64; 3]; SCALES],
    aim: f64,
    format: Format,
    mix: impl FnOnce(f64, f64) -> f64,
) {
    let [kept, detail] = [0, 1].map(|part| norms.iter().map(|n| n[part]).sum::<f64>());
    let negligible = 1e-10 * format.pixels() as f64 / (1920.0 * 1080.0);
    let [kept, detail] = [kept, detail].map(|sum| if sum < negligible { 0.0 } else { sum });
    let (adm2, aim) = if detail == 0.0 {
        (1.0, 0.0)
    } else {
        (kept / detail, aim)
    };
    let scores = [adm2, aim, mix(adm2, aim)]
        .into_iter()
        .chain(norms.map(|[kept, detail, _]| kept / detail));
    let parts = norms
        .into_iter()
        .flat_map(|[kept, detail, _]| [kept, detail]);
    append(queues, scores.chain([adm2, kept, detail]).chain(parts));
}
