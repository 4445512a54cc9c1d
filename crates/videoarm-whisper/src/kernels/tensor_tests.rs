//! The views of tensors, and the sharing of an operation among threads, on ggml's real tensors.

use std::ptr;

use whisper_rs_sys as ggml;

use super::attention::HEAD_WIDTH;
use super::hook::Worker;
use super::q8::Block;
use super::tensors::{Element, Matrix};
use super::tests::{assert_close, instruction_sets, noise};

type Tensor = *mut ggml::ggml_tensor;

/// Owns the tensors of one test.
struct Arena(*mut ggml::ggml_context);

impl Arena {
    fn new() -> Self {
        // SAFETY: ggml allocates the memory itself.
        unsafe {
            // It fills the table through which ggml reads half-precision numbers.
            ggml::ggml_cpu_init();
            Self(ggml::ggml_init(ggml::ggml_init_params {
                mem_size: 8 << 20,
                mem_buffer: ptr::null_mut(),
                no_alloc: false,
            }))
        }
    }

    /// Rows of `len` values, rounded to `T`.
    fn matrix<T: Element>(&self, values: &[f32], len: usize) -> Tensor {
        let (rows, len) = ((values.len() / len) as i64, len as i64);
        // SAFETY: the new tensor has room for the values in its type.
        unsafe {
            let tensor = ggml::ggml_new_tensor_2d(self.0, T::TYPE, len, rows);
            let (from, to) = (values.as_ptr(), (*tensor).data);
            ggml::ggml_quantize_chunk(T::TYPE, from, to, 0, rows, len, ptr::null());
            tensor
        }
    }

    /// A matrix as attention views it: `[channel, position, head]`.
    fn heads<T: Element>(&self, values: &[f32], heads: usize) -> Tensor {
        let matrix = self.matrix::<T>(values, heads * HEAD_WIDTH);
        // SAFETY: the new shape has as many values as the old.
        unsafe {
            let (width, positions) = (HEAD_WIDTH as i64, (*matrix).ne[1]);
            let cube = ggml::ggml_reshape_3d(self.0, matrix, width, heads as i64, positions);
            ggml::ggml_permute(self.0, cube, 0, 2, 1, 3)
        }
    }

    /// Checks that the kernels give what ggml does, and the very same on any number of threads.
    #[track_caller]
    fn assert_matches_ggml(&self, op: Tensor, tolerance: f32) {
        // SAFETY: `op` is a node of this arena whose result is floats, used by this thread alone.
        unsafe {
            let graph = ggml::ggml_new_graph(self.0);
            ggml::ggml_build_forward_expand(graph, op);
            ggml::ggml_graph_compute_with_ctx(self.0, graph, 1);
            let count = ggml::ggml_nelements(op) as usize;
            let result = || std::slice::from_raw_parts_mut((*op).data.cast::<f32>(), count);
            let expected = result().to_vec();
            for instructions in instruction_sets() {
                let [alone, shared] = [1, 3].map(|threads| {
                    result().fill(f32::NAN);
                    for thread in 0..threads {
                        let worker = Worker {
                            instructions,
                            thread,
                            threads,
                        };
                        assert!(worker.compute(&*op));
                    }
                    result().to_vec()
                });
                assert_close(&alone, &expected, tolerance);
                assert_eq!(alone, shared);
            }
        }
    }
}

impl Drop for Arena {
    fn drop(&mut self) {
        // SAFETY: no test uses a tensor after its arena.
        unsafe { ggml::ggml_free(self.0) }
    }
}

#[test]
fn rows_are_read_from_each_type() {
    let (arena, values) = (Arena::new(), noise(3 * 64, 1.0));
    for (tensor, tolerance) in [
        (arena.matrix::<f32>(&values, 64), 1e-9),
        (arena.matrix::<u16>(&values, 64), 1e-3),
        (arena.matrix::<Block>(&values, 64), 1e-2),
    ] {
        // SAFETY: the arena allocated it, and nothing writes to it.
        let matrix = unsafe { Matrix::of(&*tensor) }.unwrap();
        let mut row = [0.0; 64];
        matrix.read_row(2, &mut row);
        assert_eq!((matrix.count, matrix.len), (3, 64));
        assert_close(&row, &values[128..], tolerance);
    }
}

#[test]
fn layouts_that_no_kernel_takes_are_refused() {
    let (arena, values) = (Arena::new(), noise(4 * 128, 1.0));
    let (plain, heads) = (
        arena.matrix::<f32>(&values, 128),
        arena.heads::<f32>(&values, 2),
    );
    // SAFETY: the arena allocated them all, and nothing writes to them.
    unsafe {
        let with_gaps = ggml::ggml_view_2d(arena.0, plain, 64, 4, (*plain).nb[1], 0);
        let integers = ggml::ggml_new_tensor_1d(arena.0, ggml::ggml_type_GGML_TYPE_I32, 8);
        for tensor in [with_gaps, integers, heads] {
            assert!(Matrix::of(&*tensor).is_none());
        }
        assert!(Matrix::of_heads::<f32>(&*plain).is_none());
        assert!(Matrix::of_heads::<u16>(&*heads).is_none());
        let rows = Matrix::of_heads::<f32>(&*heads).unwrap().rows::<f32>(1..3);
        assert_eq!(rows.row(1), &values[256..384]);
    }
}

#[test]
#[should_panic = "range.end <= self.count"]
fn rows_past_the_end_are_refused() {
    let arena = Arena::new();
    // SAFETY: the arena allocated it, and nothing writes to it.
    let matrix = unsafe { Matrix::of(&*arena.matrix::<f32>(&[0.0; 8], 4)) };
    matrix.unwrap().rows::<f32>(1..3);
}

#[test]
fn operations_give_what_ggml_does_on_any_number_of_threads() {
    let (arena, weights) = (Arena::new(), noise(45 * 128, 2.5));
    let (bytes, halves) = (
        arena.matrix::<Block>(&weights, 128),
        arena.matrix::<u16>(&weights, 128),
    );
    let (keys, values) = (
        arena.heads::<u16>(&weights, 2),
        arena.heads::<u16>(&noise(45 * 128, 7.75), 2),
    );
    // The decoder's two rows, then the encoder's many.
    for rows in [2, 41] {
        let floats = noise(rows * 128, 0.25);
        let (inputs, queries) = (
            arena.matrix::<f32>(&floats, 128),
            arena.heads::<f32>(&floats, 2),
        );
        let no_mask = ptr::null_mut();
        // SAFETY: the sizes fit each operation.
        unsafe {
            arena.assert_matches_ggml(ggml::ggml_mul_mat(arena.0, bytes, inputs), 0.1);
            if rows > 2 {
                arena.assert_matches_ggml(ggml::ggml_mul_mat(arena.0, halves, inputs), 0.01);
            }
            arena.assert_matches_ggml(ggml::ggml_gelu(arena.0, inputs), 2e-3);
            let attention =
                ggml::ggml_flash_attn_ext(arena.0, queries, keys, values, no_mask, 0.3, 0.0, 0.0);
            arena.assert_matches_ggml(attention, 0.01);
        }
    }
}
