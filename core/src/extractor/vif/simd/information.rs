//! From variances to VIF's sums, with the bits of `scalar::add_pixel`.
//!
//! Each stage is a short loop of its own over a row of a tile, so that the processor can overlap the
//! long polynomials of many pixels. The divisions overlap with the filters. The sums hold one step.

use super::Block;
use crate::backend::cpu::simd::Vector;
use crate::extractor::MAX_VARIANTS;
use crate::extractor::vif::params::{EPSILON, LOG_UNIT, NOISE, Sums};

#[inline(always)]
fn has_any<V: Vector>([a, b, c, d]: Block<V>) -> bool {
    a.or(b).or(c).or(d).any()
}

pub struct ReferenceSums<V> {
    textured: V,
    information: Logs<V, false>,
}

impl<V: Vector> ReferenceSums<V> {
    #[inline(always)]
    pub fn new() -> Self {
        Self {
            textured: V::zeroed(),
            information: Logs::new(),
        }
    }

    /// Counts the textured pixels, and clears the variances of the others.
    #[inline(always)]
    pub fn textured_only(&mut self, mut variances: Block<V>) -> Block<V> {
        for variance in &mut variances {
            let is_textured = variance.greater(V::splat(NOISE as i32 - 1));
            (self.textured, *variance) =
                (self.textured.sub(is_textured), variance.and(is_textured));
        }
        variances
    }

    /// Takes what [`Self::textured_only`] gave.
    #[inline(always)]
    pub fn add_information(&mut self, mut variances: Block<V>) {
        if has_any(variances) {
            for variance in &mut variances {
                let number = variance.add(V::splat(NOISE as i32));
                // With the bit after its first 16 clear, the conversion cannot round into them.
                *variance = number.shr(16).clear_from(number).to_float();
            }
            self.information.add(variances);
        }
    }

    #[inline(always)]
    pub fn add_to(self, of_each_pair: &mut [Sums]) {
        let (textured, information) = (self.textured.sum(), self.information.total());
        for sums in of_each_pair {
            sums.textured += i64::from(textured);
            sums.information += i64::from(information);
        }
    }
}

/// A block with texture, between two stages. First it has the distorted picture's variances, then the
/// two halves of the reference's, of the covariances and of the gains, as doubles. Then it has the high
/// words of the doubles whose logarithms are summed.
pub type Pending<V> = [Block<V>; 7];

pub struct DistortedSums<'a, V> {
    gain_limits: &'a [f64],
    /// In two halves, so that the lanes cannot overflow.
    flat_variance: [V; 2],
    /// Of the added noise, then of that with the signal that comes through under each limit.
    logs: [Logs<V, true>; 1 + MAX_VARIANTS],
}

impl<'a, V: Vector> DistortedSums<'a, V> {
    #[inline(always)]
    pub fn new(gain_limits: &'a [f64]) -> Self {
        Self {
            gain_limits,
            flat_variance: [V::zeroed(); 2],
            logs: [Logs::new(); _],
        }
    }

    /// Adds the flat pixels, and returns whether there are others.
    #[inline(always)]
    pub fn add_flat(&mut self, reference: Block<V>, distorted: Block<V>) -> bool {
        let zero = V::zeroed();
        for (reference, distorted) in reference.into_iter().zip(distorted) {
            let flat = reference.greater(zero).clear_from(distorted.max(zero));
            let [whole, high] = self.flat_variance;
            self.flat_variance = [whole.add(flat), high.add(flat.shr(16))];
        }
        has_any(reference)
    }

    /// Takes the two variances and the covariance.
    #[inline(always)]
    pub fn divide([reference, distorted, both]: [Block<V>; 3], pending: &mut Pending<V>) {
        let zero = V::zeroed();
        pending[0] = distorted;
        for phase in 0..4 {
            // With no covariance the gain is zero, and so is what the pixel keeps.
            let counts = reference[phase]
                .min_unsigned(distorted[phase].max(zero))
                .greater(zero);
            let both = both[phase].max(zero).and(counts).to_doubles();
            let reference = reference[phase].to_doubles();
            for half in 0..2 {
                pending[1 + half][phase] = reference[half];
                pending[3 + half][phase] = both[half];
                pending[5 + half][phase] =
                    both[half].ddiv(reference[half].dadd(V::dsplat(EPSILON)));
            }
        }
    }

    #[inline(always)]
    pub fn add_kept(&mut self, pending: &mut [Pending<V>]) {
        match *self.gain_limits {
            [first, second] => split([first, second], pending),
            _ => split([self.gain_limits[0]], pending),
        }
        for (index, logs) in self.logs[..=self.gain_limits.len()].iter_mut().enumerate() {
            let mut in_registers = *logs;
            for block in &*pending {
                in_registers.add(block[index]);
            }
            *logs = in_registers;
        }
    }

