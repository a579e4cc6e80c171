//! Elementary functions from additions and multiplications alone. Unlike the C library's, they
//! vectorise, and give the same bits on every instruction set.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, PI, SQRT_2, TAU};

/// `x` to the power `-1/N`, for positive `x`, to about 1e-13.
#[inline(always)]
pub fn inverse_root<const N: u32>(x: f64) -> f64 {
    let n = N as f32;
    // A float's bits are nearly its logarithm, which gives a start within 4%.
    let start = const { ((1.0 + 1.0 / N as f64) * 126.955 * (1 << 23) as f64) as u32 };
    let mut root = f32::from_bits(start - (x as f32).to_bits() / N);
    for _ in 0..2 {
        let error = 1.0 - x as f32 * root.powi(N as i32);
        root += root * error * (1.0 / n + error * ((n + 1.0) / (2.0 * n * n)));
    }
    let root = f64::from(root);
    root + root * (1.0 - x * root.powi(N as i32)) * (1.0 / f64::from(N))
}

/// The angle of a point from 0 to 2π, to about 1e-12, and 0 for the origin. A negative angle is
/// rounded to single precision before it is turned, as libvmaf's is.
#[inline(always)]
pub fn hue(a: f32, b: f32) -> f32 {
    let (x, y) = (f64::from(a.abs()), f64::from(b.abs()));
    let (small, large) = if y > x { (x, y) } else { (y, x) };
    let past_eighth = small > large * (SQRT_2 - 1.0);
    let (above, below) = if past_eighth {
        (small - large, small + large)
    } else {
        (small, large)
    };
    let t = above / if below > 0.0 { below } else { 1.0 };
    let mut series = 0.0;
    for term in (0..14).rev() {
        series = 1.0 / f64::from(2 * term + 1) - series * (t * t);
    }
    let mut angle = t * series + if past_eighth { FRAC_PI_4 } else { 0.0 };
    angle = if y > x { FRAC_PI_2 - angle } else { angle };
    let angle = if a < 0.0 { PI - angle } else { angle } as f32;
    if b < 0.0 {
        (TAU - f64::from(angle)) as f32
    } else {
        angle
    }
}

/// The sine, for angles within a quarter turn of zero.
#[inline(always)]
pub fn sine(x: f32) -> f32 {
    let mut series = 1.0;
    for term in (1..7).rev() {
        series = 1.0 - series * (x * x) * (1.0 / (2 * term * (2 * term + 1)) as f32);
    }
    x * series
}

/// `e` to the power `-x`, for positive `x`, to about 1e-6 absolute.
#[inline(always)]
pub fn decay(x: f32) -> f32 {
    let part = if x < 16.0 { x } else { 16.0 } * 0.125;
    let mut growth = 1.0;
    for term in (1..9).rev() {
        growth = 1.0 + growth * part * (1.0 / term as f32);
    }
    1.0 / growth.powi(8)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_is_as_close_as_it_says() {
        for step in 0..=20_000 {
            let unit = f64::from(step) / 20_000.0;
            let x = 0.008 + 6.0 * unit;
            assert!((inverse_root::<3>(x) * x.cbrt() - 1.0).abs() < 2e-13);
            assert!((inverse_root::<5>(x) * x.powf(0.2) - 1.0).abs() < 2e-13);

            let (b, a) = ((unit * PI) as f32).sin_cos();
            assert_eq!(hue(a, b.abs()), f64::from(b.abs()).atan2(a.into()) as f32);

            let angle = ((unit - 0.5) * PI) as f32;
            assert!((sine(angle) - angle.sin()).abs() < 3e-7);
            let x = (unit * unit * 130.0) as f32;
            assert!((decay(x) - (-x).exp()).abs() < 2e-6);
        }
    }
}
