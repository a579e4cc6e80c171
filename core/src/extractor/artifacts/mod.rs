//! Four signs of a faulty picture, measured as FFmpeg's detectors measure them.
//!
//! Blockiness (Muijs and Kirenko) looks for a period in the steps between columns or rows. Blur
//! (Marziliano and others) is the mean width of the edges that Canny's detector finds. Both work on
//! luma of 8 bits. One pass scans the picture and smooths it, and a second finds the edges in that.

mod edges;
mod gpu;
mod params;
mod scan;

use std::collections::VecDeque;
use std::ops::{Range, RangeInclusive};

use super::light::options::{Encoding, RANGE, lack_of_luma};
use super::options::DEBUG;
use super::{
    Extraction, ExtractorInfo, Feature, Finisher, Kernel, Options, Reads, Twins, append, keys_of,
};
use crate::backend::cpu::Work;
use crate::backend::gpu::Passes;
use crate::{ColorRange, Format, OptionInfo, Result};
use params::{CHANGE, DARK, EDGES, STEP_UNIT, STEPS, STRAIGHT_STEP, WIDTHS};

const FEATURES: [Feature; 4] = [
    Feature::plain("black"),
    Feature::plain("freeze"),
    Feature::plain("blockiness"),
    Feature::plain("blur"),
];

/// The sizes of block that are looked for.
const PERIODS: RangeInclusive<usize> = 3..=24;

const BLACK_LEVEL: OptionInfo = OptionInfo::float("black_level", 0.1, 0.0, 1.0).about(
    "A pixel is black up to this share of the way from black to white.",
    "black_level=0.4",
);
const FREEZE_NOISE: OptionInfo = OptionInfo::float("freeze_noise", 0.001, 0.0, 1.0).about(
    "A frame is frozen if its mean difference from the one before is at most this share of all sample values.",
    "freeze_noise=0.05",
);

pub(super) const INFO: ExtractorInfo = ExtractorInfo {
    about: "Faults of the distorted video, each higher when worse: the share of black pixels, 1 for a frozen frame, blockiness (about 1 without blocks) and the mean width of edges in pixels. It needs no reference.",
    options: &[RANGE, BLACK_LEVEL, FREEZE_NOISE, DEBUG],
    min_size: 8,
    // Against FFmpeg's filters, which add in single precision.
    tolerance: 1e-4,
    relative_tolerance: true,
    caveat: |options, _| lack_of_luma("artifacts", options),
    follows_tags: true,
    features: &FEATURES,
    reads: |_| Reads {
        reference: false,
        earlier_distorted: true,
        ..Reads::LUMA.with_chroma(true)
    },
    twins: Some(Twins::COMPLETE),
    better: Some(super::Better::Lower),
    ..ExtractorInfo::new("artifacts", prepare)
};

/// The options leave the keys as they are, so there is only ever one variant.
fn prepare(variants: &[&Options], format: Format) -> Result<Extraction> {
    let options = variants[0];
    let (level, step) = (
        options.number(&BLACK_LEVEL),
        f64::from(1 << (format.depth() - 8)),
    );
    let black = match Encoding::of(options, 1).range {
        ColorRange::Limited => 16.0 * step + level * 219.0 * step,
        ColorRange::Full => level * f64::from(format.max_sample()),
    };
    let detectors = Detectors {
        format,
        black: black as u16,
    };
    let faults = Faults {
        detectors,
        freeze_noise: options.number(&FREEZE_NOISE),
        debug: options.flag(&DEBUG),
        is_first: true,
    };
    Ok(Extraction {
        kernel: Box::new(detectors),
        finishers: vec![Box::new(faults)],
    })
}

#[derive(Clone, Copy)]
struct Detectors {
    format: Format,
    /// The brightest sample that counts as black.
    black: u16,
}

impl Detectors {
    fn components(&self) -> Range<usize> {
        0..if self.format.has_chroma() { 3 } else { 1 }
    }
}

/// The columns or rows whose step to the next has three more steps on each side.
fn stepped(length: usize) -> Range<usize> {
    3..length - 4
}

impl Kernel for Detectors {
    fn sums(&self) -> usize {
        let (width, height) = self.format.component_size(0);
        STEPS as usize + width + height
    }

    fn scratch_words(&self) -> usize {
        self.format.pixels().div_ceil(4)
    }

    fn run_on_cpu(&self, work: &Work, scratch: &mut [u32]) {
        let smoothed = &mut bytemuck::cast_slice_mut(scratch)[..self.format.pixels()];
        scan::run(self, work, smoothed);
        edges::run(work, smoothed, self.format.component_size(0));
    }

    fn add_passes(&self, passes: &mut Passes) {
        gpu::add_passes(self, passes);
    }
}

/// How much larger the steps are on the best fitting grid than off it. Zero if there is no step.
fn blockiness(steps: &[i64]) -> f64 {
    let places = stepped(steps.len());
    let all: i64 = steps.iter().sum();
    let ratio = |period: usize| {
        let lines = (period - 1..places.end).step_by(period);
        let (mut count, mut on_grid, mut off_grid) = (0, 0, all);
        for at in lines.filter(|at| places.contains(at)) {
            count += 1;
            // The lines of a scaled picture's grid fall between pixels.
            on_grid += steps[at - 1].max(steps[at]).max(steps[at + 1]);
            off_grid -= steps[at];
        }
        // Blocks that are quite flat get a large value, and not an infinite one.
        let off_grid = if off_grid > 0 {
            off_grid
        } else {
            STEP_UNIT.into()
        };
        (count > 0).then(|| {
            (on_grid as f64 * (places.len() - count) as f64) / (off_grid as f64 * count as f64)
        })
    };
    PERIODS.filter_map(ratio).fold(0.0, f64::max)
}

struct Faults {
    detectors: Detectors,
    freeze_noise: f64,
    debug: bool,
    /// The first frame is compared with itself, but is not frozen.
    is_first: bool,
}

impl Finisher for Faults {
    fn keys(&self) -> Vec<String> {
        let mut keys = keys_of(&FEATURES);
        keys.extend(self.debug.then(|| "freeze_difference".to_owned()));
        keys
    }

    fn push(&mut self, sums: &[i64], queues: &mut [VecDeque<f64>]) {
        let (format, sum) = (self.detectors.format, |index: u32| {
            sums[index as usize] as f64
        });
        let sizes = self
            .detectors
            .components()
            .map(|component| format.component_size(component));
        let samples: usize = sizes.map(|(width, height)| width * height).sum();
        let difference = sum(CHANGE) / samples as f64 / f64::from(1 << format.depth());
        let is_frozen = !std::mem::take(&mut self.is_first) && difference <= self.freeze_noise;
        let (columns, rows) = sums[STEPS as usize..].split_at(format.width() as usize);
        let blur = sum(WIDTHS) / f64::from(STRAIGHT_STEP) / sum(EDGES).max(1.0);
        append(
            queues,
            [
                sum(DARK) / format.pixels() as f64,
                is_frozen.into(),
                blockiness(columns).max(blockiness(rows)),
                blur,
                difference,
            ],
        );
    }

    fn skip(&mut self, queues: &mut [VecDeque<f64>]) {
        append(queues, std::iter::repeat(f64::NAN));
        self.is_first = false;
    }

    fn end(&mut self, _: &mut [VecDeque<f64>]) {
        self.is_first = true;
    }
}
