//! [`Vector`] on AVX2 and on AVX-512.
//!
//! The two types are private, and only `Avx2Code::run` and `Avx512Code::run` name them. So none of their
//! methods can run unless the caller of one of those has vouched for the instruction set.

use std::arch::asm;
use std::arch::x86_64::*;

use bytemuck::{Pod, Zeroable, cast};

use super::{Vector, Vectorised};

macro_rules! instruction_set {
    ($has:ident, $code:ident, $closure:ident, $vector:ident($register:ty), $($feature:tt),+) => {
        #[derive(Clone, Copy, Pod, Zeroable)]
        #[repr(transparent)]
        struct $vector($register);

        pub fn $has() -> bool {
            $(is_x86_feature_detected!($feature))&&+
        }

        // These are methods so that each kernel is compiled with its own module. As plain functions,
        // all would be in one unit of compilation, which takes minutes on one core.

        pub trait $code: Vectorised + Sized {
            /// # Safety
            /// The processor must have the instruction set.
            $(#[target_feature(enable = $feature)])+
            unsafe fn run(self) -> Self::Output {
                self.vector::<$vector>()
            }
        }

        impl<W: Vectorised> $code for W {}

        pub trait $closure<R>: FnOnce() -> R + Sized {
            /// # Safety
            /// The processor must have the instruction set.
            $(#[target_feature(enable = $feature)])+
            unsafe fn run(self) -> R {
                self()
            }
        }

        impl<R, F: FnOnce() -> R> $closure<R> for F {}
    };
}

instruction_set!(
    has_avx2,
    Avx2Code,
    Avx2Closure,
    Avx2(__m256i),
    "avx2",
    "fma"
);
instruction_set!(
    has_avx512,
    Avx512Code,
    Avx512Closure,
    Avx512(__m512i),
    "avx512f",
    "avx512bw",
    "avx512dq",
    "avx512vl",
    "avx512vnni"
);

/// Implements each operation for both types. Vectors are cast to what an intrinsic takes, and back.
macro_rules! operations {
    (
        direct { $($name:ident($($argument:ident),*) = $narrow:ident | $wide:ident;)* }
        composed { $(fn $other:ident $parameters:tt -> $output:ty = $narrow_body:expr, $wide_body:expr;)* }
    ) => {
        operations!(Avx2 { $($name($($argument),*) = $narrow;)* } { $($other $parameters $output = $narrow_body;)* });
        operations!(Avx512 { $($name($($argument),*) = $wide;)* } { $($other $parameters $output = $wide_body;)* });
    };
    (
        $vector:ident
        { $($name:ident($($argument:ident),*) = $intrinsic:ident;)* }
        { $($other:ident $parameters:tt $output:ty = $body:expr;)* }
    ) => {
        impl Vector for $vector {
            $(#[inline(always)]
            fn $name(self, $($argument: Self),*) -> Self {
                // SAFETY: see the top of this file.
                cast(unsafe { $intrinsic(cast(self), $(cast($argument)),*) })
            })*
            $(#[inline(always)]
            fn $other $parameters -> $output {
                // SAFETY: see the top of this file.
                unsafe { $body }
            })*
        }
    };
}

// These use assembly for speed. With intrinsics, the compiler reorders a long filter until it runs out
// of registers, and splits AVX-512's single instructions into several. It leaves assembly as written.

#[inline]
#[target_feature(enable = "avx2")]
fn add_products_narrow(mut sum: __m256i, a: __m256i, b: __m256i) -> __m256i {
    // SAFETY: it touches only these registers.
    unsafe {
        asm!(
            "vpmaddwd {products}, {a}, {b}",
            "vpaddd {sum}, {sum}, {products}",
            sum = inout(ymm_reg) sum, a = in(ymm_reg) a, b = in(ymm_reg) b, products = out(ymm_reg) _,
            options(nomem, nostack, preserves_flags),
        );
    }
    sum
}

#[inline]
#[target_feature(enable = "avx512f,avx512vnni")]
fn add_products_wide(mut sum: __m512i, a: __m512i, b: __m512i) -> __m512i {
    // SAFETY: it touches only these registers.
    unsafe {
        asm!(
            "vpdpwssd {sum}, {a}, {b}",
            sum = inout(zmm_reg) sum, a = in(zmm_reg) a, b = in(zmm_reg) b,
            options(nomem, nostack, preserves_flags),
        );
    }
    sum
}

#[inline]
#[target_feature(enable = "avx512f,avx512bw")]
fn high_products_wide(mut a: __m512i, b: __m512i) -> __m512i {
    // SAFETY: it touches only these registers.
    unsafe {
        asm!("vpmulhuw {a}, {a}, {b}", a = inout(zmm_reg) a, b = in(zmm_reg) b, options(pure, nomem, nostack, preserves_flags));
    }
    a
}

const TOWARDS_ZERO: i32 = _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC;

operations! {
    direct {
        and(b) = _mm256_and_si256 | _mm512_and_si512;
        or(b) = _mm256_or_si256 | _mm512_or_si512;
        xor(b) = _mm256_xor_si256 | _mm512_xor_si512;
        clear_from(b) = _mm256_andnot_si256 | _mm512_andnot_si512;
        add(b) = _mm256_add_epi32 | _mm512_add_epi32;
        sub(b) = _mm256_sub_epi32 | _mm512_sub_epi32;
        mul(b) = _mm256_mullo_epi32 | _mm512_mullo_epi32;
        abs() = _mm256_abs_epi32 | _mm512_abs_epi32;
        max(b) = _mm256_max_epi32 | _mm512_max_epi32;
        min_unsigned(b) = _mm256_min_epu32 | _mm512_min_epu32;
        shl_each(b) = _mm256_sllv_epi32 | _mm512_sllv_epi32;
        shr_each(b) = _mm256_srlv_epi32 | _mm512_srlv_epi32;
        sar_each(b) = _mm256_srav_epi32 | _mm512_srav_epi32;
        sub16(b) = _mm256_sub_epi16 | _mm512_sub_epi16;
        mul16(b) = _mm256_mullo_epi16 | _mm512_mullo_epi16;
        mul16_high(b) = _mm256_mulhi_epu16 | high_products_wide;
        add64(b) = _mm256_add_epi64 | _mm512_add_epi64;
        mul64(b) = _mm256_mul_epi32 | _mm512_mul_epi32;
        mul64_unsigned(b) = _mm256_mul_epu32 | _mm512_mul_epu32;
        shl64_each(b) = _mm256_sllv_epi64 | _mm512_sllv_epi64;
        shr64_each(b) = _mm256_srlv_epi64 | _mm512_srlv_epi64;
        odd_lanes() = _mm256_movehdup_ps | _mm512_movehdup_ps;
        to_float() = _mm256_cvtepi32_ps | _mm512_cvtepi32_ps;
        fround() = _mm256_cvtps_epi32 | _mm512_cvtps_epi32;
        fadd(b) = _mm256_add_ps | _mm512_add_ps;
        fsub(b) = _mm256_sub_ps | _mm512_sub_ps;
        fmul(b) = _mm256_mul_ps | _mm512_mul_ps;
        fdiv(b) = _mm256_div_ps | _mm512_div_ps;
        fmul_add(b, c) = _mm256_fmadd_ps | _mm512_fmadd_ps;
        dadd(b) = _mm256_add_pd | _mm512_add_pd;
        dsub(b) = _mm256_sub_pd | _mm512_sub_pd;
        dmul(b) = _mm256_mul_pd | _mm512_mul_pd;
        ddiv(b) = _mm256_div_pd | _mm512_div_pd;
        dmin(b) = _mm256_min_pd | _mm512_min_pd;
        dmax(b) = _mm256_max_pd | _mm512_max_pd;
    }
    composed {
        fn splat(value: i32) -> Self =
            Self(_mm256_set1_epi32(value)),
            Self(_mm512_set1_epi32(value));
        fn splat64(value: u64) -> Self =
            Self(_mm256_set1_epi64x(value as i64)),
            Self(_mm512_set1_epi64(value as i64));
        fn any(self) -> bool =
            _mm256_testz_si256(self.0, self.0) == 0,
            _mm512_test_epi32_mask(self.0, self.0) != 0;
        fn select(self, yes: Self, no: Self) -> Self =
            cast(_mm256_blendv_ps(cast(no), cast(yes), cast(self))),
            Self(_mm512_mask_blend_epi32(_mm512_movepi32_mask(self.0), no.0, yes.0));
        fn greater(self, other: Self) -> Self =
            Self(_mm256_cmpgt_epi32(self.0, other.0)),
            Self(_mm512_movm_epi32(_mm512_cmpgt_epi32_mask(self.0, other.0)));
        fn with_sign_of(self, sign: Self) -> Self =
            Self(_mm256_sign_epi32(self.0, sign.0)),
            Self(_mm512_mask_sub_epi32(self.0, _mm512_movepi32_mask(sign.0), _mm512_setzero_si512(), self.0));
        fn add_products16(self, a: Self, b: Self) -> Self =
            Self(add_products_narrow(self.0, a.0, b.0)),
            Self(add_products_wide(self.0, a.0, b.0));
        fn blend16(self, other: Self) -> Self =
            Self(_mm256_blend_epi16::<0xaa>(self.0, other.0)),
            Self(_mm512_mask_blend_epi16(0xaaaa_aaaa, self.0, other.0));
        fn blend(self, other: Self) -> Self =
            Self(_mm256_blend_epi32::<0xaa>(self.0, other.0)),
            Self(_mm512_mask_blend_epi32(0xaaaa, self.0, other.0));
        fn even_lanes_of_both(self, other: Self) -> Self =
            Self(_mm256_permute4x64_epi64::<0xd8>(cast(_mm256_shuffle_ps::<0x88>(cast(self), cast(other))))),
            Self(_mm512_permutex2var_epi32(self.0, Self::positions().shl(1).0, other.0));
        fn odd_lanes_of_both(self, other: Self) -> Self =
            cast(_mm256_shuffle_ps::<0xdd>(cast(self), cast(other))),
            cast(_mm512_shuffle_ps::<0xdd>(cast(self), cast(other)));
        fn to_doubles(self) -> [Self; 2] =
            cast([_mm256_cvtepi32_pd(_mm256_castsi256_si128(self.0)), _mm256_cvtepi32_pd(_mm256_extracti128_si256::<1>(self.0))]),
            cast([_mm512_cvtepi32_pd(_mm512_castsi512_si256(self.0)), _mm512_cvtepi32_pd(_mm512_extracti64x4_epi64::<1>(self.0))]);
        fn from_doubles(halves: [Self; 2]) -> Self =
            cast([_mm256_cvttpd_epi32(cast(halves[0])), _mm256_cvttpd_epi32(cast(halves[1]))]),
            cast([_mm512_cvttpd_epi32(cast(halves[0])), _mm512_cvttpd_epi32(cast(halves[1]))]);
        fn dadd_whole(self, whole: Self) -> Self =
            cast(_mm256_add_pd(cast(self.dtrunc()), cast(whole))),
            cast(_mm512_add_round_pd::<TOWARDS_ZERO>(cast(self), cast(whole)));
        fn dtrunc(self) -> Self =
            cast(_mm256_round_pd::<TOWARDS_ZERO>(cast(self))),
            cast(_mm512_roundscale_pd::<TOWARDS_ZERO>(cast(self)));
    }
}
