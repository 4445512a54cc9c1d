//! The vector operations that the kernels are written in, for 256 and 512 bits.

use std::arch::x86_64::*;

/// No vector has more lanes.
pub(crate) const MAX_LANES: usize = 16;
/// The processor's own prefetcher stops at the end of each page. This reaches into the next.
const PREFETCH_BYTES: usize = 4096;

/// A vector of `COUNT` floats, with `Ints`, a vector of as many 32-bit integers. A *pair* is such
/// an integer that holds two of 16 bits, which one instruction multiplies with another two.
///
/// # Safety
/// For every method, the caller must guarantee that the processor has the type's instructions,
/// and that a pointer is valid for `COUNT` values.
pub(crate) trait Lanes: Copy {
    const COUNT: usize;
    type Ints: Copy;

    unsafe fn splat(value: f32) -> Self;
    unsafe fn splat_half(half: u16) -> Self;
    unsafe fn load(from: *const f32) -> Self;
    unsafe fn load_halves(from: *const u16) -> Self;
    unsafe fn store(self, to: *mut f32);
    unsafe fn add(self, other: Self) -> Self;
    unsafe fn sub(self, other: Self) -> Self;
    unsafe fn mul(self, other: Self) -> Self;
    unsafe fn div(self, other: Self) -> Self;
    unsafe fn min(self, other: Self) -> Self;
    unsafe fn max(self, other: Self) -> Self;
    unsafe fn mul_add(self, factor: Self, term: Self) -> Self;
    unsafe fn sum(self) -> f32;
    /// Moves the low nine bits of each lane into its sign and exponent.
    unsafe fn low_bits_as_exponent(self) -> Self;

    unsafe fn from_ints(ints: Self::Ints) -> Self;
    unsafe fn round(self) -> Self::Ints;
    unsafe fn splat_int(value: i32) -> Self::Ints;
    unsafe fn load_ints(from: *const i32) -> Self::Ints;
    unsafe fn load_bytes_as_pairs(from: *const [i8; 2]) -> Self::Ints;
    unsafe fn store_ints(ints: Self::Ints, to: *mut i32);
    unsafe fn and(left: Self::Ints, right: Self::Ints) -> Self::Ints;
    unsafe fn or(left: Self::Ints, right: Self::Ints) -> Self::Ints;
    unsafe fn shift_left(ints: Self::Ints, bits: i32) -> Self::Ints;
    unsafe fn shift_right(ints: Self::Ints, bits: i32) -> Self::Ints;
    /// In each lane, `sums` plus the dot product of two pairs.
    unsafe fn dot_pairs(sums: Self::Ints, left: Self::Ints, right: Self::Ints) -> Self::Ints;

    /// Rounds two vectors, whose values must fit 16 bits, into one of pairs.
    #[inline(always)]
    unsafe fn pair_with(self, high: Self) -> Self::Ints {
        // SAFETY: the caller vouches for the instructions.
        unsafe {
            let low = Self::and(self.round(), Self::splat_int(0xffff));
            Self::or(low, Self::shift_left(high.round(), 16))
        }
    }

    #[inline(always)]
    unsafe fn to_array(self, filler: f32) -> [f32; MAX_LANES] {
        let mut lanes = [filler; MAX_LANES];
        // SAFETY: the caller vouches for the instructions, and any vector fits.
        unsafe { self.store(lanes.as_mut_ptr()) };
        lanes
    }

    #[inline(always)]
    unsafe fn greatest(self) -> f32 {
        // SAFETY: the caller vouches for the instructions.
        let mut lanes = unsafe { self.to_array(f32::MIN) };
        for half in [8, 4, 2, 1] {
            for lane in 0..half {
                let (left, right) = (lanes[lane], lanes[lane + half]);
                lanes[lane] = if left > right { left } else { right };
            }
        }
        lanes[0]
    }

