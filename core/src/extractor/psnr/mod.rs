//! Peak signal-to-noise ratio of each component, in decibels.
//!
//! `float_psnr` is that of luma under another key: scaling samples and peak alike changes nothing.

mod cpu;
mod gpu;
mod options;
mod params;

use std::collections::VecDeque;

#[cfg(test)]
pub(super) use options::ENABLE_MSE;

use super::float::scored_size;
use super::{
    Aggregate, Extraction, ExtractorInfo, Feature, Finisher, Kernel, Options, Reads, Twins, append,
};
use crate::backend::cpu::Work;
use crate::backend::gpu::Passes;
use crate::{Format, Result};

pub(super) const INFO: ExtractorInfo = ExtractorInfo {
    about: "The peak signal-to-noise ratio of each plane, in decibels: higher is better.",
    options: options::ALL,
    min_size: 2,
    features: &[
        Feature::plain("psnr_y"),
        Feature::plain("psnr_cb"),
        Feature::plain("psnr_cr"),
    ],
    reads: |options| Reads::LUMA.with_chroma(options.flag(&options::ENABLE_CHROMA)),
    twins: Some(Twins::COMPLETE),
    every_frame: true,
    ..ExtractorInfo::new("psnr", |variants, format| prepare(variants, format, None))
};

const FLOAT_FEATURE: Feature = Feature::plain("float_psnr");

pub(super) const FLOAT_INFO: ExtractorInfo = ExtractorInfo {
    about: "The PSNR of luma, in decibels: higher is better.",
    name: "float_psnr",
    options: &[],
    min_size: 1,
    tolerance: 1e-4,
    features: &[FLOAT_FEATURE],
    twins: Some(Twins::COMPLETE),
    reads: |_| Reads::LUMA,
    every_frame: false,
    prepare: |variants, format| prepare(variants, format, Some(FLOAT_FEATURE.key)),
    ..INFO
};

const COMPONENTS: [&str; 3] = ["y", "cb", "cr"];

fn prepare(
    variants: &[&Options],
    format: Format,
    only_key: Option<&'static str>,
) -> Result<Extraction> {
    let finishers: Vec<_> = variants
        .iter()
        .map(|options| Decibels::new(options, format, only_key))
        .collect();
    let components = finishers
        .iter()
        .map(|finisher| finisher.totals.len())
        .max()
        .unwrap_or(1);
    Ok(Extraction {
        kernel: Box::new(SquaredErrors { format, components }),
        finishers: finishers
            .into_iter()
            .map(|finisher| Box::new(finisher) as _)
            .collect(),
    })
}

/// Its sums are those of the squared differences in each component.
struct SquaredErrors {
    format: Format,
    components: usize,
}

impl Kernel for SquaredErrors {
    fn sums(&self) -> usize {
        self.components
    }

    fn add_passes(&self, passes: &mut Passes) {
        for component in 0..self.components {
            gpu::add_pass(passes, component, scored_size(self.format, component));
        }
    }

    fn run_on_cpu(&self, work: &Work, _: &mut [u32]) {
        for component in 0..self.components {
            cpu::run(work, component, scored_size(self.format, component));
        }
    }
}

/// The decibels that identical pictures get.
pub(super) fn default_ceiling(format: Format) -> f64 {
    f64::from(6 * format.depth() + 12)
}

struct Decibels {
    format: Format,
    /// The key of luma's PSNR, if that is the only output.
    only_key: Option<&'static str>,
    peak_squared: f64,
    min_sse: f64,
    with_mse: bool,
    with_apsnr: bool,
    /// Each component's squared error over the whole stream.
    totals: Vec<u128>,
    frames: u64,
}

impl Decibels {
    fn new(options: &Options, format: Format, only_key: Option<&'static str>) -> Self {
        let peak = match options.flag(&options::REDUCED_HBD_PEAK) {
            true => 255 << (format.depth() - 8),
            false => format.max_sample(),
        };
        let with_chroma =
            options.flag(&options::ENABLE_CHROMA) && format.has_chroma() && only_key.is_none();
        Self {
            format,
            only_key,
            peak_squared: f64::from(peak * peak),
            min_sse: options.number(&options::MIN_SSE),
            with_mse: options.flag(&options::ENABLE_MSE),
            with_apsnr: options.flag(&options::ENABLE_APSNR),
            totals: vec![0; if with_chroma { 3 } else { 1 }],
            frames: 0,
        }
    }

    fn samples(&self, component: usize) -> f64 {
        let (width, height) = scored_size(self.format, component);
        (width * height) as f64
    }

    fn of_mse(&self, mse: f64) -> f64 {
        10.0 * (self.peak_squared / mse).log10()
    }

    fn ceiling(&self, component: usize) -> f64 {
        match self.min_sse {
            0.0 => default_ceiling(self.format),
            min_sse => self.of_mse(min_sse / self.samples(component)).ceil(),
        }
    }

    fn outputs(&self) -> &'static [&'static str] {
        if self.with_mse {
            &["psnr", "mse"]
        } else {
            &["psnr"]
        }
    }
}

impl Finisher for Decibels {
    fn keys(&self) -> Vec<String> {
        if let Some(key) = self.only_key {
            return vec![key.to_owned()];
        }
        let keys = |component| {
            self.outputs()
                .iter()
                .map(move |kind| format!("{kind}_{component}"))
        };
        COMPONENTS[..self.totals.len()]
            .iter()
            .flat_map(keys)
            .collect()
    }

    fn push(&mut self, sums: &[i64], queues: &mut [VecDeque<f64>]) {
        for (component, queues) in queues.chunks_mut(self.outputs().len()).enumerate() {
            let mse = sums[component] as f64 / self.samples(component);
            append(
                queues,
                [
                    self.of_mse(mse.max(1e-16)).min(self.ceiling(component)),
                    mse,
                ],
            );
        }
    }

    fn add_to_aggregates(&mut self, sums: &[i64]) {
        self.frames += 1;
        for (total, &sum) in self.totals.iter_mut().zip(sums) {
            *total += sum as u128;
        }
    }

    fn aggregates(&self) -> Vec<(String, Aggregate)> {
        let apsnr = |(component, &squared_error): (usize, &u128)| {
            let sums = Aggregate::Psnr {
                peak_squared: self.peak_squared,
                samples_in_a_frame: self.samples(component),
                frames: self.frames,
                squared_error,
            };
            (format!("apsnr_{}", COMPONENTS[component]), sums)
        };
        let wanted = self.with_apsnr && self.frames > 0;
        self.totals
            .iter()
            .enumerate()
            .filter(|_| wanted)
            .map(apsnr)
            .collect()
    }
}
