//! Folds text, so that spellings which a reader takes for the same compare equal.
//!
//! Every search ignores case, width, accents and which Chinese script it is, whether it wants only
//! the [`letters`] or, with a [`Folding`], punctuation too. The check of a quote ignores only the
//! first two.

use std::borrow::Cow;
use std::iter::once;

use caseless::Caseless;
use unicode_normalization::char::is_combining_mark;
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

use super::chinese;

/// The unspaced scripts before this character are those of South-East Asia and Tibet.
pub(crate) const FIRST_CJK: char = '\u{2e80}';

/// Whether `c` belongs to a script that is written without spaces between words, or is one of
/// its punctuation marks. Korean has spaces.
pub fn is_unspaced(c: char) -> bool {
    matches!(
        c,
        '\u{0e00}'..='\u{109f}' // Thai, Lao, Tibetan, Myanmar
            | '\u{1780}'..='\u{17ff}' // Khmer
            | FIRST_CJK..='\u{312f}' // radicals, punctuation, kana, bopomofo
            | '\u{3190}'..='\u{9fff}' // Han, and signs made from it
            | '\u{f900}'..='\u{faff}' // Han variants
            | '\u{ff00}'..='\u{ff9f}' // full-width Latin, half-width kana
            | '\u{ffe0}'..='\u{ffef}' // full-width signs
            | '\u{20000}'..='\u{3ffff}' // rare Han
    )
}

/// Whether `c` is a Chinese character, which Japanese uses too.
pub(crate) fn is_han(c: char) -> bool {
    matches!(c, '\u{3400}'..='\u{9fff}' | '\u{20000}'..='\u{3ffff}')
}

/// A folded letter or digit, and where it came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Letter {
    /// The folded character. One character of the text may fold to several.
    pub(crate) folded: char,
    /// Whether it starts a word. In a script without spaces, every letter does.
    pub(crate) starts_word: bool,
    /// Which piece of text it came from.
    pub piece: usize,
    /// Its byte offset within that piece.
    pub offset: usize,
}

/// The letters and digits of all pieces, in one run. Spaces go too, because transcripts and screen
/// text get them wrong and some scripts have none.
pub fn letters<'a>(pieces: impl IntoIterator<Item = &'a str>) -> Vec<Letter> {
    let mut letters = Vec::new();
    for (piece, text) in pieces.into_iter().enumerate() {
        let mut before = ' ';
        for (offset, c) in text.char_indices() {
            if is_accent(c) {
                continue;
            }
            let mut starts_word = is_boundary(before, c);
            fold_char(c, |folded| {
                if is_letter(folded) {
                    let starts_word = std::mem::take(&mut starts_word);
                    letters.push(Letter {
                        folded,
                        starts_word,
                        piece,
                        offset,
                    });
                }
            });
            before = c;
        }
    }
    letters
}

/// Like [`folded`], with the signs, points and colons before digits kept, so that numbers stay apart.
pub(crate) fn folded_with_numbers(text: &str) -> String {
    let mut key = String::new();
    for (letter, next) in text.chars().zip(text.chars().skip(1).chain([' '])) {
        match "-.:".contains(letter) && next.is_ascii_digit() {
            true => key.push(letter),
            false => key.push_str(&folded(letter.encode_utf8(&mut [0; 4]))),
        }
    }
    key
}

/// The [`letters`] of one text.
pub(crate) fn folded(text: &str) -> String {
    letters([text]).iter().map(|letter| letter.folded).collect()
}

/// Ignores only case and width. An accent can make another word, as in "sí" and "si".
pub(crate) fn caseless(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    // Turkish pairs these with I and i, and the text's language is not known.
    let dotted = text.nfkc().map(|c| if "İı".contains(c) { 'i' } else { c });
    dotted.default_case_fold().collect()
}

/// Folds whole texts, punctuation and spaces included, fast enough to run over a long ledger.
///
/// It folds a character at a time, so that a place in folded text leads back to the original.
pub struct Folding {
    /// The folded form of each code point seen so far, because looking one up in Unicode's tables
    /// is slow.
    known: Vec<Option<Box<str>>>,
}

impl Folding {
    /// Ignores what [`letters`] ignores of a letter: case, width, accents, which kana and which
    /// Chinese script.
    pub fn for_search() -> Self {
        Self { known: Vec::new() }
    }

    /// The text as it is compared.
    pub fn fold(&mut self, text: &str) -> String {
        if text.is_ascii() {
            return text.to_ascii_lowercase();
        }
        let mut folded = String::with_capacity(text.len());
        for c in composed(text).chars() {
            folded.push_str(self.of_char(c));
        }
        folded
    }

