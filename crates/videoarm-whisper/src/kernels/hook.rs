//! Takes operations from ggml: chooses a kernel for each, and gives each thread its share.
//!
//! Every thread must make the same choice, so the choice depends only on the tensors.

use std::ffi::c_int;
use std::ops::Range;
use std::sync::OnceLock;

use whisper_rs_sys::{
    ggml_op_GGML_OP_FLASH_ATTN_EXT as ATTENTION, ggml_op_GGML_OP_MUL_MAT as PRODUCT,
    ggml_op_GGML_OP_UNARY as UNARY, ggml_tensor, ggml_unary_op,
    ggml_unary_op_GGML_UNARY_OP_GELU as GELU,
};

use super::attention::{HEAD_WIDTH, Head, Source};
use super::instructions::Instructions;
use super::logits::{DEPTH_STEP, FIRST_SPECIAL_TOKEN};
use super::pairs::TILE_ROWS;
use super::q8::Block;
use super::tensors::Matrix;
use super::workspace;

/// With fewer rows, packing the other side costs more than it saves.
const MANY_ROWS: usize = 32;
/// whisper.cpp pads the audio's positions with empty ones, and does not mask them.
const AUDIO_POSITIONS: usize = 1500;

static CHOSEN: OnceLock<Option<Instructions>> = OnceLock::new();

unsafe extern "C" {
    fn videoarm_hook_ggml(compute: unsafe extern "C" fn(*const ggml_tensor, c_int, c_int) -> bool);
}

/// Call it before a model is loaded. The first choice stands for the whole process; `None`
/// leaves everything to ggml.
pub(crate) fn install(instructions: Option<Instructions>) {
    CHOSEN.get_or_init(|| {
        // SAFETY: no model is loaded yet, so nothing reads the list that this adds to.
        unsafe { videoarm_hook_ggml(offer) };
        instructions
    });
}

/// Called by each of `threads` threads for every operation. False leaves it to ggml.
///
/// # Safety
/// As for [`Worker::compute`].
unsafe extern "C" fn offer(op: *const ggml_tensor, thread: c_int, threads: c_int) -> bool {
    let worker = CHOSEN.get().copied().flatten().map(|instructions| Worker {
        instructions,
        thread: thread as usize,
        threads: threads as usize,
    });
    // SAFETY: the same contract.
    worker.is_some_and(|worker| unsafe { worker.compute(&*op) })
}

/// One of the threads that share an operation.
#[derive(Clone, Copy)]
pub(super) struct Worker {
    pub(crate) instructions: Instructions,
    pub(crate) thread: usize,
    pub(crate) threads: usize,
}

impl Worker {
    /// False for an operation that no kernel takes.
    ///
    /// # Safety
    /// `op` must be a node of a ggml graph, with its sources computed and room for its result,
    /// which overlaps no source unless ggml runs it in place. Only the other workers of the same
    /// operation may touch those tensors meanwhile.
    pub(crate) unsafe fn compute(self, op: &ggml_tensor) -> bool {
        // SAFETY: the same contract.
        let taken = unsafe {
            match op.op {
                PRODUCT => self.multiply(op),
                ATTENTION => self.attend(op),
                UNARY if op.op_params[0] as ggml_unary_op == GELU => self.gelu(op),
                _ => None,
            }
        };
        taken.is_some()
    }

    fn share(self, rows: usize) -> Range<usize> {
        rows * self.thread / self.threads..rows * (self.thread + 1) / self.threads
    }

    /// # Safety
    /// As for [`Self::compute`], of a matrix product.
    unsafe fn multiply(self, op: &ggml_tensor) -> Option<()> {
        // SAFETY: a product has two sources, which are only read.
        let (weights, inputs, result) = unsafe {
            let (weights, inputs) = (Matrix::of(&*op.src[0])?, Matrix::of(&*op.src[1])?);
            (weights, inputs, Matrix::of(op)?)
        };
        let has_bytes = weights.holds::<Block>() && inputs.holds::<f32>();
        if op.ne[2..] != [1, 1] || (inputs.count < MANY_ROWS && !has_bytes) {
            return None;
        }
        if inputs.count < MANY_ROWS {
            // SAFETY: the same contract.
            unsafe { self.multiply_row_by_row(weights, inputs, op) };
            return Some(());
        }
        let share = self.share(inputs.count);
        if share.is_empty() || workspace::is_abandoned(op.buffer.addr()) {
            return Some(());
        }
        // SAFETY: no other worker has these rows.
        let out = unsafe { result.rows_mut(share.clone()) };
        let is_done = has_bytes && {
            let (inputs, weights) = (inputs.rows(share.clone()), weights.rows(0..weights.count));
            self.instructions.multiply_bytes(inputs, weights, out)
        };
        if !is_done {
            self.instructions.multiply(
                &|index, row| inputs.read_row(share.start + index, row),
                &|index, row| weights.read_row(index, row),
                weights.len,
                weights.count,
                out,
            );
        }
        Some(())
    }

