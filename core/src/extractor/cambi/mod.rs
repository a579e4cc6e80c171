//! Banding: how visible the small steps between flat areas are. It needs no reference.
//!
//! From Tandon, Afonso, Sole and Krasula, "CAMBI: Contrast-aware Multiscale Banding Index" (2021).
//! At five scales, each flat pixel gets a contrast from the pixels in its window that share its
//! level and those that lie one visible step away. The largest contrasts are pooled.

mod cpu;
mod gpu;
mod heatmaps;
mod options;
mod params;
mod visibility;

use std::collections::VecDeque;

use heatmaps::Heatmaps;
use params::{Measurement, SCALES};

use super::map::{Cells, DamageMap};
use super::{Extraction, ExtractorInfo, Feature, Finisher, Kernel, Options, Reads, Twins, append};
use crate::backend::cpu::Work;
use crate::backend::gpu::Passes;
use crate::{Format, Result};

const FEATURE: Feature = Feature::new("Cambi_feature_cambi_score", "cambi");
const KEYS: [&str; 3] = [FEATURE.key, "cambi_source", "cambi_full_reference"];

pub(super) const INFO: ExtractorInfo = ExtractorInfo {
    about: "Visible banding in the distorted video: 0 is none.",
    options: options::ALL,
    tolerance: 1e-6,
    twin_tolerance: 1e-6,
    features: &[FEATURE],
    reads: |options| Reads {
        reference: options.flag(&options::FULL_REF),
        ..Reads::LUMA
    },
    twins: Some(Twins {
        cpu_only_options: &[options::HEATMAPS_PATH],
        ..Twins::COMPLETE
    }),
    is_for_sdr: |options| !visibility::is_pq(options),
    better: Some(super::Better::Lower),
    ..ExtractorInfo::new("cambi", prepare)
};

fn prepare(variants: &[&Options], format: Format) -> Result<Extraction> {
    let (mut tasks, mut finishers) = (Vec::new(), Vec::new());
    let wants_map = variants[0].stream().wants_map;
    let map_sums = usize::from(wants_map) * Cells::of(format).count();
    for (variant, options) in variants.iter().enumerate() {
        let mut measurements = Measurement::all(options, format)?;
        measurements[0].map = wants_map.then_some((format, variant * map_sums));
        let mut folder = options.path();
        let first_sum = variants.len() * map_sums + tasks.len() * SCALES as usize;
        for measurement in &measurements {
            let create = |folder| Heatmaps::create(folder, measurement);
            tasks.push((measurement.clone(), folder.take().map(create).transpose()?));
        }
        finishers.push(Box::new(Banding {
            measurements,
            first_sum,
            ceiling: options.number(&options::MAX_VAL),
        }) as _);
    }
    Ok(Extraction {
        kernel: Box::new(Contrasts {
            tasks,
            first_sum: variants.len() * map_sums,
        }),
        finishers,
    })
}

/// Its sums are any maps, and then those of the pooled contrasts, at each scale of each measurement.
struct Contrasts {
    tasks: Vec<(Measurement, Option<Heatmaps>)>,
    first_sum: usize,
}

impl Contrasts {
    fn measurements(&self) -> impl Iterator<Item = &Measurement> + Clone {
        self.tasks.iter().map(|(measurement, _)| measurement)
    }
}

impl Kernel for Contrasts {
    fn sums(&self) -> usize {
        self.first_sum + self.tasks.len() * SCALES as usize
    }

    fn scratch_words(&self) -> usize {
        self.measurements().map(cpu::scratch_words).sum()
    }

    fn run_on_cpu(&self, work: &Work, mut scratch: &mut [u32]) {
        for (index, (measurement, heatmaps)) in self.tasks.iter().enumerate() {
            let own;
            (own, scratch) = scratch.split_at_mut(cpu::scratch_words(measurement));
            let sums = cpu::run(work, measurement, heatmaps.as_ref(), own);
            work.add(self.first_sum + index * SCALES as usize, &sums);
        }
    }

    fn add_passes(&self, passes: &mut Passes) {
        gpu::add_passes(passes, self.measurements(), self.first_sum);
    }
}

struct Banding {
    measurements: Vec<Measurement>,
    first_sum: usize,
    ceiling: f64,
}

impl Finisher for Banding {
    fn keys(&self) -> Vec<String> {
        let count = 2 * self.measurements.len() - 1;
        KEYS[..count].iter().map(|&key| key.to_owned()).collect()
    }

    fn takes_suffix(&self, key: usize) -> bool {
        key == 0
    }

    fn map(&self, sums: &[i64]) -> Option<DamageMap> {
        let distorted = &self.measurements[0];
        let (format, first) = distorted.map?;
        let unit = distorted.unit() * distorted.window.pow(2) as f32;
        Some(Cells::of(format).map(|cell| sums[first + cell] as f32 / unit))
    }

    fn push(&mut self, sums: &[i64], queues: &mut [VecDeque<f64>]) {
        let sums = sums[self.first_sum..].chunks(SCALES as usize);
        let mut scores = (self.measurements.iter().zip(sums)).map(|(m, sums)| m.score(sums));
        let [distorted, source] = [(); 2].map(|()| scores.next().unwrap_or(0.0));
        let values = [distorted, source, (distorted - source).max(0.0)];
        append(queues, values.map(|value| value.min(self.ceiling)));
    }
}
