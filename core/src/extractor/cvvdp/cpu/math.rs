//! Functions that vectorise, and give the same bits on every instruction set. For speed the logarithm
//! and the power are shorter than those of `float::math`: they are right to 3e-6.

use std::f32::consts::FRAC_1_SQRT_2;

/// Added to this, a number is rounded into the low bits. A cast would saturate, and not vectorise.
pub const ROUNDER: f32 = (3 << 22) as f32;

/// A polynomial with no constant term.
#[inline(always)]
fn series<const N: usize>(terms: [f32; N], x: f32) -> f32 {
    let mut sum = terms[N - 1] * x;
    for term in terms[..N - 1].iter().rev() {
        sum = (sum + term) * x;
    }
    sum
}

/// Of a positive normal number. Lanes past a picture's edge may hold any other, and give nonsense.
#[inline(always)]
pub fn log2(x: f32) -> f32 {
    const TERMS: [f32; 6] = [
        1.442_713_5,
        -0.721_131_86,
        0.479_348_03,
        -0.367_490_08,
        0.322_154_64,
        -0.206_591_11,
    ];
    let exponent = x.to_bits().wrapping_sub(FRAC_1_SQRT_2.to_bits()) as i32 >> 23;
    let near_one = f32::from_bits(x.to_bits().wrapping_sub((exponent << 23) as u32));
    exponent as f32 + series(TERMS, near_one - 1.0)
}

/// Of a number between -126 and 127.
#[inline(always)]
pub fn exp2(x: f32) -> f32 {
    const TERMS: [f32; 4] = [0.693_124_2, 0.240_240_99, 0.055_906_426, 0.009_582_852];
    let rounded = x + ROUNDER;
    let near_one = 1.0 + series(TERMS, x - (rounded - ROUNDER));
    f32::from_bits(near_one.to_bits().wrapping_add(rounded.to_bits() << 23))
}

/// Unlike `f32::min` and `f32::max`, these are one instruction.
#[inline(always)]
pub fn lesser(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

#[inline(always)]
pub fn greater(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

/// Values are computed this many at a time, whatever the instruction set, so that all give the same bits.
pub const LANES: usize = 16;
pub type Lanes = [f32; LANES];

/// For speed: unlike a loop along a slice, this has no remainder, and needs no check for overlap.
macro_rules! lanes {
    (|$lane:ident| $value:expr) => {{
        let mut all = [0.0; LANES];
        for ($lane, out) in all.iter_mut().enumerate() {
            *out = $value;
        }
        all
    }};
}
pub(super) use lanes;

#[inline(always)]
pub fn load<const N: usize>(values: &[f32], first: usize) -> [f32; N] {
    values[first..][..N].try_into().unwrap_or([0.0; N])
}

#[inline(always)]
pub fn store(values: &mut [f32], first: usize, lanes: Lanes) {
    values[first..][..LANES].copy_from_slice(&lanes);
}
