//! Checks a reading against the ink of its strip.
//!
//! The recognizer guesses spaces as in prose, and merges `__` into `_`. Fixed-width type has one
//! character in each cell of a grid, so there the pixels say where the spaces are.

use std::f32::consts::TAU;

use image::GrayImage;
use itertools::Itertools;

use super::spelling::Glyph;
use crate::pixels;

/// A column has ink from this contrast on. A strip is stretched to 255.
const MIN_INK: u8 = 70;
/// The grid's pitch is looked for within this fraction of that of the glyphs' positions.
const PITCH_TOLERANCE: f32 = 0.12;
/// A glyph lies within this many cells of the middle of its own.
const MAX_OFFSET_CELLS: f32 = 0.75;
/// A grid of this many cells does not fit by chance.
const MIN_SURE_CELLS: usize = 32;
/// Characters whose repeats run together.
const RUN_TOGETHER: &str = "-=.#*";

/// The contrast in each column of a strip.
pub(super) struct Ink {
    columns: Vec<u8>,
    /// The first row with ink in each column, counted from the line's top.
    tops: Vec<usize>,
    /// A row near the foot has ink along most of the line.
    is_underlined: bool,
    /// The height of the line in the strip.
    height: f32,
}

impl Ink {
    pub(super) fn of(strip: &GrayImage, margin: f64) -> Self {
        let whole = pixels::bounds(strip);
        let margin = (whole.height as f64 * margin / (1.0 + 2.0 * margin)) as usize;
        // Underscores hang below the line.
        let rows =
            || (margin..whole.height - margin / 3).map(|y| pixels::row(strip, y, whole.columns()));
        let ground = pixels::median(rows().flatten().step_by(7).map(|&level| level.into()))
            .unwrap_or(0) as u8;
        let column = |x: usize| {
            let (least, most) = pixels::extremes(
                rows()
                    .take(whole.height - 2 * margin)
                    .map(|row| &row[x..=x]),
            );
            let contrast = most - least;
            let top = rows().position(|row| row[x].abs_diff(ground) >= MIN_INK.max(contrast / 2));
            (contrast, top.unwrap_or(usize::MAX))
        };
        let is_rule = |row: &[u8]| {
            4 * row
                .iter()
                .filter(|level| level.abs_diff(ground) >= MIN_INK)
                .count()
                > 3 * row.len()
        };
        let (columns, tops) = whole.columns().map(column).unzip();
        Self {
            columns,
            tops,
            is_underlined: rows()
                .skip((whole.height - 2 * margin) * 3 / 4)
                .any(is_rule),
            height: (whole.height - 2 * margin) as f32,
        }
    }

    /// Where the recognizer is unsure between `x` and `X`, compares the letter's height with that
    /// of the line's low and tall letters.
    pub(super) fn choose_cases(&self, glyphs: &mut [Glyph]) {
        let top = |glyph: &Glyph| {
            let columns =
                (glyph.x - self.height / 6.0) as usize..(glyph.x + self.height / 6.0) as usize;
            columns.filter_map(|x| self.tops.get(x)).copied().min()
        };
        let usual = |is_kind: &dyn Fn(char) -> bool| {
            pixels::median(
                glyphs
                    .iter()
                    .filter(|one| is_kind(one.character))
                    .filter_map(top),
            )
        };
        let low = usual(&|one| "aegmnpqruy".contains(one));
        let tall = usual(&|one| one.is_ascii_digit() || "ABDEFGHMNPRT".contains(one));
        let step = (self.height / 6.0) as usize;
        let Some(bar) = (low.map(|low| low.saturating_sub(step / 2)))
            .or(tall.map(|tall| tall.saturating_add(step / 2)))
        else {
            return;
        };
        for glyph in glyphs.iter_mut().filter(|one| one.is_case_unsure) {
            match top(glyph).is_some_and(|top| top < bar) {
                true => glyph.character.make_ascii_uppercase(),
                false => glyph.character.make_ascii_lowercase(),
            }
        }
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
            // An icon is no wider than the line is high.
            inked.count() as f32 > 1.1 * self.height
        })
    }

    /// The pitch near `guess` at which the ink repeats most strongly, and the middle of a cell.
    fn grid_near(&self, guess: f32) -> Option<(f32, f32)> {
        let mean =
            self.columns.iter().map(|&one| f32::from(one)).sum::<f32>() / self.columns.len() as f32;
        let wave = |pitch: f32| {
            let (step, mut turn, mut sum) =
                ((TAU / pitch).sin_cos(), (0.0, 1.0), (0.0_f32, 0.0_f32));
            for &ink in &self.columns {
                let ink = f32::from(ink) - mean;
                sum = (sum.0 + ink * turn.0, sum.1 + ink * turn.1);
                turn = (
                    turn.0 * step.1 + turn.1 * step.0,
                    turn.1 * step.1 - turn.0 * step.0,
                );
            }
            (sum.0.hypot(sum.1), pitch, sum.0.atan2(sum.1) / TAU * pitch)
        };
        // From one trial to the next, the far end of the grid moves by an eighth of a cell.
        let trials = (8.0 * PITCH_TOLERANCE * self.columns.len() as f32 / guess).ceil() as i32;
        let pitches =
            (-trials..=trials).map(|n| guess * (1.0 + PITCH_TOLERANCE * n as f32 / trials as f32));
        let (_, pitch, middle) = pitches.map(wave).max_by(|a, b| a.0.total_cmp(&b.0))?;
        Some((pitch, middle.rem_euclid(pitch)))
    }

    /// Whether the cell around `middle` holds only a bar along its foot.
    fn is_underscore(&self, middle: f32, pitch: f32) -> bool {
        let mut columns = (middle - pitch * 0.3) as usize..=(middle + pitch * 0.3) as usize;
        let is_low = |&top: &usize| top != usize::MAX && top as f32 >= 0.75 * self.height;
        columns.all(|x| self.tops.get(x).is_some_and(is_low))
    }

    fn is_at(&self, middle: f32, pitch: f32) -> bool {
        let columns = (middle - pitch / 5.0) as usize..=(middle + pitch / 5.0) as usize;
        (columns.filter_map(|x| self.columns.get(x))).any(|&one| one >= MIN_INK)
    }
}

