//! The one place where a user's bytes become text.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};

const MAX_STRAY_ZEROS: usize = 3;

/// Text, and how it was read.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Decoded {
    /// The text, without its byte order mark. Line endings are unchanged.
    pub text: String,
    /// The encoding's name, such as `UTF-8` or `windows-1252`.
    pub encoding: &'static str,
    /// The encoding is a legacy code page, which can only be guessed. For a few words the guess
    /// is often wrong.
    pub is_guess: bool,
    /// Some bytes are not valid in the encoding, and became U+FFFD.
    pub is_damaged: bool,
}

impl Decoded {
    /// Why the text cannot be used, as a clause for an error. Padding or a stray zero does no harm.
    pub fn fault(&self) -> Option<&'static str> {
        let text = self.text.trim_end_matches('\0');
        let zeros = text.matches('\0').count();
        (zeros > MAX_STRAY_ZEROS || zeros > text.len() / 5).then_some(
            "it has zero bytes, so it is not text, or is UTF-32 or UTF-16 without a byte order \
             mark; save it as UTF-8",
        )
    }
}

/// Reads UTF-8, UTF-16 with a byte order mark, or a legacy code page. Check [`Decoded::fault`].
pub fn decode(bytes: &[u8]) -> Decoded {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    // The input is not marked as ended, so that a file cut within its last letter is still UTF-8.
    detector.feed(bytes, false);
    let (text, encoding, is_damaged) = detector.guess(None, Utf8Detection::Allow).decode(bytes);
    Decoded {
        text: text.into_owned(),
        encoding: encoding.name(),
        is_guess: ![UTF_8, UTF_16LE, UTF_16BE].contains(&encoding),
        is_damaged,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_code_page_is_a_guess_and_a_cut_letter_is_damage() {
        let text = "Où est le café? “Déjà vu” à Noël.";
        let legacy = decode(&encoding_rs::WINDOWS_1252.encode(text).0);
        assert_eq!(
            (legacy.text.as_str(), legacy.encoding),
            (text, "windows-1252")
        );
        assert!(legacy.is_guess && !legacy.is_damaged);

        let cut = decode(&[text.as_bytes(), b"\xc3"].concat());
        assert_eq!(cut.text, format!("{text}\u{fffd}"));
        assert!(cut.is_damaged && !cut.is_guess);
    }

    proptest! {
        #![proptest_config(videoarm_testkit::seeded_cases(256))]

        #[test]
        fn every_form_of_unicode_reads_back_or_is_refused(text in "\\PC{0,20}00:01\\PC{0,200}") {
            let marked = format!("\u{feff}{text}");
            let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
            let utf32 = |bytes: fn(u32) -> [u8; 4]| marked.chars().map(u32::from).flat_map(bytes).collect();
            let read: [Vec<u8>; 4] = [
                text.clone().into(),
                marked.clone().into(),
                utf16(&marked, u16::to_le_bytes),
                utf16(&marked, u16::to_be_bytes),
            ];
            for decoded in read.map(|bytes| decode(&bytes)) {
                prop_assert_eq!(&decoded.text, &text);
                prop_assert!(!decoded.is_guess && !decoded.is_damaged && decoded.fault().is_none());
            }
            let refused: [Vec<u8>; 4] = [
                utf16(&text, u16::to_le_bytes),
                utf16(&text, u16::to_be_bytes),
                utf32(u32::to_le_bytes),
                utf32(u32::to_be_bytes),
            ];
            prop_assert!(refused.iter().all(|bytes| decode(bytes).fault().is_some()));
        }
    }
}
