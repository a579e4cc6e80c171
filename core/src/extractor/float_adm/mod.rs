//! The detail loss metric and the additive impairment measure in floating point, with a choice of
//! norm, masking and weights.
//!
//! The metric is that of [`super::adm`]. Its powers span more decades than a fixed-point sum holds,
//! so each back end adds them in one fixed order, and a statistic is the bits of a band's norm.

mod cpu;
mod gpu;
mod options;
mod params;

use std::collections::VecDeque;

use super::adm::{self, SCALES, Scale, sensitivity};
use super::keys_with_ratio_parts;
use super::{Extraction, ExtractorInfo, Feature, Finisher, Kernel, Options, Twins};
use crate::backend::cpu::Work;
use crate::backend::gpu::Passes;
use crate::{Format, Result};

pub(super) const INFO: ExtractorInfo = ExtractorInfo {
    about: "As adm, in floating point.",
    options: options::ALL,
    min_size: adm::INFO.min_size,
    tolerance: 1e-4,
    twin_tolerance: 1e-4,
    features: &[
        Feature::new("VMAF_feature_adm2_score", "adm2"),
        Feature::new("VMAF_feature_aim_score", "aim"),
        Feature::new("VMAF_feature_adm3_score", "adm3"),
        Feature::new("VMAF_feature_adm_scale0_score", "adm_scale0"),
        Feature::new("VMAF_feature_adm_scale1_score", "adm_scale1"),
        Feature::new("VMAF_feature_adm_scale2_score", "adm_scale2"),
        Feature::new("VMAF_feature_adm_scale3_score", "adm_scale3"),
    ],
    twins: Some(Twins::COMPLETE),
    ..ExtractorInfo::new("float_adm", prepare)
};

const SCALE_SUMS: usize = params::NORMS as usize;
const VARIANT_SUMS: usize = SCALES * SCALE_SUMS;

fn prepare(variants: &[&Options], format: Format) -> Result<Extraction> {
    let scales = Scale::all(format, |_| Vec::new());
    let finisher = |(variant, &options): (usize, &&Options)| {
        Box::new(Ratios {
            first_sum: variant * VARIANT_SUMS,
            scales: scales.clone(),
            options: options.clone(),
            format,
        }) as _
    };
    let finishers = variants.iter().enumerate().map(finisher).collect();
    let variants = variants
        .iter()
        .map(|options| Variant::new(options))
        .collect();
    let kernel = Box::new(FloatAdm {
        format,
        scales,
        variants,
    });
    Ok(Extraction { kernel, finishers })
}

/// What one set of options asks of the kernel.
struct Variant {
    gain_limit: f32,
    /// For each scale, those of the horizontal, the vertical and the diagonal band.
    weights: [[f32; 3]; SCALES],
    /// A masker's share in each neighbour's threshold. That in its own is twice as much.
    masking: f32,
    exponent: f32,
}

impl Variant {
    fn new(options: &Options) -> Self {
        let modelled = match options.number(&options::CSF_MODE) {
            1.0 => sensitivity::of_barten(options),
            2.0 => sensitivity::of_li(options),
            _ => sensitivity::of_watson(options),
        };
        let weight =
            |scale: usize, kind: usize| match options.number(&options::WEIGHTS[scale][kind]) {
                ..0.0 => modelled[kind][scale],
                given => given as f32,
            };
        let is_masked = !options.flag(&options::BYPASS_MASKING);
        Self {
            gain_limit: options.number(&options::GAIN_LIMIT) as f32,
            weights: std::array::from_fn(|scale| [0, 0, 1].map(|kind| weight(scale, kind))),
            masking: if is_masked { 1.0 / 30.0 } else { 0.0 },
            exponent: options.number(&options::P_NORM) as f32,
        }
    }
}

struct FloatAdm {
    format: Format,
    scales: [Scale; SCALES],
    variants: Vec<Variant>,
}

impl Kernel for FloatAdm {
    fn sums(&self) -> usize {
        VARIANT_SUMS * self.variants.len()
    }

    fn scratch_words(&self) -> usize {
        self.scales
            .iter()
            .map(|scale| 2 * scale.low_band_words())
            .sum()
    }

    fn add_passes(&self, passes: &mut Passes) {
        gpu::add_passes(self, passes);
    }

    fn run_on_cpu(&self, work: &Work, scratch: &mut [u32]) {
        cpu::run(self, work, bytemuck::cast_slice_mut(scratch));
    }
}

struct Ratios {
    first_sum: usize,
    scales: [Scale; SCALES],
    options: Options,
    format: Format,
}

impl Ratios {
    /// One scale's kept detail, reference detail and added impairment: each the sum of its bands' norms.
    fn norms(&self, scale: &Scale, sums: &[i64]) -> [f64; 3] {
        if scale.is_finest() && self.options.flag(&options::SKIP_SCALE0) {
            return adm::SKIPPED_NORMS.map(f64::from);
        }
        let noise = scale.scored.count() * self.options.number(&options::NOISE_WEIGHT);
        let noise = noise.powf(1.0 / self.options.number(&options::P_NORM));
        let sums = sums[self.first_sum + scale.index * SCALE_SUMS..]
            .as_chunks::<3>()
            .0;
        let norm = |bits: i64| f64::from(f32::from_bits(bits as u32));
        let [kept, detail, added] = [0, 1, 2].map(|part| sums[part].map(norm).iter().sum::<f64>());
        [kept + 3.0 * noise, detail + 3.0 * noise, added]
    }
}

impl Finisher for Ratios {
    fn keys(&self) -> Vec<String> {
        keys_with_ratio_parts(INFO.features, self.options.flag(&options::DEBUG), "adm")
    }

    /// libvmaf leaves it off `adm`, the first key that `debug` adds.
    fn takes_suffix(&self, key: usize) -> bool {
        key != INFO.features.len()
    }

    fn push(&mut self, sums: &[i64], queues: &mut [VecDeque<f64>]) {
        let options = &self.options;
        let norms = self.scales.each_ref().map(|scale| self.norms(scale, sums));
        let counts = |scale: &usize| *scale as f64 != options.number(&options::SKIP_AIM_SCALE);
        let total = |part: usize| {
            (0..SCALES)
                .filter(counts)
                .map(|scale| norms[scale][part])
                .sum::<f64>()
        };
        let aim = (total(2) / total(1)).min(1.0);
        adm::append_scores(queues, norms, aim, self.format, |adm2, aim| {
            if options.flag(&options::HARMONIC_MEAN) {
                (2.0 * adm2 * aim / (adm2 + aim)).max(options.number(&options::MIN_VAL))
            } else {
                adm::weighted_mix(options, adm2, aim)
            }
        });
    }
}
