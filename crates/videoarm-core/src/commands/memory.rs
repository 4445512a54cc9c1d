//! `videoarm-memory`.
