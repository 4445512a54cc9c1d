//! Models from the Hugging Face hub, or from a folder.
//!
//! A kind of model is one [`store::Recipe`]: the files that it needs, and how to check them.

pub(crate) mod family;
pub(crate) mod hub;
mod hub_cache;
pub(crate) mod store;
pub(crate) mod weights;

pub use store::Fetched;
