//! Replies as a few plain lines: what a reader needs next, and no more.
//!
//! Each reply's `Display` is its text form. Lines that start with `--` are ours. What comes from a
//! video or a user is kept to one line or indented, so that it cannot pass for one of them.

mod clip;
mod ending;
mod find;
mod look;
mod memory;
mod notes;
mod pictures;
mod review;
mod search;
mod source;

pub(crate) use ending::Ending;
