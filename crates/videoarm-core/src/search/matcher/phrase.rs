//! Finds a quotation in a text, word for word.
//!
//! Case, punctuation, spacing and the reader's usual slips do not count. Every word must be there
//! whole, with its symbols: "port 80" is not in "port 8080", nor "C" in "C++". An ellipsis or square
//! brackets may stand for words that are left out, unless one of them is a negation.

use std::ops::{Range, RangeInclusive};

use super::terms::{Term, is_number, negations_in, terms};
use crate::text::fold::{folded, is_han};

/// A *slip* is an error that a reader often makes: the true letters, what it makes of them, and the
/// least length of a word in which that is accepted. A shorter word could turn into another, as
/// "modern" does into "modem".
type Slip = (&'static str, &'static str, usize);

#[rustfmt::skip]
const OCR_SLIPS: [Slip; 16] = [
    ("0", "o", 1), ("1", "l", 1), ("1", "i", 1), ("i", "l", 1), ("l", "i", 1), ("o", "0", 2),
    ("l", "1", 2), ("i", "1", 2), ("s", "5", 3), ("b", "8", 3), ("w", "vv", 1), ("ss", "b", 4),
    ("m", "rn", 6), ("rn", "m", 6), ("e", "c", 6), ("c", "e", 6),
];
/// These go both ways. Most are British against American spelling.
#[rustfmt::skip]
const SPEECH_SLIPS: [Slip; 15] = [
    ("lour", "lor", 5), ("vour", "vor", 5), ("bour", "bor", 5), ("nour", "nor", 5),
    ("iour", "ior", 5), ("tre", "ter", 5), ("ise", "ize", 7), ("isa", "iza", 7), ("isi", "izi", 7),
    ("yse", "yze", 7), ("ence", "ense", 7), ("ogue", "og", 6), ("eable", "able", 7),
    ("ll", "l", 8), ("tt", "t", 8),
];
const LETTERS_PER_FURTHER_SLIP: usize = 8;
const MAX_SLIPS: usize = 3;
/// An ellipsis at either end of a quotation stands for at most this many words of the clause.
const OPEN_END_WORDS: usize = 3;

/// What made a text, and so which slips it has.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reader {
    /// A speech model, or a person who wrote captions.
    Speech,
    /// OCR.
    Screen,
}

/// Why an occurrence does not confirm the quotation.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Flaw {
    /// The quotation leaves out a negation.
    Negation,
    /// The quotation drops or adds a minus sign.
    Sign,
}

/// One place of a quotation.
#[derive(Debug)]
pub struct Occurrence {
    /// For each stretch of the quotation between ellipses, the pieces of the text that hold it.
    pub parts: Vec<RangeInclusive<usize>>,
    /// `None` where the quotation is true to the text.
    pub flaw: Option<Flaw>,
}

/// A text in pieces, such as the segments of a transcript. A quotation may run across them.
pub struct Text {
    terms: Vec<Term>,
    reader: Reader,
}

