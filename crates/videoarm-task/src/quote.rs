//! Finds a quote in a transcript, or in text from the screen.
//!
//! Case, punctuation and the breaks between segments do not count, and an ellipsis or square
//! brackets may stand for words left out. Every word must be there whole: "port 80" is not in
//! "port 8080", nor "5 degrees" in "-5 degrees". The pieces must be close in time.

use std::ops::Range;

use unicode_normalization::char::is_combining_mark;
use videoarm_core::media::time::whole_clock;
use videoarm_core::text::fold::{Folding, is_unspaced};
use videoarm_core::text::redact_urls;

use super::ledger::{Evidence, Line, Tool};

/// The most that a quote may pass over: in one pause, or in all of its ellipses together.
const MAX_GAP_SECONDS: f64 = 60.0;
/// Hits of a search that are further apart were not said one after the other.
const MAX_GAP_BETWEEN_HITS_SECONDS: f64 = 2.0;
/// A sign is read as this word, so that "-5" quotes "minus 5".
const MINUS: &str = "minus ";

/// Why a quote was not found.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Miss {
    Absent,
    /// Its pieces are there, at these seconds.
    Spliced([f64; 2]),
    /// It is there but for a minus sign.
    Sign,
}

impl Miss {
    /// What is said of the quote, which was looked for in `place`.
    pub fn described(self, place: &str) -> String {
        match self {
            Self::Absent => format!("is not in {place}"),
            Self::Spliced(times) => {
                let [from, to] = times.map(whole_clock);
                format!("joins separate passages, at {from} and {to}")
            }
            Self::Sign => "drops or adds a minus sign".to_owned(),
        }
    }

    pub fn remedy(self) -> &'static str {
        match self {
            Self::Absent => "add the exact words",
            Self::Spliced(_) => "quote each passage by itself",
            Self::Sign => "quote the number with the sign that it has",
        }
    }
}

/// Lines of some evidence, as one string of words with a space on each side.
pub struct Transcript<'a> {
    words: String,
    lines: Vec<Placed<'a>>,
}

struct Placed<'a> {
    line: &'a Line,
    /// Where its words start.
    offset: usize,
    video: &'a str,
    /// The longest pause after which it still continues the line before.
    max_pause_seconds: f64,
}

