//! `videoarm-audio`.
