//! Butteraugli (Alakuijala and others, Google), as libjxl 0.11 defines it: how far apart two pictures
//! look at each pixel, where 1 is about the least that is noticed.
//!
//! The cones' responses are split into four bands of frequency. Their differences count most where they
//! line up, and less where the reference is busy. That is done at full and at half size.

mod cpu;
mod gpu;
mod model;
mod params;

use std::collections::VecDeque;

use super::float::from_fixed;
use super::light::standards::product;
use super::light::{self, Display, Light};
use super::map::{Cells, DamageMap};
use super::{Extraction, ExtractorInfo, Feature, Finisher, Kernel, Options, Reads, Twins};
use super::{append, keys_of};
use crate::backend::cpu::Work;
use crate::backend::gpu::Passes;
use crate::{Format, OptionInfo, Primaries, Result, Transfer};
use params::{ADAPTATION_RADIUS, HIGH_RADIUS, LOW_RADIUS, MASK_RADIUS, MIDDLE_RADIUS};

const MIN_SIZE: usize = 8;
const RADII: [i32; 5] = [
    ADAPTATION_RADIUS,
    LOW_RADIUS,
    MIDDLE_RADIUS,
    HIGH_RADIUS,
    MASK_RADIUS,
];
/// The powers of the distances that the 3-norm pools.
const POWERS: [i32; 3] = [3, 6, 12];
const FIRST_CELL: usize = 1 + POWERS.len();

const INTENSITY_TARGET: OptionInfo = OptionInfo::float("intensity_target", 80.0, 1.0, 10000.0)
    .about(
        "The luminance of white in SDR video, in cd/m². PQ and HLG video do not depend on it.",
        "intensity_target=203",
    );

pub(super) const INFO: ExtractorInfo = ExtractorInfo {
    about: "Visible difference, for near-lossless work: 0 is the same, and about 1 is just noticeable. \
            max is the worst pixel's, and 3norm a mean that stresses the worse ones.",
    options: &[
        INTENSITY_TARGET,
        light::options::RANGE,
        light::options::MATRIX,
        light::options::TRANSFER,
        light::options::PRIMARIES,
    ],
    min_size: MIN_SIZE as u32,
    tolerance: 1e-3,
    twin_tolerance: 1e-3,
    relative_tolerance: true,
    follows_tags: true,
    features: &[
        Feature::plain("butteraugli_3norm"),
        Feature::plain("butteraugli_max"),
    ],
    reads: |_| Reads::LUMA.with_chroma(true),
    twins: Some(Twins::COMPLETE),
    better: Some(super::Better::Lower),
    ..ExtractorInfo::new("butteraugli", prepare)
};

/// No option changes the keys, so there is only ever one variant.
fn prepare(variants: &[&Options], format: Format) -> Result<Extraction> {
    let options = variants[0];
    // libjxl takes SDR pictures to have the curve of sRGB.
    let mut display = Display {
        sdr_curve: Some(Transfer::Srgb),
        white: options.number(&INTENSITY_TARGET),
        ..Display::REFERENCE.in_rgb(Primaries::Bt709, 1.0)
    };
    display.from_xyz = product(params::CONES, display.from_xyz);
    let size = format.component_size(0);
    let halved = (size.0.div_ceil(2), size.1.div_ceil(2));
    let butteraugli = Butteraugli {
        lights: Light::pair(options, format, display)?,
        gaussians: std::array::from_fn(|index| gaussian(params::DEVIATIONS[index], RADII[index])),
        size,
        halved: (halved.0.min(halved.1) >= MIN_SIZE).then_some(halved),
        cells: options.stream().wants_map.then(|| Cells::of(format)),
    };
    Ok(Extraction {
        finishers: vec![Box::new(butteraugli.clone())],
        kernel: Box::new(butteraugli),
    })
}

/// The taps from the middle outwards.
fn gaussian(deviation: f64, radius: i32) -> Vec<f32> {
    let tap = |at: i32| (-0.5 * (f64::from(at) / deviation).powi(2)).exp();
    let sum: f64 = (-radius..=radius).map(tap).sum();
    (0..=radius).map(|at| (tap(at) / sum) as f32).collect()
}

/// Its sums are the bits of floats: the largest distance, then the sum of each of the [`POWERS`] of
/// the distances as shares of it. They are made in a fixed order. Any map follows them.
#[derive(Clone)]
struct Butteraugli {
    /// From each side's samples to the light that the three kinds of cone absorb.
    lights: [Light; 2],
    gaussians: [Vec<f32>; 5],
    size: (usize, usize),
    /// The second size, unless the picture is too small for one.
    halved: Option<(usize, usize)>,
    cells: Option<Cells>,
}

impl Kernel for Butteraugli {
    fn sums(&self) -> usize {
        FIRST_CELL + self.cells.map_or(0, |cells| cells.count())
    }

    fn scratch_words(&self) -> usize {
        cpu::scratch_words(self).iter().sum()
    }

    fn run_on_cpu(&self, work: &Work, scratch: &mut [u32]) {
        cpu::run(self, work, scratch);
    }

    fn add_passes(&self, passes: &mut Passes) {
        gpu::add_passes(self, passes);
    }
}

impl Finisher for Butteraugli {
    fn keys(&self) -> Vec<String> {
        keys_of(INFO.features)
    }

    /// What libjxl calls the 3-norm is the mean of three norms.
    fn push(&mut self, sums: &[i64], queues: &mut [VecDeque<f64>]) {
        let value = |index: usize| f64::from(f32::from_bits(sums[index] as u32));
        let pixels = (self.size.0 * self.size.1) as f64;
        let norm = |(index, power)| (value(index) / pixels).powf(1.0 / f64::from(power));
        let mean = (1..).zip(POWERS).map(norm).sum::<f64>() / POWERS.len() as f64;
        append(queues, [value(0) * mean, value(0)]);
    }

    fn map(&self, sums: &[i64]) -> Option<DamageMap> {
        let cells = self.cells?;
        let mean = |cell| from_fixed(sums[FIRST_CELL + cell]) / cells.pixels(cell) as f64;
        Some(cells.map(|cell| mean(cell) as f32))
    }
}
