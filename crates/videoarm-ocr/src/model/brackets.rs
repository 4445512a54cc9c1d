//! Reads the brackets that stand alone on a line of code.
//!
//! They give the recognizer too little to go by: it takes `}` for `)`, `]` for `1`, and either for
//! nothing. So it is shown them as the end of a statement, between a drawn `o` and `;`.
//! There it leans to round brackets, so a brace is first looked for in three copies in a row.

use std::ops::Range;

use anyhow::Result;
use image::{GrayImage, Luma, imageops};
use videoarm_geometry::Rect;

use super::spelling::{self, Glyph};
use crate::line::Reading;
use crate::pixels::{self, STRIP_HEIGHT, bounds, is_vertical, rows};

const COPIES: u32 = 3;
/// The width of each drawn character, and the height of the marks between them.
const CELL: u32 = 20;
const MARK_HEIGHT: usize = 41;
/// Marks that stand alone are read best a little wider than they are.
const STRETCH: f64 = 1.2;

/// Whether `area` has room for only a few marks, which are not the end of a box's outline.
pub(super) fn fit(picture: &GrayImage, area: Rect) -> bool {
    if area.width >= 2 * area.height || is_vertical(area) {
        return false;
    }
    let around = area
        .grown(area.height, area.height / 2)
        .intersection(bounds(picture));
    let ground = pixels::median(rows(picture, around).flatten().map(|&level| level.into()));
    let least = usize::from(pixels::contrast(rows(picture, area)) / 3);
    let has_rule = |columns: Range<usize>| {
        let is_ink =
            |&level: &u8| ground.is_some_and(|ground| ground.abs_diff(level.into()) > least);
        let mut rows = rows(picture, Rect::new(columns, around.rows()));
        rows.any(|row| 2 * row.len() > area.height && row.iter().all(is_ink))
    };
    has_rule(around.x..area.x) == has_rule(area.right()..around.right())
}

fn in_context(marks: &GrayImage) -> GrayImage {
    let ground = pixels::median(marks.iter().map(|&level| level.into())).unwrap_or(0) as f32;
    let ink = if ground < 128.0 { 255.0 } else { 0.0 };
    let end = (CELL + marks.width()) as f32;
    let mut strip = GrayImage::from_fn(marks.width() + 2 * CELL, STRIP_HEIGHT as u32, |x, y| {
        let (x, y) = (x as f32, y as f32);
        let ring = 1.5 - 6.0 * (((x - 10.0) / 6.0).hypot((y - 26.0) / 7.5) - 1.0).abs();
        let dots = 3.2 - (x - end - 8.0).hypot((y - 26.5).abs() - 6.5);
        let tail = (2.1 - (x - end - 7.0 + (y - 37.0) / 2.0).abs()).min(4.5 - (y - 37.0).abs());
        Luma([(ground + (ink - ground) * ring.max(dots).max(tail).clamp(0.0, 1.0)) as u8])
    });
    let top = (STRIP_HEIGHT - MARK_HEIGHT) / 2;
    imageops::replace(&mut strip, marks, CELL.into(), top as i64);
    strip
}

/// What `area` says, if it is surely brackets. `recognize` gives the glyphs of a strip.
pub(super) fn read(
    picture: &GrayImage,
    area: Rect,
    recognize: impl Fn(&GrayImage) -> Result<Vec<Glyph>>,
) -> Result<Option<Reading>> {
    let letters = |strip: GrayImage| {
        let glyphs = recognize(&strip)?.into_iter();
        anyhow::Ok(Vec::from_iter(glyphs.filter(|one| one.character != ' ')))
    };
    let sure = |text: String, confidence: f32| {
        let columns = 0..area.width;
        Some(Reading {
            text,
            confidence,
            columns,
        })
        .filter(Reading::is_brackets)
    };
    if area.width < area.height {
        let alone = pixels::strip(picture, area, STRIP_HEIGHT, STRETCH);
        let pixel = |x: u32, y: u32| *alone.get_pixel(x % alone.width(), y);
        let votes = letters(GrayImage::from_fn(
            COPIES * alone.width(),
            alone.height(),
            pixel,
        ))?;
        // The recognizer often drops one of the copies, but seldom makes up a brace.
        let braces = votes.iter().filter(|one| "{}".contains(one.character));
        if let Some(brace) = braces.max_by(|a, b| a.probability.total_cmp(&b.probability))
            && !votes.iter().any(|one| ";,；，".contains(one.character))
            && let Some(reading) = sure(brace.character.into(), spelling::confidence(&[*brace]))
        {
            return Ok(Some(reading));
        }
    }
    let glyphs = letters(in_context(&pixels::strip(
        picture,
        area,
        MARK_HEIGHT,
        STRETCH,
    )))?;
    let [first, own @ .., last] = &glyphs[..] else {
        return Ok(None);
    };
    let is_framed = first.character.is_alphanumeric() && ";；".contains(last.character);
    // A square icon is wider than any one bracket.
    let is_narrow = own.len() > 1 || area.width < area.height;
    Ok(sure(spelling::spell(own), spelling::confidence(own)).filter(|_| is_framed && is_narrow))
}
