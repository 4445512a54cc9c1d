//! The one place where a user's bytes become text.
//!
//! `encoding_rs` decodes, and `chardetng` names the legacy code page. Both follow the web's
//! Encoding Standard, which leaves out three things that files on disk have: UTF-32, UTF-16
//! without a byte order mark, and UTF-8 with a stray byte. Only those are told apart here.
//! The ports of charset-normalizer and chardet know the first two, but they miss the third, and
//! misread short text in a legacy code page far more often.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

/// Guessing a code page is slow, and this much text settles it.
const GUESS_SAMPLE_BYTES: usize = 1 << 18;
/// The guess also looks at the letters before the first byte that is not ASCII.
const GUESS_LEAD_IN_BYTES: usize = 64;
const UTF16_SAMPLE_BYTES: usize = 4096;
/// This many ASCII characters in a row, each with a zero byte, are no accident.
const UTF16_RUN_CHARS: usize = 3;

/// Text, and how it was read.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Decoded {
    /// Without its byte order mark. Line endings are as they were.
    pub text: String,
    /// Such as `UTF-8` or `windows-1252`.
    pub encoding: &'static str,
    /// The encoding is a legacy code page, which can only be guessed. For a few words the guess
    /// is often wrong.
    pub is_guess: bool,
    /// Some bytes are not valid in the encoding, and became U+FFFD.
    pub is_damaged: bool,
}

/// Reads UTF-8 or UTF-16, with or without a byte order mark, UTF-32 with one, or a legacy code page.
pub fn decode(bytes: &[u8]) -> Decoded {
    let encoding = match bytes {
        [0xff, 0xfe, 0, 0, rest @ ..] => return utf32(rest, u32::from_le_bytes),
        [0, 0, 0xfe, 0xff, rest @ ..] => return utf32(rest, u32::from_be_bytes),
        _ => (Encoding::for_bom(bytes).map(|(marked, _)| marked))
            .or_else(|| unmarked_utf16(bytes))
            .or_else(|| is_mostly_utf8(bytes).then_some(UTF_8))
            .unwrap_or_else(|| code_page(bytes)),
    };
    let (text, is_damaged) = encoding.decode_with_bom_removal(bytes);
    Decoded {
        text: text.into_owned(),
        encoding: encoding.name(),
        is_guess: ![UTF_8, UTF_16LE, UTF_16BE].contains(&encoding),
        is_damaged,
    }
}

fn utf32(bytes: &[u8], read: fn([u8; 4]) -> u32) -> Decoded {
    let (units, rest) = bytes.as_chunks();
    let chars = || units.iter().map(|&unit| char::from_u32(read(unit)));
    Decoded {
        text: (chars().map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER))).collect(),
        encoding: "UTF-32",
        is_guess: false,
        is_damaged: !rest.is_empty() || chars().any(|c| c.is_none()),
    }
}

/// No other encoding has zero bytes between letters. This misses text with no ASCII near its
/// start, but a subtitle's times and JSON's keys are ASCII.
fn unmarked_utf16(bytes: &[u8]) -> Option<&'static Encoding> {
    let (units, _) = bytes[..bytes.len().min(UTF16_SAMPLE_BYTES)].as_chunks();
    let all_are = |run: &[[u8; 2]], read: fn([u8; 2]) -> u16| {
        run.iter().all(|&unit| matches!(read(unit), 1..=0x7f))
    };
    let run_chars = units.len().clamp(1, UTF16_RUN_CHARS);
    units.windows(run_chars).find_map(|run| {
        (all_are(run, u16::from_le_bytes).then_some(UTF_16LE))
            .or(all_are(run, u16::from_be_bytes).then_some(UTF_16BE))
    })
}

/// One stray byte, or a cut within the last letter, must not garble all the other letters. A code
/// page forms valid UTF-8 only by chance, so it has more bad bytes than good letters, unless the
/// whole text is a word or two.
fn is_mostly_utf8(bytes: &[u8]) -> bool {
    let (mut good_letters, mut bad_bytes) = (0, 0);
    for chunk in bytes.utf8_chunks() {
        good_letters += chunk.valid().bytes().filter(|&byte| byte >= 0xc0).count();
        bad_bytes += chunk.invalid().len();
    }
    good_letters >= bad_bytes
}

fn code_page(bytes: &[u8]) -> &'static Encoding {
    let first_telling = bytes.iter().position(|byte| !byte.is_ascii()).unwrap_or(0);
    let rest = &bytes[first_telling.saturating_sub(GUESS_LEAD_IN_BYTES)..];
    let sample = &rest[..rest.len().min(GUESS_SAMPLE_BYTES)];
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(sample, sample.len() == rest.len());
    detector.guess(None, Utf8Detection::Deny)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_code_page_is_a_guess_and_a_stray_byte_is_damage() {
        let text = "Où est le café? “Déjà vu” à Noël.";
        let legacy = decode(&encoding_rs::WINDOWS_1252.encode(text).0);
        assert_eq!(
            (legacy.text.as_str(), legacy.encoding),
            (text, "windows-1252")
        );
        assert!(legacy.is_guess && !legacy.is_damaged);

        let stray = decode(&[text.as_bytes(), b"\xff"].concat());
        assert_eq!(stray.text, format!("{text}\u{fffd}"));
        assert!(stray.is_damaged && !stray.is_guess);
    }

    #[test]
    fn a_few_zero_bytes_do_not_make_utf16() {
        for text in ["\u{0}1\n00:00:01,000", "{}\0\0\0\0\0\0", "", "a"] {
            assert_eq!(decode(text.as_bytes()).text, text);
        }
    }

    proptest! {
        #![proptest_config(videoarm_testkit::seeded_cases(256))]

        #[test]
        fn every_form_of_unicode_reads_back(text in "\\PC{0,20}00:01\\PC{0,200}") {
            let marked = format!("\u{feff}{text}");
            let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
            let utf32 = |bytes: fn(u32) -> [u8; 4]| marked.chars().map(u32::from).flat_map(bytes).collect();
            let forms: [Vec<u8>; 8] = [
                text.clone().into(),
                marked.clone().into(),
                utf16(&text, u16::to_le_bytes),
                utf16(&text, u16::to_be_bytes),
                utf16(&marked, u16::to_le_bytes),
                utf16(&marked, u16::to_be_bytes),
                utf32(u32::to_le_bytes),
                utf32(u32::to_be_bytes),
            ];
            for bytes in forms {
                let decoded = decode(&bytes);
                prop_assert_eq!(&decoded.text, &text);
                prop_assert!(!decoded.is_guess && !decoded.is_damaged);
            }
        }
    }
}
