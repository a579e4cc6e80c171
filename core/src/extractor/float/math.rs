//! Elementary functions that vectorise, and give the same bits on every instruction set.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

/// The binary logarithm of a positive normal number, to about 1e-7 beyond its rounding.
#[inline(always)]
pub fn log2(x: f32) -> f32 {
    const SQRT_HALF: i32 = FRAC_1_SQRT_2.to_bits() as i32;
    let exponent = (x.to_bits() as i32 - SQRT_HALF) >> 23;
    let near_one = f32::from_bits((x.to_bits() as i32 - (exponent << 23)) as u32);
    let ratio = (near_one - 1.0) / (near_one + 1.0);
    let mut series = 0.0;
    for term in (0..4).rev() {
        series = series * (ratio * ratio) + 2.0 * LOG2_E / (2 * term + 1) as f32;
    }
    exponent as f32 + ratio * series
}

/// `x` to a positive power. It is zero where `x` or the result is too small for a normal number.
#[inline(always)]
pub fn power(x: f32, exponent: f32) -> f32 {
    // Added to this, a number is rounded to a whole one, whose biased form is in the low bits.
    const ROUNDER: f32 = (3 << 22) as f32 + 127.0;
    let logarithm = (exponent * log2(x)).clamp(-127.0, 128.0);
    let rounded = logarithm + ROUNDER;
    let rest = (logarithm - (rounded - ROUNDER)) * LN_2;
    let mut series = 1.0;
    for term in (1..7).rev() {
        series = 1.0 + series * rest * (1.0 / term as f32);
    }
    let result = series * f32::from_bits(rounded.to_bits() << 23);
    if x < f32::MIN_POSITIVE { 0.0 } else { result }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_is_close_to_the_library() {
        for step in 1..20_000 {
            let x = step as f32 / 300.0;
            assert!((log2(x) - x.log2()).abs() < 1e-6, "{x}");
            for exponent in [1.0, 2.5, 10.0] {
                let ratio = power(x, exponent) / x.powf(exponent);
                assert!((ratio - 1.0).abs() < 1e-6 * exponent, "{x} {exponent}");
            }
        }
        assert_eq!(
            [0.0, 1e-3, 1e3].map(|x| power(x, 20.0)),
            [0.0, 0.0, f32::INFINITY]
        );
    }
}
