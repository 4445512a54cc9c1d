//! Finds a quote in the lines of some evidence. The matcher compares the words, and this module
//! adds their times: the pieces of a quote must be close together.

use std::ops::Range;

use videoarm_core::media::time::whole_clock;
use videoarm_core::search::matcher::{Flaw, Occurrence, Reader, Text};
use videoarm_core::text::redact_urls;

use super::ledger::{Evidence, Line, Tool};

/// The most that a quote may pass over: in one pause, or in all of its ellipses together.
const MAX_GAP_SECONDS: f64 = 60.0;
/// Hits of a search that are further apart were not said one after the other.
const MAX_GAP_BETWEEN_HITS_SECONDS: f64 = 2.0;

/// Why a quote was not found.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Miss {
    Absent,
    /// Its parts are there, but too far apart: at these two times, in seconds.
    Spliced([f64; 2]),
    /// It is there but for a minus sign.
    Sign,
    /// It is there but for a negation that an ellipsis hides.
    Negation,
}

impl Miss {
    /// Completes a sentence about the quote, which was looked for in `place`.
    pub(crate) fn described(self, place: &str) -> String {
        match self {
            Self::Absent => format!("is not in {place}"),
            Self::Spliced(times) => {
                let [from, to] = times.map(whole_clock);
                format!("joins separate passages, at {from} and {to}")
            }
            Self::Sign => "drops or adds a minus sign".to_owned(),
            Self::Negation => "leaves out a negation".to_owned(),
        }
    }

    pub(crate) fn remedy(self) -> &'static str {
        match self {
            Self::Absent => "add the exact words",
            Self::Spliced(_) => "quote each passage by itself",
            Self::Sign => "quote the number with the sign that it has",
            Self::Negation => "quote it whole, or each passage by itself",
        }
    }
}

/// Lines of one video that one run returned.
#[derive(Clone)]
pub(crate) struct LineGroup<'a> {
    pub(crate) video: &'a str,
    pub(crate) is_search: bool,
    pub(crate) lines: Vec<&'a Line>,
}

impl<'a> LineGroup<'a> {
    pub(crate) fn of(row: &'a Evidence, lines: impl Iterator<Item = &'a Line>) -> Self {
        Self {
            video: &row.video,
            is_search: row.tool == Tool::Find,
            lines: lines.collect(),
        }
    }
}

/// Spoken or written lines of some evidence, as one text that knows their times.
pub(crate) struct TimedText<'a> {
    text: Text,
    /// One for each piece of the text.
    lines: Vec<Placed<'a>>,
    max_left_out_seconds: f64,
}

#[derive(Clone, Copy)]
struct Placed<'a> {
    line: &'a Line,
    video: &'a str,
    /// The longest pause after which it still continues the line before.
    max_pause_seconds: f64,
}

impl<'a> TimedText<'a> {
    /// The spoken lines of `rows`.
    pub(crate) fn spoken(rows: &[&'a Evidence]) -> Self {
        let runs = rows
            .iter()
            .map(|row| LineGroup::of(row, row.spoken_lines()));
        Self::of(runs.collect(), Reader::Speech)
    }

    /// Runs are put in the order of their times, so that a quote may run from one into the next.
    pub(crate) fn of(mut runs: Vec<LineGroup<'a>>, reader: Reader) -> Self {
        for run in &mut runs {
            (run.lines).retain(|line| line.text.contains(char::is_alphanumeric));
            (run.lines).sort_by(|a, b| a.start_time.total_cmp(&b.start_time));
        }
        runs.retain(|run| !run.lines.is_empty());
        runs.sort_by(|a, b| {
            let by_kind = (a.video, a.is_search).cmp(&(b.video, b.is_search));
            by_kind.then(a.lines[0].start_time.total_cmp(&b.lines[0].start_time))
        });
        let mut lines = Vec::new();
        for run in runs {
            let new = &run.lines[overlap(&lines, &run)..];
            lines.extend(new.iter().map(|line| Placed {
                line,
                video: run.video,
                max_pause_seconds: match run.is_search {
                    true => MAX_GAP_BETWEEN_HITS_SECONDS,
                    false => MAX_GAP_SECONDS,
                },
            }));
        }
        Self {
            text: Text::new(lines.iter().map(|placed| placed.line.text.as_str()), reader),
            lines,
            // On screen, an ellipsis stays within what shows at one time.
            max_left_out_seconds: match reader {
                Reader::Speech => MAX_GAP_SECONDS,
                Reader::Screen => 0.0,
            },
        }
    }

    /// The same screens, read down each column. A quote has to lie within one.
    pub(crate) fn by_columns(&self) -> Self {
        let (mut texts, mut lines) = (Vec::new(), Vec::new());
        for placed in self.lines.iter().filter(|one| one.line.text.contains("  ")) {
            texts.extend(columns(&placed.line.text));
            let alone = Placed {
                max_pause_seconds: f64::NEG_INFINITY,
                ..*placed
            };
            lines.resize(texts.len(), alone);
        }
        Self {
            text: Text::new(texts.iter().map(String::as_str), Reader::Screen),
            lines,
            max_left_out_seconds: f64::NEG_INFINITY,
        }
    }

    pub(crate) fn lines(&self) -> impl Iterator<Item = &'a Line> {
        self.lines.iter().map(|placed| placed.line)
    }

