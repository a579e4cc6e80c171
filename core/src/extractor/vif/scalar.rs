//! The definition of VIF's sums.

use super::Strip;
use super::params::{EPSILON, LOG_FRACTIONS, LOG_UNIT, NOISE, Sums, product_shift};
use crate::backend::cpu::{Samples, reflect};

fn round_off(sum: u64, bits: u32) -> u64 {
    (sum + (1 << bits >> 1)) >> bits
}

/// Filters one row, down the columns and then along the row. `value` takes the offset from that
/// row and a column. The sums down the columns lose `shift` bits in between.
fn filter(taps: &[u32], width: usize, shift: u32, value: impl Fn(isize, usize) -> u32) -> Vec<u64> {
    let radius = taps.len() as isize / 2;
    let mut columns = vec![0; width];
    for (offset, &tap) in (-radius..).zip(taps) {
        for (x, sum) in columns.iter_mut().enumerate() {
            *sum += u64::from(tap) * u64::from(value(offset, x));
        }
    }
    let column = |x| round_off(columns[reflect(x, width)], shift);
    let padded: Vec<_> = (-radius..width as isize + radius).map(column).collect();
    let along = |span: &[u64]| {
        span.iter()
            .zip(taps)
            .map(|(v, &tap)| v * u64::from(tap))
            .sum()
    };
    padded.windows(taps.len()).map(along).collect()
}

pub(super) fn run(
    Strip {
        scale,
        gain_limits,
        pictures,
        rows,
        shrunk,
        sums,
        losses,
    }: Strip,
) {
    let (width, radius) = (scale.width, scale.window.len() as isize / 2);
    let needed = rows.start as isize - radius..rows.end as isize + radius;
    let read = |samples: &Samples| samples.rows(needed.clone().map(|y| reflect(y, scale.height)));
    let lines = Vec::from_iter(pictures.iter().map(read));
    let mut shrunk_rows = shrunk.chunks_mut(width / 2);

    for (row, centre) in (radius..).take(rows.len()).enumerate() {
        let sample =
            |side: usize, offset, x: usize| u32::from(lines[side][(centre + offset) as usize][x]);
        let means = |taps, side| filter(taps, width, scale.depth, |dy, x| sample(side, dy, x));

        if row % 2 == 0 {
            for (side, out) in (0..lines.len()).zip(&mut shrunk_rows) {
                for (out, mean) in out.iter_mut().zip(means(scale.shrink, side).chunks(2)) {
                    *out = round_off(mean[0], 16) as u16;
                }
            }
        }
        if !scale.is_scored {
            continue;
        }
        let means = Vec::from_iter((0..lines.len()).map(|side| means(scale.window, side)));
        let covariances = |a: usize, b: usize| {
            let product = |dy, x| sample(a, dy, x) * sample(b, dy, x);
            let products = filter(scale.window, width, product_shift(scale.depth), product);
            let covariance = |(x, &product)| {
                round_off(product, 16).wrapping_sub(round_off(means[a][x] * means[b][x], 32)) as i32
            };
            Vec::from_iter(products.iter().enumerate().map(covariance))
        };
        let reference = covariances(0, 0);
        for (side, sums) in (1..).zip(&mut *sums) {
            let (distorted, both) = (covariances(side, side), covariances(0, side));
            let moments = (0..width).map(|x| [reference[x], distorted[x].max(0), both[x]]);
            if let Some(losses) = losses {
                losses.add(
                    side - 1,
                    0,
                    rows.start + row,
                    &Vec::from_iter(moments.clone()),
                );
            }
            moments.for_each(|pixel| add_pixel(sums, pixel, gain_limits));
        }
    }
}

/// The logarithm of a number's first 16 bits.
pub(super) fn log2(number: u64) -> i64 {
    let whole = number.ilog2();
    let fraction = LOG_FRACTIONS[(number >> (whole - 15)) as usize & 0x7fff];
    i64::from(whole) * i64::from(LOG_UNIT) + i64::from(fraction)
}

/// Takes the two pictures' variances and their covariance.
pub(super) fn add_pixel(
    sums: &mut Sums,
    [reference, distorted, both]: [i32; 3],
    gain_limits: &[f64],
) {
    if reference < NOISE as i32 {
        sums.flat_variance += i64::from(distorted);
        return;
    }
    sums.textured += 1;
    sums.information += log2(reference as u64 + u64::from(NOISE)) - log2(NOISE.into());
    if both <= 0 || distorted <= 0 {
        return;
    }
    let [reference, distorted, both] = [reference, distorted, both].map(f64::from);
    let gain = both / (reference + EPSILON);
    let noise = (distorted - gain * both).max(0.0) as u64 + u64::from(NOISE);
    for (kept, &limit) in sums.kept.iter_mut().zip(gain_limits) {
        let gain = gain.min(limit);
        *kept += log2((gain * gain * reference) as u64 + noise) - log2(noise);
    }
}
