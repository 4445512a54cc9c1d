//! Models from the Hugging Face hub.

pub(crate) mod family;
pub(crate) mod hub;
mod hub_cache;
pub(crate) mod weights;
