//! Instruction sets, chosen at run time, and one vector type for kernels that serves them all.

#![allow(unsafe_code)]

#[cfg(target_arch = "aarch64")]
mod neon;
#[cfg(target_arch = "x86_64")]
mod x86;

use bytemuck::Pod;

/// An instruction set that this processor supports. Only [`Isa::best`] makes one, so any value is safe to use.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Isa(Level);

#[derive(Debug, Clone, Copy, PartialEq)]
enum Level {
    Scalar,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx512,
    #[cfg(target_arch = "aarch64")]
    Neon,
}

/// A computation with a scalar definition, and a bit-identical fast path for any vector width.
///
/// All that `vector` calls must be `#[inline(always)]`, closures too, or it is compiled without
/// the instruction set and runs many times slower.
pub(crate) trait Vectorised {
    type Output;
    fn scalar(self) -> Self::Output;
    fn vector<V: Vector>(self) -> Self::Output;
}

impl Isa {
    /// The widest set that the processor has and libvmaf's `cpumask` allows.
    pub fn best(cpumask: u64) -> Self {
        #[cfg(target_arch = "x86_64")]
        if cpumask & 8 == 0 && x86::has_avx2() {
            return Self(if cpumask & 16 == 0 && x86::has_avx512() {
                Level::Avx512
            } else {
                Level::Avx2
            });
        }
        #[cfg(target_arch = "aarch64")]
        if cpumask & 1 == 0 {
            return Self(Level::Neon);
        }
        Self(Level::Scalar)
    }

    pub fn run<W: Vectorised>(self, work: W) -> W::Output {
        match self.0 {
            Level::Scalar => work.scalar(),
            // SAFETY: `best` has found the features.
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => unsafe { x86::Avx2Code::run(work) },
            // SAFETY: as above.
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => unsafe { x86::Avx512Code::run(work) },
            #[cfg(target_arch = "aarch64")]
            Level::Neon => work.vector::<neon::Neon>(),
        }
    }

    /// Runs an `#[inline(always)]` closure whose plain loops the compiler vectorises for this set.
    pub fn compile<R>(self, code: impl FnOnce() -> R) -> R {
        match self.0 {
            Level::Scalar => code(),
            // SAFETY: `best` has found the features.
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => unsafe { x86::Avx2Closure::run(code) },
            // SAFETY: as above.
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => unsafe { x86::Avx512Closure::run(code) },
            // The compiler uses it everywhere.
            #[cfg(target_arch = "aarch64")]
            Level::Neon => code(),
        }
    }

    /// Each vector set that this processor has. A test of them must not pass if it has none.
    #[cfg(test)]
    pub fn vector_sets() -> Vec<Self> {
        let mut sets = vec![Self::best(16), Self::best(0)];
        sets.dedup();
        sets.retain(|set| set.0 != Level::Scalar);
        assert!(
            !sets.is_empty(),
            "this processor has neither AVX2 nor NEON, so the vector code cannot be tested"
        );
        sets
    }
}

/// Prefetches `items` into the cache. A tile's rows are too short for the hardware prefetcher.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub(crate) fn prefetch<T>(items: &[T]) {
    #[cfg(target_arch = "x86_64")]
    for item in items
        .iter()
        .step_by(64 / size_of::<T>())
        .chain(items.last())
    {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        // SAFETY: every x86-64 processor has it, and it changes nothing.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(std::ptr::from_ref(item).cast()) };
    }
}

/// The most 32-bit lanes in a vector.
pub(crate) const MAX_LANES: usize = 16;

/// Aligns a kernel's working memory to a cache line.
#[repr(C, align(64))]
pub(crate) struct Aligned<T>(pub T);

/// A vector of bits, which each operation takes as lanes of its own kind: 32-bit integers unless
/// its name says 16 or 64, or starts with `f` (single precision) or `d` (double).
///
/// Integer arithmetic wraps. A mask has all ones in the lanes where it is true.
pub(crate) trait Vector: Pod {
    /// The 32-bit lanes.
    const LANES: usize = size_of::<Self>() / 4;

