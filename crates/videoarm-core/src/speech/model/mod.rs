//! Whisper models: found by name, fetched and converted once, and checked before every use.

mod convert;
mod ggml;
mod mel;
mod name;
mod store;

pub(crate) use name::AUTO;
pub use name::ModelName;
pub(crate) use store::is_at_hand;
pub use store::{check, fetch, install};
