//! The filters along the rows, which give the moments and the next scale.

use super::filter::{Taps, flipped_start};
use super::information::{DistortedSums, Pending, ReferenceSums};
use super::{Block, Line, blocks};
use crate::backend::cpu::simd::{MAX_LANES, Vector};

/// The reference's means, and its variances where it is textured.
pub type ReferenceBlock<V> = [Block<V>; 2];

#[inline(always)]
fn along<V: Vector, const PAIRS: usize, const OUTPUTS: usize, const STEP: usize>(
    rounded_bits: u32,
    line: &Line,
    x: usize,
) -> [V; OUTPUTS] {
    Taps::<PAIRS>::sums::<V, OUTPUTS, STEP>(
        flipped_start(rounded_bits),
        #[inline(always)]
        |pair| V::load(&line[pair % 2], x / 2 + pair / 2 * 2),
    )
}

/// The covariances of two pictures with these means, from the halves of their products.
#[inline(always)]
fn moments<V: Vector, const PAIRS: usize>(
    halves: &[Line],
    x: usize,
    means: [Block<V>; 2],
) -> Block<V> {
    let mut sums = along::<V, PAIRS, 4, 1>(16, &halves[0], x);
    let highs = along::<V, PAIRS, 4, 1>(0, &halves[1], x);
    for (phase, sum) in sums.iter_mut().enumerate() {
        let of_means = means[0][phase].mul_high_unsigned(means[1][phase]);
        *sum = highs[phase].add(sum.shr(16)).sub(of_means);
    }
    sums
}

/// A block's means and variances. Pixels from `width` on get no variance, so that they add nothing.
#[inline(always)]
fn variances<V: Vector, const PAIRS: usize>(
    lines: &[Line; 5],
    x: usize,
    width: usize,
) -> [Block<V>; 2] {
    let means = along::<V, PAIRS, 4, 1>(0, &lines[0], x);
    let mut variances = moments::<V, PAIRS>(&lines[1..], x, [means; 2]);
    if x + 4 * V::LANES > width {
        for (phase, variance) in (0..).zip(&mut variances) {
            *variance =
                variance.and(V::splat((width - x) as i32 - phase).greater(V::positions().shl(2)));
        }
    }
    [means, variances]
}

#[inline(always)]
pub fn reference<V: Vector, const PAIRS: usize>(
    lines: &[Line; 5],
    width: usize,
    kept: &mut [ReferenceBlock<V>],
    sums: &mut ReferenceSums<V>,
) {
    for (x, kept) in blocks::<V>(width).zip(&mut *kept) {
        let [means, variances] = variances::<V, PAIRS>(lines, x, width);
        *kept = [means, sums.textured_only(variances)];
    }
    for (_, [_, variances]) in blocks::<V>(width).zip(kept) {
        sums.add_information(*variances);
    }
}

#[inline(always)]
pub fn distorted<V: Vector, const PAIRS: usize>(
    lines: &[Line; 5],
    width: usize,
    kept: &[ReferenceBlock<V>],
    pending: &mut [Pending<V>],
    sums: &mut DistortedSums<V>,
) {
    let mut count = 0;
    for (x, &[reference_means, reference]) in blocks::<V>(width).zip(kept) {
        let [means, variances] = variances::<V, PAIRS>(lines, x, width);
        if sums.add_flat(reference, variances) {
            let both = moments::<V, PAIRS>(&lines[3..], x, [reference_means, means]);
            DistortedSums::divide([reference, variances, both], &mut pending[count]);
            count += 1;
        }
    }
    sums.add_kept(&mut pending[..count]);
}

/// Gives each block's first column, and the two variances and the covariance of its pixels. It finds
/// them again, so that [`distorted`] does nothing for a map.
#[inline(always)]
pub fn for_map<V: Vector, const PAIRS: usize>(
    lines: &[Line; 5],
    width: usize,
    kept: &[ReferenceBlock<V>],
    take: impl Fn(usize, &[[i32; 3]]),
) {
    for (x, &[reference_means, reference]) in blocks::<V>(width).zip(kept) {
        let [means, distorted] = variances::<V, PAIRS>(lines, x, width);
        let both = moments::<V, PAIRS>(&lines[3..], x, [reference_means, means]);
        let all = [reference, distorted, both];
        let lanes: &[i32] = bytemuck::cast_slice(&all);
        let pixels: [_; 4 * MAX_LANES] = std::array::from_fn(|column| {
            let lane = column / 4 % V::LANES;
            [0, 1, 2].map(|moment| lanes[(4 * moment + column % 4) * V::LANES + lane])
        });
        take(x, &pixels[..(4 * V::LANES).min(width - x)]);
    }
}

#[inline(always)]
pub fn shrink<V: Vector, const PAIRS: usize>(line: &Line, out: &mut [u16]) {
    for (x, out) in blocks::<V>(2 * out.len()).zip(out.chunks_mut(2 * V::LANES)) {
        let [even, odd] = along::<V, PAIRS, 2, 2>(16, line, x);
        let samples = even.high_halves(odd);
        if out.len() == 2 * V::LANES {
            samples.store(out, 0);
        } else {
            out.copy_from_slice(&bytemuck::cast_slice(&samples.lanes())[..out.len()]);
        }
    }
}
