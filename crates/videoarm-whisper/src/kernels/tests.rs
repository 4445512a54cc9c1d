//! Each kernel that this processor can run, against plain loops, at sizes that leave remainders.

use super::attention::{Attention, HEAD};
use super::float::Rows;
use super::{Instructions, integer};

/// Values between -1 and 1 with no pattern.
fn noise(count: usize, seed: f32) -> Vec<f32> {
    let value = |index: usize| ((index as f32 + seed) * 12.9898).sin();
    (0..count)
        .map(|index| (value(index) * 437.5).fract())
        .collect()
}

fn dot(left: &[f32], right: &[f32]) -> f32 {
    left.iter().zip(right).map(|(a, b)| a * b).sum()
}

fn product(inputs: &[f32], weights: &[f32], depth: usize) -> Vec<f32> {
    let rows = inputs.chunks(depth);
    rows.flat_map(|input| weights.chunks(depth).map(move |row| dot(input, row)))
        .collect()
}

fn assert_close(found: &[f32], expected: &[f32], tolerance: f32) {
    assert_eq!(found.len(), expected.len());
    for (index, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!(
            (found - expected).abs() < tolerance,
            "at {index}: {found}, not {expected}"
        );
    }
}

fn to_half(value: f32) -> u16 {
    // SAFETY: a function of one number.
    unsafe { whisper_rs_sys::ggml_fp32_to_fp16(value) }
}

fn from_half(half: u16) -> f32 {
    // SAFETY: a function of one number.
    unsafe { whisper_rs_sys::ggml_fp16_to_fp32(half) }
}

#[test]
fn products_match_plain_loops() {
    let (mut inputs, mut weights) = (noise(85 * 51, 1.0), noise(71 * 51, 2.5));
    // The hardest rows for integers: nothing, all in one value, and the same on both sides.
    inputs[..102].fill(0.0);
    inputs[60] = -3.0;
    weights[..153].copy_from_slice(&inputs[..153]);
    for instructions in Instructions::available() {
        let mut out = vec![f32::NAN; 85 * 71];
        let read =
            |index: usize, row: &mut [f32]| row.copy_from_slice(&weights[index * 51..][..51]);
        instructions.multiply(Rows::dense(&inputs, 51), &read, &mut out);
        let rounds = instructions == Instructions::Avx2;
        let tolerance = if rounds { 2e-3 } else { 1e-4 };
        assert_close(&out, &product(&inputs, &weights, 51), tolerance);
    }
}

#[test]
fn integer_products_match_plain_loops_within_rounding() {
    if !Instructions::available().any(|found| found == Instructions::Avx512Vnni) {
        eprintln!("skipped: this processor has no AVX-512 VNNI");
        return;
    }
    let mut inputs = noise(199 * 96, 1.0);
    inputs[..32].fill(0.0);
    let (mut blocks, mut weights) = (Vec::new(), Vec::new());
    for (index, values) in noise(45 * 96, 2.5).chunks(32).enumerate() {
        let half_scale = to_half(0.002 * (1 + index % 4) as f32);
        let bytes: Vec<_> = values.iter().map(|value| (value * 127.0) as i8).collect();
        weights.extend(
            bytes
                .iter()
                .map(|&byte| f32::from(byte) * from_half(half_scale)),
        );
        let quads = std::array::from_fn(|quad| std::array::from_fn(|i| bytes[4 * quad + i] as u8));
        blocks.push(integer::WeightBlock { half_scale, quads });
    }
    let mut out = vec![f32::NAN; 199 * 45];
    // SAFETY: the processor has VNNI.
    unsafe { integer::multiply(Rows::dense(&inputs, 96), Rows::dense(&blocks, 3), &mut out) };
    assert_close(&out, &product(&inputs, &weights, 96), 0.05);
}

#[test]
fn attention_matches_plain_loops() {
    let (width, positions, scale) = (2 * HEAD, 45, 0.7);
    let halves = |seed| -> Vec<_> {
        noise(positions * width, seed)
            .into_iter()
            .map(to_half)
            .collect()
    };
    let (keys, values) = (halves(3.25), halves(7.75));
    let head_of = |rows: &[u16], position: usize, head: usize| -> Vec<_> {
        let head = &rows[position * width + head % 2 * HEAD..][..HEAD];
        head.iter().copied().map(from_half).collect()
    };
    for count in [0, 1, 3, 29] {
        let queries = noise(count * width, 0.5);
        let mut expected = Vec::new();
        for (head, query) in queries.chunks(HEAD).enumerate() {
            let weight = |position| (dot(query, &head_of(&keys, position, head)) * scale).exp();
            let total: f32 = (0..positions).map(weight).sum();
            let mut sums = [0.0; HEAD];
            for position in 0..positions {
                for (sum, value) in sums.iter_mut().zip(head_of(&values, position, head)) {
                    *sum += value * weight(position) / total;
                }
            }
            expected.extend(sums);
        }
        for instructions in Instructions::available() {
            let attention = Attention {
                queries: Rows::dense(&queries, width),
                keys: Rows::dense(&keys, width),
                values: Rows::dense(&values, width),
                scale,
            };
            let mut out = vec![f32::NAN; count * width];
            instructions.attend(attention, &mut out);
            assert_close(&out, &expected, 1e-4);
        }
    }
}
