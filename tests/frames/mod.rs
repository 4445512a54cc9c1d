//! `videoarm-info` and `videoarm-extract-frames`.
