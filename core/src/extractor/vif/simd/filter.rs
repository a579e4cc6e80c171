//! A filter as multiplications of pairs of 16-bit values, several neighbouring outputs at a time.
//!
//! The instruction takes signed values, so unsigned ones are stored with their top bit flipped.
//! The taps add up to 65536, so that takes 2^31 off each sum, and the sums start from it.

use crate::backend::cpu::simd::Vector;
use crate::extractor::vif::params::{SCALES, WINDOWS};

/// Flips the top bit of both halves of a lane.
pub const SIGN16: i32 = 0x8000_8000_u32 as i32;

/// What a sum starts from, to be rounded off by `bits`, if its inputs have their top bit flipped.
#[inline(always)]
pub fn flipped_start(bits: u32) -> i32 {
    i32::MIN + (1 << bits >> 1)
}

/// A filter over the `PAIRS` pairs of inputs that a scale's window spans.
pub struct Taps<const PAIRS: usize> {
    /// For each pair, its two taps for the first output and its two for the next.
    of_pairs: [[i32; 2]; PAIRS],
    /// One if a tap is too large for a signed half, so that all are halved.
    halvings: u32,
}

impl<const PAIRS: usize> Taps<PAIRS> {
    const SCALE: usize = SCALES - 1 - (PAIRS - 1).ilog2() as usize;
    const WINDOW: Self = Self::centred(WINDOWS[Self::SCALE]);
    /// The last scale has none, and never uses this.
    const SHRINK: Self = Self::centred(WINDOWS[Self::SCALE + (Self::SCALE < SCALES - 1) as usize]);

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

    /// The window gives an output for every input, and the shrinking filter one for every second.
    const fn with_step(step: usize) -> Self {
        if step == 1 {
            Self::WINDOW
        } else {
            Self::SHRINK
        }
    }

    /// Those of a pair of inputs, for the output that is this many inputs after the first.
    const fn taps(step: usize, pair: usize, offset: usize) -> i32 {
        match pair.checked_sub(offset / 2) {
            Some(own) if own < PAIRS => Self::with_step(step).of_pairs[own][offset % 2],
            _ => 0,
        }
    }

    /// `OUTPUTS` sums, `STEP` inputs apart. `input` gives each pair, from the first sum's first on.
    #[inline(always)]
    #[allow(
        clippy::erasing_op,
        clippy::modulo_one,
        reason = "the macro numbers the outputs from zero"
    )]
    pub fn sums<V: Vector, const OUTPUTS: usize, const STEP: usize>(
        start: i32,
        input: impl Fn(usize) -> V,
    ) -> [V; OUTPUTS] {
        let halvings = const { Self::with_step(STEP).halvings };
        let mut sums = [V::splat(start >> halvings); OUTPUTS];
        // Written out, since the compiler finds the loops too long to unroll. The `const` conditions
        // spare it minutes of work on terms that do not exist.
        macro_rules! add {
            (pairs $($pair:literal)*) => {$(
                if const { $pair < PAIRS + (OUTPUTS - 1) * STEP / 2 } {
                    let values = input($pair);
                    add!($pair values to 0 1 2 3 4 5 6 7);
                }
            )*};
            ($pair:literal $values:ident to $($output:literal)*) => {$(
                if const { $output < OUTPUTS && Self::taps(STEP, $pair, $output * STEP) != 0 } {
                    let sum = &mut sums[const { $output % OUTPUTS }];
                    *sum = sum.add_products16($values, V::splat(const { Self::taps(STEP, $pair, $output * STEP) }));
                }
            )*};
        }
        add!(pairs 0 1 2 3 4 5 6 7 8 9 10 11);
        for sum in &mut sums {
            *sum = sum.shl(halvings);
        }
        sums
    }
}
