//! Direct access to the packets of MP4 and Matroska files.
//!
//! Reading a container's tables is many times faster than listing its packets with ffprobe, and
//! it gives each packet's position. Any few packets can then be wrapped in a small container of
//! the same kind, an excerpt, and piped to one decoder. The stream's own description is copied
//! into the excerpt byte for byte, so nothing here needs to know codecs or colours.
//!
//! The readers return `None` for whatever they do not fully understand, and ffprobe takes over.

mod boxes;
pub(crate) mod ebml;
mod matroska;
mod mp4;
mod mp4_excerpt;
pub mod nal;
mod reader;
#[cfg(test)]
mod tests;

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::packets::Listing;
pub use reader::Reader;

/// Checking each packet means a read for each, which a large file on a slow disk cannot afford.
const MAX_CHECKED_FILE_BYTES: u64 = 128 << 20;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Container {
    kind: Kind,
    /// The MP4 sample description, or the Matroska track entry.
    description: Vec<u8>,
    /// For H.264 and HEVC.
    pub framing: Option<nal::Framing>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
enum Kind {
    Mp4,
    Matroska { track_number: u64 },
}

/// One packet of an excerpt.
#[derive(Debug, Clone, Copy)]
pub struct Sample {
    /// At least the sample's place in the excerpt.
    pub pts: u32,
    pub size: u32,
    pub is_key: bool,
}

impl Container {
    /// ffmpeg's name for the excerpt's format.
    pub fn format(&self) -> &'static str {
        match self.kind {
            Kind::Mp4 => "mov",
            Kind::Matroska { .. } => "matroska",
        }
    }

    /// What comes before the first sample.
    pub fn excerpt_header(&self, samples: &[Sample]) -> Vec<u8> {
        match self.kind {
            Kind::Mp4 => mp4_excerpt::header(&self.description, samples),
            Kind::Matroska { .. } => matroska::excerpt_header(&self.description),
        }
    }

    /// What comes before each sample's bytes.
    pub fn sample_header(&self, sample: &Sample) -> Vec<u8> {
        match self.kind {
            Kind::Mp4 => Vec::new(),
            Kind::Matroska { track_number } => matroska::sample_header(track_number, sample),
        }
    }
}

/// Lists the packets of the file's `ordinal`-th video stream.
pub(super) fn read_tables(path: &Path, ordinal: usize) -> Option<Listing> {
    let mut file = Reader::open(path).ok()?;
    match file.peek(0, 8)? {
        [0x1a, 0x45, 0xdf, 0xa3, ..] => matroska::read(&mut file, ordinal),
        _ => mp4::read(&mut file, ordinal),
    }
}

/// A cheap look for overwritten bytes, which the tables do not show.
pub(super) fn has_broken_packets(path: &Path, listing: &Listing) -> bool {
    let framing = listing
        .container
        .as_ref()
        .and_then(|container| container.framing);
    let (Some(framing), Ok(mut file)) = (framing, Reader::open(path)) else {
        return false;
    };
    file.size() <= MAX_CHECKED_FILE_BYTES
        && (listing.packets.iter()).any(|packet| framing.role(&mut file, packet).is_none())
}
