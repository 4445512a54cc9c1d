//! One line's pixels, cut from its frame: all that is needed to know it again or to read it.

use image::{GrayImage, imageops};

use super::strip;
use crate::geometry::Rect;

pub(crate) struct Cutout {
    pub(crate) pixels: GrayImage,
    /// Where the line is in `pixels`; the rest is margin.
    pub(crate) text: Rect,
}

impl Cutout {
    pub(crate) fn of(picture: &GrayImage, area: Rect) -> Self {
        let padded = strip::with_margin(area, picture);
        let [x, y, width, height] =
            [padded.x, padded.y, padded.width, padded.height].map(|pixels| pixels as u32);
        Self {
            pixels: imageops::crop_imm(picture, x, y, width, height).to_image(),
            text: Rect {
                x: area.x - padded.x,
                y: area.y - padded.y,
                ..area
            },
        }
    }
}
