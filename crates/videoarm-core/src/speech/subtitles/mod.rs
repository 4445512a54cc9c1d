//! Subtitles as people really have them, turned into plain segments in order of time.

mod ass;
mod cached;
pub(crate) mod choose;
pub(crate) mod closed_captions;
mod convert;
mod cue;
pub(crate) mod embedded;
mod file;
pub(crate) mod gaps;
mod json3;
mod load;
mod markup;
mod provenance;
mod rolling;
pub(crate) mod sidecars;
mod srt_vtt;
pub(crate) mod tag;
#[cfg(test)]
mod tests;
mod ttml;

pub(crate) use cue::Subtitles;
pub(crate) use load::read;
pub use provenance::Provenance;
pub use sidecars::files_beside;
