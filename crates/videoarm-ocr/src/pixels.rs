//! Cuts parts out of a grey picture, and scales them.

use std::ops::Range;

use fast_image_resize::images::{TypedImage, TypedImageRef};
use fast_image_resize::pixels::U8;
use fast_image_resize::{FilterType, ResizeAlg, ResizeOptions, Resizer};
use image::{GrayImage, Luma, imageops};
use videoarm_geometry::Rect;

/// The rows of what the recognizer is given.
pub(crate) const STRIP_HEIGHT: usize = 48;

/// A fainter strip is not stretched to black and white, which would make text of its noise.
const MIN_STRETCHED_CONTRAST: u8 = 40;

pub(crate) fn bounds(picture: &GrayImage) -> Rect {
    Rect::of_size(picture.width() as usize, picture.height() as usize)
}

pub(crate) fn row(picture: &GrayImage, y: usize, columns: Range<usize>) -> &[u8] {
    &picture.as_raw()[y * picture.width() as usize..][columns]
}

pub(crate) fn rows(picture: &GrayImage, area: Rect) -> impl Iterator<Item = &[u8]> + Clone {
    area.rows().map(move |y| row(picture, y, area.columns()))
}

/// The darkest and the brightest level.
pub(crate) fn extremes<'a>(rows: impl IntoIterator<Item = &'a [u8]>) -> (u8, u8) {
    let widen = |(least, most): (u8, u8), &level: &u8| (least.min(level), most.max(level));
    let of_row = |so_far, row: &[u8]| row.iter().fold(so_far, widen);
    rows.into_iter().fold((u8::MAX, 0), of_row)
}

pub(crate) fn contrast<'a>(rows: impl IntoIterator<Item = &'a [u8]>) -> u8 {
    let (least, most) = extremes(rows);
    most.saturating_sub(least)
}

pub(crate) fn median(values: impl IntoIterator<Item = usize>) -> Option<usize> {
    let mut values = Vec::from_iter(values);
    let middle = values.len().checked_sub(1)? / 2;
    Some(*values.select_nth_unstable(middle).1)
}

pub(crate) fn cut(picture: &GrayImage, area: Rect) -> GrayImage {
    let mut part = GrayImage::new(area.width as u32, area.height as u32);
    for (to, from) in part.chunks_exact_mut(area.width).zip(rows(picture, area)) {
        to.copy_from_slice(from);
    }
    part
}

/// `area` of `picture`, which must not be empty, at another size.
pub(crate) fn scaled(picture: &GrayImage, area: Rect, width: usize, height: usize) -> GrayImage {
    let mut result = GrayImage::new(width as u32, height as u32);
    let [x, y, across, down] = [area.x, area.y, area.width, area.height].map(|side| side as f64);
    let options = ResizeOptions::new()
        .resize_alg(ResizeAlg::Convolution(FilterType::CatmullRom))
        .crop(x, y, across, down);
    let from = TypedImageRef::<U8>::from_buffer(picture.width(), picture.height(), picture);
    let to = TypedImage::<U8>::from_buffer(width as u32, height as u32, &mut result);
    if let (Ok(from), Ok(mut to)) = (from, to) {
        let resized = Resizer::new().resize_typed(&from, &mut to, &options);
        debug_assert!(resized.is_ok(), "{area} is not in the picture");
    }
    result
}

/// Whether an area holds a column of Chinese or Japanese.
pub(crate) fn is_vertical(area: Rect) -> bool {
    area.height >= 3 * area.width && area.width >= 8
}

/// The margin around a line that is cut out, in heights of the line. A character or two that stand
/// alone are read best with hardly any.
pub(crate) fn strip_margin(area: Rect) -> f64 {
    if area.width < 2 * area.height && !is_vertical(area) {
        0.1
    } else {
        0.3
    }
}

/// A line made ready for a recognizer: `height` pixels high, narrowed by `squeeze`, and stretched
/// to black and white. It has a margin all round, and a column is turned to run from left to right.
pub fn strip(picture: &GrayImage, area: Rect, height: usize, squeeze: f64) -> GrayImage {
    let thickness = if is_vertical(area) {
        area.width
    } else {
        area.height
    };
    let margin = (thickness as f64 * strip_margin(area)).round() as usize;
    let (least, most) = extremes(rows(picture, area));
    let ground = median(rows(picture, area).flatten().map(|&level| level.into()));
    let (width, depth) = area.size();
    let border = 2 * margin as u32;
    let mut framed = GrayImage::from_pixel(
        width + border,
        depth + border,
        Luma([ground.unwrap_or(0) as u8]),
    );
    // Rows that run past the line show the tails of its letters. Columns there hold what is no part
    // of it, such as a caret or a border.
    let seen = match is_vertical(area) {
        true => area.grown(margin, 0),
        false => area.grown(1, margin),
    };
    let seen = seen.intersection(bounds(picture));
    let [left, top] =
        [(seen.x, area.x), (seen.y, area.y)].map(|(seen, own)| (margin + seen) as i64 - own as i64);
    imageops::replace(&mut framed, &cut(picture, seen), left, top);
    if is_vertical(area) {
        framed = imageops::rotate270(&framed);
    }
    let gain = 255.0 / f32::from(most.saturating_sub(least).max(MIN_STRETCHED_CONTRAST));
    (framed.iter_mut())
        .for_each(|level| *level = (f32::from(level.saturating_sub(least)) * gain) as u8);
    let whole = bounds(&framed);
    let width = (whole.width * height) as f64 / whole.height as f64 * squeeze;
    scaled(
        &framed,
        whole,
        (width as usize).next_multiple_of(8).max(16),
        height,
    )
}

/// Levels from -1 to 1, as the graphs take them.
pub(crate) fn normalized(picture: &GrayImage) -> Vec<f32> {
    Vec::from_iter(picture.iter().map(|&level| f32::from(level) / 127.5 - 1.0))
}
