//! A cell's label: its frame number and its time.

use image::RgbImage;
use noto_sans_mono_bitmap::{FontWeight, RasterHeight, get_raster, get_raster_width};

use crate::media::time::clock;

pub(crate) const BACKGROUND_LEVEL: u8 = 0;
const INKS: [[u8; 3]; 2] = [[255, 255, 255], [255, 224, 64]];
const MARGIN: u32 = 3;
/// From this cell width on there is room for the largest type.
const WIDE_CELL: u32 = 400;

/// The frame number, then the time.
pub(crate) fn words(frame: u64, seconds: f64) -> [String; 2] {
    [format!("#{frame}"), clock(seconds)]
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Style {
    type_size: RasterHeight,
    is_stacked: bool,
    /// The width of the longest label, in pixels.
    pub(crate) width: u32,
}

impl Style {
    /// The largest type that fits the cell on one line; else the smallest, on two.
    pub(crate) fn fitting(longest: &[String; 2], cell_width: u32) -> Self {
        let [number, time] = longest.each_ref().map(|word| word.len() as u32);
        let style = |type_size, is_stacked| {
            let chars = if is_stacked {
                number.max(time)
            } else {
                number + 1 + time
            };
            let width = chars * char_width(type_size) + 2 * MARGIN;
            Self {
                type_size,
                is_stacked,
                width,
            }
        };
        let sizes = [
            RasterHeight::Size24,
            RasterHeight::Size20,
            RasterHeight::Size16,
        ];
        let sizes = sizes.into_iter().skip(usize::from(cell_width < WIDE_CELL));
        let mut on_one_line = sizes.map(|size| style(size, false));
        let fitting = on_one_line.find(|style| style.width <= cell_width);
        fitting.unwrap_or_else(|| style(RasterHeight::Size16, true))
    }

    /// How many characters the first word may have beside `second`, in a strip of `width`.
    pub(crate) fn room_beside(&self, second: &str, width: u32) -> usize {
        let chars = (width.saturating_sub(2 * MARGIN) / char_width(self.type_size)) as usize;
        match self.is_stacked {
            true => chars,
            false => chars.saturating_sub(second.len() + 1),
        }
    }

    pub(crate) fn height(&self) -> u32 {
        self.type_size.val() as u32 * if self.is_stacked { 2 } else { 1 }
    }

    /// Draws onto a black background, with the top left corner at `left`, `top`.
    pub(crate) fn draw(&self, image: &mut RgbImage, words: &[String; 2], left: u32, top: u32) {
        let advance = char_width(self.type_size);
        let (mut x, mut y) = (left + MARGIN, top);
        for (word, ink) in words.iter().zip(INKS) {
            x = write(image, word, self.type_size, (x, y), ink);
            (x, y) = match self.is_stacked {
                true => (left + MARGIN, y + self.type_size.val() as u32),
                false => (x + advance, y),
            };
        }
    }
}

/// Writes in the smallest type, onto a black background.
pub(crate) fn write_small(image: &mut RgbImage, text: &str, corner: (u32, u32), ink: [u8; 3]) {
    write(image, text, RasterHeight::Size16, corner, ink);
}

/// Gives the column after the text.
fn write(
    image: &mut RgbImage,
    text: &str,
    size: RasterHeight,
    (mut x, y): (u32, u32),
    ink: [u8; 3],
) -> u32 {
    for glyph in text
        .chars()
        .filter_map(|c| get_raster(c, FontWeight::Bold, size))
    {
        for (row, y) in glyph.rows().zip(y..) {
            for (&coverage, x) in row.iter().zip(x..) {
                if let Some(pixel) = image.get_pixel_mut_checked(x, y) {
                    pixel.0 = ink.map(|full| (u16::from(full) * u16::from(coverage) / 255) as u8);
                }
            }
        }
        x += char_width(size);
    }
    x
}

fn char_width(type_size: RasterHeight) -> u32 {
    get_raster_width(FontWeight::Bold, type_size) as u32
}
