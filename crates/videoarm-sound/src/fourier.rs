//! The one place that plans an FFT. Each crate that names the planner compiles all its algorithms anew.

use std::sync::Arc;

use realfft::{RealFftPlanner, RealToComplex};

/// The forward transform of this many real samples.
#[inline(never)]
pub fn fourier_transform(samples: usize) -> Arc<dyn RealToComplex<f32>> {
    RealFftPlanner::new().plan_fft_forward(samples)
}
