//! The two shapes of memory that the kernels work on.

use std::ops::{Deref, DerefMut};

const CACHE_LINE_BYTES: usize = 64;

/// A matrix: rows of `len` values, with no gaps.
#[derive(Clone, Copy)]
pub(crate) struct Rows<'a, T> {
    values: &'a [T],
    pub(crate) count: usize,
    pub(crate) len: usize,
}

impl<'a, T> Rows<'a, T> {
    pub(crate) fn new(values: &'a [T], len: usize) -> Self {
        let count = values.len() / len;
        Self { values, count, len }
    }

    #[inline(always)]
    pub(crate) fn row(&self, index: usize) -> &'a [T] {
        &self.values[index * self.len..][..self.len]
    }
}

/// Fills in the row with this index as floats, whatever form the matrix is kept in.
pub(crate) type ReadRow<'a> = &'a dyn Fn(usize, &mut [f32]);

/// Values that start on a cache line: a vector that straddles two loads at half the speed.
pub(crate) struct Aligned<T> {
    values: Vec<T>,
    start: usize,
    len: usize,
}

impl<T: Copy + Default> Aligned<T> {
    pub(crate) fn zeros(len: usize) -> Self {
        let values = vec![T::default(); len + CACHE_LINE_BYTES];
        let start = values.as_ptr().addr().wrapping_neg() % CACHE_LINE_BYTES / size_of::<T>();
        Self { values, start, len }
    }
}

impl<T> Deref for Aligned<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.values[self.start..][..self.len]
    }
}

impl<T> DerefMut for Aligned<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.values[self.start..][..self.len]
    }
}
