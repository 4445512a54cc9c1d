//! Splits text into words, symbols and punctuation.

use unicode_normalization::char::is_combining_mark;

use crate::text::fold::is_unspaced;

/// What a token is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    /// Letters and digits, as in `don't` and `1.5`, or one character of a script without spaces.
    Word,
    /// One character that changes what the text means, as in `C#`, `-5`, `!=` and `€`.
    Symbol,
    /// Any other character but a space.
    Punctuation,
}

/// A piece of a text, as it was written.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Token<'a> {
    /// What it is.
    pub(crate) kind: Kind,
    /// Its characters.
    pub(crate) written: &'a str,
    /// Where it starts, in bytes.
    pub(crate) offset: usize,
}

/// All of `text` but its spaces.
pub(crate) fn tokens(text: &str) -> impl Iterator<Item = Token<'_>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let offset = text.len() - text[end..].trim_start().len();
        let first = text[offset..].chars().next()?;
        end = offset + first.len_utf8();
        let before = text[..offset].chars().next_back().unwrap_or(' ');
        let kind = kind_of(before, narrow(first), &text[end..]);
        if kind == Kind::Word {
            end += rest_of_word(first, &text[end..]);
        }
        let written = &text[offset..end];
        Some(Token {
            kind,
            written,
            offset,
        })
    })
}

fn kind_of(before: char, c: char, after: &str) -> Kind {
    let is_digit = |c: char| c.is_ascii_digit();
    let starts_operand = before.is_whitespace()
        || is_unspaced(before)
        || is_currency(before)
        || "([{:=,<>~\"'“‘".contains(before);
    let is_symbol = match c {
        _ if c.is_alphanumeric() => return Kind::Word,
        '.' if starts_operand && after.starts_with(is_digit) => return Kind::Word,
        // This is a sign in `-5` and `-$5`, and a hyphen in `COVID-19` and `10-20`.
        '-' | '−' | '–' => {
            let number = after.strip_prefix(is_currency).unwrap_or(after);
            starts_operand && number.trim_start_matches('.').starts_with(is_digit)
        }
        '!' => {
            let negates = starts_operand && !is_unspaced(before);
            after.starts_with('=') || negates && after.starts_with(char::is_alphabetic)
        }
        // At the edge of a word it is Markdown's emphasis.
        '*' => {
            before.is_whitespace() && after.starts_with(' ')
                || before.is_alphanumeric() && after.starts_with(char::is_alphanumeric)
        }
        '\u{2200}'..='\u{22ff}' => true,
        _ => is_currency(c) || "+#<>=%&@^~±×÷°".contains(c),
    };
    if is_symbol {
        Kind::Symbol
    } else {
        Kind::Punctuation
    }
}

/// How many bytes of `rest` belong to the word that starts with `last`.
fn rest_of_word(mut last: char, rest: &str) -> usize {
    let stands_alone = is_unspaced(narrow(last));
    for (at, c) in rest.char_indices() {
        let after = &rest[at + c.len_utf8()..];
        let goes_on = match c {
            _ if !c.is_ascii() && is_combining_mark(c) => true,
            _ if stands_alone => false,
            '\'' | '’' => after.starts_with(continues_word),
            '.' | ',' => last.is_ascii_digit() && after.starts_with(|c: char| c.is_ascii_digit()),
            _ => continues_word(c),
        };
        if !goes_on {
            return at;
        }
        last = c;
    }
    rest.len()
}

/// Whether `c` is one word with a letter beside it.
pub(super) fn continues_word(c: char) -> bool {
    c.is_alphanumeric() && !is_unspaced(narrow(c))
}

pub(super) fn is_currency(c: char) -> bool {
    matches!(c, '$' | '¢'..='¥' | '฿' | '₠'..='⃀' | '￠' | '￡' | '￥' | '￦')
}

/// The ASCII character of a full-width one.
fn narrow(c: char) -> char {
    match c {
        '！'..='～' => char::from_u32(u32::from(c) - 0xfee0).unwrap_or(c),
        _ => c,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_character_is_a_symbol_only_where_it_has_a_meaning() {
        let text = "*Stop!* C# isn't -1.5, COVID-19 != €3 * 語 - !ok";
        let of_kind = |kind| {
            let tokens = tokens(text).filter(|token| token.kind == kind);
            Vec::from_iter(tokens.map(|token| token.written)).join(" ")
        };
        assert_eq!(of_kind(Kind::Word), "Stop C isn't 1.5 COVID 19 3 語 ok");
        assert_eq!(of_kind(Kind::Symbol), "# - ! = € * !");
    }

    proptest! {
        #![proptest_config(videoarm_testkit::seeded_cases(256))]

        #[test]
        fn the_tokens_are_all_of_a_text_but_its_spaces(text in "\\PC{0,30}") {
            let joined = String::from_iter(tokens(&text).map(|token| token.written));
            prop_assert_eq!(joined, text.replace(char::is_whitespace, ""));
        }
    }
}
