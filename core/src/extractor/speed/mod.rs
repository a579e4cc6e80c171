//! SpEED: how far the local entropies of a much reduced picture differ.
//!
//! It follows Bampis, Gupta, Soundararajan and Bovik, "SpEED-QA: spatial efficient entropic
//! differencing for image and video quality" (2017). Each 5x5 block of details is taken as Gaussian,
//! with the whole plane's covariance matrix times a variance of its own. A plane whose matrix is
//! singular, as that of a flat or very small plane is, scores zero.
//!
//! `speed_chroma` compares U and V, and `speed_temporal` the change of luma between frames.

mod cpu;
mod gpu;
mod matrix;
mod options;
mod params;
mod plan;
mod reduce;

use std::collections::VecDeque;

use super::float::check_kernel_scale;
use super::{
    Extraction, ExtractorInfo, Feature, Finisher, Kernel, Options, Reads, Twins, append, keys_of,
};
use crate::backend::cpu::Work;
use crate::backend::gpu::Passes;
use crate::{Format, Result};
use plan::{Plan, Subject, least_plane};

pub(super) const CHROMA_INFO: ExtractorInfo = ExtractorInfo {
    about: "The difference in local entropy between the pictures' chroma: 0 is none.",
    options: options::OF_CHROMA,
    min_size: (params::STEP * params::SIDE) as u32,
    least_size: Some(|options, chroma| {
        <[u32; 2]>::from(chroma.shifts()).map(|shift| least_plane(options) << shift)
    }),
    caveat: |options, format| caveat("speed_chroma", Subject::Chroma, options, format),
    needs_chroma: true,
    tolerance: 1e-4,
    twin_tolerance: 1e-4,
    relative_tolerance: true,
    features: &[
        Feature::new(
            "Speed_chroma_feature_speed_chroma_u_score",
            "speed_chroma_u",
        ),
        Feature::new(
            "Speed_chroma_feature_speed_chroma_v_score",
            "speed_chroma_v",
        ),
        Feature::new(
            "Speed_chroma_feature_speed_chroma_uv_score",
            "speed_chroma_uv",
        ),
    ],
    reads: |_| Reads::LUMA.with_chroma(true),
    twins: Some(Twins::COMPLETE),
    check: |options| {
        check_kernel_scale(
            options::KERNELSCALE.name,
            options.number(&options::KERNELSCALE),
        )
    },
    better: None,
    ..ExtractorInfo::new("speed_chroma", |variants, format| {
        prepare(&CHROMA_INFO, variants, format, |_| Subject::Chroma)
    })
};

pub(super) const TEMPORAL_INFO: ExtractorInfo = ExtractorInfo {
    about: "The difference in local entropy between the videos' changes of luma: 0 is none.",
    name: "speed_temporal",
    options: options::OF_TEMPORAL,
    least_size: Some(|options, _| [least_plane(options); 2]),
    caveat: |options, format| caveat("speed_temporal", change(options), options, format),
    needs_chroma: false,
    features: &[Feature::new(
        "Speed_temporal_feature_speed_temporal_score",
        "speed_temporal",
    )],
    twins: Some(Twins::COMPLETE),
    reads: |_| Reads {
        earlier_references: 1,
        earlier_distorted: true,
        ..Reads::LUMA
    },
    every_frame: true,
    prepare: |variants, format| prepare(&TEMPORAL_INFO, variants, format, change),
    ..CHROMA_INFO
};

fn change(options: &Options) -> Subject {
    Subject::Change {
        to_reference: options.flag(&options::USE_REF_DIFF),
    }
}

fn caveat(name: &str, subject: Subject, options: &Options, format: Format) -> Option<String> {
    let (width, height) = (format.width(), format.height());
    Plan::new(subject, options, format).is_barely_regular().then(|| {
        format!(
            "at {width}x{height} {name} has barely enough samples, so rounding makes it 0 on some \
             frames, and not on the same ones as in libvmaf; scale both videos up"
        )
    })
}

fn prepare(
    info: &ExtractorInfo,
    variants: &[&Options],
    format: Format,
    subject: fn(&Options) -> Subject,
) -> Result<Extraction> {
    let (mut plans, mut finishers) = (Vec::new(), Vec::new());
    for (index, options) in variants.iter().enumerate() {
        let plan = Plan::new(subject(options), options, format);
        finishers.push(Box::new(Mean {
            features: info.features,
            first_sum: index * plan.sums(),
            blocks: plan.blocks() as f64,
            ceiling: options.number(&options::MAX_VAL),
        }) as _);
        plans.push(plan);
    }
    Ok(Extraction {
        kernel: Box::new(Speed(plans)),
        finishers,
    })
}

/// The plans of one extractor's variants. Each has sums of its own.
struct Speed(Vec<Plan>);

impl Kernel for Speed {
    fn sums(&self) -> usize {
        self.0.iter().map(Plan::sums).sum()
    }

    fn scratch_words(&self) -> usize {
        self.0.iter().map(cpu::scratch_words).max().unwrap_or(0)
    }

    fn run_on_cpu(&self, work: &Work, scratch: &mut [u32]) {
        for (index, plan) in self.0.iter().enumerate() {
            cpu::run(
                plan,
                work,
                bytemuck::cast_slice_mut(scratch),
                index * plan.sums(),
            );
        }
    }

    fn add_passes(&self, passes: &mut Passes) {
        for (index, plan) in self.0.iter().enumerate() {
            gpu::add_passes(plan, passes, index * plan.sums());
        }
    }
}

struct Mean {
    features: &'static [Feature],
    first_sum: usize,
    blocks: f64,
    ceiling: f64,
}

impl Finisher for Mean {
    fn keys(&self) -> Vec<String> {
        keys_of(self.features)
    }

    fn push(&mut self, sums: &[i64], queues: &mut [VecDeque<f64>]) {
        let channels = sums[self.first_sum..].as_chunks().0;
        let score = |[sum, _]: [i64; 2]| sum as f64 / f64::from(params::UNIT) / self.blocks;
        if let [_temporal] = self.features {
            return append(queues, [score(channels[0])]);
        }
        // A singular channel is left out of the mean.
        let [u, v] = [channels[0], channels[1]];
        let regular = [u, v].iter().filter(|[_, singular]| *singular == 0).count();
        let both = (score(u) + score(v)) / regular.max(1) as f64;
        append(
            queues,
            [score(u), score(v), both].map(|score| score.min(self.ceiling)),
        );
    }
}
