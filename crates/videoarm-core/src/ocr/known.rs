//! Remembers the look of recent lines, so that one which stayed, scrolled or came back is not
//! read again.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

use image::GrayImage;

use super::strip::with_margin;
use crate::geometry::Rect;

const MAX_LINES: usize = 1500;
const MAX_BYTES: usize = 24 << 20;

/// A line's text, shared by every screen that shows it and filled in once it has been read.
pub type Reading = Arc<OnceLock<String>>;

struct Line {
    area: Rect,
    padded: Rect,
    pixels: Vec<u8>,
    /// More than compression changes a pixel, and less than another letter does.
    tolerance: u8,
    reading: Reading,
}

/// The most recently seen comes last.
#[derive(Default)]
pub struct Known {
    lines: VecDeque<Line>,
    bytes: usize,
}

impl Known {
    pub fn recall(&mut self, picture: &GrayImage, area: Rect) -> Option<Reading> {
        let place = (self.lines.iter()).rposition(|line| line.is_at(picture, area))?;
        let line = self.lines.remove(place)?;
        let reading = Arc::clone(&line.reading);
        self.lines.push_back(line);
        Some(reading)
    }

    pub fn learn(&mut self, picture: &GrayImage, area: Rect) -> Reading {
        let padded = with_margin(area, picture);
        let rows = picture
            .chunks_exact(picture.width() as usize)
            .skip(padded.y);
        let rows = rows.take(padded.height).map(|row| &row[padded.columns()]);
        let pixels = rows.collect::<Vec<_>>().concat();
        // The faintest word sets the bar: a dim line number can change beside bright code.
        let contrast = |columns: &[usize]| {
            let levels = || {
                (pixels.chunks_exact(padded.width)).flat_map(|row| columns.iter().map(|&x| row[x]))
            };
            levels().fold(0, u8::max) - levels().fold(u8::MAX, u8::min)
        };
        let columns: Vec<usize> = (0..padded.width).collect();
        let contrasts = columns.chunks(2 * area.height).map(contrast);
        let faintest = contrasts.filter(|&contrast| contrast >= 40).min();
        let reading = Reading::default();
        self.bytes += pixels.len();
        self.lines.push_back(Line {
            area,
            padded,
            pixels,
            tolerance: faintest.unwrap_or(40) / 3,
            reading: Arc::clone(&reading),
        });
        while (self.lines.len() > MAX_LINES || self.bytes > MAX_BYTES)
            && let Some(oldest) = self.lines.pop_front()
        {
            self.bytes -= oldest.pixels.len();
        }
        reading
    }
}

impl Line {
    /// Noise moves the sides of a box by a pixel or two, so places nearby are tried as well.
    fn is_at(&self, picture: &GrayImage, area: Rect) -> bool {
        if self.area.width.abs_diff(area.width) > 3 || self.area.height.abs_diff(area.height) > 2 {
            return false;
        }
        let corner = Rect::new(area.x..area.x + 1, area.y..area.y + 1).grown(2, 2);
        corner.rows().any(|y| {
            corner.columns().any(|x| {
                let left = x.checked_sub(self.area.x - self.padded.x);
                let top = y.checked_sub(self.area.y - self.padded.y);
                (left.zip(top)).is_some_and(|(left, top)| self.matches(picture, left, top))
            })
        })
    }

    fn matches(&self, picture: &GrayImage, left: usize, top: usize) -> bool {
        let (width, height) = (picture.width() as usize, picture.height() as usize);
        if left + self.padded.width > width || top + self.padded.height > height {
            return false;
        }
        let row_matches = |row: usize| {
            let known = &self.pixels[row * self.padded.width..][..self.padded.width];
            let seen = &picture.as_raw()[(top + row) * width + left..];
            (known.iter().zip(seen)).all(|(&a, &b)| a.abs_diff(b) <= self.tolerance)
        };
        // The middle row tells most lines apart within a few pixels.
        row_matches(self.padded.height / 2) && (0..self.padded.height).all(row_matches)
    }
}
