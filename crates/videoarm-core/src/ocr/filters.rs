//! Prepares a picture for finding lines: takes out dither, and brings out captions.

use image::GrayImage;

use crate::geometry::Rect;

/// The side of the blocks in which noise is measured.
const BLOCK: usize = 8;
/// The block at this quantile of contrast is taken to hold no text.
const QUIET_QUANTILE: f64 = 0.2;
/// Less noise than this makes no edges. More is no noise, but a texture.
const NOISE_LEVELS: std::ops::RangeInclusive<u8> = 20..=60;
/// Captions and titles are white or yellow, and so brighter than this.
const CAPTION_LEVEL: u8 = 208;
/// They are this much brighter than their outline, their shadow or the film.
const MIN_CAPTION_CONTRAST: u8 = 90;
/// And this much brighter than a bright sky.
const MIN_OUTLINED_LEAD: u8 = 16;
const CAPTION_GAIN: u8 = 7;
/// What is bright all around, up to the picture's height over this, is sky and no stroke.
const STROKE_DIVISOR: usize = 90;
const MIN_STROKE_REACH: usize = 3;
/// The grey levels of a plain ground lie this near each other.
const MAX_GROUND_RANGE: u8 = 6;

/// A recording that was once a GIF has a pattern of dots all over its plain areas, and each dot
/// would be an edge. This smooths whatever is no rougher than those areas, and leaves the letters.
pub(crate) fn without_dither(picture: GrayImage) -> GrayImage {
    let noise = noise_of(&picture);
    if !NOISE_LEVELS.contains(&noise) {
        return picture;
    }
    let (least, most) = (spread(&picture, 1, u8::min), spread(&picture, 1, u8::max));
    let mut smoothed = image::imageops::filter3x3(&picture, &[1.0; 9]);
    let ranges = most
        .iter()
        .zip(least.iter())
        .map(|(most, least)| most - least);
    let width = picture.width() as usize;
    for (at, (level, range)) in smoothed.iter_mut().zip(ranges).enumerate() {
        // The filter leaves the outermost pixels black.
        let is_inner =
            (width..picture.len() - width).contains(&at) && (1..width - 1).contains(&(at % width));
        if range > noise + noise / 2 || !is_inner {
            *level = picture.as_raw()[at];
        }
    }
    smoothed
}

/// How much pixels differ from those two along, where there is no text.
fn noise_of(picture: &GrayImage) -> u8 {
    let width = picture.width() as usize;
    let mut peaks = Vec::new();
    // Every fourth band is sample enough.
    for band in picture.chunks_exact(width * BLOCK).step_by(4) {
        let peak = |left: usize| {
            let rows = band.chunks_exact(width).map(|row| &row[left..left + BLOCK]);
            let steps = rows.flat_map(|row| row.iter().zip(&row[2..]).map(|(a, b)| a.abs_diff(*b)));
            steps.fold(0, u8::max)
        };
        peaks.extend((0..width / BLOCK).map(|block| peak(block * BLOCK)));
    }
    peaks.sort_unstable();
    let rank = (peaks.len() as f64 * QUIET_QUANTILE) as usize;
    peaks.get(rank).copied().unwrap_or(0)
}

/// The picture with all but its thin, bright strokes black. Captions stand out in this where the
/// film behind them is too busy, or too bright, for their lines to be found in the picture itself.
pub(crate) fn highlights(picture: &GrayImage) -> GrayImage {
    let reach = (picture.height() as usize / STROKE_DIVISOR).max(MIN_STROKE_REACH);
    let darkest_near = spread(picture, reach, u8::min);
    // An opening keeps what is wider than a stroke.
    let broad = spread(&darkest_near, reach, u8::max);
    let mut highlights = picture.clone();
    for (level, &broad) in highlights.iter_mut().zip(broad.iter()) {
        let above_ground = level
            .saturating_sub(broad)
            .saturating_sub(MIN_CAPTION_CONTRAST);
        *level =
            (level.saturating_sub(CAPTION_LEVEL).min(above_ground)).saturating_mul(CAPTION_GAIN);
    }
    highlights
}

/// Whether the line stands on a picture: there is no plain ground just above it, nor just below.
pub(crate) fn is_on_film(picture: &GrayImage, line: Rect) -> bool {
    let whole = Rect::of_size(picture.width() as usize, picture.height() as usize);
    let around = line.grown(0, 2 + line.height / 6).intersection(whole);
    [around.y, around.bottom() - 1].into_iter().all(|y| {
        let mut row = picture.as_raw()[y * whole.width..][around.columns()].to_vec();
        row.sort_unstable();
        // Between lines that are set tightly, only a part of the row is ground.
        let is_even = |half: &[u8]| half[half.len() - 1] - half[0] <= MAX_GROUND_RANGE;
        !row.windows(row.len().div_ceil(2)).any(is_even)
    })
}

/// Whether the line is brighter than a ground that is itself too bright to set it off. What sets
/// it off is then an outline, which would be taken for the ink.
pub(crate) fn is_outlined(picture: &GrayImage, highlights: &GrayImage, line: Rect) -> bool {
    let median = |mut levels: Vec<u8>| {
        levels.sort_unstable();
        levels.get(levels.len() / 2).copied().unwrap_or(0)
    };
    let at = |x: usize, y: usize| y * picture.width() as usize + x;
    let above = line.y.saturating_sub(2 + line.height / 6);
    let ground = median(
        line.columns()
            .map(|x| picture.as_raw()[at(x, above)])
            .collect(),
    );
    let inside = line
        .rows()
        .flat_map(|y| line.columns().map(move |x| at(x, y)));
    let lit = inside.filter(|&at| highlights.as_raw()[at] > 0);
    let strokes = median(lit.map(|at| picture.as_raw()[at]).collect());
    ground > u8::MAX - MIN_CAPTION_CONTRAST && strokes.saturating_sub(ground) >= MIN_OUTLINED_LEAD
}

/// Each pixel becomes the `pick` of those up to `reach` away, across and down.
fn spread(picture: &GrayImage, reach: usize, pick: impl Fn(u8, u8) -> u8) -> GrayImage {
    let width = picture.width() as usize;
    let combine = |into: &mut [u8], from: &[u8], by: usize| {
        let by = by.min(from.len());
        (into.iter_mut().zip(&from[by..])).for_each(|(a, &b)| *a = pick(*a, b));
        (into[by..].iter_mut().zip(from)).for_each(|(a, &b)| *a = pick(*a, b));
    };
    let (mut spread, mut before, mut reached) = (picture.clone(), picture.clone(), 0);
    while reached < reach {
        // Each round can double what the ones before have covered.
        let step = (reached + 1).min(reach - reached);
        let rows = before
            .chunks_exact_mut(width)
            .zip(spread.chunks_exact(width));
        for (into, from) in rows {
            into.copy_from_slice(from);
            combine(into, from, step);
        }
        spread.copy_from_slice(&before);
        combine(&mut spread, &before, step * width);
        reached += step;
    }
    spread
}
