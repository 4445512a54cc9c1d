//! Models from the Hugging Face hub.

pub(crate) mod hub;
