//! What a reader finds out about a video track: its packets, and how to fetch and wrap them.

use std::collections::HashMap;
use std::io;

use serde::{Deserialize, Serialize};

use super::ebml::{self, id};
use super::matroska_writer::{self, NANOSECONDS_PER_MILLISECOND};
use super::mp4_writer;
use super::multiplex::Multiplex;
use super::reader::Reader;
use crate::media::codec::HeaderParser;
use crate::media::packet::Packet;

/// A video track's packets, and what else listing them showed.
#[derive(Debug, Clone, Default)]
pub(in crate::media) struct Listing {
    /// In decoding order.
    pub(crate) packets: Vec<Packet>,
    /// How long the last picture lasts, where the file says.
    pub(crate) last_duration_ticks: Option<i64>,
    /// When the longest audio track ends, on the container's clock.
    pub(crate) audio_end_seconds: Option<f64>,
    /// For each audio stream whose clock jumps, the player's time at which it starts.
    pub(crate) spliced_sound: HashMap<usize, f64>,
    /// The file ends before its last packet does.
    pub(crate) is_cut_off: bool,
    /// ffprobe met something that it could not read. Our readers mark the packet instead.
    pub(crate) is_damaged: bool,
    /// Present when packets can be read straight from their positions.
    pub(crate) container: Option<Container>,
}

/// What it takes to fetch a track's packets and to wrap them in an excerpt.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Container {
    pub(super) kind: Kind,
    /// The MP4 sample description, or the Matroska track entry. An excerpt has it byte for byte,
    /// so nothing here needs to know of colours or pixel shapes.
    pub(super) description: Vec<u8>,
    /// The parameter sets of H.264 and HEVC.
    pub(super) codec_config: Vec<u8>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) enum Kind {
    Mp4,
    Matroska {
        track_number: u64,
        has_alpha: bool,
    },
    /// Its excerpts are written as Matroska, which can give every packet a timestamp.
    MpegStream {
        multiplex: Multiplex,
        stream_id: u32,
    },
}

impl Container {
    /// `codec` is ffmpeg's name. `None` for one whose headers we do not read.
    pub(in crate::media) fn header_parser(&self, codec: &str) -> Option<HeaderParser> {
        HeaderParser::new(codec, &self.codec_config)
    }

    /// Fills `bytes` with the start of the packet.
    pub(crate) fn fetch(&self, file: &Reader, packet: &Packet, bytes: &mut [u8]) -> io::Result<()> {
        match self.kind {
            Kind::MpegStream {
                multiplex,
                stream_id,
            } => multiplex.gather(file, stream_id, packet.position, bytes),
            _ => file.fill(bytes, packet.position),
        }
    }

    /// ffmpeg's name for the excerpt's format.
    pub(crate) fn excerpt_format(&self) -> &'static str {
        match self.kind {
            Kind::Mp4 => "mov",
            _ => "matroska",
        }
    }

    /// What comes before the first packet of an excerpt.
    pub(crate) fn excerpt_header(&self, packets: &[Packet]) -> Vec<u8> {
        match self.kind {
            Kind::Mp4 => mp4_writer::header(&self.description, packets),
            _ => matroska_writer::header(&self.description, NANOSECONDS_PER_MILLISECOND),
        }
    }

    /// The element in which WebM keeps a packet's alpha channel, if it has one.
    pub(crate) fn alpha_element(&self, file: &mut Reader, packet: &Packet) -> Option<Vec<u8>> {
        if !matches!(self.kind, Kind::Matroska { has_alpha, .. } if has_alpha) {
            return None;
        }
        let mut position = packet.position + u64::from(packet.size);
        loop {
            let element = ebml::element_at(file, position)?;
            match element.id {
                id::BLOCK_ADDITIONS => return file.load(&(position..element.body.end)),
                id::BLOCK_DURATION | id::REFERENCE_BLOCK => position = element.body.end,
                _ => return None,
            }
        }
    }

    /// What comes before each packet's bytes in an excerpt.
    pub(crate) fn packet_header(&self, packet: &Packet, alpha: Option<Vec<u8>>) -> Vec<u8> {
        let track = match self.kind {
            Kind::Mp4 => return Vec::new(),
            Kind::Matroska { track_number, .. } => track_number,
            Kind::MpegStream { .. } => matroska_writer::OWN_TRACK.into(),
        };
        let (ticks, size) = (packet.pts as u64, packet.size as usize);
        matroska_writer::block_header(track, ticks, size, packet.is_key, alpha)
    }
}