    /// # Safety
    /// As for [`Self::compute`], of the product of these q8_0 weights and floats.
    unsafe fn multiply_row_by_row(self, weights: Matrix, inputs: Matrix, op: &ggml_tensor) {
        let is_vocabulary =
            weights.count > FIRST_SPECIAL_TOKEN && weights.len.is_multiple_of(DEPTH_STEP);
        // Only thread 0 has the workspace.
        let columns = match (is_vocabulary, self.thread) {
            (false, _) => self.share(weights.count),
            (true, 0) => 0..weights.count,
            (true, _) => return,
        };
        let own_weights = weights.rows(columns.clone());
        for index in 0..inputs.count {
            let input = inputs.rows(index..index + 1).row(0);
            // SAFETY: the result has a row of `weights.count` floats for each input, and no other
            // worker has these columns.
            let out = unsafe {
                let first = (op.data.cast::<f32>()).add(index * weights.count + columns.start);
                std::slice::from_raw_parts_mut(first, columns.len())
            };
            workspace::with_lent(|lent| match lent.filter(|_| is_vocabulary) {
                None => self.instructions.multiply_one_row(input, own_weights, out),
                Some(lent) => {
                    let coarse = lent.model.vocabulary.get_or_init(|| {
                        let read = |token, row: &mut [f32]| weights.read_row(token, row);
                        (self.instructions).coarse_vocabulary(
                            &read,
                            weights.len,
                            FIRST_SPECIAL_TOKEN,
                        )
                    });
                    let suppressible = &lent.model.suppressible;
                    (self.instructions).logits(coarse, input, own_weights, suppressible, out);
                }
            });
        }
    }

    /// # Safety
    /// As for [`Self::compute`], of attention.
    unsafe fn attend(self, op: &ggml_tensor) -> Option<()> {
        // No mask, sinks, position bias or cap on the scores.
        if !(op.src[3].is_null() && op.src[4].is_null() && op.op_params[1..3] == [0, 0]) {
            return None;
        }
        // SAFETY: attention has three sources, which are only read.
        let (queries, keys, values, result) = unsafe {
            (
                Matrix::of_heads::<f32>(&*op.src[0])?,
                Matrix::of_heads::<u16>(&*op.src[1])?,
                Matrix::of_heads::<u16>(&*op.src[2])?,
                Matrix::of(op)?,
            )
        };
        if [keys.len, values.len] != [queries.len; 2] {
            return None;
        }
        let (heads, positions) = (queries.len / HEAD_WIDTH, keys.count.min(AUDIO_POSITIONS));
        let source = Source {
            keys: keys.rows(0..positions),
            values: values.rows(0..positions),
            scale: f32::from_bits(op.op_params[0].cast_unsigned()),
        };
        let is_decoding = queries.count < MANY_ROWS;
        // Only thread 0 has the workspace.
        let share = match (is_decoding, self.thread) {
            (false, _) => self.share(queries.count),
            (true, 0) => 0..queries.count,
            (true, _) => return Some(()),
        };
        // SAFETY: no other worker has these queries. The result has a row for each head of each.
        let out = unsafe { result.rows_mut(share.start * heads..share.end * heads) };
        let (queries, instructions) = (queries.rows(share), self.instructions);
        if !is_decoding {
            for head in (0..heads).take_while(|_| !workspace::is_abandoned(op.buffer.addr())) {
                let head = instructions.pack_head::<i32>(source, head);
                instructions.attend::<_, TILE_ROWS>(&head, queries, out);
            }
            return Some(());
        }
        workspace::with_lent(|lent| {
            let mut own = Vec::new();
            let layers = lent.map_or(&mut own, |lent| &mut lent.window);
            let known = (layers.iter()).position(|(address, _)| *address == keys.address());
            let layer = known.unwrap_or_else(|| {
                let pack = |head| -> Head<[i8; 2]> { instructions.pack_head(source, head) };
                layers.push((keys.address(), (0..heads).map(pack).collect()));
                layers.len() - 1
            });
            for head in &layers[layer].1 {
                instructions.attend::<_, 1>(head, queries, out);
            }
        });
        Some(())
    }

    /// # Safety
    /// As for [`Self::compute`], of GELU.
    unsafe fn gelu(self, op: &ggml_tensor) -> Option<()> {
        // SAFETY: it has one source, which is not read below where it is also the result.
        let (source, result) = unsafe { (Matrix::of(&*op.src[0])?, Matrix::of(op)?) };
        if !(source.holds::<f32>() && result.holds::<f32>()) {
            return None;
        }
        for index in self.share(result.count) {
            // SAFETY: no other worker has this row.
            let row = unsafe { result.rows_mut(index..index + 1) };
            if source.address() != result.address() {
                source.read_row(index, row);
            }
            self.instructions.gelu(row);
        }
        Some(())
    }
}
