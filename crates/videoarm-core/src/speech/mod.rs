//! What is said in a video: from subtitles, from Whisper on this machine, or from an endpoint.

mod api;
mod captions;
mod chunks;
mod cues;
mod doubts;
pub mod formats;
mod job;
pub mod language;
mod merge;
pub mod model;
mod options;
mod recording;
mod second_hearing;
pub mod segment;
pub(crate) mod sound;
mod speaker;
pub mod subtitles;
mod transcribe;
mod transcript;
mod uncaptioned;
pub mod voices;
mod whisper;
mod words;
mod work;

pub use job::{SecondHearing, Speakers};
pub use options::{Backend, SpeechOptions};
pub use segment::Segment;
pub(crate) use transcript::transcript;
pub use transcript::{Origin, Transcript};
pub use videoarm_whisper::{GPU_BACKEND, kernels, try_gpu};
pub use whisper::check_processor;
