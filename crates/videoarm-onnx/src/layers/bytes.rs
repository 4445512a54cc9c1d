//! A matrix product in 8 bits, for processors with AVX-512 VNNI.
//!
//! Each output's weights have a scale of their own, and each pixel's inputs get a scale and an
//! offset as they come (dynamic quantization).

use std::arch::x86_64::*;

const LANES: usize = 16;
const VECTORS: usize = 3;
const ROWS: usize = 8;
/// One instruction multiplies this many pairs of bytes in each lane.
const DEPTH: usize = 4;
/// With fewer inputs, quantizing them costs more than it saves.
const MIN_INPUTS: usize = 48;

type Columns<T> = [[T; LANES]; VECTORS];

/// The weights of up to 48 outputs.
struct Panel {
    weights: Vec<Columns<[i8; DEPTH]>>,
    scales: Columns<f32>,
    /// The sum of each output's weights, through which the inputs' offset passes.
    sums: Columns<f32>,
    bias: Columns<f32>,
}

/// There is one only where the processor has the instructions.
pub(super) struct ByteMatrix {
    inputs: usize,
    outputs: usize,
    panels: Vec<Panel>,
}

/// Quantized inputs.
#[derive(Default)]
pub(super) struct Scratch {
    bytes: Vec<[u8; LANES]>,
    /// Each pixel's step and least value.
    scalings: Vec<(f32, f32)>,
}

impl ByteMatrix {
    /// `weights` has a row for each output. `None` where floats have to be used.
    pub(super) fn new(weights: &[f32], bias: &[f32]) -> Option<Self> {
        let inputs = weights.len() / bias.len();
        let panel = |(weights, bias): (&[f32], &[f32])| {
            let mut panel = Panel {
                weights: vec![Columns::default(); inputs / DEPTH],
                scales: Columns::default(),
                sums: Columns::default(),
                bias: Columns::default(),
            };
            for (output, weights) in weights.chunks_exact(inputs).enumerate() {
                let (vector, lane) = (output / LANES, output % LANES);
                let scale = weights.iter().fold(1e-20, |most, one| one.abs().max(most)) / 127.0;
                for (to, four) in panel.weights.iter_mut().zip(weights.as_chunks().0) {
                    to[vector][lane] = four.map(|one| (one / scale + 0.5_f32.copysign(one)) as i8);
                }
                let rounded = panel.weights.iter().flat_map(|four| four[vector][lane]);
                panel.sums[vector][lane] = rounded.map(i32::from).sum::<i32>() as f32 * scale;
                (panel.scales[vector][lane], panel.bias[vector][lane]) = (scale, bias[output]);
            }
            panel
        };
        let width = VECTORS * LANES;
        let panels = weights.chunks(width * inputs).zip(bias.chunks(width));
        let suits = inputs >= MIN_INPUTS && inputs.is_multiple_of(LANES);
        (suits && is_x86_feature_detected!("avx512vnni")).then(|| Self {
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

    #[target_feature(enable = "avx512f,avx512vnni")]
    fn multiply(&self, input: &[f32], output: &mut [f32], scratch: &mut Scratch) {
        scratch.quantize(input, self.inputs);
        for (place, panel) in self.panels.iter().enumerate() {
            let first = place * VECTORS * LANES;
            match self.outputs - first > 2 * LANES {
                true => self.columns::<VECTORS>(panel, first, scratch, output),
                false => self.columns::<2>(panel, first, scratch, output),
            }
        }
    }

    #[target_feature(enable = "avx512f,avx512vnni")]
    fn columns<const USED: usize>(
        &self,
        panel: &Panel,
        first: usize,
        scratch: &Scratch,
        output: &mut [f32],
    ) {
        let depth = panel.weights.len();
        let fours = scratch.bytes.as_flattened().as_chunks::<DEPTH>().0;
        let tiles = (fours.chunks_exact(ROWS * depth)).zip(scratch.scalings.chunks(ROWS));
        for ((fours, scalings), output) in tiles.zip(output.chunks_mut(ROWS * self.outputs)) {
            let rows: [_; ROWS] = std::array::from_fn(|row| &fours[row * depth..][..depth]);
            let mut sums = [[_mm512_setzero_si512(); USED]; ROWS];
            for (at, weights) in panel.weights.iter().enumerate() {
                for (sums, row) in sums.iter_mut().zip(rows) {
                    let four = _mm512_set1_epi32(i32::from_ne_bytes(row[at]));
                    for (sum, weights) in sums.iter_mut().zip(weights) {
                        // SAFETY: `weights` is 64 bytes long.
                        let weights = unsafe { _mm512_loadu_si512(weights.as_ptr().cast()) };
                        *sum = _mm512_dpbusd_epi32(*sum, four, weights);
                    }
                }
            }
            let rows = output.chunks_exact_mut(self.outputs).zip(scalings);
            for (sums, (output, &(step, least))) in sums.into_iter().zip(rows) {
                let parts = sums.into_iter().zip(output[first..].chunks_mut(LANES));
                for (vector, (sum, output)) in parts.enumerate() {
                    let (sums, bias) = (load(&panel.sums[vector]), load(&panel.bias[vector]));
                    let offset = _mm512_fmadd_ps(_mm512_set1_ps(least), sums, bias);
                    let scale = _mm512_mul_ps(_mm512_set1_ps(step), load(&panel.scales[vector]));
                    let values = _mm512_fmadd_ps(_mm512_cvtepi32_ps(sum), scale, offset);
                    let mask = u16::MAX >> (LANES - output.len());
                    // SAFETY: the mask has as many lanes as `output` has values.
                    unsafe { _mm512_mask_storeu_ps(output.as_mut_ptr(), mask, values) };
                }
            }
        }
    }
}

impl Scratch {
    /// Pads the bytes to whole tiles.
    #[target_feature(enable = "avx512f")]
    fn quantize(&mut self, input: &[f32], inputs: usize) {
        let (vectors, pixels) = (inputs / LANES, input.len() / inputs);
        (self.bytes).resize(pixels.next_multiple_of(ROWS) * vectors, [0; LANES]);
        self.scalings.clear();
        let pixels = input.as_chunks().0.chunks_exact(vectors);
        for (values, bytes) in pixels.zip(self.bytes.chunks_exact_mut(vectors)) {
            let (mut least, mut most) = (load(&values[0]), load(&values[0]));
            for values in values {
                least = _mm512_min_ps(least, load(values));
                most = _mm512_max_ps(most, load(values));
            }
            let (least, most) = (_mm512_reduce_min_ps(least), _mm512_reduce_max_ps(most));
            let step = ((most - least) / 255.0).max(1e-20);
            for (values, bytes) in values.iter().zip(bytes) {
                let above = _mm512_sub_ps(load(values), _mm512_set1_ps(least));
                let levels = _mm512_cvtps_epi32(_mm512_mul_ps(above, _mm512_set1_ps(step.recip())));
                let levels = _mm512_cvtusepi32_epi8(levels);
                // SAFETY: `bytes` is 16 bytes long.
                unsafe { _mm_storeu_si128(bytes.as_mut_ptr().cast(), levels) };
            }
            self.scalings.push((step, least));
        }
    }
}

#[inline]
#[target_feature(enable = "avx512f")]
fn load(values: &[f32; LANES]) -> __m512 {
    // SAFETY: the array is as long as the vector.
    unsafe { _mm512_loadu_ps(values.as_ptr()) }
}
