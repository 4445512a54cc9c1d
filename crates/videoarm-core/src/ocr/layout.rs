//! Puts the lines of a screen back in order: as a page with its indentation, or as blocks.

use std::f64::consts::TAU;

use itertools::Itertools;
use videoarm_ocr::TextLine;

/// Wider gaps say nothing more, and cost tokens.
const MAX_GAP_SPACES: usize = 8;
/// A slide has a title that is this many times as high as its small type.
const MIN_TITLE_SIZE: f64 = 1.5;

/// Follows a line that may be misread.
pub(crate) const DOUBT: &str = " (?)";

/// The line's text, marked if it is doubtful.
pub(crate) fn marked(line: &TextLine) -> String {
    let mark = if line.is_doubtful() { DOUBT } else { "" };
    format!("{}{mark}", line.text)
}

/// Rows from top to bottom, with the indentation and the empty lines of the original.
pub(crate) fn page(lines: &[TextLine]) -> String {
    let rows = rows(lines);
    of_rows(&rows, gaps(&rows))
}

/// Like [`page`], but where the type is of several sizes its margins are layout and not
/// indentation, so each wide one is cut down to a step.
pub(crate) fn slide(lines: &[TextLine]) -> String {
    let text = page(lines);
    let heights = Vec::from_iter(
        rows(lines)
            .concat()
            .iter()
            .map(|line| line.area.height as f64),
    );
    let [small, large] = [0.25, 0.999].map(|share| quantile(heights.clone(), share).unwrap_or(0.0));
    if large < MIN_TITLE_SIZE * small {
        return text;
    }
    let indent = |row: &str| row.len() - row.trim_start_matches(' ').len();
    let indents = Vec::from_iter(text.lines().map(indent).chain([0]).sorted().dedup());
    let narrowed = |row: &str| {
        let steps = indents.windows(2).take_while(|pair| pair[1] <= indent(row));
        let steps = steps.map(|pair| pair[1] - pair[0]);
        let spaces = steps.map(|step| if step > MAX_GAP_SPACES { 2 } else { step });
        " ".repeat(spaces.sum()) + &row[indent(row)..]
    };
    text.lines().map(narrowed).join("\n")
}

/// Whether an empty line comes before each row.
pub(super) fn gaps(rows: &[Vec<&TextLine>]) -> Vec<bool> {
    let middles = Vec::from_iter(rows.iter().map(|row| middle(row[0])));
    let steps = Vec::from_iter(middles.windows(2).map(|pair| pair[1] - pair[0]));
    let pitch = quantile(steps.clone(), 0.35).unwrap_or(f64::INFINITY);
    let later = steps.into_iter().map(|step| step > 1.6 * pitch);
    [false].into_iter().chain(later).collect()
}

pub(super) fn of_rows(rows: &[Vec<&TextLine>], gaps: impl IntoIterator<Item = bool>) -> String {
    let lines = rows.concat();
    let letter = letter_width(&lines);
    let left = first_column(&lines, letter);
    let mut page = String::new();
    for (number, (row, follows_gap)) in rows.iter().zip(gaps).enumerate() {
        if number > 0 {
            page.push_str(if follows_gap { "\n\n" } else { "\n" });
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
            let text = marked(line);
            page.push_str(&text);
            column += spaces + text.chars().count();
        }
    }
    page
}

/// Where the leftmost column begins, on the grid that most of the text is set on.
fn first_column(lines: &[&TextLine], letter: f64) -> f64 {
    let leftmost = lines.iter().map(|line| line.area.x).min().unwrap_or(0) as f64;
    let (mut sine, mut cosine) = (0.0, 0.0);
    for line in lines {
        let angle = (line.area.x as f64 - leftmost) / letter * TAU;
        sine += angle.sin() * line.area.width as f64;
        cosine += angle.cos() * line.area.width as f64;
    }
    leftmost + f64::atan2(sine, cosine) / TAU * letter
}

fn middle(line: &TextLine) -> f64 {
    (line.area.y + line.area.bottom()) as f64 / 2.0
}

/// The lines that were read, row by row and from left to right.
pub(crate) fn rows<'a>(lines: impl IntoIterator<Item = &'a TextLine>) -> Vec<Vec<&'a TextLine>> {
    let mut sorted = Vec::from_iter(lines.into_iter().filter(|line| !line.text.is_empty()));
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
fn letter_width(lines: &[&TextLine]) -> f64 {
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
    use videoarm_geometry::Rect;

    fn at(column: usize, row: usize, text: &str) -> TextLine {
        let (x, y) = (100 + 9 * column, 20 * row);
        TextLine {
            area: Rect::new(x..x + 9 * text.len(), y..y + 14),
            text: text.to_owned(),
            confidence: 1.0,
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
    fn a_slide_loses_its_wide_margins_and_keeps_the_indentation_of_its_code() {
        let mut lines = [
            at(70, 0, "Loops"),
            at(0, 2, "logo"),
            at(30, 3, "for x in y:"),
            at(34, 4, "go(x)"),
        ];
        assert_eq!(slide(&lines), page(&lines));
        lines[0].area.height *= 2;
        assert_eq!(
            slide(&lines),
            "        Loops\n\nlogo\n  for x in y:\n      go(x)"
        );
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
