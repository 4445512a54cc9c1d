//! Matrix products in 16-bit integers, which the processor multiplies two to a lane.
//!
//! Each row is scaled until its length as a vector is [`LENGTH`]. No value is then too large for
//! 16 bits and, by Cauchy-Schwarz, no sum too large for 32. The error is a tenth of q8_0's own.
//!
//! One side is packed into *panels*: two vectors' worth of its rows, side by side. A *tile* of a
//! few rows of the other side by one panel then keeps its sums in registers to the last step.

use super::lanes::{Lanes, MAX_LANES, prefetch_ahead};
use super::rows::{Aligned, ReadRow};

/// Twelve sums leave just enough of AVX2's sixteen registers.
pub(crate) const TILE_ROWS: usize = 6;
const LENGTH: f32 = 32_000.0;
/// This many rows stay in the second-level cache while every panel passes over them.
const BAND_ROWS: usize = 12 * TILE_ROWS;

/// How a panel holds a pair: whole, or as two bytes where the kernel is bound by memory.
pub(crate) trait Stored: Copy + Default {
    /// Both halves of `pair` must fit.
    fn from_pair(pair: i32) -> Self;

    /// # Safety
    /// The processor must have `V`'s instructions, and `from` be valid for `V::COUNT` values.
    unsafe fn load<V: Lanes>(from: *const Self) -> V::Ints;
}

impl Stored for i32 {
    #[inline(always)]
    fn from_pair(pair: i32) -> Self {
        pair
    }

    #[inline(always)]
    unsafe fn load<V: Lanes>(from: *const Self) -> V::Ints {
        // SAFETY: the same contract.
        unsafe { V::load_ints(from) }
    }
}

impl Stored for [i8; 2] {
    #[inline(always)]
    fn from_pair(pair: i32) -> Self {
        [pair as i8, (pair >> 16) as i8]
    }

    #[inline(always)]
    unsafe fn load<V: Lanes>(from: *const Self) -> V::Ints {
        prefetch_ahead(from);
        // SAFETY: the same contract.
        unsafe { V::load_bytes_as_pairs(from) }
    }
}

/// `out[r][c] = inputs[r] · weights[c]`, for rows of `depth` values and `out` in rows of `columns`.
///
/// # Safety
/// The processor must have `V`'s instructions.
#[inline(always)]
pub(crate) unsafe fn multiply<V: Lanes>(
    inputs: ReadRow,
    weights: ReadRow,
    depth: usize,
    columns: usize,
    out: &mut [f32],
) {
    let width = 2 * V::COUNT;
    let mut row = Aligned::zeros(depth.next_multiple_of(width));
    let steps = row.len() / 2;
    let mut panels = Aligned::<i32>::zeros(columns.next_multiple_of(width) * steps);
    let mut column_units = vec![0.0; columns.next_multiple_of(width)];
    let (mut band, mut row_units) = (Aligned::zeros(BAND_ROWS * steps), [0.0; BAND_ROWS]);
    // SAFETY: the caller vouches for the instructions, and `units` holds two vectors.
    unsafe {
        for (column, unit) in column_units.iter_mut().enumerate().take(columns) {
            weights(column, &mut row[..depth]);
            *unit = round_row::<V>(&row, &mut band[..steps]);
            set_column(&mut panels, width, column, &band[..steps]);
        }
        for (index, out) in out.chunks_mut(BAND_ROWS * columns).enumerate() {
            let count = out.len() / columns;
            for (r, pairs) in band.chunks_mut(steps).take(count).enumerate() {
                inputs(index * BAND_ROWS + r, &mut row[..depth]);
                row_units[r] = round_row::<V>(&row, pairs);
            }
            let panels = panels.chunks(steps * width).zip(column_units.chunks(width));
            for (index, (panel, units)) in panels.enumerate() {
                let (column, used) = (index * width, width.min(columns - index * width));
                let units = [V::load(units.as_ptr()), V::load(units[V::COUNT..].as_ptr())];
                for first in (0..count).step_by(TILE_ROWS) {
                    let mut sums = tile::<V, _, TILE_ROWS>(&band[first * steps..], panel);
                    for (sums, &unit) in sums.iter_mut().zip(&row_units[first..][..TILE_ROWS]) {
                        for (sum, units) in sums.iter_mut().zip(units) {
                            *sum = sum.mul(units.mul(V::splat(unit)));
                        }
                    }
                    let out = &mut out[first * columns + column..];
                    store_tile(sums, count - first, out, columns, used);
                }
            }
        }
    }
}

