//! Each kernel that this processor can run, against plain loops, at sizes that leave remainders.

use videoarm_testkit::skip_for_processor;

use super::attention::{HEAD_WIDTH, Packed, Source};
use super::instructions::Instructions;
use super::logits::DEPTH_STEP;
use super::pairs::TILE_ROWS;
use super::q8::{BLOCK, Block};
use super::rows::Rows;

/// The sets that this processor has. It records a skip for each of the others.
pub(super) fn instruction_sets() -> Vec<Instructions> {
    let sets = Vec::from_iter(Instructions::available());
    for name in ["AVX2", "AVX-512", "AVX-512 VNNI"] {
        if !sets.iter().any(|set| set.name() == name) {
            skip_for_processor(name);
        }
    }
    sets
}

/// Values between -1 and 1 with no pattern.
pub(super) fn noise(count: usize, seed: f64) -> Vec<f32> {
    let value = |index: usize| ((index as f64 + seed) * 12.9898).sin();
    (0..count)
        .map(|index| (value(index) * 43_758.5).fract() as f32)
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

#[track_caller]
pub(super) fn assert_close(found: &[f32], expected: &[f32], tolerance: f32) {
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

/// Random q8_0 weights, and the same as floats.
fn byte_weights(count: usize) -> (Vec<Block>, Vec<f32>) {
    let (mut blocks, mut floats) = (Vec::new(), Vec::new());
    for (index, values) in noise(count, 2.5).as_chunks::<BLOCK>().0.iter().enumerate() {
        let half_scale = to_half(0.002 * (1 + index % 4) as f32);
        let bytes = values.map(|value| (value * 127.0) as i8);
        floats.extend(bytes.map(|byte| f32::from(byte) * from_half(half_scale)));
        blocks.push(Block { half_scale, bytes });
    }
    (blocks, floats)
}

fn reader(values: &[f32]) -> impl Fn(usize, &mut [f32]) {
    |index, row| row.copy_from_slice(&values[index * row.len()..][..row.len()])
}

#[test]
fn products_match_plain_loops() {
    let (mut inputs, mut weights) = (noise(85 * 51, 1.0), noise(71 * 51, 2.5));
    // The hardest rows for integers: nothing, all in one value, and the same on both sides.
    inputs[..102].fill(0.0);
    inputs[60] = -3.0;
    weights[..153].copy_from_slice(&inputs[..153]);
    for instructions in instruction_sets() {
        let mut out = vec![f32::NAN; 85 * 71];
        instructions.multiply(&reader(&inputs), &reader(&weights), 51, 71, &mut out);
        assert_close(&out, &product(&inputs, &weights, 51), 2e-3);
    }
}

#[test]
fn integer_products_match_plain_loops_within_rounding() {
    let Some(vnni) = Instructions::available().find(|set| set.name() == "AVX-512 VNNI") else {
        return skip_for_processor("AVX-512 VNNI");
    };
    let mut inputs = noise(199 * 96, 1.0);
    inputs[..32].fill(0.0);
    let (blocks, weights) = byte_weights(45 * 96);
    let mut out = vec![f32::NAN; 199 * 45];
    assert!(vnni.multiply_bytes(Rows::new(&inputs, 96), Rows::new(&blocks, 3), &mut out));
    assert_close(&out, &product(&inputs, &weights, 96), 0.05);
}

#[test]
fn one_row_s_products_match_plain_loops() {
    let (blocks, weights) = byte_weights(45 * 96);
    for instructions in instruction_sets() {
        for input in [noise(96, 1.0), vec![0.0; 96]] {
            let mut out = vec![f32::NAN; 45];
            instructions.multiply_one_row(&input, Rows::new(&blocks, 3), &mut out);
            assert_close(&out, &product(&input, &weights, 96), 1e-3);
        }
    }
}

#[test]
fn the_likeliest_tokens_and_the_special_ones_are_scored_exactly() {
    let (depth, texts) = (2 * DEPTH_STEP, 300);
    let (blocks, weights) = byte_weights((texts + 5) * depth);
    let input = noise(depth, 1.0);
    let expected = product(&input, &weights, depth);
    let best = expected[..texts].iter().copied().fold(f32::MIN, f32::max);
    for instructions in instruction_sets() {
        let coarse = instructions.coarse_vocabulary(&reader(&weights), depth, texts);
        let mut out = vec![f32::NAN; texts + 5];
        instructions.logits(
            &coarse,
            &input,
            Rows::new(&blocks, depth / BLOCK),
            &[],
            &mut out,
        );
        assert_close(&out, &expected, 1.5);
        for token in (0..out.len()).filter(|&at| at >= texts || expected[at] > best - 5.0) {
            assert_close(&[out[token]], &[expected[token]], 2e-3);
        }
    }
}

#[test]
fn the_likeliest_tokens_after_suppression_are_scored_exactly() {
    let (depth, texts, suppressed) = (2 * DEPTH_STEP, 300, 17);
    let (blocks, weights) = byte_weights(texts * depth);
    // An input along one token's weights puts it far ahead, as music does for `[`.
    let row = &weights[suppressed * depth..][..depth];
    let length = dot(row, row);
    let input = Vec::from_iter(row.iter().map(|weight| weight * 40.0 / length));
    let expected = product(&input, &weights, depth);
    let others = (0..texts).filter(|&token| token != suppressed);
    let best = others.map(|token| expected[token]).fold(f32::MIN, f32::max);
    assert!(expected[suppressed] > best + 10.0);
    for instructions in instruction_sets() {
        let coarse = instructions.coarse_vocabulary(&reader(&weights), depth, texts);
        let (rows, mut out) = (Rows::new(&blocks, depth / BLOCK), vec![f32::NAN; texts]);
        instructions.logits(&coarse, &input, rows, &[suppressed], &mut out);
        for token in (0..texts).filter(|&token| expected[token] > best - 5.0) {
            assert_close(&[out[token]], &[expected[token]], 5e-3);
        }
    }
}

#[test]
fn gelu_matches_its_definition() {
    let mut values = Vec::from_iter(noise(35, 1.0).iter().map(|value| value * 6.0));
    values.extend([0.0, -1e4, 1e3]);
    let gelu = |x: &f32| 0.5 * x * (1.0 + (0.797_884_6 * (x + 0.044_715 * x.powi(3))).tanh());
    for instructions in instruction_sets() {
        let mut out = values.clone();
        instructions.gelu(&mut out);
        assert_close(&out, &Vec::from_iter(values.iter().map(gelu)), 1e-4);
    }
}

fn attended<T: Packed, const TILE: usize>(
    instructions: Instructions,
    source: Source,
    queries: &[f32],
) -> Vec<f32> {
    let mut out = vec![f32::NAN; queries.len()];
    for head in 0..source.keys.len / HEAD_WIDTH {
        let head = instructions.pack_head::<T>(source, head);
        instructions.attend::<T, TILE>(&head, Rows::new(queries, source.keys.len), &mut out);
    }
    out
}

#[test]
fn attention_matches_plain_loops() {
    let (width, positions, scale) = (2 * HEAD_WIDTH, 45, 0.7);
    let halves = |seed| Vec::from_iter(noise(positions * width, seed).into_iter().map(to_half));
    let (keys, values) = (halves(3.25), halves(7.75));
    let head_of = |rows: &[u16], position: usize, head: usize| -> Vec<_> {
        let head = &rows[position * width + head % 2 * HEAD_WIDTH..][..HEAD_WIDTH];
        head.iter().copied().map(from_half).collect()
    };
    let source = Source {
        keys: Rows::new(&keys, width),
        values: Rows::new(&values, width),
        scale,
    };
    let sets = instruction_sets();
    for count in [0, 1, 3, 29] {
        let queries = noise(count * width, 0.5);
        let mut expected = Vec::new();
        for (head, query) in queries.chunks(HEAD_WIDTH).enumerate() {
            let weight = |position| (dot(query, &head_of(&keys, position, head)) * scale).exp();
            let total: f32 = (0..positions).map(weight).sum();
            let mut sums = [0.0; HEAD_WIDTH];
            for position in 0..positions {
                for (sum, value) in sums.iter_mut().zip(head_of(&values, position, head)) {
                    *sum += value * weight(position) / total;
                }
            }
            expected.extend(sums);
        }
        for &instructions in &sets {
            // Keys and values are rounded to 12 bits for the encoder, and to 8 for the decoder.
            let encoder = attended::<i32, TILE_ROWS>(instructions, source, &queries);
            assert_close(&encoder, &expected, 1.5e-3);
            let decoder = attended::<[i8; 2], 1>(instructions, source, &queries);
            assert_close(&decoder, &expected, 2e-2);
        }
    }
}
