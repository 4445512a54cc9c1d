//! All the text that an answer's evidence has: what is said, what is written, and what was read
//! in its frames.

use itertools::Itertools;
use videoarm_core::media::time::whole_clock;
use videoarm_core::search::matcher::{Reader, nearest};
use videoarm_core::text::fold::letters;
use videoarm_core::text::shorten;

use crate::ledger::{Evidence, Line, Reading};
use crate::quote::{LineGroup, Miss, TimedText};

/// How much of its line is shown on either side of the nearest text.
const CONTEXT_CHARS: usize = 20;
const MAX_EXCERPT_CHARS: usize = 200;

pub(super) struct Sources<'a> {
    pub(crate) spoken: TimedText<'a>,
    written: TimedText<'a>,
    columns: TimedText<'a>,
}

impl<'a> Sources<'a> {
    /// The text of `rows`, with those of `readings` that are of their images.
    pub(crate) fn of(rows: &[&'a Evidence], readings: &'a [Reading]) -> Self {
        let run = |row: &&'a Evidence| {
            let read = readings.iter().filter(|reading| is_of(reading, row));
            LineGroup::of(row, row.written_lines().chain(read.map(|one| &one.line)))
        };
        let written = TimedText::of(rows.iter().map(run).collect(), Reader::Screen);
        Self {
            spoken: TimedText::spoken(rows),
            columns: written.by_columns(),
            written,
        }
    }

    /// The line in which `words` start, whether they are said or written.
    pub(crate) fn find(&self, words: &str) -> Result<&'a Line, Miss> {
        match (self.spoken.find(words), self.find_written(words)) {
            (Ok(lines), _) => Ok(lines[0]),
            (_, written @ Ok(_)) | (Err(Miss::Absent), written) => written,
            (Err(miss), _) => Err(miss),
        }
    }

    pub(crate) fn find_written(&self, words: &str) -> Result<&'a Line, Miss> {
        let in_column = |miss| self.columns.find(words).map_err(|_| miss);
        match self.written.find(words).or_else(in_column) {
            Ok(lines) => Ok(lines[0]),
            // OCR may have missed in one frame the part that it read in another.
            Err(Miss::Spliced(_)) => Err(Miss::Absent),
            Err(miss) => Err(miss),
        }
    }

    pub(crate) fn lines(&self) -> impl Iterator<Item = &'a Line> {
        self.spoken.lines().chain(self.written.lines())
    }

    /// The text that is most like `words`, and the line in which it starts.
    pub(crate) fn nearest(&self, words: &str) -> Option<(&'a Line, String)> {
        let lines = Vec::from_iter(self.lines());
        let texts = Vec::from_iter(lines.iter().map(|line| line.text.as_str()));
        let [first, last] = nearest(words, &letters(texts.iter().copied()))?;
        let (before, rest) = texts[first.piece].split_at(first.offset);
        let later = &texts[first.piece + 1..=last.piece];
        let rest = [&[rest], later].concat().join(" ");
        let (found, after) = rest.split_at(rest.len() - (texts[last.piece].len() - last.offset));
        let before = String::from_iter(context(before.chars().rev()).chars().rev());
        let excerpt = [&before, found, &context(after.chars())].concat();
        let excerpt = excerpt.split_whitespace().join(" ");
        Some((lines[first.piece], shorten(&excerpt, MAX_EXCERPT_CHARS)))
    }

    /// The nearest text as a problem's last clause, such as `; the nearest is "Save" at 0:07`.
    pub(crate) fn nearest_described(&self, words: &str) -> String {
        let described = |(line, excerpt): (&Line, String)| {
            let time = whole_clock(line.start_time);
            format!("; the nearest is \"{excerpt}\" at {time}")
        };
        self.nearest(words).map(described).unwrap_or_default()
    }
}

/// Whether the reading is of one of the row's images.
pub(super) fn is_of(reading: &Reading, row: &Evidence) -> bool {
    reading.video == row.video && (row.images.iter()).any(|image| image.sha256 == reading.sha256)
}

/// The next few characters on the same line, to the end of a word.
fn context(chars: impl Iterator<Item = char>) -> String {
    let is_near = |&(count, c): &(usize, char)| {
        c != '\n' && (count < CONTEXT_CHARS || c != ' ' && count < 2 * CONTEXT_CHARS)
    };
    String::from_iter(chars.enumerate().take_while(is_near).map(|(_, c)| c))
}
