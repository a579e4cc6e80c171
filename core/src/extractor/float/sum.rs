//! Sums of floats in fixed point, to which tasks and threads can add in any order.

/// One in fixed point, as in `to_fixed` of `floats.h`. It leaves room for sums up to 5e11.
const UNIT: f64 = (1 << 24) as f64;

/// The sum of a term for each value, in double precision, with the same bits at any vector width.
#[inline(always)]
fn sum_of(values: &[f32], term: impl Fn(f32) -> f32) -> f64 {
    let mut lanes = [0.0; 16];
    let (whole, rest) = values.as_chunks::<16>();
    for values in whole {
        for (lane, &value) in lanes.iter_mut().zip(values) {
            *lane += f64::from(term(value));
        }
    }
    let rest = rest.iter().map(|&value| f64::from(term(value)));
    lanes.into_iter().chain(rest).sum()
}

/// [`sum_of`] in fixed point.
#[inline(always)]
pub fn fixed_sum(values: &[f32], term: impl Fn(f32) -> f32) -> i64 {
    (sum_of(values, term) * UNIT) as i64
}

pub fn from_fixed(sum: i64) -> f64 {
    sum as f64 / UNIT
}
