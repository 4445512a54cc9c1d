//! Writes grey pictures as an uncompressed TIFF, the one format in which tesseract takes many
//! pages from a pipe. The `image` crate writes only one page.

use image::GrayImage;

const LITTLE_ENDIAN_HEADER: &[u8] = b"II*\0";
const TYPE_LONG: u16 = 4;

pub(crate) fn of_pages(pages: impl Iterator<Item = GrayImage>) -> Vec<u8> {
    let mut bytes = LITTLE_ENDIAN_HEADER.to_vec();
    // Each directory's offset is written at the end of the one before; the last has 0 there.
    let mut link = bytes.len();
    bytes.extend([0; 4]);
    for page in pages {
        let pixels_at = bytes.len() as u32;
        bytes.extend(page.as_raw());
        bytes.resize(bytes.len().next_multiple_of(2), 0);
        let directory_at = bytes.len() as u32;
        bytes[link..link + 4].copy_from_slice(&directory_at.to_le_bytes());
        let fields: [(u16, u32); 8] = [
            (256, page.width()),      // ImageWidth
            (257, page.height()),     // ImageLength
            (258, 8),                 // BitsPerSample
            (259, 1),                 // Compression: none
            (262, 1),                 // PhotometricInterpretation: black is 0
            (273, pixels_at),         // StripOffsets
            (278, page.height()),     // RowsPerStrip
            (279, page.len() as u32), // StripByteCounts
        ];
        bytes.extend((fields.len() as u16).to_le_bytes());
        for (tag, value) in fields {
            bytes.extend(tag.to_le_bytes());
            bytes.extend(TYPE_LONG.to_le_bytes());
            bytes.extend(1_u32.to_le_bytes());
            bytes.extend(value.to_le_bytes());
        }
        link = bytes.len();
        bytes.extend([0; 4]);
    }
    bytes
}
