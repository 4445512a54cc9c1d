//! Gives each word and symbol one spelling, so that "forty-two percent" equals "42%".

use std::borrow::Cow;

use text2num::{Language, find_numbers};

use super::tokens::{Kind, is_currency, tokens};
use crate::text::fold::caseless;

/// Spellings, and the one that stands for them.
#[rustfmt::skip]
const SPELLINGS: [(&str, &str); 24] = [
    ("minus", "-"), ("−", "-"), ("–", "-"), ("plus", "+"), ("equals", "="), ("and", "&"),
    ("percent", "%"), ("sharp", "#"), ("degrees", "°"), ("dollar", "$"), ("dollars", "$"),
    ("euro", "€"), ("euros", "€"), ("pounds", "£"), ("≠", "!="), ("≤", "<="), ("≥", ">="),
    ("×", "x"), ("mister", "mr"), ("missus", "mrs"), ("doctor", "dr"), ("okay", "ok"),
    ("versus", "vs"), ("grey", "gray"),
];

/// English, German, Spanish, French, Italian, Portuguese, Dutch, Russian, Korean and Chinese.
#[rustfmt::skip]
const NEGATIONS: [&str; 54] = [
    "not", "no", "never", "nor", "neither", "without", "nothing", "nobody", "nowhere", "none",
    "cannot", "unable", "hardly", "nicht", "nichts", "nie", "niemals", "kein", "keine", "keinen",
    "keinem", "keiner", "ohne", "nunca", "jamás", "nada", "tampoco", "ne", "pas", "jamais", "aucun",
    "aucune", "non", "não", "niet", "geen", "nooit", "не", "нет", "ни", "никогда", "нельзя", "без",
    "안", "못", "不", "没", "沒", "未", "无", "無", "非", "勿", "否",
];
#[rustfmt::skip]
const BEFORE_NT: [&str; 18] = [
    "do", "does", "did", "is", "are", "was", "were", "ca", "wo", "could", "would", "should", "has",
    "have", "had", "must", "need", "ai",
];
/// Japanese and Korean negate with an ending.
const NEGATIVE_ENDINGS: [&str; 5] = ["ない", "なかっ", "ません", "않", "없"];

/// A word or a symbol.
#[derive(Debug, Clone, Default)]
pub(super) struct Term {
    /// What is compared.
    pub(crate) key: String,
    pub(crate) piece: usize,
    pub(crate) is_symbol: bool,
    /// No space comes between it and the term before.
    pub(crate) is_attached: bool,
    /// It and the term before are one thing, such as `C++` or `-5`, which a quotation may not cut.
    pub(crate) is_bound: bool,
    /// It comes first in its line, or after a gap as wide as that between columns.
    pub(crate) starts_line: bool,
    /// Punctuation other than a hyphen comes before it.
    pub(crate) starts_clause: bool,
    /// The `/`, `_` or the like before it. It may be left out, but not exchanged for another.
    pub(crate) link: Option<char>,
}

/// Whether a word in lower case negates.
pub fn is_negation(word: &str) -> bool {
    let stem = word.strip_suffix("n't").or(word.strip_suffix("nt"));
    NEGATIONS.contains(&word) || stem.is_some_and(|stem| BEFORE_NT.contains(&stem))
}

pub(super) fn negations_in(terms: &[Term]) -> usize {
    let keys = || terms.iter().map(|term| term.key.as_str());
    let foreign = String::from_iter(keys().filter(|key| !key.is_ascii()));
    let endings = NEGATIVE_ENDINGS.map(|ending| foreign.matches(ending).count());
    keys().filter(|key| is_negation(key)).count() + endings.iter().sum::<usize>()
}

pub(super) fn is_number(term: &Term) -> bool {
    term.key.starts_with(|c: char| c.is_ascii_digit())
}

