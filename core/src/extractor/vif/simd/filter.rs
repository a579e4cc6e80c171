//! A filter as multiplications of pairs of 16-bit values, two neighbouring outputs at a time.
//!
//! The instruction takes signed values, so unsigned ones are stored with their top bit flipped.
//! The taps add up to 65536, so that takes 2^31 off each sum, and the sums start from it.

use crate::backend::cpu::simd::Vector;
use crate::extractor::vif::params::{SCALES, WINDOWS};

/// Flips the top bit of both halves of a lane.
pub const SIGN16: i32 = 0x8000_8000_u32 as i32;

/// A filter over the `PAIRS` pairs of inputs that a scale's window spans.
pub struct Taps<const PAIRS: usize> {
    /// For each pair, its two taps for the first output and its two for the next.
    of_pairs: [[i32; 2]; PAIRS],
    /// One if a tap is too large for a signed half, so that all are halved.
    halvings: u32,
}

impl<const PAIRS: usize> Taps<PAIRS> {
    const SCALE: usize = SCALES - 1 - (PAIRS - 1).ilog2() as usize;
    pub const WINDOW: Self = Self::centred(WINDOWS[Self::SCALE]);
    /// The last scale has none, and never uses this.
    pub const SHRINK: Self =
        Self::centred(WINDOWS[Self::SCALE + (Self::SCALE < SCALES - 1) as usize]);

    const fn centred(taps: &[u32]) -> Self {
        let halvings = (taps[taps.len() / 2] > i16::MAX as u32) as u32;
        let mut of_pairs = [[0; 2]; PAIRS];
        let mut index = 0;
        while index < 2 * taps.len() {
            let (tap, output) = (taps[index / 2], index % 2);
            assert!(tap.trailing_zeros() >= halvings);
            let input = PAIRS - 1 - taps.len() / 2 + index / 2 + output;
            of_pairs[input / 2][output] |= (tap as i32 >> halvings) << (16 * (input % 2));
            index += 1;
        }
        Self { of_pairs, halvings }
    }

    #[inline(always)]
    fn sums<V: Vector, const N: usize, const OUTPUTS: usize>(
        &self,
        rounded_bits: [u32; N],
        inputs: impl Fn(usize) -> [V; N],
    ) -> [[V; N]; OUTPUTS] {
        let mut sums = [[V::zeroed(); N]; OUTPUTS];
        for sums in &mut sums {
            for (sum, bits) in sums.iter_mut().zip(rounded_bits) {
                *sum = V::splat((i32::MIN + (1 << bits >> 1)) >> self.halvings);
            }
        }
        // Written out, since the compiler finds the loop too long to unroll.
        macro_rules! add_pairs {
            ($($pair:literal)*) => {$(
                if let Some(&taps) = self.of_pairs.get($pair).filter(|taps| taps[..OUTPUTS] != [0; OUTPUTS]) {
                    for (index, input) in inputs($pair).into_iter().enumerate() {
                        for (sums, taps) in sums.iter_mut().zip(taps) {
                            sums[index] = sums[index].add_products16(input, V::splat(taps));
                        }
                    }
                }
            )*};
        }
        add_pairs!(0 1 2 3 4 5 6 7 8);
        for sum in sums.as_flattened_mut() {
            *sum = sum.shl(self.halvings);
        }
        sums
    }

    /// Both outputs of `N` filters, each ready to be rounded off by its `rounded_bits`.
    #[inline(always)]
    pub fn both<V: Vector, const N: usize>(
        &self,
        rounded_bits: [u32; N],
        inputs: impl Fn(usize) -> [V; N],
    ) -> [[V; N]; 2] {
        self.sums(rounded_bits, inputs)
    }

    /// The first output alone, which is how a picture is halved.
    #[inline(always)]
    pub fn first<V: Vector, const N: usize>(
        &self,
        rounded_bits: u32,
        inputs: impl Fn(usize) -> [V; N],
    ) -> [V; N] {
        self.sums::<V, N, 1>([rounded_bits; N], inputs)[0]
    }
}
