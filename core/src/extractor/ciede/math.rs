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

/// Each `x` to the power `-1/N`, for positive `x`, to about 1e-13.
#[inline(always)]
pub fn inverse_roots<const N: u32>(x: &Run<f64>) -> Run<f64> {
    let n = N as f32;
    let single = stage!(|i| x[i] as f32);
    // A float's bits are nearly its logarithm, which gives a start within 4%.
    let start = const { ((1.0 + 1.0 / N as f64) * 126.955 * (1 << 23) as f64) as u32 };
    let mut roots = stage!(|i| f32::from_bits(start - single[i].to_bits() / N));
    for _ in 0..2 {
        for (root, x) in roots.iter_mut().zip(&single) {
            let error = 1.0 - x * root.powi(N as i32);
            *root += *root * error * (1.0 / n + error * ((n + 1.0) / (2.0 * n * n)));
        }
    }
    stage!(|i| {
        let root = f64::from(roots[i]);
        root + root * (1.0 - x[i] * root.powi(N as i32)) * (1.0 / f64::from(N))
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
            assert!((inverse_roots::<3>(&[x; RUN])[0] * x.cbrt() - 1.0).abs() < 2e-13);
            assert!((inverse_roots::<5>(&[x; RUN])[0] * x.powf(0.2) - 1.0).abs() < 2e-13);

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
