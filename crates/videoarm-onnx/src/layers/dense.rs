//! Convolutions that mix all channels, as matrix products.

use rten_simd::SimdUnaryOp;
use rten_vecmath::{Gelu, Sigmoid};

#[cfg(target_arch = "x86_64")]
use super::bytes::{ByteMatrix, Scratch};
use super::floats::FloatMatrix;
use super::map::{Map, Pool, Window};

/// This many pixels go through all the layers together, and stay in the cache meanwhile.
const BLOCK_PIXELS: usize = 64;

/// How exactly the products of a convolution are computed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Precision {
    /// In 32-bit floats.
    Exact,
    /// In 8 bits, where the processor is faster at that.
    Fast,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Activation {
    Relu,
    Gelu,
    Sigmoid,
    HardSigmoid { slope: f32, offset: f32 },
}

enum Matrix {
    Floats(FloatMatrix),
    #[cfg(target_arch = "x86_64")]
    Bytes(ByteMatrix),
}

/// A matrix product with its bias and activation.
pub(super) struct Dense {
    matrix: Matrix,
    outputs: usize,
    activation: Option<Activation>,
}

#[derive(Default)]
struct Buffers {
    input: Vec<f32>,
    output: Vec<f32>,
    #[cfg(target_arch = "x86_64")]
    scratch: Scratch,
}

impl Dense {
    /// `weights` has a row for each output.
    pub(super) fn new(
        weights: &[f32],
        bias: &[f32],
        activation: Option<Activation>,
        precision: Precision,
    ) -> Self {
        let quantized = match precision {
            #[cfg(target_arch = "x86_64")]
            Precision::Fast => ByteMatrix::new(weights, bias).map(Matrix::Bytes),
            _ => None,
        };
        Self {
            matrix: quantized.unwrap_or_else(|| Matrix::Floats(FloatMatrix::new(weights, bias))),
            outputs: bias.len(),
            activation,
        }
    }

    /// From a row of inputs for each of `count` items to a row of outputs.
    pub(super) fn of_rows(&self, count: usize, rows: &[f32]) -> Vec<f32> {
        let mut buffers = Buffers::default();
        self.apply(count, Some(rows), &mut buffers);
        buffers.input
    }

    /// Reads `given`, or else the buffered input, and leaves its result as the next input.
    fn apply(&self, pixels: usize, given: Option<&[f32]>, buffers: &mut Buffers) {
        let (input, output) = (given.unwrap_or(&buffers.input), &mut buffers.output);
        output.resize(pixels * self.outputs, 0.0);
        match &self.matrix {
            Matrix::Floats(matrix) => matrix.apply(input, output),
            #[cfg(target_arch = "x86_64")]
            Matrix::Bytes(matrix) => matrix.apply(input, output, &mut buffers.scratch),
        }
        match self.activation {
            None => {}
            Some(Activation::Relu) => output.iter_mut().for_each(|one| *one = one.max(0.0)),
            Some(Activation::Gelu) => Gelu {}.map_mut(output),
            Some(Activation::Sigmoid) => Sigmoid {}.map_mut(output),
            Some(Activation::HardSigmoid { slope, offset }) => {
                (output.iter_mut()).for_each(|one| *one = (*one * slope + offset).clamp(0.0, 1.0));
            }
        }
        std::mem::swap(&mut buffers.input, &mut buffers.output);
    }
}

/// Applies the first of `layers` to each place of `window`, and the others to its result.
pub(super) fn convolve(input: &Map, window: Window, layers: &[Dense], pool: &mut Pool) -> Map {
    let channels = layers[layers.len() - 1].outputs;
    let mut output = window.output(input, channels, pool);
    let (width, mut buffers, mut patches) = (output.width, Buffers::default(), Vec::new());
    let blocks = output.values_mut().chunks_mut(BLOCK_PIXELS * channels);
    for (first, block) in (0..).step_by(BLOCK_PIXELS).zip(blocks) {
        let pixels = block.len() / channels;
        let mut given = Some(match window == Window::POINT {
            true => input.pixels(0, first..first + pixels),
            false => {
                let length = window.taps() * input.channels;
                patches.resize(pixels * length, 0.0);
                for (pixel, patch) in (first..).zip(patches.chunks_exact_mut(length)) {
                    gather(input, window, pixel / width, pixel % width, patch);
                }
                &patches
            }
        });
        (layers.iter()).for_each(|layer| layer.apply(pixels, given.take(), &mut buffers));
        block.copy_from_slice(&buffers.input);
    }
    output
}

/// Copies the pixels under the window, row by row.
fn gather(input: &Map, window: Window, row: usize, column: usize, patch: &mut [f32]) {
    let (rows, above) = window.down.at(row, input.height);
    let (columns, left) = window.across.at(column, input.width);
    if rows.len() * columns.len() < window.taps() {
        patch.fill(0.0);
    }
    for (tap_row, row) in (above..).zip(rows) {
        let values = input.pixels(row, columns.clone());
        let first = (tap_row * window.across.size + left) * input.channels;
        patch[first..first + values.len()].copy_from_slice(values);
    }
}
