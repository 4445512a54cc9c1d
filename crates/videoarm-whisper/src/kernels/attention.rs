//! Unmasked attention over keys and values in half precision.
//!
//! Each row of queries, keys, values and output holds every head's 64 values in turn.

use super::float::{Rows, TILE_ROWS, multiply_panel, set_column};
use super::lanes::{Aligned, Lanes};

/// The same in every size of Whisper.
pub const HEAD: usize = 64;

#[derive(Clone, Copy)]
pub struct Attention<'a> {
    pub queries: Rows<'a, f32>,
    pub keys: Rows<'a, u16>,
    pub values: Rows<'a, u16>,
    pub scale: f32,
}

/// # Safety
/// The processor must have `V`'s instructions.
#[inline(always)]
pub unsafe fn attend<V: Lanes>(attention: Attention, out: &mut [f32]) {
    let width = attention.queries.len;
    assert!(attention.keys.len == width && attention.values.len == width);
    if attention.queries.count >= 2 * TILE_ROWS {
        for head in (0..width).step_by(HEAD) {
            unsafe { attend_with_head::<V>(attention, head, out) };
        }
    } else {
        for (query, out) in out.chunks_exact_mut(width).enumerate() {
            unsafe { attend_with_query::<V>(attention, attention.queries.row(query), out) };
        }
    }
}

/// For the encoder's many queries: two matrix products, a few queries at a time, so that the
/// scores never leave the cache. `head` is the head's place in a row.
#[inline(always)]
unsafe fn attend_with_head<V: Lanes>(attention: Attention, head: usize, out: &mut [f32]) {
    const BAND_ROWS: usize = 4 * TILE_ROWS;
    let Attention { queries, keys, .. } = attention;
    let width = 2 * V::COUNT;
    let padded = keys.count.next_multiple_of(width);
    let mut key_panels = Aligned::zeros(padded * HEAD);
    let mut value_panels = Aligned::zeros(keys.count * HEAD);
    for key in 0..keys.count {
        let row = unsafe { widen::<V>(&keys.row(key)[head..]) };
        let panel = &mut key_panels[key / width * width * HEAD..];
        set_column(panel, width, key % width, &row);
        let row = unsafe { widen::<V>(&attention.values.row(key)[head..]) };
        for (panel, part) in row.chunks_exact(width).enumerate() {
            value_panels[(panel * keys.count + key) * width..][..width].copy_from_slice(part);
        }
    }

    let mut scores = Aligned::zeros(BAND_ROWS * padded);
    for first in (0..queries.count).step_by(BAND_ROWS) {
        let band = Rows {
            values: &queries.values[first * queries.stride + head..],
            count: BAND_ROWS.min(queries.count - first),
            len: HEAD,
            stride: queries.stride,
        };
        for (index, panel) in key_panels.chunks_exact(width * HEAD).enumerate() {
            let scores = &mut scores[index * width..];
            unsafe { multiply_panel::<V>(band, panel, scores, padded, width) };
        }
        for row in scores.chunks_exact_mut(padded).take(band.count) {
            unsafe { softmax::<V>(row, keys.count, attention.scale) };
        }
        let weights = Rows {
            values: &scores,
            count: band.count,
            len: keys.count,
            stride: padded,
        };
        for (index, panel) in value_panels.chunks_exact(keys.count * width).enumerate() {
            let out = &mut out[first * queries.len + head + index * width..];
            unsafe { multiply_panel::<V>(weights, panel, out, queries.len, width) };
        }
    }
}

/// For the decoder's one query, where memory sets the speed: one straight pass over the keys
/// and one over the values.
#[inline(always)]
unsafe fn attend_with_query<V: Lanes>(attention: Attention, query: &[f32], out: &mut [f32]) {
    let Attention { keys, values, .. } = attention;
    let padded = keys.count.next_multiple_of(V::COUNT);
    let heads = query.len() / HEAD;
    let mut scores = Aligned::zeros(heads * padded);
    let mut sums = Aligned::zeros(query.len());
    // SAFETY: the query, the sums and every row have `heads * HEAD` values.
    unsafe {
        for key in 0..keys.count {
            let row = keys.row(key).as_ptr();
            for head in 0..heads {
                let mut dot = V::splat(0.0);
                for part in 0..HEAD / V::COUNT {
                    let at = head * HEAD + part * V::COUNT;
                    dot = V::load_half(row.add(at)).mul_add(V::load(query.as_ptr().add(at)), dot);
                }
                scores[head * padded + key] = dot.sum();
            }
        }
        for row in scores.chunks_exact_mut(padded) {
            softmax::<V>(row, keys.count, attention.scale);
        }
        let totals = sums.as_mut_ptr();
        for key in 0..keys.count {
            let row = values.row(key).as_ptr();
            for head in 0..heads {
                let weight = V::splat(scores[head * padded + key]);
                for part in 0..HEAD / V::COUNT {
                    let at = head * HEAD + part * V::COUNT;
                    let total = V::load_half(row.add(at)).mul_add(weight, V::load(totals.add(at)));
                    total.store(totals.add(at));
                }
            }
        }
    }
    out.copy_from_slice(&sums);
}

#[inline(always)]
unsafe fn widen<V: Lanes>(halves: &[u16]) -> [f32; HEAD] {
    let (halves, mut floats) = (&halves[..HEAD], [0.0; HEAD]);
    for at in (0..HEAD).step_by(V::COUNT) {
        // SAFETY: both have `HEAD` values.
        unsafe { V::load_half(halves.as_ptr().add(at)).store(floats.as_mut_ptr().add(at)) };
    }
    floats
}

/// Turns the first `used` scores into weights. The row's length is a multiple of the vector's.
#[inline(always)]
unsafe fn softmax<V: Lanes>(row: &mut [f32], used: usize, scale: f32) {
    row[used..].fill(f32::NEG_INFINITY);
    // SAFETY: each part is one vector long, and no vector has more than 16 lanes.
    unsafe {
        let mut peaks = V::splat(f32::NEG_INFINITY);
        for part in row.chunks_exact(V::COUNT) {
            peaks = peaks.max(V::load(part.as_ptr()));
        }
        let mut lanes = [f32::NEG_INFINITY; 16];
        peaks.store(lanes.as_mut_ptr());
        let peak = lanes.into_iter().fold(f32::NEG_INFINITY, f32::max);

        let (scale, shift) = (V::splat(scale), V::splat(-peak * scale));
        let mut totals = V::splat(0.0);
        for part in row.chunks_exact_mut(V::COUNT) {
            let weights = V::load(part.as_ptr()).mul_add(scale, shift).exp();
            weights.store(part.as_mut_ptr());
            totals = totals.add(weights);
        }
        let share = V::splat(1.0 / totals.sum());
        for part in row.chunks_exact_mut(V::COUNT) {
            V::load(part.as_ptr()).mul(share).store(part.as_mut_ptr());
        }
    }
}
