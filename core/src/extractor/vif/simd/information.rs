//! From variances to VIF's sums, with the bits of `scalar::add_pixel`.
//!
//! Each stage is a short loop of its own over two rows of a tile, so that the processor can overlap
//! the long divisions and polynomials of many pixels.

use super::TILE;
use crate::backend::cpu::simd::{Aligned, MAX_LANES, Vector};
use crate::extractor::vif::params::{EPSILON, LOG_UNIT, NOISE, Sums};

/// How many vectors' logarithms are taken side by side.
const BATCH: usize = 4;
const CAPACITY: usize = 2 * TILE + BATCH * MAX_LANES;

type Column = [i32; CAPACITY];

/// The pixels that wait for their logarithms. Vectors with only flat pixels are never stored.
pub struct Pixels<V> {
    /// The two variances and the covariance. In flat lanes the first and last are zero.
    moments: Aligned<[Column; 3]>,
    /// The high words of the doubles whose logarithms are summed.
    words: Aligned<[Column; 4]>,
    count: usize,
    textured: V,
    /// In two halves, so that the lanes cannot overflow.
    flat_variance: [V; 2],
}

impl<V: Vector> Pixels<V> {
    #[inline(always)]
    pub fn new() -> Self {
        let (moments, words) = (Aligned([[0; CAPACITY]; 3]), Aligned([[0; CAPACITY]; 4]));
        Self {
            moments,
            words,
            count: 0,
            textured: V::zeroed(),
            flat_variance: [V::zeroed(); 2],
        }
    }

    #[inline(always)]
    pub fn push(&mut self, reference: V, distorted: V, both: V) {
        let zero = V::zeroed();
        let (textured, distorted) = (
            reference.greater(V::splat(NOISE as i32 - 1)),
            distorted.max(zero),
        );
        self.textured = self.textured.sub(textured);
        let flat = textured.clear_from(distorted);
        self.flat_variance = [
            self.flat_variance[0].add(flat),
            self.flat_variance[1].add(flat.shr(16)),
        ];

        // With no covariance the gain is zero, and so is what the pixel keeps.
        let both = both.max(zero).and(textured).and(distorted.greater(zero));
        for (column, value) in
            self.moments
                .0
                .iter_mut()
                .zip([reference.and(textured), distorted, both])
        {
            value.store(column, self.count);
        }
        self.count += usize::from(textured.any()) * V::LANES;
    }

    /// Adds all that was pushed, and forgets it.
    #[inline(always)]
    pub fn add_to(&mut self, sums: &mut Sums, gain_limits: &[f64]) {
        let (whole, high) = (self.flat_variance[0].sum(), self.flat_variance[1].sum());
        sums.flat_variance += (i64::from(high) << 16) + i64::from(whole.wrapping_sub(high << 16));
        sums.textured += i64::from(self.textured.sum());
        (self.textured, self.flat_variance) = (V::zeroed(), [V::zeroed(); 2]);

        let count = std::mem::take(&mut self.count);
        let padded = count.next_multiple_of(BATCH * V::LANES);
        for column in &mut self.moments.0 {
            column[count..padded].fill(0);
        }
        match *gain_limits {
            [first, second] => self.split([first, second], padded),
            _ => self.split([gain_limits[0]], padded),
        }
        let [reference, noise, signals @ ..] = &self.words.0;
        sums.information += i64::from(sum_of_logs::<V>(&reference[..padded]));
        let noise = sum_of_logs::<V>(&noise[..padded]);
        for (kept, signal) in sums.kept.iter_mut().zip(&signals[..gain_limits.len()]) {
            *kept += i64::from(sum_of_logs::<V>(&signal[..padded]) - noise);
        }
    }

