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

/// Two sums, for terms that span too wide a range for one: their whole parts, and their fractions in 2^-32.
#[derive(Default)]
pub struct WideSum(pub [i64; 2]);

impl WideSum {
    /// Adds terms that are not negative, in an order that no instruction set changes.
    #[inline(always)]
    pub fn add(&mut self, terms: &[f32]) {
        let mut lanes = [0.0f32; 16];
        for chunk in terms.chunks(lanes.len()) {
            lanes
                .iter_mut()
                .zip(chunk)
                .for_each(|(lane, term)| *lane += term);
        }
        let sum: f64 = lanes.into_iter().map(f64::from).sum();
        self.0[0] += sum as i64;
        self.0[1] += ((sum - (sum as i64) as f64) * 2f64.powi(32)) as i64;
    }

    pub fn value(sums: &[i64]) -> f64 {
        sums[0] as f64 + sums[1] as f64 / 2f64.powi(32)
    }
}
