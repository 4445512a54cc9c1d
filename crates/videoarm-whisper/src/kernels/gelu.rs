//! The activation function, computed in vectors: ggml looks each value up in a table.

use super::lanes::{Lanes, MAX_LANES};

/// GELU in its tanh form, which is `x / (1 + 2^(x (LINEAR + CUBIC x²)))`.
///
/// # Safety
/// The processor must have `V`'s instructions.
#[inline(always)]
pub(crate) unsafe fn apply<V: Lanes>(values: &mut [f32]) {
    let (whole, rest) = values.split_at_mut(values.len() / V::COUNT * V::COUNT);
    let mut padded = [0.0; MAX_LANES];
    padded[..rest.len()].copy_from_slice(rest);
    // SAFETY: the caller vouches for the instructions, and each part holds a vector.
    unsafe {
        for part in whole.chunks_exact_mut(V::COUNT) {
            of(V::load(part.as_ptr())).store(part.as_mut_ptr());
        }
        padded = of(V::load(padded.as_ptr())).to_array(0.0);
    }
    rest.copy_from_slice(&padded[..rest.len()]);
}

/// # Safety
/// The processor must have `V`'s instructions.
#[inline(always)]
unsafe fn of<V: Lanes>(x: V) -> V {
    /// -2 √(2/π) / ln 2.
    const LINEAR: f32 = -2.302_208;
    const CUBIC: f32 = LINEAR * 0.044_715;
    /// Keeps the divisor finite; the result is as good as 0 long before.
    const MAX_POWER: f32 = 60.0;
    // SAFETY: the caller vouches for the instructions.
    unsafe {
        let power = x.mul(x).mul_add(V::splat(CUBIC), V::splat(LINEAR)).mul(x);
        x.div(power.min(V::splat(MAX_POWER)).exp2().add(V::splat(1.0)))
    }
}
