//! The filters, fixed-point formats and layout of sums that every back end uses.

use std::sync::LazyLock;

use bytemuck::{Pod, Zeroable};

use crate::Format;
use crate::extractor::MAX_VARIANTS;

pub const SCALES: usize = 4;

/// Each scale's Gaussian window, which is also the filter that shrinks the scale before it.
/// The taps add up to 65536.
pub const WINDOW0: [u32; 17] = [
    489, 935, 1640, 2640, 3896, 5274, 6547, 7455, 7784, 7455, 6547, 5274, 3896, 2640, 1640, 935,
    489,
];
pub const WINDOW1: [u32; 9] = [1244, 3663, 7925, 12590, 14692, 12590, 7925, 3663, 1244];
pub const WINDOW2: [u32; 5] = [3571, 16004, 26386, 16004, 3571];
pub const WINDOW3: [u32; 3] = [10904, 43728, 10904];
pub const WINDOWS: [&[u32]; SCALES] = [&WINDOW0, &WINDOW1, &WINDOW2, &WINDOW3];

/// The pixels that one group of device threads takes at a step.
pub const TILE_WIDTH: u32 = 112;
pub const STEP_HEIGHT: u32 = 8;
/// The side of the square that a warp takes at a step on tensor cores. A group has four, one above the other.
pub const MATRIX_SIDE: u32 = 16;

/// The variance of the eye's noise: 2, where 65536 is one 8-bit level squared.
pub const NOISE: u32 = 1 << 17;

/// Keeps the gain's division away from zero.
pub const EPSILON: f64 = 65536.0 * 1e-10;

/// Logarithms are in units of one over this.
pub const LOG_UNIT: i32 = 2048;

/// Devices take the logarithm from this many straight lines.
pub const LOG_LINES: u32 = 256;

/// The fraction of the base-2 logarithm, for each value of the 15 bits after a number's first.
pub static LOG_FRACTIONS: LazyLock<Vec<u16>> = LazyLock::new(|| {
    // libvmaf rounds the logarithm to single precision first.
    let fraction = |n: u32| (f64::from(n).log2() as f32 - 15.0) * LOG_UNIT as f32;
    (1 << 15..1 << 16)
        .map(|n| fraction(n).round() as u16)
        .collect()
});

/// One scale's sums. A pixel is flat if the reference's variance there is below the noise.
#[derive(Debug, Clone, Copy, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Sums {
    /// How many pixels are not flat.
    pub textured: i64,
    /// The distorted picture's variance over the flat pixels.
    pub flat_variance: i64,
    /// The information in the reference over the others, as logarithms.
    pub information: i64,
    /// How much of it the distorted picture keeps, for each gain limit.
    pub kept: [i64; MAX_VARIANTS],
}

impl Sums {
    pub const COUNT: usize = size_of::<Self>() / 8;
}

#[derive(Debug, Clone)]
pub struct Scale {
    pub width: usize,
    pub height: usize,
    /// The depth of its samples. The shrunk pictures have 16 bits.
    pub depth: u32,
    pub window: &'static [u32],
    /// The filter that makes the next scale. The last has none.
    pub shrink: &'static [u32],
    /// False if only the next scale is wanted of it.
    pub is_scored: bool,
}

impl Scale {
    pub fn all(format: Format, skip_first: bool) -> [Self; SCALES] {
        std::array::from_fn(|index| Self {
            width: format.width() as usize >> index,
            height: format.height() as usize >> index,
            depth: if index == 0 { format.depth() } else { 16 },
            window: WINDOWS[index],
            shrink: WINDOWS.get(index + 1).unwrap_or(&&[][..]),
            is_scored: index > 0 || !skip_first,
        })
    }

    /// Those of the next scale.
    pub fn shrunk_pixels(&self) -> usize {
        if self.shrink.is_empty() {
            0
        } else {
            (self.width / 2) * (self.height / 2)
        }
    }
}

/// The bits that the column filter drops from sums of products. From sums of samples it drops
/// `depth`, so that either is then as if the samples had 16 bits.
pub fn product_shift(depth: u32) -> u32 {
    2 * (depth - 8)
}
