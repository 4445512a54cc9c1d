//! Puts the lines of a screen back in order: as a page with its indentation, or as blocks.

use std::f64::consts::TAU;

use serde::{Deserialize, Serialize};

use crate::geometry::Rect;

/// One line of text in a picture.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct TextLine {
    /// In the pixels of the picture or crop that was read.
    pub(crate) area: Rect,
    /// Empty only where it is doubtful.
    pub(crate) text: String,
    /// It looks like a line of text, and was read badly or not at all.
    pub(crate) is_doubtful: bool,
}

/// Wider gaps say nothing more, and cost tokens.
const MAX_GAP_SPACES: usize = 8;

/// Leaves out a line that was found twice, in boxes that overlap.
pub(crate) fn without_repeats(lines: Vec<TextLine>) -> Vec<TextLine> {
    let mut kept: Vec<TextLine> = Vec::new();
    for line in lines {
        let repeats = |part: &TextLine, whole: &TextLine| {
            part.area.intersection(whole.area).area() * 2 > part.area.area().min(whole.area.area())
                && !part.text.is_empty()
                && whole.text.contains(&part.text)
        };
        if !kept.iter().any(|other| repeats(&line, other)) {
            kept.retain(|other| !repeats(other, &line));
            kept.push(line);
        }
    }
    kept
}

/// Rows from top to bottom, with the indentation and the empty lines of the original.
pub(crate) fn page(lines: &[TextLine]) -> String {
    let lines = &Vec::from_iter(lines.iter().filter(|line| !line.text.is_empty()).cloned());
    let rows = rows(lines);
    let letter = letter_width(lines);
    let left = first_column(lines, letter);
    let middles: Vec<f64> = rows.iter().map(|row| middle(row[0])).collect();
    let steps = middles.windows(2).map(|pair| pair[1] - pair[0]).collect();
    let pitch = quantile(steps, 0.35).unwrap_or(f64::INFINITY);

    let mut page = String::new();
    for (number, row) in rows.iter().enumerate() {
        if number > 0 {
            let is_apart = middles[number] - middles[number - 1] > 1.6 * pitch;
            page.push_str(if is_apart { "\n\n" } else { "\n" });
        }
        let mut column = 0;
        for line in row {
            let wanted = ((line.area.x as f64 - left) / letter).round() as usize;
            let spaces = match column {
                0 => wanted,
                // What is in the same pane stays aligned, such as code beside its line numbers.
                _ if wanted <= 64 => wanted.saturating_sub(column).max(1),
                _ => wanted.saturating_sub(column).clamp(1, MAX_GAP_SPACES),
            };
            page.extend(std::iter::repeat_n(' ', spaces));
            let text = without_stray_spaces(line, letter);
            page.push_str(&text);
            column += spaces + text.chars().count();
        }
    }
    page
}

/// Where the leftmost column begins, on the grid that most of the text is set on.
fn first_column(lines: &[TextLine], letter: f64) -> f64 {
    let leftmost = lines.iter().map(|line| line.area.x).min().unwrap_or(0) as f64;
    let (mut sine, mut cosine) = (0.0, 0.0);
    for line in lines {
        let angle = (line.area.x as f64 - leftmost) / letter * TAU;
        sine += angle.sin() * line.area.width as f64;
        cosine += angle.cos() * line.area.width as f64;
    }
    leftmost + f64::atan2(sine, cosine) / TAU * letter
}

/// In fixed-width type, tesseract takes the room around a dot or a bracket for a space. The
/// line's width says how many such spaces there are.
fn without_stray_spaces(line: &TextLine, letter: f64) -> String {
    let mut chars: Vec<char> = line.text.chars().collect();
    let fit = (line.area.width as f64 / letter + 0.1).round() as usize;
    let suspicion = |at: usize| match (chars[at - 1], chars[at], chars[at + 1]) {
        (_, ' ', '.' | ',' | ';' | ')' | ']') | ('(' | '[', ' ', _) => Some((0, at)),
        ('.', ' ', next) if next.is_lowercase() || next == '_' => Some((1, at)),
        (before, ' ', '(' | '[' | ':') if before.is_alphanumeric() => Some((2, at)),
        _ => None,
    };
    let mut suspects: Vec<_> = (1..chars.len().saturating_sub(1))
        .filter_map(suspicion)
        .collect();
    let excess = chars.len().saturating_sub(fit);
    // More than that means narrower type, which says nothing about its spaces.
    if excess <= suspects.len() {
        suspects.sort_unstable();
        suspects.truncate(excess);
        suspects.sort_unstable_by_key(|&(_, at)| std::cmp::Reverse(at));
        for (_, at) in suspects {
            chars.remove(at);
        }
    }
    chars.into_iter().collect()
}

