//! What the decoded pictures are to look like.

use crate::geometry::Rect;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pixels {
    Rgb,
    Gray,
    /// The stored brightness, point-sampled and not deblocked: the cheapest way to see change.
    Luma,
}

#[derive(Debug, Clone, Copy)]
pub struct Render {
    /// In display pixels; the whole picture if `None`.
    pub crop: Option<Rect>,
    pub width: u32,
    pub height: u32,
    pub pixels: Pixels,
}

impl Render {
    pub fn bytes(&self) -> usize {
        let channels = if self.pixels == Pixels::Rgb { 3 } else { 1 };
        self.width as usize * self.height as usize * channels
    }
}
