//! Mends a line from the client that the JSON parser would drop without a reply.

use serde::Deserialize;
use serde_json::{Value, json};

/// Invalid UTF-8 and half of a surrogate pair become U+FFFD. JavaScript hosts send the latter when
/// they cut a text in the middle of an emoji. A request that still cannot be read, such as one
/// nested too deeply, is emptied so that it gets an error under its id.
pub(crate) fn mended(line: &[u8]) -> String {
    #[derive(Deserialize)]
    struct Request {
        id: Value,
        method: String,
    }
    let line = without_lone_surrogates(&String::from_utf8_lossy(line));
    let is_readable = serde_json::from_str::<Value>(&line).is_ok();
    match serde_json::from_str(&line) {
        Ok(Request { id, method }) if !is_readable => {
            json!({"jsonrpc": "2.0", "id": id, "method": method, "params": {}}).to_string()
        }
        _ => line,
    }
}

fn without_lone_surrogates(line: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let (mut mended, mut rest) = (String::new(), line);
    while let Some(start) = rest.find('\\') {
        let (before, escape) = rest.split_at(start);
        let (length, is_lone) = match (unit(escape), escape.get(6..).and_then(unit)) {
            (Some(0xD800..0xDC00), Some(0xDC00..0xE000)) => (12, false),
            (Some(0xD800..0xE000), _) => (6, true),
            _ => (1 + usize::from(escape.starts_with("\\\\")), false),
        };
        mended.extend([
            before,
            if is_lone {
                "\u{fffd}"
            } else {
                &escape[..length]
            },
        ]);
        rest = &escape[length..];
    }
    mended + rest
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(videoarm_testkit::seeded_cases(500))]

        #[test]
        fn any_utf_16_text_reads_as_its_lossy_decoding(
            units in prop::collection::vec(prop::sample::select(vec![0xD83D, 0xDE00, 0x5C, 0x75, 0x64, 0x38, 0xE9]), 0..12),
        ) {
            let escape = |&unit: &u16| match unit {
                0x5C => "\\\\".to_owned(),
                0..0x100 => char::from(unit as u8).to_string(),
                _ => format!("\\u{unit:04x}"),
            };
            let line = format!("\"{}\"", String::from_iter(units.iter().map(escape)));
            let read: String = serde_json::from_str(&mended(line.as_bytes())).unwrap();
            prop_assert_eq!(read, String::from_utf16_lossy(&units));
        }
    }
}
