use std::ops::Range;
use std::sync::LazyLock;

use super::options::{self, DEFAULT_TOPK};
use super::visibility::{self, Step};
use crate::error::bail;
use crate::extractor::Options;
use crate::{Format, Result};

pub const SCALES: i32 = 5;
pub const MAX_STEPS: usize = 32;
pub const MAX_WINDOW: usize = 65;
const MIN_LONGER_SIDE: usize = 216;

/// Marks the 10-bit level of a pixel whose surroundings are not flat. Such pixels never count.
pub const TEXTURED: u32 = 0x8000;
/// Flatness is counted this far to each side.
pub const FLAT_RADIUS: i32 = 3;

/// Contrasts are summed in a fixed point that leaves the largest this many bits.
pub const CONTRAST_BITS: u32 = 30;
/// The device finds the smallest pooled contrast this many bits at a time.
pub const DIGIT_BITS: u32 = 10;

/// The work of one group of device threads in each pass.
pub const LEVELS_WIDTH: i32 = 56;
pub const LEVELS_HEIGHT: i32 = 24;
pub const MODE_PIXELS: i32 = 512;
pub const MODE_GROUPS_ACROSS: i32 = 16;
pub const CONTRAST_SPAN: i32 = 128;
pub const CONTRAST_HEIGHT: i32 = 32;
pub const POOL_PIXELS: i32 = 8192;
pub(super) const MAP_CELLS: u32 = 64;

/// One over each count of pixels in a window. libvmaf's table went through nine decimal digits,
/// which moves some entries by their last bit.
pub static RECIPROCALS: LazyLock<Vec<f32>> = LazyLock::new(|| {
    let reciprocal = |count| format!("{:.8e}", 1.0 / count as f64).parse().unwrap_or(0.0);
    let counts = 1..=MAX_WINDOW * MAX_WINDOW;
    [0.0].into_iter().chain(counts.map(reciprocal)).collect()
});

/// How the banding of one picture of a pair is measured.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Measurement {
    /// The reference (0) or the distorted picture (1).
    pub picture: usize,
    pub depth: u32,
    /// The picture's column and row for each one of the size at which it is measured.
    pub columns: Vec<u32>,
    pub rows: Vec<u32>,
    pub smooths_dither: bool,
    /// A pixel is flat if more than this many around it equal their right and lower neighbours.
    pub flat_threshold: u16,
    /// Whether the first scale is already at half size.
    pub starts_halved: bool,
    pub window: usize,
    pub steps: Vec<Step>,
    pooled_share: f64,
    /// The format of the picture and the first sum of its map, if it has one.
    pub map: Option<(Format, usize)>,
}

impl Measurement {
    /// That of the distorted picture, then that of the reference if the options ask for it.
    pub fn all(options: &Options, format: Format) -> Result<Vec<Self>> {
        let stored = format.component_size(0);
        let whole = |option| options.number(&option) as usize;
        let size = |width, height| Some((whole(width), whole(height))).filter(|s| s.0 * s.1 > 0);
        let encoded = size(options::ENC_WIDTH, options::ENC_HEIGHT)
            .filter(|size| size.0 <= stored.0 && size.1 <= stored.1)
            .unwrap_or(stored);
        let source = size(options::SRC_WIDTH, options::SRC_HEIGHT).unwrap_or(stored);
        check_sizes(encoded, source)?;

        let starts_halved = match whole(options::HIGH_RES_SPEEDUP) {
            lines @ (1080 | 1440 | 2160) => encoded.0 * encoded.1 >= lines * lines * 16 / 9,
            _ => false,
        };
        let encoded_depth = match whole(options::ENC_BITDEPTH) {
            0 => format.depth(),
            given => given as u32,
        };
        let pooled_share = match options.number(&options::TOPK) {
            DEFAULT_TOPK => options.number(&options::CAMBI_TOPK),
            given => given,
        };
        let measurement = |(picture, (width, height)): (usize, (usize, usize))| {
            let full = whole(options::WINDOW_SIZE) * (width + height) / (3840 + 2160);
            let window = full.div_ceil(1 + usize::from(starts_halved)) | 1;
            if window > MAX_WINDOW {
                bail!(
                    Picture,
                    "cambi's window would be {window} pixels wide at {width}x{height}, and the limit \
                     is {MAX_WINDOW}: lower window_size, or set cambi_high_res_speedup"
                );
            }
            let blocks = (width / 64) * (height / 64);
            Ok(Self {
                picture,
                depth: format.depth(),
                columns: nearest(stored.0, width),
                rows: nearest(stored.1, height),
                smooths_dither: encoded_depth < 10,
                flat_threshold: (15 + 3 * blocks.next_power_of_two().ilog2() as u16) / 2,
                starts_halved,
                window,
                steps: visibility::steps(options),
                pooled_share,
                map: None,
            })
        };
        let count = 1 + usize::from(options.flag(&options::FULL_REF));
        let pictures = [(1, encoded), (0, source)].into_iter().take(count);
        pictures.map(measurement).collect()
    }

