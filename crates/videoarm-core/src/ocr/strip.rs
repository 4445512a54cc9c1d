//! Redraws one line as black on white, at the size that tesseract reads best.
//!
//! Tesseract sets one threshold for a whole page, so left to itself it loses light text on a
//! dark panel, text on a banner, and dim or small type.

use image::GrayImage;
use image::imageops::{self, FilterType};

use super::pitch::{FixedWidth, Shape};
use crate::geometry::Rect;

/// The height that a line's letters are scaled to.
const TEXT_HEIGHT: f64 = 30.0;
/// Well within what tesseract accepts.
const MAX_WIDTH: f64 = 16_000.0;
/// The margins above and below count this many times over in finding the ground.
const MARGIN_WEIGHT: i32 = 3;

/// Along a stretch as long as the line is high, letters have two or three strokes. The outlines
/// of things in a photograph have fewer.
const MIN_STROKES_PER_HEIGHT: f64 = 1.15;
/// From this height on, compression cannot explain ink on both sides of the ground's level.
const LARGE_HEIGHT: usize = 40;
const MAX_OPPOSITE_PERCENT: usize = 6;

/// A line as tesseract gets it.
pub(crate) struct Strip {
    pub(crate) picture: GrayImage,
    /// Of its cells, if it is in fixed-width type.
    pub(crate) shapes: Option<Vec<Shape>>,
}

impl Strip {
    /// `None` where the area has no even ground, and so is part of a photograph.
    pub(crate) fn of(picture: &GrayImage, area: Rect) -> Option<Self> {
        let picture = black_on_white(picture, area)?;
        let (picture, shapes) = match FixedWidth::of(&picture) {
            Some(line) => (line.tightened, Some(line.shapes)),
            None => (picture, None),
        };
        Some(Self { picture, shapes })
    }
}

/// `area` with the margin that its strip needs, within the picture.
pub(crate) fn with_margin(area: Rect, picture: &GrayImage) -> Rect {
    let margin = margin(area);
    let whole = Rect::of_size(picture.width() as usize, picture.height() as usize);
    area.grown(1, margin).intersection(whole)
}

fn margin(area: Rect) -> usize {
    1 + area.height / 10
}

fn black_on_white(picture: &GrayImage, area: Rect) -> Option<GrayImage> {
    let padded = with_margin(area, picture);
    let level = |x: usize, y: usize| picture.as_raw()[y * picture.width() as usize + x];
    let inks = inks_by_column(padded, area, &level);

    // Each word gets its own contrast, so that a dim comment is as black as the code beside it.
    let toward_ink = |x: usize, y: usize| {
        (i32::from(level(padded.x + x, y)) - inks[x].ground) * inks[x].direction
    };
    let peak = |x: usize| area.rows().map(|y| toward_ink(x, y)).max().unwrap_or(0);
    let peaks: Vec<i32> = (0..padded.width).map(peak).collect();
    let least = (peaks.iter().max()? / 3).max(24);
    let reach = area.height * 2 / 3;
    let contrast = |x: usize| {
        let near = &peaks[x.saturating_sub(reach)..peaks.len().min(x + reach + 1)];
        near.iter().copied().fold(least, i32::max)
    };
    let contrasts: Vec<i32> = (0..padded.width).map(contrast).collect();

    let (mut plain, mut inked, mut opposite) = (0, 0, 0);
    let strip = GrayImage::from_fn(padded.width as u32, padded.height as u32, |x, y| {
        let (x, y) = (x as usize, y as usize);
        let percent = 100 * toward_ink(x, padded.y + y) / contrasts[x];
        plain += usize::from(percent.abs() <= 15);
        opposite += usize::from(percent < -25);
        inked += usize::from(percent >= 50);
        // The margins hold only the tips of other lines.
        let in_text = i32::from(area.rows().contains(&(padded.y + y)));
        image::Luma([255 - ((percent - 8) * 3 * in_text).clamp(0, 255) as u8])
    });
    if plain * 100 < padded.area() * 38 || inked < 4 {
        return None;
    }
    // Spaces do not count, or `x = 1` would have too few.
    let inked_columns = (peaks.iter().zip(&contrasts)).filter(|&(peak, most)| peak * 3 >= *most);
    let width = area.width.min(inked_columns.count() * 5 / 4).max(1);
    let strokes_per_height = (strokes(&strip) * area.height) as f64 / width as f64;
    let is_one_glyph = area.width < 2 * area.height && area.height < LARGE_HEIGHT;
    let is_shaded =
        area.height >= LARGE_HEIGHT && opposite * 100 > padded.area() * MAX_OPPOSITE_PERCENT;
    if is_shaded || !is_one_glyph && strokes_per_height < MIN_STROKES_PER_HEIGHT {
        return None;
    }
    let scale = (TEXT_HEIGHT / area.height as f64).min(3.5);
    let scale = scale.min(MAX_WIDTH / padded.width as f64);
    let scaled = |side: usize| (side as f64 * scale).ceil() as u32;
    let (width, height) = (scaled(padded.width), scaled(padded.height));
    Some(imageops::resize(
        &strip,
        width,
        height,
        FilterType::CatmullRom,
    ))
}

#[derive(Clone, Copy)]
struct Ink {
    ground: i32,
    /// 1 for light on dark, and -1 for dark on light.
    direction: i32,
}

/// The ground is the median of a sliding window, which follows a selection or a button's edge
/// sharply. The ink lies on the side of it where the mean is.
fn inks_by_column(padded: Rect, text: Rect, level: &impl Fn(usize, usize) -> u8) -> Vec<Ink> {
    let reach = 2 * text.height;
    let mut histogram = [0_i32; 256];
    let count_column = |histogram: &mut [i32; 256], x: usize, sign: i32| {
        for y in padded.rows() {
            let in_text = text.rows().contains(&y);
            histogram[usize::from(level(x, y))] += sign * if in_text { 1 } else { MARGIN_WEIGHT };
        }
    };
    for x in padded.columns().take(reach) {
        count_column(&mut histogram, x, 1);
    }
    let mut inks = Vec::with_capacity(padded.width);
    for x in padded.columns() {
        if x + reach < padded.right() {
            count_column(&mut histogram, x + reach, 1);
        }
        if x > padded.x + reach {
            count_column(&mut histogram, x - reach - 1, -1);
        }
        inks.push(ink_of(&histogram));
    }
    inks
}

fn ink_of(histogram: &[i32; 256]) -> Ink {
    let levels = || (0..256_i32).zip(histogram).filter(|&(_, &count)| count > 0);
    let mut to_median = histogram.iter().sum::<i32>() / 2;
    let median = levels().find(|&(_, count)| {
        to_median -= count;
        to_median < 0
    });
    let ground = median.map_or(0, |(level, _)| level);
    let lean: i64 = levels()
        .map(|(level, &count)| {
            i64::from((level - ground) * (level - ground).abs()) * i64::from(count)
        })
        .sum();
    Ink {
        ground,
        direction: if lean < 0 { -1 } else { 1 },
    }
}

/// The most strokes that any of three rows across the middle meets.
fn strokes(strip: &GrayImage) -> usize {
    let (width, height) = (strip.width() as usize, strip.height() as usize);
    let in_row = |tenths: usize| {
        let row = &strip.as_raw()[height * tenths / 10 * width..][..width];
        row.windows(2)
            .filter(|pair| pair[0] >= 128 && pair[1] < 128)
            .count()
    };
    [4, 5, 6].map(in_row).into_iter().fold(0, usize::max)
}
