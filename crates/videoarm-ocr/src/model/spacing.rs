//! Sets a reading's spaces by the ink of its strip.
//!
//! The recognizer guesses spaces as in prose, merges `__` into `_` and passes over backticks.
//! Fixed-width type has one character in each cell of a grid, so there the pixels can be counted.

use std::f32::consts::TAU;

use itertools::Itertools;

use super::ink::{Ink, MEASURED_PROBABILITY};
use super::spelling::{Glyph, unpaired_quotes};
use crate::pixels;

/// The grid's pitch is looked for within this fraction of that of the glyphs' positions.
const PITCH_TOLERANCE: f32 = 0.12;
/// A glyph lies within this many cells of the middle of its own.
const MAX_OFFSET_CELLS: f32 = 0.75;
/// A grid of this many cells does not fit by chance.
const MIN_SURE_CELLS: usize = 32;
/// Characters whose repeats run together.
const RUN_TOGETHER: &str = "-=.#*";
/// Characters that may lie wholly in the upper half of a line.
const HIGH: &str = "'\"`^*~-=";
/// An empty stretch that is wider than this many of the line's usual letters is a space.
const MIN_SPACE_ADVANCES: f32 = 1.1;

/// Sets the spaces by the grid, if the glyphs fill exactly the cells of one that have ink. Otherwise
/// it only adds those of wide gaps, as after a gutter's number.
pub(super) fn respace(glyphs: &mut Vec<Glyph>, ink: &Ink) {
    let Some(advance) = usual_advance(glyphs) else {
        return;
    };
    if let Some(on_grid) = on_grid(glyphs, ink, advance) {
        *glyphs = on_grid;
        return;
    }
    for at in (1..glyphs.len()).rev() {
        let pair = [glyphs[at - 1], glyphs[at]];
        // Two narrow marks leave such a gap without any space.
        if pair.iter().all(|one| one.character.is_ascii_graphic())
            && pair.iter().any(|one| one.character.is_alphanumeric())
            && ink.widest_gap(pair[0].x, pair[1].x) > MIN_SPACE_ADVANCES * advance
        {
            glyphs.insert(at, Glyph::SPACE);
        }
    }
}

fn on_grid(glyphs: &[Glyph], ink: &Ink, advance: f32) -> Option<Vec<Glyph>> {
    let (pitch, origin) = grid_near(&ink.columns, advance)?;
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
        let glyph = match (ink.is_at(x, pitch), ink.quote(x, pitch)) {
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
            (false, _) => Glyph::SPACE,
            (true, Some(mark)) => {
                let is_high =
                    |one: &&Glyph| !one.character.is_ascii() || HIGH.contains(one.character);
                match letters.next_if(|one| is_near(one) && is_high(one)) {
                    Some(&read) if mark != '`' || !"'^‘".contains(read.character) => read,
                    // An icon can leave a speck, so an apostrophe must be missed somewhere.
                    None if mark == '\'' && unpaired_quotes(glyphs).is_empty() => return None,
                    _ => Glyph {
                        character: mark,
                        probability: MEASURED_PROBABILITY,
                        ..Glyph::SPACE
                    },
                }
            }
            (true, None) => *(letters.next_if(is_near))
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
    let cells = result.len();
    // In fixed-width type an `I` has serifs. Only a long line is surely in such type.
    for at in (1..cells.saturating_sub(1)).filter(|_| cells >= MIN_SURE_CELLS) {
        let is_alone = [at - 1, at + 1]
            .iter()
            .all(|&at| " I|".contains(result[at].character));
        if result[at].character == 'I' && is_alone && ink.is_thin(result[at].x, pitch) {
            result[at].character = '|';
        }
    }
    // A few words in proportional type can fit a grid by chance, if it swallows their spaces.
    let spaces = |all: &[Glyph]| {
        all.split(|one| one.character == ' ')
            .filter(|word| !word.is_empty())
            .count()
    };
    let is_chance = cells < MIN_SURE_CELLS && spaces(&result) < spaces(glyphs);
    (letters.next().is_none() && !is_chance).then_some(result)
}

/// The mean distance between neighbouring glyphs, leaving out the wide gaps, and underscores,
/// of which one may stand for several.
fn usual_advance(glyphs: &[Glyph]) -> Option<f32> {
    let letters = glyphs
        .iter()
        .enumerate()
        .filter(|(_, one)| one.character != ' ');
    let steps = Vec::from_iter(
        letters
            .tuple_windows()
            .filter(|((_, a), (_, b))| a.character != '_' && b.character != '_')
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

/// The pitch near `guess` at which the ink repeats most strongly, and the middle of a cell.
fn grid_near(columns: &[u8], guess: f32) -> Option<(f32, f32)> {
    let mean = columns.iter().map(|&one| f32::from(one)).sum::<f32>() / columns.len() as f32;
    let wave = |pitch: f32| {
        let (step, mut turn, mut sum) = ((TAU / pitch).sin_cos(), (0.0, 1.0), (0.0_f32, 0.0_f32));
        for &ink in columns {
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
    let trials = (8.0 * PITCH_TOLERANCE * columns.len() as f32 / guess).ceil() as i32;
    let pitches =
        (-trials..=trials).map(|n| guess * (1.0 + PITCH_TOLERANCE * n as f32 / trials as f32));
    let (_, pitch, middle) = pitches.map(wave).max_by(|a, b| a.0.total_cmp(&b.0))?;
    Some((pitch, middle.rem_euclid(pitch)))
}