fn middle(line: &TextLine) -> f64 {
    (line.area.y + line.area.bottom()) as f64 / 2.0
}

fn rows(lines: &[TextLine]) -> Vec<Vec<&TextLine>> {
    let mut sorted = Vec::from_iter(lines.iter().filter(|line| !line.text.is_empty()));
    sorted.sort_by(|a, b| middle(a).total_cmp(&middle(b)));
    let mut rows: Vec<Vec<&TextLine>> = Vec::new();
    for line in sorted {
        let is_level = |row: &&mut Vec<&TextLine>| {
            let height = row[0].area.height.min(line.area.height);
            middle(line) - middle(row[0]) <= 0.5 * height as f64
        };
        match rows.last_mut().filter(is_level) {
            Some(row) => row.push(line),
            None => rows.push(vec![line]),
        }
    }
    for row in &mut rows {
        row.sort_by_key(|line| line.area.x);
    }
    rows
}

/// The pitch of most of the text. Long lines count more: they measure it better.
fn letter_width(lines: &[TextLine]) -> f64 {
    let widths = lines.iter().flat_map(|line| {
        let letters = line.text.chars().count();
        std::iter::repeat_n(line.area.width as f64 / letters as f64, letters)
    });
    quantile(widths.collect(), 0.5).unwrap_or(1.0).max(1.0)
}

fn quantile(mut values: Vec<f64>, share: f64) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    values.get((values.len() as f64 * share) as usize).copied()
}

/// Lines that stand under each other, so that a phrase is followed where it wraps and not into
/// the pane beside it.
pub(crate) fn blocks(lines: &[TextLine]) -> Vec<Vec<&TextLine>> {
    let mut blocks: Vec<Vec<&TextLine>> = Vec::new();
    for line in rows(lines).into_iter().flatten() {
        let continues = |block: &&mut Vec<&TextLine>| {
            let before = block[block.len() - 1].area;
            let reach = before.height.max(line.area.height);
            let is_level = before.intersection(line.area).height * 2 >= reach;
            match is_level {
                true => before.grown(3 * reach, 0).overlaps(line.area),
                false => before.grown(0, reach + reach / 2).overlaps(line.area),
            }
        };
        match blocks.iter_mut().rev().find(continues) {
            Some(block) => block.push(line),
            None => blocks.push(vec![line]),
        }
    }
    blocks
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(column: usize, row: usize, text: &str) -> TextLine {
        let (x, y) = (100 + 9 * column, 20 * row);
        TextLine {
            area: Rect::new(x..x + 9 * text.len(), y..y + 14),
            text: text.to_owned(),
            is_doubtful: false,
        }
    }

    #[test]
    fn a_page_keeps_indentation_and_empty_lines() {
        let lines = [
            at(8, 2, "go()"),
            at(0, 0, "def run():"),
            at(4, 1, "if ready:"),
            at(0, 4, "run()"),
            at(9, 4, "# now"),
        ];
        let expected = "def run():\n    if ready:\n        go()\n\nrun()    # now";
        assert_eq!(page(&lines), expected);
    }

    #[test]
    fn spaces_that_do_not_fit_a_line_are_taken_out() {
        let misread = |row, truth, text: &str| TextLine {
            text: text.to_owned(),
            ..at(0, row, truth)
        };
        let lines = [
            at(0, 0, "while (ready) { sleep(interval, jitter); }"),
            misread(1, "if (a.ok)", "if (a. ok)"),
            misread(2, "list.add(x)", "list. add (x)"),
        ];
        assert!(page(&lines).ends_with("}\nif (a.ok)\nlist.add(x)"));
    }

    #[test]
    fn a_block_follows_its_own_pane() {
        let lines = [
            at(0, 0, "main.py"),
            at(40, 0, "could not reach"),
            at(0, 1, "util.py"),
            at(40, 1, "the server"),
        ];
        let blocks = blocks(&lines);
        assert_eq!(blocks, [[&lines[0], &lines[2]], [&lines[1], &lines[3]]]);
    }
}
