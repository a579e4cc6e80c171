//! Elementary functions from additions and multiplications alone. Unlike the C library's, they
//! vectorise, and give the same bits on every instruction set.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, PI, SQRT_2, TAU};

/// Pixels in each stage's loop. A processor overlaps the turns of a short loop, but waits for each
/// operation of a long chain, so long chains are cut into stages.
pub const RUN: usize = 64;
pub type Run<T> = [T; RUN];

/// One stage: a value for each pixel of a run.
macro_rules! stage {
    (|$i:ident| $value:expr) => {{
        let mut values = [0.0; RUN];
        #[allow(clippy::needless_range_loop)]
        for $i in 0..RUN {
            values[$i] = $value;
        }
        values
    }};
}
pub(super) use stage;

/// The coefficients start with the constant one.
#[inline(always)]
fn polynomial<const N: usize>(coefficients: [f32; N], x: f32) -> f32 {
    let mut sum = coefficients[N - 1];
    for power in (0..N - 1).rev() {
        sum = sum * x + coefficients[power];
    }
    sum
}

/// Each positive `x` to the power `-1/N`, in single precision. `series` approximates
/// `(1 - e)^(-1/N)` over the errors of the first guess.
#[inline(always)]
fn inverse_roots<const N: u32, const TERMS: usize>(x: &Run<f64>, series: [f32; TERMS]) -> Run<f32> {
    let x = stage!(|i| x[i] as f32);
    // A float's bits are nearly its logarithm, which gives a guess within 4%.
    let start = const { ((1.0 + 1.0 / N as f64) * 126.955 * (1 << 23) as f64) as u32 };
    let guesses = stage!(|i| f32::from_bits(start - x[i].to_bits() / N));
    let errors = stage!(|i| 1.0 - x[i] * guesses[i].powi(N as i32));
    stage!(|i| guesses[i] * polynomial(series, errors[i]))
}

/// Of positive numbers, to about 1e-12.
#[inline(always)]
pub fn cube_roots(x: &Run<f64>) -> Run<f64> {
    const SERIES: [f32; 5] = [
        0.999_999_94,
        0.333_329_86,
        0.222_289_56,
        0.174_258_7,
        0.136_311_45,
    ];
    let inverses = inverse_roots::<3, _>(x, SERIES);
    stage!(|i| {
        let inverse = f64::from(inverses[i]);
        let root = x[i] * (inverse * inverse);
        root * (5.0 / 3.0 - 2.0 / 3.0 * inverse * root)
    })
}

/// Each positive `x` to the power 2.4, to about 1e-12.
#[inline(always)]
pub fn gamma_powers(x: &Run<f64>) -> Run<f64> {
    const SERIES: [f32; 6] = [
        1.0,
        0.199_999_25,
        0.119_988_78,
        0.088_156_79,
        0.071_871_72,
        0.053_371_54,
    ];
    let inverses = inverse_roots::<5, _>(x, SERIES);
    stage!(|i| {
        let inverse = f64::from(inverses[i]);
        let third = x[i] * inverse;
        third.powi(3) * (1.6 - 0.6 * third * inverse.powi(4))
    })
}

/// The angle of each point from 0 to 2π, to about 1e-12, and 0 for the origin. A negative angle is
/// rounded to single precision before it is turned, as libvmaf's is.
#[inline(always)]
pub fn hues(a: &Run<f32>, b: &Run<f32>) -> Run<f32> {
    let (mut tangents, mut starts) = ([0.0; RUN], [0.0; RUN]);
    for i in 0..RUN {
        let (x, y) = (a[i].abs(), b[i].abs());
        let (small, large) = if y > x { (x, y) } else { (y, x) };
        let (small, large) = (f64::from(small), f64::from(large));
        let (above, below);
        (above, below, starts[i]) = if small > large * (SQRT_2 - 1.0) {
            (small - large, small + large, FRAC_PI_4)
        } else {
            (small, large, 0.0)
        };
        tangents[i] = above / if below > 0.0 { below } else { 1.0 };
    }
    let in_octant = stage!(|i| starts[i] + arctangent(tangents[i]));
    stage!(|i| {
        let (a, b, angle) = (a[i], b[i], in_octant[i]);
        let angle = if b.abs() > a.abs() {
            FRAC_PI_2 - angle
        } else {
            angle
        };
        let angle = if a < 0.0 { PI - angle } else { angle } as f32;
        if b < 0.0 {
            (TAU - f64::from(angle)) as f32
        } else {
            angle
        }
    })
}

/// For angles within a sixteenth of a turn. The series is summed as a tree, which has short chains.
#[inline(always)]
fn arctangent(t: f64) -> f64 {
    let (square, fourth, eighth) = (t * t, t.powi(4), t.powi(8));
    let pair = |term: i32| 1.0 / f64::from(2 * term + 1) - square * (1.0 / f64::from(2 * term + 3));
    let four = |term| pair(term) + fourth * pair(term + 2);
    t * (four(0) + eighth * four(4) + eighth * eighth * (four(8) + eighth * pair(12)))
}

/// The sine, for angles within a quarter turn of zero.
#[inline(always)]
pub fn sine(x: f32) -> f32 {
    let factorials = [
        1.0,
        -6.0,
        120.0,
        -5040.0,
        362_880.0,
        -39_916_800.0,
        6_227_020_800.0,
    ];
    x * polynomial(factorials.map(f32::recip), x * x)
}

/// `e` to the power `-x`, for positive `x`, to about 1e-6 absolute.
#[inline(always)]
pub fn decay(x: f32) -> f32 {
    let part = if x < 16.0 { x } else { 16.0 } * 0.125;
    let factorials = [1.0, 1.0, 2.0, 6.0, 24.0, 120.0, 720.0, 5040.0, 40_320.0];
    1.0 / polynomial(factorials.map(f32::recip), part).powi(8)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_is_as_close_as_it_says() {
        for step in 0..=20_000 {
            let unit = f64::from(step) / 20_000.0;
            let x = 0.008 + 6.0 * unit;
            assert!((cube_roots(&[x; RUN])[0] / x.cbrt() - 1.0).abs() < 1e-12);
            assert!((gamma_powers(&[x; RUN])[0] / x.powf(2.4) - 1.0).abs() < 1e-12);

            let (b, a) = ((unit * PI) as f32).sin_cos();
            assert_eq!(
                hues(&[a; RUN], &[b.abs(); RUN])[0],
                f64::from(b.abs()).atan2(a.into()) as f32
            );

            let angle = ((unit - 0.5) * PI) as f32;
            assert!((sine(angle) - angle.sin()).abs() < 3e-7);
            let x = (unit * unit * 130.0) as f32;
            assert!((decay(x) - (-x).exp()).abs() < 2e-6);
        }
    }
}
