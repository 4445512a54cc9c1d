//! Keeps text as text in CommonMark, and in the dialects of issue trackers.

/// Escapes text into one line, for a heading, a list's item or a link.
pub(super) fn inline(text: &str) -> String {
    let line = Vec::from_iter(text.split_whitespace()).join(" ");
    let mut escaped = String::with_capacity(line.len());
    for (at, c) in line.char_indices() {
        let (before, after) = (&line[..at], &line[at + c.len_utf8()..]);
        let is_markup = match c {
            '\\' | '`' | '*' | '_' | '[' | ']' | '#' | '|' | '~' | '$' | '@' | '{' | '}' => true,
            // A list, a rule, a heading's underline, or one of GitLab's quick actions.
            '-' | '+' | '=' | '/' => before.is_empty(),
            '.' | ')' if before.len() < 10 && before.bytes().all(|b| b.is_ascii_digit()) => true,
            // A bare link, or an emoji's name.
            '.' => before.ends_with("www"),
            ':' => {
                after.starts_with(|c: char| c == '/' || c.is_ascii_alphabetic())
                    || before.is_empty()
            }
            // A link of ours may follow, which this would make an image.
            '!' => after.is_empty(),
            _ => false,
        };
        match c {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            _ if is_markup => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    escaped
}

/// One paragraph that keeps its line breaks, with `prefix` before each line.
pub(super) fn paragraph(prefix: &str, text: &str) -> String {
    let lines = text.lines().map(inline).filter(|line| !line.is_empty());
    Vec::from_iter(lines.map(|line| format!("{prefix}{line}"))).join("  \n")
}

/// Escapes what a normalised URL may still hold that would end a link's destination.
pub(super) fn destination(url: &str) -> String {
    let url = url
        .replace('(', "%28")
        .replace(')', "%29")
        .replace('\\', "%5C");
    url.replace('&', "&amp;")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

    use super::*;

    proptest! {
        #![proptest_config(videoarm_testkit::seeded_cases(2048))]

        #[test]
        fn a_parser_finds_the_text_and_nothing_else(
            text in "([ -/:-@\\[-`{-~\n\n\t]|1|a|é|amp;|<b>|---|```|\\[a\\]\\(b\\)|http://a\\.b){0,12}",
        ) {
            let dialect = Options::all() - Options::ENABLE_SMART_PUNCTUATION;
            let (markdown, mut read) = (paragraph("", &text), String::new());
            for event in Parser::new_ext(&markdown, dialect) {
                match event {
                    Event::Text(words) => read.push_str(&words),
                    Event::HardBreak => read.push(' '),
                    Event::Start(Tag::Paragraph) | Event::End(TagEnd::Paragraph) => {}
                    other => prop_assert!(false, "{:?} in {:?}", other, markdown),
                }
            }
            prop_assert_eq!(read, Vec::from_iter(text.split_whitespace()).join(" "));
        }
    }
}
