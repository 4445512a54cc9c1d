//! What the decoded pictures are to look like.

use videoarm_geometry::Rect;

/// The pixel format of decoded pictures.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pixels {
    Rgb,
    Gray,
    /// The stored luma and then the chroma in 4:2:0, point-sampled and not deblocked. It is the
    /// cheapest format in which to detect changes. Both sides must be even.
    Luma,
    /// The same planes, decoded in full and shrunk by averaging, so that a move of one pixel shows.
    Yuv,
}

impl Pixels {
    /// Whether they are for measuring, and so need not look as they do in a player.
    pub(super) fn is_raw(self) -> bool {
        matches!(self, Self::Luma | Self::Yuv)
    }
}

/// The part, size and format in which pictures are delivered.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Render {
    /// In display pixels; the whole picture if `None`.
    pub(crate) crop: Option<Rect>,
    pub(crate) width: u32,
    pub(crate) height: u32,
    pub(crate) pixels: Pixels,
}

impl Render {
    pub(crate) fn rgb(crop: Option<Rect>, (width, height): (u32, u32)) -> Self {
        Self {
            crop,
            width,
            height,
            pixels: Pixels::Rgb,
        }
    }

    /// The size of one picture in bytes.
    pub(crate) fn bytes(&self) -> usize {
        let pixels = self.width as usize * self.height as usize;
        match self.pixels {
            Pixels::Rgb => pixels * 3,
            Pixels::Gray => pixels,
            Pixels::Luma | Pixels::Yuv => pixels * 3 / 2,
        }
    }
}
