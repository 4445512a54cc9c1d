//! Takes styling out of SRT and WebVTT text, and speakers' names into their own field.
//!
//! Only known tags go, so that `Vec<String>` and `a < b` survive in a programming talk.

use std::mem;

use itertools::Itertools;

use super::cue::{Cue, seconds};
use crate::speech::segment::{Segment, join, one_line, speaker_name};

const STYLE_TAGS: [&str; 12] = [
    "b", "i", "u", "s", "c", "v", "em", "strong", "font", "span", "lang", "ruby",
];
const MAX_TAG_BYTES: usize = 300;
const MAX_SPEAKER_CHARS: usize = 80;

enum Token<'a> {
    Text(&'a str),
    Voice(&'a str),
    WordTime,
    /// The start or end of a pronunciation guide.
    Ruby(bool),
    Style,
}

fn tokens(mut line: &str) -> impl Iterator<Item = Token<'_>> {
    std::iter::from_fn(move || {
        let first = line.chars().next()?.len_utf8();
        let (token, length) = tag(line).unwrap_or_else(|| {
            let next_tag = line[first..].find(['<', '{']);
            let end = next_tag.map_or(line.len(), |at| first + at);
            (Token::Text(&line[..end]), end)
        });
        line = &line[length..];
        Some(token)
    })
}

/// The tag at the start of `text`, and its length.
fn tag(text: &str) -> Option<(Token<'_>, usize)> {
    let close = match text.as_bytes() {
        [b'<', ..] => b'>',
        [b'{', b'\\', ..] | [b'{', b'y' | b'Y' | b'c' | b'C', b':', ..] => b'}',
        _ => return None,
    };
    let end = text.bytes().take(MAX_TAG_BYTES).position(|c| c == close)?;
    let inside = &text[1..end];
    let is_closing = inside.starts_with('/');
    let separators = [' ', '\t', '\u{a0}', '.', '/'];
    let name = match inside.trim_start_matches('/').split(separators).next()? {
        // `Vec<S>` is code, but some editors do write `<I>`.
        code @ ("S" | "C" | "V") => code.to_owned(),
        name => name.to_ascii_lowercase(),
    };
    let annotation = inside.split_once(char::is_whitespace).unwrap_or_default().1;
    let token = match name.as_str() {
        _ if close == b'}' => Token::Style,
        "v" if !is_closing => Token::Voice(annotation),
        "rt" | "rp" => Token::Ruby(!is_closing),
        "ruby" => Token::Ruby(false),
        "br" => Token::Text(" "),
        name if STYLE_TAGS.contains(&name) => Token::Style,
        _ => seconds(inside).map(|_| Token::WordTime)?,
    };
    Some((token, end + 1))
}

pub(crate) fn has_word_times(line: &str) -> bool {
    tokens(line).any(|token| matches!(token, Token::WordTime))
}

pub(crate) fn plain(line: &str) -> String {
    let texts = tokens(line).filter_map(|token| match token {
        Token::Text(text) => Some(text),
        _ => None,
    });
    unescape(&texts.collect::<String>())
}

fn unescape(text: &str) -> String {
    one_line(&html_escape::decode_html_entities(text))
}

pub(crate) fn speaker(name: &str) -> Option<String> {
    speaker_name(name, MAX_SPEAKER_CHARS)
}

/// One segment for each voice in a cue.
pub(crate) fn segments(cue: &Cue) -> Vec<Segment> {
    let mut turns = Vec::new();
    let (mut voice, mut text, mut in_ruby) = (None, String::new(), false);
    for line in &cue.lines {
        for token in tokens(line) {
            match token {
                Token::Text(words) if !in_ruby => text.push_str(words),
                Token::Voice(name) => {
                    let next = speaker(&unescape(name));
                    if next != voice {
                        turns.push((mem::replace(&mut voice, next), mem::take(&mut text)));
                    }
                }
                Token::Ruby(opens) => in_ruby = opens,
                _ => {}
            }
        }
        text.push('\n');
    }
    turns.push((voice, text));
    let segment = |(speaker, text): (_, String)| {
        let text = join(text.lines().map(unescape));
        let segment = Segment::new(cue.start, cue.end, &text);
        (!text.is_empty()).then_some(Segment { speaker, ..segment })
    };
    turns.into_iter().filter_map(segment).collect()
}

/// Zoom starts each cue with `Name: `. Where most cues do, those are speakers.
pub(crate) fn lift_speakers(segments: &mut [Segment]) {
    fn split(segment: &Segment) -> Option<(&str, &str)> {
        let (name, words) = segment.text.split_once(": ")?;
        let is_short = name.chars().count() <= 60 && name.split(' ').count() <= 6;
        (is_short && segment.speaker.is_none()).then_some((name, words))
    }
    let mut counts = (segments.iter().filter_map(split)).counts_by(|(name, _)| name.to_owned());
    let is_capitalised =
        |word: &str| !word.starts_with(|c: char| c.is_lowercase() || c.is_numeric());
    counts.retain(|name, count| *count > 1 || name.split(' ').all(is_capitalised));
    let named: usize = counts.values().sum();
    if named < 2 || named * 3 < segments.len() * 2 {
        return;
    }
    for segment in segments {
        if let Some((name, words)) = split(segment).filter(|(name, _)| counts.contains_key(*name)) {
            (segment.speaker, segment.text) = (speaker(name), words.to_owned());
        }
    }
}
