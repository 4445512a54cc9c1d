//! Finds cuts and local changes in a stream of small grey pictures, in constant memory.
//!
//! Two watchers share the stream. [`shots`] compares thumbnails for cuts, fades and dissolves,
//! allowing for movement and light. [`changes`] follows 8×8 cells for whatever a program drew, and
//! passes over what a camera saw and what keeps moving on the spot. Both remember only a few
//! seconds. Nothing here touches a file.
//!
//! The thresholds were tuned on the recordings that `bench/search.py` generates.

mod blob;
mod burst;
mod cells;
mod changes;
mod detector;
pub mod mark;
mod origin;
mod resting;
mod sampler;
mod shots;
#[cfg(test)]
mod tests;
mod thumbnail;
mod tile;

pub(super) use detector::Detector;
pub(super) use sampler::Sampler;
