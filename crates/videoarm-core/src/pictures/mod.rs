//! Finds moments by what they show, with a SigLIP model.
//!
//! ```text
//! name → model → encoder → query ────────────┐
//!                   ↓                        ├→ moments → search
//! choose ───────→ indexing → index (cached) ─┘
//! ```
//!
//! A video's frames are embedded once. After that a query costs one run of the text tower, and a
//! dot product for each frame.

mod choose;
mod encoder;
mod index;
mod indexing;
pub mod model;
mod moments;
mod name;
mod query;
mod search;
mod thumbnail;

pub use name::ModelName;
pub use query::PictureOptions;
pub(crate) use search::{WEAK_SCORE, search};
