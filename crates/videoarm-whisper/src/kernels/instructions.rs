//! Which vector instructions this processor has, and the safe way into each kernel.

use super::attention::{Head, Packed, Source};
use super::lanes::{Avx2, Avx512};
use super::logits::CoarseVocabulary;
use super::q8::Block;
use super::rows::{ReadRow, Rows};
use super::{gelu, one_row, pairs, vnni};

/// Instructions that this processor has: a value only ever comes from [`Self::available`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Instructions(Set);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Set {
    Avx2,
    Avx512,
    Avx512Vnni,
}

/// Compiles `$body` once for each set, with `$lanes` as its vector type, and runs the right one.
macro_rules! with_lanes {
    ($instructions:expr, $lanes:ident => $body:expr) => {
        match $instructions.0 {
            Set::Avx2 => with_lanes!("avx2,fma,f16c", Avx2, $lanes => $body),
            Set::Avx512 => with_lanes!("avx512f,avx512bw", Avx512<false>, $lanes => $body),
            Set::Avx512Vnni => {
                with_lanes!("avx512f,avx512bw,avx512vnni", Avx512<true>, $lanes => $body)
            }
        }
    };
    ($features:literal, $type:ty, $lanes:ident => $body:expr) => {{
        type $lanes = $type;
        #[target_feature(enable = $features)]
        fn enabled<R>(body: impl FnOnce() -> R) -> R {
            body()
        }
        // SAFETY: the processor has the set that an `Instructions` names, which is all that the
        // kernels ask of their callers.
        unsafe { enabled(#[inline(always)] || $body) }
    }};
}

impl Instructions {
    /// The slowest first.
    pub(crate) fn available() -> impl Iterator<Item = Self> {
        let avx2 = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("fma")
            && is_x86_feature_detected!("f16c");
        let avx512 = is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512bw");
        let vnni = avx512 && is_x86_feature_detected!("avx512vnni");
        [
            (Set::Avx2, avx2),
            (Set::Avx512, avx512),
            (Set::Avx512Vnni, vnni),
        ]
        .into_iter()
        .filter_map(|(set, is_present)| is_present.then_some(Self(set)))
    }

    pub(crate) fn name(self) -> &'static str {
        match self.0 {
            Set::Avx2 => "AVX2",
            Set::Avx512 => "AVX-512",
            Set::Avx512Vnni => "AVX-512 VNNI",
        }
    }

    /// `out[r][c] = inputs[r] · weights[c]`, for `out` in rows of `columns`.
    pub(super) fn multiply(
        self,
        inputs: ReadRow,
        weights: ReadRow,
        depth: usize,
        columns: usize,
        out: &mut [f32],
    ) {
        with_lanes!(self, V => pairs::multiply::<V>(inputs, weights, depth, columns, out));
    }

    /// The same product in bytes, at twice the speed. False where the processor cannot.
    pub(super) fn multiply_bytes(
        self,
        inputs: Rows<f32>,
        weights: Rows<Block>,
        out: &mut [f32],
    ) -> bool {
        if self.0 == Set::Avx512Vnni {
            // SAFETY: the processor has VNNI.
            unsafe { vnni::multiply(inputs, weights, out) };
        }
        self.0 == Set::Avx512Vnni
    }

    /// `out[c] = input · weights[c]`.
    pub(super) fn multiply_one_row(self, input: &[f32], weights: Rows<Block>, out: &mut [f32]) {
        with_lanes!(self, V => one_row::multiply::<V>(input, weights, out));
    }

    pub(super) fn gelu(self, values: &mut [f32]) {
        with_lanes!(self, V => gelu::apply::<V>(values));
    }

    pub(super) fn pack_head<T: Packed>(self, source: Source, head: usize) -> Head<T> {
        with_lanes!(self, V => Head::pack::<V>(source, head))
    }

    /// Writes one head's part of each row of `out`, `TILE` queries at a time.
    pub(super) fn attend<T: Packed, const TILE: usize>(
        self,
        head: &Head<T>,
        queries: Rows<f32>,
        out: &mut [f32],
    ) {
        with_lanes!(self, V => head.attend::<V, TILE>(queries, out));
    }

    pub(super) fn coarse_vocabulary(
        self,
        weights: ReadRow,
        depth: usize,
        tokens: usize,
    ) -> CoarseVocabulary {
        with_lanes!(self, V => CoarseVocabulary::new::<V>(weights, depth, tokens))
    }

    pub(super) fn logits(
        self,
        coarse: &CoarseVocabulary,
        input: &[f32],
        weights: Rows<Block>,
        suppressible: &[usize],
        out: &mut [f32],
    ) {
        with_lanes!(self, V => coarse.logits::<V>(input, weights, suppressible, out));
    }
}
