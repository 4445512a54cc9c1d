//! Reads the text of views: each one's heading, and its lines without what frames every slide.

use std::iter::successors;

use itertools::Itertools;

use super::list::View;
use crate::ocr::{self, Language, TextLine, layout, stitch};
use crate::system::Result;
use crate::text::fold::{folded, is_unspaced};
use crate::track::Driver;
use videoarm_geometry::Rect;

/// With no word of this length, a line is a logo, a formula or a picture that was read as text.
const MIN_WORD_LETTERS: usize = 4;
/// A line that is this near in size to the largest is as large, and then the higher one wins.
const SAME_SIZE_SHARE: f64 = 0.85;
/// A heading wraps over at most this many rows, whose boxes are this near in size.
const MAX_HEADING_ROWS: usize = 4;
const WRAPPED_SIZE_SHARE: f64 = 0.72;
/// A browser's bars, a footer and a task bar lie within this part of the frame's top or bottom.
const MARGIN_DIVISOR: usize = 6;
/// A line there is part of the frame if it is in the same place in this many views.
const MIN_FRAMED_VIEWS: usize = 3;
/// Two views are one scrolled page if this many of their lines have moved up or down.
const MIN_SCROLLED_LINES: usize = 3;

/// What can be read in a view.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ViewText {
    /// The text in the largest type, in the upper half if that has any. Empty without text.
    pub heading: String,
    /// All of it, with its lines and indentation. Of a page that scrolls through several views,
    /// the first has the whole.
    pub page: String,
    /// It shows the page of the view before, scrolled.
    pub is_scrolled: bool,
}

/// The text of the first views, as many as the budget allowed.
pub(super) fn texts(driver: &Driver, views: &[View], language: &Language) -> Result<Vec<ViewText>> {
    let frames = Vec::from_iter(views.iter().map(|view| view.frame).sorted().dedup());
    let read = ocr::lines_of_frames(driver, &frames, None, language)?;
    let lines = |view: &View| read[frames.binary_search(&view.frame).ok()?].clone();
    Ok(of_screens(
        views.iter().map_while(lines).collect(),
        driver.display()?,
    ))
}

fn of_screens(screens: Vec<Vec<TextLine>>, display: Rect) -> Vec<ViewText> {
    let scrolls = Vec::from_iter(screens.chunk_by(|a, b| is_scrolled(a, b)));
    let mut firsts = Vec::from_iter(scrolls.iter().map(|scroll| scroll[0].clone()));
    drop_frames(&mut firsts, display);
    let mut texts = Vec::new();
    for (scroll, first) in scrolls.into_iter().zip(firsts) {
        texts.push(ViewText {
            heading: heading_text(&first, display.height / 2),
            page: match scroll {
                [_] => layout::slide(&first),
                _ => stitch::page(scroll).0,
            },
            is_scrolled: false,
        });
        let further = ViewText {
            is_scrolled: true,
            ..ViewText::default()
        };
        texts.extend(std::iter::repeat_n(further, scroll.len() - 1));
    }
    texts
}

fn is_scrolled(before: &[TextLine], after: &[TextLine]) -> bool {
    let shift = |new: &TextLine| {
        let copies = before.iter().filter(|old| {
            old.text == new.text && old.area.x.abs_diff(new.area.x) < new.area.height
        });
        let rows = (copies.exactly_one().ok()?.area.y as isize - new.area.y as isize)
            / new.area.height as isize;
        (rows != 0).then_some(rows.signum())
    };
    let shifts = after.iter().filter(|line| is_prose(line)).filter_map(shift);
    shifts
        .counts()
        .into_values()
        .any(|count| count >= MIN_SCROLLED_LINES)
}

