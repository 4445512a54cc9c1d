//! Finds what an answer puts in quotation marks.
//!
//! The straight marks and ’ are also inches, feet and apostrophes, so those count only at the edge
//! of a word. Code in backticks is a quotation only where the answer says that it is shown.

use std::ops::Range;

use videoarm_core::text::fold::is_unspaced;

use super::clause::{Clause, is_among};

/// Words that begin with an apostrophe.
const ELISIONS: &str = "n s t em til cause tis twas bout";
const SHOWS: &str = "says reads shows displays prints";
/// A mark that is not closed within this many bytes opens nothing.
const MAX_QUOTATION_BYTES: usize = 4000;

pub(super) struct Quotation<'a> {
    pub(crate) words: &'a str,
    /// Its bytes in the answer, the marks included.
    pub(crate) place: Range<usize>,
}

pub(super) fn quotations_in(text: &str) -> Vec<Quotation<'_>> {
    let (mut found, mut done) = (Vec::new(), 0);
    for (start, mark) in text.char_indices() {
        if start < done {
            continue;
        }
        let (before, rest) = (text[..start].chars().next_back(), &text[start..]);
        if mark == '`' {
            let fence = &rest[..rest.len() - rest.trim_start_matches('`').len()];
            let code = rest[fence.len()..].find(fence);
            done = start + fence.len() + code.map_or(0, |bytes| bytes + fence.len());
            let is_shown = Clause::between(&text[..start], "").follows(1, SHOWS);
            if let Some(bytes) = code.filter(|_| is_shown && fence.len() == 1) {
                let (words, place) = (&rest[1..=bytes], start..done);
                found.push(Quotation { words, place });
            }
            continue;
        }
        let rest = &rest[mark.len_utf8()..];
        if let Some((bytes, closing)) = closing_of(before, mark, rest) {
            done = start + mark.len_utf8() + bytes + closing.len_utf8();
            let (words, place) = (&rest[..bytes], start..done);
            found.push(Quotation { words, place });
        }
    }
    found.retain(|quotation| quotation.words.contains(char::is_alphanumeric));
    found
}

/// Where in `rest` the quotation that `mark` opens ends, and with which mark.
fn closing_of(before: Option<char>, mark: char, rest: &str) -> Option<(usize, char)> {
    let at_word_start = !before.is_some_and(is_in_word) && !rest.starts_with(char::is_whitespace);
    let (closers, is_single) = match mark {
        '“' => ("”\"", false),
        '„' => ("“”\"", false),
        '«' => ("»", false),
        '「' => ("」", false),
        '『' => ("』", false),
        '＂' => ("＂", false),
        '"' if before.is_none_or(char::is_whitespace) => ("\"”", false),
        '"' | '”' if at_word_start => ("\"”", false),
        '»' if at_word_start => ("«»", false),
        '\'' | '‘' | '‚' if at_word_start && opens_single(before, rest) => ("'’‘", true),
        _ => return None,
    };
    let (mut previous, mut depth, mut first_closer) = (mark, 0, None);
    let within_reach = |(at, _): &(usize, char)| *at < MAX_QUOTATION_BYTES;
    for (at, c) in rest.char_indices().take_while(within_reach) {
        let is_closer = closers.contains(c);
        if is_single && (c == '\n' || is_closer && previous.is_whitespace()) {
            return None;
        }
        let after = &rest[at + c.len_utf8()..];
        // A mark that is its own closer opens an inner quotation where a word starts after it.
        let starts_word = (previous.is_whitespace() || "([=:".contains(previous))
            && after.starts_with(|c: char| c.is_alphanumeric() || "-/#$<".contains(c));
        if !is_single && c == mark && (starts_word || !is_closer) {
            depth += 1;
        } else if is_closer && !(is_single && after.starts_with(is_in_word)) {
            if depth == 0 {
                return Some((at, c));
            }
            depth -= 1;
            first_closer.get_or_insert((at, c));
        }
        previous = c;
    }
    first_closer
}

/// Whether a single mark opens a quotation. It does not in `f(x)'s`, `rock 'n' roll` or `the '90s`.
fn opens_single(before: Option<char>, rest: &str) -> bool {
    let word = rest.split(|c| !is_in_word(c)).next().unwrap_or_default();
    let year = word.strip_suffix('s').unwrap_or(word);
    let is_year = year.len() == 2 && year.bytes().all(|byte| byte.is_ascii_digit());
    let is_alone = rest[word.len()..].starts_with(['\'', '’']);
    let is_elision = is_among(ELISIONS, word) || is_year && word != year && !is_alone;
    before.is_none_or(|c| c.is_whitespace() || is_unspaced(c) || "([:=/*—–".contains(c))
        && !is_elision
}

/// Korean puts its particles right after a closing mark.
fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() && !is_unspaced(c) && !('가'..='힣').contains(&c)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn quoted(text: &str) -> Vec<&str> {
        Vec::from_iter(quotations_in(text).iter().map(|found| found.words))
    }

    #[test]
    fn every_usual_mark_makes_a_quotation() {
        for text in [
            "He says \"a b\".",
            "He says:“a b”",
            "He says 'a b', twice",
            "(‘a b’)",
            "Er sagt „a b“ und",
            "Er sagt »a b« und",
            "Он говорит «a b».",
            "彼は「a b」と言う",
            "他说\"a b\"了",
            "그는 'a b'라고",
            "Han säger ”a b”.",
            "It's the users' 27\" screen's \"a b\"",
        ] {
            assert_eq!(quoted(text), ["a b"], "{text}");
        }
        assert_eq!(quoted("'don't go' and '80'"), ["don't go", "80"]);
        assert_eq!(quoted("\"say 'hi' now\""), ["say 'hi' now"]);
    }

    #[test]
    fn a_quotation_holds_those_within_it() {
        for inner in ["say \"hi\" now", "a=\"b\"", "f(\"x\")", " padded "] {
            assert_eq!(quoted(&format!("\"{inner}\", then \"z\"")), [inner, "z"]);
        }
        assert_eq!(quoted("“say “hi” now”"), ["say “hi” now"]);
        assert_eq!(quoted("Run `a`. It says: `b`"), ["b"]);
    }

    #[test]
    fn an_apostrophe_a_measure_or_code_makes_none() {
        for text in [
            "It's Bob's, and the users' files don't load",
            "It’s the kids’ and l’homme d’affaires",
            "rock 'n' roll in the '90s, get 'em, the Joneses' dog",
            "a 27\" monitor and a 13\" laptop, 5'11\" tall",
            "f(x)'s slope and g(x)' too",
            "Settings » Privacy » Camera",
            "run `cy.visit('a')` or ```say \"b\"```",
            "צה\"ל וארה\"ב",
            "“” or '?', and an open \"mark",
        ] {
            assert_eq!(quoted(text), [""; 0], "{text}");
        }
    }

    proptest! {
        #![proptest_config(videoarm_testkit::seeded_cases(512))]

        #[test]
        fn quotations_lie_apart_within_any_text(text in "[a9é語 \n'\"`“”‘’„«»「」]{0,24}") {
            let found = quotations_in(&text);
            prop_assert!(found.iter().all(|one| text[one.place.clone()].contains(one.words)));
            prop_assert!(found.windows(2).all(|two| two[0].place.end <= two[1].place.start));
        }
    }
}
