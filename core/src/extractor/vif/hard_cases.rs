//! Variances and covariances at which a short cut to VIF's sums is most likely to go wrong.

use super::params::NOISE;

pub const LIMITS: [[f64; 2]; 2] = [[100.0, 1.0], [1.05, 2.5]];

/// The reference's variance, the distorted picture's, and their covariance.
pub fn moments() -> Vec<[i32; 3]> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut cases = Vec::new();
    // Every entry of the table of logarithms, from just below the next, and small ones exactly.
    cases.extend((1 << 15..1 << 16).map(|entry| [((entry + 1) << 13) - 1 - NOISE as i32, 0, 0]));
    cases.extend((1 << 15..1 << 16).map(|entry| [(entry << 3) - NOISE as i32, 9, -9]));
    while cases.len() < 400_000 {
        let size = random.u32(18..=30);
        let mut reference = random.i64(NOISE.into()..=1 << size);
        let gain = [
            1.0,
            1.05,
            2.5,
            100.0,
            random.f64(),
            3.0 * random.f64(),
            0.001,
        ][random.usize(..7)];
        let mut both = (reference as f64 * gain) as i64 + random.i64(-2..=2);
        if random.bool() && both > 0 {
            // A square that is a multiple of the variance, or a few units off one.
            let multiple = (both * both / reference).clamp(1, 1 << 12);
            let root = random.i64(1 << 9..1 << 10);
            (reference, both) = (root * root + random.i64(-1..=1), root * multiple);
        }
        let explained = both * both / reference;
        // Just around a step of the noise's logarithm, where being one off would show.
        let distorted =
            explained + [0, 4 * random.i64(0..99), random.i64(0..1 << 28)][random.usize(..3)];
        let distorted = distorted + random.i64(-2..=2);
        if both.max(distorted) <= 1 << 30 && distorted >= 0 {
            cases.push([reference, distorted, both].map(|moment| moment as i32));
        }
    }
    cases
}
