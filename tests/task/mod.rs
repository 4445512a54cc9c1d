//! `videoarm-memory`, `-review`, `-recall` and `-report`.
