//! `videoarm-doctor`, `-clean` and `-setup`.
