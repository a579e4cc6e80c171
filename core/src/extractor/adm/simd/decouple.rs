//! The split of the distorted coefficients, with the bits of `scalar::decouple`.

use crate::backend::cpu::simd::{MAX_LANES, Vector};
use crate::extractor::adm::params::{ALIGNED, ALIGNMENT_DOUBT};
use crate::extractor::adm::scalar;

/// The mask of the lanes where the edges `(a, b)` and `(c, d)` are within one degree.
#[inline(always)]
pub fn aligned<V: Vector>(edges: [V; 4]) -> V {
    let (a, b, c, d) = (
        edges[0].to_float(),
        edges[1].to_float(),
        edges[2].to_float(),
        edges[3].to_float(),
    );
    let magnitude = V::splat(i32::MAX);
    let both = a.fmul_add(c, b.fmul(d));
    let bound = a
        .fmul_add(a, b.fmul(b))
        .fmul(V::fsplat(ALIGNED))
        .fmul(c.fmul_add(c, d.fmul(d)));
    // Adding zero turns a negative zero positive. Positive floats compare as their bits do.
    let margin = both.fmul(both.and(magnitude)).fsub(bound).fadd(V::zeroed());
    if bound
        .fmul(V::fsplat(ALIGNMENT_DOUBT))
        .greater(margin.and(magnitude))
        .any()
    {
        return V::load(
            &exactly_aligned([
                edges[0].lanes(),
                edges[1].lanes(),
                edges[2].lanes(),
                edges[3].lanes(),
            ]),
            0,
        );
    }
    margin.greater(V::splat(-1))
}

#[cold]
#[inline(never)]
fn exactly_aligned([a, b, c, d]: [[i32; MAX_LANES]; 4]) -> [i32; MAX_LANES] {
    std::array::from_fn(|lane| -i32::from(scalar::aligned([a[lane], b[lane]], [c[lane], d[lane]])))
}

/// 2^30 over divisors of 1 to 2^15, cut to a whole number: an estimate, and its remainder's share.
#[inline(always)]
fn reciprocal<V: Vector>(divisor: V) -> V {
    let inverse = V::fsplat(1.0).fdiv(divisor.to_float());
    let estimate = inverse.fmul(V::fsplat((1 << 30) as f32)).fround();
    let remainder = V::splat(1 << 30).sub(estimate.mul(divisor)).to_float();
    estimate.add(
        remainder
            .fadd(V::fsplat(0.5))
            .fmul_add(inverse, V::fsplat(-0.5))
            .fround(),
    )
}

#[inline(always)]
pub fn restored<V: Vector, const FINEST: bool>(reference: V, distorted: V) -> V {
    let (one, whole) = (V::splat(1), V::splat(1 << 15));
    let magnitude = reference.abs().max(one);
    let along = distorted.with_sign_of(reference).max(V::zeroed());
    // Past the reference's size the share is whole anyway, and stopping there keeps products small.
    if FINEST {
        let product = reciprocal(magnitude).mul(along.min_unsigned(magnitude.add(one)));
        let share = product.add(V::splat(1 << 14)).shr(15).min_unsigned(whole);
        return share.mul(reference).add(V::splat(1 << 14)).sar(15);
    }
    let along = along.min_unsigned(magnitude.add(magnitude.shr(8)).add(one));
    // With its second bit clear, a number cannot round up to the next exponent.
    let exponent = magnitude.shr(1).clear_from(magnitude).to_float().shr(23);
    let dropped = exponent.sub(V::splat(127 + 14)).max(V::zeroed());
    let factor = reciprocal(
        magnitude
            .add(one.shl_each(dropped).shr(1))
            .shr_each(dropped),
    );
    let shift = dropped.add(V::splat(14));
    let even = factor
        .mul64_unsigned(along)
        .shr64_each(shift.blend(V::zeroed()));
    let odd = factor
        .odd_lanes()
        .mul64_unsigned(along.odd_lanes())
        .shr64_each(shift.shr64(32));
    V::join64(even, odd, 0)
        .add(one)
        .shr(1)
        .min_unsigned(whole)
        .mul_round(reference, 15)
}

#[derive(Clone, Copy)]
pub enum GainLimit {
    One,
    /// With the magnitude from which its product is beyond any coefficient.
    Whole(i32, i32),
    Fraction(f64),
}

impl GainLimit {
    pub fn new(limit: f64) -> Self {
        match limit as i32 {
            1 if limit == 1.0 => Self::One,
            whole if f64::from(whole) == limit => Self::Whole(whole, i32::MAX / whole + 1),
            _ => Self::Fraction(limit),
        }
    }

    /// What an aligned edge keeps.
    #[inline(always)]
    pub fn apply<V: Vector>(self, restored: V, distorted: V) -> V {
        let magnitude = restored.abs();
        let gained = match self {
            Self::One => magnitude,
            Self::Whole(limit, cap) => magnitude.min_unsigned(V::splat(cap)).mul(V::splat(limit)),
            // Too large a product converts to about 2^31, which is as good.
            Self::Fraction(limit) => {
                let [low, high] = magnitude.to_doubles();
                V::from_doubles([low.dmul(V::dsplat(limit)), high.dmul(V::dsplat(limit))])
            }
        };
        gained.min_unsigned(distorted.abs()).with_sign_of(restored)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::cpu::simd::{Isa, Vectorised};
    use crate::extractor::adm::hard_cases::{self, Case};

    struct Split<const FINEST: bool>(Case, f64);

    impl<const FINEST: bool> Vectorised for Split<FINEST> {
        type Output = [i32; 2];

        fn scalar(self) -> [i32; 2] {
            hard_cases::kept(self.0, self.1)
        }

        #[inline(always)]
        fn vector<V: Vector>(self) -> [i32; 2] {
            let [a, b, c, d] = self.0;
            let edges = [V::splat(a), V::splat(b), V::splat(c), V::splat(d)];
            let mut kept = [0; 2];
            for (band, kept) in kept.iter_mut().enumerate() {
                let restored = restored::<V, FINEST>(edges[band], edges[2 + band]);
                let gained = GainLimit::new(self.1).apply(restored, edges[2 + band]);
                *kept = aligned(edges).select(gained, restored).lanes()[band];
            }
            kept
        }
    }

    fn check<const FINEST: bool>() {
        for isa in Isa::vector_sets() {
            for (case, limit) in hard_cases::cases(FINEST)
                .into_iter()
                .zip(hard_cases::LIMITS.into_iter().cycle())
            {
                assert_eq!(
                    isa.run(Split::<FINEST>(case, limit)),
                    Split::<FINEST>(case, limit).scalar(),
                    "{case:?}"
                );
            }
        }
    }

    #[test]
    fn every_divisor_and_hard_angle_is_the_definitions() {
        check::<true>();
        check::<false>();
    }
}
