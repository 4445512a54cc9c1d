//! `videoarm-find`.
