//! Structural similarity of luma, at one scale (Wang, Bovik, Sheikh and Simoncelli, 2004) and at
//! five (Wang, Simoncelli and Bovik, 2003).
//!
//! A Gaussian window gives each place a term for luminance, for contrast and for structure.
//! `float_ssim` is the mean of their product, and `float_ms_ssim` a weighted product of their means.
//!
//! Scores lie close to 1, and decibels magnify their last bits. So every filter rounds where
//! libvmaf's does, and the sums are of what each term lacks from 1.

mod cpu;
mod gpu;
mod options;
mod params;
mod pyramid;

use std::collections::VecDeque;

use super::{Extraction, ExtractorInfo, Feature, Finisher, Options, Twins, append, float};
use crate::error::bail;
use crate::{Format, Result};
use params::{FINENESS, SIDE};
use pyramid::{Level, Pyramid, SUMS};

const SSIM: Feature = Feature::plain("float_ssim");
const MS_SSIM: Feature = Feature::plain("float_ms_ssim");

/// The exponent of contrast and structure at each scale. Luminance counts only at the last.
const EXPONENTS: [f32; 5] = [0.0448, 0.2856, 0.3001, 0.2363, 0.1333];

pub(super) const INFO: ExtractorInfo = ExtractorInfo {
    about: "Structural similarity of luma, with large pictures scaled down first: 1 is the same.",
    options: options::SINGLE_SCALE,
    min_size: SIDE as u32,
    tolerance: 1e-4,
    twin_tolerance: 1e-4,
    features: &[SSIM],
    twins: Some(Twins::COMPLETE),
    ..ExtractorInfo::new("float_ssim", prepare_single_scale)
};

pub(super) const MULTI_SCALE_INFO: ExtractorInfo = ExtractorInfo {
    about: "Structural similarity of luma over five scales: 1 is the same.",
    name: "float_ms_ssim",
    options: options::MULTI_SCALE,
    min_size: (SIDE as u32) << (EXPONENTS.len() - 1),
    features: &[MS_SSIM],
    twins: Some(Twins::COMPLETE),
    prepare: |variants, format| {
        Ok(extraction(
            Pyramid::halving(format, EXPONENTS.len()),
            variants,
        ))
    },
    ..INFO
};

fn prepare_single_scale(variants: &[&Options], format: Format) -> Result<Extraction> {
    let (width, height) = format.component_size(0);
    // No option renames the keys, so there is one variant.
    let factor = match variants[0].number(&options::SCALE) as usize {
        0 => ((width.min(height) + 128) / 256).max(1),
        given => given,
    };
    let pyramid = Pyramid::shrunk(format, factor);
    let size = pyramid.levels[0].size;
    if size.0.min(size.1) < SIDE as usize {
        let least = SIDE as usize * factor;
        bail!(
            Picture,
            "a {width}x{height} picture is too small: float_ssim needs at least {least}x{least} \
             with these options"
        );
    }
    Ok(extraction(pyramid, variants))
}

fn extraction(pyramid: Pyramid, variants: &[&Options]) -> Extraction {
    let finisher = |options: &&Options| Box::new(Similarity::new(options, &pyramid)) as _;
    Extraction {
        finishers: variants.iter().map(finisher).collect(),
        kernel: Box::new(pyramid),
    }
}

struct Similarity {
    levels: Vec<Level>,
    with_terms: bool,
    /// The most decibels, if the score is given in them.
    ceiling: Option<f64>,
}

impl Similarity {
    fn new(options: &Options, pyramid: &Pyramid) -> Self {
        let format = pyramid.format;
        let ceiling = if options.flag(&options::CLIP_DB) {
            let least_error = 0.5 / format.pixels() as f64;
            (10.0 * (f64::from(format.max_sample()).powi(2) / least_error).log10()).ceil()
        } else {
            f64::INFINITY
        };
        Self {
            levels: pyramid.levels.clone(),
            with_terms: options.flag(&options::ENABLE_LCS),
            ceiling: options.flag(&options::ENABLE_DB).then_some(ceiling),
        }
    }
}

impl Finisher for Similarity {
    fn keys(&self) -> Vec<String> {
        let scales = self.levels.len();
        let stem = if scales == 1 { SSIM.key } else { MS_SSIM.key };
        let mut keys = vec![stem.to_owned()];
        for term in ["l", "c", "s"].into_iter().filter(|_| self.with_terms) {
            keys.extend((0..scales).map(|scale| match scales {
                1 => format!("{stem}_{term}"),
                _ => format!("{stem}_{term}_scale{scale}"),
            }));
        }
        keys
    }

    fn push(&mut self, sums: &[i64], queues: &mut [VecDeque<f64>]) {
        let mean = |scale: usize, term: usize| {
            let (columns, rows) = self.levels[scale].windows();
            let lack = float::from_fixed(sums[SUMS * scale + term]) / f64::from(FINENESS);
            f64::from((1.0 - lack / (columns * rows) as f64) as f32)
        };
        let scales = self.levels.len();
        let weighted = |scale: usize| {
            let power = |term| mean(scale, term).powf(EXPONENTS[scale].into());
            let luminance = if scale + 1 == scales { power(0) } else { 1.0 };
            luminance * power(1) * power(2)
        };
        let score = match scales {
            1 => mean(0, 3),
            _ => (0..scales).map(weighted).product(),
        };
        let in_decibels = |ceiling| (-10.0 * (1.0 - score).log10()).min(ceiling);
        append(queues, [self.ceiling.map_or(score, in_decibels)]);
        let terms = (0..3 * scales).map(|index| mean(index % scales, index / scales));
        append(&mut queues[1..], terms);
    }
}