    #[inline(always)]
    pub fn add_to(self, sums: &mut Sums) {
        let (whole, high) = (self.flat_variance[0].sum(), self.flat_variance[1].sum());
        sums.flat_variance += (i64::from(high) << 16) + i64::from(whole.wrapping_sub(high << 16));
        let noise = self.logs[0].total();
        for (kept, signal) in sums
            .kept
            .iter_mut()
            .zip(&self.logs[1..=self.gain_limits.len()])
        {
            *kept += i64::from(signal.total() - noise);
        }
    }
}

/// Finds, with the eye's noise added: the added noise, and that with the signal under each limit.
#[inline(always)]
fn split<V: Vector, const LIMITS: usize>(limits: [f64; LIMITS], pending: &mut [Pending<V>]) {
    for block in pending {
        for phase in 0..4 {
            let distorted = block[0][phase].to_doubles();
            let mut results = [[V::zeroed(); 2]; 1 + MAX_VARIANTS];
            for half in 0..2 {
                let (reference, both, gain) = (
                    block[1 + half][phase],
                    block[3 + half][phase],
                    block[5 + half][phase],
                );
                let added = distorted[half].dsub(gain.dmul(both)).dmax(V::zeroed());
                let noise = added.dtrunc().dadd(V::dsplat(NOISE.into()));
                results[0][half] = noise;
                for (result, limit) in results[1..].iter_mut().zip(limits) {
                    let gain = gain.dmin(V::dsplat(limit));
                    result[half] = gain.dmul(gain).dmul(reference).dadd_whole(noise);
                }
            }
            for (words, [low, high]) in block[..=LIMITS].iter_mut().zip(results) {
                words[phase] = low.odd_lanes_of_both(high);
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

/// The sum of the logarithms, less the noise's, of floats, or of doubles that are given by their high words.
#[derive(Clone, Copy)]
struct Logs<V, const OF_DOUBLES: bool> {
    exponents: V,
    fractions: V,
    blocks: i32,
}

impl<V: Vector, const OF_DOUBLES: bool> Logs<V, OF_DOUBLES> {
    const FRACTION_BITS: u32 = if OF_DOUBLES { 20 } else { 23 };
    const EXPONENT_BIAS: i32 = if OF_DOUBLES { 1023 } else { 127 };

    #[inline(always)]
    fn new() -> Self {
        Self {
            exponents: V::zeroed(),
            fractions: V::zeroed(),
            blocks: 0,
        }
    }

    #[inline(always)]
    fn add(&mut self, mut offsets: Block<V>) {
        for word in &mut offsets {
            self.exponents = self.exponents.add(word.shr(Self::FRACTION_BITS));
            let fraction = word.shl(23 - Self::FRACTION_BITS).and(V::splat(0x7f_ff00));
            *word = fraction.or(V::fsplat(1.0)).fsub(V::fsplat(LOG_ORIGIN));
        }
        let mut series = [V::fsplat(LOG_SERIES[0]); 4];
        for &term in &LOG_SERIES[1..] {
            for (series, offset) in series.iter_mut().zip(offsets) {
                *series = series.fmul_add(offset, V::fsplat(term));
            }
        }
        for (series, offset) in series.into_iter().zip(offsets) {
            self.fractions = self
                .fractions
                .add(series.fmul_add(offset, V::fsplat(ROUNDER)));
        }
        self.blocks += 1;
    }

    #[inline(always)]
    fn total(&self) -> i32 {
        let bias =
            (Self::EXPONENT_BIAS + NOISE.ilog2() as i32) * LOG_UNIT + ROUNDER.to_bits() as i32;
        let all = self
            .fractions
            .add(self.exponents.mul(V::splat(LOG_UNIT)))
            .sum();
        all.wrapping_sub(bias.wrapping_mul(self.blocks * 4 * V::LANES as i32))
    }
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
            let first_lane = V::splat(1).greater(V::positions());
            let mut moments = [[V::zeroed(); 4]; 3];
            for (block, moment) in moments.iter_mut().zip(self.0) {
                block[0] = V::splat(moment).and(first_lane);
            }
            let (mut reference, mut distorted) =
                (ReferenceSums::new(), DistortedSums::new(&self.1));
            let (mut pending, mut sums) = ([[[V::zeroed(); 4]; 7]], Sums::default());
            moments[0] = reference.textured_only(moments[0]);
            reference.add_information(moments[0]);
            if distorted.add_flat(moments[0], moments[1]) {
                DistortedSums::divide(moments, &mut pending[0]);
                distorted.add_kept(&mut pending);
            }
            reference.add_to(std::slice::from_mut(&mut sums));
            distorted.add_to(&mut sums);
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