    /// 2 to the power of each lane, for lanes up to 127, to about five digits.
    #[inline(always)]
    unsafe fn exp2(self) -> Self {
        // Adding this rounds to a whole number, and leaves it, biased, in the low bits.
        const ROUNDER: f32 = 12_582_912.0 + 127.0;
        // Smaller results would make denormal products, which are slow.
        const MIN_POWER: f32 = -60.0;
        // A polynomial fitted from -0.5 to 0.5, the highest power first.
        const TERMS: [f32; 5] = [0.009_666_36, 0.055_906_43, 0.240_226_5, 0.693_124_2, 1.0];
        // SAFETY: the caller vouches for the instructions.
        unsafe {
            let power = self.max(Self::splat(MIN_POWER));
            let rounded = power.add(Self::splat(ROUNDER));
            let rest = power.sub(rounded.sub(Self::splat(ROUNDER)));
            let mut series = Self::splat(TERMS[0]);
            for &term in &TERMS[1..] {
                series = series.mul_add(rest, Self::splat(term));
            }
            series.mul(rounded.low_bits_as_exponent())
        }
    }
}

/// For a loop that streams through memory and has reached `at`.
#[inline(always)]
pub(crate) fn prefetch_ahead<T>(at: *const T) {
    // SAFETY: every x86-64 processor has the instruction, and it never faults.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(at.wrapping_byte_add(PREFETCH_BYTES).cast()) }
}

/// Writes methods that each are one expression of intrinsics.
macro_rules! methods {
    ($(fn $name:ident($($parameter:tt)*) $(-> $result:ty)? = $body:expr;)*) => {$(
        #[inline(always)]
        unsafe fn $name($($parameter)*) $(-> $result)? {
            // SAFETY: the trait's contract is that of the intrinsics.
            unsafe { $body }
        }
    )*};
}

/// Needs AVX2, FMA and F16C.
#[derive(Clone, Copy)]
pub(crate) struct Avx2(__m256);

impl Lanes for Avx2 {
    const COUNT: usize = 8;
    type Ints = __m256i;
    methods! {
        fn splat(value: f32) -> Self = Self(_mm256_set1_ps(value));
        fn splat_half(half: u16) -> Self = Self(_mm256_cvtph_ps(_mm_set1_epi16(half.cast_signed())));
        fn load(from: *const f32) -> Self = Self(_mm256_loadu_ps(from));
        fn load_halves(from: *const u16) -> Self = Self(_mm256_cvtph_ps(_mm_loadu_si128(from.cast())));
        fn store(self, to: *mut f32) = _mm256_storeu_ps(to, self.0);
        fn add(self, other: Self) -> Self = Self(_mm256_add_ps(self.0, other.0));
        fn sub(self, other: Self) -> Self = Self(_mm256_sub_ps(self.0, other.0));
        fn mul(self, other: Self) -> Self = Self(_mm256_mul_ps(self.0, other.0));
        fn div(self, other: Self) -> Self = Self(_mm256_div_ps(self.0, other.0));
        fn min(self, other: Self) -> Self = Self(_mm256_min_ps(self.0, other.0));
        fn max(self, other: Self) -> Self = Self(_mm256_max_ps(self.0, other.0));
        fn mul_add(self, factor: Self, term: Self) -> Self =
            Self(_mm256_fmadd_ps(self.0, factor.0, term.0));
        fn sum(self) -> f32 = {
            let four = _mm_add_ps(_mm256_castps256_ps128(self.0), _mm256_extractf128_ps::<1>(self.0));
            let two = _mm_add_ps(four, _mm_movehl_ps(four, four));
            _mm_cvtss_f32(_mm_add_ss(two, _mm_movehdup_ps(two)))
        };
        fn low_bits_as_exponent(self) -> Self =
            Self(_mm256_castsi256_ps(_mm256_slli_epi32::<23>(_mm256_castps_si256(self.0))));

        fn from_ints(ints: __m256i) -> Self = Self(_mm256_cvtepi32_ps(ints));
        fn round(self) -> __m256i = _mm256_cvtps_epi32(self.0);
        fn splat_int(value: i32) -> __m256i = _mm256_set1_epi32(value);
        fn load_ints(from: *const i32) -> __m256i = _mm256_loadu_si256(from.cast());
        fn load_bytes_as_pairs(from: *const [i8; 2]) -> __m256i =
            _mm256_cvtepi8_epi16(_mm_loadu_si128(from.cast()));
        fn store_ints(ints: __m256i, to: *mut i32) = _mm256_storeu_si256(to.cast(), ints);
        fn and(left: __m256i, right: __m256i) -> __m256i = _mm256_and_si256(left, right);
        fn or(left: __m256i, right: __m256i) -> __m256i = _mm256_or_si256(left, right);
        fn shift_left(ints: __m256i, bits: i32) -> __m256i =
            _mm256_sll_epi32(ints, _mm_cvtsi32_si128(bits));
        fn shift_right(ints: __m256i, bits: i32) -> __m256i =
            _mm256_srl_epi32(ints, _mm_cvtsi32_si128(bits));
        fn dot_pairs(sums: __m256i, left: __m256i, right: __m256i) -> __m256i =
            _mm256_add_epi32(sums, _mm256_madd_epi16(left, right));
    }
}

