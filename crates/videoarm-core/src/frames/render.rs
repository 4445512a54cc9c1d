//! What the decoded pictures are to look like.

use crate::geometry::Rect;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pixels {
    Rgb,
    Gray,
    /// The stored brightness and then its colour in 4:2:0, point-sampled and not deblocked: the
    /// cheapest way to see change. Both sides must be even.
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
    pub fn rgb(crop: Option<Rect>, (width, height): (u32, u32)) -> Self {
        Self {
            crop,
            width,
            height,
            pixels: Pixels::Rgb,
        }
    }

    /// The size of one picture.
    pub fn bytes(&self) -> usize {
        let pixels = self.width as usize * self.height as usize;
        match self.pixels {
            Pixels::Rgb => pixels * 3,
            Pixels::Gray => pixels,
            Pixels::Luma => pixels * 3 / 2,
        }
    }
}
