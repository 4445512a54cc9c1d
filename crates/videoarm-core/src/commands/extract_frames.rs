//! `videoarm-extract-frames`.
