//! Compares words with text that was transcribed or read by OCR.
//!
//! A search wants the likeliest places and forgives much. A quotation is either there or not, and
//! [`Text`] forgives only what cannot change its meaning.

mod phrase;
mod terms;
mod tokens;

pub use super::query::nearest;
pub use phrase::{Flaw, Occurrence, Reader, Text};
pub use terms::is_negation;
