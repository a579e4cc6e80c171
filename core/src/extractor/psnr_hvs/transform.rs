//! Daala's reversible 8-point DCT. Its roundings are a part of the metric.

use super::params::{EIGHTH_TURN, ODD_MIX, ONE_32ND, THREE_16THS, THREE_32NDS};

/// The deepest samples whose products with the factors below fit 32 bits.
pub(super) const NARROW_DEPTH: u32 = 12;

/// `value * factor / 2^15`, rounded.
#[inline(always)]
fn scaled<const DEEP: bool>(value: i32, factor: i32) -> i32 {
    if DEEP {
        ((value >> 8) * factor + (((value & 255) * factor + (1 << 14)) >> 8)) >> 7
    } else {
        (value * factor + (1 << 14)) >> 15
    }
}

/// Turns a pair by three shears.
#[inline(always)]
fn sheared<const DEEP: bool>(a: i32, b: i32, factors: [i32; 3], signs: [i32; 3]) -> (i32, i32) {
    let a = a + signs[0] * scaled::<DEEP>(b, factors[0]);
    let b = b + signs[1] * scaled::<DEEP>(a, factors[1]);
    (a + signs[2] * scaled::<DEEP>(b, factors[2]), b)
}

#[inline(always)]
pub(super) fn dct<const DEEP: bool>(x: [i32; 8]) -> [i32; 8] {
    const BACK: [i32; 3] = [-1, 1, -1];
    const FORTH: [i32; 3] = [1, -1, 1];

    // Mirrored samples give the sums of the even frequencies and the differences of the odd ones.
    let (outer, inner) = (x[0] - x[7], x[2] - x[5]);
    let (second, middle) = (x[1] + x[6], x[3] + x[4]);
    let ends = x[0] - outer / 2 + middle / 2;
    let between = second / 2 - (x[2] - inner / 2);
    let (y0, y4) = sheared::<DEEP>(ends, between - second, EIGHTH_TURN, BACK);
    let (y6, y2) = sheared::<DEEP>(ends - middle, between, THREE_16THS, BACK);

    let (a, b) = sheared::<DEEP>(inner, x[6] - second / 2, ODD_MIX, [1, 1, -1]);
    let (c, d) = (b / 2 - (middle / 2 - x[4]), outer / 2 - a);
    let (y7, y1) = sheared::<DEEP>(c, outer - d, ONE_32ND, FORTH);
    let (y5, y3) = sheared::<DEEP>(b - c, d, THREE_32NDS, FORTH);
    [y0, y1, y2, y3, y4, y5, y6, y7]
}
