//! XPSNR (Helmrich, Bosse, Schwarz, Marpe and Wiegand, Fraunhofer HHI): PSNR in which each block's
//! squared error counts for less, the more spatial and temporal activity the reference has there.
//!
//! The numbers are those of FFmpeg's `xpsnr` filter. It takes the frames before the first to be all
//! zero, whereas a back end offers the current frame in their place. So the kernel also measures
//! the temporal activity against zeros, and the finisher, which knows the frame's place, chooses.

mod blocks;
mod cpu;
mod gpu;
mod params;

use std::collections::VecDeque;

use super::aggregate::Mean;
use super::{
    Aggregate, Extraction, ExtractorInfo, Feature, Finisher, Kernel, Options, Reads, Twins, append,
    keys_of,
};
use crate::backend::cpu::Work;
use crate::backend::gpu::Passes;
use crate::{Format, OptionInfo, Ratio, Result};
use blocks::{BlockSums, Blocks};

const FEATURES: [Feature; 3] = [
    Feature::plain("xpsnr_y"),
    Feature::plain("xpsnr_u"),
    Feature::plain("xpsnr_v"),
];

/// From this rate on, temporal activity is the second difference of the frames.
const HIGH_FRAME_RATE: f64 = 32.0;

const FRAME_RATE: OptionInfo = OptionInfo::float("frame_rate", 0.0, 0.0, f64::MAX).about(
    "Frames a second, or 0 for the stream's rate. From 32 on, motion is measured over three frames instead of two.",
    "frame_rate=60",
);

pub(super) const INFO: ExtractorInfo = ExtractorInfo {
    about: "PSNR of each plane, weighted by how visible errors are in each block, in decibels: higher is better, and equal pictures get infinity. A clip's result is pooled by square-mean-root.",
    options: &[FRAME_RATE],
    // Against FFmpeg's filter.
    tolerance: 1e-4,
    caveat: |_, format| {
        (format.depth() == 16).then(|| {
            "at 16 bits xpsnr, like FFmpeg's filter, takes every crossing of mid-grey for a strong edge, and so scores too high; use 12 bits or fewer".to_owned()
        })
    },
    features: &FEATURES,
    follows_tags: true,
    // The stream's rate is not yet known when frames are first set aside.
    reads: |_| Reads {
        earlier_references: 2,
        ..Reads::LUMA.with_chroma(true)
    },
    twins: Some(Twins::COMPLETE),
    ..ExtractorInfo::new("xpsnr", prepare)
};

/// The order of the difference between frames: 1 or 2.
fn order(options: &Options) -> usize {
    let rate = match options.number(&FRAME_RATE) {
        0.0 => options.stream().rate.map_or(0.0, Ratio::value),
        given => given,
    };
    1 + usize::from(rate >= HIGH_FRAME_RATE)
}

/// The option leaves the keys as they are, so there is only ever one variant.
fn prepare(variants: &[&Options], format: Format) -> Result<Extraction> {
    let (blocks, order) = (Blocks::new(format), order(variants[0]));
    let decibels = Decibels {
        blocks,
        order,
        earlier: 0,
        weights: vec![0.0; blocks.count()],
        errors: [0.0; 3],
        roots: Default::default(),
    };
    Ok(Extraction {
        kernel: Box::new(Activity { blocks, order }),
        finishers: vec![Box::new(decibels)],
    })
}

/// Its sums are each block's [`BlockSums`], in reading order.
struct Activity {
    blocks: Blocks,
    order: usize,
}

impl Kernel for Activity {
    fn sums(&self) -> usize {
        self.blocks.count() * params::SUMS_OF_BLOCK as usize
    }

    fn run_on_cpu(&self, work: &Work, _: &mut [u32]) {
        cpu::run(self, work);
    }

    fn add_passes(&self, passes: &mut Passes) {
        gpu::add_pass(self, passes);
    }
}

struct Decibels {
    blocks: Blocks,
    order: usize,
    /// How many frames have come before the next, counted up to `order`.
    earlier: usize,
    weights: Vec<f64>,
    /// Each component's weighted squared error in the latest frame.
    errors: [f64; 3],
    roots: [Mean; 3],
}

impl Decibels {
    fn peak_error(&self, component: usize) -> f64 {
        let format = self.blocks.format;
        let (width, height) = format.component_size(component);
        (width * height) as f64 * f64::from(format.max_sample()).powi(2)
    }
}

impl Finisher for Decibels {
    fn keys(&self) -> Vec<String> {
        keys_of(&FEATURES[..self.blocks.components()])
    }

    fn push(&mut self, sums: &[i64], queues: &mut [VecDeque<f64>]) {
        let sums: &[BlockSums] = sums.as_chunks().0;
        self.blocks.weigh(sums, self.earlier, &mut self.weights);
        self.errors = [0, 1, 2].map(|component| {
            let blocks = sums.iter().zip(&self.weights);
            let weighted = blocks.map(|(sums, weight)| sums[component] as f64 * weight);
            (weighted.sum::<f64>() * self.blocks.typical_activity()).round()
        });
        let decibels =
            |component| 10.0 * (self.peak_error(component) / self.errors[component]).log10();
        append(queues, (0..self.blocks.components()).map(decibels));
        self.earlier = self.order.min(self.earlier + 1);
    }

    fn skip(&mut self, queues: &mut [VecDeque<f64>]) {
        append(queues, std::iter::repeat(f64::NAN));
        self.earlier = self.order.min(self.earlier + 1);
    }

    fn end(&mut self, _: &mut [VecDeque<f64>]) {
        self.earlier = 0;
    }

    fn add_to_aggregates(&mut self, _: &[i64]) {
        for (roots, error) in self.roots.iter_mut().zip(self.errors) {
            roots.add(error.sqrt());
        }
    }

    fn aggregates(&self) -> Vec<(String, Aggregate)> {
        let pooled = |(component, (key, roots))| {
            let peak_error = self.peak_error(component);
            (key, Aggregate::SquareMeanRoot { peak_error, roots })
        };
        let all = self.keys().into_iter().zip(self.roots);
        let scored = all.filter(|(_, roots)| roots.frames > 0);
        scored.enumerate().map(pooled).collect()
    }
}