impl Text {
    /// Prepares the text for any number of quotations.
    pub fn new<'a>(pieces: impl IntoIterator<Item = &'a str>, reader: Reader) -> Self {
        let terms = terms(pieces);
        Self { terms, reader }
    }

    /// Every place of `quotation`, in order. Where there is none, those that differ only by a sign.
    pub fn find(&self, quotation: &str) -> Vec<Occurrence> {
        let interpretations = interpretations(quotation);
        let mut found = Vec::from_iter(
            interpretations
                .iter()
                .flat_map(|parts| self.occurrences(parts)),
        );
        let parts = &interpretations[0];
        if found.is_empty() && parts.iter().flatten().any(is_number) {
            let text = Self {
                terms: unsigned(&self.terms),
                reader: self.reader,
            };
            found = text.occurrences(&Vec::from_iter(parts.iter().map(|part| unsigned(part))));
            found.iter_mut().for_each(|one| one.flaw = Some(Flaw::Sign));
        }
        found
    }

    /// For each place of the first part, that and the nearest places of the others after it. An
    /// empty part at either end stands for an ellipsis there.
    fn occurrences(&self, parts: &[Vec<Term>]) -> Vec<Occurrence> {
        let places_of = |part: &Vec<Term>| {
            let place = |start| Some(start..self.end_of(part, start)?);
            Vec::from_iter((0..self.terms.len()).filter_map(place))
        };
        let places = Vec::from_iter(parts.iter().filter(|part| !part.is_empty()).map(places_of));
        let is_open = [parts.first(), parts.last()].map(|end| end.is_some_and(Vec::is_empty));
        let occurrence = |first: &Range<usize>| {
            let mut chain = vec![first];
            for places in &places[1..] {
                let from = chain[chain.len() - 1].end;
                chain.push(places.get(places.partition_point(|place| place.start < from))?);
            }
            let pieces =
                |at: &&Range<usize>| self.terms[at.start].piece..=self.terms[at.end - 1].piece;
            let parts = chain.iter().map(pieces).collect();
            let flaw = (self.hides_negation(&chain, is_open)).then_some(Flaw::Negation);
            Some(Occurrence { parts, flaw })
        };
        let firsts = places.first().into_iter().flatten();
        firsts.map_while(occurrence).collect()
    }

    fn hides_negation(&self, chain: &[&Range<usize>], is_open: [bool; 2]) -> bool {
        let goes_on = |term: &&Term| {
            !(term.starts_clause || term.starts_line && self.reader == Reader::Screen)
        };
        let (start, end) = (chain[0].start, chain[chain.len() - 1].end);
        let before = self.terms[1..=start].iter().rev().take_while(goes_on);
        let after = self.terms[end..].iter().take_while(goes_on);
        let ends = [
            start - before.take(OPEN_END_WORDS).count()..start,
            end..end + after.take(OPEN_END_WORDS).count(),
        ];
        let ends =
            (ends.into_iter().zip(is_open)).filter_map(|(end, is_open)| is_open.then_some(end));
        let between = chain.windows(2).map(|two| two[0].end..two[1].start);
        (between.chain(ends)).any(|hidden| negations_in(&self.terms[hidden]) > 0)
    }

    /// Where `quoted` ends, if it starts at the term `start`.
    fn end_of(&self, quoted: &[Term], start: usize) -> Option<usize> {
        let (mut done, mut at) = (0, start);
        while done < quoted.len() {
            let (ours, theirs) = (&quoted[done], self.terms.get(at)?);
            if let Some((in_quote, in_text)) = self.same_words(&quoted[done..], &self.terms[at..]) {
                if done > 0 && !self.links_agree(&quoted[done - 1], ours, theirs) {
                    return None;
                }
                (done, at) = (done + in_quote, at + in_text);
            } else if done > 0 && self.is_line_prefix(at) {
                at += 1;
            } else {
                return None;
            }
        }
        let cuts = |at: usize| self.terms.get(at).is_some_and(|term| term.is_bound);
        (!cuts(start) && !cuts(at)).then_some(at)
    }

    /// Whether the term is a prompt, a bullet or a misread icon before the words of a line.
    fn is_line_prefix(&self, at: usize) -> bool {
        let run_start = self.terms[..=at].iter().rfind(|term| !term.is_bound);
        let next_word = self.terms[at..].iter().find(|term| !term.is_symbol);
        run_start.is_some_and(|term| term.is_symbol && term.starts_line)
            && next_word.is_some_and(|word| !word.is_attached)
    }

    /// `a/b` is not `a-b`, and on screen `9:40` is not `9 40`.
    fn links_agree(&self, before: &Term, ours: &Term, theirs: &Term) -> bool {
        let is_in_number = ours.is_attached && is_number(before) && is_number(ours);
        let is_optional = ours.link.is_none() || theirs.link.is_none() || theirs.starts_line;
        ours.link == theirs.link || is_optional && !(is_in_number && self.reader == Reader::Screen)
    }

    /// How many terms at the start of each spell the same, as "web site" and "website" do.
    fn same_words(&self, quoted: &[Term], read: &[Term]) -> Option<(usize, usize)> {
        let (mut ours, mut theirs) = (quoted[0].key.as_str(), read[0].key.as_str());
        if ours == theirs || self.is_slip(ours, theirs) {
            return Some((1, 1));
        }
        let (mut in_quote, mut in_text) = (1, 1);
        while ours != theirs {
            if let Some(rest) = ours.strip_prefix(theirs) {
                (ours, theirs) = (rest, next_key(read, &mut in_text)?);
            } else {
                theirs = theirs.strip_prefix(ours)?;
                ours = next_key(quoted, &mut in_quote)?;
            }
        }
        // "Now here" is not "nowhere".
        let is_same = negations_in(&quoted[..in_quote]) == negations_in(&read[..in_text]);
        is_same.then_some((in_quote, in_text))
    }

    fn is_slip(&self, quoted: &str, read: &str) -> bool {
        // Whisper writes either Chinese script, and OCR for English drops accents.
        let drops_accents = self.reader == Reader::Screen && read.is_ascii();
        if !quoted.is_ascii() && (drops_accents || quoted.starts_with(is_han)) {
            let plain = folded(quoted);
            return !plain.is_empty() && self.differ_by_slips(&plain, &folded(read));
        }
        self.differ_by_slips(quoted, read)
    }

    fn differ_by_slips(&self, quoted: &str, read: &str) -> bool {
        let length = quoted.len().min(read.len());
        let allowed = (1 + length / LETTERS_PER_FURTHER_SLIP).min(MAX_SLIPS);
        if self.reader == Reader::Speech {
            let is_variant = |a, b| is_misread(a, b, &SPEECH_SLIPS, length, allowed);
            return is_variant(quoted, read) || is_variant(read, quoted);
        }
        let is_all_digits = |word: &str| !word.contains(char::is_alphabetic);
        // "Fail" is not "fall", nor "toil" "toll".
        let is_other_word = |a: &str, b| a.replace("ail", "all").replace("oil", "oll") == b;
        // A number has no other reading, so each of its digits may be taken for a letter.
        let allowed = match is_all_digits(quoted) {
            true => MAX_SLIPS,
            false => allowed,
        };
        is_misread(quoted, read, &OCR_SLIPS, length, allowed)
            && (quoted == read
                || !is_all_digits(read)
                    && !is_other_word(quoted, read)
                    && !is_other_word(read, quoted))
    }
}

