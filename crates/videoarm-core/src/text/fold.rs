//! Reduces text to what a search compares: letters and digits, without case or accents.
//!
//! Spaces go too, because transcripts and screen text get them wrong and some scripts have none.
//! Where words began is kept beside the letters.

use caseless::Caseless;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Whether `c` belongs to a script that is written without spaces between words.
pub fn is_unspaced(c: char) -> bool {
    matches!(
        c,
        '\u{0e00}'..='\u{0eff}'
            | '\u{3000}'..='\u{30ff}'
            | '\u{3400}'..='\u{9fff}'
            | '\u{f900}'..='\u{faff}'
            | '\u{ff00}'..='\u{ff9f}'
            | '\u{20000}'..='\u{323af}'
    )
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Letter {
    pub folded: char,
    pub starts_word: bool,
    /// Which piece of text it came from, and its byte offset there.
    pub piece: usize,
    pub offset: usize,
}

/// The letters of all pieces, in one run.
pub fn letters<'a>(pieces: impl IntoIterator<Item = &'a str>) -> Vec<Letter> {
    let mut letters = Vec::new();
    for (piece, text) in pieces.into_iter().enumerate() {
        let mut before = ' ';
        for (offset, c) in text.char_indices() {
            if is_accent(c) {
                continue;
            }
            let mut starts_word = is_boundary(before, c);
            fold(c, |folded| {
                letters.push(Letter {
                    folded,
                    starts_word: std::mem::take(&mut starts_word),
                    piece,
                    offset,
                });
            });
            before = c;
        }
    }
    letters
}

pub fn folded(text: &str) -> String {
    letters([text]).iter().map(|letter| letter.folded).collect()
}

fn is_letter(c: char) -> bool {
    c.is_alphanumeric() || is_combining_mark(c)
}

/// Also the voicing marks of kana, which small type loses. The vowel signs of Indic scripts stay.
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

/// `TypeError` and `error404` each hold two words.
fn is_boundary(before: char, c: char) -> bool {
    !is_letter(before)
        || is_unspaced(before)
        || is_unspaced(c)
        || before.is_lowercase() && c.is_uppercase()
        || before.is_numeric() != c.is_numeric()
}

fn fold(c: char, mut emit: impl FnMut(char)) {
    if c.is_ascii() {
        if c.is_ascii_alphanumeric() {
            emit(c.to_ascii_lowercase());
        }
        return;
    }
    for c in std::iter::once(c).nfkd().default_case_fold() {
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
            _ if is_letter(c) && !is_accent(c) => emit(c),
            _ => {}
        }
    }
}