    /// The lines that hold the quote, where it first occurs in one piece.
    pub(crate) fn find(&self, quote: &str) -> Result<Vec<&'a Line>, Miss> {
        let mut first_miss = None;
        for occurrence in self.text.find(&redact_urls(quote)) {
            let miss = match (self.lines_of(&occurrence), occurrence.flaw) {
                (Ok(lines), None) => return Ok(lines),
                (_, Some(Flaw::Sign)) => Miss::Sign,
                (Err(times), _) => Miss::Spliced(times),
                (Ok(_), Some(Flaw::Negation)) => Miss::Negation,
            };
            first_miss.get_or_insert(miss);
        }
        Err(first_miss.unwrap_or(Miss::Absent))
    }

    /// The lines under the parts of a quote, or the times of the first two that are too far apart.
    fn lines_of(&self, occurrence: &Occurrence) -> Result<Vec<&'a Line>, [f64; 2]> {
        let (mut holding, mut left_out_seconds) = (Vec::<usize>::new(), 0.0);
        for part in &occurrence.parts {
            for piece in part.clone() {
                if let Some(&before) = holding.last().filter(|&&before| before != piece) {
                    let (last, next) = (self.lines[before], self.lines[piece]);
                    let (from, to) = (last.line, next.line);
                    let gap = (to.start_time - from.end_time).max(from.start_time - to.end_time);
                    let is_near = if piece == *part.start() {
                        left_out_seconds += gap.max(0.0);
                        left_out_seconds <= self.max_left_out_seconds
                    } else {
                        gap <= next.max_pause_seconds.min(last.max_pause_seconds)
                    };
                    if !is_near || last.video != next.video {
                        return Err([from.start_time, to.start_time]);
                    }
                }
                holding.push(piece);
            }
        }
        holding.dedup();
        Ok(holding.iter().map(|&at| self.lines[at].line).collect())
    }
}

/// How many lines of `run` repeat the last ones: a segment at the edge of a range is in both runs.
fn overlap(earlier: &[Placed], run: &LineGroup) -> usize {
    let is_same =
        |(placed, line): (&Placed, &&Line)| placed.video == run.video && placed.line == *line;
    let first = (earlier.iter()).rposition(|placed| is_same((placed, &run.lines[0])));
    let shared = first.map(|first| earlier[first..].iter().zip(&run.lines));
    (shared.filter(|shared| shared.clone().all(is_same))).map_or(0, |shared| shared.len())
}

/// Whether `quote` is in a text that has no times.
pub(crate) fn is_in(text: &str, quote: &str) -> bool {
    let found = Text::new([text], Reader::Speech).find(quote);
    found.iter().any(|one| one.flaw.is_none())
}

/// The columns of a page that is laid out with spaces. A dialog's sentence wraps within one, while
/// each row of the page also holds what is beside the dialog.
fn columns(page: &str) -> Vec<String> {
    const MAX_ROWS_APART: usize = 3;
    // Each column with the row and the span of its last cell.
    let mut columns: Vec<(String, usize, Range<usize>)> = Vec::new();
    for (row, text) in page.lines().enumerate() {
        let mut start = 0;
        for cell in text.split("  ") {
            let span = start..start + cell.chars().count();
            start = span.end + 2;
            let is_above = |(_, last_row, last): &&mut (String, usize, Range<usize>)| {
                (1..=MAX_ROWS_APART).contains(&(row - last_row))
                    && last.start < span.end
                    && span.start < last.end
            };
            match columns.iter_mut().find(is_above) {
                _ if cell.trim().is_empty() => {}
                Some(column) => *column = (format!("{}\n{}", column.0, cell.trim()), row, span),
                None => columns.push((cell.trim().to_owned(), row, span)),
            }
        }
    }
    columns.into_iter().map(|(text, ..)| text).collect()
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
            step: false,
            measured: false,
        };
        let lines: Vec<_> = (0..).zip(texts).map(line).collect();
        let run = LineGroup {
            video: "v",
            is_search: false,
            lines: lines.iter().collect(),
        };
        let holding = TimedText::of(vec![run], Reader::Speech).find(quote)?;
        Ok(holding.iter().map(|line| line.start_time).collect())
    }

    fn found(texts: &[&str], quote: &str) -> Option<Vec<f64>> {
        search(texts, 1.0, quote).ok()
    }

    #[test]
    fn pieces_must_be_close_wherever_else_they_occur() {
        let lines = ["we will", "not", "ship it", "we will soon", "ship it"];
        for (step, quote, expected) in [
            (50.0, "we will ... ship it", Ok(vec![150.0, 200.0])),
            (50.0, "will not ship", Ok(vec![0.0, 50.0, 100.0])),
            (50.0, "will … not … ship", Err(Miss::Spliced([50.0, 100.0]))),
            (200.0, "will not", Err(Miss::Spliced([0.0, 200.0]))),
        ] {
            assert_eq!(search(&lines, step, quote), expected, "{quote}");
        }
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
            let expected = is_right.then(|| vec![0.0]).ok_or(Miss::Sign);
            assert_eq!(search(&[said], 1.0, quote), expected, "{quote}");
        }
    }

    #[test]
    fn square_brackets_may_be_the_quoters() {
        for quote in [
            "[T]he server",
            "we [the team] don't",
            "start [...] port",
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
        for (texts, quote, expected) in [
            (&TALK[..], "“DON’T start the server!”", Ok(vec![0.0, 1.0])),
            (&TALK, "start ... port 8080", Ok(vec![0.0, 3.0])),
            (&TALK, "now we ... port 8080", Err(Miss::Negation)),
            (&["今日は、", "晴れです"], "は晴れ", Ok(vec![0.0, 1.0])),
        ] {
            assert_eq!(search(texts, 1.0, quote), expected, "{quote}");
        }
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

    #[test]
    fn a_column_reads_downward_and_not_into_the_next() {
        let page = "Files     Delete all\nSearch    3 drafts?\n\nAnn     1\nBob     2";
        assert_eq!(
            columns(page),
            ["Files\nSearch\nAnn\nBob", "Delete all\n3 drafts?", "1\n2"]
        );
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
