//! What each frame changed: where, whether it moved, whether it undid something, and the pointer.

mod cells;
mod measurement;
mod meter;
mod parts;
mod picture;
mod pointer;
mod sprite;
mod translation;

pub use measurement::{Change, Measurement, Offset};
pub use meter::Meter;
