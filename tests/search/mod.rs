//! `videoarm-scenes`, `videoarm-find` and on-screen text.
