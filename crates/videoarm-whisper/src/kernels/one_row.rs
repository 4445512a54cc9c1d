//! The decoder's products: one row of inputs against q8_0 weights, which stream from memory.

use super::lanes::{Lanes, prefetch_ahead};
use super::q8::{BLOCK, Block};
use super::rows::{Aligned, Rows};

/// A row of inputs, rounded to pairs of 16-bit integers.
pub(crate) struct Input {
    pairs: Aligned<i32>,
    /// The quantization scale: the value that 1 in `pairs` stands for.
    unit: f32,
}

impl Input {
    #[inline(always)]
    pub(crate) fn new(values: &[f32]) -> Self {
        // Without their signs, floats are in the same order as their bits.
        let peak = values.iter().map(|value| value.abs().to_bits()).max();
        let unit = f32::from_bits(peak.unwrap_or(0)).max(1e-18) / f32::from(i16::MAX);
        // Adding this leaves the nearest whole number in the low bits.
        const ROUNDER: f32 = 12_582_912.0;
        let (factor, mut pairs) = (unit.recip(), Aligned::zeros(values.len() / 2));
        for (pair, two) in pairs.iter_mut().zip(values.as_chunks::<2>().0) {
            let (low, high) = (two[0] * factor + ROUNDER, two[1] * factor + ROUNDER);
            *pair = (low.to_bits() & 0xffff | high.to_bits() << 16).cast_signed();
        }
        Self { pairs, unit }
    }

    /// # Safety
    /// The processor must have `V`'s instructions.
    #[inline(always)]
    pub(crate) unsafe fn dot<V: Lanes>(&self, weights: &[Block]) -> f32 {
        let inputs = self.pairs.as_chunks::<{ BLOCK / 2 }>().0;
        assert_eq!(inputs.len(), weights.len());
        // SAFETY: the caller vouches for the instructions; both blocks hold `BLOCK / 2` pairs.
        unsafe {
            let mut total = V::splat(0.0);
            for (block, pairs) in weights.iter().zip(inputs) {
                prefetch_ahead(block);
                let mut dots = V::splat_int(0);
                for part in 0..BLOCK / 2 / V::COUNT {
                    let bytes = block.bytes.as_ptr().cast::<[i8; 2]>().add(part * V::COUNT);
                    let input = V::load_ints(pairs.as_ptr().add(part * V::COUNT));
                    dots = V::dot_pairs(dots, V::load_bytes_as_pairs(bytes), input);
                }
                total = V::from_ints(dots).mul_add(V::splat_half(block.half_scale), total);
            }
            total.sum() * self.unit
        }
    }
}

/// `out[c] = input · weights[c]`.
///
/// # Safety
/// The processor must have `V`'s instructions.
#[inline(always)]
pub(crate) unsafe fn multiply<V: Lanes>(input: &[f32], weights: Rows<Block>, out: &mut [f32]) {
    let input = Input::new(input);
    for (column, out) in out.iter_mut().enumerate() {
        // SAFETY: the caller vouches for the instructions.
        *out = unsafe { input.dot::<V>(weights.row(column)) };
    }
}
