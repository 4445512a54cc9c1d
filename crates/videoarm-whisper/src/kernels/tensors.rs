//! Views of ggml's tensors as slices, with every check on their type and layout in one place.

use std::ops::Range;
use std::slice;

use whisper_rs_sys::{
    ggml_get_type_traits, ggml_is_contiguous, ggml_nrows, ggml_tensor, ggml_type,
    ggml_type_GGML_TYPE_F16, ggml_type_GGML_TYPE_F32, ggml_type_GGML_TYPE_Q8_0,
};

use super::attention::HEAD_WIDTH;
use super::q8::{BLOCK, Block};
use super::rows::Rows;

/// What one of ggml's types is made of.
pub(crate) trait Element {
    const TYPE: ggml_type;
    /// How many of a tensor's values one holds.
    const VALUES: usize = 1;
}

impl Element for f32 {
    const TYPE: ggml_type = ggml_type_GGML_TYPE_F32;
}

impl Element for u16 {
    const TYPE: ggml_type = ggml_type_GGML_TYPE_F16;
}

impl Element for Block {
    const TYPE: ggml_type = ggml_type_GGML_TYPE_Q8_0;
    const VALUES: usize = BLOCK;
}

/// A tensor whose memory is rows of `len` values with no gaps.
#[derive(Clone, Copy)]
pub(crate) struct Matrix<'a> {
    tensor: &'a ggml_tensor,
    pub(crate) count: usize,
    pub(crate) len: usize,
}

impl<'a> Matrix<'a> {
    /// `None` for a tensor with gaps, or of a type that cannot be read as floats.
    ///
    /// # Safety
    /// The tensor's data must be allocated as its sizes and strides say. While a slice or a row
    /// is being read from the result, nothing may write to that part of it.
    pub(crate) unsafe fn of(tensor: &'a ggml_tensor) -> Option<Self> {
        // SAFETY: these only read the tensor's sizes, and a static table of types.
        let (is_dense, count, traits) = unsafe {
            let traits = &*ggml_get_type_traits(tensor.type_);
            (ggml_is_contiguous(tensor), ggml_nrows(tensor), traits)
        };
        let is_readable = tensor.type_ == f32::TYPE || traits.to_float.is_some();
        // `extra` marks weights that ggml has rearranged for kernels of its own.
        (is_dense && is_readable && tensor.extra.is_null()).then_some(Self {
            tensor,
            count: count as usize,
            len: tensor.ne[0] as usize,
        })
    }

    /// For attention's view of a matrix as `[channel, position, head]`: a row for each position,
    /// with its heads in turn. `None` for any other layout, or another type than `T`.
    ///
    /// # Safety
    /// As for [`Self::of`].
    pub(crate) unsafe fn of_heads<T: Element>(tensor: &'a ggml_tensor) -> Option<Self> {
        let [channels, count, heads, batch] = tensor.ne.map(|size| size as usize);
        let (size, len) = (size_of::<T>(), heads * HEAD_WIDTH);
        let has_heads_in_turn = (tensor.type_, channels, batch) == (T::TYPE, HEAD_WIDTH, 1)
            && tensor.nb[..3] == [size, size * len, size * HEAD_WIDTH];
        has_heads_in_turn.then_some(Self { tensor, count, len })
    }

    pub(crate) fn holds<T: Element>(&self) -> bool {
        self.tensor.type_ == T::TYPE
    }

    pub(crate) fn address(&self) -> usize {
        self.tensor.data.addr()
    }

    /// Panics unless the tensor [holds](Self::holds) `T` and has these rows.
    pub(crate) fn rows<T: Element>(&self, range: Range<usize>) -> Rows<'a, T> {
        let (first, count) = self.locate::<T>(range);
        // SAFETY: the rows lie within the data, which nothing writes to, as `of` was promised.
        Rows::new(
            unsafe { slice::from_raw_parts(first, count) },
            self.len / T::VALUES,
        )
    }

    /// Panics unless the tensor holds floats and has these rows.
    ///
    /// # Safety
    /// Nothing else may read or write these rows while the slice lives.
    pub(crate) unsafe fn rows_mut(&self, range: Range<usize>) -> &'a mut [f32] {
        let (first, count) = self.locate::<f32>(range);
        // SAFETY: the rows lie within the data, and the caller has them to itself.
        unsafe { slice::from_raw_parts_mut(first, count) }
    }

    /// One row as floats, whatever the tensor's type.
    pub(crate) fn read_row(&self, index: usize, row: &mut [f32]) {
        assert!(index < self.count && row.len() == self.len);
        // SAFETY: the table of types is static, and the row lies within the data.
        unsafe {
            let traits = &*ggml_get_type_traits(self.tensor.type_);
            let row_bytes = self.len / traits.blck_size as usize * traits.type_size;
            let from = self.tensor.data.byte_add(index * row_bytes);
            match traits.to_float {
                Some(to_float) => to_float(from, row.as_mut_ptr(), row.len() as i64),
                None => row.copy_from_slice(self.rows(index..index + 1).row(0)),
            }
        }
    }

    /// Where some rows start, and how many elements they have.
    fn locate<T: Element>(&self, range: Range<usize>) -> (*mut T, usize) {
        assert!(self.holds::<T>() && range.start <= range.end && range.end <= self.count);
        let len = self.len / T::VALUES;
        let first = self.tensor.data.cast::<T>().wrapping_add(range.start * len);
        (first, range.len() * len)
    }
}
