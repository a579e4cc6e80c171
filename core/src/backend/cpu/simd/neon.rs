//! [`Vector`] on NEON, which every 64-bit Arm processor has.

use std::arch::aarch64::*;
use std::arch::asm;

use bytemuck::{Pod, Zeroable, cast};

use super::Vector;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Neon(int32x4_t);

/// Implements each operation. Vectors are cast to what an intrinsic takes, and back.
macro_rules! operations {
    (
        direct { $($name:ident($($argument:ident),*) = $intrinsic:ident;)* }
        composed { $(fn $other:ident $parameters:tt -> $output:ty = $body:expr;)* }
    ) => {
        impl Vector for Neon {
            $(#[inline(always)]
            fn $name(self, $($argument: Self),*) -> Self {
                // SAFETY: the target has NEON.
                cast(unsafe { $intrinsic(cast(self), $(cast($argument)),*) })
            })*
            $(#[inline(always)]
            fn $other $parameters -> $output {
                // SAFETY: as above.
                unsafe { $body }
            })*
        }
    };
}

impl Neon {
    /// Adds the whole products of four 16-bit values. Given the intrinsic, the compiler would widen
    /// them first and reorder a filter's sums, which takes several times as many instructions.
    #[inline(always)]
    fn add_widened(mut self, a: int16x4_t, b: int16x4_t) -> Self {
        // SAFETY: it only computes.
        unsafe {
            asm!(
                "smlal {:v}.4s, {:v}.4h, {:v}.4h",
                inout(vreg) self.0,
                in(vreg) a,
                in(vreg) b,
                options(pure, nomem, nostack, preserves_flags),
            );
        }
        self
    }

    /// NEON reads only a count's last byte, and shifts the other way if that is negative.
    #[inline(always)]
    fn as_counts(self) -> Self {
        self.min_unsigned(Self::splat(32))
    }

    /// Clears the 64-bit lanes that were shifted by their width or more.
    #[inline(always)]
    fn within64(self, bits: Self) -> Self {
        // SAFETY: the target has NEON.
        self.and(cast(unsafe { vcltq_u64(cast(bits), vdupq_n_u64(64)) }))
    }
}