    fn splat64(value: u64) -> Self;
    fn splat(value: i32) -> Self;

    fn and(self, other: Self) -> Self;
    fn or(self, other: Self) -> Self;
    fn xor(self, other: Self) -> Self;
    /// The bits of `other` that are not in `self`.
    fn clear_from(self, other: Self) -> Self;
    fn any(self) -> bool;
    /// Takes `yes` where this mask is true.
    fn select(self, yes: Self, no: Self) -> Self;

    fn add(self, other: Self) -> Self;
    fn sub(self, other: Self) -> Self;
    fn mul(self, other: Self) -> Self;
    fn abs(self) -> Self;
    fn max(self, other: Self) -> Self;
    fn min_unsigned(self, other: Self) -> Self;
    fn greater(self, other: Self) -> Self;
    /// Negated where `sign` is negative. Where it is zero, `self` must be zero or not matter.
    fn with_sign_of(self, sign: Self) -> Self;
    fn shl_each(self, bits: Self) -> Self;
    fn shr_each(self, bits: Self) -> Self;
    fn sar_each(self, bits: Self) -> Self;

    fn sub16(self, other: Self) -> Self;
    fn mul16(self, other: Self) -> Self;
    /// The high halves of the unsigned products.
    fn mul16_high(self, other: Self) -> Self;
    /// Adds to each lane the two products of its signed 16-bit halves in `a` and `b`.
    fn add_products16(self, a: Self, b: Self) -> Self;
    /// The low half of each lane from `self`, and the high half from `other`.
    fn blend16(self, other: Self) -> Self;

    fn add64(self, other: Self) -> Self;
    /// The whole products of the even lanes.
    fn mul64(self, other: Self) -> Self;
    fn mul64_unsigned(self, other: Self) -> Self;
    fn shl64_each(self, bits: Self) -> Self;
    fn shr64_each(self, bits: Self) -> Self;
    /// The even lanes from `self`, and the odd ones from `other`.
    fn blend(self, other: Self) -> Self;
    /// Copies each odd lane into the even lane before it.
    fn odd_lanes(self) -> Self;
    /// The even lanes of `self`, then those of `other`.
    fn even_lanes_of_both(self, other: Self) -> Self;
    /// The odd lanes of both, in an order that is the same every time.
    fn odd_lanes_of_both(self, other: Self) -> Self;

    fn to_float(self) -> Self;
    /// To the nearest integer.
    fn fround(self) -> Self;
    fn fadd(self, other: Self) -> Self;
    fn fsub(self, other: Self) -> Self;
    fn fmul(self, other: Self) -> Self;
    fn fdiv(self, other: Self) -> Self;
    /// `self * factor + term`, rounded once.
    fn fmul_add(self, factor: Self, term: Self) -> Self;

    /// The first half of the lanes, and the second.
    fn to_doubles(self) -> [Self; 2];
    /// The inverse, cut towards zero. What is too large gives 2^31 or one less, read as unsigned.
    fn from_doubles(halves: [Self; 2]) -> Self;
    fn dadd(self, other: Self) -> Self;
    fn dsub(self, other: Self) -> Self;
    fn dmul(self, other: Self) -> Self;
    fn ddiv(self, other: Self) -> Self;
    fn dmin(self, other: Self) -> Self;
    fn dmax(self, other: Self) -> Self;
    fn dtrunc(self) -> Self;
    /// A number with the whole part of the exact sum. Neither is negative, and `whole` has no fraction.
    fn dadd_whole(self, whole: Self) -> Self;

    #[inline(always)]
    fn fsplat(value: f32) -> Self {
        Self::splat(value.to_bits() as i32)
    }

    #[inline(always)]
    fn dsplat(value: f64) -> Self {
        Self::splat64(value.to_bits())
    }

    /// The same two 16-bit values in every lane.
    #[inline(always)]
    fn splat16(low: i32, high: i32) -> Self {
        Self::splat(low & 0xffff | high << 16)
    }

