//! What each frame changed: where, whether it moved, whether it undid something, and the pointer.

mod cells;
mod history;
mod measurement;
mod meter;
mod parts;
mod picture;
mod pointer;
mod sprite;
mod translation;

pub use measurement::{Change, Detour, Measurement, Offset};
pub use meter::Meter;
pub(crate) use pointer::{hotspot, is_over};
