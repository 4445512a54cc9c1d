//! `videoarm-review`.
