//! Remembers the pixels of recent lines, so that one which stayed, scrolled or came back is not
//! read again.

use std::collections::VecDeque;

use image::GrayImage;

use super::cutout::Cutout;
use crate::geometry::Rect;

const MAX_LINES: usize = 1500;
const MAX_BYTES: usize = 24 << 20;
/// Less contrast than this, in grey levels, is an empty stretch of a line.
const MIN_WORD_CONTRAST: u8 = 40;
/// Noise moves the sides of a line's box by this many pixels.
const BOX_JITTER: usize = 2;

struct Line {
    id: usize,
    cutout: Cutout,
    /// More than compression changes a pixel, and less than another letter does.
    tolerance: u8,
}

/// The most recently seen comes last.
#[derive(Default)]
pub(crate) struct Known {
    lines: VecDeque<Line>,
    bytes: usize,
}

impl Known {
    /// The id of a line that looked like `area` of `picture`.
    pub(crate) fn recall(&mut self, picture: &GrayImage, area: Rect) -> Option<usize> {
        let place = (self.lines.iter()).rposition(|line| line.is_at(picture, area))?;
        let line = self.lines.remove(place)?;
        let id = line.id;
        self.lines.push_back(line);
        Some(id)
    }

    pub(crate) fn learn(&mut self, id: usize, picture: &GrayImage, area: Rect) {
        let cutout = Cutout::of(picture, area);
        let width = cutout.pixels.width() as usize;
        // The faintest word sets the bar: a dim line number can change beside bright code.
        let contrast = |left: usize| {
            let columns = left..width.min(left + 2 * area.height);
            let levels =
                || (cutout.pixels.chunks_exact(width)).flat_map(|row| &row[columns.clone()]);
            levels().fold(0, |a, &b| b.max(a)) - levels().fold(u8::MAX, |a, &b| b.min(a))
        };
        let contrasts = (0..width).step_by(2 * area.height).map(contrast);
        let faintest = contrasts.filter(|&c| c >= MIN_WORD_CONTRAST).min();
        self.bytes += cutout.pixels.len();
        self.lines.push_back(Line {
            id,
            cutout,
            tolerance: faintest.unwrap_or(MIN_WORD_CONTRAST) / 3,
        });
        while (self.lines.len() > MAX_LINES || self.bytes > MAX_BYTES)
            && let Some(oldest) = self.lines.pop_front()
        {
            self.bytes -= oldest.cutout.pixels.len();
        }
    }

    /// The lines that are still remembered, with their ids.
    pub(crate) fn into_cutouts(self) -> impl Iterator<Item = (usize, Cutout)> {
        self.lines.into_iter().map(|line| (line.id, line.cutout))
    }
}

impl Line {
    fn is_at(&self, picture: &GrayImage, area: Rect) -> bool {
        let text = self.cutout.text;
        if text.width.abs_diff(area.width) > BOX_JITTER + 1
            || text.height.abs_diff(area.height) > BOX_JITTER
        {
            return false;
        }
        let corner = Rect::new(area.x..area.x + 1, area.y..area.y + 1);
        let corners = corner.grown(BOX_JITTER, BOX_JITTER);
        corners.rows().any(|y| {
            corners.columns().any(|x| {
                let place = x.checked_sub(text.x).zip(y.checked_sub(text.y));
                place.is_some_and(|(left, top)| self.matches(picture, left, top))
            })
        })
    }

    fn matches(&self, picture: &GrayImage, left: usize, top: usize) -> bool {
        let known = &self.cutout.pixels;
        let (width, height) = (known.width() as usize, known.height() as usize);
        let stride = picture.width() as usize;
        if left + width > stride || top + height > picture.height() as usize {
            return false;
        }
        let row_matches = |row: usize| {
            let known = &known.as_raw()[row * width..][..width];
            let seen = &picture.as_raw()[(top + row) * stride + left..];
            (known.iter().zip(seen)).all(|(&a, &b)| a.abs_diff(b) <= self.tolerance)
        };
        // The middle row tells most lines apart within a few pixels.
        row_matches(height / 2) && (0..height).all(row_matches)
    }
}
