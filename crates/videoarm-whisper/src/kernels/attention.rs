//! Unmasked attention in integers, one head at a time.
//!
//! A head's keys and values are rounded once, each channel across its own range: to 12 bits for
//! the encoder, and to bytes for the decoder, which reads them again for every token. Both
//! products then go through [`pairs::tile`], a few queries at a time, so that the scores never
//! leave the cache. Each row of queries, keys, values and output holds every head in turn.

use std::f32::consts::LOG2_E;

use super::lanes::Lanes;
use super::pairs::{self, Stored};
use super::rows::{Aligned, Rows};

/// The channels of one attention head, which are the same in every size of Whisper.
pub(crate) const HEAD_WIDTH: usize = 64;
/// This many tiles of queries share a panel while it is in the first-level cache.
const BAND_TILES: usize = 4;
/// A query's weights are scaled to add up to this at most, so that no sum of weighted values
/// passes 32 bits.
const MAX_WEIGHT_SUM: f32 = 1_000_000.0;

/// A form that keys and values are rounded to.
pub(crate) trait Packed: Stored {
    /// The greatest magnitude.
    const LIMIT: f32;
}

impl Packed for i32 {
    const LIMIT: f32 = 2047.0;
}

impl Packed for [i8; 2] {
    const LIMIT: f32 = 127.0;
}

/// What the queries attend to, in half precision.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    pub(crate) keys: Rows<'a, u16>,
    pub(crate) values: Rows<'a, u16>,
    /// What each score is multiplied by.
    pub(crate) scale: f32,
}

/// One head of a [`Source`], packed into panels.
pub(crate) struct Head<T> {
    /// Where its channels start in a row.
    offset: usize,
    positions: usize,
    scale: f32,
    /// A panel holds every channel of a few positions.
    keys: Aligned<T>,
    key_channels: Channels,
    /// A panel holds every position of a few channels.
    values: Aligned<T>,
    value_channels: Channels,
}

/// How each channel is quantized: a value is its `centre`, plus a multiple of its `unit`.
struct Channels {
    centres: [f32; HEAD_WIDTH],
    units: [f32; HEAD_WIDTH],
    units_per_one: [f32; HEAD_WIDTH],
}

impl Channels {
    /// # Safety
    /// The processor must have `V`'s instructions.
    #[inline(always)]
    unsafe fn measure<V: Lanes>(rows: Rows<u16>, offset: usize, limit: f32) -> Self {
        let (mut lows, mut highs) = ([f32::MAX; HEAD_WIDTH], [f32::MIN; HEAD_WIDTH]);
        for position in 0..rows.count {
            let halves = &rows.row(position)[offset..][..HEAD_WIDTH];
            for part in 0..HEAD_WIDTH / V::COUNT {
                // SAFETY: the caller vouches for the instructions; all are `HEAD_WIDTH` long.
                unsafe {
                    let at = part * V::COUNT;
                    let values = V::load_halves(halves.as_ptr().add(at));
                    let (low, high) = (lows.as_mut_ptr().add(at), highs.as_mut_ptr().add(at));
                    V::load(low).min(values).store(low);
                    V::load(high).max(values).store(high);
                }
            }
        }
        // A little slack keeps rounding errors from passing the limit.
        let unit = |at: usize| ((highs[at] - lows[at]) * 0.5005).max(1e-18) / limit;
        Self {
            centres: std::array::from_fn(|at| lows[at].midpoint(highs[at])),
            units: std::array::from_fn(unit),
            units_per_one: std::array::from_fn(|at| unit(at).recip()),
        }
    }

    /// The vector of channels from `at` on, in units.
    ///
    /// # Safety
    /// The processor must have `V`'s instructions.
    #[inline(always)]
    unsafe fn in_units<V: Lanes>(&self, halves: &[u16], at: usize) -> V {
        // SAFETY: the caller vouches for the instructions, and each slice holds a vector.
        unsafe {
            V::load_halves(halves[at..][..V::COUNT].as_ptr())
                .sub(V::load(self.centres[at..][..V::COUNT].as_ptr()))
                .mul(V::load(self.units_per_one[at..][..V::COUNT].as_ptr()))
        }
    }
}

impl<T: Packed> Head<T> {
    /// # Safety
    /// The processor must have `V`'s instructions.
    #[inline(always)]
    pub(crate) unsafe fn pack<V: Lanes>(source: Source, head: usize) -> Self {
        let (offset, positions, width) = (head * HEAD_WIDTH, source.keys.count, 2 * V::COUNT);
        let steps = positions.next_multiple_of(width) / 2;
        let mut keys = Aligned::zeros(steps * HEAD_WIDTH);
        let mut values = Aligned::<T>::zeros(steps * HEAD_WIDTH);
        let mut pairs = [0; HEAD_WIDTH];
        // SAFETY: the caller vouches for the instructions, and `pairs` has room for each store.
        unsafe {
            let key_channels = Channels::measure::<V>(source.keys, offset, T::LIMIT);
            for position in 0..positions {
                let key = &source.keys.row(position)[offset..];
                for part in 0..HEAD_WIDTH / width {
                    let low = key_channels.in_units::<V>(key, part * width);
                    let high = key_channels.in_units::<V>(key, part * width + V::COUNT);
                    V::store_ints(low.pair_with(high), pairs.as_mut_ptr().add(part * V::COUNT));
                }
                pairs::set_column(&mut keys, width, position, &pairs[..HEAD_WIDTH / 2]);
            }

            let value_channels = Channels::measure::<V>(source.values, offset, T::LIMIT);
            for step in 0..steps {
                // As the weights will be, each position is paired with the one a vector further
                // on. Those past the end have no weight, so any value will do.
                let position = step / V::COUNT * width + step % V::COUNT;
                let low = &source.values.row(position.min(positions - 1))[offset..];
                let high = &source.values.row((position + V::COUNT).min(positions - 1))[offset..];
                for part in 0..HEAD_WIDTH / V::COUNT {
                    let at = part * V::COUNT;
                    let low = value_channels.in_units::<V>(low, at);
                    let both = low.pair_with(value_channels.in_units(high, at));
                    V::store_ints(both, pairs.as_mut_ptr().add(at));
                }
                for (panel, pairs) in pairs.chunks_exact(width).enumerate() {
                    let places = &mut values[(panel * steps + step) * width..][..width];
                    for (place, &pair) in places.iter_mut().zip(pairs) {
                        *place = T::from_pair(pair);
                    }
                }
            }
            Self {
                offset,
                positions,
                scale: source.scale,
                keys,
                key_channels,
                values,
                value_channels,
            }
        }
    }

