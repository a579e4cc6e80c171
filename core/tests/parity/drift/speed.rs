//! SpEED in double precision, from its definition.

use std::array::from_fn;
use std::f64::consts::{E, TAU};

use super::grid::Grid;

const SIDE: usize = 5;
const ORDER: usize = SIDE * SIDE;
const NOISE: f64 = 0.29;

type Matrix = [[f64; ORDER]; ORDER];

/// For two planes whose matrices are regular.
pub fn score(planes: [Grid; 2], kernel_scale: f64) -> f64 {
    let [one, two] = planes.map(|plane| weighted_entropies(&plane, kernel_scale));
    let differences = one.iter().zip(&two).map(|(one, two)| (one - two).abs());
    differences.sum::<f64>() / one.len() as f64
}

fn weighted_entropies(plane: &Grid, kernel_scale: f64) -> Vec<f64> {
    let [wide, narrow] = [9.0, 2.0].map(|taps: f64| (taps * kernel_scale).ceil() as usize | 1);
    let reduced = plane.blurred(wide, 0.4 * wide as f64, 16);
    let local_mean = reduced.blurred(narrow, 0.2 * narrow as f64, 1);
    let details = reduced.with(&local_mean, |value, mean| value - mean);
    let blocks = |step: usize| {
        let starts = |length: usize| (0..=length / SIDE * SIDE - SIDE).step_by(step);
        let corners =
            starts(details.height).flat_map(|y| starts(details.width).map(move |x| (x, y)));
        let block = |(x, y)| from_fn(|i| details.at(x + i % SIDE, y + i / SIDE));
        corners.map(block).collect::<Vec<[f64; ORDER]>>()
    };
    let all = blocks(1);
    let mean =
        |term: &dyn Fn(&[f64; ORDER]) -> f64| all.iter().map(term).sum::<f64>() / all.len() as f64;
    let means: [f64; ORDER] = from_fn(|i| mean(&|block| block[i]));
    let covariance: Matrix =
        from_fn(|i| from_fn(|j| mean(&|block| (block[i] - means[i]) * (block[j] - means[j]))));
    let root = cholesky(covariance);
    let weighted_entropy = |mut block: [f64; ORDER]| {
        for i in 0..ORDER {
            block[i] = (block[i] - dot(&root[i][..i], &block)) / root[i][i];
        }
        let variance = dot(&block, &block) / ORDER as f64;
        let noisy = cholesky(from_fn(|i| {
            from_fn(|j| variance * covariance[i][j] + NOISE * f64::from(i == j))
        }));
        let entropies = (0..ORDER).map(|i| (TAU * E * noisy[i][i].powi(2)).log2());
        entropies.sum::<f64>() * (1.0 + variance).log2()
    };
    blocks(SIDE).into_iter().map(weighted_entropy).collect()
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Leaves the factor in the lower triangle.
fn cholesky(mut matrix: Matrix) -> Matrix {
    for i in 0..ORDER {
        for j in 0..=i {
            let rest = matrix[i][j] - dot(&matrix[i][..j], &matrix[j]);
            matrix[i][j] = if i == j {
                rest.sqrt()
            } else {
                rest / matrix[j][j]
            };
        }
    }
    matrix
}
