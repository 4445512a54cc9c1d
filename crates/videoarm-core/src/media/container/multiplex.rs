//! Takes apart MPEG transport and program streams, which chop each of their streams into pieces
//! and interleave them. A raw video stream counts as one that has nothing between its pieces.

use std::io;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::reader::{Reader, big_endian};
use crate::media::packet::NO_PTS;

const SYNC_BYTE: u8 = 0x47;
const TRANSPORT_PACKET_BYTES: usize = 188;
/// The packet sizes of a plain stream, of one with Blu-ray's arrival times, and of one with error
/// correction.
const TRANSPORT_STRIDES: [usize; 3] = [188, 192, 204];
/// This many sync bytes, each a stride apart, identify a transport stream.
const SYNC_RUN: usize = 4;
const RAW_PIECE_BYTES: usize = 4096;
/// A packet's position is that of its first piece, with its offset there in these low bits.
const OFFSET_BITS: u32 = u16::BITS;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Multiplex {
    Transport { stride: usize },
    Program,
    Raw,
}

/// A stretch of the file that belongs to one stream.
#[derive(Debug, Default)]
pub(super) struct Piece {
    /// The id that ffprobe gives its stream. In a transport stream, that is the PID.
    pub(crate) stream_id: u32,
    /// Present where a PES packet starts. It may be [`NO_PTS`].
    pub(crate) pts: Option<i64>,
    /// A transport stream's continuity counter, which rises by one, modulo 16, with each piece.
    pub(crate) counter: Option<u8>,
    /// The receiver marked it as broken.
    pub(crate) has_error: bool,
    payload: Range<usize>,
    length: usize,
}

enum Parsed {
    Piece(Piece),
    /// This many bytes are needed to parse the next piece.
    Needs(usize),
    Junk,
}

/// Reads one piece after another, and skips any junk between them.
pub(super) struct Pieces<'a> {
    multiplex: Multiplex,
    file: &'a Reader,
    read_ahead: usize,
    window: Vec<u8>,
    window_start: u64,
    position: u64,
    /// How many bytes have been skipped so far.
    pub(crate) junk_bytes: u64,
}

impl Multiplex {
    /// `start` holds the first bytes of a transport stream.
    pub(crate) fn of_transport_stream(start: &[u8]) -> Option<Self> {
        (0..start.len()).find_map(|at| {
            let mut strides = TRANSPORT_STRIDES.into_iter();
            let is_run = |&stride: &usize| {
                (0..SYNC_RUN).all(|count| start.get(at + count * stride) == Some(&SYNC_BYTE))
            };
            Some(Self::Transport {
                stride: strides.find(is_run)?,
            })
        })
    }

    pub(crate) fn pieces(self, file: &Reader, position: u64, read_ahead: usize) -> Pieces<'_> {
        Pieces {
            multiplex: self,
            file,
            read_ahead,
            window: Vec::new(),
            window_start: position,
            position,
            junk_bytes: 0,
        }
    }

    /// Fills `bytes` with what the stream holds from a packet's `position` on.
    pub(crate) fn gather(
        self,
        file: &Reader,
        stream_id: u32,
        position: u64,
        mut bytes: &mut [u8],
    ) -> io::Result<()> {
        let (start, mut offset) = (position >> OFFSET_BITS, position as u16 as usize);
        if self == Self::Raw {
            return file.fill(bytes, start + offset as u64);
        }
        let read_ahead = bytes.len() + bytes.len() / 8 + 2 * TRANSPORT_PACKET_BYTES;
        let mut pieces = self.pieces(file, start, read_ahead);
        while !bytes.is_empty() {
            let (_, piece, payload) = pieces.next()?.ok_or(io::ErrorKind::UnexpectedEof)?;
            if piece.stream_id == stream_id {
                let payload = payload.get(std::mem::take(&mut offset)..).unwrap_or(&[]);
                let count = payload.len().min(bytes.len());
                bytes[..count].copy_from_slice(&payload[..count]);
                bytes = &mut bytes[count..];
            }
        }
        Ok(())
    }

    /// `is_lost` means that the bytes before these were junk, so a second sync byte is required.
    #[inline]
    fn parse(self, bytes: &[u8], is_lost: bool) -> Parsed {
        match self {
            Self::Transport { stride } if is_lost => match bytes.get(..=stride) {
                None => Parsed::Needs(stride + 1),
                Some([.., SYNC_BYTE]) => parse_transport(bytes, stride),
                Some(_) => Parsed::Junk,
            },
            Self::Transport { stride } => parse_transport(bytes, stride),
            Self::Program => parse_program(bytes),
            Self::Raw if bytes.is_empty() => Parsed::Needs(1),
            Self::Raw => Parsed::Piece(Piece {
                payload: 0..bytes.len().min(RAW_PIECE_BYTES),
                length: bytes.len().min(RAW_PIECE_BYTES),
                ..Piece::default()
            }),
        }
    }
}