    pub fn size(&self) -> (usize, usize) {
        (self.columns.len(), self.rows.len())
    }

    pub fn scale_sizes(&self) -> [(usize, usize); SCALES as usize] {
        let (width, height) = self.size();
        std::array::from_fn(|scale| {
            let factor = 1 << (scale + usize::from(self.starts_halved));
            (width.div_ceil(factor), height.div_ceil(factor))
        })
    }

    /// How many of the largest contrasts count at each scale.
    pub fn pooled_counts(&self) -> [u32; SCALES as usize] {
        let count = |(width, height)| (self.pooled_share * (width * height) as f64) as u32;
        self.scale_sizes().map(|size| count(size).max(1))
    }

    /// The darkest and the brightest level from which any step is visible.
    pub fn visible_levels(&self) -> (u16, u16) {
        let widen = |(darkest, brightest): (u16, u16), step: &Step| {
            (darkest.min(step.darkest), brightest.max(step.brightest))
        };
        self.steps.iter().fold((u16::MAX, 0), widen)
    }

    /// The contrast of a window that the largest step divides into halves, rounded down.
    pub fn largest_contrast(&self) -> usize {
        let weight = self.steps.last().map_or(0, |step| step.weight);
        usize::from(weight) * self.window * self.window / 4
    }

    /// The fixed-point value of a contrast of one: a power of two.
    pub fn unit(&self) -> f32 {
        ((1 << CONTRAST_BITS) / (self.largest_contrast() + 2).next_power_of_two()) as f32
    }

    /// The score, from each scale's sum of pooled contrasts. Finer scales weigh more.
    pub fn score(&self, sums: &[i64]) -> f64 {
        let means = (sums.iter().zip(self.pooled_counts()))
            .map(|(&sum, count)| sum as f64 / f64::from(count));
        let weighted = means.fold(0.0, |finer, mean| 2.0 * finer + mean);
        weighted / f64::from(self.unit()) / (self.window * self.window) as f64
    }
}

/// The columns or rows of a scale of that `size` that a cell of the map touches.
pub(super) fn covered(cell: usize, picture_size: usize, size: usize) -> Range<usize> {
    8 * cell * size / picture_size..(8 * (cell + 1) * size).div_ceil(picture_size).min(size)
}

fn check_sizes(encoded: (usize, usize), source: (usize, usize)) -> Result<()> {
    for (width, height) in [encoded, source] {
        if width.max(height) < MIN_LONGER_SIDE {
            bail!(
                Picture,
                "a {width}x{height} picture is too small: cambi needs a width or a height of at \
                 least {MIN_LONGER_SIDE}"
            );
        }
    }
    if source.0.cmp(&encoded.0) as i32 * (source.1.cmp(&encoded.1) as i32) < 0 {
        let [source, encoded] = [source, encoded].map(|size| format!("{}x{}", size.0, size.1));
        bail!(
            Picture,
            "cambi cannot compare a {source} source with a {encoded} encode: one is wider, and the \
             other taller"
        );
    }
    Ok(())
}

/// The nearest of `from` positions for each of `to`. The walk drifts in single precision, as
/// libvmaf's does, but never leaves the picture.
fn nearest(from: usize, to: usize) -> Vec<u32> {
    let stride = from as f32 / to as f32;
    let walk = std::iter::successors(Some(stride / 2.0 - 0.5), |at| Some(at + stride));
    let round = |at| ((f64::from(at) + 0.5) as u32).min(from as u32 - 1);
    walk.take(to).map(round).collect()
}
