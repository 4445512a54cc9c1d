//! The sample rate that both models take.

pub(crate) const RATE: usize = 16_000;
