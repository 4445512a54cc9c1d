//! Rectangles and connected regions, in pixels or in cells of a grid.

mod rect;
pub mod regions;

pub use rect::{Point, Rect};
