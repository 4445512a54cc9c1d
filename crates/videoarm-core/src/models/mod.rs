//! Models from the Hugging Face hub.

pub(crate) mod hub;
mod hub_cache;
