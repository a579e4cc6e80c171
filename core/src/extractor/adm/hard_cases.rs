//! Coefficients at which a short cut to ADM's split is most likely to go wrong.

use super::scalar::decouple;

/// The reference's horizontal and vertical coefficient, then the distorted picture's.
pub type Case = [i32; 4];

pub const LIMITS: [f64; 6] = [100.0, 1.0, 1.05, 1.2, 2.5, 99.5];

/// The kept part of both coefficients, by the definition.
pub fn kept([a, b, c, d]: Case, gain_limit: f64) -> [i32; 2] {
    let [[horizontal, vertical, _], _] = decouple([a, b, 0], [c, d, 0], gain_limit);
    [horizontal, vertical]
}

pub fn cases(is_finest: bool) -> Vec<Case> {
    let mut random = fastrand::Rng::with_seed(2);
    let (largest, bits) = if is_finest {
        (23_000, 14)
    } else {
        (1_400_000_000, 30)
    };
    let mut cases = vec![
        [0; 4],
        [0, 0, -5, 0],
        [-5, 0, 0, 0],
        [0, -5, 0, 5],
        [largest, -largest, largest, -largest],
    ];
    // Every divisor, with a dividend a little below it and a little above.
    for divisor in 1..largest.min(1 << 16) {
        cases.push([
            divisor,
            -divisor,
            divisor - random.i32(0..3),
            -divisor - random.i32(0..3),
        ]);
        cases.push([divisor, 0, random.i32(0..=divisor), random.i32(-9..9)]);
    }
    while cases.len() < 300_000 {
        let (length, angle) = (
            2f64.powf(random.f64() * f64::from(bits)),
            random.f64() * 7.0,
        );
        let near_one_degree = 1f64.to_radians() * (1.0 + (random.f64() - 0.5) * 1e-3);
        let turn = [near_one_degree, -near_one_degree, 0.0, random.f64() * 7.0][random.usize(..4)];
        let gained = length * [1.0, random.f64(), 3.0 * random.f64(), 120.0][random.usize(..4)];
        let ((b, a), (d, c)) = (angle.sin_cos(), (angle + turn).sin_cos());
        if gained < largest.into() {
            cases.push(
                [a * length, b * length, c * gained, d * gained].map(|value| value.round() as i32),
            );
        }
    }
    cases
}