/// Drops the small type in the margins that is no part of any one slide: a browser's bars, and
/// whatever stands in the same place on several.
fn drop_frames(screens: &mut [Vec<TextLine>], display: Rect) {
    let margin = display.height / MARGIN_DIVISOR;
    let is_marginal =
        |line: &TextLine| line.area.bottom() <= margin || line.area.y + margin >= display.height;
    // A page number differs on each slide, and OCR reads a footer a little differently.
    let letters = |line: &TextLine| folded(&line.text).replace(char::is_numeric, "");
    let marginal = screens.iter().flatten().filter(|line| is_marginal(line));
    let marginal = Vec::from_iter(marginal.map(|line| (line.area, letters(line))));
    for lines in screens {
        let tallest = lines
            .iter()
            .filter(|line| is_prose(line))
            .map(|line| line.area.height)
            .max();
        let is_small = |line: &TextLine| {
            (line.area.height as f64) < SAME_SIZE_SHARE * tallest.unwrap_or(0) as f64
                || 30 * line.area.height < display.height
        };
        let is_repeated = |line: &TextLine| {
            let own = letters(line);
            let is_copy = |(area, other): &&(Rect, String)| {
                area.overlaps(line.area) && strsim::normalized_levenshtein(other, &own) >= 0.7
            };
            marginal
                .iter()
                .filter(is_copy)
                .nth(MIN_FRAMED_VIEWS - 1)
                .is_some()
        };
        let address = lines.iter().filter(|line| {
            line.area.bottom() <= margin && is_small(line) && is_address(&line.text)
        });
        let bars = address.map(|line| line.area.bottom()).min().unwrap_or(0);
        let is_frame = |line: &TextLine| {
            line.area.y < bars || is_marginal(line) && is_small(line) && is_repeated(line)
        };
        *lines = lines
            .iter()
            .filter(|line| !is_frame(line))
            .cloned()
            .collect();
    }
}

/// Whether a line is little more than a web address.
fn is_address(text: &str) -> bool {
    let is_one = |word: &str| {
        let host = word.split('/').next().unwrap_or(word);
        word.contains("://")
            || host.starts_with("localhost")
            || host.len() < word.len() && host.contains('.')
    };
    text.split(' ')
        .any(|word| is_one(word) && 2 * word.len() > text.len())
}

/// The heading with the rows that it wraps onto.
fn heading_text(lines: &[TextLine], middle: usize) -> String {
    let Some(first) = heading(lines, middle) else {
        return String::new();
    };
    let wraps = |upper: &TextLine, lower: &TextLine| {
        let under = Rect::new(
            upper.area.columns(),
            upper.area.bottom()..upper.area.bottom() + upper.area.height * 3 / 4,
        );
        let is_alike = |line: &TextLine| {
            size(line).min(size(first)) >= WRAPPED_SIZE_SHARE * size(line).max(size(first))
        };
        lower.area.y > upper.area.centre().y
            && lower.area.overlaps(under)
            && is_alike(upper)
            && is_alike(lower)
            && !is_bullet(lower)
    };
    let above = successors(Some(first), |row| {
        lines.iter().find(|line| wraps(line, row))
    });
    let rows = successors(above.last(), |row| {
        lines.iter().find(|line| wraps(row, line))
    });
    let rows = Vec::from_iter(rows.take(MAX_HEADING_ROWS + 1));
    // With more rows than that, it is a paragraph.
    let rows = if rows.len() > MAX_HEADING_ROWS {
        vec![first]
    } else {
        rows
    };
    rows.iter().fold(String::new(), |text, row| {
        match text.is_empty() || text.ends_with(is_unspaced) {
            true => text + &row.text,
            false => text + " " + &row.text,
        }
    })
}

