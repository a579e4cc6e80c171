//! Visual information fidelity in floating point, with a choice of windows, noise and picture size.
//!
//! The metric is that of [`super::vif`].

mod cpu;
mod gpu;
mod options;
mod params;

use std::collections::VecDeque;

use super::float::{Border, Filter, Method, Rescaler};
use super::float::{check_kernel_scale, from_fixed, least_side, prescaled_size, vif_taps};
use super::{Extraction, ExtractorInfo, Feature, Finisher, Kernel, Options, Twins};
use super::{MAX_VARIANTS, keys_with_ratio_parts, vif};
use crate::backend::cpu::Work;
use crate::backend::gpu::Passes;
use crate::error::bail;
use crate::{Format, Result};
use params::{EPSILON, SCALES};

const MIN_SIZE: usize = 16;

pub(super) const INFO: ExtractorInfo = ExtractorInfo {
    about: "As vif, in floating point.",
    options: options::ALL,
    min_size: MIN_SIZE as u32,
    least_size: Some(|options, _| [least_side(MIN_SIZE, options.number(&options::PRESCALE)); 2]),
    tolerance: 1e-4,
    twin_tolerance: 1e-4,
    features: &[
        Feature::new("VMAF_feature_vif_scale0_score", "vif_scale0"),
        Feature::new("VMAF_feature_vif_scale1_score", "vif_scale1"),
        Feature::new("VMAF_feature_vif_scale2_score", "vif_scale2"),
        Feature::new("VMAF_feature_vif_scale3_score", "vif_scale3"),
    ],
    twins: Some(Twins::COMPLETE),
    check,
    ..ExtractorInfo::new("float_vif", prepare)
};

/// The sums of a scale: the reference's information, then what is kept of it at each gain limit.
const SCALE_SUMS: usize = 1 + MAX_VARIANTS;
const PYRAMID_SUMS: usize = SCALES * SCALE_SUMS;

fn check(options: &Options) -> Result<()> {
    let noise = options.number(&options::NOISE_VARIANCE);
    if (noise as f32) < EPSILON {
        bail!(
            Request,
            "option vif_sigma_nsq must be at least {EPSILON:e}, not {noise}: without noise a \
             picture's information is infinite"
        );
    }
    check_kernel_scale(
        options::KERNEL_SCALE.name,
        options.number(&options::KERNEL_SCALE),
    )
}

fn prepare(variants: &[&Options], format: Format) -> Result<Extraction> {
    let early = |options: &Options| {
        use options::{KERNEL_SCALE, NOISE_VARIANCE, PRESCALE, PRESCALE_METHOD, SKIP_SCALE0};
        [
            KERNEL_SCALE,
            NOISE_VARIANCE,
            PRESCALE,
            PRESCALE_METHOD,
            SKIP_SCALE0,
        ]
        .map(|option| options.number(&option))
    };
    let (mut pyramids, mut finishers) = (Vec::new(), Vec::new());
    for sharers in variants.chunk_by(|a, b| early(a) == early(b)) {
        for (variant, &options) in sharers.iter().enumerate() {
            finishers.push(Box::new(Ratios {
                first_sum: PYRAMID_SUMS * pyramids.len(),
                variant,
                options: options.clone(),
            }) as _);
        }
        pyramids.push(Pyramid::new(sharers, format));
    }
    let kernel = Box::new(FloatVif { format, pyramids });
    Ok(Extraction { kernel, finishers })
}

struct Scale {
    size: (usize, usize),
    /// It makes this scale from the one before, and its taps are the statistics' window.
    filter: Filter,
    is_scored: bool,
}

/// The work for sets of options that differ in nothing earlier than the gain limit.
struct Pyramid {
    rescaler: Option<Rescaler>,
    scales: [Scale; SCALES],
    noise: f32,
    /// What a flat pixel loses for each unit of the distorted picture's variance.
    flat_loss: f32,
    gain_limits: Vec<f32>,
}

impl Pyramid {
    fn new(sharers: &[&Options], format: Format) -> Self {
        let (options, given) = (sharers[0], format.component_size(0));
        let factor = options.number(&options::PRESCALE);
        let size @ (width, height) = prescaled_size(given, factor);
        let method = Method::ALL[options.number(&options::PRESCALE_METHOD) as usize];
        let noise = options.number(&options::NOISE_VARIANCE) as f32;
        let gain_limit = |options: &&Options| options.number(&options::GAIN_LIMIT) as f32;
        Self {
            rescaler: (size != given).then(|| Rescaler::new(method, given, size)),
            scales: std::array::from_fn(|index| Scale {
                size: (width >> index, height >> index),
                filter: Filter {
                    taps: vif_taps(index, options.number(&options::KERNEL_SCALE)),
                    border: Border::Mirror,
                    step: 2,
                },
                is_scored: index > 0 || !options.flag(&options::SKIP_SCALE0),
            }),
            noise,
            flat_loss: noise * noise / (255.0 * 255.0),
            gain_limits: sharers.iter().map(gain_limit).collect(),
        }
    }

    /// Both pictures at every scale but the first.
    fn stored_words(&self) -> usize {
        let words = |scale: &Scale| 2 * scale.size.0 * scale.size.1;
        self.scales[1..].iter().map(words).sum()
    }
}

struct FloatVif {
    format: Format,
    pyramids: Vec<Pyramid>,
}

impl Kernel for FloatVif {
    fn sums(&self) -> usize {
        PYRAMID_SUMS * self.pyramids.len()
    }

    fn scratch_words(&self) -> usize {
        let words = self.pyramids.iter().map(Pyramid::stored_words);
        words.max().unwrap_or(0)
    }

    fn add_passes(&self, passes: &mut Passes) {
        for (index, pyramid) in self.pyramids.iter().enumerate() {
            gpu::add_passes(passes, pyramid, PYRAMID_SUMS * index, self.format);
        }
    }

    fn run_on_cpu(&self, work: &Work, scratch: &mut [u32]) {
        for (index, pyramid) in self.pyramids.iter().enumerate() {
            let scratch = bytemuck::cast_slice_mut(scratch);
            cpu::run(work, pyramid, PYRAMID_SUMS * index, scratch);
        }
    }
}

struct Ratios {
    first_sum: usize,
    variant: usize,
    options: Options,
}

impl Finisher for Ratios {
    fn keys(&self) -> Vec<String> {
        keys_with_ratio_parts(INFO.features, self.options.flag(&options::DEBUG), "vif")
    }

    fn push(&mut self, sums: &[i64], queues: &mut [VecDeque<f64>]) {
        let parts: [_; SCALES] = std::array::from_fn(|scale| {
            let sums = &sums[self.first_sum + scale * SCALE_SUMS..];
            [sums[1 + self.variant], sums[0]].map(from_fixed)
        });
        let mut ratios = parts.map(|[kept, all]| kept / all);
        for (ratio, floor) in ratios[1..].iter_mut().zip(&options::MIN_VALS) {
            *ratio = ratio.max(self.options.number(floor));
        }
        vif::append_scores(
            queues,
            ratios,
            parts,
            self.options.flag(&options::SKIP_SCALE0),
        );
    }
}
