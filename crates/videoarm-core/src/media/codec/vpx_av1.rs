//! VP8, VP9 and AV1. They show pictures in the order of their packets, but a packet may hold only
//! a hidden frame, which later ones are predicted from.
//!
//! Each function takes `start`, the first bytes of a packet of `size` bytes, and says whether the
//! packet shows a picture. `None` if it is broken, or more of it is needed.

/// The `show_frame` flag, in the first byte of a VP8 frame.
pub(in crate::media) const VP8_SHOW_FRAME: u8 = 0x10;

pub(super) fn vp8_shows_picture(start: &[u8], size: usize) -> Option<bool> {
    let &[low, middle, high] = start.first_chunk()?;
    let partition_bytes = u32::from_le_bytes([low, middle, high, 0]) as usize >> 5;
    (1..size)
        .contains(&partition_bytes)
        .then_some(low & VP8_SHOW_FRAME != 0)
}

pub(super) fn vp9_shows_picture(start: &[u8], size: usize) -> Option<bool> {
    if vp9_frame_is_shown(*start.first()?)? {
        return Some(true);
    }
    // A superframe has several frames, and ends with an index of their sizes.
    let marker = *start.get(size - 1)?;
    let (frames, width) = (
        usize::from(marker & 7) + 1,
        usize::from(marker >> 3 & 3) + 1,
    );
    let index = size.checked_sub(2 + frames * width);
    let Some(index) = index.filter(|&at| marker >> 5 == 0b110 && start[at] == marker) else {
        return Some(false);
    };
    let mut position = 0usize;
    for length in start[index + 1..size - 1].chunks(width) {
        if vp9_frame_is_shown(*start.get(position)?)? {
            return Some(true);
        }
        let length = length
            .iter()
            .rfold(0, |length, &byte| length << 8 | usize::from(byte));
        position = position.checked_add(length)?;
    }
    Some(false)
}

fn vp9_frame_is_shown(first: u8) -> Option<bool> {
    const FRAME_MARKER: u8 = 0b10;
    // Profile 3 has one more bit before the flags.
    let flags = if first >> 4 & 3 == 3 {
        first << 1
    } else {
        first
    };
    let (shows_earlier_frame, shows_itself) = (flags & 0x08 != 0, flags & 0x02 != 0);
    (first >> 6 == FRAME_MARKER).then_some(shows_earlier_frame || shows_itself)
}

pub(super) fn av1_shows_picture(start: &[u8], size: usize) -> Option<bool> {
    const SEQUENCE_HEADER: u8 = 1;
    const STILL_PICTURE: u8 = 0x10;
    const FRAME_HEADER: u8 = 3;
    const FRAME: u8 = 6;
    let mut position = 0;
    while position < size {
        let first = *start.get(position)?;
        let (kind, has_extension, has_length) = (first >> 3, first & 4 != 0, first & 2 != 0);
        if !(1..16).contains(&kind) {
            return None;
        }
        position += 1 + usize::from(has_extension);
        let length = match has_length {
            true => leb128(start, &mut position)?,
            false => size.checked_sub(position)?,
        };
        let end = position.checked_add(length).filter(|&end| end <= size)?;
        if kind == SEQUENCE_HEADER && start.get(position)? & STILL_PICTURE != 0 {
            return Some(true);
        }
        // The header starts with `show_existing_frame`, two bits of frame type, and `show_frame`.
        if [FRAME_HEADER, FRAME].contains(&kind) && start.get(position)? & 0b1001_0000 != 0 {
            return Some(true);
        }
        position = end;
    }
    Some(false)
}

fn leb128(bytes: &[u8], position: &mut usize) -> Option<usize> {
    let mut number = 0u64;
    for shift in (0..56).step_by(7) {
        let byte = bytes.get(*position)?;
        *position += 1;
        number |= u64::from(byte & 0x7f) << shift;
        if byte & 0x80 == 0 {
            return number.try_into().ok();
        }
    }
    None
}
