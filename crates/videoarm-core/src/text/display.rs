//! Makes text from users, videos and other programs safe to show and to store.

use std::fmt::Display;

use itertools::Itertools;

const LINE_ENDS: [char; 5] = ['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}'];

/// At most `max_chars` characters, ending in an ellipsis where something was cut.
pub fn shorten(text: &str, max_chars: usize) -> String {
    if text.chars().nth(max_chars).is_none() {
        return text.to_owned();
    }
    let kept = text.chars().take(max_chars.saturating_sub(1));
    kept.chain(['…']).collect()
}

/// Replaces the characters that a terminal would act on; line ends and tabs stay.
pub fn printable(text: &str) -> String {
    text.replace(is_terminal_control, "\u{fffd}")
}

/// Like [`printable`], with every kind of line end made a space.
pub fn one_line(text: &str) -> String {
    printable(&text.replace(LINE_ENDS, " "))
}

/// A line of [`shell_quoted`] words with no line end or terminal control left in it. Each becomes
/// an escape in `$'…'`, which POSIX shells read back since the standard of 2024.
pub fn one_shell_line(line: &str) -> String {
    let spelled = |c: char| match is_terminal_control(c) || LINE_ENDS.contains(&c) {
        true => {
            let bytes = c.to_string().into_bytes();
            let escapes = bytes.iter().map(|byte| format!(r"\x{byte:02x}"));
            format!("'$'{}''", String::from_iter(escapes))
        }
        false => c.to_string(),
    };
    line.chars().map(spelled).collect()
}

/// Control characters other than line end and tab, and the overrides that reorder a line.
pub fn is_terminal_control(c: char) -> bool {
    (c.is_control() && c != '\n' && c != '\t') || matches!(c, '\u{202d}' | '\u{202e}')
}

/// One word as a POSIX shell reads it back.
///
/// Single quotes only: unlike the shlex crate's output, they need no escaping inside JSON, and
/// lists such as `0,1` stay bare.
pub fn shell_quoted(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-+.,/:@%".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.to_owned();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}

/// At most `count` of `names`, as in `a, b and 3 more`.
pub fn first_few(names: impl IntoIterator<Item = impl Display>, count: usize) -> String {
    let mut names = names.into_iter();
    let first = names.by_ref().take(count).join(", ");
    match names.count() {
        0 => first,
        more => format!("{first} and {more} more"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(videoarm_testkit::seeded_cases(256))]

        #[test]
        fn a_shell_reads_back_the_same_words(words in prop::collection::vec("[ -~é日\n]{0,12}", 0..5)) {
            let quoted: Vec<_> = words.iter().map(|word| shell_quoted(word)).collect();
            prop_assert_eq!(shlex::split(&quoted.join(" ")).unwrap(), words);
        }
    }

    #[test]
    fn escape_sequences_do_not_reach_the_terminal() {
        assert_eq!(printable("a\x1b[2J\u{9b}\r\nb"), "a�[2J��\nb");
    }

    #[test]
    fn shortening_counts_characters() {
        assert_eq!(shorten("日本語です", 5), "日本語です");
        assert_eq!(shorten("日本語です", 3), "日本…");
    }
}
