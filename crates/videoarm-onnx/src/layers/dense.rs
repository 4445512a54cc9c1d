//! Convolutions that mix all channels, as matrix products.

use rten_simd::SimdUnaryOp;
use rten_vecmath::{Gelu, Sigmoid};

use super::floats::FloatMatrix;
use super::map::{Map, Pool, Window};
#[cfg(target_arch = "x86_64")]
use super::{bytes, shorts};

/// This many pixels go through all the layers together, and stay in the cache meanwhile.
const BLOCK_PIXELS: usize = 72;

/// How exactly the products of a convolution are computed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Precision {
    /// In 32-bit floats.
    Exact,
    /// In 8 or 16 bits, where the processor is faster at that.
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
    Bytes(bytes::ByteMatrix),
    #[cfg(target_arch = "x86_64")]
    Shorts(shorts::ShortMatrix),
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
    quantized: (bytes::Scratch, shorts::Scratch),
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
            Precision::Fast => (bytes::ByteMatrix::new(weights, bias).map(Matrix::Bytes))
                .or_else(|| shorts::ShortMatrix::new(weights, bias).map(Matrix::Shorts)),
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
            Matrix::Bytes(matrix) => matrix.apply(input, output, &mut buffers.quantized.0),
            #[cfg(target_arch = "x86_64")]
            Matrix::Shorts(matrix) => matrix.apply(input, output, &mut buffers.quantized.1),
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

#[cfg(test)]
mod tests {
    use super::*;

    /// The largest error of a kernel, as a share of the largest output.
    fn error_of(kernel: fn(&[f32], &[f32]) -> Option<Matrix>) -> Option<f32> {
        let wave = |count: usize, pace: f32| {
            Vec::from_iter((0..count).map(|at| (at as f32 * at as f32 * pace).sin()))
        };
        let mut worst = 0.0_f32;
        // Tiles and panels are both whole and cut short.
        for (pixels, inputs, outputs) in [(1, 48, 1), (13, 96, 21), (72, 384, 48), (7, 768, 100)] {
            let (weights, bias) = (wave(inputs * outputs, 0.0013), wave(outputs, 0.7));
            let rows = wave(pixels * inputs, 0.0029);
            let layer = Dense {
                matrix: kernel(&weights, &bias)?,
                ..Dense::new(&weights, &bias, None, Precision::Exact)
            };
            let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
            let plain = Vec::from_iter(rows.chunks(inputs).flat_map(|row| {
                (weights.chunks(inputs).zip(&bias)).map(move |(one, bias)| dot(row, one) + bias)
            }));
            let most = plain.iter().fold(1.0, |most, one| one.abs().max(most));
            let found = layer.of_rows(pixels, &rows);
            assert_eq!(found.len(), plain.len());
            let errors = found.iter().zip(plain).map(|(a, b)| (a - b).abs() / most);
            worst = errors.fold(worst, f32::max);
        }
        Some(worst)
    }

    #[test]
    fn floats_give_the_plain_product() {
        let error = error_of(|weights, bias| Some(Matrix::Floats(FloatMatrix::new(weights, bias))));
        assert!(error.unwrap() < 1e-5, "{error:?}");
    }

    #[cfg(target_arch = "x86_64")]
    #[test]
    fn each_quantized_kernel_is_near_it_where_the_processor_has_its_instructions() {
        let error = error_of(|all, bias| shorts::ShortMatrix::new(all, bias).map(Matrix::Shorts));
        assert_eq!(error.is_some(), is_x86_feature_detected!("avx2"));
        assert!(error.is_none_or(|error| error < 2e-3), "{error:?}");
        let error = error_of(|all, bias| bytes::ByteMatrix::new(all, bias).map(Matrix::Bytes));
        assert_eq!(error.is_some(), is_x86_feature_detected!("avx512vnni"));
        assert!(error.is_none_or(|error| error < 3e-2), "{error:?}");
    }
}