    /// 0, 1, 2 and so on.
    #[inline(always)]
    fn positions() -> Self {
        Self::load(&[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15], 0)
    }

    #[inline(always)]
    fn load<T: Pod>(from: &[T], at: usize) -> Self {
        bytemuck::pod_read_unaligned(bytemuck::cast_slice(
            &from[at..at + size_of::<Self>() / size_of::<T>()],
        ))
    }

    #[inline(always)]
    fn store<T: Pod>(self, to: &mut [T], at: usize) {
        let to = &mut to[at..at + size_of::<Self>() / size_of::<T>()];
        bytemuck::cast_slice_mut(to).copy_from_slice(bytemuck::bytes_of(&self));
    }

    #[inline(always)]
    fn lanes(self) -> [i32; MAX_LANES] {
        let mut lanes = [0; MAX_LANES];
        self.store(&mut lanes, 0);
        lanes
    }

    #[inline(always)]
    fn sum(self) -> i32 {
        self.lanes().into_iter().fold(0, i32::wrapping_add)
    }

    #[inline(always)]
    fn sum64(self) -> i64 {
        bytemuck::cast::<_, [i64; MAX_LANES / 2]>(self.lanes())
            .into_iter()
            .fold(0, i64::wrapping_add)
    }

    #[inline(always)]
    fn shl(self, bits: u32) -> Self {
        self.shl_each(Self::splat(bits as i32))
    }

    #[inline(always)]
    fn shr(self, bits: u32) -> Self {
        self.shr_each(Self::splat(bits as i32))
    }

    /// Shifts right and keeps the sign.
    #[inline(always)]
    fn sar(self, bits: u32) -> Self {
        self.sar_each(Self::splat(bits as i32))
    }

    #[inline(always)]
    fn shl64(self, bits: u32) -> Self {
        self.shl64_each(Self::splat64(bits.into()))
    }

    #[inline(always)]
    fn shr64(self, bits: u32) -> Self {
        self.shr64_each(Self::splat64(bits.into()))
    }

    /// In each lane, the low half of `self` and then the low half of `other`.
    #[inline(always)]
    fn low_halves(self, other: Self) -> Self {
        self.blend16(other.shl(16))
    }

    #[inline(always)]
    fn high_halves(self, other: Self) -> Self {
        self.shr(16).blend16(other)
    }

    /// Adds the squared differences of the bytes to any of the lanes.
    #[inline(always)]
    fn add_byte_squares([first, second]: [Self; 2], a: Self, b: Self) -> [Self; 2] {
        let low_bytes = Self::splat16(0xff, 0xff);
        let even = a.and(low_bytes).sub16(b.and(low_bytes));
        let odd = a.shr(8).and(low_bytes).sub16(b.shr(8).and(low_bytes));
        [
            first.add_products16(even, even),
            second.add_products16(odd, odd),
        ]
    }

    /// Joins 64-bit results for the even and the odd lanes, less their last `bits` of at most 32.
    #[inline(always)]
    fn join64(even: Self, odd: Self, bits: u32) -> Self {
        even.shr64(bits).blend(odd.shl64(32 - bits))
    }

    /// The low 32 bits of the signed products, rounded off by `bits` of at most 32.
    #[inline(always)]
    fn mul_round(self, other: Self, bits: u32) -> Self {
        let half = Self::splat64(1 << (bits - 1));
        let odd = self.odd_lanes().mul64(other.odd_lanes());
        Self::join64(self.mul64(other).add64(half), odd.add64(half), bits)
    }

    /// The rounded high halves of the unsigned products.
    #[inline(always)]
    fn mul_high_unsigned(self, other: Self) -> Self {
        let half = Self::splat64(1 << 31);
        let odd = self.odd_lanes().mul64_unsigned(other.odd_lanes());
        Self::join64(self.mul64_unsigned(other).add64(half), odd.add64(half), 32)
    }
}
