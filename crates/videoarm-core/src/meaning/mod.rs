//! What passages mean, by a model that gives each a vector.
//!
//! ```text
//! speech, screen text → passages → vectors (cached) ─┬→ relevance to a query
//!                                                    └→ outline
//! ```

pub mod model;
mod outline;
mod passages;
mod relevance;
mod vectors;

pub use outline::Section;
pub(crate) use outline::outline;
pub(crate) use passages::{MIN_OUTLINED_PASSAGES, Passages, of_screen, of_speech};
pub(crate) use relevance::{best_apart, relevance, shared_words};
pub(crate) use vectors::{Vectors, cosine};