/// The first row of [`ViewText::heading`]. `middle` is half the frame's height.
pub(crate) fn heading<'a>(
    lines: impl IntoIterator<Item = &'a TextLine>,
    middle: usize,
) -> Option<&'a TextLine> {
    let is_wordy = |line: &&TextLine| {
        line.text.chars().filter(|c| c.is_alphabetic()).count() > 1
            && line.area.width > line.area.height
    };
    let mut lines = Vec::from_iter(
        lines
            .into_iter()
            .filter(is_wordy)
            .filter(|line| !line.is_doubtful()),
    );
    // A short word in large type is more likely part of a picture or a logo.
    lines.retain(|line| is_prose(line) || line.area.y < middle / 2 && line.confidence >= 0.95);
    let largest = |lines: &[&TextLine]| lines.iter().map(|line| size(line)).fold(0.0, f64::max);
    let list = lines
        .iter()
        .filter(|line| is_bullet(line))
        .map(|line| line.area.y)
        .min();
    let upper = largest(&Vec::from_iter(
        lines.iter().copied().filter(|line| line.area.y < middle),
    ));
    let mut prefer = |is_better: &dyn Fn(&&TextLine) -> bool| {
        if lines.iter().any(is_better) {
            lines.retain(is_better);
        }
    };
    prefer(&|line| list.is_none_or(|top| line.area.centre().y < top));
    // A title page has its name in the middle, under a smaller one such as the course's.
    prefer(&|line| line.area.y < middle || size(line) >= 2.0 * upper);
    let least = SAME_SIZE_SHARE * largest(&lines);
    lines
        .into_iter()
        .filter(|line| size(line) >= least)
        .min_by_key(|line| line.area.y)
}

/// The size of a line's type. Capitals have no tails, so their box is lower.
fn size(line: &TextLine) -> f64 {
    let is_capitals =
        line.text.contains(char::is_uppercase) && !line.text.contains(char::is_lowercase);
    line.area.height as f64 * if is_capitals { 1.2 } else { 1.0 }
}

fn is_bullet(line: &TextLine) -> bool {
    line.text
        .starts_with(['•', '·', '・', '●', '○', '■', '▪', '◆', '➢', '►'])
}

/// Whether the line is made of words, going by its shape alone.
pub(crate) fn is_prose(line: &TextLine) -> bool {
    let words = line.text.split(|c: char| !c.is_alphabetic());
    let lengths = Vec::from_iter(words.map(|word| word.chars().count()));
    !line.is_doubtful()
        && lengths.iter().any(|&length| length >= MIN_WORD_LETTERS)
        && lengths.iter().sum::<usize>() * 2 >= line.text.chars().count()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(text: &str, top: usize, height: usize) -> TextLine {
        TextLine {
            area: Rect::new(100..100 + text.len() * height / 2, top..top + height),
            text: text.to_owned(),
            confidence: 0.9,
        }
    }

    fn texts(screens: &[Vec<TextLine>]) -> Vec<ViewText> {
        of_screens(screens.to_vec(), Rect::of_size(1920, 1080))
    }

    #[test]
    fn a_picture_that_was_read_as_large_type_is_no_heading() {
        let doubtful = TextLine {
            confidence: 0.3,
            ..line("wicttivederice", 100, 200)
        };
        let lines = [
            line("eas a", 100, 341),
            line("ayy P=2l+2w!", 100, 120),
            doubtful,
            line("Quadratic equations", 100, 30),
            line("Data Science", 100, 40),
        ];
        assert_eq!(heading(&lines, 540), Some(&lines[4]));
        assert_eq!(heading(&lines[..3], 540), None);
    }

    #[test]
    fn a_heading_wraps_and_a_browser_s_bars_and_a_footer_are_left_out() {
        let slide = |number: usize, title: &[&str]| {
            let mut lines = vec![
                line("Slides - Chrome", 10, 16),
                line(&format!("example.org/talk/#/{number}"), 50, 16),
                line(&format!("Point number {number}"), 600, 40),
                line(&format!("Acme Corp {number}"), 1030, 20),
            ];
            lines.extend(
                (0..)
                    .zip(title)
                    .map(|(row, text)| line(text, 200 + 80 * row, 64)),
            );
            lines
        };
        let found = texts(&[
            slide(1, &["What we learned", "last year"]),
            slide(2, &["Plans"]),
            slide(3, &["Plans"]),
        ]);
        assert_eq!(
            Vec::from_iter(found.iter().map(|one| &one.heading)),
            ["What we learned last year", "Plans", "Plans"]
        );
        assert_eq!(
            Vec::from_iter(found[1].page.split_whitespace()),
            ["Plans", "Point", "number", "2"]
        );
    }
}