/// Rounds a row whose length is a multiple of two vectors, and returns the scale of `pairs`.
/// Each value is paired with the one a vector further on.
///
/// # Safety
/// The processor must have `V`'s instructions.
#[inline(always)]
pub(crate) unsafe fn round_row<V: Lanes>(values: &[f32], pairs: &mut [i32]) -> f32 {
    // SAFETY: the caller vouches for the instructions, and the parts are whole vectors.
    unsafe {
        let mut squares = [V::splat(0.0); 2];
        for part in values.chunks_exact(2 * V::COUNT) {
            for (side, squares) in squares.iter_mut().enumerate() {
                let values = V::load(part.as_ptr().add(side * V::COUNT));
                *squares = values.mul_add(values, *squares);
            }
        }
        let unit = squares[0].add(squares[1]).sum().sqrt().max(1e-18) / LENGTH;
        scale_to_pairs::<V>(values, unit.recip(), pairs);
        unit
    }
}

/// Rounds each value times `factor`, in the order of [`round_row`].
///
/// # Safety
/// The processor must have `V`'s instructions.
#[inline(always)]
pub(crate) unsafe fn scale_to_pairs<V: Lanes>(values: &[f32], factor: f32, pairs: &mut [i32]) {
    let parts = values.chunks_exact(2 * V::COUNT);
    for (part, pairs) in parts.zip(pairs.chunks_exact_mut(V::COUNT)) {
        // SAFETY: the caller vouches for the instructions, and the parts are whole vectors.
        unsafe {
            let low = V::load(part.as_ptr()).mul(V::splat(factor));
            let high = V::load(part.as_ptr().add(V::COUNT)).mul(V::splat(factor));
            V::store_ints(low.pair_with(high), pairs.as_mut_ptr());
        }
    }
}

/// Puts a row of pairs into its place among panels that are `width` rows wide.
#[inline(always)]
pub(crate) fn set_column<T: Stored>(panels: &mut [T], width: usize, column: usize, pairs: &[i32]) {
    let panel = &mut panels[column / width * width * pairs.len()..];
    for (step, &pair) in panel.chunks_exact_mut(width).zip(pairs) {
        step[column % width] = T::from_pair(pair);
    }
}

/// The dot products of the first `ROWS` rows of `rows` with each row of a panel.
///
/// # Safety
/// The processor must have `V`'s instructions.
#[inline(always)]
pub(crate) unsafe fn tile<V: Lanes, T: Stored, const ROWS: usize>(
    rows: &[i32],
    panel: &[T],
) -> [[V; 2]; ROWS] {
    let steps = panel.len() / (2 * V::COUNT);
    assert!(rows.len() >= ROWS * steps);
    // SAFETY: the caller vouches for the instructions. Each step holds two vectors, and the rows'
    // length was checked above, as a check within would crowd the loop.
    unsafe {
        let mut dots = [[V::splat_int(0); 2]; ROWS];
        for (index, step) in panel.chunks_exact(2 * V::COUNT).enumerate() {
            let left = T::load::<V>(step.as_ptr());
            let right = T::load::<V>(step.as_ptr().add(V::COUNT));
            for (r, dots) in dots.iter_mut().enumerate() {
                let input = V::splat_int(*rows.get_unchecked(r * steps + index));
                dots[0] = V::dot_pairs(dots[0], left, input);
                dots[1] = V::dot_pairs(dots[1], right, input);
            }
        }
        let mut sums = [[V::splat(0.0); 2]; ROWS];
        for (sums, dots) in sums.iter_mut().zip(dots) {
            *sums = [V::from_ints(dots[0]), V::from_ints(dots[1])];
        }
        sums
    }
}

/// Stores the first `rows` rows and `used` columns of a tile, in rows `stride` apart.
///
/// # Safety
/// The processor must have `V`'s instructions.
#[inline(always)]
pub(crate) unsafe fn store_tile<V: Lanes, const ROWS: usize>(
    tile: [[V; 2]; ROWS],
    rows: usize,
    out: &mut [f32],
    stride: usize,
    used: usize,
) {
    // SAFETY: the caller vouches for the instructions, and each place holds two vectors.
    unsafe {
        if rows >= ROWS && used == 2 * V::COUNT {
            let out = out[..(ROWS - 1) * stride + used].as_mut_ptr();
            for (r, [left, right]) in tile.iter().enumerate() {
                left.store(out.add(r * stride));
                right.store(out.add(r * stride + V::COUNT));
            }
            return;
        }
        let mut spare = [[0.0; 2 * MAX_LANES]; ROWS];
        for (spare, [left, right]) in spare.iter_mut().zip(&tile) {
            left.store(spare.as_mut_ptr());
            right.store(spare.as_mut_ptr().add(V::COUNT));
        }
        for (r, spare) in spare.iter().enumerate().take(rows) {
            out[r * stride..][..used].copy_from_slice(&spare[..used]);
        }
    }
}
