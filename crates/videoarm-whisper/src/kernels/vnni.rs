//! Products with q8_0 weights on AVX-512 VNNI, which multiplies bytes four to a lane.
//!
//! The arithmetic is ggml's own: inputs too are rounded to bytes, with a scale for each 32.

use std::arch::x86_64::*;

use super::lanes::{Avx512, Lanes, prefetch_ahead};
use super::pairs::{TILE_ROWS, store_tile};
use super::q8::{BLOCK, Block};
use super::rows::Rows;

type Floats = Avx512<true>;

const PANEL_WIDTH: usize = 32;
/// One instruction multiplies four neighbouring bytes.
const QUADS: usize = BLOCK / 4;

#[derive(Clone, Copy, Default)]
struct InputBlock {
    quads: [i32; QUADS],
    scale: f32,
    /// Cancels the 128 that is added to each weight, as the instruction wants them unsigned.
    correction: i32,
}

/// The same block of each of a panel's rows, side by side.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
struct PanelBlock {
    quads: [[u32; PANEL_WIDTH]; QUADS],
    half_scales: [u16; PANEL_WIDTH],
}

/// `out[r][c] = inputs[r] · weights[c]`.
#[target_feature(enable = "avx512f,avx512bw,avx512vnni")]
pub(crate) fn multiply(inputs: Rows<f32>, weights: Rows<Block>, out: &mut [f32]) {
    // This many rows stay in the second-level cache while every panel passes over them.
    const BAND_ROWS: usize = 32 * TILE_ROWS;
    assert_eq!(inputs.len, weights.len * BLOCK);
    let panels = pack(weights);
    // A tile's rows are interleaved, block by block, so that it reads them in one stream.
    let mut band = vec![[InputBlock::default(); TILE_ROWS]; BAND_ROWS / TILE_ROWS * weights.len];
    for (index, out) in out.chunks_mut(BAND_ROWS * weights.count).enumerate() {
        let count = out.len() / weights.count;
        for r in 0..count {
            let blocks = inputs.row(index * BAND_ROWS + r).as_chunks().0;
            for (rows, values) in band[r / TILE_ROWS * weights.len..].iter_mut().zip(blocks) {
                prefetch_ahead(values.as_ptr());
                prefetch_ahead(values[BLOCK / 2..].as_ptr());
                rows[r % TILE_ROWS] = round_to_bytes(values);
            }
        }
        for (index, panel) in panels.chunks(weights.len).enumerate() {
            let column = index * PANEL_WIDTH;
            let used = PANEL_WIDTH.min(weights.count - column);
            for (first, rows) in (0..count).step_by(TILE_ROWS).zip(band.chunks(weights.len)) {
                let out = &mut out[first * weights.count + column..];
                // The results' memory is fetched while they are worked out.
                for at in (0..TILE_ROWS).map(|r| out.as_ptr().wrapping_add(r * weights.count)) {
                    _mm_prefetch::<_MM_HINT_T1>(at.cast());
                    _mm_prefetch::<_MM_HINT_T1>(at.wrapping_add(PANEL_WIDTH / 2).cast());
                }
                // SAFETY: this function has the instructions.
                unsafe { store_tile(tile(rows, panel), count - first, out, weights.count, used) };
            }
        }
    }
}

fn pack(weights: Rows<Block>) -> Vec<PanelBlock> {
    let mut panels = vec![PanelBlock::default(); weights.count.div_ceil(PANEL_WIDTH) * weights.len];
    for row in 0..weights.count {
        let (panel, column) = (row / PANEL_WIDTH, row % PANEL_WIDTH);
        for (packed, block) in panels[panel * weights.len..]
            .iter_mut()
            .zip(weights.row(row))
        {
            packed.half_scales[column] = block.half_scale;
            for (packed, quad) in packed.quads.iter_mut().zip(block.bytes.as_chunks::<4>().0) {
                packed[column] = u32::from_ne_bytes(quad.map(i8::cast_unsigned)) ^ 0x8080_8080;
            }
        }
    }
    panels
}

#[inline]
#[target_feature(enable = "avx512f")]
fn round_to_bytes(values: &[f32; BLOCK]) -> InputBlock {
    // SAFETY: 32 floats are two vectors.
    let [low, high] = unsafe { std::mem::transmute::<[f32; BLOCK], [__m512; 2]>(*values) };
    let peak = _mm512_reduce_max_ps(_mm512_max_ps(_mm512_abs_ps(low), _mm512_abs_ps(high)));
    let factor = _mm512_set1_ps(127.0 / peak.max(1e-30));
    let low = _mm512_cvtps_epi32(_mm512_mul_ps(low, factor));
    let high = _mm512_cvtps_epi32(_mm512_mul_ps(high, factor));
    let bytes = [_mm512_cvtsepi32_epi8(low), _mm512_cvtsepi32_epi8(high)];
    InputBlock {
        // SAFETY: both are 32 plain bytes.
        quads: unsafe { std::mem::transmute::<[__m128i; 2], [i32; QUADS]>(bytes) },
        scale: peak / 127.0,
        correction: -128 * _mm512_reduce_add_epi32(_mm512_add_epi32(low, high)),
    }
}

#[inline]
#[target_feature(enable = "avx512f,avx512bw,avx512vnni")]
fn tile(rows: &[[InputBlock; TILE_ROWS]], panel: &[PanelBlock]) -> [[Floats; 2]; TILE_ROWS] {
    // SAFETY: this function has the instructions, and each load is of half a panel's width.
    unsafe {
        let mut sums = [[Floats::splat(0.0); 2]; TILE_ROWS];
        for (inputs, weights) in rows.iter().zip(panel) {
            let mut dots = [[_mm512_setzero_si512(); 2]; TILE_ROWS];
            for (dots, input) in dots.iter_mut().zip(inputs) {
                *dots = [_mm512_set1_epi32(input.correction); 2];
            }
            for (quad, packed) in weights.quads.iter().enumerate() {
                let left = Floats::load_ints(packed.as_ptr().cast());
                let right = Floats::load_ints(packed[Floats::COUNT..].as_ptr().cast());
                for (dots, input) in dots.iter_mut().zip(inputs) {
                    let input = _mm512_set1_epi32(input.quads[quad]);
                    dots[0] = _mm512_dpbusd_epi32(dots[0], left, input);
                    dots[1] = _mm512_dpbusd_epi32(dots[1], right, input);
                }
            }
            for side in 0..2 {
                let scales =
                    Floats::load_halves(weights.half_scales[side * Floats::COUNT..].as_ptr());
                for ((sums, dots), input) in sums.iter_mut().zip(&dots).zip(inputs) {
                    let scales = scales.mul(Floats::splat(input.scale));
                    sums[side] = Floats::from_ints(dots[side]).mul_add(scales, sums[side]);
                }
            }
        }
        sums
    }
}
