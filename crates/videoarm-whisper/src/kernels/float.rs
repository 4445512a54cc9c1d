//! Matrix products in single precision.
//!
//! One side is packed into panels two vectors wide. A tile of six rows by one panel then keeps
//! its twelve sums in registers from the first step to the last.

use super::lanes::{Aligned, Lanes};

pub const TILE_ROWS: usize = 6;

/// Rows of `len` values that start `stride` apart.
#[derive(Clone, Copy)]
pub struct Rows<'a, T> {
    pub values: &'a [T],
    pub count: usize,
    pub len: usize,
    pub stride: usize,
}

impl<'a, T> Rows<'a, T> {
    pub fn dense(values: &'a [T], len: usize) -> Self {
        Self {
            values,
            count: values.len() / len,
            len,
            stride: len,
        }
    }

    #[inline(always)]
    pub fn row(&self, index: usize) -> &'a [T] {
        &self.values[index * self.stride..][..self.len]
    }
}

/// `out[r][c] = inputs[r] · weights[c]`, where `read_weights(c, row)` fills in row `c`.
///
/// # Safety
/// The processor must have `V`'s instructions.
#[inline(always)]
pub unsafe fn multiply<V: Lanes>(
    inputs: Rows<f32>,
    read_weights: &dyn Fn(usize, &mut [f32]),
    out: &mut [f32],
) {
    let (width, columns) = (2 * V::COUNT, out.len() / inputs.count);
    let mut panel = Aligned::zeros(inputs.len * width);
    let mut row = vec![0.0; inputs.len];
    for first in (0..columns).step_by(width) {
        let used = width.min(columns - first);
        for column in 0..used {
            read_weights(first + column, &mut row);
            set_column(&mut panel, width, column, &row);
        }
        unsafe { multiply_panel::<V>(inputs, &panel, &mut out[first..], columns, used) };
    }
}

#[inline(always)]
pub fn set_column(panel: &mut [f32], width: usize, column: usize, values: &[f32]) {
    for (step, &value) in panel.chunks_exact_mut(width).zip(values) {
        step[column] = value;
    }
}

/// `out[r * out_stride + c] = Σ inputs[r][k] * panel[k][c]`, for the first `used` columns.
///
/// # Safety
/// The processor must have `V`'s instructions.
#[inline(always)]
pub unsafe fn multiply_panel<V: Lanes>(
    inputs: Rows<f32>,
    panel: &[f32],
    out: &mut [f32],
    out_stride: usize,
    used: usize,
) {
    assert!(panel.len() >= inputs.len * 2 * V::COUNT);
    for first in (0..inputs.count).step_by(TILE_ROWS) {
        // A short last tile repeats its last row.
        let rows: [_; TILE_ROWS] =
            std::array::from_fn(|r| inputs.row((first + r).min(inputs.count - 1)).as_ptr());
        // SAFETY: each row has `inputs.len` values, and the panel as many steps.
        unsafe {
            let mut sums = [[V::splat(0.0); 2]; TILE_ROWS];
            for k in 0..inputs.len {
                let step = panel.as_ptr().add(k * 2 * V::COUNT);
                let (left, right) = (V::load(step), V::load(step.add(V::COUNT)));
                for (sum, row) in sums.iter_mut().zip(rows) {
                    let input = V::splat(*row.add(k));
                    *sum = [left.mul_add(input, sum[0]), right.mul_add(input, sum[1])];
                }
            }
            let out = &mut out[first * out_stride..];
            store_tile(sums, inputs.count - first, out, out_stride, used);
        }
    }
}

/// Stores the first `rows` rows and `used` columns of a tile.
///
/// # Safety
/// The processor must have `V`'s instructions.
#[inline(always)]
pub unsafe fn store_tile<V: Lanes>(
    tile: [[V; 2]; TILE_ROWS],
    rows: usize,
    out: &mut [f32],
    out_stride: usize,
    used: usize,
) {
    for (r, [left, right]) in tile.into_iter().enumerate().take(rows) {
        let out = &mut out[r * out_stride..][..used];
        let mut spare = [0.0; 32];
        let is_whole = used == 2 * V::COUNT;
        let to = match is_whole {
            true => out.as_mut_ptr(),
            false => spare.as_mut_ptr(),
        };
        // SAFETY: either place has room for two vectors.
        unsafe {
            left.store(to);
            right.store(to.add(V::COUNT));
        }
        if !is_whole {
            out.copy_from_slice(&spare[..used]);
        }
    }
}