operations! {
    direct {
        and(b) = vandq_s32;
        or(b) = vorrq_s32;
        xor(b) = veorq_s32;
        add(b) = vaddq_s32;
        sub(b) = vsubq_s32;
        mul(b) = vmulq_s32;
        abs() = vabsq_s32;
        max(b) = vmaxq_s32;
        min_unsigned(b) = vminq_u32;
        greater(b) = vcgtq_s32;
        sub16(b) = vsubq_s16;
        mul16(b) = vmulq_s16;
        low_halves(b) = vtrn1q_s16;
        high_halves(b) = vtrn2q_s16;
        add64(b) = vaddq_s64;
        even_lanes_of_both(b) = vuzp1q_s32;
        odd_lanes_of_both(b) = vuzp2q_s32;
        to_float() = vcvtq_f32_s32;
        fround() = vcvtnq_s32_f32;
        fadd(b) = vaddq_f32;
        fsub(b) = vsubq_f32;
        fmul(b) = vmulq_f32;
        fdiv(b) = vdivq_f32;
        dadd(b) = vaddq_f64;
        dsub(b) = vsubq_f64;
        dmul(b) = vmulq_f64;
        ddiv(b) = vdivq_f64;
        dmin(b) = vminnmq_f64;
        dmax(b) = vmaxnmq_f64;
        dtrunc() = vrndq_f64;
    }
    composed {
        fn splat(value: i32) -> Self = Self(vdupq_n_s32(value));
        fn splat64(value: u64) -> Self = cast(vdupq_n_u64(value));
        fn clear_from(self, other: Self) -> Self = Self(vbicq_s32(other.0, self.0));
        fn any(self) -> bool = vmaxvq_u32(cast(self)) != 0;
        fn select(self, yes: Self, no: Self) -> Self = Self(vbslq_s32(vcltzq_s32(self.0), yes.0, no.0));
        fn with_sign_of(self, sign: Self) -> Self = sign.select(Self(vnegq_s32(self.0)), self);
        fn sum(self) -> i32 = vaddvq_s32(self.0);
        fn shl_each(self, bits: Self) -> Self = cast(vshlq_u32(cast(self), bits.as_counts().0));
        fn shr_each(self, bits: Self) -> Self = cast(vshlq_u32(cast(self), vnegq_s32(bits.as_counts().0)));
        fn sar_each(self, bits: Self) -> Self = Self(vshlq_s32(self.0, vnegq_s32(bits.as_counts().0)));
        fn shl64_each(self, bits: Self) -> Self = cast::<_, Self>(vshlq_u64(cast(self), cast(bits))).within64(bits);
        fn shr64_each(self, bits: Self) -> Self =
            cast::<_, Self>(vshlq_u64(cast(self), vnegq_s64(cast(bits)))).within64(bits);
        fn mul16_high(self, other: Self) -> Self = cast(vuzp2q_u16(
            cast(vmull_u16(vget_low_u16(cast(self)), vget_low_u16(cast(other)))),
            cast(vmull_high_u16(cast(self), cast(other))),
        ));
        // A filter parts each pair of samples once for all its taps, which leaves two widening multiply-adds.
        fn add_products16(self, a: Self, b: Self) -> Self = self
            .add_widened(vmovn_s32(a.0), vmovn_s32(b.0))
            .add_widened(vshrn_n_s32::<16>(a.0), vshrn_n_s32::<16>(b.0));
        fn add_byte_squares(sums: [Self; 2], a: Self, b: Self) -> [Self; 2] = {
            let distances = vabdq_u8(cast(a), cast(b));
            let (low, high) = (vget_low_u8(distances), vget_high_u8(distances));
            cast([vpadalq_u16(cast(sums[0]), vmull_u8(low, low)), vpadalq_u16(cast(sums[1]), vmull_u8(high, high))])
        };
        fn blend16(self, other: Self) -> Self = Self(vbslq_s32(vdupq_n_u32(0xffff), self.0, other.0));
        fn blend(self, other: Self) -> Self = Self(vbslq_s32(cast(vdupq_n_u64(0xffff_ffff)), self.0, other.0));
        fn odd_lanes(self) -> Self = Self(vtrn2q_s32(self.0, self.0));
        fn mul64(self, other: Self) -> Self = cast(vmull_s32(vmovn_s64(cast(self)), vmovn_s64(cast(other))));
        fn mul64_unsigned(self, other: Self) -> Self = cast(vmull_u32(vmovn_u64(cast(self)), vmovn_u64(cast(other))));
        fn mul_round(self, other: Self, bits: u32) -> Self = {
            let right = vdupq_n_s64(-i64::from(bits));
            let low = vrshlq_s64(vmull_s32(vget_low_s32(self.0), vget_low_s32(other.0)), right);
            Self(vuzp1q_s32(cast(low), cast(vrshlq_s64(vmull_high_s32(self.0, other.0), right))))
        };
        fn mul_high_unsigned(self, other: Self) -> Self = cast(vrshrn_high_n_u64::<32>(
            vrshrn_n_u64::<32>(vmull_u32(vget_low_u32(cast(self)), vget_low_u32(cast(other)))),
            vmull_high_u32(cast(self), cast(other)),
        ));
        fn fmul_add(self, factor: Self, term: Self) -> Self = cast(vfmaq_f32(cast(term), cast(self), cast(factor)));
        fn to_doubles(self) -> [Self; 2] =
            cast([vcvtq_f64_s64(vmovl_s32(vget_low_s32(self.0))), vcvtq_f64_s64(vmovl_high_s32(self.0))]);
        fn from_doubles(halves: [Self; 2]) -> Self =
            Self(vqmovn_high_s64(vqmovn_s64(vcvtq_s64_f64(cast(halves[0]))), vcvtq_s64_f64(cast(halves[1]))));
        fn dadd_whole(self, whole: Self) -> Self = cast(vaddq_f64(vrndq_f64(cast(self)), cast(whole)));
    }
}