impl<'a> Transcript<'a> {
    /// What is said.
    pub fn spoken(folding: &mut Folding, rows: &[&'a Evidence]) -> Self {
        Self::of(folding, rows, |row| row.spoken_lines().collect())
    }

    /// What is said, and what is written.
    pub fn both(folding: &mut Folding, rows: &[&'a Evidence]) -> [Self; 2] {
        let written = Self::of(folding, rows, |row| row.written_lines().collect());
        [Self::spoken(folding, rows), written]
    }

    /// Runs are put in the order of their times, so that a quote may run from one into the next.
    fn of(
        folding: &mut Folding,
        rows: &[&'a Evidence],
        lines_of: fn(&'a Evidence) -> Vec<&'a Line>,
    ) -> Self {
        let mut runs = Vec::from_iter(rows.iter().map(|&row| (row, lines_of(row))));
        runs.retain(|(_, lines)| !lines.is_empty());
        for (_, lines) in &mut runs {
            lines.sort_by(|a, b| a.start_time.total_cmp(&b.start_time));
        }
        runs.sort_by(|(a, a_lines), (b, b_lines)| {
            let by_kind = (&a.video, a.tool == Tool::Find).cmp(&(&b.video, b.tool == Tool::Find));
            by_kind.then(a_lines[0].start_time.total_cmp(&b_lines[0].start_time))
        });
        let mut transcript = Self::empty();
        for (row, lines) in runs {
            let max_pause_seconds = match row.tool {
                Tool::Find => MAX_GAP_BETWEEN_HITS_SECONDS,
                _ => MAX_GAP_SECONDS,
            };
            for line in &lines[transcript.overlap(&row.video, &lines)..] {
                transcript.push(folding, line, &row.video, max_pause_seconds);
            }
        }
        transcript
    }

    fn empty() -> Self {
        Self {
            words: " ".to_owned(),
            lines: Vec::new(),
        }
    }

    /// How many of `lines` repeat the last ones: a segment at the edge of a range is in both runs.
    fn overlap(&self, video: &str, lines: &[&Line]) -> usize {
        let is_same =
            |(placed, line): (&Placed, &&Line)| placed.video == video && placed.line == *line;
        let first = (self.lines.iter()).rposition(|placed| is_same((placed, &lines[0])));
        first.map_or(0, |first| {
            let shared = self.lines[first..].iter().zip(lines);
            if shared.clone().all(is_same) {
                shared.len()
            } else {
                0
            }
        })
    }

    fn push(
        &mut self,
        folding: &mut Folding,
        line: &'a Line,
        video: &'a str,
        max_pause_seconds: f64,
    ) {
        let words = words_of(folding, &line.text);
        if !words.is_empty() {
            let offset = self.words.len();
            self.lines.push(Placed {
                line,
                offset,
                video,
                max_pause_seconds,
            });
            self.words.push_str(&words);
        }
    }

    /// The lines that hold the quote, where it first occurs in one piece.
    pub fn find(&self, folding: &mut Folding, quote: &str) -> Result<Vec<&'a Line>, Miss> {
        let mut miss = Miss::Absent;
        for parts in readings(folding, quote) {
            for places in occurrences(&self.words, &parts) {
                match self.lines_at(&places) {
                    Ok(lines) => return Ok(lines),
                    Err(times) if miss == Miss::Absent => miss = Miss::Spliced(times),
                    Err(_) => {}
                }
            }
            let unsigned = |words: &str| words.replace(MINUS, "");
            let has_number = parts
                .iter()
                .any(|part| part.contains(|c: char| c.is_ascii_digit()));
            if miss == Miss::Absent && has_number {
                let mut parts = Vec::from_iter(parts.iter().map(|part| unsigned(part)));
                parts.retain(|part| !part.is_empty());
                if !occurrences(&unsigned(&self.words), &parts).is_empty() {
                    miss = Miss::Sign;
                }
            }
        }
        Err(miss)
    }

    /// The lines under the parts of a quote, or the times of the first two that are too far apart.
    fn lines_at(&self, places: &[Range<usize>]) -> Result<Vec<&'a Line>, [f64; 2]> {
        let line_at = |offset| self.lines.partition_point(|placed| placed.offset <= offset) - 1;
        let (mut holding, mut left_out_seconds) = (Vec::<&Placed>::new(), 0.0);
        for place in places {
            let lines = &self.lines[line_at(place.start)..=line_at(place.end - 1)];
            for (nth, next) in lines.iter().enumerate() {
                if let Some(last) = holding.last() {
                    if last.offset == next.offset {
                        continue;
                    }
                    let (from, to) = (last.line, next.line);
                    let gap = (to.start_time - from.end_time).max(from.start_time - to.end_time);
                    let is_near = match nth {
                        0 => {
                            left_out_seconds += gap.max(0.0);
                            left_out_seconds <= MAX_GAP_SECONDS
                        }
                        _ => gap <= next.max_pause_seconds.min(last.max_pause_seconds),
                    };
                    if !is_near || last.video != next.video {
                        return Err([from.start_time, to.start_time]);
                    }
                }
                holding.push(next);
            }
        }
        Ok(Vec::from_iter(holding.iter().map(|placed| placed.line)))
    }
}

/// Whether `quote` is in a text that has no times.
pub fn is_in(folding: &mut Folding, text: &str, quote: &str) -> bool {
    let words = format!(" {}", words_of(folding, text));
    (readings(folding, quote).iter()).any(|parts| !occurrences(&words, parts).is_empty())
}

/// The quote as its parts between ellipses. Square brackets may be in the text, as in `a[0]`, or
/// be the quoter's: `[T]he`, `he [the host] left`.
fn readings(folding: &mut Folding, quote: &str) -> Vec<Vec<String>> {
    let quote = redact_urls(quote).replace(". . .", "…").replace("...", "…");
    let mut readings = vec![quote.clone()];
    if let Some((start, rest)) = quote.split_once('[') {
        let mut edited = start.to_owned();
        for piece in rest.split('[') {
            let (inserted, after) = piece.split_once(']').unwrap_or((piece, ""));
            let is_in_word =
                edited.ends_with(char::is_alphabetic) || after.starts_with(char::is_alphabetic);
            let is_letter = is_in_word && inserted.chars().count() == 1;
            edited.extend([if is_letter { inserted } else { "…" }, after]);
        }
        readings.push(edited);
    }
    let parts_of = |reading: &String| {
        let parts = reading.split('…').map(|part| words_of(folding, part));
        Vec::from_iter(parts.filter(|part| !part.is_empty()))
    };
    readings.iter().map(parts_of).collect()
}

/// For each place of the first part, that and the nearest places of the others after it.
fn occurrences(words: &str, parts: &[String]) -> Vec<Vec<Range<usize>>> {
    let starts_of = |part: &String| {
        let finder = memchr::memmem::Finder::new(part);
        let next_from = |from: usize| Some(from + finder.find(words.as_bytes().get(from..)?)?);
        let starts = std::iter::successors(next_from(0), |start| next_from(start + 1));
        let is_number = part.starts_with(|c: char| c.is_ascii_digit());
        let is_whole = |&start: &usize| {
            let before = &words[..start];
            before.ends_with(' ') && !(is_number && before.ends_with(MINUS))
        };
        Vec::from_iter(starts.filter(is_whole))
    };
    let starts = Vec::from_iter(parts.iter().map(starts_of));
    let chain = |&first: &usize| {
        let mut from = first;
        let place = |(part, starts): (&String, &Vec<usize>)| {
            let start = *starts.get(starts.partition_point(|&start| start < from))?;
            from = start + part.len();
            Some(start..from)
        };
        parts.iter().zip(&starts).map(place).collect()
    };
    starts
        .first()
        .into_iter()
        .flatten()
        .map_while(chain)
        .collect()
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
    for (at, c) in folded.char_indices() {
        let (before, after) = (&folded[..at], &folded[at + c.len_utf8()..]);
        let is_digit = |c: char| c.is_ascii_digit();
        match c {
            '\'' | '’' | 'ʼ' => {}
            '.' | ',' if before.ends_with(is_digit) && after.starts_with(is_digit) => words.push(c),
            '-' | '−' | '–' if is_sign(before, after) => {
                end_word(&mut words);
                words.push_str(MINUS);
            }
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

/// Whether a dash between these is a minus, as in `-5` and `-$5` but not `COVID-19` or `10-20`.
fn is_sign(before: &str, after: &str) -> bool {
    const CURRENCIES: [char; 4] = ['$', '€', '£', '¥'];
    let opens = |c: char| {
        c.is_whitespace()
            || is_unspaced(c)
            || CURRENCIES.contains(&c)
            || "([{:=,<>~\"'“‘".contains(c)
    };
    let number = after.strip_prefix(CURRENCIES).unwrap_or(after);
    let digits = number.strip_prefix('.').unwrap_or(number);
    before.chars().next_back().is_none_or(opens) && digits.starts_with(|c: char| c.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    /// The start times of the lines that hold the quote; line N is at N times `step` seconds.
    fn search(texts: &[&str], step: f64, quote: &str) -> Result<Vec<f64>, Miss> {
        let line = |(nth, text): (u8, &&str)| Line {
            start_time: f64::from(nth) * step,
            end_time: f64::from(nth) * step,
            frame_interval: None,
            text: (*text).to_owned(),
            spoken: true,
            speaker: None,
        };
        let lines: Vec<_> = (0..).zip(texts).map(line).collect();
        let (mut folding, mut transcript) = (Folding::for_quotes(), Transcript::empty());
        for line in &lines {
            transcript.push(&mut folding, line, "v", MAX_GAP_SECONDS);
        }
        let holding = transcript.find(&mut folding, quote)?;
        Ok(holding.iter().map(|line| line.start_time).collect())
    }

    fn found(texts: &[&str], quote: &str) -> Option<Vec<f64>> {
        search(texts, 1.0, quote).ok()
    }

    #[test]
    fn pieces_must_be_close_wherever_else_they_occur() {
        let lines = ["we will", "not", "ship it", "we will soon", "ship it"];
        assert_eq!(
            search(&lines, 50.0, "we will ... ship it"),
            Ok(vec![150.0, 200.0])
        );
        assert_eq!(
            search(&lines, 50.0, "will not ship"),
            Ok(vec![0.0, 50.0, 100.0])
        );
        assert_eq!(
            search(&lines, 50.0, "will … not … ship"),
            Err(Miss::Spliced([50.0, 100.0]))
        );
        assert_eq!(
            search(&lines, 200.0, "will not"),
            Err(Miss::Spliced([0.0, 200.0]))
        );
    }

    #[test]
    fn a_minus_counts_and_a_hyphen_does_not() {
        for (said, quote, is_right) in [
            ("it is -5 degrees", "it is 5 degrees", false),
            ("it is −5 degrees", "5 degrees", false),
            ("it is minus 5 degrees", "it is … 5 degrees", false),
            ("it is 5 degrees", "is -5 degrees", false),
            ("a balance of -$40", "balance of $40", false),
            ("気温は-5度", "気温は5度", false),
            ("it is minus 5 degrees", "it is −5 degrees", true),
            ("x=-0.5", "x = –0.5", true),
            ("COVID-19, pages 10-20", "covid 19 pages 10–20", true),
            ("- 5 things -- 6 more", "5 things, 6 more", true),
        ] {
            let expected = if is_right {
                Ok(vec![0.0])
            } else {
                Err(Miss::Sign)
            };
            assert_eq!(search(&[said], 1.0, quote), expected, "{quote}");
        }
    }

    #[test]
    fn square_brackets_may_be_the_quoters() {
        for quote in [
            "[T]he server",
            "we [the team] don't",
            "now [...] port",
            "start . . . port",
        ] {
            assert!(found(&TALK, quote).is_some(), "{quote}");
        }
        assert_eq!(found(&TALK, "[all made up]"), None);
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
