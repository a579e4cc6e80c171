//! A filter as multiplications of pairs of 16-bit values, two neighbouring outputs at a time.
//!
//! The instruction takes signed values, so unsigned ones are stored with their top bit flipped.
//! The taps add up to 65536, so that takes 2^31 off each sum, and the sums start from it.

use crate::backend::cpu::simd::Vector;
use crate::extractor::vif::params::Scale;

/// Flips the top bit of both halves of a lane.
pub const SIGN16: i32 = 0x8000_8000_u32 as i32;

/// A pair of inputs, with its two taps for the first output and its two for the next.
#[derive(Clone, Copy, Default)]
struct Step {
    pair: u32,
    taps: [i32; 2],
}

#[derive(Clone, Copy, Default)]
pub struct Taps {
    steps: [Step; super::MAX_PAIRS],
    count: usize,
}

impl Taps {
    /// For a filter whose first output starts at input `first`.
    fn new(taps: &[u32], first: usize) -> Self {
        let tap = |input: usize| {
            input
                .checked_sub(first)
                .and_then(|i| taps.get(i))
                .copied()
                .unwrap_or(0)
        };
        let mut built = Self::default();
        for pair in first / 2..(first + taps.len()).div_ceil(2) {
            let mut rest = [
                tap(2 * pair),
                tap(2 * pair + 1),
                tap((2 * pair).wrapping_sub(1) & 0xff),
                tap(2 * pair),
            ];
            // A tap too large for a signed half takes two steps.
            while rest != [0; 4] {
                let part = rest.map(|tap| tap.min(i16::MAX as u32));
                rest = std::array::from_fn(|i| rest[i] - part[i]);
                let taps =
                    [part[0] | part[1] << 16, part[2] | part[3] << 16].map(|taps| taps as i32);
                built.steps[built.count] = Step {
                    pair: pair as u32,
                    taps,
                };
                built.count += 1;
            }
        }
        built
    }

    /// For inputs in a ring of `pairs` slots that starts at `oldest`.
    #[inline(always)]
    pub fn rotated(&self, oldest: usize, pairs: usize) -> Self {
        let mut rotated = *self;
        for step in &mut rotated.steps {
            step.pair += oldest as u32;
            step.pair -= if step.pair >= pairs as u32 {
                pairs as u32
            } else {
                0
            };
        }
        rotated
    }
}

/// One scale's filters. Both start from the same inputs.
pub struct Filters {
    pub(super) window: Taps,
    pub(super) shrink: Taps,
}

impl Filters {
    pub fn new(scale: &Scale) -> Self {
        let margin = (scale.window.len() - scale.shrink.len()) / 2;
        Self {
            window: Taps::new(scale.window, 0),
            shrink: Taps::new(scale.shrink, margin),
        }
    }
}

#[inline(always)]
fn sums<V: Vector, const N: usize, const OUTPUTS: usize>(
    taps: &Taps,
    rounded_bits: [u32; N],
    inputs: impl Fn(usize) -> [V; N],
) -> [[V; N]; OUTPUTS] {
    let mut sums = [[V::zeroed(); N]; OUTPUTS];
    for sums in &mut sums {
        for (sum, bits) in sums.iter_mut().zip(rounded_bits) {
            *sum = V::splat(i32::MIN + (1 << bits >> 1));
        }
    }
    for step in &taps.steps[..taps.count] {
        let inputs = inputs(step.pair as usize);
        for (sums, taps) in sums.iter_mut().zip(step.taps) {
            for (sum, input) in sums.iter_mut().zip(inputs) {
                *sum = sum.add_products16(input, V::splat(taps));
            }
        }
    }
    sums
}

/// Both outputs of `N` filters, each ready to be rounded off by its `rounded_bits`.
#[inline(always)]
pub fn filter<V: Vector, const N: usize>(
    taps: &Taps,
    rounded_bits: [u32; N],
    inputs: impl Fn(usize) -> [V; N],
) -> [[V; N]; 2] {
    sums(taps, rounded_bits, inputs)
}

/// The first output alone, which is how a picture is halved.
#[inline(always)]
pub fn filter_first<V: Vector, const N: usize>(
    taps: &Taps,
    rounded_bits: u32,
    inputs: impl Fn(usize) -> [V; N],
) -> [V; N] {
    sums::<V, N, 1>(taps, [rounded_bits; N], inputs)[0]
}
