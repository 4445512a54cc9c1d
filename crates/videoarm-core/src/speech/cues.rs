//! Fits segments to a screen, as subtitlers do: two lines of 42 columns at most.

use textwrap::core::display_width;
use textwrap::{Options, WordSeparator, WordSplitter};

use super::segment::Segment;
use crate::text::fold::is_unspaced;

const COLUMNS: usize = 42;
const LINES: usize = 2;

/// The cues of a segment, about equally long, with room in each for `prefix`. They share its time
/// by their lengths.
pub(super) fn split(segment: &Segment, prefix: &str) -> Vec<Segment> {
    let fits = |text: &str| lines(&format!("{prefix}{text}"), COLUMNS).len() <= LINES;
    let width = display_width(&segment.text);
    let attempts = (width.div_ceil(LINES * COLUMNS)..=width.div_ceil(COLUMNS / 2))
        .map(|count| even_lines(&segment.text, count, width));
    let texts = attempts
        .into_iter()
        .find(|texts| texts.iter().all(|text| fits(text)));
    let texts = texts.unwrap_or_else(|| lines(&segment.text, COLUMNS));
    let total: usize = texts.iter().map(String::len).sum();
    let time_at =
        |bytes| segment.start + (segment.end - segment.start) * bytes as f64 / total as f64;
    let mut passed = 0;
    let cue = |text: &String| {
        passed += text.len();
        segment.part(time_at(passed - text.len()), time_at(passed), text)
    };
    texts.iter().map(cue).collect()
}

/// A cue's text, on as few lines as hold it.
pub(super) fn wrapped(text: &str) -> String {
    even_lines(text, lines(text, COLUMNS).len(), COLUMNS).join("\n")
}

/// The narrowest lines of which `count` hold the text, and at most `widest` columns wide.
fn even_lines(text: &str, count: usize, widest: usize) -> Vec<String> {
    let narrowest = display_width(text) / count.max(1);
    let mut attempts = (narrowest..widest).map(|columns| lines(text, columns));
    (attempts.find(|lines| lines.len() <= count)).unwrap_or_else(|| lines(text, widest))
}

/// A reader joins lines with a space, so a word or an address is never broken.
fn lines(text: &str, columns: usize) -> Vec<String> {
    let separator = match text.contains(is_unspaced) {
        true => WordSeparator::UnicodeBreakProperties,
        false => WordSeparator::AsciiSpace,
    };
    let options = (Options::new(columns).break_words(false))
        .word_separator(separator)
        .word_splitter(WordSplitter::NoHyphenation);
    Vec::from_iter(textwrap::wrap(text, options).into_iter().map(String::from))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn lines_are_even_and_chinese_takes_two_columns() {
        assert_eq!(
            wrapped("The quick brown fox jumps over the lazy old dog."),
            "The quick brown fox jumps\nover the lazy old dog."
        );
        assert_eq!(
            wrapped(&"数".repeat(22)),
            vec!["数".repeat(11); 2].join("\n")
        );
    }

    proptest! {
        #![proptest_config(videoarm_testkit::seeded_cases(128))]

        #[test]
        fn cues_fit_and_lose_no_word_or_time(text in "[a-zé/-]{1,14}( [a-z.,]{1,14}){0,60}") {
            let cues = split(&Segment::new(2.0, 30.0, &text), "A: ");
            prop_assert_eq!(Vec::from_iter(cues.iter().map(|cue| &*cue.text)).join(" "), text);
            prop_assert_eq!((cues[0].start, cues[cues.len() - 1].end), (2.0, 30.0));
            prop_assert!(cues.windows(2).all(|pair| pair[0].end == pair[1].start));
            for cue in cues {
                let shown = wrapped(&format!("A: {}", cue.text));
                prop_assert!(shown.lines().count() <= 2);
                prop_assert!(shown.lines().all(|line| line.chars().count() <= 42));
            }
        }
    }
}
