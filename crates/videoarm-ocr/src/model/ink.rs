//! Measures the ink of a strip, to check a reading against it.

use std::ops::Range;

use image::GrayImage;
use itertools::Itertools;

use super::spelling::Glyph;
use crate::pixels;

/// A column has ink from this contrast on. A strip is stretched to 255.
const MIN_INK: u8 = 70;
/// A backtick moves to the right by this many columns for each row. A quote is upright.
const MIN_BACKTICK_LEAN: f32 = 0.2;
/// The probability of a mark that the ink has settled, whatever the recognizer thought of it.
pub(super) const MEASURED_PROBABILITY: f32 = 0.85;

pub(super) struct Ink<'a> {
    strip: &'a GrayImage,
    /// The rows above the line, and the level of its ground.
    margin: usize,
    ground: u8,
    /// The contrast in each column.
    pub(super) columns: Vec<u8>,
    /// The rows with ink in each column, counted from the line's top.
    extents: Vec<Option<Range<usize>>>,
    /// A row near the foot has ink along most of the line.
    pub(super) is_underlined: bool,
    /// The height of the line in the strip.
    pub(super) height: f32,
}

impl<'a> Ink<'a> {
    pub(super) fn of(strip: &'a GrayImage, margin: f64) -> Self {
        let whole = pixels::bounds(strip);
        let margin = (whole.height as f64 * margin / (1.0 + 2.0 * margin)) as usize;
        // Underscores hang below the line.
        let rows =
            || (margin..whole.height - margin / 3).map(|y| pixels::row(strip, y, whole.columns()));
        let ground = pixels::median(rows().flatten().step_by(7).map(|&level| level.into()))
            .unwrap_or(0) as u8;
        let column = |x: usize| {
            let own = rows().take(whole.height - 2 * margin);
            let contrast = pixels::contrast(own.map(|row| &row[x..=x]));
            let is_ink = |&y: &usize| {
                pixels::row(strip, y, x..x + 1)[0].abs_diff(ground) >= MIN_INK.max(contrast / 2)
            };
            // Ink that runs on to the strip's top or foot is of the next line.
            let top = (0..whole.height).take_while(is_ink).count();
            let foot = whole.height - (0..whole.height).rev().take_while(is_ink).count();
            let inked = (top.max(margin)..foot.min(whole.height - margin / 3)).filter(is_ink);
            let extent = inked.minmax().into_option();
            (
                contrast,
                extent.map(|(top, foot)| top - margin..foot + 1 - margin),
            )
        };
        let is_rule = |row: &[u8]| {
            4 * row
                .iter()
                .filter(|level| level.abs_diff(ground) >= MIN_INK)
                .count()
                > 3 * row.len()
        };
        let (columns, extents) = whole.columns().map(column).unzip();
        Self {
            columns,
            extents,
            strip,
            margin,
            ground,
            is_underlined: rows()
                .skip((whole.height - 2 * margin) * 3 / 4)
                .any(is_rule),
            height: (whole.height - 2 * margin) as f32,
        }
    }

    /// Tells apart by their heights the characters that the recognizer takes for each other: `x`
    /// and `X`, `e` and `@`, `I` and `|`.
    pub(super) fn choose_by_height(&self, glyphs: &mut [Glyph]) {
        let reach = self.height / 6.0;
        let top_at = |x: f32, reach: f32| Some(self.extent(x, reach)?.start);
        let top = |glyph: &Glyph| match glyph.character {
            // Only its outer strokes are high.
            'w' | 'W' => {
                top_at(glyph.x - reach, reach / 2.0).max(top_at(glyph.x + reach, reach / 2.0))
            }
            _ => top_at(glyph.x, reach),
        };
        let foot = |glyph: &Glyph| Some(self.extent(glyph.x, self.height / 4.0)?.end);
        let usual = |kind: &str, measure: &dyn Fn(&Glyph) -> Option<usize>| {
            let of_kind = glyphs.iter().filter(|one| kind.contains(one.character));
            pixels::median(of_kind.filter_map(measure))
        };
        let step = (self.height / 12.0) as usize;
        let low = usual("aegmnpqruy", &top);
        let tall = usual("bdhk0123456789ABDEFGHMNPRT", &top);
        let bar = match low {
            Some(low) => {
                low.checked_sub(step.max(low.saturating_sub(tall.unwrap_or(low)).div_ceil(3)))
            }
            None => tall.map(|tall| tall + step),
        };
        let baseline = usual("abcdehmnorstu0123456789ABCDEHMNORST", &foot);
        let baseline = baseline.filter(|_| !self.is_underlined);
        for at in 0..glyphs.len() {
            let glyph = glyphs[at];
            let [before, after, next] = [at.wrapping_sub(1), at + 1, at + 2]
                .map(|at| glyphs.get(at).map_or(' ', |one| one.character));
            let is_tall = || top(&glyph).zip(bar).is_some_and(|(top, bar)| top <= bar);
            let hangs = || baseline.is_some_and(|base| self.foot_of_stroke(glyph.x) > base + step);
            let is_stroke = |c: char| " Il|".contains(c);
            glyphs[at].character = match glyph.character {
                'I' | 'l' if is_stroke(before) && (is_stroke(after) || after == '>') && hangs() => {
                    '|'
                }
                // In small type it is no taller, but a version after it gives it away.
                'e' if after.is_ascii_digit()
                    && glyph.probability < 0.95
                    && (next == '.' || is_tall()) =>
                {
                    '@'
                }
                c if glyph.is_case_unsure && bar.is_some() => match is_tall() {
                    true => c.to_ascii_uppercase(),
                    false => c.to_ascii_lowercase(),
                },
                c => c,
            };
            if glyphs[at].character == '|' && hangs() {
                glyphs[at].probability = glyph.probability.max(MEASURED_PROBABILITY);
            }
        }
    }