impl Pieces<'_> {
    /// The next piece, with its position and its payload. An offset into the payload can be added
    /// to the position.
    #[inline]
    pub(crate) fn next(&mut self) -> io::Result<Option<(u64, Piece, &[u8])>> {
        let mut is_lost = false;
        loop {
            let at = ((self.position - self.window_start) as usize).min(self.window.len());
            match self.multiplex.parse(&self.window[at..], is_lost) {
                Parsed::Piece(piece) => {
                    let position = self.position << OFFSET_BITS;
                    self.position += piece.length as u64;
                    let payload = &self.window[at..][piece.payload.clone()];
                    return Ok(Some((position, piece, payload)));
                }
                Parsed::Junk => {
                    (self.position, is_lost) = (self.position + 1, true);
                    self.junk_bytes += 1;
                }
                Parsed::Needs(length) => {
                    let left = self.bytes_left();
                    if left < length as u64 {
                        return Ok(None);
                    }
                    let length = left.min(length.max(self.read_ahead) as u64);
                    self.window.resize(length as usize, 0);
                    self.window_start = self.position;
                    self.file.fill(&mut self.window, self.position)?;
                }
            }
        }
    }

    pub(crate) fn bytes_left(&self) -> u64 {
        self.file.size().saturating_sub(self.position)
    }
}

#[inline]
fn parse_transport(bytes: &[u8], stride: usize) -> Parsed {
    let Some(packet) = bytes.first_chunk::<TRANSPORT_PACKET_BYTES>() else {
        return Parsed::Needs(TRANSPORT_PACKET_BYTES);
    };
    let [SYNC_BYTE, high, low, flags, adaptation_bytes, ..] = *packet else {
        return Parsed::Junk;
    };
    let (has_adaptation, has_payload) = (flags & 0x20 != 0, flags & 0x10 != 0);
    let mut start = match (has_payload, has_adaptation) {
        (false, _) => packet.len(),
        (true, false) => 4,
        (true, true) => packet.len().min(5 + usize::from(adaptation_bytes)),
    };
    let mut pts = None;
    if high & 0x40 != 0
        && let Some((header_bytes, stamp)) = pes_header(&packet[start..])
    {
        (start, pts) = (start + header_bytes, Some(stamp));
    }
    Parsed::Piece(Piece {
        stream_id: u32::from(high & 0x1f) << 8 | u32::from(low),
        pts,
        counter: has_payload.then_some(flags & 15),
        has_error: high & 0x80 != 0,
        payload: start..packet.len(),
        length: stride,
    })
}

fn parse_program(bytes: &[u8]) -> Parsed {
    const END: u8 = 0xb9;
    const PACK: u8 = 0xba;
    const PRIVATE: u8 = 0xbd;
    let length = match *bytes {
        [0, 0, 1, END, ..] => 4,
        // MPEG-2's pack header ends with stuffing; MPEG-1's is shorter.
        [0, 0, 1, PACK, 0x40..0x80, ..] => bytes.get(13).map_or(14, |&n| 14 + usize::from(n & 7)),
        [0, 0, 1, PACK, _, ..] => 12,
        [0, 0, 1, 0xbb..=0xff, high, low, ..] => 6 + usize::from(u16::from_be_bytes([high, low])),
        [_, _, _, _, _, _, ..] => return Parsed::Junk,
        _ => return Parsed::Needs(bytes.len().max(3) + 1),
    };
    let Some(packet) = bytes.get(..length) else {
        return Parsed::Needs(length);
    };
    let mut piece = Piece {
        length,
        ..Piece::default()
    };
    if let (id @ (PRIVATE | 0xc0..0xf0), Some((start, pts))) = (packet[3], pes_header(packet)) {
        (piece.pts, piece.payload) = (Some(pts), start..length);
        piece.stream_id = match packet.get(start) {
            Some(&substream) if id == PRIVATE => substream.into(),
            _ => 0x100 | u32::from(id),
        };
    }
    Parsed::Piece(piece)
}

/// The length of a PES packet's header, and its timestamp.
fn pes_header(packet: &[u8]) -> Option<(usize, i64)> {
    let (length, stamp_at) = match *packet {
        [0, 0, 1, _, _, _, 0x80..0xc0, flags, more, ..] => {
            (9 + usize::from(more), (flags & 0x80 != 0).then_some(9))
        }
        // MPEG-1 has stuffing, perhaps a buffer size, and then none, one or two timestamps.
        [0, 0, 1, _, _, _, ref rest @ ..] => {
            let stuffing = rest.iter().position(|&byte| byte != 0xff)?;
            let at = 6 + stuffing + if rest[stuffing] >> 6 == 1 { 2 } else { 0 };
            match packet.get(at)? >> 4 {
                2 => (at + 5, Some(at)),
                3 => (at + 10, Some(at)),
                _ => (at + 1, None),
            }
        }
        _ => return None,
    };
    let pts = match stamp_at {
        None => NO_PTS,
        Some(at) => {
            // 33 bits, with a marker bit after the first 3 and after each 15.
            let bits = big_endian(packet.get(at..at + 5)?) as i64;
            (bits >> 33 & 7) << 30 | (bits >> 17 & 0x7fff) << 15 | bits >> 1 & 0x7fff
        }
    };
    (length <= packet.len()).then_some((length, pts))
}
