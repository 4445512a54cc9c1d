//! Finds a quote in a transcript. Case, punctuation and the breaks between segments do not count,
//! and an ellipsis may stand for words left out. Every word must be there whole: "port 80" is not
//! in "port 8080".

use unicode_normalization::char::is_combining_mark;

use super::ledger::{Evidence, Line, Tool};
use videoarm_core::text::fold::{Folding, is_unspaced};
use videoarm_core::text::redact_urls;

/// The spoken lines of some evidence, as one string of words with a space on each side.
pub struct Transcript<'a> {
    words: String,
    /// Each line, with where its words start.
    lines: Vec<(usize, &'a Line)>,
}

impl<'a> Transcript<'a> {
    /// `evidence` is in the order of its ids; a quote may run from one page into the next.
    pub fn of(folding: &mut Folding, evidence: &[&'a Evidence]) -> Self {
        let mut transcript = Self {
            words: " ".to_owned(),
            lines: Vec::new(),
        };
        for evidence in evidence {
            for line in evidence.text.iter().filter(|line| line.spoken) {
                transcript.push(folding, line);
                // Hits of a search were not said one after the other.
                if evidence.tool == Tool::Find {
                    transcript.words.push_str("| ");
                }
            }
        }
        transcript
    }

    fn push(&mut self, folding: &mut Folding, line: &'a Line) {
        self.lines.push((self.words.len(), line));
        self.words.push_str(&words_of(folding, &line.text));
    }

    /// The lines that hold the quote, where it first occurs.
    pub fn find(&self, folding: &mut Folding, quote: &str) -> Option<Vec<&'a Line>> {
        let quote = redact_urls(quote);
        let parts = quote.split('…').flat_map(|part| part.split("..."));
        let parts = parts.map(|part| words_of(folding, part));
        let mut holding = Vec::new();
        let mut from = 0;
        for part in parts.filter(|part| !part.is_empty()) {
            let start = from + self.words[from..].find(&format!(" {part}"))? + 1;
            from = start + part.len() - 1;
            let line_at = |offset| self.lines.partition_point(|&(at, _)| at <= offset) - 1;
            holding.extend(line_at(start)..=line_at(from));
        }
        holding.dedup();
        let lines: Vec<_> = holding.into_iter().map(|nth| self.lines[nth].1).collect();
        Some(lines).filter(|lines| !lines.is_empty())
    }
}

/// Each word followed by one space. A character of an unspaced script is a word.
fn words_of(folding: &mut Folding, text: &str) -> String {
    let mut words = String::with_capacity(text.len() + 1);
    let end_word = |words: &mut String| {
        if !words.is_empty() && !words.ends_with(' ') {
            words.push(' ');
        }
    };
    let folded = folding.fold(text);
    let mut chars = folded.chars().peekable();
    while let Some(c) = chars.next() {
        let is_within_number = words.ends_with(|last: char| last.is_ascii_digit())
            && chars.peek().is_some_and(char::is_ascii_digit);
        match c {
            '\'' | '’' => {}
            '.' | ',' if is_within_number => words.push(c),
            _ if !c.is_alphanumeric() && !is_combining_mark(c) => end_word(&mut words),
            _ if is_unspaced(c) => {
                end_word(&mut words);
                words.extend([c, ' ']);
            }
            _ => words.push(c),
        }
    }
    end_word(&mut words);
    words
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    /// The start times of the lines that hold the quote; line N starts at second N.
    fn found(texts: &[&str], quote: &str) -> Option<Vec<f64>> {
        let line = |(second, text): (u8, &&str)| Line {
            start_time: second.into(),
            end_time: second.into(),
            frame_interval: None,
            text: (*text).to_owned(),
            spoken: true,
            speaker: None,
        };
        let lines: Vec<_> = (0..).zip(texts).map(line).collect();
        let mut folding = Folding::for_quotes();
        let mut transcript = Transcript::of(&mut folding, &[]);
        for line in &lines {
            transcript.push(&mut folding, line);
        }
        let holding = transcript.find(&mut folding, quote)?;
        Some(holding.iter().map(|line| line.start_time).collect())
    }

    const TALK: [&str; 4] = [
        "Now, we don't start",
        "the server.",
        "♪",
        "It's on port 8080, v1.5",
    ];

    #[test]
    fn a_quote_may_cross_segments_and_differ_in_case_and_punctuation() {
        assert_eq!(
            found(&TALK, "“DON’T start the server!”"),
            Some(vec![0.0, 1.0])
        );
        assert_eq!(found(&TALK, "now we ... port 8080"), Some(vec![0.0, 3.0]));
        assert_eq!(
            found(&["今日は、", "晴れです"], "は晴れ"),
            Some(vec![0.0, 1.0])
        );
    }

    #[test]
    fn a_misquote_is_not_found() {
        for quote in ["port 80", "we start", "we don", "v1", "port … now", "…", ""] {
            assert_eq!(found(&TALK, quote), None, "{quote}");
        }
    }

    #[test]
    fn an_accent_or_another_kana_makes_another_word() {
        for (said, quote) in [
            ("sí", "si"),
            ("schön", "schon"),
            ("がき", "かき"),
            ("カキ", "かき"),
        ] {
            assert!(found(&[said], said).is_some());
            assert_eq!(found(&[said], quote), None, "{quote}");
        }
    }

    proptest! {
        #![proptest_config(videoarm_testkit::seeded_cases(256))]

        #[test]
        fn a_whole_line_is_a_quote(lines in prop::collection::vec("x\\PC{0,12}", 1..5), nth in 0..4usize) {
            let lines: Vec<_> = lines.iter().map(String::as_str).collect();
            prop_assert!(found(&lines, lines[nth % lines.len()]).is_some());
        }
    }
}
