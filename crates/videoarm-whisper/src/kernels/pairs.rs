//! Products in 16-bit integers on AVX2, which multiplies them two to a lane.
//!
//! Each row is scaled until its length as a vector is [`LENGTH`]. No value is then too large for
//! 16 bits and, by Cauchy-Schwarz, no sum too large for 32. The error is a tenth of q8_0's own.

use std::arch::x86_64::*;

use super::float::{Rows, TILE_ROWS, store_tile};

const LENGTH: f32 = 32_000.0;
const PANEL_WIDTH: usize = 16;
/// So many rows stay in the second-level cache while every panel passes over them.
const BAND_ROWS: usize = 12 * TILE_ROWS;

/// Two neighbouring values of each of a panel's rows.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
struct Step([i32; PANEL_WIDTH]);

/// `out[r][c] = inputs[r] · weights[c]`, where `read_weights(c, row)` fills in row `c`.
#[target_feature(enable = "avx2,fma,f16c")]
pub fn multiply(inputs: Rows<f32>, read_weights: &dyn Fn(usize, &mut [f32]), out: &mut [f32]) {
    let (steps, columns) = (inputs.len.div_ceil(2), out.len() / inputs.count);
    let mut panels = vec![Step::default(); columns.div_ceil(PANEL_WIDTH) * steps];
    let mut column_scales = vec![[0.0; PANEL_WIDTH]; columns.div_ceil(PANEL_WIDTH)];
    let (mut row, mut pairs) = (vec![0.0; inputs.len], vec![0; steps]);
    for column in 0..columns {
        let (panel, place) = (column / PANEL_WIDTH, column % PANEL_WIDTH);
        read_weights(column, &mut row);
        column_scales[panel][place] = round_to_pairs(&row, &mut pairs);
        for (step, &pair) in panels[panel * steps..].iter_mut().zip(&pairs) {
            step.0[place] = pair;
        }
    }

    let (mut band, mut row_scales) = (vec![0; BAND_ROWS * steps], [0.0; BAND_ROWS]);
    for (index, out) in out.chunks_mut(BAND_ROWS * columns).enumerate() {
        let count = out.len() / columns;
        for (row, pairs) in band.chunks_mut(steps).take(count).enumerate() {
            row_scales[row] = round_to_pairs(inputs.row(index * BAND_ROWS + row), pairs);
        }
        for (index, panel) in panels.chunks(steps).enumerate() {
            let column = index * PANEL_WIDTH;
            let used = PANEL_WIDTH.min(columns - column);
            // SAFETY: 16 floats are two vectors.
            let scales: [__m256; 2] = unsafe { std::mem::transmute(column_scales[index]) };
            for first in (0..count).step_by(TILE_ROWS) {
                let dots = tile(&band[first * steps..][..TILE_ROWS * steps], panel);
                let mut sums = [[_mm256_setzero_ps(); 2]; TILE_ROWS];
                for r in 0..TILE_ROWS {
                    for side in 0..2 {
                        let scale =
                            _mm256_mul_ps(scales[side], _mm256_set1_ps(row_scales[first + r]));
                        sums[r][side] = _mm256_mul_ps(_mm256_cvtepi32_ps(dots[r][side]), scale);
                    }
                }
                let out = &mut out[first * columns + column..];
                // SAFETY: this function has AVX2.
                unsafe { store_tile(sums, count - first, out, columns, used) };
            }
        }
    }
}

/// Returns what one unit of `pairs` is worth.
#[target_feature(enable = "avx2,fma")]
fn round_to_pairs(values: &[f32], pairs: &mut [i32]) -> f32 {
    let (parts, rest) = values.as_chunks::<16>();
    let mut squares = [0.0_f32; 16];
    for part in parts {
        for (square, value) in squares.iter_mut().zip(part) {
            *square = value.mul_add(*value, *square);
        }
    }
    let of_rest: f32 = rest.iter().map(|value| value * value).sum();
    let unit = (squares.iter().sum::<f32>() + of_rest).sqrt().max(1e-18) / LENGTH;

    let factor = _mm256_set1_ps(1.0 / unit);
    let (whole, last) = pairs.split_at_mut(parts.len() * 8);
    for (part, pairs) in parts.iter().zip(whole.as_chunks_mut::<8>().0) {
        // SAFETY: 16 floats are two vectors.
        let [low, high] = unsafe { std::mem::transmute::<[f32; 16], [__m256; 2]>(*part) };
        // This mixes the order, but in the same way on both sides of the product.
        let packed = _mm256_packs_epi32(
            _mm256_cvtps_epi32(_mm256_mul_ps(low, factor)),
            _mm256_cvtps_epi32(_mm256_mul_ps(high, factor)),
        );
        // SAFETY: both are 32 plain bytes.
        *pairs = unsafe { std::mem::transmute::<__m256i, [i32; 8]>(packed) };
    }
    for (two, pair) in rest.chunks(2).zip(last) {
        let round = |value: &f32| (value / unit).round() as i32;
        *pair = round(&two[0]) & 0xffff | two.get(1).map_or(0, round) << 16;
    }
    unit
}

#[inline]
#[target_feature(enable = "avx2")]
fn tile(rows: &[i32], panel: &[Step]) -> [[__m256i; 2]; TILE_ROWS] {
    assert_eq!(rows.len(), TILE_ROWS * panel.len());
    let mut dots = [[_mm256_setzero_si256(); 2]; TILE_ROWS];
    for (index, step) in panel.iter().enumerate() {
        // SAFETY: both are 64 plain bytes.
        let weights = unsafe { std::mem::transmute::<Step, [__m256i; 2]>(*step) };
        for (r, dots) in dots.iter_mut().enumerate() {
            // SAFETY: the length was checked above. A check here crowds the loop.
            let input = _mm256_set1_epi32(unsafe { *rows.get_unchecked(r * panel.len() + index) });
            for side in 0..2 {
                let products = _mm256_madd_epi16(weights[side], input);
                dots[side] = _mm256_add_epi32(dots[side], products);
            }
        }
    }
    dots
}