/// Needs AVX-512 F and BW, and VNNI where it says so.
#[derive(Clone, Copy)]
pub(crate) struct Avx512<const VNNI: bool>(__m512);

impl<const VNNI: bool> Lanes for Avx512<VNNI> {
    const COUNT: usize = 16;
    type Ints = __m512i;
    methods! {
        fn splat(value: f32) -> Self = Self(_mm512_set1_ps(value));
        fn splat_half(half: u16) -> Self =
            Self(_mm512_cvtph_ps(_mm256_set1_epi16(half.cast_signed())));
        fn load(from: *const f32) -> Self = Self(_mm512_loadu_ps(from));
        fn load_halves(from: *const u16) -> Self =
            Self(_mm512_cvtph_ps(_mm256_loadu_si256(from.cast())));
        fn store(self, to: *mut f32) = _mm512_storeu_ps(to, self.0);
        fn add(self, other: Self) -> Self = Self(_mm512_add_ps(self.0, other.0));
        fn sub(self, other: Self) -> Self = Self(_mm512_sub_ps(self.0, other.0));
        fn mul(self, other: Self) -> Self = Self(_mm512_mul_ps(self.0, other.0));
        fn div(self, other: Self) -> Self = Self(_mm512_div_ps(self.0, other.0));
        fn min(self, other: Self) -> Self = Self(_mm512_min_ps(self.0, other.0));
        fn max(self, other: Self) -> Self = Self(_mm512_max_ps(self.0, other.0));
        fn mul_add(self, factor: Self, term: Self) -> Self =
            Self(_mm512_fmadd_ps(self.0, factor.0, term.0));
        fn sum(self) -> f32 = _mm512_reduce_add_ps(self.0);
        fn low_bits_as_exponent(self) -> Self =
            Self(_mm512_castsi512_ps(_mm512_slli_epi32::<23>(_mm512_castps_si512(self.0))));

        fn from_ints(ints: __m512i) -> Self = Self(_mm512_cvtepi32_ps(ints));
        fn round(self) -> __m512i = _mm512_cvtps_epi32(self.0);
        fn splat_int(value: i32) -> __m512i = _mm512_set1_epi32(value);
        fn load_ints(from: *const i32) -> __m512i = _mm512_loadu_si512(from.cast());
        fn load_bytes_as_pairs(from: *const [i8; 2]) -> __m512i =
            _mm512_cvtepi8_epi16(_mm256_loadu_si256(from.cast()));
        fn store_ints(ints: __m512i, to: *mut i32) = _mm512_storeu_si512(to.cast(), ints);
        fn and(left: __m512i, right: __m512i) -> __m512i = _mm512_and_si512(left, right);
        fn or(left: __m512i, right: __m512i) -> __m512i = _mm512_or_si512(left, right);
        fn shift_left(ints: __m512i, bits: i32) -> __m512i =
            _mm512_sll_epi32(ints, _mm_cvtsi32_si128(bits));
        fn shift_right(ints: __m512i, bits: i32) -> __m512i =
            _mm512_srl_epi32(ints, _mm_cvtsi32_si128(bits));
        fn dot_pairs(sums: __m512i, left: __m512i, right: __m512i) -> __m512i = match VNNI {
            true => fused_dot_pairs(sums, left, right),
            false => _mm512_add_epi32(sums, _mm512_madd_epi16(left, right)),
        };
    }
}

/// In assembly, because the compiler splits the intrinsic back into two instructions.
#[inline]
#[target_feature(enable = "avx512f,avx512vnni")]
fn fused_dot_pairs(mut sums: __m512i, left: __m512i, right: __m512i) -> __m512i {
    // SAFETY: it touches only the registers named, and this function has the instruction.
    unsafe {
        std::arch::asm!(
            "vpdpwssd {}, {}, {}",
            inout(zmm_reg) sums,
            in(zmm_reg) left,
            in(zmm_reg) right,
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    sums
}