/// Whether at most `allowed` of the slips turn `written` into `read`, in a word of `length` bytes.
fn is_misread(written: &str, read: &str, slips: &[Slip], length: usize, allowed: usize) -> bool {
    let shared = std::iter::zip(written.bytes(), read.bytes()).take_while(|(a, b)| a == b);
    let slips_at = |at: usize| {
        slips.iter().any(|&(from, to, least_length)| {
            let written = written.get(at..).and_then(|rest| rest.strip_prefix(from));
            let read = read.get(at..).and_then(|rest| rest.strip_prefix(to));
            let is_rest_same =
                |(written, read)| is_misread(written, read, slips, length, allowed - 1);
            length >= least_length && written.zip(read).is_some_and(is_rest_same)
        })
    };
    // A slip starts at most this far before the first letter that differs.
    const LONGEST_SLIP: usize = 4;
    written == read || allowed > 0 && (0..=shared.count()).rev().take(LONGEST_SLIP).any(slips_at)
}

/// The key of the term at `count`, which it then increments. `None` where that would join two
/// numbers into one.
fn next_key<'a>(terms: &'a [Term], count: &mut usize) -> Option<&'a str> {
    let (before, next) = (&terms[*count - 1], terms.get(*count)?);
    let are_two_numbers = before.key.ends_with(|c: char| c.is_ascii_digit()) && is_number(next);
    *count += 1;
    (next.is_bound || !are_two_numbers).then_some(&next.key)
}

fn unsigned(terms: &[Term]) -> Vec<Term> {
    let mut follows_sign = false;
    let without_sign = |term: &Term| {
        let is_bound = term.is_bound && !follows_sign;
        follows_sign = term.key == "-";
        (!follows_sign).then(|| Term {
            is_bound,
            ..term.clone()
        })
    };
    terms.iter().filter_map(without_sign).collect()
}

