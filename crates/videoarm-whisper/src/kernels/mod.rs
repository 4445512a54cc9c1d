//! Faster versions, for x86-64, of the operations that Whisper spends its time in.
//!
//! ggml's own fast paths depend on variables at build time, which `cargo install` does not set,
//! and on the build machine's processor. These are always built, and are chosen at run time.
//! A small C++ hook offers each of ggml's operations to [`hook`] first. It includes ggml's private
//! headers, which is why whisper-rs-sys is pinned.
//!
//! The encoder is bound by arithmetic, so its products and attention are done in integers. The
//! decoder reads all its data once for each token and is bound by memory, so it gets smaller
//! copies of the two largest parts: the audio's keys and values, and the vocabulary.
//!
//! No result depends on how the rows are shared among threads.

mod attention;
mod gelu;
pub(crate) mod hook;
pub(crate) mod instructions;
mod lanes;
mod logits;
mod one_row;
mod pairs;
mod q8;
mod rows;
#[cfg(test)]
mod tensor_tests;
mod tensors;
#[cfg(test)]
mod tests;
mod vnni;
pub(crate) mod workspace;
