//! Puts tesseract's words together into a line, mending what it is known to get wrong in code.

use std::ops::Range;

use image::GrayImage;
use serde::{Deserialize, Serialize};

use super::pitch;
use super::strip::Strip;
use crate::text::fold::is_unspaced;

/// Tesseract's confidence runs to 100. Below this, a word is an icon or part of a photograph.
const MIN_CONFIDENCE: f64 = 35.0;
/// A line of at least this many letters, with a lower mean confidence, was not really read.
const MIN_DOUBTFUL_LETTERS: usize = 10;
const MIN_LINE_CONFIDENCE: f64 = 45.0;
/// In a strip's pixels: wider than a dot, narrower than an underscore.
const MIN_UNDERSCORE: usize = 10;

/// What tesseract made of one strip.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Reading {
    /// Empty where the words are mostly noise.
    pub(crate) text: String,
    pub(crate) is_doubtful: bool,
}

impl Reading {
    pub(crate) fn of(words: Vec<Word>, strip: &Strip) -> Self {
        let letters = |word: &Word| word.text.chars().filter(|c| c.is_alphabetic()).count();
        let count: usize = words.iter().map(letters).sum();
        let total: f64 = words.iter().map(|w| w.confidence * letters(w) as f64).sum();
        // One word of code, or an address, can get no confidence although it is read well.
        let is_one_term = words.iter().any(|word| {
            letters(word) * 2 > count && word.text.contains(['.', '_', '/', '(', '@', '-'])
        });
        Self {
            is_doubtful: count >= MIN_DOUBTFUL_LETTERS
                && total < MIN_LINE_CONFIDENCE * count as f64
                && !is_one_term,
            text: line(words, strip),
        }
    }
}

pub(crate) struct Word {
    /// In the strip's pixels.
    pub(crate) left: usize,
    pub(crate) confidence: f64,
    pub(crate) text: String,
}

impl Word {
    /// Code is no dictionary word, so it may get no confidence at all even when read well; but a
    /// long run of letters does not come from an icon.
    fn is_text(&self) -> bool {
        match self.text.chars().filter(|c| c.is_alphanumeric()).count() {
            0 | 1 => self.confidence >= 60.0,
            2 | 3 => self.confidence >= MIN_CONFIDENCE,
            4..7 => self.confidence >= MIN_CONFIDENCE || self.confidence == 0.0,
            _ => true,
        }
    }
}

/// Empty where the words are mostly noise.
fn line(mut words: Vec<Word>, strip: &Strip) -> String {
    let length = |word: &Word| word.text.chars().count();
    let letters: usize = words.iter().map(length).sum();
    let good: usize = words.iter().filter(|word| word.is_text()).map(length).sum();
    if letters == 0 || good * 3 < letters {
        return String::new();
    }
    if let Some(shapes) = &strip.shapes {
        return pitch::mended(&joined(&words), shapes);
    }
    let pitch = (strip.picture.width() as usize / (letters + words.len() - 1)).max(MIN_UNDERSCORE);
    let ink = Ink::of(&strip.picture);
    for bar in ink.bars() {
        restore_underscores(&mut words, &ink, bar, pitch);
    }
    joined(&words)
}

fn joined(words: &[Word]) -> String {
    let mut line = String::new();
    for word in words {
        let unspaced = line.ends_with(is_unspaced) && word.text.starts_with(is_unspaced);
        if !line.is_empty() && !unspaced {
            line.push(' ');
        }
        line.push_str(&as_typed(&word.text));
    }
    line
}

/// For each column of a strip, the rows from its first ink to its last.
struct Ink {
    columns: Vec<Option<Range<u32>>>,
    height: u32,
}

impl Ink {
    fn of(strip: &GrayImage) -> Self {
        let column = |x: u32| {
            let mut inked = (0..strip.height()).filter(|&y| strip.get_pixel(x, y)[0] < 128);
            let first = inked.next()?;
            Some(first..inked.next_back().unwrap_or(first) + 1)
        };
        Self {
            columns: (0..strip.width()).map(column).collect(),
            height: strip.height(),
        }
    }

    fn is_any_in(&self, columns: Range<usize>) -> bool {
        let mut near = self.columns.iter().take(columns.end).skip(columns.start);
        near.any(Option::is_some)
    }

    /// Stretches with nothing but a thin, low stroke.
    fn bars(&self) -> Vec<Range<usize>> {
        let is_low = |rows: &Range<u32>| rows.start * 10 >= self.height * 7 && rows.len() <= 6;
        let is_bar = |&x: &usize| self.columns[x].as_ref().is_some_and(is_low);
        let low: Vec<usize> = (0..self.columns.len()).filter(is_bar).collect();
        let stretches = low.chunk_by(|a, b| b - a <= 4);
        stretches
            .filter(|xs| {
                xs.chunk_by(|a, b| a + 1 == *b)
                    .any(|part| part.len() >= MIN_UNDERSCORE)
            })
            .map(|xs| xs[0]..xs[xs.len() - 1] + 1)
            .filter(|bar| !self.is_underline(bar))
            .collect()
    }

