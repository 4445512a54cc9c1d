//! The boxes of which an MP4 file is made.

use std::ops::Range;

use super::reader::{Reader, big_endian};

pub(crate) struct Mp4Box {
    pub(crate) kind: [u8; 4],
    pub(crate) start: u64,
    pub(crate) body: Range<u64>,
}

/// The boxes within a range, up to the first that is malformed. The last may run past the range.
pub(crate) fn children(file: &mut Reader, within: &Range<u64>) -> Vec<Mp4Box> {
    let mut boxes = Vec::new();
    let mut position = within.start;
    while position < within.end
        && let Some(found) = box_at(file, position, within.end)
    {
        position = found.body.end;
        boxes.push(found);
    }
    boxes
}

fn box_at(file: &mut Reader, start: u64, parent_end: u64) -> Option<Mp4Box> {
    let mut header = Fields(file.peek(start, 16)?);
    let (size, kind) = (header.number(4)?, header.bytes(4)?.try_into().ok()?);
    let (header_bytes, size) = match size {
        0 => (8, parent_end - start),
        1 => (16, header.number(8)?),
        size => (8, size),
    };
    let body = start + header_bytes..start.checked_add(size)?;
    (size >= header_bytes && kind != [0; 4]).then_some(Mp4Box { kind, start, body })
}

pub(crate) fn of_kind<'a>(
    boxes: &'a [Mp4Box],
    kind: &'a [u8; 4],
) -> impl Iterator<Item = &'a Mp4Box> {
    boxes.iter().filter(move |found| found.kind == *kind)
}

/// The body of the first box at a path such as `mdia/minf/stbl`.
pub(crate) fn find(
    file: &mut Reader,
    within: &Range<u64>,
    path: &[&[u8; 4]],
) -> Option<Range<u64>> {
    path.iter().try_fold(within.clone(), |parent, kind| {
        let boxes = children(file, &parent);
        Some(of_kind(&boxes, kind).next()?.body.clone())
    })
}

pub(crate) fn load(file: &mut Reader, within: &Range<u64>, path: &[&[u8; 4]]) -> Option<Vec<u8>> {
    let body = find(file, within, path)?;
    file.load(&body)
}

/// Reads a box's fields in order.
pub(crate) struct Fields<'a>(pub &'a [u8]);

impl<'a> Fields<'a> {
    pub(crate) fn bytes(&mut self, count: usize) -> Option<&'a [u8]> {
        self.0.split_off(..count)
    }

    pub(crate) fn number(&mut self, bytes: usize) -> Option<u64> {
        self.bytes(bytes).map(big_endian)
    }

    pub(crate) fn signed(&mut self, bytes: usize) -> Option<i64> {
        let unused_bits = 64 - 8 * bytes;
        Some((self.number(bytes)? << unused_bits) as i64 >> unused_bits)
    }

    /// A four-byte field that is there only if `flags` has `flag`; else `default`.
    pub(crate) fn optional(&mut self, flags: u64, flag: u64, default: u64) -> Option<u64> {
        if flags & flag == 0 {
            Some(default)
        } else {
            self.number(4)
        }
    }

    /// Reads the version and flags, and gives the width of times: version 1 doubles it.
    pub(crate) fn time_width(&mut self) -> Option<usize> {
        Some(if self.bytes(4)?[0] == 1 { 8 } else { 4 })
    }
}

/// The rows of a table box, each of `N` four-byte numbers.
pub(crate) fn rows<const N: usize>(body: &[u8]) -> Option<impl Iterator<Item = [u32; N]> + Clone> {
    let mut fields = Fields(body.get(4..)?);
    let count = usize::try_from(fields.number(4)?).ok()?;
    let (words, _) = fields.bytes(count.checked_mul(4 * N)?)?.as_chunks::<4>();
    let (rows, _) = words.as_chunks::<N>();
    Some(rows.iter().map(|row| row.map(u32::from_be_bytes)))
}