pub(super) fn terms<'a>(pieces: impl IntoIterator<Item = &'a str>) -> Vec<Term> {
    let mut terms = Vec::new();
    let mut ends_in_punctuation = false;
    for (piece, text) in pieces.into_iter().enumerate() {
        let mut end = 0;
        for token in tokens(text).filter(|token| token.kind != Kind::Punctuation) {
            let gap = &text[end..token.offset];
            let is_attached = end > 0 && !gap.contains(char::is_whitespace);
            let is_link = |c: &char| "/\\|_-–−".contains(*c) || is_attached && ".:".contains(*c);
            let link = gap.chars().rfind(is_link);
            terms.push(Term {
                key: caseless(token.written).replace(['\'', '’', 'ʼ'], ""),
                piece,
                is_symbol: token.kind == Kind::Symbol,
                is_attached,
                is_bound: is_attached && gap.is_empty(),
                starts_line: end == 0 || gap.contains('\n') || gap.contains("  "),
                starts_clause: std::mem::take(&mut ends_in_punctuation)
                    || gap != "-" && !gap.trim().is_empty(),
                link: link.map(|c| if c.is_ascii() { c } else { '-' }),
            });
            end = token.offset + token.written.len();
        }
        ends_in_punctuation = !text[end..].trim().is_empty();
    }
    bind_symbols(&mut terms);
    let mut terms = with_numbers_in_digits(terms);
    for at in 0..terms.len() {
        respell(&mut terms[at].key);
        if at > 0 && is_number(&terms[at]) && terms[at - 1].key == "-" {
            terms[at].is_bound = true;
        }
    }
    terms
}

/// Keeps touching terms bound only where cutting them apart changes the meaning. It also moves a
/// currency sign behind its amount, where it is spoken.
fn bind_symbols(terms: &mut [Term]) {
    for at in 1..terms.len() {
        let [before, term] = &mut terms[at - 1..=at] else {
            continue;
        };
        let is_suffix = term.key.starts_with(['+', '#', '%']) || term.key.starts_with(is_currency);
        let is_price = term.is_bound && before.key.starts_with(is_currency) && is_number(term);
        term.is_bound &=
            is_price || before.key == "!" || term.is_symbol && (before.is_symbol || is_suffix);
        if is_price {
            std::mem::swap(&mut before.key, &mut term.key);
            (before.is_symbol, term.is_symbol) = (false, true);
        }
    }
}

impl text2num::Token for &Term {
    fn text(&self) -> Cow<'_, str> {
        self.key.as_str().into()
    }

    fn text_lowercase(&self) -> Cow<'_, str> {
        self.text()
    }

    fn nt_separated(&self, _previous: &Self) -> bool {
        self.starts_clause
    }

    /// "Hundreds" is not 100, and "a twenty second wait" has no 22nd.
    fn not_a_number_part(&self) -> bool {
        self.is_symbol || self.key.ends_with('s') || ["o", "second"].contains(&self.key.as_str())
    }
}

/// Turns number words into digits. Numbers that follow each other are bound, since "fourteen
/// fifty-five" is one year.
fn with_numbers_in_digits(mut terms: Vec<Term>) -> Vec<Term> {
    let mut last_end = None;
    for number in find_numbers(terms.iter(), &Language::english(), 0.0) {
        let words = &mut terms[number.start..number.end];
        words.iter_mut().for_each(|word| word.key.clear());
        words[0].key = number.text;
        words[0].is_bound |= last_end == Some(number.start) && !words[0].starts_clause;
        last_end = Some(number.end);
    }
    terms.retain(|term| !term.key.is_empty());
    terms
}

fn respell(key: &mut String) {
    let is_thousands = |group: &str| group.find('.').unwrap_or(group.len()) == 3;
    if let Some((_, usual)) = SPELLINGS.iter().find(|(other, _)| other == key) {
        *key = (*usual).to_owned();
    } else if key.starts_with('.') {
        key.insert(0, '0');
    } else if key.contains(',') && key.split(',').skip(1).all(is_thousands) {
        key.retain(|c| c != ',');
    }
}
