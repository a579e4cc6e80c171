//! What each stage does to one pixel. `model.h` has the same for kernels.
//!
//! Five planes go through the bands: X and Y of the reference, X and Y of the distorted picture, and
//! the difference in B. Nothing but filters touches B, so its difference is all that is needed.

use super::params::*;
use crate::extractor::float::log2;

// For speed, these leave out what `f32::min` and `f32::max` do for NaN.
#[inline(always)]
pub fn min(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

#[inline(always)]
pub fn max(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

#[inline(always)]
pub fn square(value: f32) -> f32 {
    value * value
}

/// The response of one kind of cone to `light`, when it has adapted to the light `around` it.
#[inline(always)]
pub fn response(light: f32, around: f32, dark: f32) -> f32 {
    let adapted = max(around, 0.0) + dark;
    let gain = (RESPONSE[0] * log2(adapted + RESPONSE[1]) + RESPONSE[2]) / adapted;
    max((light + dark) * max(gain, LEAST_GAIN), dark)
}

#[inline(always)]
fn within(value: f32, limit: f32) -> f32 {
    min(max(value, -limit), limit)
}

#[inline(always)]
fn without_dead_zone(value: f32, band: usize) -> f32 {
    value - within(value, DEAD_ZONES[band])
}

#[inline(always)]
fn with_doubled_zone(value: f32, band: usize) -> f32 {
    value + within(value, DOUBLED_ZONES[band])
}

#[inline(always)]
fn bent(value: f32, knee: f32) -> f32 {
    let straight = within(value, knee);
    straight + (value - straight) * SLOPE_BEYOND_KNEE
}

/// What would bring the distorted value back between two shares of the reference's.
#[inline(always)]
fn unkept(reference: f32, distorted: f32, shares: [f32; 2]) -> f32 {
    let (one, other) = (shares[0] * reference, shares[1] * reference);
    min(max(distorted, min(one, other)), max(one, other)) - distorted
}

/// The difference that is summed along lines, for an entry of [`HALVING_CONTRASTS`].
#[inline(always)]
fn line_difference(plane: usize, reference: f32, distorted: f32) -> f32 {
    let excess = WEIGHT_OF_UNKEPT * unkept(reference, distorted, KEPT_IN_LINES);
    let contrast = (reference.abs() + distorted.abs()) * (0.5 / HALVING_CONTRASTS[plane]);
    (reference - distorted + excess) / (1.0 + contrast)
}

/// From the responses and their blur: the five planes above the low band, and its squared error.
#[inline(always)]
pub fn low_band(all: [f32; 5], low: [f32; 5]) -> [f32; 6] {
    let (x, y) = (low[0] - low[2], low[1] - low[3]);
    let error = LOW_WEIGHTS[0] * square(LOW_SCALES[0] * x)
        + LOW_WEIGHTS[1] * square(LOW_SCALES[1] * y)
        + LOW_WEIGHTS[2] * square(LOW_SCALES[2] * (low[4] + Y_IN_B * y));
    let above = |plane: usize| all[plane] - low[plane];
    [above(0), above(1), above(2), above(3), above(4), error]
}

/// From what is above the low band, and its blur: the four planes above the middle band, the middle
/// band's two differences for lines, and its squared error.
#[inline(always)]
pub fn middle_band(all: [f32; 5], blurred: [f32; 5]) -> [f32; 7] {
    let [x0, y0, above_x0, above_y0] = split_middle(all[0], all[1], blurred[0], blurred[1]);
    let [x1, y1, above_x1, above_y1] = split_middle(all[2], all[3], blurred[2], blurred[3]);
    let error = MIDDLE_WEIGHTS[0] * square(x0 - x1)
        + MIDDLE_WEIGHTS[1] * square(y0 - y1)
        + MIDDLE_WEIGHTS[2] * square(blurred[4]);
    let (x, y) = (line_difference(0, x0, x1), line_difference(1, y0, y1));
    [above_x0, above_y0, above_x1, above_y1, x, y, error]
}

#[inline(always)]
fn split_middle(x: f32, y: f32, blurred_x: f32, blurred_y: f32) -> [f32; 4] {
    let ([least, half], above_y) = (SUPPRESSION, y - blurred_y);
    let seen = least + (1.0 - least) * half / (square(above_y) + half);
    [
        without_dead_zone(blurred_x, 0),
        with_doubled_zone(blurred_y, 0),
        (x - blurred_x) * seen,
        above_y,
    ]
}

/// From what is above the middle band, and its blur: the high and top bands' four differences for
/// lines, both pictures' activity, and the high band's squared error.
#[inline(always)]
pub fn high_bands(all: [f32; 4], blurred: [f32; 4]) -> [f32; 7] {
    let a = split_high(all[0], all[1], blurred[0], blurred[1]);
    let b = split_high(all[2], all[3], blurred[2], blurred[3]);
    let x = square(a[0] - b[0]) + square(unkept(a[0], b[0], KEPT_DETAIL));
    let y = square(a[1] - b[1]) + square(unkept(a[1], b[1], KEPT_DETAIL));
    [
        line_difference(2, a[0], b[0]),
        line_difference(3, a[1], b[1]),
        line_difference(4, a[2], b[2]),
        line_difference(5, a[3], b[3]),
        activity(a),
        activity(b),
        HIGH_WEIGHTS[0] * x + HIGH_WEIGHTS[1] * y,
    ]
}

/// X and Y of the high band, then of the top band.
#[inline(always)]
fn split_high(x: f32, y: f32, blurred_x: f32, blurred_y: f32) -> [f32; 4] {
    let high_y = bent(blurred_y, KNEES[0]);
    [
        without_dead_zone(blurred_x, 1),
        with_doubled_zone(high_y * Y_GAINS[0], 1),
        without_dead_zone(x - blurred_x, 2),
        bent(y - high_y, KNEES[1]) * Y_GAINS[1],
    ]
}

#[inline(always)]
fn activity(bands: [f32; 4]) -> f32 {
    let x = (bands[0] + bands[2]) * ACTIVITY_WEIGHTS[0];
    let y = (bands[1] + bands[3]) * ACTIVITY_WEIGHTS[1];
    let length = (square(x) + square(y)).sqrt();
    (ACTIVITY[0] * (length + ACTIVITY[1])).sqrt() - (ACTIVITY[0] * ACTIVITY[1]).sqrt()
}

/// The squared sums along a line through a pixel, and along the one at right angles to it. The
/// points are those of one half.
macro_rules! cross {
    ($at:ident, $(($x:expr, $y:expr)),+) => {
        square($at(0, 0) $(+ ($at($x, $y) + $at(-$x, -$y)))+)
            + square($at(0, 0) $(+ ($at(-$y, $x) + $at($y, -$x)))+)
    };
}

/// The energy along 16 lines of five pixels. Errors that line up are seen most.
#[inline(always)]
pub fn sparse_lines(at: impl Fn(isize, isize) -> f32) -> f32 {
    let straight = cross!(at, (2, 0), (4, 0)) + cross!(at, (2, 2), (3, 3));
    let falling =
        cross!(at, (2, 1), (4, 1)) + cross!(at, (2, 1), (4, 2)) + cross!(at, (2, 1), (3, 2));
    let rising =
        cross!(at, (1, 2), (1, 4)) + cross!(at, (1, 2), (2, 4)) + cross!(at, (1, 2), (2, 3));
    SPARSE_GAIN * (straight + falling + rising)
}

/// The same for the top band, whose lines have no gaps. Four of them coincide with others.
#[inline(always)]
pub fn dense_lines(at: impl Fn(isize, isize) -> f32) -> f32 {
    let straight = cross!(at, (1, 0), (2, 0), (3, 0), (4, 0)) + cross!(at, (1, 1), (2, 2), (3, 3));
    let shallow =
        cross!(at, (1, 0), (2, 1), (3, 1), (4, 1)) + cross!(at, (0, 1), (1, 2), (1, 3), (1, 4));
    let steep = cross!(at, (1, 1), (2, 1), (3, 2)) + cross!(at, (1, 1), (1, 2), (2, 3));
    DENSE_GAIN * (straight + 2.0 * shallow + steep)
}

/// A mean of the least activities around a pixel, since a smooth neighbourhood on any side hides little.
#[inline(always)]
pub fn eroded(at: impl Fn(isize, isize) -> f32) -> f32 {
    const STEP: isize = EROSION_RADIUS as isize;
    let mut least = [at(0, 0), 2.0 * at(0, 0), 2.0 * at(0, 0)];
    for (x, y) in [(1, 0), (0, 1), (1, 1), (1, -1)] {
        for value in [at(STEP * x, STEP * y), at(-STEP * x, -STEP * y)] {
            least = [
                min(least[0], value),
                min(least[1], max(least[0], value)),
                min(least[2], max(least[1], value)),
            ];
        }
    }
    EROSION_WEIGHTS[0] * least[0] + EROSION_WEIGHTS[1] * least[1] + EROSION_WEIGHTS[2] * least[2]
}

#[inline(always)]
pub fn masked_distance(low_error: f32, detail_error: f32, mask: f32) -> f32 {
    let low = 1.0 + LOW_MASKING[0] / (LOW_MASKING[1] * mask + LOW_MASKING[2]);
    let detail = 1.0 + DETAIL_MASKING[0] / (DETAIL_MASKING[1] * mask + DETAIL_MASKING[2]);
    (low_error * square(low) + detail_error * square(detail)).sqrt() * (1.0 / UNIT_ERROR)
}
