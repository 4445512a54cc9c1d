//! `videoarm-report`.
