//! What is said in a video: from subtitles, from Whisper on this machine, or from an endpoint.

pub mod api;
mod chunks;
pub mod formats;
pub mod language;
pub mod model;
mod pcm;
pub mod segment;
pub mod subtitles;
pub mod transcribe;
mod voice;
mod whisper;
mod words;

pub use segment::Segment;
pub use videoarm_whisper::{GPU_BACKEND, kernels};
