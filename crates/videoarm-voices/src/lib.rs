//! Who speaks when, from 16 kHz mono samples.
//!
//! A [`Segmenter`] finds speech and the changes of speaker within half a minute. An [`Embedder`]
//! gives a few seconds of one voice a [`Voiceprint`], and a [`Cast`] groups those into people.

mod cast;
mod embedder;
mod filterbank;
mod rate;
mod segmenter;

pub use cast::{Cast, Sample, Utterance};
pub use embedder::{Embedder, Voiceprint};
pub use segmenter::{Run, Segmenter, floor};
