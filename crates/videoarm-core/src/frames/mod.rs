//! Turns a video into labelled grids: choose, decode, lay out, draw.

pub mod annotation;
pub mod choose;
pub mod crop;
pub mod decode;
pub(crate) mod draw;
mod filters;
pub mod grid;
pub(crate) mod label;
pub mod layout;
pub mod mosaic;
mod pass;
mod plan;
pub mod ranges;
mod render;
mod tone_map;

pub use draw::ImageFormat;
pub(crate) use draw::{jpeg, png};
