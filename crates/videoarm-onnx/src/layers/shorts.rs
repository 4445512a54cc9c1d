//! A matrix product in 16 bits, for processors with AVX2. One instruction multiplies twice as many
//! pairs as in floats.
//!
//! Each output's weights have a scale of their own, and each pixel's inputs get one as they come.

use std::arch::x86_64::*;

const LANES: usize = 8;
const VECTORS: usize = 2;
const ROWS: usize = 6;
/// One instruction multiplies this many pairs in each lane.
const DEPTH: usize = 2;
/// With fewer inputs, quantizing them costs more than it saves.
const MIN_INPUTS: usize = 48;
/// The largest input. The weights are scaled so that no sum can overflow.
const MAX_LEVEL: f32 = 4095.0;
const MAX_WEIGHT_SUM: f32 = 0.98 * i32::MAX as f32 / MAX_LEVEL;

type Columns<T> = [[T; LANES]; VECTORS];

/// The weights of up to 16 outputs.
struct Panel {
    weights: Vec<Columns<[i16; DEPTH]>>,
    scales: Columns<f32>,
    bias: Columns<f32>,
}

/// There is one only where the processor has the instructions.
pub(super) struct ShortMatrix {
    inputs: usize,
    outputs: usize,
    panels: Vec<Panel>,
}

/// Quantized inputs.
#[derive(Default)]
pub(super) struct Scratch {
    /// Two inputs in each.
    pairs: Vec<[i32; LANES]>,
    steps: Vec<f32>,
}

impl ShortMatrix {
    /// `weights` has a row for each output. `None` where floats have to be used.
    pub(super) fn new(weights: &[f32], bias: &[f32]) -> Option<Self> {
        let inputs = weights.len() / bias.len();
        let panel = |(weights, bias): (&[f32], &[f32])| {
            let mut panel = Panel {
                weights: vec![Columns::default(); inputs / DEPTH],
                scales: Columns::default(),
                bias: Columns::default(),
            };
            for (output, weights) in weights.chunks_exact(inputs).enumerate() {
                let (vector, lane) = (output / LANES, output % LANES);
                let sizes = weights.iter().map(|one| one.abs());
                let (most, sum) = (sizes.clone().fold(1e-20, f32::max), sizes.sum::<f32>());
                let scale = (most / f32::from(i16::MAX - 1)).max(sum / MAX_WEIGHT_SUM);
                for (to, two) in panel.weights.iter_mut().zip(weights.as_chunks().0) {
                    to[vector][lane] = two.map(|one| (one / scale + 0.5_f32.copysign(one)) as i16);
                }
                (panel.scales[vector][lane], panel.bias[vector][lane]) = (scale, bias[output]);
            }
            panel
        };
        let width = VECTORS * LANES;
        let panels = weights.chunks(width * inputs).zip(bias.chunks(width));
        let suits = inputs >= MIN_INPUTS && inputs.is_multiple_of(DEPTH * LANES);
        let has_instructions = is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma");
        (suits && has_instructions).then(|| Self {
            inputs,
            outputs: bias.len(),
            panels: panels.map(panel).collect(),
        })
    }

    /// From a row of inputs for each pixel to a row of outputs.
    pub(super) fn apply(&self, input: &[f32], output: &mut [f32], scratch: &mut Scratch) {
        // SAFETY: `new` has found the instructions.
        unsafe { self.multiply(input, output, scratch) }
    }

    #[target_feature(enable = "avx2,fma")]
    fn multiply(&self, input: &[f32], output: &mut [f32], scratch: &mut Scratch) {
        scratch.quantize(input, self.inputs);
        let (depth, pairs) = (self.inputs / DEPTH, scratch.pairs.as_flattened());
        for (first, panel) in (0..).step_by(VECTORS * LANES).zip(&self.panels) {
            let tiles = (pairs.chunks_exact(ROWS * depth)).zip(scratch.steps.chunks(ROWS));
            for ((pairs, steps), output) in tiles.zip(output.chunks_mut(ROWS * self.outputs)) {
                let rows = output.chunks_exact_mut(self.outputs).zip(steps);
                for (sums, (output, &step)) in panel.sums(pairs).into_iter().zip(rows) {
                    let mut values = [_mm256_set1_ps(step); VECTORS];
                    for (at, value) in values.iter_mut().enumerate() {
                        let scale = _mm256_mul_ps(*value, load(&panel.scales[at]));
                        let sum = _mm256_cvtepi32_ps(sums[at]);
                        *value = _mm256_fmadd_ps(sum, scale, load(&panel.bias[at]));
                    }
                    // SAFETY: both are sixteen floats.
                    let values: [f32; VECTORS * LANES] = unsafe { std::mem::transmute(values) };
                    match output[first..].first_chunk_mut() {
                        Some(whole) => *whole = values,
                        None => output[first..].copy_from_slice(&values[..self.outputs - first]),
                    }
                }
            }
        }
    }
}

impl Panel {
    /// The products with `ROWS` pixels' inputs.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn sums(&self, pairs: &[i32]) -> [[__m256i; VECTORS]; ROWS] {
        let depth = self.weights.len();
        assert_eq!(pairs.len(), ROWS * depth);
        let mut sums = [[_mm256_setzero_si256(); VECTORS]; ROWS];
        for (at, weights) in self.weights.iter().enumerate() {
            for (row, sums) in sums.iter_mut().enumerate() {
                // SAFETY: `row` is under `ROWS`, and `at` under `depth`.
                let pair = _mm256_set1_epi32(unsafe { *pairs.get_unchecked(row * depth + at) });
                for (sum, weights) in sums.iter_mut().zip(weights) {
                    // SAFETY: `weights` is 32 bytes long.
                    let weights = unsafe { _mm256_loadu_si256(weights.as_ptr().cast()) };
                    *sum = _mm256_add_epi32(*sum, _mm256_madd_epi16(pair, weights));
                }
            }
        }
        sums
    }
}

impl Scratch {
    /// Pads the inputs to whole tiles.
    #[target_feature(enable = "avx2")]
    fn quantize(&mut self, input: &[f32], inputs: usize) {
        let (vectors, pixels) = (inputs / DEPTH / LANES, input.len() / inputs);
        (self.pairs).resize(pixels.next_multiple_of(ROWS) * vectors, [0; LANES]);
        self.steps.clear();
        let pixels = input.chunks_exact(inputs);
        for (values, pairs) in pixels.zip(self.pairs.chunks_exact_mut(vectors)) {
            // Without the sign, floats are in the order of their bits, and this loop is vectorized.
            let most = values.iter().map(|one| one.abs().to_bits()).max();
            let step = (f32::from_bits(most.unwrap_or(0)) / MAX_LEVEL).max(1e-20);
            let levels = |values| {
                _mm256_cvtps_epi32(_mm256_mul_ps(load(values), _mm256_set1_ps(step.recip())))
            };
            for ([low, high], pairs) in values.as_chunks().0.as_chunks().0.iter().zip(pairs) {
                // Packing interleaves the halves of its two vectors.
                let packed = _mm256_packs_epi32(levels(low), levels(high));
                let ordered = _mm256_permute4x64_epi64::<0b11_01_10_00>(packed);
                // SAFETY: `pairs` is 32 bytes long.
                unsafe { _mm256_storeu_si256(pairs.as_mut_ptr().cast(), ordered) };
            }
            self.steps.push(step);
        }
    }
}

#[inline]
#[target_feature(enable = "avx2")]
fn load(values: &[f32; LANES]) -> __m256 {
    // SAFETY: the array is as long as the vector.
    unsafe { _mm256_loadu_ps(values.as_ptr()) }
}
