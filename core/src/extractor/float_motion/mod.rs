//! Motion in floating point, with a choice of blurs, and terms for chroma and for half the size.
//!
//! The blur is linear, so this blurs the difference of two frames where libvmaf blurs each.

mod cpu;
mod gpu;
mod options;
mod params;

use std::collections::VecDeque;

use super::float::{Border, Filter, Method, Rescaler, from_fixed, prescaled_size, scored_size};
use super::motion::Window;
use super::motion::options::FORCE_ZERO;
use super::{Extraction, ExtractorInfo, Feature, Finisher, Kernel, Options, Reads, Twins};
use crate::backend::cpu::Work;
use crate::backend::gpu::Passes;
use crate::error::bail;
use crate::{Format, Result};

const MOTION: Feature = Feature::new("VMAF_feature_motion_score", "motion");
const MOTION2: Feature = Feature::new("VMAF_feature_motion2_score", "motion2");
const MOTION3: Feature = Feature::new("VMAF_feature_motion3_score", "motion3");
const KEYS: &[&str] = &[MOTION2.key, MOTION3.key, MOTION.key];

pub(super) const INFO: ExtractorInfo = ExtractorInfo {
    about: "As motion, in floating point.",
    options: options::ALL,
    min_size: 3,
    tolerance: 1e-4,
    twin_tolerance: 1e-4,
    features: &[MOTION, MOTION2, MOTION3],
    reads: |options| Reads::references(1).with_chroma(options.flag(&options::ADD_UV)),
    twins: Some(Twins::COMPLETE),
    every_frame: true,
    better: None,
    ..ExtractorInfo::new("float_motion", prepare)
};

fn prepare(variants: &[&Options], format: Format) -> Result<Extraction> {
    let (mut terms, mut finishers) = (Vec::new(), Vec::new());
    for options in variants {
        let with_chroma = options.flag(&options::ADD_UV);
        if with_chroma && !format.has_chroma() {
            bail!(
                Request,
                "option motion_add_uv of float_motion needs chroma, which 4:0:0 pictures lack"
            );
        }
        let first_term = terms.len();
        let components = 0..if with_chroma { 3 } else { 1 };
        terms.extend(components.map(|component| Term::new(options, format, component)));
        let keys = &KEYS[..2 + usize::from(options.flag(&options::DEBUG))];
        finishers.push(Box::new(Means {
            first_sum: Term::SUMS * first_term,
            counts: terms[first_term..].iter().flat_map(Term::counts).collect(),
            window: Window::new(options, format, keys),
            is_zero: options.flag(&FORCE_ZERO),
        }) as _);
    }
    let kernel = Box::new(Differences { format, terms });
    Ok(Extraction { kernel, finishers })
}

/// One component's part of the motion.
struct Term {
    component: usize,
    size: (usize, usize),
    blur: Filter,
    halver: Option<Rescaler>,
}

impl Term {
    /// The sums of the blurred difference's absolute values, at full and at half size.
    const SUMS: usize = 2;

    fn new(options: &Options, format: Format, component: usize) -> Self {
        let size = scored_size(format, component);
        let taps = match options.number(&options::FILTER_SIZE) {
            1.0 => params::NO_BLUR,
            3.0 => params::BLUR_OF_THREE,
            _ => params::BLUR_OF_FIVE,
        };
        let halver = || Rescaler::new(Method::Bilinear, size, prescaled_size(size, 0.5));
        Self {
            component,
            size,
            blur: Filter {
                taps: taps.into(),
                border: Border::Mirror,
                step: 1,
            },
            halver: options.flag(&options::ADD_SCALE1).then(halver),
        }
    }

    /// How many values each sum is of.
    fn counts(&self) -> [f64; Self::SUMS] {
        [self.size, prescaled_size(self.size, 0.5)].map(|size| (size.0 * size.1) as f64)
    }

    /// The blurred difference is stored only to be halved.
    fn stored_words(&self) -> usize {
        self.size.0 * self.size.1 * usize::from(self.halver.is_some())
    }
}

struct Differences {
    format: Format,
    terms: Vec<Term>,
}

impl Kernel for Differences {
    fn sums(&self) -> usize {
        Term::SUMS * self.terms.len()
    }

    fn scratch_words(&self) -> usize {
        self.terms.iter().map(Term::stored_words).max().unwrap_or(0)
    }

    fn add_passes(&self, passes: &mut Passes) {
        for (index, term) in self.terms.iter().enumerate() {
            gpu::add_passes(passes, term, Term::SUMS * index, self.format);
        }
    }

    fn run_on_cpu(&self, work: &Work, scratch: &mut [u32]) {
        for (index, term) in self.terms.iter().enumerate() {
            let stored = bytemuck::cast_slice_mut(&mut scratch[..term.stored_words()]);
            cpu::run(work, term, Term::SUMS * index, stored);
        }
    }
}

struct Means {
    first_sum: usize,
    counts: Vec<f64>,
    window: Window,
    is_zero: bool,
}

impl Finisher for Means {
    fn keys(&self) -> Vec<String> {
        self.window.keys()
    }

    fn delay(&self, key: usize) -> usize {
        self.window.delay(key)
    }

    fn starts_late(&self, key: usize) -> bool {
        !self.is_zero && KEYS[key] == MOTION3.key
    }

    fn push(&mut self, sums: &[i64], queues: &mut [VecDeque<f64>]) {
        let terms = sums[self.first_sum..].iter().zip(&self.counts);
        let motion = terms.map(|(&sum, count)| from_fixed(sum) / count).sum();
        self.window.push_uncapped(motion, queues);
    }

    fn end(&mut self, queues: &mut [VecDeque<f64>]) {
        self.window.end(queues);
    }
}
