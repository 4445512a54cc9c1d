//! Bytes in any encoding, with any line ending, to text with `\n`.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

/// Guessing is slow, and this much text settles it.
const SAMPLE_BYTES: usize = 1 << 18;

pub fn decode(bytes: &[u8]) -> String {
    let text = match bytes {
        [0xff, 0xfe, 0, 0, ..] => utf32(bytes, u32::from_le_bytes),
        [0, 0, 0xfe, 0xff, ..] => utf32(bytes, u32::from_be_bytes),
        _ => encoding_of(bytes).decode(bytes).0.into_owned(),
    };
    // Files that were joined have marks within them, and ones converted twice have "\r\r\n".
    let text = text.replace('\u{feff}', "").replace("\r\r\n", "\n");
    text.replace("\r\n", "\n").replace('\r', "\n")
}

fn utf32(bytes: &[u8], read: fn([u8; 4]) -> u32) -> String {
    let units = bytes.as_chunks().0.iter();
    units
        .filter_map(|&unit| char::from_u32(read(unit)))
        .collect()
}

fn encoding_of(bytes: &[u8]) -> &'static Encoding {
    if let Some((encoding, _)) = Encoding::for_bom(bytes) {
        return encoding;
    }
    // In UTF-16, the digits of the times each come with a zero byte.
    let pairs = bytes[..bytes.len().min(4096)].as_chunks::<2>().0;
    let has_zeros = |side: usize| {
        let ascii = pairs
            .iter()
            .filter(|pair| pair[side] == 0 && pair[1 - side] != 0);
        ascii.count() * 4 > pairs.len()
    };
    if has_zeros(1) {
        return UTF_16LE;
    }
    if has_zeros(0) {
        return UTF_16BE;
    }
    if is_nearly_utf8(bytes) {
        return UTF_8;
    }
    let first_telling = bytes.iter().position(|byte| !byte.is_ascii()).unwrap_or(0);
    let rest = &bytes[first_telling.saturating_sub(64)..];
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(
        &rest[..rest.len().min(SAMPLE_BYTES)],
        rest.len() <= SAMPLE_BYTES,
    );
    detector.guess(None, Utf8Detection::Deny)
}

/// One stray byte, or a cut within the last letter, must not garble all the others.
fn is_nearly_utf8(bytes: &[u8]) -> bool {
    let (mut letters, mut faults) = (0, 0);
    for chunk in bytes.utf8_chunks() {
        letters += chunk.valid().bytes().filter(|&byte| byte >= 0xc0).count();
        faults += usize::from(!chunk.invalid().is_empty());
    }
    letters >= 3 * faults
}
