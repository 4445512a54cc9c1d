//! Faster versions, for x86-64, of the two operations that Whisper spends its time in.
//!
//! ggml's own fast paths depend on variables at build time, which `cargo install` does not set,
//! and on the build machine's processor. These are always built, and are chosen at run time.

mod attention;
mod float;
mod integer;
mod lanes;
mod pairs;
mod tensors;
#[cfg(test)]
mod tests;

use std::arch::x86_64::{__m256, __m512};

use attention::Attention;
use float::Rows;
pub use tensors::install;

/// Instructions that this processor has: a value only ever comes from [`Instructions::available`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Instructions {
    Avx2,
    Avx512,
    Avx512Vnni,
}

impl Instructions {
    /// The slowest first.
    fn available() -> impl Iterator<Item = Self> {
        let avx2 = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("fma")
            && is_x86_feature_detected!("f16c");
        let avx512 = is_x86_feature_detected!("avx512f");
        let vnni = avx512 && is_x86_feature_detected!("avx512vnni");
        [
            (Self::Avx2, avx2),
            (Self::Avx512, avx512),
            (Self::Avx512Vnni, vnni),
        ]
        .into_iter()
        .filter_map(|(instructions, present)| present.then_some(instructions))
    }

    fn multiply(self, inputs: Rows<f32>, weights: &dyn Fn(usize, &mut [f32]), out: &mut [f32]) {
        #[target_feature(enable = "avx512f")]
        fn wide(inputs: Rows<f32>, weights: &dyn Fn(usize, &mut [f32]), out: &mut [f32]) {
            // SAFETY: this function has AVX-512.
            unsafe { float::multiply::<__m512>(inputs, weights, out) }
        }
        let kernel = match self {
            Self::Avx2 => pairs::multiply,
            Self::Avx512 | Self::Avx512Vnni => wide,
        };
        // SAFETY: the processor has the instructions that `self` names.
        unsafe { kernel(inputs, weights, out) }
    }

    fn attend(self, attention: Attention, out: &mut [f32]) {
        #[target_feature(enable = "avx2,fma,f16c")]
        fn narrow(attention: Attention, out: &mut [f32]) {
            // SAFETY: this function has AVX2.
            unsafe { attention::attend::<__m256>(attention, out) }
        }
        #[target_feature(enable = "avx512f")]
        fn wide(attention: Attention, out: &mut [f32]) {
            // SAFETY: this function has AVX-512.
            unsafe { attention::attend::<__m512>(attention, out) }
        }
        let kernel = if self == Self::Avx2 { narrow } else { wide };
        // SAFETY: the processor has the instructions that `self` names.
        unsafe { kernel(attention, out) }
    }
}

/// The kernels that this processor gets.
#[inline]
pub fn name() -> Option<&'static str> {
    Instructions::available().last().map(|best| match best {
        Instructions::Avx2 => "AVX2",
        Instructions::Avx512 => "AVX-512",
        Instructions::Avx512Vnni => "AVX-512 VNNI",
    })
}