    /// Writes this head's part of each row of `out`, `TILE` queries at a time.
    ///
    /// # Safety
    /// The processor must have `V`'s instructions.
    #[inline(always)]
    pub(crate) unsafe fn attend<V: Lanes, const TILE: usize>(
        &self,
        queries: Rows<f32>,
        out: &mut [f32],
    ) {
        const QUERY_STEPS: usize = HEAD_WIDTH / 2;
        let (width, band_rows) = (2 * V::COUNT, queries.count.clamp(1, BAND_TILES * TILE));
        let (padded, room) = (
            self.positions.next_multiple_of(width),
            band_rows.next_multiple_of(TILE),
        );
        let mut query_pairs = Aligned::zeros(room * QUERY_STEPS);
        let mut scores = Aligned::zeros(room * padded);
        let mut weight_pairs = Aligned::zeros(room * padded / 2);
        // For each query, the quantization scale: first of its scores, then of its weights.
        let mut units = vec![0.0; room];
        // SAFETY: the caller vouches for the instructions, and each slice read holds a vector.
        unsafe {
            for start in (0..queries.count).step_by(band_rows) {
                let count = band_rows.min(queries.count - start);
                for (r, pairs) in query_pairs.chunks_mut(QUERY_STEPS).take(count).enumerate() {
                    // The keys' centres add the same to all of a query's scores, which softmax
                    // ignores.
                    let mut query = self.key_channels.units;
                    let values = &queries.row(start + r)[self.offset..][..HEAD_WIDTH];
                    for (scaled, value) in query.iter_mut().zip(values) {
                        *scaled *= value;
                    }
                    units[r] = pairs::round_row::<V>(&query, pairs) * self.scale;
                }
                for (index, panel) in self.keys.chunks(QUERY_STEPS * width).enumerate() {
                    for first in (0..count).step_by(TILE) {
                        let dots =
                            pairs::tile::<V, T, TILE>(&query_pairs[first * QUERY_STEPS..], panel);
                        let scores = &mut scores[first * padded + index * width..];
                        pairs::store_tile(dots, TILE, scores, padded, width);
                    }
                }
                let rows = (scores.chunks_mut(padded)).zip(weight_pairs.chunks_mut(padded / 2));
                for ((scores, weights), unit) in rows.zip(&mut units).take(count) {
                    scores[self.positions..].fill(f32::NEG_INFINITY);
                    *unit = softmax::<V>(scores, *unit, weights);
                }
                for (index, panel) in self.values.chunks(padded / 2 * width).enumerate() {
                    for first in (0..count).step_by(TILE) {
                        let mut sums =
                            pairs::tile::<V, T, TILE>(&weight_pairs[first * padded / 2..], panel);
                        for (sums, &unit) in sums.iter_mut().zip(&units[first..][..TILE]) {
                            for (side, sum) in sums.iter_mut().enumerate() {
                                let at = index * width + side * V::COUNT;
                                let units = V::load(self.value_channels.units[at..].as_ptr());
                                let centres = V::load(self.value_channels.centres[at..].as_ptr());
                                *sum = sum.mul_add(units.mul(V::splat(unit)), centres);
                            }
                        }
                        let at = (start + first) * queries.len + self.offset + index * width;
                        pairs::store_tile(sums, count - first, &mut out[at..], queries.len, width);
                    }
                }
            }
        }
    }
}

/// Turns scores with the quantization scale `unit` into pairs of weights, and returns the weights'
/// scale. The row's length is a multiple of two vectors.
///
/// # Safety
/// The processor must have `V`'s instructions.
#[inline(always)]
unsafe fn softmax<V: Lanes>(scores: &mut [f32], unit: f32, weights: &mut [i32]) -> f32 {
    // SAFETY: the caller vouches for the instructions, and the parts are whole vectors.
    unsafe {
        let mut peaks = [V::splat(f32::NEG_INFINITY); 2];
        for part in scores.chunks_exact(2 * V::COUNT) {
            peaks[0] = peaks[0].max(V::load(part.as_ptr()));
            peaks[1] = peaks[1].max(V::load(part.as_ptr().add(V::COUNT)));
        }
        let scale = (unit * LOG2_E).max(f32::MIN_POSITIVE);
        let shift = V::splat(-peaks[0].max(peaks[1]).greatest() * scale);
        let mut totals = V::splat(0.0);
        for part in scores.chunks_exact_mut(V::COUNT) {
            let power = V::load(part.as_ptr()).mul_add(V::splat(scale), shift);
            let weights = power.exp2();
            weights.store(part.as_mut_ptr());
            totals = totals.add(weights);
        }
        // The greatest weight is now about 1.
        let total = totals.sum();
        let factor = (MAX_WEIGHT_SUM / total).min(32_000.0);
        pairs::scale_to_pairs::<V>(scores, factor, weights);
        (factor * total).recip()
    }
}