    /// How many characters of [`composed`] `text` come before byte `offset` of its folded form.
    pub fn chars_before(&mut self, text: &str, offset: usize) -> usize {
        let mut folded_bytes = 0;
        let before = text.chars().take_while(|&c| {
            folded_bytes += self.of_char(c).len();
            folded_bytes <= offset
        });
        before.count()
    }

    fn of_char(&mut self, c: char) -> &str {
        let code = c as usize;
        if code >= self.known.len() {
            self.known.resize(code + 1, None);
        }
        self.known[code].get_or_insert_with(|| {
            let mut folded = String::new();
            fold_char(c, |part| folded.push(part));
            // Compose it again, or the Korean 하 would be found within 한.
            folded.nfc().collect::<String>().into()
        })
    }
}

/// The text in NFC, with each accent joined to its letter. macOS keeps them apart in file names.
pub fn composed(text: &str) -> Cow<'_, str> {
    match text.is_ascii() || is_nfc_quick(text.chars()) == IsNormalized::Yes {
        true => text.into(),
        false => text.nfc().collect::<String>().into(),
    }
}

fn is_letter(c: char) -> bool {
    c.is_alphanumeric() || (!c.is_ascii() && is_combining_mark(c))
}

/// Whether `c` is a combining accent. The voicing marks of kana count too, because they are lost in
/// small type. The vowel signs of Indic scripts do not.
fn is_accent(c: char) -> bool {
    matches!(
        c,
        '\u{0300}'..='\u{036f}'
            | '\u{0591}'..='\u{05c7}'
            | '\u{064b}'..='\u{065f}'
            | '\u{3099}'..='\u{309c}'
            | '\u{fe00}'..='\u{fe0f}'
    )
}

/// Whether a word starts at `c`. `TypeError` and `error404` each hold two words.
fn is_boundary(before: char, c: char) -> bool {
    !is_letter(before)
        || is_unspaced(before)
        || is_unspaced(c)
        || before.is_lowercase() && c.is_uppercase()
        || before.is_numeric() != c.is_numeric()
}

/// Emits what a search compares of `c`, which for an accent is nothing.
fn fold_char(c: char, mut emit: impl FnMut(char)) {
    if c.is_ascii() {
        return emit(c.to_ascii_lowercase());
    }
    for c in once(c).nfkd().default_case_fold() {
        match c {
            // These have no decomposition, yet people type the plain letter.
            'ø' => emit('o'),
            'ł' => emit('l'),
            'đ' => emit('d'),
            'ı' => emit('i'),
            'æ' => "ae".chars().for_each(&mut emit),
            'œ' => "oe".chars().for_each(&mut emit),
            // Transcripts spell one word in either kana.
            'ァ'..='ヶ' => emit(char::from_u32(u32::from(c) - 0x60).unwrap_or(c)),
            _ if is_han(c) => emit(chinese::simplified(c)),
            _ if is_accent(c) => {}
            _ => emit(c),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn spellings_that_differ_in_case_fold_alike() {
        let pairs = [
            ("STRASSE", "Straße"),
            ("ΟΔΟΣ", "οδος"),
            ("ПРИВЕТ", "привет"),
            ("İSTANBUL", "istanbul"),
            ("CAFE\u{301}", "café"),
            ("ＡＢＣ", "abc"),
        ];
        for (upper, lower) in pairs {
            assert_eq!(caseless(upper), caseless(lower));
        }
        assert_ne!(caseless("が"), caseless("か"));
    }

    #[test]
    fn an_offset_leads_back_past_letters_that_fold_longer() {
        let mut folding = Folding::for_search();
        let offset = folding.fold("ßßß X").find('x').unwrap();
        assert_eq!(folding.chars_before("ßßß X", offset), 4);
    }

    #[test]
    fn a_search_ignores_accents_and_keeps_punctuation() {
        let mut folding = Folding::for_search();
        assert_eq!(
            folding.fold("Łódź, CAFE\u{301} ½ C++ サーバ"),
            "lodz, cafe 1⁄2 c++ さーは"
        );
        assert!(!folding.fold("한").contains(&folding.fold("하")));
    }

    #[test]
    fn either_chinese_script_finds_the_other() {
        let (traditional, simplified) = ("看著數據庫裡的頭髮", "看着数据库里的头发");
        assert_eq!(folded(traditional), simplified);
        assert_eq!(Folding::for_search().fold(traditional), simplified);
        assert_eq!(caseless(traditional), traditional);
    }

    proptest! {
        #![proptest_config(videoarm_testkit::seeded_cases(256))]

        #[test]
        fn both_kinds_of_search_see_the_same_letters(text in "\\PC{0,20}") {
            let whole = Folding::for_search().fold(&text);
            let letters = whole.nfd().filter(|&c| is_letter(c));
            prop_assert!(letters.eq(folded(&composed(&text)).nfd()));
        }
    }
}
