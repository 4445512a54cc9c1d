//! What is said in a video: from subtitles, from Whisper on this machine, or from an endpoint.

pub mod api;
mod captions;
mod chunks;
pub mod formats;
pub mod language;
pub mod model;
mod options;
mod pcm;
pub mod segment;
pub mod subtitles;
pub mod transcribe;
mod transcript;
mod voice;
mod whisper;
mod words;

pub use options::{Backend, SpeechOptions};
pub use segment::Segment;
pub(crate) use transcript::transcript;
pub use transcript::{Origin, Transcript};
pub use videoarm_whisper::{GPU_BACKEND, kernels};