/// The ways to read a quotation, each as its parts between ellipses. Square brackets may be in the
/// text, as in `a[0]`, or be added by the quoter, as in `[T]he` and `he [the host] left`. A number
/// or a negation is never taken to be added.
fn interpretations(quotation: &str) -> Vec<Vec<Vec<Term>>> {
    let quotation = quotation.replace(". . .", "…").replace("...", "…");
    let mut interpretations = vec![quotation.clone()];
    if let Some((start, rest)) = quotation.split_once('[') {
        let mut edited = start.to_owned();
        for piece in rest.split('[') {
            let (inserted, after) = piece.split_once(']').unwrap_or((piece, ""));
            let is_in_word =
                edited.ends_with(char::is_alphabetic) || after.starts_with(char::is_alphabetic);
            let words = terms([inserted]);
            let counts = is_in_word && inserted.chars().count() == 1
                || words.iter().any(is_number)
                || negations_in(&words) > 0;
            edited.extend([if counts { inserted } else { "…" }, after]);
        }
        interpretations.push(edited);
    }
    let parts_of = |quotation: &String| quotation.split('…').map(|part| terms([part])).collect();
    interpretations.iter().map(parts_of).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::Reader::{Screen, Speech};
    use super::*;

    fn holds(reader: Reader, text: &str, quotation: &str) -> bool {
        let found = Text::new([text], reader).find(quotation);
        found.iter().any(|one| one.flaw.is_none())
    }

    #[test]
    fn a_readers_usual_slips_do_not_count() {
        for (reader, text, quotation) in [
            (Screen, "C0nnectlon refused", "Connection refused"),
            (Screen, "error 5OO in the CLl", "Error 500 in the CLI"),
            (Screen, "Docurnents", "Documents"),
            (Screen, "Cafe geoffnet", "Café geöffnet"),
            (Screen, "cy. visit ('a')", "cy.visit('a')"),
            (Screen, "$ npm ci\n>> added 5", "npm ci / added 5"),
            (Screen, "x ≠ 1,000", "x != 1000"),
            (Speech, "the 42 line Guttenberg", "forty-two line Gutenberg"),
            (
                Speech,
                "1455, in the 15th century",
                "fourteen fifty-five, in the fifteenth century",
            ),
            (
                Speech,
                "five dollars and two point five percent",
                "$5 & 2.5%",
            ),
            (Speech, "one hundred and five at ten thirty", "105 at 10:30"),
            (Speech, "C sharp or C plus plus", "C# or C++"),
            (
                Speech,
                "I can not color web sites",
                "cannot colour websites",
            ),
            (Speech, "it is not safe", "it is *not* safe"),
            (Speech, "連接數據庫", "数据库"),
            (Speech, "ポート８０です", "ポート80"),
        ] {
            assert!(holds(reader, text, quotation), "{quotation}");
        }
    }

    #[test]
    fn another_number_negation_symbol_or_word_does() {
        for (text, quotation) in [
            ("port 8443", "port 8448"),
            ("after 105", "after 10s"),
            ("version 12.5", "version 1.25"),
            ("rows 1 5", "rows 15"),
            ("rate .5", "rate 5"),
            ("twenty one users", "twenty users"),
            ("in fourteen fifty-five", "in 14"),
            ("hundreds of users", "100 of users"),
            ("learn C++", "learn C#"),
            ("learn C++", "learn C"),
            ("a > b", "a < b"),
            ("a >= b", "a > b"),
            ("a != b", "a = b"),
            ("a != b", "= b"),
            ("a / b", "a - b"),
            ("a * b", "a + b"),
            ("if !ready", "ready"),
            ("costs €5", "costs $5"),
            ("total\n-5", "total 5"),
            ("it is now here", "it is nowhere"),
            ("we can't go", "we can go"),
            ("unable to save", "enable to save"),
            ("tests fail", "tests fall"),
            ("a modem design", "a modern design"),
            ("good morning", "good mourning"),
            ("defect detected", "defect defected"),
            ("use port 80", "use port [8080]"),
            ("we ship it", "we [do not] ship it"),
        ] {
            for reader in [Speech, Screen] {
                assert!(holds(reader, text, text), "{text}");
                assert!(!holds(reader, text, quotation), "{quotation}");
            }
        }
        assert!(!holds(Screen, "9 40", "9:40") && !holds(Speech, "c0de", "code"));
    }

    #[test]
    fn an_ellipsis_may_not_hide_a_negation() {
        for (text, quotation) in [
            ("it was not found", "it was ... found"),
            ("it was not found", "it was [then] found"),
            ("we don't plan to ship", "... plan to ship"),
            ("it is certainly not", "it is…"),
            ("das ist nicht sicher", "das ist … sicher"),
            ("我们不会发布", "我们…发布"),
            ("安全ではないと思う", "安全…と思う"),
        ] {
            let found = Text::new([text], Speech).find(quotation);
            assert_eq!(found[0].flaw, Some(Flaw::Negation), "{quotation}");
        }
        assert!(holds(Speech, "No, it was soon found", "… it was … found"));
        assert!(holds(Screen, "Loading...\nNo results", "Loading..."));
    }

    proptest! {
        #![proptest_config(videoarm_testkit::seeded_cases(512))]

        #[test]
        fn any_text_quotes_itself(text in "x( |one|twenty|and|[-$+!=.,'1é語\n]){0,12}") {
            let text = text.replace("..", ".,");
            prop_assume!(!text.contains(". ."));
            prop_assert!(holds(Screen, &text, &text) && holds(Speech, &text, &text));
        }

        #[test]
        fn no_other_number_is_a_slip(one in 0..3000u32, other in 0..3000u32) {
            let found = holds(Screen, &format!("v {one} s"), &format!("v {other} s"));
            prop_assert_eq!(found, one == other);
        }
    }
}
