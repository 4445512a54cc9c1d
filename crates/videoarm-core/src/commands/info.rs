//! `videoarm-info`.
