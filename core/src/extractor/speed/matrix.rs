//! What the score needs of a covariance matrix K, by Householder reflections (Golub and Van Loan,
//! "Matrix Computations", sections 5.2 and 8.3).
//!
//! The eigenvalues only ever appear as `det(I + gK)`, which a tridiagonal form gives directly.
//!
//! K is badly conditioned in small pictures, where rounding in its QR factors reaches the score's
//! fourth digit. So those are formed in single precision and in libvmaf's order of operations.

use std::array::from_fn;

use super::params::{self, LEAST_EIGENVALUE};

pub const ORDER: usize = params::ORDER as usize;
/// Rows are padded to whole vectors.
pub type Row = [f32; ORDER.next_multiple_of(8)];
pub type Matrix = [Row; ORDER];
pub const ZERO: Matrix = [[0.0; _]; _];

pub struct Factors {
    /// `rotation * K` is `triangle`, which is upper triangular.
    rotation: Matrix,
    triangle: Matrix,
    /// A tridiagonal matrix with K's eigenvalues, and the square left of each diagonal entry.
    diagonal: [f32; ORDER],
    off_squares: [f32; ORDER],
}

impl Factors {
    /// Nothing if the matrix is singular.
    #[inline(always)]
    pub fn of(covariance: &Matrix) -> Option<Self> {
        let (diagonal, off_squares) = tridiagonal(*covariance);
        // All pivots of K - eI are positive if and only if all eigenvalues are above e.
        let mut pivot = 1.0;
        for (entry, square) in diagonal.iter().zip(off_squares) {
            pivot = entry - LEAST_EIGENVALUE - square / pivot;
            if pivot <= 0.0 {
                return None;
            }
        }
        let rotation = rotation(*covariance);
        let triangle = product(&rotation, covariance, 0);
        let is_regular = (0..ORDER).all(|i| triangle[i][i].abs() >= LEAST_EIGENVALUE);
        is_regular.then_some(Self {
            rotation,
            triangle,
            diagonal,
            off_squares,
        })
    }

    /// `y' inverse(K) y / 25` for each of `N` vectors.
    #[inline(always)]
    pub fn variances<const N: usize>(&self, y: &[[f32; N]; ORDER]) -> [f32; N] {
        let mut x = [[0.0; N]; ORDER];
        for i in (0..ORDER).rev() {
            let mut rest = [0.0; N];
            for (factor, y) in self.rotation[i].iter().zip(y) {
                (0..N).for_each(|n| rest[n] += factor * y[n]);
            }
            for (factor, x) in self.triangle[i].iter().zip(&x).skip(i + 1) {
                (0..N).for_each(|n| rest[n] -= factor * x[n]);
            }
            (0..N).for_each(|n| x[i][n] = rest[n] / self.triangle[i][i]);
        }
        let mut variances = [0.0; N];
        for (x, y) in x.iter().zip(y) {
            (0..N).for_each(|n| variances[n] += x[n] * y[n] / ORDER as f32);
        }
        variances
    }

    /// `det(I + gain K)` for each of `N` gains.
    #[inline(always)]
    pub fn determinants<const N: usize>(&self, gains: [f64; N]) -> [f64; N] {
        let (mut pivots, mut determinants) = ([1.0; N], [1.0; N]);
        for (&entry, square) in self.diagonal.iter().zip(self.off_squares) {
            for (n, gain) in gains.iter().enumerate() {
                let rise = f64::from(entry) - gain * f64::from(square) / pivots[n];
                pivots[n] = 1.0 + gain * rise.max(0.0);
                determinants[n] *= pivots[n];
            }
        }
        determinants
    }
}

#[inline(always)]
fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).fold(0.0, |sum, (a, b)| sum + a * b)
}

/// The unit normal of the mirror that clears a column below row `first`, and the square of what
/// it leaves in that row. That entry gets the opposite of `sign`.
#[inline(always)]
fn mirror(matrix: &Matrix, column: usize, first: usize, sign: f32) -> (Row, f32) {
    let mut normal = ZERO[0];
    (first..ORDER).for_each(|i| normal[i] = matrix[i][column]);
    let square = dot(&normal, &normal);
    normal[first] += square.sqrt() * if sign < 0.0 { -1.0 } else { 1.0 };
    let length = dot(&normal, &normal).sqrt();
    if length > 0.0 {
        normal.iter_mut().for_each(|entry| *entry /= length);
    }
    (normal, square)
}

#[inline(always)]
fn tridiagonal(mut matrix: Matrix) -> ([f32; ORDER], [f32; ORDER]) {
    let mut off_squares = [0.0; ORDER];
    for first in 1..ORDER {
        let (normal, square) = mirror(&matrix, first - 1, first, matrix[first][first - 1]);
        off_squares[first] = square;
        let mut image = ZERO[0];
        for (row, weight) in matrix.iter().zip(normal).skip(first) {
            add_multiple(&mut image, weight, row);
        }
        let along = dot(&normal, &image);
        let change: Row = from_fn(|i| 2.0 * (image[i] - along * normal[i]));
        for (i, row) in matrix.iter_mut().enumerate().skip(first) {
            for (j, entry) in row.iter_mut().enumerate() {
                *entry -= normal[i] * change[j] + change[i] * normal[j];
            }
        }
    }
    (from_fn(|i| matrix[i][i]), off_squares)
}

/// The product of the reflections that make a matrix upper triangular.
#[inline(always)]
fn rotation(mut matrix: Matrix) -> Matrix {
    let mut rotation = ZERO;
    (0..ORDER).for_each(|i| rotation[i][i] = 1.0);
    for first in 0..ORDER - 1 {
        let (normal, _) = mirror(&matrix, first, first, 1.0);
        let mut reflection = ZERO;
        for i in first..ORDER {
            add_multiple(&mut reflection[i], -2.0 * normal[i], &normal);
            reflection[i][i] += 1.0;
        }
        matrix = product(&reflection, &matrix, first);
        rotation = product(&reflection, &rotation, first);
    }
    rotation
}

/// `left * right`, where `left` is taken as the identity before row and column `first`.
#[inline(always)]
fn product(left: &Matrix, right: &Matrix, first: usize) -> Matrix {
    let mut product = *right;
    for i in first..ORDER {
        let mut row = ZERO[0];
        for k in first..ORDER {
            add_multiple(&mut row, left[i][k], &right[k]);
        }
        product[i] = row;
    }
    product
}

#[inline(always)]
fn add_multiple(sum: &mut Row, factor: f32, row: &Row) {
    for (sum, entry) in sum.iter_mut().zip(row) {
        *sum += factor * entry;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `diagonal * I` plus ones everywhere. Its eigenvalues are `diagonal`, and once 25 more.
    fn matrix(diagonal: f32) -> Matrix {
        let entry = |i, j| f32::from(j < ORDER) + diagonal * f32::from(i == j);
        from_fn(|i| from_fn(|j| entry(i, j)))
    }

    #[test]
    fn a_known_matrix_gives_its_determinant_and_variance() {
        let factors = Factors::of(&matrix(2.0)).unwrap();
        let [determinant] = factors.determinants([0.5]);
        assert!((determinant / (2f64.powi(24) * 14.5) - 1.0).abs() < 1e-4);
        let [variance] = factors.variances(&[[3.0]; ORDER]);
        assert!((variance - 9.0 / 27.0).abs() < 1e-5);
    }

    #[test]
    fn singular_matrices_have_no_factors() {
        assert!(Factors::of(&matrix(0.0)).is_none());
        assert!(Factors::of(&ZERO).is_none());
    }
}
