//! Spatial and temporal information (ITU-T P.910, from 2022 on): the standard deviations of luma's
//! Sobel gradient and of its change since the frame before, both on the scale of PQ.

mod cpu;
mod gpu;
mod levels;
mod params;

use std::collections::VecDeque;

use super::aggregate::Mean;
use super::light::options::{RANGE, TRANSFER, lack_of_luma};
use super::{
    Aggregate, Extraction, ExtractorInfo, Feature, Finisher, Kernel, Options, Reads, Twins, append,
    keys_of,
};
use crate::backend::cpu::Work;
use crate::backend::gpu::Passes;
use crate::{Format, OptionInfo, Result};
use params::{SPATIAL, TEMPORAL, UNIT};

const FEATURES: [Feature; 2] = [Feature::plain("si"), Feature::plain("ti")];

const LEGACY: OptionInfo = OptionInfo::flag("legacy", false).about(
    "Measure the samples themselves, stretched to full range, as P.910 did before 2022.",
    "legacy=true",
);
const DISPLAY_WHITE: OptionInfo = OptionInfo::float("l_max", 0.0, 0.0, 10_000.0).about(
    "The display's white in cd/m², or 0 for 300 with SDR and 1000 with HLG. PQ needs no display.",
    "l_max=100",
);
const DISPLAY_BLACK: OptionInfo = OptionInfo::float("l_min", 0.0, 0.0, 10_000.0).about(
    "The display's black in cd/m², or 0 for 0.1 with SDR and 0.01 with HLG.",
    "l_min=2",
);

pub(super) const INFO: ExtractorInfo = ExtractorInfo {
    about: "How much detail (si) and motion (ti) the distorted video has, by ITU-T P.910: higher is harder to encode. It needs no reference.",
    options: &[RANGE, TRANSFER, LEGACY, DISPLAY_WHITE, DISPLAY_BLACK],
    min_size: 3,
    // Against siti-tools.
    tolerance: 1e-3,
    twin_tolerance: 1e-4,
    relative_tolerance: true,
    caveat: |options, _| lack_of_luma("siti", options),
    follows_tags: true,
    features: &FEATURES,
    reads: |_| Reads {
        reference: false,
        earlier_distorted: true,
        ..Reads::LUMA
    },
    twins: Some(Twins::COMPLETE),
    better: None,
    ..ExtractorInfo::new("siti", prepare)
};

/// The options leave the keys as they are, so there is only ever one variant.
fn prepare(variants: &[&Options], format: Format) -> Result<Extraction> {
    let levels = levels::table(variants[0], format)?;
    let deviations = Deviations {
        format,
        frames: 0,
        later_frames: Mean::default(),
    };
    Ok(Extraction {
        kernel: Box::new(Moments { format, levels }),
        finishers: vec![Box::new(deviations)],
    })
}

struct Moments {
    format: Format,
    levels: Vec<i32>,
}

impl Kernel for Moments {
    fn sums(&self) -> usize {
        6
    }

    fn run_on_cpu(&self, work: &Work, _: &mut [u32]) {
        cpu::run(&self.levels, work);
    }

    fn add_passes(&self, passes: &mut Passes) {
        gpu::add_pass(self, passes);
    }
}

struct Deviations {
    format: Format,
    /// Since the stream began.
    frames: u64,
    /// The first frame's `ti` is zero for want of a frame before it, and is left out of the clip's.
    later_frames: Mean,
}

impl Deviations {
    fn temporal(&self, sums: &[i64]) -> f64 {
        deviation(&sums[TEMPORAL as usize..], self.format.pixels())
    }
}

/// On a scale of 255. The variance is found in integers, so nothing is lost when its terms cancel.
fn deviation(sums: &[i64], count: usize) -> f64 {
    let [sum, low, high] = [0, 1, 2].map(|index| i128::from(sums[index]));
    let spread = count as i128 * (low + (high << 32)) - sum * sum;
    255.0 * (spread as f64).sqrt() / count as f64 / f64::from(UNIT)
}

impl Finisher for Deviations {
    fn keys(&self) -> Vec<String> {
        keys_of(&FEATURES)
    }

    fn push(&mut self, sums: &[i64], queues: &mut [VecDeque<f64>]) {
        let (width, height) = self.format.component_size(0);
        let spatial = deviation(&sums[SPATIAL as usize..], (width - 2) * (height - 2));
        append(queues, [spatial, self.temporal(sums)]);
        self.frames += 1;
    }

    fn skip(&mut self, queues: &mut [VecDeque<f64>]) {
        append(queues, std::iter::repeat(f64::NAN));
        self.frames += 1;
    }

    fn end(&mut self, _: &mut [VecDeque<f64>]) {
        self.frames = 0;
    }

    fn add_to_aggregates(&mut self, sums: &[i64]) {
        if self.frames > 1 {
            self.later_frames.add(self.temporal(sums));
        }
    }

    fn aggregates(&self) -> Vec<(String, Aggregate)> {
        let pooled = (
            FEATURES[1].key.to_owned(),
            Aggregate::Mean(self.later_frames),
        );
        Vec::from_iter((self.later_frames.frames > 0).then_some(pooled))
    }
}
