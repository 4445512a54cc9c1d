//! Products with q8_0 weights on AVX-512 VNNI, at three times the speed of single precision.
//!
//! The arithmetic is ggml's own: inputs too are rounded to bytes, with a scale for each 32.

use std::arch::x86_64::*;

use super::float::{Rows, TILE_ROWS, store_tile};

pub const BLOCK: usize = 32;
const PANEL_WIDTH: usize = 32;
/// One instruction multiplies four neighbouring bytes.
const QUADS: usize = BLOCK / 4;

/// ggml's `block_q8_0`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct WeightBlock {
    pub half_scale: u16,
    pub quads: [[u8; 4]; QUADS],
}

#[derive(Clone, Copy)]
struct InputBlock {
    quads: [i32; QUADS],
    scale: f32,
    /// Takes back the 128 that is added to each weight, as the instruction wants them unsigned.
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
#[target_feature(enable = "avx512f,avx512vnni")]
pub fn multiply(inputs: Rows<f32>, weights: Rows<WeightBlock>, out: &mut [f32]) {
    // So many rows stay in the second-level cache while every panel passes over them.
    const BAND_ROWS: usize = 32 * TILE_ROWS;
    assert_eq!(inputs.len, weights.len * BLOCK);
    let panels = pack(weights);
    let mut band = Vec::new();
    for (index, out) in out.chunks_mut(BAND_ROWS * weights.count).enumerate() {
        band.clear();
        for row in (index * BAND_ROWS..inputs.count).take(BAND_ROWS) {
            for values in inputs.row(row).as_chunks().0 {
                band.push(round_to_bytes(values));
            }
        }
        let band = Rows::dense(&band, weights.len);
        for (index, panel) in panels.chunks(weights.len).enumerate() {
            let column = index * PANEL_WIDTH;
            let used = PANEL_WIDTH.min(weights.count - column);
            for first in (0..band.count).step_by(TILE_ROWS) {
                let rows = std::array::from_fn(|r| band.row((first + r).min(band.count - 1)));
                let sums = tile(rows, panel);
                let out = &mut out[first * weights.count + column..];
                // SAFETY: this function has AVX-512.
                unsafe { store_tile(sums, band.count - first, out, weights.count, used) };
            }
        }
    }
}

fn pack(weights: Rows<WeightBlock>) -> Vec<PanelBlock> {
    let mut panels = vec![PanelBlock::default(); weights.count.div_ceil(PANEL_WIDTH) * weights.len];
    for row in 0..weights.count {
        let (panel, column) = (row / PANEL_WIDTH, row % PANEL_WIDTH);
        for (packed, block) in panels[panel * weights.len..]
            .iter_mut()
            .zip(weights.row(row))
        {
            packed.half_scales[column] = block.half_scale;
            for (packed, quad) in packed.quads.iter_mut().zip(block.quads) {
                packed[column] = u32::from_ne_bytes(quad) ^ 0x8080_8080;
            }
        }
    }
    panels
}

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
#[target_feature(enable = "avx512f,avx512vnni")]
fn tile(rows: [&[InputBlock]; TILE_ROWS], panel: &[PanelBlock]) -> [[__m512; 2]; TILE_ROWS] {
    let mut sums = [[_mm512_setzero_ps(); 2]; TILE_ROWS];
    for (index, weights) in panel.iter().enumerate() {
        let mut dots = [[_mm512_setzero_si512(); 2]; TILE_ROWS];
        for r in 0..TILE_ROWS {
            dots[r] = [_mm512_set1_epi32(rows[r][index].correction); 2];
        }
        for (quad, packed) in weights.quads.iter().enumerate() {
            // SAFETY: both are 128 plain bytes.
            let packed = unsafe { std::mem::transmute::<[u32; 32], [__m512i; 2]>(*packed) };
            for r in 0..TILE_ROWS {
                let input = _mm512_set1_epi32(rows[r][index].quads[quad]);
                for side in 0..2 {
                    dots[r][side] = _mm512_dpbusd_epi32(dots[r][side], packed[side], input);
                }
            }
        }
        // SAFETY: both are 64 plain bytes.
        let halves = unsafe { std::mem::transmute::<[u16; 32], [__m256i; 2]>(weights.half_scales) };
        let scales = [_mm512_cvtph_ps(halves[0]), _mm512_cvtph_ps(halves[1])];
        for r in 0..TILE_ROWS {
            for side in 0..2 {
                let scale = _mm512_mul_ps(scales[side], _mm512_set1_ps(rows[r][index].scale));
                let dot = _mm512_cvtepi32_ps(dots[r][side]);
                sums[r][side] = _mm512_fmadd_ps(dot, scale, sums[r][side]);
            }
        }
    }
    sums
}
