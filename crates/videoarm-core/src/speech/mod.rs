//! What is said in a video: from subtitles, from Whisper on this machine, or from an endpoint.

mod api;
mod captions;
mod chunks;
mod doubts;
pub mod formats;
pub mod language;
mod merge;
pub mod model;
mod options;
mod recording;
pub mod segment;
pub(crate) mod sound;
mod speaker;
pub mod subtitles;
mod transcribe;
mod transcript;
mod uncaptioned;
mod whisper;
mod words;

pub use options::{Backend, SpeechOptions};
pub use segment::Segment;
pub(crate) use transcript::transcript;
pub use transcript::{Origin, Transcript};
pub use videoarm_whisper::{GPU_BACKEND, kernels};
