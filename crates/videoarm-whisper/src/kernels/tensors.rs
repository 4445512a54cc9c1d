//! Takes operations from ggml: checks that their tensors are laid out as a kernel expects, and
//! gives each thread its share of the rows.

use std::ffi::c_int;
use std::ops::Range;
use std::slice;
use std::sync::Once;

use whisper_rs_sys::{
    ggml_get_type_traits, ggml_is_contiguous, ggml_op_GGML_OP_FLASH_ATTN_EXT as ATTENTION,
    ggml_op_GGML_OP_MUL_MAT as PRODUCT, ggml_tensor as Tensor, ggml_type_GGML_TYPE_F16 as F16,
    ggml_type_GGML_TYPE_F32 as F32, ggml_type_GGML_TYPE_Q8_0 as Q8_0,
};

use super::attention::{Attention, HEAD};
use super::float::Rows;
use super::{Instructions, integer};

/// With fewer rows, packing the weights costs more than it saves.
const MIN_PRODUCT_ROWS: i64 = 32;
/// whisper.cpp pads the audio's positions with empty ones, and does not mask them.
const AUDIO_POSITIONS: usize = 1500;

unsafe extern "C" {
    fn videoarm_hook_ggml(compute: unsafe extern "C" fn(*const Tensor, c_int, c_int) -> bool);
}

/// Call it before a model is loaded.
pub fn install() {
    static INSTALLED: Once = Once::new();
    // SAFETY: no model is loaded yet, so nothing reads the list that this adds to.
    INSTALLED.call_once(|| unsafe { videoarm_hook_ggml(compute) });
}

/// Called by each of `threads` threads for every operation. False leaves it to ggml.
unsafe extern "C" fn compute(op: *const Tensor, thread: c_int, threads: c_int) -> bool {
    let share = |rows: i64| {
        let edge = |thread: c_int| (rows * i64::from(thread) / i64::from(threads)) as usize;
        edge(thread)..edge(thread + 1)
    };
    // SAFETY: ggml passes an operation whose sources are computed and whose result has room.
    unsafe {
        let op = &*op;
        let best = || Instructions::available().last();
        match op.op {
            PRODUCT => best().is_some_and(|best| multiply(best, op, share(op.ne[1]))),
            ATTENTION => best().is_some_and(|best| attend(best, op, share(op.ne[2]))),
            _ => false,
        }
    }
}

unsafe fn multiply(instructions: Instructions, op: &Tensor, share: Range<usize>) -> bool {
    unsafe {
        let (weights, inputs) = (&*op.src[0], &*op.src[1]);
        let is_plain = |matrix: &Tensor| {
            let is_readable =
                matrix.type_ == F32 || (*ggml_get_type_traits(matrix.type_)).to_float.is_some();
            // `extra` marks weights that ggml has rearranged for kernels of its own.
            is_readable
                && matrix.ne[2..] == [1, 1]
                && matrix.extra.is_null()
                && ggml_is_contiguous(matrix)
        };
        if inputs.ne[1] < MIN_PRODUCT_ROWS || ![weights, inputs, op].into_iter().all(is_plain) {
            return false;
        }
        if share.is_empty() {
            return true;
        }
        let (depth, columns) = (weights.ne[0] as usize, weights.ne[1] as usize);
        let mut widened = Vec::new();
        let inputs = if inputs.type_ == F32 {
            rows(inputs, &share, depth)
        } else {
            widened.resize(share.len() * depth, 0.0);
            for (index, row) in share.clone().zip(widened.chunks_mut(depth)) {
                read_row(inputs, index, row);
            }
            Rows::dense(&widened, depth)
        };
        let out = output(op, &share, columns);
        if weights.type_ == Q8_0 && instructions == Instructions::Avx512Vnni {
            let weights = rows(weights, &(0..columns), depth / integer::BLOCK);
            integer::multiply(inputs, weights, out);
        } else {
            instructions.multiply(inputs, &|index, row| read_row(weights, index, row), out);
        }
        true
    }
}

unsafe fn attend(instructions: Instructions, op: &Tensor, share: Range<usize>) -> bool {
    unsafe {
        let [queries, keys, values] = [0, 1, 2].map(|source| &*op.src[source]);
        let heads = queries.ne[2];
        let width = heads as usize * HEAD;
        let has_heads_in_turn = |tensor: &Tensor, kind, size: usize| {
            tensor.type_ == kind
                && [tensor.ne[0], tensor.ne[2], tensor.ne[3]] == [HEAD as i64, heads, 1]
                && tensor.nb[..3] == [size, size * width, size * HEAD]
        };
        // No mask, sinks, position bias or cap on the scores.
        let is_plain = op.src[3].is_null() && op.src[4].is_null() && op.op_params[1..3] == [0, 0];
        if !(is_plain
            && has_heads_in_turn(queries, F32, 4)
            && has_heads_in_turn(keys, F16, 2)
            && has_heads_in_turn(values, F16, 2))
        {
            return false;
        }
        let positions = 0..AUDIO_POSITIONS.min(keys.ne[1] as usize);
        let attention = Attention {
            queries: rows(queries, &share, width),
            keys: rows(keys, &positions, width),
            values: rows(values, &positions, width),
            scale: f32::from_bits(op.op_params[0].cast_unsigned()),
        };
        instructions.attend(attention, output(op, &share, width));
        true
    }
}

/// Some rows of a tensor that is made of rows of `len` values of `T`, with no gaps.
unsafe fn rows<'a, T>(tensor: &'a Tensor, range: &Range<usize>, len: usize) -> Rows<'a, T> {
    unsafe {
        let first = tensor.data.cast::<T>().add(range.start * len);
        Rows::dense(slice::from_raw_parts(first, range.len() * len), len)
    }
}

/// The rows of the result that this thread alone writes.
unsafe fn output<'a>(op: &Tensor, share: &Range<usize>, len: usize) -> &'a mut [f32] {
    unsafe {
        let first = op.data.cast::<f32>().add(share.start * len);
        slice::from_raw_parts_mut(first, share.len() * len)
    }
}

unsafe fn read_row(matrix: &Tensor, index: usize, row: &mut [f32]) {
    unsafe {
        let from = matrix.data.byte_add(index * matrix.nb[1]);
        match (*ggml_get_type_traits(matrix.type_)).to_float {
            Some(to_float) => to_float(from, row.as_mut_ptr(), row.len() as i64),
            None => row.copy_from_slice(slice::from_raw_parts(from.cast(), row.len())),
        }
    }
}