    /// The rows that have ink within `reach` of column `middle`.
    fn extent(&self, middle: f32, reach: f32) -> Option<Range<usize>> {
        let columns = (middle - reach) as usize..=(middle + reach) as usize;
        let extents = columns.filter_map(|x| self.extents.get(x)?.clone());
        extents.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
    }

    /// Where the longest upright stroke near column `middle` ends. The tops of the next line's
    /// letters may lie under it, but do not touch it.
    fn foot_of_stroke(&self, middle: f32) -> usize {
        let foot = |x: usize| {
            let rows = self.extents.get(x)?.clone()?;
            let level = |y: usize| pixels::row(self.strip, self.margin + y, x..x + 1)[0];
            let stroke = rows
                .clone()
                .take_while(|&y| level(y).abs_diff(self.ground) >= MIN_INK);
            Some((stroke.count(), rows.start))
        };
        let reach = self.height / 4.0;
        let strokes = ((middle - reach) as usize..=(middle + reach) as usize).filter_map(foot);
        strokes.max().map_or(0, |(length, top)| top + length)
    }

    /// The most columns in a row that have no ink, from `left` to `right`.
    pub(super) fn widest_gap(&self, left: f32, right: f32) -> f32 {
        let columns = self
            .columns
            .get(left as usize..right as usize)
            .unwrap_or_default();
        let gaps = columns.split(|&one| one >= MIN_INK).map(<[u8]>::len);
        gaps.max().unwrap_or(0) as f32
    }

    /// The quotation mark in the cell around `middle`, if all its ink is as high as one. A space
    /// where that ink is the arm of a neighbour.
    pub(super) fn quote(&self, middle: f32, pitch: f32) -> Option<char> {
        let rows = self.extent(middle, pitch * 0.3)?;
        if rows.end as f32 > 0.5 * self.height {
            return None;
        }
        let is_apart = |side: f32| {
            let columns = (0..(0.8 * pitch) as usize).map(|step| middle + side * step as f32);
            let has_ink = |x: &f32| self.extent(*x, 0.0).is_some();
            let mut mark = columns.map(|x| has_ink(&x)).dedup();
            !mark.any(|is_inked| is_inked) || mark.next().is_some()
        };
        if !is_apart(-1.0) || !is_apart(1.0) {
            return Some(' ');
        }
        let columns = (middle - pitch * 0.4) as usize..(middle + pitch * 0.4) as usize;
        let centre = |y: usize| {
            let row = pixels::row(self.strip, self.margin + y, 0..self.columns.len());
            let ink = |x: usize| {
                Some((
                    x as f32,
                    row.get(x)?.abs_diff(self.ground).checked_sub(MIN_INK / 2)?,
                ))
            };
            let sum = |(moment, weight): (f32, f32), (x, ink): (f32, u8)| {
                (moment + x * f32::from(ink), weight + f32::from(ink))
            };
            let (moment, weight) = columns.clone().filter_map(ink).fold((0.0, 0.0), sum);
            moment / weight
        };
        let lean = (centre(rows.end - 1) - centre(rows.start)) / rows.len() as f32;
        Some(if lean > MIN_BACKTICK_LEAN { '`' } else { '\'' })
    }

    /// Whether a word's worth of ink has no glyph. The recognizer leaves out a script that it lacks,
    /// and is sure of the rest.
    pub(super) fn has_a_word_beside(&self, glyphs: &[Glyph]) -> bool {
        let letters = glyphs
            .iter()
            .filter(|one| one.character != ' ')
            .map(|one| one.x);
        let ends = [-self.height]
            .into_iter()
            .chain(letters)
            .chain([self.columns.len() as f32 + self.height]);
        ends.tuple_windows().any(|(before, after)| {
            let columns =
                (before + self.height / 2.0) as usize..(after - self.height / 2.0) as usize;
            let inked =
                columns.filter(|&x| self.columns.get(x).is_some_and(|&one| one >= 2 * MIN_INK));
            // The branches of a tree that leads up to the line are flat, and no word.
            let is_flat = |x: usize| {
                self.extents[x]
                    .as_ref()
                    .is_none_or(|rows| (rows.len() as f32) < self.height / 4.0)
            };
            let inked = inked.filter(|&x| before >= 0.0 || !is_flat(x));
            // An icon is no wider than the line is high.
            inked.count() as f32 > 1.1 * self.height
        })
    }

    /// Whether the cell around `middle` holds only a bar along its foot.
    pub(super) fn is_underscore(&self, middle: f32, pitch: f32) -> bool {
        let mut columns = (middle - pitch * 0.3) as usize..=(middle + pitch * 0.3) as usize;
        let is_low = |rows: &Range<usize>| rows.start as f32 >= 0.75 * self.height;
        columns.all(|x| {
            self.extents
                .get(x)
                .is_some_and(|rows| rows.as_ref().is_some_and(is_low))
        })
    }

    /// Whether the cell around `middle` holds only a thin stroke, leaving aside any underline.
    pub(super) fn is_thin(&self, middle: f32, pitch: f32) -> bool {
        let columns = (middle - pitch / 2.0) as usize..(middle + pitch / 2.0) as usize;
        let extents = columns.filter_map(|x| self.extents.get(x)?.as_ref());
        let inked = extents.filter(|rows| (rows.start as f32) < self.height / 2.0);
        (inked.count() as f32) < 0.4 * pitch
    }

    pub(super) fn is_at(&self, middle: f32, pitch: f32) -> bool {
        let columns = (middle - pitch / 5.0) as usize..=(middle + pitch / 5.0) as usize;
        (columns.filter_map(|x| self.columns.get(x))).any(|&one| one >= MIN_INK)
    }
}
