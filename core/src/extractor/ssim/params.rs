use crate::Format;

/// A Gaussian with a deviation of 1.5 that sums to 256.
pub const TAPS: [i32; 9] = [2, 9, 28, 55, 68, 55, 28, 9, 2];
pub const RADIUS: i32 = 4;

/// What a pixel lacks of a similarity of one, times its window's weight, is summed as a multiple
/// of one over this. That is at most 2^31.
pub const UNIT: f32 = 16384.0;

/// The pixels that one group of device threads sums.
pub const TILE_WIDTH: i32 = 120;
pub const TILE_HEIGHT: i32 = 32;

/// The constants that steady the ratios of the means and of the variances.
pub(super) fn stabilisers(format: Format) -> [f64; 2] {
    [0.01, 0.03].map(|share| (share * f64::from(format.max_sample())).powi(2))
}

/// The sum of the taps that fall inside `0..size`, for a window at this position.
pub(super) fn weight(position: usize, size: usize) -> i32 {
    let inside = RADIUS as usize..size + RADIUS as usize;
    let taps = (position..).zip(TAPS).filter(|(at, _)| inside.contains(at));
    taps.map(|(_, tap)| tap).sum()
}
