//! How much one batch may hold.

/// Where the caller names no limit.
pub const DEFAULT_BATCH_IMAGES: usize = 4;
/// Whatever limit the caller names.
pub const MAX_BATCH_IMAGES: usize = 12;
pub(super) const MAX_BATCH_BYTES: u64 = 8 << 20;
