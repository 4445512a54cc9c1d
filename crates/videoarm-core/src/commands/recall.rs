//! `videoarm-recall`.