    /// Finds, each with the eye's noise added: the reference's variance, the added noise, and that
    /// with the signal that comes through under each limit.
    #[inline(always)]
    fn split<const LIMITS: usize>(&mut self, limits: [f64; LIMITS], count: usize) {
        let eye = V::dsplat(NOISE.into());
        let [references, distorteds, boths] = &self.moments.0;
        for at in (0..count.min(CAPACITY - V::LANES)).step_by(V::LANES) {
            let reference = V::load(references, at).to_doubles();
            let (distorted, both) = (
                V::load(distorteds, at).to_doubles(),
                V::load(boths, at).to_doubles(),
            );
            let mut results = [[V::zeroed(); 2]; 4];
            for half in 0..2 {
                let gain = both[half].ddiv(reference[half].dadd(V::dsplat(EPSILON)));
                let noise = distorted[half]
                    .dsub(gain.dmul(both[half]))
                    .dmax(V::zeroed())
                    .dtrunc()
                    .dadd(eye);
                (results[0][half], results[1][half]) = (reference[half].dadd(eye), noise);
                for (result, limit) in results[2..].iter_mut().zip(limits) {
                    let gain = gain.dmin(V::dsplat(limit));
                    result[half] = gain.dmul(gain).dmul(reference[half]).dtrunc().dadd(noise);
                }
            }
            for (column, [low, high]) in self.words.0[..2 + LIMITS].iter_mut().zip(results) {
                low.odd_lanes_of_both(high).store(column, at);
            }
        }
    }
}

/// With this polynomial, fused, and rounded to a whole number in its last step, every one of the
/// 32768 fractions is the table's. A table would need a gather for each, which is far slower.
/// It is a fit that keeps furthest from the rounding boundaries, then nudged until all agree.
const LOG_SERIES: [f32; 8] = [
    -26.076189, 133.02557, -321.84027, 526.9944, -724.9877, 983.5581, -1477.3219, 2954.647,
];
/// Where the series is zero: just below one, for libvmaf's own rounding.
const LOG_ORIGIN: f32 = 1.0 - 5.0 / (1 << 24) as f32;
/// Added to this, a number is rounded to a whole one in the low bits.
const ROUNDER: f32 = (3 << 22) as f32;

/// Sums the logarithms, less the noise's, of doubles that are given by their high words.
#[inline(always)]
fn sum_of_logs<V: Vector>(words: &[i32]) -> i32 {
    let (mut exponents, mut fractions) = (V::zeroed(), V::zeroed());
    for batch in words.chunks_exact(BATCH * V::LANES) {
        let mut offsets = [V::zeroed(); BATCH];
        for (index, offset) in offsets.iter_mut().enumerate() {
            let word = V::load(batch, index * V::LANES);
            exponents = exponents.add(word.shr(20));
            *offset = word
                .shl(3)
                .and(V::splat(0x7f_ff00))
                .or(V::fsplat(1.0))
                .fsub(V::fsplat(LOG_ORIGIN));
        }
        let mut series = [V::fsplat(LOG_SERIES[0]); BATCH];
        for &term in &LOG_SERIES[1..] {
            for (series, offset) in series.iter_mut().zip(offsets) {
                *series = series.fmul_add(offset, V::fsplat(term));
            }
        }
        for (series, offset) in series.into_iter().zip(offsets) {
            fractions = fractions.add(series.fmul_add(offset, V::fsplat(ROUNDER)));
        }
    }
    let bias = (1023 + NOISE.ilog2() as i32) * LOG_UNIT + ROUNDER.to_bits() as i32;
    fractions
        .add(exponents.mul(V::splat(LOG_UNIT)))
        .sum()
        .wrapping_sub(bias.wrapping_mul(words.len() as i32))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::cpu::simd::{Isa, Vectorised};
    use crate::extractor::vif::{hard_cases, scalar};

    struct OnePixel([i32; 3], [f64; 2]);

    impl Vectorised for OnePixel {
        type Output = Sums;

        fn scalar(self) -> Sums {
            let mut sums = Sums::default();
            scalar::add_pixel(&mut sums, self.0, &self.1);
            sums
        }

        #[inline(always)]
        fn vector<V: Vector>(self) -> Sums {
            let (mut pixels, mut sums) = (Pixels::<V>::new(), Sums::default());
            let first_lane = V::splat(1).greater(V::positions());
            let [a, b, c] = self.0;
            pixels.push(
                V::splat(a).and(first_lane),
                V::splat(b).and(first_lane),
                V::splat(c),
            );
            pixels.add_to(&mut sums, &self.1);
            sums
        }
    }

    #[test]
    fn every_logarithm_and_hard_division_is_the_definitions() {
        for isa in Isa::vector_sets() {
            for moments in hard_cases::moments() {
                let pixel = || OnePixel(moments, hard_cases::LIMITS[0]);
                assert_eq!(isa.run(pixel()), pixel().scalar(), "{isa:?} {moments:?}");
            }
        }
    }
}
