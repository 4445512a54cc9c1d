//! Whisper on whisper.cpp, one window of up to 30 seconds at a time.
//!
//! whisper.cpp runs the network. The decoding loop is ours, so that one pass of the encoder
//! gives the language, the no-speech probability, the words and their times. The encoder
//! always gets its full 30 seconds: a shorter input is faster, but makes the model repeat
//! sentences.
//!
//! On x86-64, kernels of ours take over the costly operations; ARM uses ggml's own. The features
//! `metal` (always on for Apple silicon), `cuda` and `vulkan` pass through to whisper.cpp.

mod decode;
mod error;
mod gpu;
mod hardware;
#[cfg(target_arch = "x86_64")]
mod kernels;
mod model;
mod scores;
mod session;
mod spectrogram;
mod vocabulary;

pub use decode::{DecodeOptions, Hypothesis, Phrase};
pub use error::{Error, ShouldStop};
pub use gpu::{GPU_BACKEND, NoGpu, try_gpu};
pub use hardware::{kernels, missing_instructions};
pub use model::{Model, Tuning};
pub use session::{Detection, SAMPLE_RATE, Session};
