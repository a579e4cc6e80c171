//! SSIMULACRA 2 (Sneyers, Cloudinary): SSIM, added detail and lost detail in the colour space XYB,
//! at six scales, weighted into one score. Equal pictures score 100.
//!
//! The blur is recursive and in single precision, as libjxl's is. Its rounding errors are part of
//! the published scale: they take half a point off a smooth 1080p picture's score, so ours must be
//! about as large as libjxl's. One bit more or less in a colour moves a score by 1e-3, so every back
//! end does the same operations in the same order up to the blurred values, and none that a device
//! may round in its own way.

mod blur;
mod colour;
mod cpu;
mod gpu;
mod map;
mod params;
mod weights;

use std::collections::VecDeque;

use super::light::options::{MATRIX, PRIMARIES, RANGE, TRANSFER};
use super::{Extraction, ExtractorInfo, Feature, Finisher, Kernel, Options, Reads, Twins, append};
use crate::backend::cpu::Work;
use crate::backend::gpu::Passes;
use crate::{DamageMap, Format, OptionInfo, Result};
use colour::Source;
use map::Grid;
use params::{COARSE_UNIT, FINE_UNIT};
use weights::{SCALES, WEIGHTS};

const FEATURE: Feature = Feature::plain("ssimulacra2");
const MIN_SIZE: usize = 8;
const ERRORS: usize = params::ERRORS as usize;
const SUMS_OF_SCALE: usize = 3 * 2 * ERRORS;

const YUV_MATRIX: OptionInfo = OptionInfo::int("yuv_matrix", 0, 0, 3).about(
    "Overrules all tags. 0: BT.709 at limited range. 1: BT.601 at limited range. 2, 3: the same at full range.",
    "yuv_matrix=3",
);

pub(super) const INFO: ExtractorInfo = ExtractorInfo {
    about: "Perceived quality in colour, over several scales: 100 is the same, and it can fall below 0.",
    options: &[YUV_MATRIX, RANGE, MATRIX, TRANSFER, PRIMARIES],
    min_size: MIN_SIZE as u32,
    // Against the crate, on textured pictures. Where they are flat, each blur's own rounding counts for more.
    tolerance: 0.05,
    twin_tolerance: 5e-3,
    features: &[FEATURE],
    reads: |_| Reads::LUMA.with_chroma(true),
    twins: Some(Twins::COMPLETE),
    follows_tags: true,
    ..ExtractorInfo::new("ssimulacra2", prepare)
};

/// The options leave the key as it is, so there is only ever one variant.
fn prepare(variants: &[&Options], format: Format) -> Result<Extraction> {
    let (width, height) = format.component_size(0);
    let size = |scale: usize| (width.div_ceil(1 << scale), height.div_ceil(1 << scale));
    let is_large = |&scale: &usize| size(scale).0.min(size(scale).1) >= MIN_SIZE;
    // libjxl goes one scale past the last large one. Where that leaves fewer than six, it gives
    // weights to the wrong channels, so such pictures are scored as VMAFx scores them.
    let large = (0..SCALES).filter(is_large).count();
    let scales = if large + 1 == SCALES { SCALES } else { large };
    let sizes = Vec::from_iter((0..scales).map(size));
    let wants_map = variants[0].stream().wants_map;
    let source = |side| Source::new(variants[0], side, format);
    let sources = [source(0)?, source(1)?];
    let pyramid = Pyramid {
        format,
        sources,
        grids: if wants_map {
            Grid::of_scales(&sizes)
        } else {
            Vec::new()
        },
        sizes,
    };
    Ok(Extraction {
        finishers: vec![Box::new(pyramid.clone())],
        kernel: Box::new(pyramid),
    })
}

/// Its sums are by scale, channel and error, each as a coarse and a fine part.
#[derive(Clone)]
struct Pyramid {
    format: Format,
    sources: [Source; 2],
    sizes: Vec<(usize, usize)>,
    /// One for each scale if a map is wanted. Their sums follow the others.
    grids: Vec<Grid>,
}

impl Kernel for Pyramid {
    fn sums(&self) -> usize {
        self.grids
            .last()
            .map_or(self.sizes.len() * SUMS_OF_SCALE, Grid::end)
    }

    fn scratch_words(&self) -> usize {
        cpu::scratch_words(self).iter().sum()
    }

    fn run_on_cpu(&self, work: &Work, scratch: &mut [u32]) {
        cpu::run(self, work, bytemuck::cast_slice_mut(scratch));
    }

    fn add_passes(&self, passes: &mut Passes) {
        gpu::add_passes(self, passes);
    }
}

impl Finisher for Pyramid {
    fn keys(&self) -> Vec<String> {
        vec![FEATURE.key.to_owned()]
    }

    fn push(&mut self, sums: &[i64], queues: &mut [VecDeque<f64>]) {
        let mut total = 0.0;
        for (index, &[coarse, fine]) in sums[..self.sizes.len() * SUMS_OF_SCALE]
            .as_chunks()
            .0
            .iter()
            .enumerate()
        {
            let (scale, channel, error) = (index / ERRORS / 3, index / ERRORS % 3, index % ERRORS);
            let (width, height) = self.sizes[scale];
            let sum = (coarse as f64 + fine as f64 / f64::from(FINE_UNIT)) / f64::from(COARSE_UNIT);
            let mean = sum / (width * height) as f64;
            let norm = if error < ERRORS / 2 {
                mean
            } else {
                mean.sqrt().sqrt()
            };
            total += WEIGHTS[channel][scale][error] * norm;
        }
        append(queues, [weights::score(total)]);
    }

    fn map(&self, sums: &[i64]) -> Option<DamageMap> {
        (!self.grids.is_empty()).then(|| map::of_sums(self, sums))
    }
}
