//! Splits an H.264 or HEVC packet into its NAL units.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::Finder;

/// Finds the three bytes that open each unit in an MPEG stream.
pub(in crate::media) static START_CODE: LazyLock<Finder> =
    LazyLock::new(|| Finder::new(&[0, 0, 1]));

/// How one unit is set off from the next.
#[derive(Debug, Clone, Copy)]
pub(super) enum Framing {
    /// Each follows its length, in this many bytes, as in MP4 and Matroska.
    Lengths(usize),
    /// Each follows a start code, as in MPEG-TS and raw streams.
    StartCodes,
}

impl Framing {
    /// Where the first unit at or after `from` lies in `start`, the first bytes of a packet of
    /// `size` bytes. `None` at their end, and where a length is broken.
    pub(crate) fn next_unit(self, start: &[u8], size: usize, from: usize) -> Option<Range<usize>> {
        let rest = start.get(from..)?;
        let unit = match self {
            Self::Lengths(width) => {
                let bytes = rest.get(..width)?.iter();
                let length = bytes.fold(0, |length, &byte| length << 8 | usize::from(byte));
                let end = (from + width)
                    .checked_add(length)
                    .filter(|&end| end <= size)?;
                from + width..end.min(start.len())
            }
            Self::StartCodes => {
                let first = from + START_CODE.find(rest)? + 3;
                let length = START_CODE.find(&start[first..]);
                first..length.map_or(start.len(), |length| first + length)
            }
        };
        (!unit.is_empty()).then_some(unit)
    }

    pub(crate) fn units(self, start: &[u8], size: usize) -> impl Iterator<Item = &[u8]> {
        let first = self.next_unit(start, size, 0);
        std::iter::successors(first, move |unit| self.next_unit(start, size, unit.end))
            .map(|unit| &start[unit])
    }
}

/// The framing and the parameter sets in an `avcC` or `hvcC` record, or in start-code form.
pub(super) fn read_config(config: &[u8], is_hevc: bool) -> Option<(Framing, Vec<&[u8]>)> {
    if config.is_empty() || config.starts_with(&[0, 0]) {
        let units = Framing::StartCodes.units(config, config.len());
        return Some((Framing::StartCodes, units.collect()));
    }
    let (fixed, mut rest) = config.split_at_checked(if is_hevc { 23 } else { 5 })?;
    let width = fixed[if is_hevc { 21 } else { 4 }] & 3;
    let mut units = Vec::new();
    for _list in 0..if is_hevc { fixed[22] } else { 1 } {
        let count = match is_hevc {
            true => rest.split_off(..3)?[2],
            false => rest.split_off_first()? & 31,
        };
        for _ in 0..count {
            let length = u16::from_be_bytes(rest.split_off(..2)?.try_into().ok()?);
            units.push(rest.split_off(..usize::from(length))?);
        }
    }
    Some((Framing::Lengths(usize::from(width) + 1), units))
}
