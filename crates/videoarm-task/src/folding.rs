//! Case folding for every script, fast enough to run over a whole ledger.

use std::borrow::Cow;
use std::iter::once;

use caseless::Caseless;
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

/// Folds a character at a time, so that a place in folded text leads back to the original.
#[derive(Default)]
pub struct Folder {
    /// By code point: looking a character up in Unicode's tables is the slow part.
    known: Vec<Option<Box<str>>>,
}

/// With each accent joined to its letter, as macOS file names do not have them.
pub fn composed(text: &str) -> Cow<'_, str> {
    match text.is_ascii() || is_nfc_quick(text.chars()) == IsNormalized::Yes {
        true => text.into(),
        false => text.nfc().collect::<String>().into(),
    }
}

impl Folder {
    pub fn fold(&mut self, text: &str) -> String {
        if text.is_ascii() {
            return text.to_ascii_lowercase();
        }
        let mut folded = String::with_capacity(text.len());
        for c in composed(text).chars() {
            folded.push_str(self.fold_char(c));
        }
        folded
    }

    /// How many characters of composed `text` come before byte `offset` of its folded form.
    pub fn chars_before(&mut self, text: &str, offset: usize) -> usize {
        let mut folded_bytes = 0;
        let before = text.chars().take_while(|&c| {
            folded_bytes += self.fold_char(c).len();
            folded_bytes <= offset
        });
        before.count()
    }

    fn fold_char(&mut self, c: char) -> &str {
        let code = c as usize;
        if code >= self.known.len() {
            self.known.resize(code + 1, None);
        }
        self.known[code].get_or_insert_with(|| match c {
            // Turkish pairs these with I and i, and the text's language is not known.
            'İ' | 'ı' => "i".into(),
            _ => (once(c).nfkc().default_case_fold().collect::<String>()).into(),
        })
    }
}

/// Chinese, Japanese, Thai and their neighbours put no spaces between words.
pub fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{3040}'..='\u{9fff}')
        || matches!(c, '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3ffff}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_that_differ_in_case_fold_alike() {
        let mut folder = Folder::default();
        let pairs = [
            ("STRASSE", "Straße"),
            ("ΟΔΟΣ", "οδος"),
            ("ПРИВЕТ", "привет"),
            ("İSTANBUL", "istanbul"),
            ("CAFE\u{301}", "café"),
            ("ＡＢＣ", "abc"),
        ];
        for (upper, lower) in pairs {
            assert_eq!(folder.fold(upper), folder.fold(lower));
        }
        assert_ne!(folder.fold("が"), folder.fold("か"));
    }

    #[test]
    fn an_offset_leads_back_past_letters_that_fold_longer() {
        let mut folder = Folder::default();
        let offset = folder.fold("ßßß X").find('x').unwrap();
        assert_eq!(folder.chars_before("ßßß X", offset), 4);
    }
}