    /// Whether the stroke goes on beneath the letters on either side.
    fn is_underline(&self, bar: &Range<usize>) -> bool {
        let row = self.columns[bar.start]
            .as_ref()
            .map_or(0, |rows| rows.start);
        let beside = (bar.start.saturating_sub(20)..bar.start).chain(bar.end..bar.end + 20);
        let reaches = |&x: &usize| matches!(self.columns.get(x), Some(Some(r)) if r.end > row);
        beside.filter(reaches).count() >= 18
    }
}

/// Tesseract often reads an underscore as a space, or two as one. This mends those that lie at
/// the end of one of its words; within a word, it has read them.
fn restore_underscores(words: &mut Vec<Word>, ink: &Ink, bar: Range<usize>, pitch: usize) {
    let underscores = "_".repeat(((bar.len() + pitch / 2) / pitch).clamp(1, 4));
    let reach = pitch * 2 / 3;
    let joins_left = ink.is_any_in(bar.start.saturating_sub(reach)..bar.start.saturating_sub(2));
    let joins_right = ink.is_any_in(bar.end + 2..bar.end + reach);
    let Some(at) = words.iter().rposition(|word| word.left <= bar.end + reach) else {
        return;
    };
    let word = &mut words[at];
    if joins_right && word.left + reach / 2 >= bar.start {
        word.text = underscores + word.text.trim_start_matches('_');
        if at > 0 && (joins_left || words[at - 1].text.bytes().all(|b| b == b'_')) {
            let word = words.remove(at);
            let before = &mut words[at - 1].text;
            *before = before.trim_end_matches('_').to_owned() + &word.text;
        }
    } else if joins_left && !joins_right {
        word.text = word.text.trim_end_matches('_').to_owned() + &underscores;
    }
}

/// Tesseract learnt from print: it curls quotes, and takes a programmer's dotted zero for `@`.
fn as_typed(word: &str) -> String {
    let chars: Vec<char> = word.chars().collect();
    let is_zero = |at: usize| match (&chars[..at], &chars[at + 1..]) {
        ([.., beside], _) | (_, [beside, ..]) if beside.is_alphabetic() => false,
        // But for the shell's `${all[@]}`.
        ([.., '['], [']', after @ ..]) => after.first() != Some(&'}'),
        ([.., digit], [] | [',' | ';' | ')' | ']', ..]) | (_, ['.', digit, ..]) => {
            digit.is_ascii_digit()
        }
        _ => false,
    };
    let typed = |(at, &c): (usize, &char)| match c {
        '‘' | '’' => '\'',
        '“' | '”' => '"',
        '@' if is_zero(at) => '0',
        other => other,
    };
    chars.iter().enumerate().map(typed).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_comes_out_as_it_was_typed() {
        let read = ["‘a’", "@.15", "(1@)", "x[@]", "me@1.io", "${a[@]}", "@test"];
        let typed = ["'a'", "0.15", "(10)", "x[0]", "me@1.io", "${a[@]}", "@test"];
        assert_eq!(read.map(as_typed), typed);
    }

    /// A strip with a block for each letter and a bar for each underscore of `truth`.
    fn mended(truth: &str, read: &[(usize, &str)]) -> String {
        let picture = GrayImage::from_fn(18 * truth.len() as u32, 36, |x, y| {
            let is_ink = match truth.as_bytes()[x as usize / 18] {
                b' ' => false,
                b'_' => (30..33).contains(&y),
                _ => (3..15).contains(&(x % 18)) && (8..26).contains(&y),
            };
            [if is_ink { 0 } else { 255 }].into()
        });
        let word = |&(column, text): &(usize, &str)| Word {
            left: 18 * column,
            confidence: 90.0,
            text: text.to_owned(),
        };
        line(
            read.iter().map(word).collect(),
            &Strip {
                picture,
                shapes: None,
            },
        )
    }

    #[test]
    fn underscores_that_were_read_as_spaces_come_back() {
        for (truth, read) in [
            ("if is_open", &[(0, "if"), (3, "is"), (6, "open")][..]),
            ("def __init__(x)", &[(0, "def"), (4, "_"), (6, "init__(x)")]),
            ("if __name__ ==", &[(0, "if"), (3, "_name_"), (12, "==")]),
            (
                "for _ in a_b",
                &[(0, "for"), (4, "_"), (6, "in"), (9, "a_b")],
            ),
        ] {
            assert_eq!(mended(truth, read), truth);
        }
    }
}
