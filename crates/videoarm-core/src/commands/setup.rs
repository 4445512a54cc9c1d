//! `videoarm-setup`.
