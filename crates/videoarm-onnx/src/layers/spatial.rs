//! Operations that keep channels apart.

use rten_simd::ops::{BitOps, NumOps};
use rten_simd::{Isa, SimdOp};

use super::map::{Map, Pool, Window};

/// A depthwise convolution needs a multiple of this many channels: three vectors of any width.
pub(super) const DEPTHWISE_CHANNELS: usize = 48;

/// `weights` has a row of channels for each tap.
pub(super) fn depthwise(
    input: &Map,
    window: Window,
    (weights, bias): (&[f32], &[f32]),
    pool: &mut Pool,
) -> Map {
    let mut output = window.output(input, input.channels, pool);
    let convolution = Depthwise {
        input,
        window,
        weights,
        bias,
        output: &mut output,
    };
    convolution.dispatch();
    output
}

struct Depthwise<'a> {
    input: &'a Map,
    window: Window,
    weights: &'a [f32],
    bias: &'a [f32],
    output: &'a mut Map,
}

impl SimdOp for Depthwise<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        match self.input.channels.is_multiple_of(2 * DEPTHWISE_CHANNELS) {
            true => self.in_groups::<I, 6>(isa),
            false => self.in_groups::<I, 3>(isa),
        }
    }
}

impl Depthwise<'_> {
    #[inline(always)]
    fn in_groups<I: Isa, const VECTORS: usize>(self, isa: I) {
        let (ops, input, window) = (isa.f32(), self.input, self.window);
        let (channels, group) = (input.channels, VECTORS * ops.len());
        for (row, column, pixel) in self.output.pixels_mut() {
            let (rows, above) = window.down.at(row, input.height);
            let (columns, left) = window.across.at(column, input.width);
            for (first, output) in (0..).step_by(group).zip(pixel.chunks_exact_mut(group)) {
                let mut sums = ops.load_many::<VECTORS>(&self.bias[first..]);
                for (tap_row, row) in (above..).zip(rows.clone()) {
                    let values = input.pixels(row, columns.clone());
                    let weights = &self.weights[(tap_row * window.across.size + left) * channels..];
                    for tap in 0..columns.len() {
                        let at = tap * channels + first;
                        let values = ops.load_many::<VECTORS>(&values[at..]);
                        let weights = ops.load_many::<VECTORS>(&weights[at..]);
                        for vector in 0..VECTORS {
                            sums[vector] =
                                ops.mul_add(values[vector], weights[vector], sums[vector]);
                        }
                    }
                }
                for (sum, output) in sums.into_iter().zip(output.chunks_exact_mut(ops.len())) {
                    ops.store(sum, output);
                }
            }
        }
    }
}

/// Folds the pixels under each place of the window, padding aside.
pub(super) fn pooled(
    input: &Map,
    window: Window,
    (start, fold): (f32, impl Fn(f32, f32) -> f32),
    pool: &mut Pool,
) -> Map {
    let mut output = window.output(input, input.channels, pool);
    for (row, column, pixel) in output.pixels_mut() {
        pixel.fill(start);
        let (columns, _) = window.across.at(column, input.width);
        for row in window.down.at(row, input.height).0 {
            let others = input.pixels(row, columns.clone());
            for other in others.chunks_exact(input.channels) {
                (pixel.iter_mut().zip(other)).for_each(|(own, &other)| *own = fold(*own, other));
            }
        }
    }
    output
}

/// Combines each value of `whole` with that of `other`, which has the same shape or one pixel.
pub(super) fn combined(
    whole: &Map,
    other: &Map,
    combine: impl Fn(f32, f32) -> f32,
    pool: &mut Pool,
) -> Map {
    let mut output = pool.take(whole.height, whole.width, whole.channels);
    let (other, values) = (other.values(), whole.values());
    let parts = output.values_mut().chunks_exact_mut(other.len());
    for (output, values) in parts.zip(values.chunks_exact(other.len())) {
        for (output, (&value, &other)) in output.iter_mut().zip(values.iter().zip(other)) {
            *output = combine(value, other);
        }
    }
    output
}

/// The channels of all `inputs`, which have one size.
pub(super) fn stacked(inputs: &[&Map], pool: &mut Pool) -> Map {
    let channels = inputs.iter().map(|input| input.channels).sum();
    let mut output = pool.take(inputs[0].height, inputs[0].width, channels);
    for (row, column, pixel) in output.pixels_mut() {
        let mut first = 0;
        for input in inputs {
            pixel[first..][..input.channels].copy_from_slice(input.pixels(row, column..column + 1));
            first += input.channels;
        }
    }
    output
}

/// Makes each pixel a square of `factor` by `factor`. If it `unfolds`, each of those gets its own
/// part of the channels, and otherwise a copy of all.
pub(super) fn enlarged(input: &Map, factor: usize, unfolds: bool, pool: &mut Pool) -> Map {
    let channels = input.channels / if unfolds { factor * factor } else { 1 };
    let mut output = pool.take(input.height * factor, input.width * factor, channels);
    let rows = output.values_mut();
    for (row, values) in (rows.chunks_exact_mut(input.width * factor * channels)).enumerate() {
        let sources = input.pixels(row / factor, 0..input.width);
        let squares = values.chunks_exact_mut(factor * channels);
        for (square, source) in squares.zip(sources.chunks_exact(input.channels)) {
            match unfolds {
                true => {
                    square.copy_from_slice(&source[row % factor * square.len()..][..square.len()])
                }
                false => {
                    (square.chunks_exact_mut(channels)).for_each(|to| to.copy_from_slice(source))
                }
            }
        }
    }
    output
}
