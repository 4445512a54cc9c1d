//! The vector operations that the kernels are written in, for 256 and 512 bits.

use std::arch::x86_64::*;

/// A vector of `COUNT` floats.
///
/// # Safety
/// Every method needs the processor to have the type's instructions, and pointers must be valid
/// for `COUNT` values.
pub trait Lanes: Copy {
    const COUNT: usize;
    unsafe fn splat(value: f32) -> Self;
    unsafe fn load(from: *const f32) -> Self;
    unsafe fn load_half(from: *const u16) -> Self;
    unsafe fn store(self, to: *mut f32);
    unsafe fn add(self, other: Self) -> Self;
    unsafe fn mul(self, other: Self) -> Self;
    unsafe fn max(self, other: Self) -> Self;
    unsafe fn mul_add(self, factor: Self, term: Self) -> Self;
    /// Moves the low nine bits of each lane into its sign and exponent.
    unsafe fn low_bits_as_exponent(self) -> Self;
    unsafe fn sum(self) -> f32;

    /// e to the power of each lane, for lanes up to 0, to about five digits.
    #[inline(always)]
    unsafe fn exp(self) -> Self {
        // Adding this rounds to a whole number, and leaves it, biased, in the low bits.
        const ROUNDER: f32 = 12_582_912.0 + 127.0;
        unsafe {
            let power = self.mul(Self::splat(std::f32::consts::LOG2_E));
            // Smaller results would make denormal products, which are slow.
            let power = power.max(Self::splat(-60.0));
            let rounded = power.add(Self::splat(ROUNDER));
            let whole = rounded.add(Self::splat(-ROUNDER));
            let rest = whole.mul_add(Self::splat(-1.0), power);
            let rest = rest.mul(Self::splat(std::f32::consts::LN_2));
            let mut series = Self::splat(1.0 / 120.0);
            for term in [1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0] {
                series = series.mul_add(rest, Self::splat(term));
            }
            series.mul(rounded.low_bits_as_exponent())
        }
    }
}

/// Writes methods that each are one expression of intrinsics.
macro_rules! methods {
    ($(fn $name:ident($($parameter:tt)*) $(-> $result:ty)? = $body:expr;)*) => {$(
        #[inline(always)]
        unsafe fn $name($($parameter)*) $(-> $result)? {
            unsafe { $body }
        }
    )*};
}

impl Lanes for __m256 {
    const COUNT: usize = 8;
    methods! {
        fn splat(value: f32) -> Self = _mm256_set1_ps(value);
        fn load(from: *const f32) -> Self = _mm256_loadu_ps(from);
        fn load_half(from: *const u16) -> Self = _mm256_cvtph_ps(_mm_loadu_si128(from.cast()));
        fn store(self, to: *mut f32) = _mm256_storeu_ps(to, self);
        fn add(self, other: Self) -> Self = _mm256_add_ps(self, other);
        fn mul(self, other: Self) -> Self = _mm256_mul_ps(self, other);
        fn max(self, other: Self) -> Self = _mm256_max_ps(self, other);
        fn mul_add(self, factor: Self, term: Self) -> Self = _mm256_fmadd_ps(self, factor, term);
        fn low_bits_as_exponent(self) -> Self =
            _mm256_castsi256_ps(_mm256_slli_epi32::<23>(_mm256_castps_si256(self)));
        fn sum(self) -> f32 = {
            let four = _mm_add_ps(_mm256_castps256_ps128(self), _mm256_extractf128_ps::<1>(self));
            let two = _mm_add_ps(four, _mm_movehl_ps(four, four));
            _mm_cvtss_f32(_mm_add_ss(two, _mm_movehdup_ps(two)))
        };
    }
}

impl Lanes for __m512 {
    const COUNT: usize = 16;
    methods! {
        fn splat(value: f32) -> Self = _mm512_set1_ps(value);
        fn load(from: *const f32) -> Self = _mm512_loadu_ps(from);
        fn load_half(from: *const u16) -> Self = _mm512_cvtph_ps(_mm256_loadu_si256(from.cast()));
        fn store(self, to: *mut f32) = _mm512_storeu_ps(to, self);
        fn add(self, other: Self) -> Self = _mm512_add_ps(self, other);
        fn mul(self, other: Self) -> Self = _mm512_mul_ps(self, other);
        fn max(self, other: Self) -> Self = _mm512_max_ps(self, other);
        fn mul_add(self, factor: Self, term: Self) -> Self = _mm512_fmadd_ps(self, factor, term);
        fn low_bits_as_exponent(self) -> Self =
            _mm512_castsi512_ps(_mm512_slli_epi32::<23>(_mm512_castps_si512(self)));
        fn sum(self) -> f32 = _mm512_reduce_add_ps(self);
    }
}

/// Floats that start on a cache line: a vector that straddles two loads at half the speed.
pub struct Aligned {
    values: Vec<f32>,
    start: usize,
    len: usize,
}

impl Aligned {
    pub fn zeros(len: usize) -> Self {
        let values = vec![0.0_f32; len + 15];
        let start = values.as_ptr().addr().wrapping_neg() % 64 / 4;
        Self { values, start, len }
    }
}

impl std::ops::Deref for Aligned {
    type Target = [f32];

    fn deref(&self) -> &[f32] {
        &self.values[self.start..][..self.len]
    }
}

impl std::ops::DerefMut for Aligned {
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut self.values[self.start..][..self.len]
    }
}
