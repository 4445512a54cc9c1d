//! A matrix product in floats, for any processor.

use rten_simd::ops::{BitOps, NumOps};
use rten_simd::{Isa, SimdOp};

/// A whole number of tiles in every vector width. Channels mostly come in multiples of it.
const PANEL: usize = 48;

/// Weights in panels of outputs. Each has its biases, and then a row for each input.
pub(super) struct FloatMatrix {
    inputs: usize,
    outputs: usize,
    panels: Vec<Vec<[f32; PANEL]>>,
}

impl FloatMatrix {
    /// `weights` has a row for each output.
    pub(super) fn new(weights: &[f32], bias: &[f32]) -> Self {
        let inputs = weights.len() / bias.len();
        let panel = |(weights, bias): (&[f32], &[f32])| {
            let mut rows = vec![[0.0; PANEL]; 1 + inputs];
            rows[0][..bias.len()].copy_from_slice(bias);
            for (output, weights) in weights.chunks_exact(inputs).enumerate() {
                (rows[1..].iter_mut().zip(weights)).for_each(|(row, &one)| row[output] = one);
            }
            rows
        };
        let panels = weights.chunks(PANEL * inputs).zip(bias.chunks(PANEL));
        Self {
            inputs,
            outputs: bias.len(),
            panels: panels.map(panel).collect(),
        }
    }

    /// From a row of inputs for each pixel to a row of outputs.
    pub(super) fn apply(&self, input: &[f32], output: &mut [f32]) {
        Product(self, input, output).dispatch();
    }
}

struct Product<'a>(&'a FloatMatrix, &'a [f32], &'a mut [f32]);

impl SimdOp for Product<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(mut self, isa: I) {
        let lanes = isa.f32().len();
        // AVX2 has 16 registers, and the others have 32.
        let vectors = if lanes == 8 { 2 } else { 3 };
        for first in (0..self.0.outputs).step_by(vectors * lanes) {
            match ((self.0.outputs - first).div_ceil(lanes), lanes) {
                (1, _) => self.columns::<I, 8, 1>(isa, first),
                (_, 8) => self.columns::<I, 6, 2>(isa, first),
                (2, _) => self.columns::<I, 8, 2>(isa, first),
                _ => self.columns::<I, 8, 3>(isa, first),
            }
        }
    }
}

impl Product<'_> {
    /// The outputs from `first` on that fit `VECTORS`, for `ROWS` pixels at a time.
    #[inline(always)]
    fn columns<I: Isa, const ROWS: usize, const VECTORS: usize>(&mut self, isa: I, first: usize) {
        let (ops, Self(matrix, input, output)) = (isa.f32(), self);
        let (inputs, outputs, lanes) = (matrix.inputs, matrix.outputs, ops.len());
        let (panel, offset) = (&matrix.panels[first / PANEL], first % PANEL);
        let (bias, weights) = (&panel[0], &panel[1..][..inputs]);
        let tiles = input.chunks(ROWS * inputs);
        for (input, output) in tiles.zip(output.chunks_mut(ROWS * outputs)) {
            // A short tile computes its last row again.
            let rows: [&[f32]; ROWS] = std::array::from_fn(|row| {
                &input[(row * inputs).min(input.len() - inputs)..][..inputs]
            });
            let mut sums = [ops.load_many::<VECTORS>(&bias[offset..]); ROWS];
            for (at, weights) in weights.iter().enumerate() {
                let weights = ops.load_many::<VECTORS>(&weights[offset..]);
                for (sums, row) in sums.iter_mut().zip(rows) {
                    let value = ops.splat(row[at]);
                    for (sum, weight) in sums.iter_mut().zip(weights) {
                        *sum = ops.mul_add(value, weight, *sum);
                    }
                }
            }
            for (sums, output) in sums.into_iter().zip(output.chunks_exact_mut(outputs)) {
                for (sum, output) in sums.into_iter().zip(output[first..].chunks_mut(lanes)) {
                    // A masked store is slow on AMD's processors with AVX2.
                    if output.len() == lanes {
                        ops.store(sum, output);
                        continue;
                    }
                    // SAFETY: the mask has no more lanes than `output` has values.
                    unsafe {
                        ops.store_ptr_mask(
                            sum,
                            output.as_mut_ptr(),
                            ops.first_n_mask(output.len()),
                        );
                    }
                }
            }
        }
    }
}
