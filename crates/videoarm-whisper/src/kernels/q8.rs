//! ggml's q8_0 format, which converted models hold their weights in.

/// How many weights share a scale.
pub(crate) const BLOCK: usize = 32;

/// ggml's `block_q8_0`: each weight is its byte times the scale.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Block {
    pub(crate) half_scale: u16,
    pub(crate) bytes: [i8; BLOCK],
}
