//! Cuts a stream of H.264, HEVC or MPEG-2 video into packets of one frame each.
//!
//! The pieces of an MPEG stream do not follow its pictures: one may hold several, or a part of one.
//! So the cuts are found among the start codes, as ffmpeg's parsers find them.

use std::collections::VecDeque;

use crate::media::codec::{HeaderParser, Role, START_CODE, UnitKind};
use crate::media::packet::{MAX_PACKETS, NO_PTS, Packet};

/// A start code, and the bytes after it that tell a unit's kind.
const UNIT_START_BYTES: usize = 6;
/// This many bytes hold as much of a picture's header as is read.
const PICTURE_HEADER_BYTES: usize = 96;
/// Bytes are collected before they are searched, because one long search is cheaper than many.
const SCAN_EVERY_BYTES: usize = 1 << 15;
/// No picture is this large, so such a stream is scrambled or in another codec than it claims.
const MAX_PICTURE_BYTES: usize = 128 << 20;

/// Finds the packet boundaries in a video stream that is pushed to it piece by piece. An offset
/// counts bytes of the video stream, and a position is where the container has them.
pub(super) struct Splitter {
    parser: HeaderParser,
    /// The stream from the offset `dropped` on.
    bytes: Vec<u8>,
    dropped: usize,
    scanned: usize,
    /// The offset and the position of each piece that is still held.
    pieces: VecDeque<(usize, u64)>,
    /// The offset and the timestamp of each PES packet in which no picture has started yet.
    stamps: VecDeque<(usize, i64)>,
    /// The offsets at which the current packet starts, and at which its picture does.
    start: Option<usize>,
    picture: Option<usize>,
    is_damaged: bool,
    packets: Vec<Packet>,
    /// What comes before the picture in the first key packet.
    parameter_sets: Option<Vec<u8>>,
}

impl Splitter {
    pub(crate) fn new(parser: HeaderParser) -> Self {
        Self {
            parser,
            bytes: Vec::new(),
            dropped: 0,
            scanned: 0,
            pieces: VecDeque::new(),
            stamps: VecDeque::new(),
            start: None,
            picture: None,
            is_damaged: false,
            packets: Vec::new(),
            parameter_sets: None,
        }
    }

    /// `pts` is present where a PES packet starts. `None` if the stream is beyond the limits.
    #[inline]
    pub(crate) fn push(&mut self, position: u64, pts: Option<i64>, payload: &[u8]) -> Option<()> {
        let end = self.end();
        self.pieces.push_back((end, position));
        self.stamps.extend(pts.map(|pts| (end, pts)));
        self.bytes.extend_from_slice(payload);
        if self.end() - self.scanned >= SCAN_EVERY_BYTES {
            self.scan();
        }
        (self.bytes.len() < MAX_PICTURE_BYTES && self.packets.len() < MAX_PACKETS).then_some(())
    }

    /// Records that bytes are missing between the last piece and the next.
    pub(crate) fn note_loss(&mut self) {
        self.scan();
        self.is_damaged = true;
    }

    /// The packets, and the parameter sets. `None` if no decoder could start anywhere.
    pub(crate) fn finish(mut self) -> Option<(Vec<Packet>, Vec<u8>)> {
        self.scan();
        self.cut(self.end());
        Some((self.packets, self.parameter_sets?))
    }

    fn end(&self) -> usize {
        self.dropped + self.bytes.len()
    }

    fn scan(&mut self) {
        let limit = self.end().saturating_sub(UNIT_START_BYTES - 1);
        while let Some(found) = START_CODE.find(&self.bytes[self.scanned - self.dropped..])
            && self.scanned + found < limit
        {
            let unit = self.scanned + found;
            let kind = (self.parser).unit_kind(&self.bytes[unit - self.dropped + 3..]);
            if self.picture.is_some() && matches!(kind, UnitKind::Prefix | UnitKind::Picture) {
                self.cut(unit);
            }
            self.start.get_or_insert(unit);
            if kind == UnitKind::Picture {
                self.picture = Some(unit);
            }
            self.scanned = unit + 3;
        }
        self.scanned = self.scanned.max(limit);
        let needed = self.start.unwrap_or(self.scanned);
        self.bytes.drain(..needed - self.dropped);
        self.dropped = needed;
        self.drop_pieces_before(needed);
    }

    fn drop_pieces_before(&mut self, offset: usize) {
        while self.pieces.get(1).is_some_and(|next| next.0 <= offset) {
            self.pieces.pop_front();
        }
    }

    /// Ends the current packet at the offset `end`.
    fn cut(&mut self, end: usize) {
        let (Some(start), Some(picture)) = (self.start.take(), self.picture.take()) else {
            return;
        };
        // A PES packet's timestamp is for the first picture that starts in it.
        let stamped = self.stamps.partition_point(|stamp| stamp.0 <= start + 2);
        let pts = self.stamps.drain(..stamped).next_back();
        self.drop_pieces_before(start);
        let (piece_start, piece_position) = self.pieces[0];

        let bytes = &self.bytes[start - self.dropped..end - self.dropped];
        let with_header = &bytes[..bytes.len().min(picture - start + PICTURE_HEADER_BYTES)];
        let header = self.parser.read(with_header, bytes.len(), false);
        let is_damaged = std::mem::take(&mut self.is_damaged);
        // The second field of a frame stays with the first.
        if header.is_some_and(|header| !header.has_picture)
            && self.parser.has_fields()
            && let Some(last) = self.packets.last_mut()
        {
            last.size = last.size.saturating_add(bytes.len() as u32);
            last.is_damaged |= is_damaged;
            return;
        }
        let is_key = self.parser.has_parameters()
            && header
                .is_some_and(|header| matches!(header.role, Role::FreshStart | Role::Recovery));
        if is_key && self.parameter_sets.is_none() {
            self.parameter_sets = Some(bytes[..picture - start].to_vec());
        }
        let position = piece_position + (start - piece_start) as u64;
        let pts = pts.map_or(NO_PTS, |(_, pts)| pts);
        let mut packet = Packet::new(pts, position, bytes.len() as u32, is_key);
        packet.is_damaged = is_damaged || header.is_none();
        if header.is_some_and(|header| !header.has_picture) {
            packet.drop_picture();
        }
        self.packets.push(packet);
    }
}
