//! The elements of which a Matroska or WebM file is made.

use std::ops::Range;

use super::reader::{Reader, big_endian};

/// The elements that we read or write.
pub mod id {
    pub(crate) const EBML: u32 = 0x1a45_dfa3;
    pub(crate) const DOC_TYPE: u32 = 0x4282;
    pub(crate) const SEGMENT: u32 = 0x1853_8067;
    pub(crate) const INFO: u32 = 0x1549_a966;
    pub(crate) const TIMESTAMP_SCALE: u32 = 0x2a_d7b1;
    pub(crate) const TRACKS: u32 = 0x1654_ae6b;
    pub(crate) const TRACK_ENTRY: u32 = 0xae;
    pub(crate) const TRACK_NUMBER: u32 = 0xd7;
    pub(crate) const TRACK_TYPE: u32 = 0x83;
    pub(crate) const CODEC_ID: u32 = 0x86;
    pub(crate) const CODEC_PRIVATE: u32 = 0x63a2;
    pub(crate) const DEFAULT_DURATION: u32 = 0x23_e383;
    pub(crate) const CONTENT_ENCODINGS: u32 = 0x6d80;
    pub(crate) const CLUSTER: u32 = 0x1f43_b675;
    pub(crate) const TIMESTAMP: u32 = 0xe7;
    pub(crate) const SIMPLE_BLOCK: u32 = 0xa3;
    pub(crate) const BLOCK_GROUP: u32 = 0xa0;
    pub(crate) const BLOCK: u32 = 0xa1;
    pub(crate) const BLOCK_DURATION: u32 = 0x9b;
    pub(crate) const REFERENCE_BLOCK: u32 = 0xfb;
    pub(crate) const BLOCK_ADDITIONS: u32 = 0x75a1;
    pub(crate) const ALPHA_MODE: u32 = 0x53c0;
    pub(crate) const VIDEO: u32 = 0xe0;
    pub(crate) const FOURCC: u32 = 0x2e_b524;
    pub(crate) const PIXEL_WIDTH: u32 = 0xb0;
    pub(crate) const PIXEL_HEIGHT: u32 = 0xba;
}

pub(crate) struct Element {
    pub(crate) id: u32,
    /// Empty where the size is unknown, as in a live recording: the children simply follow.
    pub(crate) body: Range<u64>,
}

pub(crate) fn element_at(file: &mut Reader, position: u64) -> Option<Element> {
    let bytes = file.peek(position, 12)?;
    let (_, id_bytes) = variable_number(bytes).filter(|&(_, length)| length <= 4)?;
    let (size, size_bytes) = variable_number(&bytes[id_bytes..])?;
    let is_unknown = size == (1 << (7 * size_bytes)) - 1;
    let start = position + (id_bytes + size_bytes) as u64;
    Some(Element {
        id: big_endian(&bytes[..id_bytes]) as u32,
        body: start..start + if is_unknown { 0 } else { size },
    })
}

pub(crate) fn children(file: &mut Reader, parent: &Range<u64>) -> Option<Vec<Element>> {
    let mut elements = Vec::new();
    let mut position = parent.start;
    while position < parent.end {
        let element = element_at(file, position)?;
        position = element.body.end;
        elements.push(element);
    }
    Some(elements)
}

pub(crate) fn find(elements: &[Element], id: u32) -> Option<&Range<u64>> {
    Some(&elements.iter().find(|element| element.id == id)?.body)
}

pub(crate) fn unsigned(file: &mut Reader, body: &Range<u64>) -> Option<u64> {
    let length = Some(body.end - body.start).filter(|&bytes| bytes <= 8)?;
    file.peek(body.start, length as usize).map(big_endian)
}

/// A number whose leading zero bits give its length. Returns the number and that length.
pub(crate) fn variable_number(bytes: &[u8]) -> Option<(u64, usize)> {
    let length = bytes.first()?.leading_zeros() as usize + 1;
    let marked = big_endian(bytes.get(..length).filter(|_| length <= 8)?);
    Some((marked & ((1 << (7 * length)) - 1), length))
}

/// Always in the longest form, which holds any number.
pub(crate) fn write_variable_number(number: u64) -> [u8; 8] {
    (number | 1 << 56).to_be_bytes()
}

/// The start of an element whose body has `size` bytes.
pub(crate) fn opening(id: u32, size: u64) -> Vec<u8> {
    let id = &id.to_be_bytes()[id.leading_zeros() as usize / 8..];
    [id, &write_variable_number(size)].concat()
}

pub(crate) fn wrap(id: u32, body: &[u8]) -> Vec<u8> {
    [&opening(id, body.len() as u64), body].concat()
}
