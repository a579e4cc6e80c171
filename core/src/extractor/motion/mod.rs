//! Motion: the mean absolute value of the blurred difference between reference frames.
//!
//! `motion2` is the smaller of the motion towards a frame and away from it, so that a cut does
//! not count. `motion3` is `motion2` with high values blended down, and no zero at the start.
//! The extractor `motion_v2` gives the same values under other keys.

mod cpu;
mod gpu;
pub(super) mod options;
mod params;

use std::collections::VecDeque;

use super::{Extraction, ExtractorInfo, Feature, Finisher, Kernel, Options, Reads, Twins, append};
use crate::backend::MAX_HISTORY;
use crate::backend::cpu::Work;
use crate::backend::gpu::Passes;
use crate::{Format, Result};

const SAD: Feature = Feature::plain("VMAF_integer_feature_motion_sad_score");
const MOTION: Feature = Feature::new("VMAF_integer_feature_motion_score", "integer_motion");
const MOTION2: Feature = Feature::new("VMAF_integer_feature_motion2_score", "integer_motion2");
const MOTION3: Feature = Feature::new("VMAF_integer_feature_motion3_score", "integer_motion3");
const SAD_V2: Feature = Feature::plain("VMAF_integer_feature_motion_v2_sad_score");
const MOTION2_V2: Feature = Feature::plain("VMAF_integer_feature_motion2_v2_score");
const MOTION3_V2: Feature = Feature::plain("VMAF_integer_feature_motion3_v2_score");

pub(super) const INFO: ExtractorInfo = ExtractorInfo {
    about: "How much the blurred reference changes from frame to frame: 0 is still.",
    options: options::ALL,
    min_size: 3,
    features: &[SAD, MOTION, MOTION2, MOTION3],
    reads: |options| Reads::references(distance(options)),
    twins: Some(Twins::COMPLETE),
    every_frame: true,
    better: None,
    ..ExtractorInfo::new("motion", |variants, format| {
        prepare(
            variants,
            format,
            &[MOTION2.key, MOTION3.key, SAD.key, MOTION.key],
        )
    })
};

pub(super) const V2_INFO: ExtractorInfo = ExtractorInfo {
    about: "As motion, under other keys.",
    name: "motion_v2",
    options: options::WITHOUT_DEBUG,
    features: &[SAD_V2, MOTION2_V2, MOTION3_V2],
    twins: Some(Twins::COMPLETE),
    prepare: |variants, format| {
        prepare(
            variants,
            format,
            &[MOTION2_V2.key, MOTION3_V2.key, SAD_V2.key],
        )
    },
    ..INFO
};

/// How far apart the compared frames are.
fn distance(options: &Options) -> usize {
    1 + usize::from(options.flag(&options::FIVE_FRAME_WINDOW))
}

/// The keys are those of motion2, motion3 and the motion itself, then the one that `debug` adds.
fn prepare(
    variants: &[&Options],
    format: Format,
    keys: &'static [&'static str],
) -> Result<Extraction> {
    let finishers: Vec<_> = variants
        .iter()
        .map(|options| {
            let keys = &keys[..3 + usize::from(options.flag(&options::DEBUG))];
            Window::new(options, format, keys)
        })
        .collect();
    let wanted = |distance: &usize| finishers.iter().any(|f| f.distance == *distance);
    let distances = (1..=MAX_HISTORY).filter(wanted).collect();
    Ok(Extraction {
        kernel: Box::new(Differences { format, distances }),
        finishers: finishers
            .into_iter()
            .map(|finisher| Box::new(finisher) as _)
            .collect(),
    })
}

/// Its sums are of the blurred differences to the frames one and two back, in 1/256 of 8 bits.
struct Differences {
    format: Format,
    distances: Vec<usize>,
}

impl Kernel for Differences {
    fn sums(&self) -> usize {
        MAX_HISTORY
    }

    fn add_passes(&self, passes: &mut Passes) {
        for distance in &self.distances {
            gpu::add_pass(passes, distance - 1, self.format);
        }
    }

    fn run_on_cpu(&self, work: &Work, _: &mut [u32]) {
        for distance in &self.distances {
            cpu::run(work, distance - 1, self.format.depth());
        }
    }
}

pub(super) struct Window {
    /// The first `distance` frames of a stream have no motion.
    distance: usize,
    pixels: f64,
    weight: f64,
    ceiling: f64,
    blend_factor: f64,
    blend_offset: f64,
    moving_average: bool,
    keys: &'static [&'static str],
    frames: usize,
    /// The motion of the latest frames, newest first.
    recent: [f64; 3],
    last_blended: f64,
}

impl Window {
    pub fn new(options: &Options, format: Format, keys: &'static [&'static str]) -> Self {
        let is_zero = options.flag(&options::FORCE_ZERO);
        Self {
            distance: distance(options),
            pixels: format.pixels() as f64,
            weight: if is_zero {
                0.0
            } else {
                options.number(&options::FPS_WEIGHT)
            },
            ceiling: options.number(&options::MAX_VAL),
            blend_factor: options.number(&options::BLEND_FACTOR),
            blend_offset: options.number(&options::BLEND_OFFSET),
            moving_average: options.flag(&options::MOVING_AVERAGE),
            keys,
            frames: 0,
            recent: [0.0; 3],
            last_blended: 0.0,
        }
    }

    fn blend(&self, motion: f64) -> f64 {
        let below_offset = motion.min(self.blend_offset);
        (motion * self.blend_factor + (1.0 - self.blend_factor) * below_offset).min(self.ceiling)
    }

    /// motion2 and motion3 of the next frame that has motion.
    fn smoothed(&mut self, motion2: f64) -> [f64; 2] {
        let blended = self.blend(motion2);
        let last = std::mem::replace(&mut self.last_blended, blended);
        [
            motion2.min(self.ceiling),
            if self.moving_average {
                (blended + last) / 2.0
            } else {
                blended
            },
        ]
    }

    /// Takes a frame's mean difference. The ceiling applies only after the blend.
    pub fn push_uncapped(&mut self, mean: f64, queues: &mut [VecDeque<f64>]) {
        self.advance(mean * self.weight, queues);
    }

    fn advance(&mut self, motion: f64, queues: &mut [VecDeque<f64>]) {
        append(&mut queues[2..], [motion.min(self.ceiling); 2]);
        self.recent = [motion, self.recent[0], self.recent[1]];

        if self.frames == self.distance {
            self.last_blended = self.blend(motion);
            (0..self.distance).for_each(|_| append(queues, [0.0, self.last_blended]));
        } else if self.frames >= 2 * self.distance {
            append(
                queues,
                self.smoothed(motion.min(self.recent[self.distance])),
            );
        } else if self.frames > self.distance {
            append(queues, self.smoothed(motion));
        }
        self.frames += 1;
    }
}

impl Finisher for Window {
    fn keys(&self) -> Vec<String> {
        self.keys.iter().map(|&key| key.to_owned()).collect()
    }

    fn delay(&self, key: usize) -> usize {
        if key < 2 { self.distance } else { 0 }
    }

    fn push(&mut self, sums: &[i64], queues: &mut [VecDeque<f64>]) {
        let sum = sums[self.distance - 1] as f64;
        let motion = (sum / 256.0 / self.pixels * self.weight).min(self.ceiling);
        self.advance(motion, queues);
    }

    fn end(&mut self, queues: &mut [VecDeque<f64>]) {
        if self.frames > self.distance {
            append(queues, self.smoothed(self.recent[0]));
        } else {
            (0..self.frames).for_each(|_| append(queues, [0.0; 2]));
        }
        self.frames = 0;
    }
}
