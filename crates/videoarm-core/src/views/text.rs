//! Reads the text of views, and picks out each one's heading.

use itertools::Itertools;

use super::list::View;
use crate::ocr::{self, Language, TextLine, layout};
use crate::system::Result;
use crate::track::Driver;

/// With no word of this length, a line is a logo, a formula or a picture that was read as text.
const MIN_WORD_LETTERS: usize = 4;
/// Below the top quarter, a shorter line in large type is most likely part of a picture.
const MIN_LOW_HEADING_BYTES: usize = 10;
/// A line that is this near in size to the largest is as large, and then the higher one wins.
const SAME_SIZE_SHARE: f64 = 0.9;

/// What can be read in a view.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ViewText {
    /// The line in the largest type, in the upper half if that has any. Empty without text.
    pub heading: String,
    /// All of it, with its lines and indentation.
    pub page: String,
}

/// The text of the first views, as many as the budget allowed.
pub(super) fn texts(driver: &Driver, views: &[View], language: &Language) -> Result<Vec<ViewText>> {
    let middle = driver.display()?.height / 2;
    let frames = Vec::from_iter(views.iter().map(|view| view.frame).sorted().dedup());
    let read = ocr::lines_of_frames(driver, &frames, None, language)?;
    let text = |view: &View| {
        let lines = read[frames.binary_search(&view.frame).ok()?].as_ref()?;
        Some(ViewText {
            heading: (heading(lines, middle).map(|line| line.text.clone())).unwrap_or_default(),
            page: layout::page(lines),
        })
    };
    Ok(views.iter().map_while(text).collect())
}

/// See [`ViewText::heading`]. `middle` is half the frame's height.
pub(crate) fn heading<'a>(
    lines: impl IntoIterator<Item = &'a TextLine>,
    middle: usize,
) -> Option<&'a TextLine> {
    let mut lines = Vec::from_iter(lines.into_iter().filter(|line| is_prose(line)));
    let mut prefer = |is_better: &dyn Fn(&&TextLine) -> bool| {
        if lines.iter().any(is_better) {
            lines.retain(is_better);
        }
    };
    prefer(&|line| line.text.len() >= MIN_LOW_HEADING_BYTES || line.area.y < middle / 2);
    prefer(&|line| line.area.y < middle);
    // The size is measured by the area of one letter, as a line's height depends on which letters
    // it has.
    let size =
        |line: &TextLine| (line.area.area() as f64 / line.text.chars().count() as f64).sqrt();
    let largest = lines.iter().map(|line| size(line)).fold(0.0, f64::max);
    lines.retain(|line| size(line) >= SAME_SIZE_SHARE * largest);
    lines.into_iter().min_by_key(|line| line.area.y)
}

/// Whether the line is made of words, going by its shape alone.
pub(crate) fn is_prose(line: &TextLine) -> bool {
    let words = line.text.split(|c: char| !c.is_alphabetic());
    let lengths = Vec::from_iter(words.map(|word| word.chars().count()));
    !line.is_doubtful
        && lengths.iter().any(|&length| length >= MIN_WORD_LETTERS)
        && lengths.iter().sum::<usize>() * 2 >= line.text.chars().count()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::Rect;

    #[test]
    fn a_picture_that_was_read_as_large_type_is_no_heading() {
        let line = |text: &str, height: usize, is_doubtful| TextLine {
            area: Rect::new(0..600, 100..100 + height),
            text: text.to_owned(),
            is_doubtful,
        };
        let lines = [
            line("eas a", 341, false),
            line("ayy P=2l+2w!", 120, false),
            line("wicttivederice", 200, true),
            line("Quadratic equations", 30, false),
            line("Data Science", 40, false),
        ];
        assert_eq!(heading(&lines, 540), Some(&lines[4]));
        assert_eq!(heading(&lines[..3], 540), None);
        let word = [
            line("Demo", 90, false),
            line("Quadratic equations", 30, false),
        ];
        assert_eq!(heading(&word, 540), Some(&word[0]));
        assert_eq!(heading(&word, 180), Some(&word[1]));
    }
}
