//! `videoarm-scenes`.