/// Sets the spaces by the grid, if the glyphs fill exactly the cells of one that have ink.
pub(super) fn respace(glyphs: &mut Vec<Glyph>, ink: &Ink) {
    if let Some(on_grid) = on_grid(glyphs, ink) {
        *glyphs = on_grid;
    }
}

fn on_grid(glyphs: &[Glyph], ink: &Ink) -> Option<Vec<Glyph>> {
    let (pitch, origin) = ink.grid_near(usual_advance(glyphs)?)?;
    let mut letters = glyphs
        .iter()
        .filter(|one| !" _".contains(one.character))
        .peekable();
    let (first, last) = (glyphs.first()?.x, glyphs.last()?.x);
    let middles = (0..).map(|cell| origin + cell as f32 * pitch);
    let middles = middles
        .skip_while(|&x| x < first - 2.5 * pitch)
        .take_while(|&x| x < last + 2.5 * pitch);
    let mut result: Vec<Glyph> = Vec::new();
    for x in middles {
        let is_near = |glyph: &&Glyph| (glyph.x - x).abs() <= MAX_OFFSET_CELLS * pitch;
        let repeats = |glyph: &&Glyph| RUN_TOGETHER.contains(glyph.character);
        let glyph = match ink.is_at(x, pitch) {
            _ if ink.is_underscore(x, pitch) => {
                let was_read = glyphs
                    .iter()
                    .any(|one| one.character == '_' && is_near(&one));
                // One alone may be the top of a letter below, and under a link every space has one.
                let is_doubled = !ink.is_underlined
                    && [x - pitch, x + pitch]
                        .iter()
                        .any(|&x| ink.is_underscore(x, pitch));
                Glyph {
                    character: if was_read || is_doubled { '_' } else { ' ' },
                    ..Glyph::SPACE
                }
            }
            false => Glyph::SPACE,
            true => *(letters.next_if(is_near))
                .or(result.last().filter(repeats))
                .or(letters.peek().copied().filter(repeats))?,
        };
        // In fixed-width type the recognizer takes any narrow `W` for a small one.
        let is_case_unsure = glyph.is_case_unsure || glyph.character == 'w';
        result.push(Glyph {
            x,
            is_case_unsure,
            ..glyph
        });
    }
    // A few words in proportional type can fit a grid by chance, if it swallows their spaces.
    let spaces = |all: &[Glyph]| {
        all.split(|one| one.character == ' ')
            .filter(|word| !word.is_empty())
            .count()
    };
    let is_chance = result.len() < MIN_SURE_CELLS && spaces(&result) < spaces(glyphs);
    (letters.next().is_none() && !is_chance).then_some(result)
}

/// The mean distance between neighbouring glyphs, leaving out the wide gaps.
fn usual_advance(glyphs: &[Glyph]) -> Option<f32> {
    let letters = glyphs
        .iter()
        .enumerate()
        .filter(|(_, one)| one.character != ' ');
    let steps = Vec::from_iter(
        letters
            .tuple_windows()
            .map(|((i, a), (j, b))| (b.x - a.x, (j - i) as f32)),
    );
    let median = pixels::median(
        steps
            .iter()
            .map(|(length, cells)| (length / cells) as usize),
    )? as f32;
    let usual = steps
        .iter()
        .filter(|(length, cells)| length / cells <= median + 8.5);
    let (length, cells) = usual.fold((0.0, 0.0), |sum, one| (sum.0 + one.0, sum.1 + one.1));
    Some(length / cells)
}
