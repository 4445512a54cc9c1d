//! How much one batch may hold.

/// How many images a batch holds if the caller names no limit.
pub const DEFAULT_BATCH_IMAGES: usize = 4;
/// The most images in a batch, whatever limit the caller names.
pub const MAX_BATCH_IMAGES: usize = 12;
pub(super) const MAX_BATCH_BYTES: u64 = 8 << 20;
