//! The filters down the columns, for the rows of one step.

use super::filter::{SIGN16, Taps, flipped_start};
use super::{Line, ROWS, SPAN, SampleLine, blocks};
use crate::backend::cpu::simd::Vector;
use crate::extractor::vif::params::product_shift;

/// The rows of a step, two in each lane, with the upper one low.
type Group<V> = [V; ROWS / 2];
/// The latest groups of one quantity, in a ring.
type Column<V> = [Group<V>; 3];
/// The columns of half a block: the samples, then each product's low and, above 8 bits, high half.
/// Each has two phases.
pub type Columns<V> = [[Column<V>; 2]; 5];

/// What the filters give for one picture.
pub struct Filtered<'a> {
    /// For each row: the means, then the low and high halves of the squares, and of the products with
    /// the reference.
    pub lines: &'a mut [[Line; 5]; ROWS],
    /// For each row of the next scale.
    pub shrunk: &'a mut [Line; ROWS / 2],
}

#[derive(Clone, Copy)]
pub struct Step {
    /// The places of the groups in a ring, from the oldest on.
    pub order: [usize; 3],
    pub depth: u32,
    pub span: usize,
    pub shrinks: bool,
    pub scores: bool,
}

impl Step {
    /// Puts a picture's new rows into its ring, and filters that. A distorted picture needs the
    /// reference's ring, which must already have this step's rows.
    #[inline(always)]
    pub fn filter<V: Vector, const WIDE: bool, const PAIRS: usize>(
        self,
        samples: &[SampleLine; ROWS],
        ring: &mut [[Columns<V>; 2]],
        reference: Option<&[[Columns<V>; 2]]>,
        out: &mut Filtered,
    ) {
        let newest = self.order[2].min(2);
        // Bytes fit a signed half as they are.
        let sign = V::splat(if WIDE { SIGN16 } else { 0 });
        let start = flipped_start(self.depth) ^ if WIDE { 0 } else { i32::MIN };
        for ((block, x), halves) in blocks::<V>(self.span).enumerate().zip(ring) {
            for (half, [means, products @ ..]) in halves.iter_mut().enumerate() {
                let own = groups::<V>(samples, x + 2 * half);
                for (column, group) in means.iter_mut().zip(own) {
                    for (kept, pair) in column[newest].iter_mut().zip(group) {
                        *kept = pair.xor(sign);
                    }
                }
                if self.shrinks {
                    let even = self.down::<V, PAIRS, { ROWS / 2 }, 2>(start, &means[0]);
                    let odd = self.down::<V, PAIRS, { ROWS / 2 }, 2>(start, &means[1]);
                    for (row, line) in out.shrunk.iter_mut().enumerate() {
                        pack_means(even[row], odd[row], self.depth).store(&mut line[half], x / 2);
                    }
                }
                if self.scores {
                    let even = self.down::<V, PAIRS, ROWS, 1>(start, &means[0]);
                    let odd = self.down::<V, PAIRS, ROWS, 1>(start, &means[1]);
                    for (row, lines) in out.lines.iter_mut().enumerate() {
                        pack_means(even[row], odd[row], self.depth)
                            .store(&mut lines[0][half], x / 2);
                    }
                }
                let factors = [Some(&*means), reference.map(|ring| &ring[block][half][0])];
                for (product, factor) in factors.into_iter().enumerate() {
                    let Some(factor) = factor else { break };
                    for phase in 0..2 {
                        for (pair, own) in own[phase].into_iter().enumerate() {
                            let (other, flip) =
                                (factor[phase][newest][pair].xor(sign), V::splat(SIGN16));
                            products[product][phase][newest][pair] = own.mul16(other).xor(flip);
                            if WIDE {
                                products[2 + product][phase][newest][pair] =
                                    own.mul16_high(other).xor(flip);
                            }
                        }
                    }
                    if !self.scores {
                        continue;
                    }
                    let (low, high) = (&products[product], &products[2 + product]);
                    let even = self.products::<V, WIDE, PAIRS>(&low[0], &high[0]);
                    let odd = self.products::<V, WIDE, PAIRS>(&low[1], &high[1]);
                    for (row, lines) in out.lines.iter_mut().enumerate() {
                        let parts = [
                            even[row].low_halves(odd[row]),
                            even[row].high_halves(odd[row]),
                        ];
                        for (part, line) in parts.into_iter().zip(&mut lines[1 + 2 * product..]) {
                            part.xor(V::splat(SIGN16)).store(&mut line[half], x / 2);
                        }
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn down<V: Vector, const PAIRS: usize, const OUTPUTS: usize, const STEP: usize>(
        self,
        start: i32,
        column: &Column<V>,
    ) -> [V; OUTPUTS] {
        const IN_A_GROUP: usize = ROWS / 2;
        Taps::<PAIRS>::sums::<V, OUTPUTS, STEP>(
            start,
            #[inline(always)]
            |pair| {
                // The last row's window ends with the newest pair.
                let at = pair + 2 * IN_A_GROUP + 1 - PAIRS;
                column[self.order[at / IN_A_GROUP].min(2)][at % IN_A_GROUP]
            },
        )
    }

    #[inline(always)]
    fn products<V: Vector, const WIDE: bool, const PAIRS: usize>(
        self,
        low: &Column<V>,
        high: &Column<V>,
    ) -> [V; ROWS] {
        let shift = product_shift(self.depth);
        let mut sums = self.down::<V, PAIRS, ROWS, 1>(flipped_start(shift), low);
        if const { WIDE } {
            let highs = self.down::<V, PAIRS, ROWS, 1>(flipped_start(0), high);
            for (sum, high) in sums.iter_mut().zip(highs) {
                *sum = high.shl(16 - shift).add(sum.shr(shift));
            }
        }
        sums
    }
}

/// The groups of the columns `x` and `x + 1`, and of every fourth after them.
#[inline(always)]
fn groups<V: Vector>(samples: &[SampleLine; ROWS], x: usize) -> [Group<V>; 2] {
    let (x, mut rows) = (x.min(SPAN), [V::zeroed(); ROWS]);
    for (row, line) in rows.iter_mut().zip(samples) {
        *row = V::load(line, x).even_lanes_of_both(V::load(line, x + 2 * V::LANES));
    }
    let mut groups = [[V::zeroed(); ROWS / 2]; 2];
    for (pair, &[upper, lower]) in rows.as_chunks().0.iter().enumerate() {
        (groups[0][pair], groups[1][pair]) = (upper.low_halves(lower), upper.high_halves(lower));
    }
    groups
}

/// Two phases' sums, less `bits`, as a line's values.
#[inline(always)]
fn pack_means<V: Vector>(even: V, odd: V, bits: u32) -> V {
    even.shr(bits)
        .blend16(odd.shl(16 - bits))
        .xor(V::splat(SIGN16))
}
