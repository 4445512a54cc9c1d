//! `videoarm-download`.
