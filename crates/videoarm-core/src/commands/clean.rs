//! `videoarm-clean`.
