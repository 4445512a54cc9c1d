//! Finds cuts and local changes in a stream of small pictures, in constant memory.
//!
//! Three watchers share the stream. [`shots`] compares thumbnails for cuts, fades and dissolves,
//! allowing for movement and light. [`changes`] follows 8×8 cells for whatever a program drew, and
//! passes over what a camera saw and what keeps moving on the spot. [`hues`] sees what changes only
//! its colour. On the same cells, [`pointer`] follows the pointer and [`objects`] sees things come
//! and go before a fixed camera. All remember only a few seconds. Nothing here touches a file.
//!
//! The thresholds were tuned on the recordings that `bench/search.py` generates, and on a few real
//! ones.

mod blob;
mod burst;
mod cells;
mod changes;
mod detector;
mod hues;
pub mod mark;
mod objects;
mod origin;
mod passing;
mod pointer;
mod resting;
mod shots;
#[cfg(test)]
mod tests;
mod thumbnail;
mod tile;

pub(super) use detector::Detector;
pub(super) use mark::on_display;
