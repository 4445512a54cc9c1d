//! Cuts a line where the border of a pop-up, a gutter or a table's cell runs through it.
//!
//! The text on either side of a border is not one line, however near it stands.

use std::ops::Range;

use image::GrayImage;
use itertools::Itertools;
use videoarm_geometry::Rect;

use crate::pixels::{self, bounds, row, rows};

/// A border is at least this many of a line's heights long. A caret or a selection is shorter.
const MIN_HEIGHTS: usize = 3;
/// A border differs by this many grey levels from the padding beside it.
const MIN_STEP: i16 = 4;
/// The padding differs from itself by fewer than this.
const MAX_NOISE: u8 = 12;

/// The parts of `line` between the borders that cross it, from left to right.
pub(crate) fn compartments(picture: &GrayImage, line: Rect) -> Vec<Rect> {
    let (mut parts, mut start) = (Vec::new(), line.x);
    for border in borders(picture, line) {
        parts.push(Rect::new(start..border, line.rows()));
        start = border + 1;
    }
    if parts.is_empty() {
        return vec![line];
    }
    parts.push(Rect::new(start..line.right(), line.rows()));
    // What is left of a border between its two sides is no text.
    parts.retain(|&part| {
        2 * part.width >= line.height && pixels::contrast(rows(picture, part)) >= 2 * MAX_NOISE
    });
    parts
}

/// The plain columns next to each border, which is a long upright edge with padding on one side.
/// A ruler behind a word has none.
fn borders(picture: &GrayImage, line: Rect) -> impl Iterator<Item = usize> {
    let (blur, padding) = ((line.height / 8).max(2), (line.height / 3).max(2));
    let level = |x: usize, y: usize| row(picture, y, x..x + 1)[0];
    let is_plain = move |columns: Range<usize>, ground: u8| {
        let band = Rect::new(columns, line.rows()).intersection(bounds(picture));
        let (least, most) = pixels::extremes(rows(picture, band));
        band.area() > 0 && least.abs_diff(ground).max(most.abs_diff(ground)) < MAX_NOISE
    };
    let contrast = pixels::contrast(rows(picture, line));
    let is_border = move |edge: usize, plain: usize| {
        let ground = level(plain, line.centre().y);
        let steps = |rows: Range<usize>| {
            rows.map(move |y| {
                let is_plain = level(plain, y).abs_diff(ground) < MAX_NOISE;
                i16::from(is_plain) * (i16::from(level(edge, y)) - i16::from(level(plain, y)))
            })
        };
        // Covered letters touch the edge, and compression washes out a few rows of a faint one.
        let runs_through = |rows: Range<usize>, sign: i16| {
            let is_missing =
                |step: &i16| sign * step < MIN_STEP && step.abs() < 2 * i16::from(MAX_NOISE);
            steps(rows.clone())
                .filter(is_missing)
                .nth(rows.len() / 12)
                .is_none()
        };
        let length = MIN_HEIGHTS * line.height;
        let tops = (0..MIN_HEIGHTS).filter_map(|above| line.y.checked_sub(above * line.height));
        let mut stretches = tops
            .filter(|top| top + length <= picture.height() as usize)
            .cartesian_product([-1, 1]);
        let left_of = |x: usize| x.saturating_sub(padding)..x + 1;
        let right_of = |x: usize| x..x + padding + 1;
        let (near, far) = match plain < edge {
            true => (left_of(plain), right_of(edge + blur)),
            false => (right_of(plain), left_of(edge.saturating_sub(blur))),
        };
        // The bars of a table in a terminal touch from row to row, but are characters.
        let is_typed = || {
            let mut across = edge.saturating_sub(blur)..(edge + blur).min(line.right());
            across.any(|x| level(x, line.centre().y).abs_diff(ground) > contrast / 2)
                && is_plain(far, ground)
        };
        stretches.any(|(top, sign)| runs_through(top..top + length, sign))
            && is_plain(near, ground)
            && !is_typed()
    };
    (line.x..line.right()).filter(move |&x| {
        x >= line.x + blur && is_border(x - blur, x)
            || x + blur < line.right() && is_border(x + blur, x)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use image::Luma;

    /// Three rows of strokes, with a gap around column 100 and whatever `extra` draws there.
    fn parts(gap: Range<u32>, extra: impl Fn(u32, u32) -> Option<u8>) -> usize {
        let picture = GrayImage::from_fn(200, 60, |x, y| {
            let is_stroke = x % 4 == 0 && (4..16).contains(&(y % 20)) && !gap.contains(&x);
            Luma([extra(x, y).unwrap_or(if is_stroke { 230 } else { 30 })])
        });
        compartments(&picture, Rect::new(8..190, 24..36)).len()
    }

    #[test]
    fn only_a_long_edge_with_padding_cuts_a_line() {
        let upright =
            |level, rows: Range<u32>| move |x, y| (x == 102 && rows.contains(&y)).then_some(level);
        assert_eq!(parts(90..112, |_, _| None), 1, "a space");
        assert_eq!(parts(102..112, upright(70, 20..60)), 2, "a pop-up");
        assert_eq!(parts(102..112, upright(36, 20..60)), 2, "a faint one");
        assert_eq!(parts(102..112, upright(70, 21..39)), 1, "a caret");
        assert_eq!(parts(0..0, upright(70, 0..60)), 1, "a ruler");
        assert_eq!(parts(90..112, upright(230, 0..60)), 1, "typed bars");
        let panel = |x, _| (101..112).contains(&x).then_some(60);
        assert_eq!(parts(0..0, panel), 2, "another ground");
    }
}
